//! Draws a site's meters and their models, still without readings.

use jiff::civil::date;

use super::energy::ratio;
use super::rules::Policy;
use super::site::{Limits, Meter, Model, Note, STATUSES, Site};
use crate::task::Stream;

const METERS_A_MODEL: usize = 2;
/// Models that the data sheet lists and the site does not have.
const OTHER_MODELS: usize = 2;
const FIRMWARE_NOTE_FROM_LEVEL: u8 = 4;
const FAULT_NOTE_FROM_LEVEL: u8 = 7;
const RATIOS: [i64; 7] = [4, 5, 6, 8, 10, 12, 15];

pub fn draw(stream: &mut Stream, policy: &Policy, level: u8, count: usize) -> Site {
    let mut models = draw_models(stream, count / METERS_A_MODEL + OTHER_MODELS);
    let ids = stream.sample(&Vec::from_iter(10..100), count);
    let meter = |(place, id)| draw_meter(stream, id, place / METERS_A_MODEL, &models);
    let mut meters = Vec::from_iter(ids.into_iter().enumerate().map(meter));
    if level >= FIRMWARE_NOTE_FROM_LEVEL {
        // The first two meters share a model, and the note holds for one of them.
        let (first, wh_per_count) = (stream.range(3..=6), models[0].wh_per_count * stream.pick(&[2, 4]));
        models[0].note = Some(Note::Firmware { first, wh_per_count });
        (meters[0].firmware, meters[1].firmware) = (first, stream.range(1..=first - 1));
    }
    if level >= FAULT_NOTE_FROM_LEVEL && policy.status.is_some() {
        models[1].note = Some(Note::Fault { status: stream.range(1..=2) });
    }
    meters.sort_by(|one, other| one.id.cmp(&other.id));
    let mut site = Site {
        first_date: date(stream.range(2021..=2026), stream.range(1..=12), stream.range(1..=28)),
        limits: draw_limits(stream),
        codes: stream.sample(&Vec::from_iter(10..100), STATUSES.len()),
        models,
        meters,
    };
    if policy.submeters.is_some() {
        connect_submeters(&mut site, policy);
    }
    site
}

fn draw_limits(stream: &mut Stream) -> Limits {
    Limits {
        utc_offset: stream.range(2..=5),
        longest_interval: stream.range(3..=5),
        peak: stream.range(6..=9)..stream.range(17..=21),
        lull: stream.range(11..=12)..stream.range(14..=15),
        loss_percent: stream.range(2..=6),
    }
}

/// Names come in pairs that differ by a letter. Both clocks and both sides occur among the first three.
fn draw_models(stream: &mut Stream, count: usize) -> Vec<Model> {
    let (series, suffix) = (stream.pick(&["EM", "PX", "KW", "DM"]), stream.pick(&["S", "T", "X"]));
    let numbers = stream.sample(&Vec::from_iter(11..70), count.div_ceil(2));
    let mut names = Vec::new();
    for number in numbers {
        names.extend([format!("{series}{number}0"), format!("{series}{number}0{suffix}")]);
    }
    let names = stream.sample(&names, count);
    let scales = stream.sample(&[10, 20, 25, 40, 50, 80, 100, 125, 200], count);
    let (first_clock, first_side) = (stream.range(0..=1), stream.range(0..=1));
    let model = |(place, (name, wh_per_count)): (usize, (String, i64))| Model {
        name,
        wh_per_count,
        digits: stream.range(6..=8),
        max_kw: wh_per_count * stream.range(15..=25) / 10,
        start_w: 100 * stream.range(8..=16),
        has_utc_clock: (first_clock + place) % 2 == 0,
        reads_secondary: (first_side + place + place / 2) % 2 == 0,
        note: None,
    };
    names.into_iter().zip(scales).enumerate().map(model).collect()
}

fn draw_meter(stream: &mut Stream, id: u8, model: usize, models: &[Model]) -> Meter {
    let ratios = stream.sample(&RATIOS, 2);
    Meter {
        id: format!("M{id}"),
        model,
        parent: None,
        firmware: stream.range(1..=7),
        ratio: ratios[0],
        measured_ratio: stream.chance(0.4).then_some(ratios[1]),
        usual_wh: models[model].max_kw * stream.range(250..=500),
        test_day: stream.chance(0.5).then(|| stream.range(1..=7)),
        swap: None,
        readings: Vec::new(),
    }
}

/// The smallest circuits hang on the largest, so that taking them off leaves something.
fn connect_submeters(site: &mut Site, policy: &Policy) {
    let mut by_size = Vec::from_iter(0..site.meters.len());
    by_size.sort_by_key(|&place| site.meters[place].usual_wh * ratio(site, &site.meters[place], policy));
    let count = by_size.len();
    // A sub-meter may get no row, and then a note on its model could not show.
    let has_no_note = |&&place: &&usize| site.models[site.meters[place].model].note.is_none();
    let children = Vec::from_iter(by_size.iter().filter(has_no_note).take(count / 3));
    for (rank, &child) in children.into_iter().enumerate() {
        site.meters[child].parent = Some(by_size[count - 1 - rank / 2]);
    }
}

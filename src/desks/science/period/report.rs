//! The levels whose nuisances are drawn: a planet's period, the time of a transit and its size.

use super::super::signal::policy_decoys;
use super::camera::Sector;
use super::rules::{Filled, Gain, Origin, Policy, RULES, Side, Sky};
use super::survey::{Row, Survey, Transit};
use crate::desks::Draw;
use crate::desks::drawn::{Handbook, Misreading, Rulebook, Sheet, Terms};
use crate::graders::{Field, OutputFile, Tolerance};
use crate::task::{Decoy, Files, Instance, Stream};

const HANDBOOK: Handbook = Handbook {
    names: &["README.txt", "data_notes.txt", "release_notes.txt"],
    opening: "\
${curve} has a row for every ten minutes of each ${sector}, a stretch of observing whose number is in the \
column `${sector}`. Our star's light varies smoothly as it rotates, and it flares. A transit is a \
flat-bottomed dip of 2 to 3.5 hours, once an orbit. Every series of dips has a period between 1.5 and 8 \
days. A transit's depth is the fraction of our star's own light that it hides.

Unless a rule below says otherwise, `${time}` is the true time in days since day 0, every row is a \
measurement, `${reading}` is in counts of one electron each, all the light is our star's, and it has one \
planet. Allow for the rules in their order.",
    site_kind: "camera",
    sites: &["Altair", "Deneb", "Mira", "Rigel", "Spica", "Vega"],
};

const SLIPS: &[Misreading<Policy>] = &[("kept the flares", |policy| policy.keeps_flares = true)];

const PERIOD_TOLERANCE: f64 = 0.005;
const TIME_TOLERANCE_D: f64 = 0.025;
const DEPTH_TOLERANCE: f64 = 0.1;
/// How far the day that is asked about lies from any transit, so that no rounding picks another orbit.
const DAY_CLEARANCE_D: f64 = 0.4;

#[derive(Clone, Copy)]
enum Size {
    PartsPerMillion,
    Percent,
    RadiusRatio,
}

struct Question {
    day: f64,
    /// Whether the first transit after `day` is wanted, or the last before it.
    is_after: bool,
    size: Size,
}

pub fn draw(draw: &mut Draw) -> Option<Instance> {
    let rulebook = Rulebook::draw_such_that(draw, RULES, Policy::is_coherent)?;
    let policy = rulebook.policy();
    let survey = Survey::draw(draw.knobs.rows, &policy, &mut draw.stream)?;
    let planted = survey.planted(&policy);
    if (survey.measure(&policy).depth / planted.depth - 1.0).abs() > DEPTH_TOLERANCE / 2.0 {
        return None;
    }
    let question = Question::draw(&survey, &policy, &mut draw.steady_stream("question"));

    let (mut terms, mut files) = (Terms::default(), Files::new());
    write_tables(&survey, &policy, &mut draw.stream, &mut terms, &mut files);
    let constants = &survey.constants;
    terms.set("tick", constants.tick_s);
    terms.set("drift", constants.drift_percent);
    terms.set("bit", constants.bit);
    terms.set("zero_point", constants.zero_point);
    terms.set("pixels", constants.pixels);
    terms.set("crowding", constants.crowding);
    HANDBOOK.write(&rulebook, draw, &mut terms, &mut files);
    rulebook.add_code(&mut terms);
    terms.set_passage("search", include_str!("search.py.in").trim_end());
    terms.set_passage("sort_by_shift", include_str!("centroid.py.in").trim_end());
    let find_planet = if policy.has_rivals() {
        include_str!("three_series.py.in").trim_end()
    } else {
        "period, mid = strongest_dips(time, residual)"
    };
    terms.set_passage("find_planet", find_planet);

    let mut decoys = policy_decoys(&rulebook, SLIPS, |policy| question.answer(survey.measure(policy)));
    for (method, period_d) in [
        ("reported half the period", planted.period_d / 2.0),
        ("reported twice the period", planted.period_d * 2.0),
        ("took the star's rotation for the orbit", survey.rotation_d),
    ] {
        decoys.push(Decoy::new(method, question.answer(Transit { period_d, ..planted })));
    }
    let other_side = Question { is_after: !question.is_after, ..question };
    decoys.push(Decoy::new("took the transit on the other side of the day", other_side.answer(planted)));
    let instruction = question.instruction(&mut terms);
    let instance = Instance::job(instruction, files, question.output(), question.answer(planted), decoys);
    Some(instance.worked_in_shell(include_str!("report.py.in"), &terms))
}

impl Question {
    fn draw(survey: &Survey, policy: &Policy, stream: &mut Stream) -> Self {
        let is_after = stream.chance(0.5);
        let size = stream.pick(&[Size::PartsPerMillion, Size::Percent, Size::RadiusRatio]);
        // An ephemeris is surest in the middle of the data.
        let middle = survey.spans[survey.spans.len() / 2].start;
        let mut day = (middle + stream.range(-3.0..=1.0)).round();
        while survey.system.sources[survey.system.chosen(policy)].distance_d(day) < DAY_CLEARANCE_D {
            day += 0.5;
        }
        Self { day, is_after, size }
    }

    fn size_key(&self) -> &'static str {
        match self.size {
            Size::PartsPerMillion => "depth_ppm",
            Size::Percent => "depth_percent",
            Size::RadiusRatio => "radius_ratio",
        }
    }

    /// Also sets what the worked solution takes from the question.
    fn instruction(&self, terms: &mut Terms) -> String {
        let (size, code) = match self.size {
            Size::PartsPerMillion => ("the transit's depth in parts per million, within 10%", "1e6 * depth"),
            Size::Percent => ("the transit's depth in percent, within a tenth of its value", "100 * depth"),
            Size::RadiusRatio => ("the square root of the transit's depth, within 5%", "depth**0.5"),
        };
        let (side, orbit) = if self.is_after { ("first after", "ceil") } else { ("last before", "floor") };
        let key = self.size_key();
        terms.set("day", self.day);
        terms.set_passage("orbit", orbit);
        terms.set_passage("size", format!("\"{key}\": {code}"));
        terms.fill(&format!(
            "${{curve}} is a star's light curve, and ${{handbook}} says how to read it. Measure the \
             transits of the star's planet. Write planet.json, an object of exactly three numbers: \
             `period_d`, the orbital period in days, within 0.5%; `transit_d`, the true day of the middle of \
             the transit that comes {side} day ${{day}}, observed or not, within {TIME_TOLERANCE_D}; and \
             `{key}`, {size}."
        ))
    }

    fn output(&self) -> OutputFile {
        let size = match self.size {
            Size::PartsPerMillion => Field::number(self.size_key(), Tolerance::Relative(DEPTH_TOLERANCE)),
            Size::Percent => Field::percent(self.size_key(), Tolerance::Relative(DEPTH_TOLERANCE)),
            Size::RadiusRatio => Field::number(self.size_key(), Tolerance::Relative(DEPTH_TOLERANCE / 2.0)),
        };
        let period = Field::number("period_d", Tolerance::Relative(PERIOD_TOLERANCE));
        let time = Field::number("transit_d", Tolerance::Absolute(TIME_TOLERANCE_D));
        OutputFile::object("planet.json", vec![period, time, size])
    }

    fn answer(&self, Transit { period_d, mid_d, depth }: Transit) -> String {
        let period_d = period_d.abs().max(f64::EPSILON);
        let orbits = (self.day - mid_d) / period_d;
        let transit_d = mid_d + period_d * if self.is_after { orbits.ceil() } else { orbits.floor() };
        let size = match self.size {
            Size::PartsPerMillion => format!("{:.0}", 1e6 * depth),
            Size::Percent => format!("{:.4}", 100.0 * depth),
            Size::RadiusRatio => format!("{:.5}", libm::sqrt(depth.max(0.0))),
        };
        let key = self.size_key();
        format!("{{\"period_d\": {period_d:.5}, \"transit_d\": {transit_d:.4}, \"{key}\": {size}}}\n")
    }
}

fn write_tables(survey: &Survey, policy: &Policy, stream: &mut Stream, terms: &mut Terms, files: &mut Files) {
    let (has_status, has_centroid) = (policy.filled != Filled::Never, policy.side != Side::NoBinaries);
    Sheet::new("curve", &["lightcurve", "photometry", "timeseries"])
        .column("sector", &["sector", "visit", "segment"], |row: &Row| survey.sectors[row.sector].number)
        .column("time", &["time", "stamp", "epoch"], |row| row.stamp)
        .column("reading", &["signal", "phot", "reading"], |row| row.reading)
        .column_if(has_status, "status", &["quality", "status", "flags"], |row| row.status)
        .column_if(has_centroid, "centroid", &["centroid_x", "mom_centr", "x_pixel"], |row| row.centroid)
        .write(&survey.rows, stream, terms, files);

    let (has_ends, has_error) = (policy.origin != Origin::DayZero, policy.clock_sign != 0);
    let (has_gain, has_sky) = (policy.gain != Gain::One, policy.sky != Sky::Absent);
    if !(has_ends || has_error || has_sky) {
        terms.set_passage("read_sectors", "");
        return;
    }
    Sheet::new("sectors", &["sectors", "observing_log", "pointings"])
        .column("sector", &[], |sector: &Sector| sector.number)
        .column_if(has_ends, "start", &["start", "opened", "first_day"], |sector| sector.start)
        .column_if(has_ends, "end", &["end", "closed", "last_day"], |sector| sector.end)
        .column_if(has_error, "error", &["clock_error", "skew", "time_offset"], |sector| sector.error_h)
        .column_if(has_gain, "gain", &["gain", "conversion"], |sector| sector.gain)
        .column_if(has_sky, "sky", &["sky", "background", "bkg"], |sector| sector.sky)
        .write(&survey.sectors, stream, terms, files);
    terms.set_passage("read_sectors", include_str!("sectors.py.in").trim_end());
}

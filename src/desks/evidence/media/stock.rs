//! Draws a delivery, and assets among which each check finds something on both sides of its limit.

use std::ops::RangeInclusive;

use super::policy::{Expiry, Policy, Rates, Relinks, Sizing, are_near};
use super::project::{Asset, Contract, Delivery, Fraction, Project};
use crate::task::Stream;

const VIDEO_RATE: Fraction = Fraction::new_raw(30000, 1001);
const RATES: [Fraction; 5] = [
    Fraction::new_raw(24, 1),
    Fraction::new_raw(25, 1),
    Fraction::new_raw(30, 1),
    Fraction::new_raw(24000, 1001),
    VIDEO_RATE,
];
const HIGH_RATES: [Fraction; 4] = [
    Fraction::new_raw(48, 1),
    Fraction::new_raw(50, 1),
    Fraction::new_raw(60, 1),
    Fraction::new_raw(60000, 1001),
];
const MINIMUM_SIZES: [(i64, i64); 2] = [(1280, 720), (1920, 1080)];
const LARGER_SIZES: [(i64, i64); 4] = [(1920, 1080), (2048, 1080), (2560, 1440), (3840, 2160)];
const ASSET_FRAMES: RangeInclusive<i64> = 420..=990;
/// The delivery's frames for each edit, at which accepted clips cover most of it.
const FRAMES_AN_EDIT: RangeInclusive<i64> = 26..=36;
/// A list has a further sound asset for this many edits.
const EDITS_AN_ASSET: usize = 8;

pub struct Stock {
    /// It has no edits yet.
    pub project: Project,
    /// The assets that no check of an asset rejects.
    pub sound: Vec<u8>,
    /// The ids that no asset has.
    pub unused_ids: Vec<u8>,
}

pub fn draw(stream: &mut Stream, policy: &Policy, edit_count: usize, is_retimed: bool) -> Stock {
    let delivery = draw_delivery(stream, edit_count);
    let mut unused_ids = shuffled_ids(stream);
    let contracts = draw_contracts(stream, &delivery);
    let (early_contracts, late_contracts) = contracts.split_at(4);
    let (width, height) = (delivery.min_width, delivery.min_height);
    let mut new_asset = |stream: &mut Stream, (width, height)| Asset {
        id: unused_ids.swap_remove(0),
        frames: stream.range(ASSET_FRAMES),
        fps: if is_retimed { stream.pick(&RATES) } else { delivery.fps },
        width,
        height,
        licensed: true,
        contract: stream.pick(late_contracts),
    };

    let mut assets = vec![new_asset(stream, (width, height))];
    let rates = sound_rates(stream, policy, &delivery);
    while assets.len() < rates.len().max(2 + edit_count / EDITS_AN_ASSET) {
        let size = stream.pick(&LARGER_SIZES);
        assets.push(new_asset(stream, size));
    }
    stream.shuffle(&mut assets);
    if is_retimed {
        for (asset, fps) in assets.iter_mut().zip(rates) {
            asset.fps = fps;
        }
    }
    let sound = Vec::from_iter(assets.iter().map(|asset| asset.id));

    // The low one has more pixels than the minimum, and the narrow one fewer.
    let narrow = (stream.pick(&[width * 3 / 4, width - 16]), height);
    let low = (width * 3 / 2, stream.pick(&[height * 5 / 6, height - 8]));
    let small = (width / 2, height / 2);
    let mut sizes = vec![stream.pick(&LARGER_SIZES), narrow, low];
    if policy.sizing != Sizing::EachSide {
        sizes.extend([(height, width), small]);
    } else if policy.expiry != Expiry::Never {
        sizes.push(stream.pick(&LARGER_SIZES));
    }
    let mut flawed = Vec::from_iter(sizes.into_iter().map(|size| new_asset(stream, size)));
    flawed[0].licensed = false;
    flawed[stream.range(1..=2)].licensed = stream.chance(0.7);
    stream.shuffle(&mut flawed);
    for (asset, &contract) in flawed.iter_mut().zip(early_contracts) {
        asset.contract = contract;
    }
    assets.extend(flawed);

    let mut relinks = Vec::new();
    if policy.relinks != Relinks::Never {
        let proxy = new_asset(stream, small);
        let [lost, moved] = [(); 2].map(|()| unused_ids.swap_remove(0));
        relinks = vec![(lost, proxy.id), (proxy.id, stream.pick(&sound)), (moved, stream.pick(&sound))];
        stream.shuffle(&mut relinks);
        assets.push(proxy);
    }
    stream.shuffle(&mut assets);
    Stock { project: Project { assets, relinks, edits: Vec::new(), delivery }, sound, unused_ids }
}

fn draw_delivery(stream: &mut Stream, edit_count: usize) -> Delivery {
    let (min_width, min_height) = stream.pick(&MINIMUM_SIZES);
    let first_day = stream.range(5..=12);
    Delivery {
        fps: stream.pick(&RATES),
        min_width,
        min_height,
        min_frames: stream.range(12..=24),
        total_frames: edit_count as i64 * stream.range(FRAMES_AN_EDIT) + stream.range(0..=30),
        source_slack: stream.range(3..=9),
        tail_slack: stream.range(4..=10),
        max_speed: stream.pick(&[Fraction::new(5, 4), Fraction::new(3, 2)]),
        grid: stream.pick(&[6, 8, 10, 12]),
        handle: stream.range(6..=15),
        clearance: stream.range(3..=8),
        first_day,
        last_day: first_day + stream.range(4..=9),
    }
}

/// The first four expire before, on, between and on the two days of the run, and the others after it.
fn draw_contracts(stream: &mut Stream, delivery: &Delivery) -> Vec<Contract> {
    let Delivery { first_day, last_day, .. } = *delivery;
    let mut days = vec![
        stream.range(1..=first_day - 1),
        first_day,
        stream.range(first_day + 1..=last_day - 1),
        last_day,
    ];
    days.extend(stream.sample(&Vec::from_iter(last_day + 1..=28), 3));
    shuffled_ids(stream).into_iter().zip(days).map(|(id, expires)| Contract { id, expires }).collect()
}

/// The delivery's own rate gives rounding ties, and the others tell apart the ways to misread a rate.
fn sound_rates(stream: &mut Stream, policy: &Policy, delivery: &Delivery) -> Vec<Fraction> {
    let fps = delivery.fps;
    let mut pick_where = |is_wanted: &dyn Fn(Fraction) -> bool| {
        stream.pick(&Vec::from_iter(RATES.into_iter().filter(|&rate| is_wanted(rate))))
    };
    let far = pick_where(&|rate| !are_near(rate, fps) && rate.denom() != fps.denom());
    let mut rates = vec![fps, far];
    if !rates.contains(&VIDEO_RATE) {
        rates.push(VIDEO_RATE);
    }
    if policy.rates != Rates::AsListed {
        rates.push(pick_where(&|rate| are_near(rate, fps) && rate != fps));
        // At twice the delivery's rate, halving and conforming would agree.
        rates.push(stream.pick(&Vec::from_iter(HIGH_RATES.into_iter().filter(|&rate| rate != fps * 2))));
    }
    rates
}

/// All of two digits, so that they sort alike as text and as numbers.
pub fn shuffled_ids(stream: &mut Stream) -> Vec<u8> {
    let mut ids = Vec::from_iter(10..100);
    stream.shuffle(&mut ids);
    ids
}

//! Draws a region's stations and their records. What a rule speaks of is common and comes at random places,
//! so nothing marks it out. Heights are in hundredths of a foot unless they say otherwise.

use std::ops::RangeInclusive;

use super::gauges::METRES_PER_FOOT;
use super::region::{CLASSES, Class, DAYS, Limits, Reading, Region, Revision, Station, Survey};
use super::rules::Policy;
use super::tally::daily_stages;
use crate::task::Stream;

const BASINS: [&str; 8] = ["Alder", "Birch", "Cedar", "Elm", "Hazel", "Larch", "Rowan", "Willow"];
const BASINS_DRAWN: usize = 5;
const UNRATED_STATIONS: usize = 4;
/// Stands in for the stage of a day that has none.
const HIGH_WATER: i32 = 1300;

impl Region {
    /// The data has only what the rules of `policy` explain.
    pub fn draw(stream: &mut Stream, count: usize, policy: &Policy) -> Self {
        let limits = Limits {
            backwater: 5 * stream.range(6..=16),
            jump: 10 * stream.range(9..=15),
            start_hour: stream.range(6..=9),
            sustained: stream.range(3..=6),
            full_day: stream.range(14..=17),
            margin: 5 * stream.range(4..=10),
            slack: 5 * stream.range(6..=12),
            shows_centimetres: stream.chance(0.5),
        };
        let period = stream.range(4..=5)..=stream.range(15..=16);
        let basins = stream.sample(&BASINS, BASINS_DRAWN);
        let mut ids = Vec::new();
        let mut id = stream.range(1_000_000..=6_000_000);
        for _ in 0..count {
            id += stream.range(100..=90_000);
            ids.push(id);
        }
        stream.shuffle(&mut ids);

        let rated = if policy.unrated.is_some() { count - UNRATED_STATIONS } else { count };
        let mut stations = Vec::new();
        for (place, &id) in ids.iter().enumerate() {
            let is_metric = stream.chance(0.35);
            let mut station = Station {
                id,
                basin: basins[place % basins.len()],
                is_metric,
                offset_h: stream.range(-9..=9),
                threshold: None,
                partner: ids[(place + stream.range(1..=rated - 1)) % rated],
                readings: draw_readings(stream, is_metric, policy),
                surveys: if policy.shifts.is_some() { draw_surveys(stream) } else { Vec::new() },
                revisions: Vec::new(),
            };
            if place < rated {
                station.draw_thresholds(stream, &limits, &period, policy);
            }
            stations.push(station);
        }
        stations.sort_by_key(|station| station.id);
        Self { limits, period, stations }
    }
}

impl Station {
    /// Each lies at or near a middling day's stage, so that floods and exact ties are both common.
    fn draw_thresholds(
        &mut self,
        stream: &mut Stream,
        limits: &Limits,
        period: &RangeInclusive<i32>,
        policy: &Policy,
    ) {
        let by_day = daily_stages(self, limits, policy);
        let mut stages = Vec::from_iter(period.clone().map(|day| by_day.get(day).unwrap_or(HIGH_WATER)));
        stages.sort_unstable();
        let threshold = |stream: &mut Stream| {
            let stage = stream.pick(&stages[3..stages.len() - 2]);
            if stream.chance(0.5) { stage } else { stage + stream.range(-30..=30) }
        };
        self.threshold = Some(threshold(stream));
        if policy.revisions.is_some() {
            let count = stream.range(0..=2);
            let mut days = stream.sample(&Vec::from_iter(1..DAYS - 1), count);
            days.sort_unstable();
            self.revisions =
                days.into_iter().map(|day| Revision { day, threshold: threshold(stream) }).collect();
        }
    }
}

fn draw_surveys(stream: &mut Stream) -> Vec<Survey> {
    let mut surveys = Vec::new();
    let mut hour = stream.range(0..=300);
    while hour < 24 * DAYS {
        surveys.push(Survey { hour, shift: stream.pick(&[-1, 1]) * stream.range(5..=70) });
        hour += stream.range(60..=360);
    }
    surveys
}

/// The river's true height at each hour: a base flow, and storms that rise fast and recede slowly.
fn draw_hydrograph(stream: &mut Stream) -> Vec<f64> {
    let base = stream.range(850.0..=1050.0);
    let (mut runoff, mut storage) = (0.0, stream.range(0.0..=250.0));
    let mut heights = Vec::new();
    for _ in 0..24 * DAYS {
        if stream.chance(0.018) {
            runoff += stream.range(100.0..=450.0);
        }
        storage = 0.972 * storage + 0.1 * runoff;
        runoff *= 0.9;
        heights.push(base + storage + stream.range(-4.0..=4.0));
    }
    heights
}

fn draw_readings(stream: &mut Stream, is_metric: bool, policy: &Policy) -> Vec<Reading> {
    let mut heights = draw_hydrograph(stream);
    // A spike of two hours tells apart the ways of finding one.
    for _ in 0..if policy.spikes.is_some() { stream.range(6..=12) } else { 0 } {
        let start = stream.range(0..=heights.len() - 2);
        for height in &mut heights[start..start + stream.range(1..=2)] {
            *height += stream.range(80.0..=300.0);
        }
    }
    let scale = if is_metric { METRES_PER_FOOT } else { 1.0 };
    let mut readings = Vec::new();
    let mut outage = 0..0;
    for (hour, height) in (0..).zip(heights) {
        // Outages lie so far apart that every day keeps some readings.
        if policy.short_days.is_some() && hour > outage.end + 24 && stream.chance(0.012) {
            outage = hour..hour + stream.range(5..=14);
        }
        if outage.contains(&hour) {
            continue;
        }
        let is_repeated = policy.repeats.is_some() && stream.chance(0.05);
        let mut versions = [1, 2];
        if is_repeated {
            stream.shuffle(&mut versions);
        }
        for (place, &version) in versions.iter().enumerate().take(1 + usize::from(is_repeated)) {
            let is_flagged = policy.flags.is_some() && stream.chance(if is_repeated { 0.45 } else { 0.09 });
            let class = if is_flagged { stream.pick(&CLASSES[1..]) } else { Class::Good };
            let error = if is_flagged || is_repeated { stream.range(-50.0..=90.0) } else { 0.0 };
            let stage = ((height + error) * scale).round() as i32;
            readings.push(Reading {
                hour,
                stage,
                class,
                code: stream.range(0..=1),
                version,
                is_late: place > 0,
            });
        }
    }
    readings.shrink_to_fit();
    readings
}

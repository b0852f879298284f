//! Draws river gauges with planted peaks and writes their files.

use std::ops::RangeInclusive;

use crate::desks::table::{csv_text, hundredths};
use crate::task::{Files, Stream};

pub const METRES_PER_FOOT: f64 = 0.3048;
pub const DAYS: i32 = 14;
const NO_THRESHOLD: &str = "-9999";
/// How far a stage stays from the threshold, in feet. Rounding to centimetres leaves over 0.05 of it.
const CLEARANCE: f64 = 0.08;
const SPIKE_CHANCE: f64 = 0.003;
/// Of a reading that is marked bad although its stage looks like any other.
const BAD_CHANCE: f64 = 0.02;

#[derive(Clone, Copy)]
pub struct Reading {
    /// Local hours since the record's first midnight.
    pub hour: i32,
    /// In hundredths of the gauge's unit.
    pub stage: i64,
    pub good: bool,
}

pub struct Gauge {
    pub id: u32,
    /// In hundredths of a foot.
    pub threshold: Option<i64>,
    pub metric: bool,
    /// Local time less the time that the file shows.
    pub offset_h: i32,
    pub readings: Vec<Reading>,
    /// Rows at the end of the file, each replacing the reading of its hour.
    pub corrections: Vec<Reading>,
}

pub struct Network {
    pub gauges: Vec<Gauge>,
    /// Counted from the record's first day, which is 0.
    pub week: RangeInclusive<i32>,
    /// The record lies within one month, given here as `2024-04`.
    pub month: String,
    pub first_date: i32,
}

/// What a gauge shows on a day that is otherwise calm, so that one rule alone decides that day.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Plant {
    Nothing,
    BriefPeak,
    FirstMorning,
    LastEvening,
    EveningBefore,
    MorningAfter,
    Equality,
    NearMiss,
    MetricPeak,
    BadPeak,
    NoThreshold,
    RetractedPeak,
    LatePeak,
}

/// Each plant, after the level from which it appears.
const PLANTS: [(u8, Plant); 12] = [
    (1, Plant::BriefPeak),
    (1, Plant::FirstMorning),
    (1, Plant::LastEvening),
    (1, Plant::EveningBefore),
    (1, Plant::MorningAfter),
    (1, Plant::Equality),
    (1, Plant::NearMiss),
    (2, Plant::MetricPeak),
    (2, Plant::BadPeak),
    (2, Plant::NoThreshold),
    (3, Plant::RetractedPeak),
    (3, Plant::LatePeak),
];

/// A triangular rise of the river.
struct Pulse {
    peak_hour: i32,
    half_width_h: i32,
    /// In feet above the threshold.
    height: f64,
}

impl Pulse {
    /// Feet above the threshold, for a river that rests `depth` below it.
    fn excess(&self, hour: i32, depth: f64) -> f64 {
        let distance = f64::from((hour - self.peak_hour).abs()) / f64::from(self.half_width_h);
        self.height - (self.height + depth) * distance
    }
}

impl Network {
    pub fn draw(stream: &mut Stream, level: u8, stations: usize) -> Self {
        let first_day = stream.range(3..=4);
        let week = first_day..=first_day + 6;
        let mut plants =
            Vec::from_iter(PLANTS.iter().filter(|(from, _)| *from <= level).map(|&(_, plant)| plant));
        plants.resize(stations, Plant::Nothing);
        stream.shuffle(&mut plants);
        let mut id = stream.range(1_000_000..=7_000_000);
        let gauge = |plant| {
            id += stream.range(100..=90_000);
            draw_gauge(stream, id, plant, &week, level)
        };
        let gauges = plants.into_iter().map(gauge).collect();
        let month = format!("{}-{:02}", stream.range(2015..=2025), stream.range(1..=12));
        Self { gauges, week, month, first_date: stream.range(1..=29 - DAYS) }
    }

    pub fn date(&self, day: i32) -> String {
        format!("{}-{:02}", self.month, self.first_date + day)
    }

    pub fn files(&self, level: u8) -> Files {
        let times = Vec::from_iter((0..DAYS * 24).map(|hour| match level {
            1 | 2 => format!("{} {:02}:00", self.date(hour / 24), hour % 24),
            _ => format!("{}T{:02}:00Z", self.date(hour / 24), hour % 24),
        }));
        let line = |gauge: &Gauge, reading: &Reading| {
            let time = &times[(reading.hour - gauge.offset_h) as usize];
            let qc = match (level, reading.good) {
                (1, _) => "",
                (_, true) => ",good",
                (_, false) => ",bad",
            };
            format!("{:08},{time},{}{qc}", gauge.id, hundredths(reading.stage))
        };
        let readings = self.gauges.iter().flat_map(|gauge| gauge.readings.iter().map(|row| line(gauge, row)));
        let corrections =
            self.gauges.iter().flat_map(|gauge| gauge.corrections.iter().map(|row| line(gauge, row)));
        let stations = self.gauges.iter().map(|gauge| {
            let cells = [
                format!("{:08}", gauge.id),
                gauge.threshold.map_or(NO_THRESHOLD.into(), hundredths),
                if gauge.metric { "m" } else { "ft" }.into(),
                gauge.offset_h.to_string(),
            ];
            cells[..=usize::from(level)].join(",")
        });
        let (readings_header, stations_header) = headers(level);
        Files::from([
            ("readings.csv".into(), csv_text(readings_header, readings.chain(corrections))),
            ("stations.csv".into(), csv_text(stations_header, stations)),
        ])
    }
}

/// Of the readings and of the stations. A column appears with the rule that needs it.
pub fn headers(level: u8) -> (&'static str, &'static str) {
    match level {
        1 => ("station_id,time,stage", "station_id,flood_stage_ft"),
        2 => ("station_id,time,stage,qc", "station_id,flood_stage_ft,unit"),
        _ => ("station_id,time,stage,qc", "station_id,flood_stage_ft,unit,utc_offset_h"),
    }
}

fn draw_gauge(stream: &mut Stream, id: u32, plant: Plant, week: &RangeInclusive<i32>, level: u8) -> Gauge {
    // Half feet are exact in binary, so the planted equality holds at any precision.
    let threshold: i32 = 50 * stream.range(16..=60);
    let metric = plant == Plant::MetricPeak || (level >= 2 && plant != Plant::Equality && stream.chance(0.3));
    let offset_h = if level >= 3 { stream.range(-10..=-5) } else { 0 };
    let scale = if metric { METRES_PER_FOOT } else { 1.0 };
    let stage = |excess: f64| ((f64::from(threshold) + 100.0 * excess) * scale).round() as i64;

    let planted_hour = draw_planted_hour(stream, plant, week);
    let pulses = draw_pulses(stream, plant, planted_hour);
    let depth = stream.range(2.0..=4.0);
    let reading = |hour| {
        let rest = stream.range(-0.05..=0.05) - depth;
        let excess = pulses.iter().map(|pulse| pulse.excess(hour, depth)).fold(rest, f64::max);
        let is_planted = |kind| plant == kind && hour == planted_hour;
        let may_spike = level >= 2 && hour != planted_hour && excess == rest;
        if may_spike && stream.chance(SPIKE_CHANCE) {
            return Reading { hour, stage: stage(stream.range(1.0..=12.0)), good: false };
        }
        let is_close = excess.abs() < CLEARANCE && !is_planted(Plant::Equality);
        let is_bad =
            is_planted(Plant::BadPeak) || (level >= 2 && hour != planted_hour && stream.chance(BAD_CHANCE));
        Reading { hour, stage: stage(if is_close { -CLEARANCE } else { excess }), good: !is_bad }
    };
    let readings = Vec::from_iter((offset_h..offset_h + DAYS * 24).map(reading));

    // Only good rows are corrected, and by good rows, so filtering on qc may come before or after.
    let corrected = match plant {
        Plant::RetractedPeak => Some(-stream.range(0.5..=1.5)),
        Plant::LatePeak => Some(stream.range(0.3..=1.5)),
        _ => None,
    };
    let mut corrections = Vec::from_iter(corrected.map(|excess| Reading {
        hour: planted_hour,
        stage: stage(excess),
        good: true,
    }));
    // The corrections that decide a day stand among many that do not, as those keep to their side.
    for _ in 0..if level >= 3 { stream.range(1..=5) } else { 0 } {
        let old = stream.pick(&readings);
        if old.good && old.hour != planted_hour && corrections.iter().all(|other| other.hour != old.hour) {
            let change = (old.stage - stage(0.0)).signum() * (stream.range(10.0..=200.0) * scale) as i64;
            corrections.push(Reading { stage: old.stage + change, ..old });
        }
    }
    stream.shuffle(&mut corrections);
    let threshold = (plant != Plant::NoThreshold).then_some(threshold.into());
    Gauge { id, threshold, metric, offset_h, readings, corrections }
}

fn draw_planted_hour(stream: &mut Stream, plant: Plant, week: &RangeInclusive<i32>) -> i32 {
    let (day, hours) = match plant {
        Plant::FirstMorning => (*week.start(), 0..=3),
        // Already the next day in UTC, at every offset.
        Plant::LastEvening => (*week.end(), 20..=23),
        Plant::EveningBefore => (week.start() - 1, 20..=23),
        Plant::MorningAfter => (week.end() + 1, 0..=3),
        _ => (stream.range(week.clone()), 2..=21),
    };
    24 * day + stream.range(hours)
}

fn draw_pulses(stream: &mut Stream, plant: Plant, planted_hour: i32) -> Vec<Pulse> {
    // The near miss has no floods at all, so that some station is always left out of the result.
    let floods = if plant == Plant::NearMiss { 0 } else { stream.range(0..=4) };
    let mut pulses = Vec::from_iter((0..floods).map(|_| Pulse {
        peak_hour: stream.range(0..=DAYS * 24),
        half_width_h: stream.range(12..=54),
        height: stream.range(0.3..=4.0),
    }));
    if plant == Plant::Nothing {
        return pulses;
    }
    let planted_noon = planted_hour / 24 * 24 + 12;
    pulses.retain(|pulse| (pulse.peak_hour - planted_noon).abs() >= pulse.half_width_h + 12);
    let height = match plant {
        Plant::Equality => 0.0,
        Plant::NearMiss | Plant::LatePeak => -stream.range(0.1..=0.3),
        // Less than any river's depth, so that only the peak's own hour floods.
        _ => stream.range(0.3..=1.5),
    };
    pulses.push(Pulse { peak_hour: planted_hour, half_width_h: 2, height });
    pulses
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_stage_equals_its_threshold_and_all_others_stay_clear() {
        for seed in 0..20 {
            let mut close = Vec::new();
            for gauge in Network::draw(&mut Stream::new("gauges", seed, "test"), 3, 25).gauges {
                let Some(threshold) = gauge.threshold else { continue };
                let scale = if gauge.metric { METRES_PER_FOOT } else { 1.0 };
                let readings = gauge.readings.iter().chain(&gauge.corrections);
                let gaps = readings.map(|reading| reading.stage as f64 / scale - threshold as f64);
                close.extend(gaps.filter(|gap| gap.abs() < 5.0).map(|gap| (gap, gauge.metric)));
            }
            assert_eq!(close, [(0.0, false)]);
        }
    }

    #[test]
    fn neither_a_bad_reading_nor_a_correction_is_the_only_one_of_its_kind() {
        for seed in 0..10 {
            let gauges = Network::draw(&mut Stream::new("gauges", seed, "test"), 3, 25).gauges;
            assert!(gauges.iter().filter(|gauge| !gauge.corrections.is_empty()).count() >= 20);
            let is_calm_and_bad = |gauge: &Gauge, reading: &Reading| {
                !gauge.metric && !reading.good && Some(reading.stage) < gauge.threshold
            };
            let has_one = |gauge: &&Gauge| gauge.readings.iter().any(|row| is_calm_and_bad(gauge, row));
            assert!(gauges.iter().filter(has_one).count() >= 8);
        }
    }
}

//! Counts the days of a week on which river gauges reached their flood stage.

mod gauges;

use std::ops::RangeInclusive;

use self::gauges::{DAYS, Gauge, METRES_PER_FOOT, Network, Reading, headers};
use super::decoys::decoys_at_level;
use crate::desks::table::csv_text;
use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::graders::{Field, OutputFile};
use crate::task::{Domain, Instance};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "sci_flood",
    domain: Domain::Science,
    summary: "Count each river gauge's flood days in a week of hourly readings",
    levels: &[LevelSpec::plain(1, 32), LevelSpec::plain(1, 32), LevelSpec::plain(1, 32)],
    default_levels: 3,
    tools: |_| sets::shell(),
    draw,
};

const CLEANING_RULES: &str = "Stage is in the station's unit, ft or m (1 ft = 0.3048 m). Ignore readings \
    whose qc is bad, and stations whose flood_stage_ft is -9999.";
const TIME_RULES: &str = "Times are UTC; local time = UTC + utc_offset_h hours. Where rows share a station \
    and time, only the last in the file counts.";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Method {
    Sound,
    DailyMeans,
    Strict,
    LostZeros,
    WithoutLastDay,
    WholeRecord,
    ListedDry,
    MetresAsFeet,
    KeptBad,
    KeptUnrated,
    UtcDays,
    ReversedOffset,
    KeptSuperseded,
    IgnoredCorrections,
}

/// Each wrong method, after the level from which it applies.
const WRONG_METHODS: [(u8, Method, &str); 13] = [
    (1, Method::DailyMeans, "compared daily means"),
    (1, Method::Strict, "required the stage to exceed the threshold"),
    (1, Method::LostZeros, "lost the ids' leading zeros"),
    (1, Method::WithoutLastDay, "left out the week's last day"),
    (1, Method::WholeRecord, "counted days outside the week"),
    (1, Method::ListedDry, "listed stations without a flood day"),
    (2, Method::MetresAsFeet, "read metres as feet"),
    (2, Method::KeptBad, "kept the bad readings"),
    (2, Method::KeptUnrated, "took -9999 for a threshold"),
    (3, Method::UtcDays, "counted UTC days"),
    (3, Method::ReversedOffset, "subtracted the UTC offset"),
    (3, Method::KeptSuperseded, "kept the superseded rows"),
    (3, Method::IgnoredCorrections, "kept the first of repeated rows"),
];

fn draw(draw: &mut Draw) -> Option<Instance> {
    let level = draw.level;
    let network = Network::draw(&mut draw.stream, level);
    let decoys = decoys_at_level(level, &WRONG_METHODS, |method| results(&network, method));
    let mut files = network.files(level);
    if level >= 3 {
        files.insert("README.txt".into(), format!("{TIME_RULES}\n{CLEANING_RULES}\n"));
    }
    let (id, days) = (Field::text("station_id"), Field::integer("flood_days"));
    let output = OutputFile::table("flood_results.csv", vec![id], vec![days]);
    Some(Instance::job(instruction(&network, level), files, output, results(&network, Method::Sound), decoys))
}

fn instruction(network: &Network, level: u8) -> String {
    let (readings, stations) = headers(level);
    let rules = match level {
        1 => "Times are local and stage is in feet.".into(),
        2 => format!("Times are local. {CLEANING_RULES}"),
        _ => "Follow README.txt on time zones, units and which rows count.".into(),
    };
    let (first, last) = (network.date(*network.week.start()), network.date(*network.week.end()));
    format!(
        "readings.csv ({readings}) has hourly river levels; stations.csv ({stations}) has thresholds. \
         {rules} A flood day is a local calendar day whose highest stage is at or above flood_stage_ft. \
         Count them per station from {first} to {last} inclusive. Write flood_results.csv with exactly the \
         columns station_id,flood_days, only for stations with a flood day. Keep the ids' leading zeros."
    )
}

fn results(network: &Network, method: Method) -> String {
    let days = match method {
        Method::WithoutLastDay => *network.week.start()..=network.week.end() - 1,
        Method::WholeRecord => 0..=DAYS - 1,
        _ => network.week.clone(),
    };
    let id_width = if method == Method::LostZeros { 0 } else { 8 };
    let lines = network.gauges.iter().filter_map(|gauge| {
        let count = flood_days(gauge, &days, method)?;
        (count > 0 || method == Method::ListedDry).then(|| format!("{:0id_width$},{count}", gauge.id))
    });
    csv_text("station_id,flood_days", lines)
}

/// `None` for a gauge without a threshold.
fn flood_days(gauge: &Gauge, days: &RangeInclusive<i32>, method: Method) -> Option<usize> {
    let threshold = gauge.threshold.or((method == Method::KeptUnrated).then_some(i64::MIN))? as f64;
    let scale = if gauge.metric && method != Method::MetresAsFeet { METRES_PER_FOOT } else { 1.0 };
    let clock_error_h = match method {
        Method::UtcDays => -gauge.offset_h,
        Method::ReversedOffset => -2 * gauge.offset_h,
        _ => 0,
    };
    let corrections = if method == Method::IgnoredCorrections { &[] } else { gauge.corrections.as_slice() };
    let stands = |reading: &&Reading| {
        method == Method::KeptSuperseded || corrections.iter().all(|later| later.hour != reading.hour)
    };
    let mut stages = [DayStages::default(); DAYS as usize];
    for reading in gauge.readings.iter().filter(stands).chain(corrections) {
        let day = (reading.hour + clock_error_h).div_euclid(24);
        if days.contains(&day) && (reading.good || method == Method::KeptBad) {
            stages[day as usize].add(reading.stage);
        }
    }
    let floods = |day: &&DayStages| match method {
        Method::DailyMeans => day.total as f64 / day.count as f64 / scale >= threshold,
        Method::Strict => day.highest as f64 / scale > threshold,
        _ => day.highest as f64 / scale >= threshold,
    };
    Some(stages.iter().filter(|day| day.count > 0).filter(floods).count())
}

#[derive(Clone, Copy, Default)]
struct DayStages {
    highest: i64,
    total: i64,
    count: i64,
}

impl DayStages {
    fn add(&mut self, stage: i64) {
        *self = Self { highest: self.highest.max(stage), total: self.total + stage, count: self.count + 1 };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn good(hour: i32, stage: i64) -> Reading {
        Reading { hour, stage, good: true }
    }

    /// Floods at ten feet, which is 3.048 m.
    fn gauge(readings: Vec<Reading>) -> Gauge {
        Gauge {
            id: 1_234_567,
            threshold: Some(1000),
            metric: false,
            offset_h: -5,
            readings,
            corrections: vec![],
        }
    }

    #[test]
    fn a_day_counts_once_when_a_good_reading_reaches_the_threshold() {
        let spike = Reading { good: false, ..good(50, 2000) };
        let gauge = gauge(vec![good(1, 1100), good(2, 1200), good(30, 1000), spike, good(80, 999)]);
        assert_eq!(flood_days(&gauge, &(0..=6), Method::Sound), Some(2));
    }

    #[test]
    fn metres_are_converted() {
        let gauge = Gauge { metric: true, ..gauge(vec![good(1, 304), good(30, 305)]) };
        assert_eq!(flood_days(&gauge, &(0..=6), Method::Sound), Some(1));
    }

    #[test]
    fn the_last_row_of_a_local_evening_counts_though_its_stamp_is_of_the_next_day() {
        let gauge = Gauge { corrections: vec![good(165, 1050)], ..gauge(vec![good(165, 900)]) };
        let network = Network { gauges: vec![gauge], week: 0..=6, month: "2024-04".into(), first_date: 1 };
        assert!(network.files(3)["readings.csv"].ends_with("01234567,2024-04-08T02:00Z,10.50,good\n"));
        assert_eq!(results(&network, Method::Sound), "station_id,flood_days\n01234567,1\n");
        assert_eq!(results(&network, Method::UtcDays), "station_id,flood_days\n");
    }
}

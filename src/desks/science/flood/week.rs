//! The first levels: flood days in one week, by fixed rules.

use std::ops::RangeInclusive;

use super::gauges::{DAYS, Gauge, METRES_PER_FOOT, Network, Reading, headers};
use crate::desks::Draw;
use crate::desks::drawn::Terms;
use crate::desks::science::decoys::decoys_at_level;
use crate::desks::table::csv_text;
use crate::graders::{Field, OutputFile};
use crate::task::Instance;

const CLEANING_RULES: &str = "Stage is in the station's unit, ft or m (1 ft = 0.3048 m). Ignore readings \
    whose qc is bad, and stations whose flood_stage_ft is -9999.";
const TIME_RULES: &str = "Times are UTC; local time = UTC + utc_offset_h hours. Where rows share a station \
    and time, only the last in the file counts.";

/// The middle of the stations' offsets.
const USUAL_OFFSET_H: i32 = -7;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Method {
    Sound,
    DailyMeans,
    Strict,
    LostZeros,
    CountedHours,
    WithoutFirstDay,
    WithoutLastDay,
    WithDayBefore,
    WithDayAfter,
    WholeRecord,
    ListedDry,
    MetresAsFeet,
    ReversedConversion,
    KeptBad,
    DroppedBadDays,
    KeptUnrated,
    UtcDays,
    ReversedOffset,
    OneOffset,
    DroppedRepeats,
    KeptSuperseded,
    IgnoredCorrections,
}

/// Each wrong method, after the level from which it applies.
const WRONG_METHODS: [(u8, Method, &str); 21] = [
    (1, Method::DailyMeans, "compared daily means"),
    (1, Method::Strict, "required the stage to exceed the threshold"),
    (1, Method::LostZeros, "lost the ids' leading zeros"),
    (1, Method::CountedHours, "counted readings, not days"),
    (1, Method::WithoutFirstDay, "left out the week's first day"),
    (1, Method::WithDayBefore, "began the week a day early"),
    (1, Method::WithDayAfter, "ended the week a day late"),
    (1, Method::WithoutLastDay, "left out the week's last day"),
    (1, Method::WholeRecord, "counted days outside the week"),
    (1, Method::ListedDry, "listed stations without a flood day"),
    (2, Method::MetresAsFeet, "read metres as feet"),
    (2, Method::ReversedConversion, "multiplied metres by 0.3048"),
    (2, Method::DroppedBadDays, "dropped each day that has a bad reading"),
    (2, Method::KeptBad, "kept the bad readings"),
    (2, Method::KeptUnrated, "took -9999 for a threshold"),
    (3, Method::UtcDays, "counted UTC days"),
    (3, Method::ReversedOffset, "subtracted the UTC offset"),
    (3, Method::OneOffset, "gave every station the same UTC offset"),
    (3, Method::DroppedRepeats, "dropped both of two repeated rows"),
    (3, Method::KeptSuperseded, "kept the superseded rows"),
    (3, Method::IgnoredCorrections, "kept the first of repeated rows"),
];

pub fn draw(draw: &mut Draw) -> Option<Instance> {
    let level = draw.level;
    let network = Network::draw(&mut draw.stream, level, draw.knobs.rows);
    let decoys = decoys_at_level(level, &WRONG_METHODS, |method| results(&network, method));
    let mut files = network.files(level);
    if level >= 3 {
        files.insert("README.txt".into(), format!("{TIME_RULES}\n{CLEANING_RULES}\n"));
    }
    let (id, days) = (Field::text("station_id"), Field::integer("flood_days"));
    let output = OutputFile::table("flood_results.csv", vec![id], vec![days]);
    let right = results(&network, Method::Sound);
    let instance = Instance::job(instruction(&network, level), files, output, right, decoys);
    Some(instance.worked_in_shell(include_str!("week.py.in"), &script_terms(&network, level)))
}

fn script_terms(network: &Network, level: u8) -> Terms {
    let mut terms = Terms::default();
    terms.set("first", network.date(*network.week.start()));
    terms.set("last", network.date(*network.week.end()));
    let from_level = |first: u8, code: &'static str| if level >= first { code } else { "" };
    let cleaning = r#"if row["qc"] == "bad" or threshold == -9999:
    continue
if station["unit"] == "m":
    stage /= 0.3048"#;
    terms.set_passage("cleaning", from_level(2, cleaning));
    let repeats = r#"readings = {(row["station_id"], row["time"]): row for row in readings}.values()"#;
    terms.set_passage("repeats", from_level(3, repeats));
    let local = r#"time += datetime.timedelta(hours=int(station["utc_offset_h"]))"#;
    terms.set_passage("local", from_level(3, local));
    terms.set_passage("zone", from_level(3, r#".rstrip("Z")"#));
    terms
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
    let (first, last) = (*network.week.start(), *network.week.end());
    let days = match method {
        Method::WithoutFirstDay => first + 1..=last,
        Method::WithoutLastDay => first..=last - 1,
        Method::WithDayBefore => first - 1..=last,
        Method::WithDayAfter => first..=last + 1,
        Method::WholeRecord => 0..=DAYS - 1,
        _ => first..=last,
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
    let scale = match method {
        _ if !gauge.metric => 1.0,
        Method::MetresAsFeet => 1.0,
        Method::ReversedConversion => 1.0 / METRES_PER_FOOT,
        _ => METRES_PER_FOOT,
    };
    let clock_error_h = match method {
        Method::UtcDays => -gauge.offset_h,
        Method::ReversedOffset => -2 * gauge.offset_h,
        Method::OneOffset => USUAL_OFFSET_H - gauge.offset_h,
        _ => 0,
    };
    let corrections = if method == Method::IgnoredCorrections { &[] } else { gauge.corrections.as_slice() };
    let stands = |reading: &&Reading| {
        method == Method::KeptSuperseded || corrections.iter().all(|later| later.hour != reading.hour)
    };
    let mut stages = [DayStages::default(); DAYS as usize];
    let mut flooded_hours = 0;
    let replacements = if method == Method::DroppedRepeats { &[] } else { corrections };
    for reading in gauge.readings.iter().filter(stands).chain(replacements) {
        let day = (reading.hour + clock_error_h).div_euclid(24);
        if !days.contains(&day) {
            continue;
        }
        if reading.good || method == Method::KeptBad {
            stages[day as usize].add(reading.stage);
            flooded_hours += usize::from(reading.stage as f64 / scale >= threshold);
        } else {
            stages[day as usize].has_bad_reading = true;
        }
    }
    if method == Method::CountedHours {
        return Some(flooded_hours);
    }
    let floods = |day: &&DayStages| match method {
        Method::DailyMeans => day.total as f64 / day.count as f64 / scale >= threshold,
        Method::DroppedBadDays if day.has_bad_reading => false,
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
    has_bad_reading: bool,
}

impl DayStages {
    fn add(&mut self, stage: i64) {
        self.highest = self.highest.max(stage);
        self.total += stage;
        self.count += 1;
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

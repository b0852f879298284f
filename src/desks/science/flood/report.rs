//! The levels whose rules are drawn: a region's flood days and their excess, by its office's own procedure.

use std::collections::BTreeMap;

use super::region::{CLASSES, Class, DAYS, Reading, Region, Revision, Station, Survey};
use super::rules::{Policy, RULES};
use super::tally::{NO_THRESHOLD, flood_days};
use crate::desks::Draw;
use crate::desks::drawn::{Handbook, Rulebook, Sheet, Terms};
use crate::desks::table::{Decimal, csv_text, hundredths};
use crate::graders::{Field, OutputFile, Tolerance};
use crate::task::{Files, Instance, Stream};

const HANDBOOK: Handbook = Handbook {
    names: &["flood_procedure.txt", "hydrometry.txt", "method.txt"],
    opening: "\
${readings} has hourly river levels. ${stations} has each station's flood stage in feet, as `${threshold}`. \
A reading's `${stage}` is in its station's `${unit}`, ft or ${metric} (1 ft = ${foot} ${metric}). First \
convert it to feet and round it to the nearest 0.01. From there on, work in whole hundredths of a foot, so \
that equal heights are equal.

Take each station by itself, and apply the rules in their order to its whole record, each to what those \
before it left. A rule judges all readings or days at once: its own changes do not feed back into it. Only \
at the very end keep the days asked about. A day is a local calendar day unless a rule says otherwise.

A flood day's excess is its stage less its flood stage, or 0 if that is negative or the day has no stage.",
    site_kind: "office",
    sites: &["Ashford", "Bewdley", "Exeter", "Kendal", "Selby", "Tewkesbury"],
};

/// Code that several variants of a rule share.
const SHARED_CODE: [(&str, &str); 4] = [
    (
        "read_classes",
        r#"classes = {row["${code}"]: row["${class}"] for row in rows("${codes}", ${codes.sep})}"#,
    ),
    (
        "read_surveys",
        r#"surveys = defaultdict(list)
for row in sorted(rows("${surveys}", ${surveys.sep}), key=lambda row: row["${time}"]):
    surveys[row["${station}"]].append((row["${time}"], hundredths(row["${shift}"])))"#,
    ),
    ("earlier_shifts", r#"shifts = [shift for time, shift in surveys[name] if time < row["${time}"]]"#),
    (
        "read_revisions",
        r#"revisions = sorted(rows("${revisions}", ${revisions.sep}), key=lambda row: row["${dated}"])"#,
    ),
];

/// What the result has a row for.
#[derive(Clone, Copy)]
enum Question {
    Station,
    Basin,
    Date,
}

/// The record lies within one month.
#[derive(Clone, Copy)]
struct Calendar {
    year: i32,
    month: i32,
    first_date: i32,
}

impl Calendar {
    fn date(self, day: i32) -> String {
        format!("{}-{:02}-{:02}", self.year, self.month, self.first_date + day)
    }

    fn stamp(self, hour: i32, minute: i32) -> String {
        format!("{} {:02}:{minute:02}", self.date(hour / 24), hour % 24)
    }
}

pub fn draw(draw: &mut Draw) -> Option<Instance> {
    let rulebook = Rulebook::draw(draw, RULES)?;
    let policy = rulebook.policy();
    let question = draw.steady_stream("question").pick(&[Question::Station, Question::Basin, Question::Date]);
    let stream = &mut draw.stream;
    let region = Region::draw(stream, draw.knobs.rows, &policy);
    let (year, month) = (stream.range(2015..=2025), stream.range(1..=12));
    let calendar = Calendar { year, month, first_date: stream.range(1..=29 - DAYS) };

    let (mut terms, mut files) = (terms_of(&region, calendar), Files::new());
    write_readings(&region, calendar, &policy, stream, &mut terms, &mut files);
    write_lists(&region, calendar, &policy, stream, &mut terms, &mut files);
    HANDBOOK.write(&rulebook, draw, &mut terms, &mut files);
    rulebook.add_code(&mut terms);
    let instruction = question.instruction(&mut terms);

    let values = vec![Field::integer("flood_days"), Field::number("excess_ft", Tolerance::Absolute(0.003))];
    let output = OutputFile::table("flood_results.csv", vec![Field::text(question.key())], values);
    let solve = move |policy: &Policy| question.answer(&region, calendar, policy);
    let instance = Instance::job(instruction, files, output, solve(&policy), Vec::new());
    Some(instance.with_rules(rulebook, solve).worked_in_shell(include_str!("report.py.in"), &terms))
}

impl Question {
    fn key(self) -> &'static str {
        match self {
            Self::Station => "station_id",
            Self::Basin => "basin",
            Self::Date => "date",
        }
    }

    /// Also sets the worked solution's `${key}` and `${group}`.
    fn instruction(self, terms: &mut Terms) -> String {
        let (row, counted, code) = match self {
            Self::Station => ("station (keep its id's leading zeros)", "its flood days", "name"),
            Self::Basin => (
                "basin (column `${basin}` of ${stations})",
                "the flood days of all its stations",
                r#"station["${basin}"]"#,
            ),
            Self::Date => ("date (as YYYY-MM-DD)", "the stations for which it is a flood day", "str(day)"),
        };
        terms.set("key", self.key());
        terms.set_passage("group", code);
        terms.fill(&format!(
            "Follow ${{handbook}} to find the river stations' flood days from ${{first}} to ${{last}} \
             inclusive. Write flood_results.csv with exactly the columns ${{key}},flood_days,excess_ft and a \
             row for each {row} that has a flood day. `flood_days` counts {counted}, and `excess_ft` is the \
             sum of their excesses in feet, to two decimals."
        ))
    }

    fn answer(self, region: &Region, calendar: Calendar, policy: &Policy) -> String {
        let mut totals = BTreeMap::<String, (u32, i64)>::new();
        for station in &region.stations {
            for (day, excess) in flood_days(region, station, policy) {
                let key = match self {
                    Self::Station => station_id(station.id),
                    Self::Basin => station.basin.into(),
                    Self::Date => calendar.date(day),
                };
                let (days, total) = totals.entry(key).or_default();
                *days += 1;
                *total += i64::from(excess);
            }
        }
        let rows =
            totals.into_iter().map(|(key, (days, total))| format!("{key},{days},{}", hundredths(total)));
        csv_text(&format!("{},flood_days,excess_ft", self.key()), rows)
    }
}

fn station_id(id: u32) -> String {
    format!("{id:08}")
}

fn feet(height: i32) -> Decimal {
    Decimal { count: height.into(), places: 2 }
}

fn terms_of(region: &Region, calendar: Calendar) -> Terms {
    let (mut terms, limits) = (Terms::default(), region.limits);
    terms.set("first", calendar.date(*region.period.start()));
    terms.set("last", calendar.date(*region.period.end()));
    let (metric, foot) = if limits.shows_centimetres { ("cm", "30.48") } else { ("m", "0.3048") };
    terms.set("metric", metric);
    terms.set("foot", foot);
    terms.set("backwater", feet(limits.backwater));
    terms.set("jump", feet(limits.jump));
    terms.set("start_hour", limits.start_hour);
    terms.set("sustained", limits.sustained);
    terms.set("full_day", limits.full_day);
    terms.set("margin", feet(limits.margin));
    terms.set("slack", feet(limits.slack));
    for (name, code) in SHARED_CODE {
        terms.set_passage(name, code);
    }
    terms
}

/// The readings, and what their codes mean.
fn write_readings(
    region: &Region,
    calendar: Calendar,
    policy: &Policy,
    stream: &mut Stream,
    terms: &mut Terms,
    files: &mut Files,
) {
    let letters = stream.sample(&Vec::from_iter('A'..='Z'), 2 * CLASSES.len());
    let letter = |class: Class, code: u8| letters[2 * class as usize + usize::from(code)];
    let stamps = Vec::from_iter((0..24 * DAYS).map(|hour| calendar.stamp(hour, 0)));
    let ids = Vec::from_iter(region.stations.iter().map(|station| station_id(station.id)));
    let mut rows = Vec::new();
    for (place, station) in region.stations.iter().enumerate() {
        rows.extend(station.readings.iter().map(|&reading| (place, reading)));
    }
    rows.sort_by_key(|(_, reading)| reading.is_late);
    let stage = |&(place, reading): &(usize, Reading)| {
        let is_whole = region.stations[place].is_metric && region.limits.shows_centimetres;
        Decimal { count: reading.stage.into(), places: if is_whole { 0 } else { 2 } }
    };
    Sheet::new("readings", &["readings", "levels", "telemetry", "stage_record"])
        .column("station", &["station_id", "site_no", "gauge"], |row: &(usize, Reading)| &ids[row.0])
        .column("time", &["stamp", "logged_at", "timestamp"], |(_, reading)| &stamps[reading.hour as usize])
        .column("stage", &["level", "gauge_height", "value"], stage)
        .column_if(policy.flags.is_some(), "code", &["qc", "flag", "qualifier"], |(_, reading)| {
            letter(reading.class, reading.code)
        })
        .column_if(policy.repeats.is_some(), "version", &["version", "issue"], |(_, reading)| reading.version)
        .write(&rows, stream, terms, files);
    if policy.flags.is_some() {
        let mut codes = Vec::new();
        for class in CLASSES {
            codes.extend([0, 1].map(|code| (letter(class, code), class.name())));
        }
        codes.sort_unstable();
        Sheet::new("codes", &["qc_codes", "qualifiers", "flag_key"])
            .column("code", &[], |row: &(char, &str)| row.0)
            .column("class", &["class", "meaning", "grade"], |row| row.1)
            .write(&codes, stream, terms, files);
    }
}

/// The stations, their surveys and their revised flood stages.
fn write_lists(
    region: &Region,
    calendar: Calendar,
    policy: &Policy,
    stream: &mut Stream,
    terms: &mut Terms,
    files: &mut Files,
) {
    let metric = if region.limits.shows_centimetres { "cm" } else { "m" };
    Sheet::new("stations", &["stations", "sites", "gauges"])
        .column("station", &[], |station: &Station| station_id(station.id))
        .column("basin", &["basin", "catchment", "watershed"], |station| station.basin)
        .column("unit", &["unit", "stage_unit"], |station| if station.is_metric { metric } else { "ft" })
        .column("offset", &["offset_h", "clock_h", "zone_h"], |station| station.offset_h)
        .column("threshold", &["flood_stage_ft", "bankfull_ft", "flood_ft"], |station| {
            station.threshold.map_or(Decimal { count: NO_THRESHOLD.into(), places: 0 }, feet)
        })
        .column_if(policy.unrated.is_some(), "partner", &["partner", "backup_site"], |station| {
            station_id(station.partner)
        })
        .write(&region.stations, stream, terms, files);

    let (mut surveys, mut revisions) = (Vec::new(), Vec::new());
    for station in &region.stations {
        surveys.extend(station.surveys.iter().map(|survey| (station.id, survey)));
        revisions.extend(station.revisions.iter().map(|revision| (station.id, revision)));
    }
    stream.shuffle(&mut surveys);
    stream.shuffle(&mut revisions);
    if policy.shifts.is_some() {
        Sheet::new("surveys", &["surveys", "datum_checks", "levelling"])
            .column("station", &[], |row: &(u32, &Survey)| station_id(row.0))
            .column("time", &[], |(_, survey)| calendar.stamp(survey.hour, 30))
            .column("shift", &["shift_ft", "datum_ft"], |(_, survey)| feet(survey.shift))
            .write(&surveys, stream, terms, files);
    }
    if policy.revisions.is_some() {
        Sheet::new("revisions", &["revisions", "new_thresholds", "reratings"])
            .column("station", &[], |row: &(u32, &Revision)| station_id(row.0))
            .column("dated", &["revision_date", "order_date"], |(_, revision)| calendar.date(revision.day))
            .column("threshold", &[], |(_, revision)| feet(revision.threshold))
            .write(&revisions, stream, terms, files);
    }
}

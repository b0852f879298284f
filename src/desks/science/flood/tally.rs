//! Finds a station's flood days by a policy.

use super::gauges::METRES_PER_FOOT;
use super::region::{Class, DAYS, Limits, Reading, Region, Station};
use super::rules::{
    AddedDays, Comparison, DayStage, DayStart, Flags, Policy, Repeats, Revisions, Runs, Shifts, ShortDays,
    Spikes, Unrated,
};

/// In feet.
pub const NO_THRESHOLD: i32 = -9999;
/// Clocks and water days move no reading out of these days.
const CALENDAR: std::ops::Range<i32> = -1..DAYS + 2;

/// A value for some days of the calendar.
pub struct ByDay(Vec<Option<i32>>);

impl ByDay {
    fn new(value: impl FnMut(i32) -> Option<i32>) -> Self {
        Self(CALENDAR.map(value).collect())
    }

    pub fn get(&self, day: i32) -> Option<i32> {
        *self.0.get(usize::try_from(day - CALENDAR.start).ok()?)?
    }
}

/// A reading that counts, in hundredths of a foot.
#[derive(Clone, Copy)]
struct Level {
    hour: i32,
    stage: i32,
}

/// Each flood day of the period, with its excess.
pub fn flood_days(region: &Region, station: &Station, policy: &Policy) -> Vec<(i32, i32)> {
    let Some(listed) = listed_threshold(region, station, policy) else { return Vec::new() };
    let limits = &region.limits;
    let stages = daily_stages(station, limits, policy);
    let above = ByDay::new(|day| Some(stages.get(day)? - revised(station, day, policy).unwrap_or(listed)));
    let reaches = |day: i32, least: i32| above.get(day).is_some_and(|height| height >= least);

    let least = match policy.comparison {
        Comparison::AtOrAbove => 0,
        Comparison::Above => 1,
        Comparison::ByMargin => limits.margin,
    };
    let is_added = |day: i32| match policy.added_days {
        None => false,
        Some(AddedDays::Between) => reaches(day - 1, least) && reaches(day + 1, least),
        Some(AddedDays::Falling) => reaches(day - 1, least) && reaches(day, -limits.slack),
        Some(AddedDays::Rising) => reaches(day + 1, least) && reaches(day, -limits.slack),
    };
    let floods = |day: i32| {
        (reaches(day, least) || is_added(day)) && (!policy.cuts_before_runs || region.period.contains(&day))
    };
    let stays = |day: i32| match policy.runs {
        None => true,
        Some(Runs::Lone) => floods(day - 1) || floods(day + 1),
        Some(Runs::First) => floods(day - 1),
        Some(Runs::Last) => floods(day + 1),
    };
    let days = if policy.ignores_period { 0..=DAYS - 1 } else { region.period.clone() };
    let counted = days.filter(|&day| floods(day) && stays(day));
    counted.map(|day| (day, above.get(day).unwrap_or(0).max(0))).collect()
}

/// `None` for a station that is left out.
fn listed_threshold(region: &Region, station: &Station, policy: &Policy) -> Option<i32> {
    let mut others = region.stations.iter();
    station.threshold.or_else(|| match policy.unrated {
        None => Some(100 * NO_THRESHOLD),
        Some(Unrated::LeftOut) => None,
        Some(Unrated::Partner) => others.find(|other| other.id == station.partner)?.threshold,
        Some(Unrated::BasinLowest) => {
            others.filter(|other| other.basin == station.basin).filter_map(|other| other.threshold).min()
        }
    })
}

fn revised(station: &Station, day: i32, policy: &Policy) -> Option<i32> {
    let latest_date = match policy.revisions? {
        Revisions::FromDate => day,
        Revisions::AfterDate => day - 1,
        Revisions::Throughout => DAYS,
    };
    station.revisions.iter().rfind(|revision| revision.day <= latest_date).map(|revision| revision.threshold)
}

pub fn daily_stages(station: &Station, limits: &Limits, policy: &Policy) -> ByDay {
    let levels = without_spikes(levels(station, limits, policy), limits, policy);
    let start_hour = match policy.day_start {
        None => 0,
        Some(DayStart::NamedByStart) => limits.start_hour,
        Some(DayStart::NamedByEnd) => limits.start_hour - 24,
        Some(DayStart::AfterMidnight) => 1,
    };
    let of_day = |day: i32| {
        let first_hour = 24 * day + start_hour - policy.offset_sign * station.offset_h;
        let place_of = |hour: i32| levels.partition_point(|level| level.hour < hour);
        &levels[place_of(first_hour)..place_of(first_hour + 24)]
    };
    let own = ByDay::new(|day| day_stage(of_day(day), limits, policy));
    ByDay::new(|day| match policy.short_days.filter(|_| of_day(day).len() < limits.full_day) {
        None => own.get(day),
        Some(ShortDays::Void) => None,
        Some(ShortDays::LikePrevious) => own.get(day - 1),
        Some(ShortDays::LikeNext) => own.get(day + 1),
    })
}

fn day_stage(levels: &[Level], limits: &Limits, policy: &Policy) -> Option<i32> {
    let stages = levels.iter().map(|level| level.stage);
    let highest = stages.clone().max()?;
    let rank = match policy.day_stage {
        DayStage::Highest => return Some(highest),
        DayStage::Mean => return Some(stages.sum::<i32>() / levels.len() as i32),
        DayStage::Sustained => levels.len().saturating_sub(limits.sustained),
        DayStage::Median => levels.len() / 2,
    };
    Some(*Vec::from_iter(stages).select_nth_unstable(rank).1)
}

/// The readings that stand and pass their flags, corrected.
fn levels(station: &Station, limits: &Limits, policy: &Policy) -> Vec<Level> {
    let passes = |reading: &Reading| match policy.flags {
        None => true,
        Some(Flags::DropFaulty | Flags::LowerIce) => reading.class != Class::Faulty,
        Some(Flags::KeepGood) => reading.class == Class::Good,
    };
    let is_replaced = |reading: &Reading, other: &Reading| {
        let is_preferred = match policy.repeats {
            None => false,
            Some(Repeats::Last) => other.is_late && !reading.is_late,
            Some(Repeats::HighestVersion) => other.version > reading.version,
            Some(Repeats::First) => reading.is_late && !other.is_late,
        };
        is_preferred && (passes(other) || !policy.screens_before_repeats)
    };
    let scale = match (station.is_metric, policy.ignores_units) {
        (true, false) => 1.0 / METRES_PER_FOOT,
        (true, true) if limits.shows_centimetres => 100.0,
        _ => 1.0,
    };
    let mut levels = Vec::with_capacity(station.readings.len());
    for rows in station.readings.chunk_by(|one, other| one.hour == other.hour) {
        for reading in rows {
            if !passes(reading) || rows.iter().any(|other| is_replaced(reading, other)) {
                continue;
            }
            // A centimetre is 1250/381 of the unit, so no stage lies halfway.
            let mut stage = (f64::from(reading.stage) * scale + 0.5) as i32;
            if policy.flags == Some(Flags::LowerIce) && reading.class == Class::Ice {
                stage -= limits.backwater;
            }
            levels.push(Level { hour: reading.hour, stage: stage + shift(station, reading.hour, policy) });
        }
    }
    levels
}

fn shift(station: &Station, hour: i32, policy: &Policy) -> i32 {
    let mut shifts = station.surveys.iter().filter(|survey| survey.hour < hour).map(|survey| survey.shift);
    match policy.shifts {
        None => 0,
        Some(Shifts::AddLatest) => shifts.next_back().unwrap_or(0),
        Some(Shifts::AddAll) => shifts.sum(),
        Some(Shifts::SubtractLatest) => -shifts.next_back().unwrap_or(0),
    }
}

/// The record's first and last reading go too, which no day of the period can feel.
fn without_spikes(levels: Vec<Level>, limits: &Limits, policy: &Policy) -> Vec<Level> {
    let Some(spikes) = policy.spikes else { return levels };
    let mut kept = Vec::with_capacity(levels.len());
    for three in levels.windows(3) {
        let (before, level, after) = (three[0].stage, three[1], three[2].stage);
        let neighbour = match spikes {
            Spikes::Both => before.max(after),
            Spikes::Previous => before,
            Spikes::Either => before.min(after),
        };
        if level.stage - neighbour <= limits.jump {
            kept.push(level);
        }
    }
    kept
}

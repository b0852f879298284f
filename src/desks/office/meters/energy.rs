//! Works out the report under a policy.

use super::rules::{
    Clock, Creep, Falls, Gaps, LoadTests, Losses, Policy, Ratio, Repeats, Rounding, Status, Submeters,
    Surges, Swaps, Tariff,
};
use super::site::{Class, Limits, Meter, Model, Note, PERIOD, Reading, STATUSES, Site};

#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub peak: i64,
    pub off_peak: i64,
}

#[derive(Clone, Copy)]
struct Interval {
    /// In site time.
    start: i64,
    hours: i64,
    wh: i64,
    /// Whether a rule makes it off-peak whatever its time.
    is_off_peak: bool,
}

/// Each reported meter's id, and its totals in kWh.
pub fn report<'a>(site: &'a Site, policy: &Policy) -> Vec<(&'a str, Totals)> {
    let own = Vec::from_iter(site.meters.iter().map(|meter| totals(site, meter, policy)));
    let mut net = own.clone();
    if matches!(policy.submeters, Some(Submeters::Subtracted | Submeters::SubtractedAndHidden)) {
        for (meter, own) in site.meters.iter().zip(own) {
            let Some(parent) = meter.parent else { continue };
            net[parent].peak -= own.peak;
            net[parent].off_peak -= own.off_peak;
        }
    }
    let hides_submeters =
        matches!(policy.submeters, Some(Submeters::Hidden | Submeters::SubtractedAndHidden));
    let rows = site.meters.iter().zip(net).filter(|(meter, _)| !hides_submeters || meter.parent.is_none());
    rows.map(|(meter, wh)| (meter.id.as_str(), reported(wh, &site.limits, policy))).collect()
}

/// With losses, and in kWh.
fn reported(wh: Totals, limits: &Limits, policy: &Policy) -> Totals {
    let loss = |wh: i64| wh * limits.loss_percent / 100;
    let (peak_loss, off_peak_loss) = match policy.losses {
        None => (0, 0),
        Some(Losses::Both) => (loss(wh.peak), loss(wh.off_peak)),
        Some(Losses::PeakOnly) => (loss(wh.peak), 0),
        Some(Losses::AllOffPeak) => (0, loss(wh.peak + wh.off_peak)),
    };
    let kwh = |wh: i64| match policy.rounding {
        Rounding::Nearest => (wh + 500) / 1000,
        Rounding::Down => wh / 1000,
        Rounding::Up => (wh + 999) / 1000,
    };
    Totals { peak: kwh(wh.peak + peak_loss), off_peak: kwh(wh.off_peak + off_peak_loss) }
}

/// In Wh.
fn totals(site: &Site, meter: &Meter, policy: &Policy) -> Totals {
    let first_weekday = i64::from(site.first_date.weekday().to_monday_zero_offset());
    let mut totals = Totals::default();
    for mut interval in split_at_gaps(intervals(site, meter, policy), &site.limits, policy) {
        if !PERIOD.contains(&interval.start) && !policy.ignores_period {
            continue;
        }
        match policy.load_tests.filter(|_| meter.test_day == Some(interval.start.div_euclid(24))) {
            None => {}
            Some(LoadTests::Void) => interval.wh = 0,
            Some(LoadTests::OffPeak) => interval.is_off_peak = true,
            Some(LoadTests::Halved) => interval.wh /= 2,
        }
        let time = interval.start + if policy.dates_by_end { interval.hours } else { 0 };
        let (hour, weekday) = (time.rem_euclid(24), (first_weekday + time.div_euclid(24)) % 7);
        let (peak, lull) = (&site.limits.peak, &site.limits.lull);
        let is_in_window = peak.contains(&hour) || (policy.includes_peak_end && hour == peak.end);
        let is_peak = match policy.tariff {
            Tariff::Daily => is_in_window,
            Tariff::Weekdays => is_in_window && weekday < 5,
            Tariff::TwoWindows => is_in_window && !lull.contains(&hour),
        };
        if is_peak && !interval.is_off_peak {
            totals.peak += interval.wh;
        } else {
            totals.off_peak += interval.wh;
        }
    }
    totals
}

fn split_at_gaps(intervals: Vec<Interval>, limits: &Limits, policy: &Policy) -> Vec<Interval> {
    let Some(gaps) = policy.gaps else { return intervals };
    let longest = limits.longest_interval - i64::from(policy.excludes_longest);
    let mut parts = Vec::with_capacity(intervals.len());
    for interval in intervals {
        let Interval { start, hours, wh, .. } = interval;
        match gaps {
            _ if hours <= longest => parts.push(interval),
            Gaps::Spread => parts.extend((0..hours).map(|hour| {
                let remainder = if hour == hours - 1 { wh % hours } else { 0 };
                Interval { start: start + hour, hours: 1, wh: wh / hours + remainder, ..interval }
            })),
            Gaps::OffPeak => parts.push(Interval { is_off_peak: true, ..interval }),
            Gaps::Void => {}
        }
    }
    parts
}

fn intervals(site: &Site, meter: &Meter, policy: &Policy) -> Vec<Interval> {
    let model = &site.models[meter.model];
    let scale =
        if policy.ignores_scale { 1 } else { model.scale(policy.assumed_firmware.unwrap_or(meter.firmware)) };
    let (shift, ratio) = (clock_shift(model, &site.limits, policy), ratio(site, meter, policy));
    let interval = |pair: &[Reading]| {
        let (earlier, later) = (pair[0], pair[1]);
        let hours = later.hour - earlier.hour;
        let wh = scale * counts(earlier, later, meter, model, policy);
        let is_estimated = class(later, model, policy) == Class::Estimated;
        Interval {
            start: earlier.hour + shift,
            hours,
            wh: ratio * within_rating(wh, hours, model, policy),
            is_off_peak: is_estimated && policy.status == Some(Status::EstimatesOffPeak),
        }
    };
    kept_readings(meter, model, policy).windows(2).map(interval).collect()
}

fn kept_readings(meter: &Meter, model: &Model, policy: &Policy) -> Vec<Reading> {
    let mut kept = Vec::with_capacity(meter.readings.len());
    for rows in meter.readings.chunk_by(|one, other| one.hour == other.hour) {
        match policy.repeats.filter(|_| rows.len() > 1) {
            None => kept.extend(rows),
            Some(Repeats::Last) => kept.extend(rows.last()),
            Some(Repeats::Highest) => kept.extend(rows.iter().max_by_key(|reading| reading.register)),
            Some(Repeats::Neither) => {}
        }
    }
    kept.retain(|&reading| match policy.status {
        None => true,
        Some(Status::DropFaults | Status::EstimatesOffPeak) => class(reading, model, policy) != Class::Fault,
        Some(Status::KeepValid) => class(reading, model, policy) == Class::Valid,
    });
    kept
}

fn class(reading: Reading, model: &Model, policy: &Policy) -> Class {
    match model.note {
        Some(Note::Fault { status }) if status == reading.status && !policy.overlooks_fault_note => {
            Class::Fault
        }
        _ => STATUSES[reading.status].1,
    }
}

fn counts(earlier: Reading, later: Reading, meter: &Meter, model: &Model, policy: &Policy) -> i64 {
    let swap = meter.swap.filter(|swap| (earlier.hour..later.hour).contains(&swap.hour));
    if let Some((swap, swaps)) = swap.zip(policy.swaps) {
        let (old, new) = (swap.old_register - earlier.register, later.register - swap.new_register);
        return match swaps {
            Swaps::Both => old + new,
            Swaps::NewOnly => new,
            Swaps::OldOnly => old,
        };
    }
    let rise = later.register - earlier.register;
    match policy.falls.filter(|_| rise < 0) {
        None => rise,
        Some(Falls::Rollover) => rise + model.capacity(),
        Some(Falls::Reset) => later.register,
        Some(Falls::Void) => 0,
    }
}

fn within_rating(wh: i64, hours: i64, model: &Model, policy: &Policy) -> i64 {
    let (ceiling, floor) = (1000 * model.max_kw * hours, model.start_w * hours);
    let wh = match policy.surges.filter(|_| wh > ceiling) {
        None => wh,
        Some(Surges::Capped) => ceiling,
        Some(Surges::Void) => 0,
        Some(Surges::HalfCeiling) => ceiling / 2,
    };
    match policy.creep.filter(|_| wh < floor) {
        None => wh,
        Some(Creep::Void) => 0,
        Some(Creep::Raised) => floor,
        Some(Creep::Halved) => wh / 2,
    }
}

/// Site time less a stamp, in hours.
pub fn clock_shift(model: &Model, limits: &Limits, policy: &Policy) -> i64 {
    let shift = match (policy.clock, model.has_utc_clock) {
        (None, _) | (Some(Clock::ByModel), false) => 0,
        (Some(_), true) | (Some(Clock::Gateway), false) => limits.utc_offset,
        (Some(Clock::WinterTime), false) => 1,
    };
    if policy.reverses_clock { -shift } else { shift }
}

pub fn ratio(site: &Site, meter: &Meter, policy: &Policy) -> i64 {
    match policy.ratio {
        Some(Ratio::Secondary) if site.models[meter.model].reads_secondary => meter.ratio,
        None | Some(Ratio::Secondary) => 1,
        Some(Ratio::Always) => meter.ratio,
        Some(Ratio::Measured) => meter.measured_ratio.unwrap_or(meter.ratio),
    }
}

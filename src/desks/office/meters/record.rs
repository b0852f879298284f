//! Draws each meter's readings, with the mishaps that the drawn rules deal with.

use super::energy::clock_shift;
use super::rules::{Falls, Policy};
use super::site::{Class, HOURS, Limits, Model, Reading, STATUSES, Site, Swap};
use crate::task::Stream;

const ROWS_A_STATUS: usize = 3;
const RESENT_ROWS: usize = 6;
const SURGES: usize = 2;
const IDLE_SPELLS: usize = 3;

/// What interrupts a register's rise. A meter has at most one, so that no interval holds two.
#[derive(Clone, Copy)]
enum Break {
    Rollover,
    Reset,
    Swap,
}

pub fn draw(stream: &mut Stream, policy: &Policy, site: &mut Site) {
    let fall = policy.falls.map(|falls| match falls {
        Falls::Rollover => Break::Rollover,
        Falls::Reset => Break::Reset,
        Falls::Void => stream.pick(&[Break::Rollover, Break::Reset]),
    });
    let kinds = [fall, policy.swaps.map(|_| Break::Swap), fall, None];
    let mut breaks = Vec::from_iter(kinds.into_iter().cycle().take(site.meters.len()));
    stream.shuffle(&mut breaks);
    for (meter, kind) in site.meters.iter_mut().zip(breaks) {
        let (model, limits) = (&site.models[meter.model], &site.limits);
        let shift = clock_shift(model, limits, policy);
        let mut logger = Logger { stream, policy, limits, model, shift };
        let counts = logger.hourly_counts(meter.usual_wh, model.scale(meter.firmware));
        meter.readings = logger.readings(&counts);
        meter.swap = logger.interrupt(&mut meter.readings, &counts, kind);
        if policy.gaps.is_some() {
            logger.lose_rows(&mut meter.readings);
        }
    }
}

struct Logger<'a> {
    stream: &'a mut Stream,
    policy: &'a Policy,
    limits: &'a Limits,
    model: &'a Model,
    /// Site time less the stamps.
    shift: i64,
}

impl Logger<'_> {
    /// Of the hour that follows each stamp.
    fn hourly_counts(&mut self, usual_wh: i64, scale: i64) -> Vec<i64> {
        let mut wh = Vec::from_iter((0..=HOURS).map(|hour| {
            let is_working_hour = (6..20).contains(&((hour + self.shift) % 24));
            usual_wh * self.stream.range(if is_working_hour { 80..=140 } else { 45..=85 }) / 100
        }));
        for _ in 0..if self.policy.creep.is_some() { IDLE_SPELLS } else { 0 } {
            let start = self.any_hour() as usize;
            for idle in &mut wh[start..start + self.stream.range(3..=7)] {
                *idle = self.model.start_w * self.stream.range(10..=120) / 100;
            }
        }
        for _ in 0..if self.policy.surges.is_some() { SURGES } else { 0 } {
            wh[self.any_hour() as usize] = self.model.max_kw * self.stream.range(900..=3000);
        }
        wh.into_iter().map(|wh| wh / scale).collect()
    }

    /// Their registers start at 0 and only rise.
    fn readings(&mut self, counts: &[i64]) -> Vec<Reading> {
        let mut register = 0;
        let mut readings = Vec::new();
        for (hour, count) in (0..).zip(counts) {
            readings.push(Reading { hour, register, status: 0, is_resent: false });
            register += count;
        }
        let true_registers = Vec::from_iter(readings.iter().map(|reading| reading.register));
        // At most a quarter of an hour's use off, so that a wrong register never falls or passes a break.
        let stray = |hour: usize, stream: &mut Stream| {
            let error = stream.pick(&[-counts[hour - 1], counts[hour]]);
            true_registers[hour] + error * stream.range(10..=25) / 100
        };
        if self.policy.status.is_some() {
            for (status, (_, class)) in STATUSES.into_iter().enumerate().skip(1) {
                for _ in 0..ROWS_A_STATUS {
                    let hour = self.telling_hour() as usize;
                    readings[hour].status = status;
                    if class != Class::Valid {
                        readings[hour].register = stray(hour, self.stream);
                    }
                }
            }
        }
        if self.policy.repeats.is_some() {
            for _ in 0..RESENT_ROWS {
                let first = readings[self.telling_hour() as usize];
                if readings.iter().all(|other| !other.is_resent || other.hour != first.hour) {
                    let register = stray(first.hour as usize, self.stream);
                    readings.push(Reading { register, is_resent: true, ..first });
                }
            }
            readings.sort_by_key(|reading| reading.hour);
        }
        readings
    }

    /// Moves the registers to where the meter shows them, with a break at half past some hour.
    fn interrupt(&mut self, readings: &mut [Reading], counts: &[i64], kind: Option<Break>) -> Option<Swap> {
        let hour = self.any_hour();
        // The hour's two parts differ, or counting either would give the same.
        let percent_before = 50 + self.stream.pick(&[-1, 1]) * self.stream.range(10..=22);
        let at_break =
            counts[..hour as usize].iter().sum::<i64>() + counts[hour as usize] * percent_before / 100;
        let capacity = self.model.capacity();
        let (start, new_register) =
            (self.stream.range(capacity / 20..=capacity / 3), self.stream.range(20..=900));
        let (before, after) = match kind {
            None => (start, start),
            Some(Break::Rollover) => (capacity - at_break, -at_break),
            Some(Break::Reset) => (start, -at_break),
            Some(Break::Swap) => (start, new_register - at_break),
        };
        for reading in readings {
            // In an idle hour a register may reach the capacity before the half hour.
            reading.register =
                (reading.register + if reading.hour <= hour { before } else { after }) % capacity;
        }
        matches!(kind, Some(Break::Swap)).then_some(Swap {
            hour,
            old_register: start + at_break,
            new_register,
        })
    }

    /// Leaves an interval that is just allowed, and two that are too long.
    fn lose_rows(&mut self, readings: &mut Vec<Reading>) {
        for excess in [0, 1, self.stream.range(2..=6)] {
            let start = self.telling_hour() - self.stream.range(1..=2);
            let lost = start + 1..start + self.limits.longest_interval + excess;
            readings.retain(|reading| !lost.contains(&reading.hour));
        }
    }

    /// A stamp within the week, whatever the clock.
    fn any_hour(&mut self) -> i64 {
        self.stream.range(26..=HOURS - 32)
    }

    /// Half of these are where the tariff changes: elsewhere a wrong reading only moves energy within a total.
    fn telling_hour(&mut self) -> i64 {
        if self.stream.chance(0.5) {
            return self.any_hour();
        }
        let edge = self.stream.pick(&[self.limits.peak.start, self.limits.peak.end]);
        24 * self.stream.range(1..=7) + edge - self.shift
    }
}

#[cfg(test)]
mod tests {
    use super::super::equipment;
    use super::super::rules::{Creep, Gaps, Repeats, Status, Surges, Swaps};
    use super::*;

    #[test]
    fn a_register_stays_within_its_digits_and_falls_at_most_once_between_stamps() {
        for (seed, falls) in (0..30).zip([None, Some(Falls::Rollover), Some(Falls::Reset)].iter().cycle()) {
            let policy = Policy {
                repeats: Some(Repeats::Last),
                status: Some(Status::KeepValid),
                falls: *falls,
                swaps: Some(Swaps::Both),
                surges: Some(Surges::Void),
                creep: Some(Creep::Void),
                gaps: Some(Gaps::Spread),
                ..Policy::default()
            };
            let mut stream = Stream::new("record", seed, "test");
            let mut site = equipment::draw(&mut stream, &policy, 10, 12);
            draw(&mut stream, &policy, &mut site);
            for meter in &site.meters {
                let shown = 0..site.models[meter.model].capacity();
                assert!(meter.readings.iter().all(|reading| shown.contains(&reading.register)));
                let is_fall =
                    |pair: &&[Reading]| pair[0].hour < pair[1].hour && pair[0].register > pair[1].register;
                let allowed = usize::from(falls.is_some() || meter.swap.is_some());
                assert!(meter.readings.windows(2).filter(is_fall).count() <= allowed);
            }
        }
    }
}

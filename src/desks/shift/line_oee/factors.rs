//! Computes availability, performance and quality under a policy.

use super::plant::{Change, GROUPS, Machine, Plant, State};
use super::rules::{Cap, Excused, Policy, Pooling, Repeats, Rework, Shots, Trials};

/// One machine's minutes and parts.
#[derive(Default)]
struct Totals {
    planned: f64,
    run: f64,
    ideal: f64,
    parts: f64,
    good: f64,
}

/// Availability, performance and quality, as percentages, of the machines in `cell` or of all.
pub fn factors(plant: &Plant, cell: Option<usize>, policy: &Policy) -> [f64; 3] {
    let machines = plant.machines.iter().filter(|machine| cell.is_none_or(|cell| machine.cell == cell));
    let group = Vec::from_iter(machines.map(|machine| totals(plant, machine, policy)));
    let sum = |term: &dyn Fn(&Totals) -> f64| group.iter().map(term).sum::<f64>();
    let pooled = |top: fn(&Totals) -> f64, bottom: fn(&Totals) -> f64| match policy.pooling {
        Pooling::Totals => sum(&top) / sum(&bottom),
        Pooling::Mean => sum(&|row| top(row) / bottom(row)) / group.len() as f64,
        Pooling::ByParts => sum(&|row| top(row) / bottom(row) * row.parts) / sum(&|row| row.parts),
    };
    [
        100.0 * pooled(|row| row.run, |row| row.planned),
        100.0 * pooled(|row| row.ideal, |row| row.run),
        100.0 * pooled(|row| row.good, |row| row.parts),
    ]
}

pub fn has_machine_at_ideal_speed(plant: &Plant, policy: &Policy) -> bool {
    let uncapped = Policy { cap: Cap::None, ..*policy };
    let mut all = plant.machines.iter().map(|machine| totals(plant, machine, &uncapped));
    all.any(|totals| (totals.ideal - totals.run).abs() < 1e-6)
}

fn totals(plant: &Plant, machine: &Machine, policy: &Policy) -> Totals {
    let mut totals = Totals::default();
    add_times(&mut totals, plant, machine, policy);
    add_lots(&mut totals, plant, machine, policy);
    totals.ideal = match policy.cap {
        Cap::RunTime => totals.ideal.min(totals.run),
        Cap::ShareOfRunTime => totals.ideal.min(totals.run * f64::from(plant.cap_percent) / 100.0),
        Cap::Zeroed if totals.ideal > totals.run => 0.0,
        Cap::Zeroed | Cap::None => totals.ideal,
    };
    totals
}

fn add_times(totals: &mut Totals, plant: &Plant, machine: &Machine, policy: &Policy) {
    let earliest = if policy.ignores_shift_start { i32::MIN } else { 0 };
    let mut end = plant.shift_minutes;
    for rows in machine.changes.chunk_by(|one, next| one.minute == next.minute).rev() {
        let change = standing_row(rows, policy.repeats);
        let start = (change.minute + policy.clock_sign * machine.clock_offset).clamp(earliest, end);
        let minutes = end - start;
        end = start;
        let excused = match change.state {
            State::Break if !policy.plans_breaks => policy.overruns.of(minutes, plant.break_limit),
            State::Maintenance if !policy.plans_maintenance => minutes,
            State::Setup => policy.setups.map_or(0, |rule| rule.of(minutes, plant.setup_limit)),
            State::Idle if excuses_waiting(GROUPS[plant.reasons[change.reason].group], policy) => minutes,
            _ => 0,
        };
        totals.planned += f64::from(minutes - excused);
        totals.run += f64::from(match change.state {
            State::Run => minutes,
            State::Down => policy.micro_stops.map_or(0, |rule| rule.of(minutes, plant.stop_limit)),
            _ => 0,
        });
    }
}

/// `rows` are the one or two of a machine that share a time.
fn standing_row(rows: &[Change], repeats: Repeats) -> Change {
    let (first, last) = (rows[0], rows[rows.len() - 1]);
    let first_stands = match repeats {
        Repeats::Last => false,
        Repeats::First => true,
        Repeats::Operator => first.is_by_operator,
        Repeats::Controller => !first.is_by_operator,
    };
    if first_stands { first } else { last }
}

fn excuses_waiting(group: &str, policy: &Policy) -> bool {
    policy.plans_no_idle_time
        || (group == "upstream" && policy.excuses_starved)
        || (group == "downstream" && policy.excuses_blocked)
}

fn add_lots(totals: &mut Totals, plant: &Plant, machine: &Machine, policy: &Policy) {
    for lot in &machine.lots {
        let product = &plant.products[lot.product];
        let parts = f64::from(lot.parts);
        let lost_to_rework = match policy.rework {
            Rework::Good => 0.0,
            Rework::HalfGood => f64::from(lot.reworked) / 2.0,
            Rework::Bad => f64::from(lot.reworked),
        };
        totals.good += match policy.trials {
            Trials::Dropped if lot.is_trial => continue,
            Trials::AllBad if lot.is_trial => 0.0,
            Trials::AllGood if lot.is_trial => parts,
            _ => parts - f64::from(lot.scrap) - lost_to_rework,
        };
        totals.parts += parts;
        let cycles = match policy.shots {
            Shots::OnePart => parts,
            Shots::Fractional => parts / f64::from(product.cavities),
            Shots::RoundedUp => (parts / f64::from(product.cavities)).ceil(),
        };
        totals.ideal += cycles * f64::from(product.cycle_s) / 60.0;
    }
}

impl Excused {
    fn of(self, minutes: i32, limit: i32) -> i32 {
        match self {
            Self::UpToLimit => minutes.min(limit),
            Self::AllIfBelow if minutes >= limit => 0,
            Self::AllIfAtMost if minutes > limit => 0,
            Self::All | Self::AllIfBelow | Self::AllIfAtMost => minutes,
        }
    }
}

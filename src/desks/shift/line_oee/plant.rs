//! Draws a plant's night: each machine's state changes and lots. What a rule speaks of is common and comes at
//! random places, so nothing marks it out.

use super::rules::{Cap, Policy, Repeats, Shots, Trials};
use crate::desks::LevelSpec;
use crate::task::Stream;

pub const CELLS: [&str; 3] = ["moulding", "pressing", "finishing"];
pub const GROUPS: [&str; 3] = ["upstream", "downstream", "own"];
const REASONS: usize = 9;
const PRODUCTS: usize = 8;
/// The log starts this many minutes before the shift at the least, which is more than any clock is wrong.
const LEAD_MINUTES: i32 = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Run,
    Down,
    Idle,
    Setup,
    Break,
    Maintenance,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Run => "RUN",
            Self::Down => "DOWN",
            Self::Idle => "IDLE",
            Self::Setup => "SETUP",
            Self::Break => "BREAK",
            Self::Maintenance => "MAINT",
        }
    }
}

#[derive(Clone, Copy)]
pub struct Change {
    /// Minutes after the shift's start, by the machine's clock.
    pub minute: i32,
    pub state: State,
    /// A place in `Plant::reasons`. It means something only for a stop.
    pub reason: usize,
    pub is_by_operator: bool,
}

pub struct Lot {
    /// A place in `Plant::products`.
    pub product: usize,
    pub parts: i32,
    pub scrap: i32,
    pub reworked: i32,
    pub is_trial: bool,
}

pub struct Machine {
    pub number: u32,
    /// A place in `CELLS`.
    pub cell: usize,
    pub clock_offset: i32,
    /// In the order of the file.
    pub changes: Vec<Change>,
    pub lots: Vec<Lot>,
}

pub struct Product {
    pub number: u32,
    pub cycle_s: i32,
    pub cavities: i32,
}

pub struct Reason {
    pub number: u32,
    /// A place in `GROUPS`.
    pub group: usize,
}

pub struct Plant {
    pub shift_minutes: i32,
    pub break_limit: i32,
    pub setup_limit: i32,
    pub stop_limit: i32,
    pub cap_percent: i32,
    pub reasons: Vec<Reason>,
    pub products: Vec<Product>,
    pub machines: Vec<Machine>,
}

impl Plant {
    /// The data has only what the rules of `policy` explain.
    pub fn draw(stream: &mut Stream, knobs: LevelSpec, policy: &Policy) -> Self {
        let mut reasons = Vec::new();
        for (place, number) in numbers(stream, REASONS).into_iter().enumerate() {
            reasons.push(Reason { number, group: place % GROUPS.len() });
        }
        let mut products = Vec::new();
        for number in numbers(stream, PRODUCTS) {
            let cavities = if policy.shots == Shots::OnePart { 1 } else { stream.pick(&[1, 2, 4, 6, 8]) };
            products.push(Product { number, cycle_s: stream.range(12..=55), cavities });
        }
        let mut plant = Self {
            shift_minutes: 30 * stream.range(16..=24),
            break_limit: 5 * stream.range(3..=5),
            setup_limit: stream.range(8..=16),
            stop_limit: stream.range(3..=6),
            cap_percent: stream.range(88..=96),
            reasons,
            products,
            machines: Vec::new(),
        };
        for (place, number) in numbers(stream, knobs.rows).into_iter().enumerate() {
            let changes = plant.draw_changes(stream, policy);
            let lots = plant.draw_lots(stream, policy, &changes);
            let clock_offset = if policy.clock_sign == 0 { 0 } else { stream.range(0..=14) };
            plant.machines.push(Machine { number, cell: place % CELLS.len(), clock_offset, changes, lots });
        }
        plant.reasons.sort_by_key(|reason| reason.number);
        plant.machines.sort_by_key(|machine| machine.number);
        plant
    }

    fn draw_changes(&self, stream: &mut Stream, policy: &Policy) -> Vec<Change> {
        use State::{Break, Down, Idle, Maintenance, Run, Setup};
        const STOPS: [State; 12] =
            [Down, Down, Down, Down, Idle, Idle, Idle, Setup, Setup, Break, Break, Maintenance];
        // Each machine has its own reliability, or the answers would crowd around one value.
        let longest_run = stream.range(25..=70);
        let mut minute = -LEAD_MINUTES - stream.range(0..=25);
        let (mut changes, mut is_running) = (Vec::new(), stream.chance(0.5));
        while minute < self.shift_minutes + LEAD_MINUTES {
            let state = if is_running { Run } else { stream.pick(&STOPS) };
            let reason = stream.range(0..=REASONS - 1);
            let change = Change { minute, state, reason, is_by_operator: stream.chance(0.4) };
            changes.push(change);
            if policy.repeats != Repeats::Last && stream.chance(0.1) {
                let state = stream.pick(&[Run, Down, Idle]);
                changes.push(Change { state, is_by_operator: !change.is_by_operator, ..change });
            }
            minute += match state {
                Run => stream.range(5..=longest_run),
                Down => stream.range(1..=2 * self.stop_limit),
                Idle => stream.range(2..=15),
                Setup => stream.range(4..=2 * self.setup_limit),
                Break | Maintenance => stream.range(8..=2 * self.break_limit - 5),
            };
            is_running = !is_running;
        }
        changes
    }

    fn draw_lots(&self, stream: &mut Stream, policy: &Policy, changes: &[Change]) -> Vec<Lot> {
        let runs = changes.windows(2).filter(|pair| pair[0].state == State::Run);
        let run_s: i32 = runs.map(|pair| 60 * (pair[1].minute - pair[0].minute)).sum();
        // Only where a rule speaks of it does a machine seem to beat its ideal speed.
        let fastest = if policy.cap == Cap::None { 80 } else { 125 };
        let count = stream.range(3..=5);
        let lot_s = run_s * stream.range(55..=fastest) / 100 / count;
        let mut lots = Vec::new();
        for place in 0..count {
            let product = stream.range(0..=PRODUCTS - 1);
            let Product { cycle_s, cavities, .. } = self.products[product];
            let parts = lot_s * cavities / cycle_s * stream.range(90..=110) / 100;
            lots.push(Lot {
                product,
                parts,
                scrap: parts * stream.range(5..=90) / 1000,
                reworked: parts * stream.range(0..=70) / 1000,
                // A machine has some other lot, so that it has parts under every rule.
                is_trial: policy.trials != Trials::Counted && place > 0 && stream.chance(0.2),
            });
        }
        stream.shuffle(&mut lots);
        lots
    }
}

fn numbers(stream: &mut Stream, count: usize) -> Vec<u32> {
    stream.sample(&Vec::from_iter(10..=99), count)
}

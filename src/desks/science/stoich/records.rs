//! A campaign's records: its syntheses, their lots, and each batch's weighings and crops.

use super::chemistry::{Equation, Term, Unit};

pub const BALANCES: usize = 3;

pub struct Synthesis {
    pub name: String,
    /// Each one's first product is the one wanted, and the second begins with the first's.
    pub steps: [Equation; 2],
    /// As the table shows it.
    pub step_pct: u8,
    pub intermediate_mass: f64,
    pub product_mass: f64,
    pub lots: Vec<Lot>,
}

pub struct Lot {
    pub number: u32,
    /// A place among the first step's reactants.
    pub reactant: usize,
    pub term: Term,
    /// The molar masses without and with any water of hydration.
    pub anhydrous_mass: f64,
    pub supplied_mass: f64,
    pub assay_pct: f64,
    pub moisture_pct: f64,
    /// Days are counted from the campaign's first.
    pub expiry: i32,
}

pub struct Weighing {
    /// A place in `Synthesis::lots`.
    pub lot: usize,
    /// The file is sorted by it.
    pub position: u32,
    pub amount: f64,
    pub unit: Unit,
    pub residue: f64,
    /// A place in `Campaign::balance_errors`.
    pub balance: usize,
}

pub struct Crop {
    /// From 1.
    pub number: usize,
    pub amount: f64,
    pub unit: Unit,
    pub purity_pct: u8,
}

pub struct Batch {
    pub number: usize,
    /// A place in `Campaign::syntheses`.
    pub synthesis: usize,
    pub operator: &'static str,
    pub day: i32,
    pub is_aborted: bool,
    pub recovered: f64,
    /// In the order of the file.
    pub weighings: Vec<Weighing>,
    pub crops: Vec<Crop>,
}

pub struct Campaign {
    pub derated_pct: u8,
    pub grace_days: i32,
    /// The retained sample, in mmol or percent, and in mg.
    pub sample: u8,
    pub sample_mg: u16,
    pub spec_pct: u8,
    pub ceiling_pct: u8,
    pub balance_errors: [f64; BALANCES],
    pub syntheses: Vec<Synthesis>,
    pub batches: Vec<Batch>,
}

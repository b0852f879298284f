//! The assets, the edits, and the delivery that they are checked against.

use num_rational::Ratio;

pub type Fraction = Ratio<i64>;

#[derive(Clone, Copy)]
pub struct Asset {
    pub id: u8,
    pub frames: i64,
    pub fps: Fraction,
    pub width: i64,
    pub height: i64,
    pub licensed: bool,
    pub contract: Contract,
}

#[derive(Clone, Copy, Default)]
pub struct Contract {
    pub id: u8,
    /// A day of the month in which the delivery is on air.
    pub expires: u8,
}

#[derive(Clone, Copy)]
pub struct Edit {
    pub id: u8,
    pub asset: u8,
    pub mark_in: i64,
    pub mark_out: i64,
    pub start: i64,
    pub speed: Fraction,
    pub track: u8,
    pub placement: Placement,
    pub is_dissolve: bool,
    pub is_waived: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Placement {
    Fixed,
    Chained,
    Snapped,
}

/// The delivery's format, and the constant of every rule.
#[derive(Clone, Copy, Default)]
pub struct Delivery {
    pub fps: Fraction,
    pub min_width: i64,
    pub min_height: i64,
    pub min_frames: i64,
    pub total_frames: i64,
    /// How far a range may run past its asset.
    pub source_slack: i64,
    /// How far a clip may run past the delivery.
    pub tail_slack: i64,
    pub max_speed: Fraction,
    pub grid: i64,
    pub handle: i64,
    /// How far two clips of a track may overlap, or must stay apart.
    pub clearance: i64,
    pub first_day: u8,
    pub last_day: u8,
}

#[derive(Clone)]
pub struct Project {
    pub assets: Vec<Asset>,
    /// An asset's id, and that of its replacement. They form no loop.
    pub relinks: Vec<(u8, u8)>,
    /// In the order of the review.
    pub edits: Vec<Edit>,
    pub delivery: Delivery,
}

impl Project {
    pub fn asset(&self, id: u8) -> Option<&Asset> {
        self.assets.iter().find(|asset| asset.id == id)
    }

    pub fn replacement(&self, id: u8) -> Option<u8> {
        self.relinks.iter().find(|&&(old, _)| old == id).map(|&(_, new)| new)
    }
}

pub fn asset_name(id: u8) -> String {
    format!("a{id}")
}

pub fn edit_name(id: u8) -> String {
    format!("e{id}")
}

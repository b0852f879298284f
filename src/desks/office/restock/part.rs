//! One part's facts: its stock, its usage, its offers and its earlier orders.

use std::sync::Arc;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Standing {
    #[default]
    Approved,
    Probation,
    Suspended,
}

#[derive(Clone, Default)]
pub struct Supplier {
    pub name: Arc<str>,
    pub standing: Standing,
    pub rating: i64,
    pub days_to_pay: i64,
    pub km: i64,
    pub since: i64,
}

#[derive(Default)]
pub struct Offer {
    pub id: String,
    pub supplier: Supplier,
    /// In cents a unit.
    pub price: i64,
    pub lead_weeks: i64,
    pub pack: i64,
    pub minimum: i64,
}

pub struct Order {
    pub id: String,
    pub units: i64,
    /// In days after today.
    pub due_in: i64,
    pub status: &'static str,
}

/// A drawn part has neither a name nor ids until the store takes it.
#[derive(Default)]
pub struct Part {
    pub name: String,
    pub on_hand: i64,
    pub reserved: i64,
    pub quarantined: i64,
    pub reorder_point: i64,
    /// Last week comes first.
    pub usage: [i64; 3],
    /// In the order of their ids.
    pub offers: Vec<Offer>,
    pub orders: Vec<Order>,
    /// A part that has one is discontinued.
    pub successor: Option<Box<Part>>,
}

impl Standing {
    pub const ALL: [Self; 3] = [Self::Approved, Self::Probation, Self::Suspended];

    pub fn word(self) -> &'static str {
        match self {
            Self::Approved => "approved",
            Self::Probation => "probation",
            Self::Suspended => "suspended",
        }
    }
}

impl Part {
    /// The part, and then its successor.
    pub fn with_successor(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.successor.as_deref())
    }
}

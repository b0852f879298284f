//! What an order is worth by one firm's rules and rates.

use super::orders::{CATEGORIES, Order, REGIONS};
use super::rules::{Cancelled, Discount, Margin, Policy, Tax};
use crate::desks::drawn::Terms;
use crate::task::Stream;

/// The constants of every rule. No margin and no tax is the starter's.
#[derive(Clone, Copy, Debug)]
pub struct Rates {
    bulk_quantity: u8,
    discount_percent: f64,
    pub margin_percent: f64,
    thin_category: u8,
    thin_margin_percent: f64,
    margin_cap: f64,
    pub tax_percent: f64,
    untaxed_region: u8,
}

#[derive(Clone, Copy, Debug)]
pub struct Books {
    pub policy: Policy,
    pub rates: Rates,
}

impl Rates {
    pub fn draw(stream: &mut Stream) -> Self {
        Self {
            bulk_quantity: stream.range(6..=15),
            discount_percent: stream.pick(&[4.0, 5.0, 8.0, 12.0, 15.0]),
            margin_percent: stream.pick(&[22.0, 25.0, 28.0, 32.0, 35.0, 40.0]),
            thin_category: stream.range(0..=CATEGORIES.len() as u8 - 1),
            thin_margin_percent: stream.pick(&[9.0, 14.0, 16.0, 18.0]),
            margin_cap: stream.pick(&[400.0, 500.0, 600.0, 750.0]),
            tax_percent: stream.pick(&[6.0, 7.0, 13.0, 19.0, 20.0, 21.0]),
            untaxed_region: stream.range(0..=REGIONS.len() as u8 - 1),
        }
    }

    pub fn terms(&self) -> Terms {
        let mut terms = Terms::default();
        terms.set("bulk", self.bulk_quantity);
        terms.set("discount percent", self.discount_percent);
        terms.set("margin percent", self.margin_percent);
        terms.set("thin category", CATEGORIES[usize::from(self.thin_category)]);
        terms.set("thin percent", self.thin_margin_percent);
        terms.set("cap", self.margin_cap);
        terms.set("tax percent", self.tax_percent);
        terms.set("untaxed region", REGIONS[usize::from(self.untaxed_region)]);
        terms
    }
}

impl Books {
    /// Whether the order has a row in its year's file.
    pub fn lists(&self, order: Order) -> bool {
        !order.is_cancelled || self.policy.cancelled != Cancelled::LeftOut
    }

    /// Whether the order goes into the summaries and the pivots.
    pub fn counts(&self, order: Order) -> bool {
        !order.is_cancelled || self.policy.cancelled == Cancelled::Counted
    }

    /// The order's revenue, profit margin and tax.
    pub fn amounts(&self, order: Order) -> [f64; 3] {
        let Self { policy, rates } = self;
        let discounted_units = match policy.discount {
            Discount::FromBulk if order.quantity >= rates.bulk_quantity => order.quantity,
            Discount::AboveBulk if order.quantity > rates.bulk_quantity => order.quantity,
            Discount::OnFurtherUnits => order.quantity.saturating_sub(rates.bulk_quantity),
            _ => 0,
        };
        let price = f64::from(order.price_cents) / 100.0;
        let list_value = f64::from(order.quantity) * price;
        let revenue = list_value - f64::from(discounted_units) * price * rates.discount_percent / 100.0;
        let margin = match policy.margin {
            Margin::ByCategory if order.category == rates.thin_category => {
                revenue * rates.thin_margin_percent / 100.0
            }
            Margin::Capped => (revenue * rates.margin_percent / 100.0).min(rates.margin_cap),
            Margin::OfListValue => list_value * rates.margin_percent / 100.0,
            _ => revenue * rates.margin_percent / 100.0,
        };
        let tax = match policy.tax {
            Tax::Included => revenue * rates.tax_percent / (100.0 + rates.tax_percent),
            Tax::ByRegion if order.region == rates.untaxed_region => 0.0,
            _ => revenue * rates.tax_percent / 100.0,
        };
        [revenue, margin, tax]
    }
}

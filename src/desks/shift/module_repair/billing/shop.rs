//! A shop's items, and the constants of every rule.

use crate::desks::drawn::Terms;
use crate::task::Stream;

const ITEM_NAMES: [&str; 12] =
    ["tea", "mug", "soap", "pen", "lamp", "rice", "book", "rope", "jam", "tape", "fork", "oil"];
const ITEMS: usize = 6;

#[derive(Clone, Copy, Debug)]
pub struct Item {
    pub name: &'static str,
    pub tax_rate: i64,
    /// The rate in a module that has missed a change. Two items have each other's, so that the module's
    /// table alone does not show which are wrong.
    pub stale_tax_rate: i64,
    pub grams: i64,
}

#[derive(Clone, Debug)]
pub struct Shop {
    pub items: Vec<Item>,
    pub pack: i64,
    pub bulk_units: i64,
    pub bulk_rate: i64,
    pub least_goods: i64,
    pub most_discount: i64,
    pub base_fee: i64,
    pub step_fee: i64,
    pub step_grams: i64,
    pub free_goods: i64,
    pub shipping_rate: i64,
    pub coin: i64,
    pub credit_days: i64,
    pub grace_days: i64,
    pub late_rate: i64,
}

impl Shop {
    pub fn draw(stream: &mut Stream) -> Self {
        let rates = [stream.range(3..=8), stream.range(9..=14), stream.range(17..=25)];
        let mut items = Vec::new();
        for (place, name) in stream.sample(&ITEM_NAMES, ITEMS).into_iter().enumerate() {
            // Two items share each rate, so that a sum by rate differs from a sum by item.
            let tax_rate = rates[place % rates.len()];
            let stale_tax_rate = if place < 2 { rates[1 - place] } else { tax_rate };
            items.push(Item { name, tax_rate, stale_tax_rate, grams: 10 * stream.range(2..=40) });
        }
        stream.shuffle(&mut items);
        Self {
            items,
            pack: stream.range(3..=6),
            bulk_units: stream.range(7..=12),
            bulk_rate: stream.range(6..=18),
            least_goods: 100 * stream.range(15..=40),
            most_discount: 50 * stream.range(12..=24),
            base_fee: 5 * stream.range(50..=120),
            step_fee: stream.range(35..=140),
            step_grams: 50 * stream.range(5..=20),
            free_goods: 500 * stream.range(9..=16),
            shipping_rate: stream.range(15..=16),
            coin: stream.pick(&[10, 20, 50]),
            credit_days: stream.range(8..=30),
            grace_days: stream.range(2..=6),
            late_rate: stream.range(2..=5),
        }
    }

    pub fn set_terms(&self, terms: &mut Terms) {
        for (name, value) in [
            ("pack", self.pack),
            ("bulk_units", self.bulk_units),
            ("bulk_rate", self.bulk_rate),
            ("least_goods", self.least_goods),
            ("most_discount", self.most_discount),
            ("base_fee", self.base_fee),
            ("step_fee", self.step_fee),
            ("step_grams", self.step_grams),
            ("free_goods", self.free_goods),
            ("shipping_rate", self.shipping_rate),
            ("coin", self.coin),
            ("credit_days", self.credit_days),
            ("grace_days", self.grace_days),
            ("late_rate", self.late_rate),
        ] {
            terms.set(name, value);
        }
    }
}

//! What the module that follows a policy returns.

use super::super::algorithm::ValueError;
use super::rules::{
    Basis, Bulk, Cap, Cash, EmptyLines, FreeShipping, Grace, Interest, Minimum, Packs, Policy, Repeats,
    Rounding, ShippingTax, Taxing, Weekends, Weight,
};
use super::shop::Shop;

const SATURDAY: i64 = 5;

#[derive(Clone, Copy, PartialEq)]
pub struct Line {
    /// Its place among the shop's items.
    pub item: usize,
    pub quantity: i64,
    pub price: i64,
}

pub struct Twin<'a> {
    pub shop: &'a Shop,
    pub policy: &'a Policy,
}

/// For a `dividend` that is not negative.
fn divided_up(dividend: i64, divisor: i64) -> i64 {
    (dividend + divisor - 1) / divisor
}

fn is_working_day(day: &i64) -> bool {
    day % 7 < SATURDAY
}

impl Twin<'_> {
    pub fn percent(&self, amount: i64, rate: i64) -> i64 {
        let (cents, rest) = (amount * rate / 100, amount * rate % 100);
        let goes_up = match self.policy.rounding {
            None | Some(Rounding::Down) => false,
            Some(Rounding::Up) => rest > 0,
            Some(Rounding::HalfUp) => rest >= 50,
            Some(Rounding::HalfDown) => rest > 50,
            Some(Rounding::HalfEven) => rest > 50 || (rest == 50 && cents % 2 == 1),
        };
        cents + i64::from(goes_up)
    }

    pub fn clean(&self, lines: &[Line]) -> Result<Vec<Line>, ValueError> {
        let mut cleaned: Vec<Line> = Vec::with_capacity(lines.len());
        for mut line in lines.iter().copied() {
            match self.policy.empty_lines.filter(|_| line.quantity == 0) {
                None => {}
                Some(EmptyLines::Dropped) => continue,
                Some(EmptyLines::Refused) => return Err(ValueError),
                Some(EmptyLines::OneUnit) => line.quantity = 1,
            }
            let earlier = cleaned.iter_mut().find(|earlier| earlier.item == line.item);
            match (earlier, self.policy.repeats) {
                (None, _) | (_, None) => cleaned.push(line),
                (Some(earlier), Some(Repeats::FirstPrice)) => earlier.quantity += line.quantity,
                (Some(earlier), Some(Repeats::Replaced)) => *earlier = line,
                (Some(earlier), Some(Repeats::LowestPrice)) => {
                    earlier.quantity += line.quantity;
                    earlier.price = earlier.price.min(line.price);
                }
            }
        }
        Ok(cleaned)
    }

    pub fn line_total(&self, quantity: i64, price: i64) -> i64 {
        let Shop { pack, bulk_units, bulk_rate, .. } = *self.shop;
        let units = match self.policy.packs {
            None => quantity,
            Some(Packs::OneFree) => quantity - quantity / pack,
            Some(Packs::Whole) => divided_up(quantity, pack) * pack,
            Some(Packs::OneExtra) => quantity - quantity / (pack + 1),
        };
        let counted = if self.policy.bulk_counts_quantity { quantity } else { units };
        let is_bulk = counted >= bulk_units + i64::from(self.policy.bulk_is_strict);
        let reduction = match self.policy.bulk {
            Some(Bulk::WholeLine) if is_bulk => self.percent(units * price, bulk_rate),
            Some(Bulk::UnitPrice) if is_bulk => units * self.percent(price, bulk_rate),
            Some(Bulk::Excess) => self.percent((units - bulk_units).max(0) * price, bulk_rate),
            _ => 0,
        };
        units * price - reduction
    }

    pub fn discount(&self, goods: i64, coupon: i64) -> i64 {
        let Shop { least_goods, most_discount, coin, .. } = *self.shop;
        let is_short = goods < least_goods + i64::from(self.policy.minimum_is_strict);
        let cents = match self.policy.minimum {
            Some(Minimum::Void) if is_short => 0,
            Some(Minimum::Halved) if is_short => self.percent(goods, coupon / 2),
            Some(Minimum::Excess) => self.percent((goods - least_goods).max(0), coupon),
            _ => self.percent(goods, coupon),
        };
        match self.policy.cap {
            None => cents,
            Some(Cap::Limit) => cents.min(most_discount),
            Some(Cap::Coins) => cents - cents % coin,
            Some(Cap::HalfExcess) => cents.min(most_discount) + (cents - most_discount).max(0) / 2,
        }
    }

    pub fn shipping(&self, goods: i64, grams: i64) -> i64 {
        let Shop { base_fee, step_fee, step_grams, free_goods, .. } = *self.shop;
        let steps = match self.policy.weight {
            None => 0,
            Some(Weight::Started) => divided_up(grams, step_grams),
            Some(Weight::Full) => grams / step_grams,
            Some(Weight::AfterFirst) => (divided_up(grams, step_grams) - 1).max(0),
            Some(Weight::Nearest) => (2 * grams + step_grams) / (2 * step_grams),
        };
        let is_large = goods >= free_goods + i64::from(self.policy.free_is_strict);
        match self.policy.free_shipping.filter(|_| is_large) {
            None => base_fee + steps * step_fee,
            Some(FreeShipping::All) => 0,
            Some(FreeShipping::BaseFee) => steps * step_fee,
            Some(FreeShipping::WeightFee) => base_fee,
        }
    }

    fn rate(&self, line: &Line) -> i64 {
        self.policy.tax_rate(&self.shop.items[line.item])
    }

    pub fn tax(&self, lines: &[Line]) -> i64 {
        let amount = |line: &Line| self.line_total(line.quantity, line.price);
        match self.policy.taxing {
            None => 0,
            Some(Taxing::ByLine) => {
                lines.iter().map(|line| self.percent(amount(line), self.rate(line))).sum()
            }
            Some(Taxing::ByRate) => {
                let mut lines = lines.to_vec();
                lines.sort_by_key(|line| self.rate(line));
                let groups = lines.chunk_by(|one, other| self.rate(one) == self.rate(other));
                groups.map(|group| self.percent(group.iter().map(amount).sum(), self.rate(&group[0]))).sum()
            }
            Some(Taxing::Once) => {
                self.percent(lines.iter().map(|line| amount(line) * self.rate(line)).sum(), 1)
            }
            Some(Taxing::HighestRate) => {
                let highest = lines.iter().map(|line| self.rate(line)).max();
                self.percent(lines.iter().map(amount).sum(), highest.unwrap_or(0))
            }
        }
    }

    pub fn total(&self, lines: &[Line], coupon: i64) -> Result<i64, ValueError> {
        let (policy, coin, cleaned) = (self.policy, self.shop.coin, self.clean(lines)?);
        let goods = cleaned.iter().map(|line| self.line_total(line.quantity, line.price)).sum();
        let weighed = if policy.weighs_raw_lines { lines } else { &cleaned };
        let grams = weighed.iter().map(|line| line.quantity * self.shop.items[line.item].grams).sum();
        let discount = self.discount(goods, coupon);
        let tax = self.tax(if policy.taxes_raw_lines { lines } else { &cleaned });
        let basis = match policy.basis {
            None => goods,
            Some(Basis::Discounted) => goods - discount,
            Some(Basis::Taxed) => goods + tax,
            Some(Basis::DiscountedAndTaxed) => goods - discount + tax,
        };
        let shipping = self.shipping(basis, grams);
        let rates = cleaned.iter().map(|line| self.rate(line));
        let shipping_rate = match policy.shipping_tax {
            None => 0,
            Some(ShippingTax::Fixed) => self.shop.shipping_rate,
            Some(ShippingTax::Highest) => rates.max().unwrap_or(0),
            Some(ShippingTax::Lowest) => rates.min().unwrap_or(0),
        };
        let total = goods - discount + shipping + tax + self.percent(shipping, shipping_rate);
        Ok(match policy.cash {
            None => total,
            Some(Cash::Down) => total / coin * coin,
            Some(Cash::Up) => divided_up(total, coin) * coin,
            Some(Cash::Nearest) => (total + coin / 2) / coin * coin,
        })
    }

    pub fn due_day(&self, day: i64) -> i64 {
        let due = day + self.shop.credit_days;
        let moved = match self.policy.weekends {
            None => None,
            Some(Weekends::Later) => (due..).find(is_working_day),
            Some(Weekends::Earlier) => (0..=due).rfind(is_working_day),
            Some(Weekends::Skipped) => {
                (day + 1..).filter(is_working_day).nth(self.shop.credit_days as usize - 1)
            }
        };
        moved.unwrap_or(due)
    }

    pub fn late_fee(&self, total: i64, day: i64, paid_day: i64) -> i64 {
        let Shop { grace_days, late_rate, .. } = *self.shop;
        let due = self.due_day(day);
        let days = (paid_day - due).max(0);
        let late = match self.policy.grace {
            Some(Grace::Forgiven) if days + i64::from(self.policy.grace_is_strict) <= grace_days => 0,
            Some(Grace::Deducted) => (days - grace_days).max(0),
            Some(Grace::WorkingDays) => (due + 1..=paid_day).filter(is_working_day).count() as i64,
            _ => days,
        };
        match self.policy.interest {
            None => 0,
            Some(Interest::StartedWeeks) => self.percent(total, late_rate) * divided_up(late, 7),
            Some(Interest::FullWeeks) => self.percent(total, late_rate) * (late / 7),
            Some(Interest::Daily) => self.percent(total, late_rate * late),
            Some(Interest::Compound) => {
                (0..divided_up(late, 7)).fold(0, |fee, _| fee + self.percent(total + fee, late_rate))
            }
        }
    }
}

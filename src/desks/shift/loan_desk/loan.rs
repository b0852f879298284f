//! A fixed-rate loan's payment and schedule, and the ways to miscalculate them. Money is in cents throughout.

use std::iter;

/// Turns an APR in basis points into a monthly rate.
const MONTHLY_RATE_DIVISOR: i64 = 12 * 10_000;
/// How near, in cents, an unrounded payment may come to where its rounding turns. Far above any float's
/// error.
pub const TIE_MARGIN: f64 = 0.0001;

#[derive(Clone, Copy)]
pub struct Loan {
    pub principal: i64,
    pub apr_basis_points: i64,
    pub years: u32,
}

#[derive(Clone, Copy)]
pub struct Month {
    pub interest: i64,
    /// After the payment.
    pub balance: i64,
    /// The interest fell on half a cent, where floats and rounding conventions disagree.
    is_tie: bool,
}

/// A way to misread how a loan is repaid.
#[derive(Clone, Copy, PartialEq)]
pub enum Slip {
    NearestPayment,
    CutInterest,
    RaisedInterest,
    PaymentFirst,
    ExtraFromSecond,
    Recast,
}

/// The equal payment that repays `balance` over `periods`, at `rate` a period.
pub fn annuity(balance: i64, rate: f64, periods: u32) -> f64 {
    balance as f64 * rate / (1.0 - libm::pow(1.0 + rate, -f64::from(periods)))
}

pub fn nearest_cent(cents: f64) -> i64 {
    cents.round() as i64
}

impl Loan {
    pub fn monthly_rate(self) -> f64 {
        self.apr_basis_points as f64 / MONTHLY_RATE_DIVISOR as f64
    }

    pub fn months(self) -> u32 {
        12 * self.years
    }

    pub fn unrounded_payment(self) -> f64 {
        annuity(self.principal, self.monthly_rate(), self.months())
    }

    pub fn payment(self) -> i64 {
        self.unrounded_payment().ceil() as i64
    }

    /// Whether the payment is clearly less than half a cent above a whole one, so that rounding it down and
    /// rounding it to the nearest cent are both wrong.
    pub fn needs_rounding_up(self) -> bool {
        (TIE_MARGIN..0.5 - TIE_MARGIN).contains(&self.unrounded_payment().fract())
    }

    /// Each month until the loan is paid off.
    pub fn schedule(self, extra: i64, slip: Option<Slip>) -> impl Iterator<Item = Month> {
        let made = move |this| slip == Some(this);
        let mut payment =
            if made(Slip::NearestPayment) { nearest_cent(self.unrounded_payment()) } else { self.payment() };
        let mut balance = self.principal;
        (0..).map_while(move |paid: u32| {
            if balance == 0 {
                return None;
            }
            if made(Slip::Recast) && paid < self.months() {
                payment = annuity(balance, self.monthly_rate(), self.months() - paid).ceil() as i64;
            }
            let due = if paid == 0 && made(Slip::ExtraFromSecond) { payment } else { payment + extra };
            let charged_on = if made(Slip::PaymentFirst) { (balance - due).max(0) } else { balance };
            let accrued = charged_on * self.apr_basis_points;
            let lift = match slip {
                Some(Slip::CutInterest) => 0,
                Some(Slip::RaisedInterest) => MONTHLY_RATE_DIVISOR - 1,
                _ => MONTHLY_RATE_DIVISOR / 2,
            };
            let interest = (accrued + lift) / MONTHLY_RATE_DIVISOR;
            balance = (balance + interest - due).max(0);
            Some(Month {
                interest,
                balance,
                is_tie: accrued % MONTHLY_RATE_DIVISOR == MONTHLY_RATE_DIVISOR / 2,
            })
        })
    }

    /// Whether the interest in one of the first `months` could be rounded either way.
    pub fn has_tie(self, extra: i64, months: usize) -> bool {
        self.schedule(extra, None).take(months).any(|month| month.is_tie)
    }

    pub fn balance_after(self, payments: usize, slip: Option<Slip>) -> i64 {
        self.schedule(0, slip).take(payments).last().map_or(self.principal, |month| month.balance)
    }

    pub fn total_interest(self, extra: i64, slip: Option<Slip>) -> i64 {
        self.schedule(extra, slip).map(|month| month.interest).sum()
    }

    /// The balance after 0, 1, 2… payments when interest is never rounded, as a closed form has it.
    pub fn unrounded_balances(self, payment: f64) -> impl Iterator<Item = f64> {
        let growth = 1.0 + self.monthly_rate();
        iter::successors(Some(self.principal as f64), move |balance| Some(balance * growth - payment))
    }
}

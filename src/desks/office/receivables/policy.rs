//! What an instance's rules come to, and their constants.

use crate::desks::drawn::Terms;
use crate::desks::table::hundredths;
use crate::task::Stream;

/// The default of each field is what happens where its rule is left out.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Policy {
    pub unlabelled: Unlabelled,
    pub crossed: Option<Crossed>,
    pub excess: Option<Excess>,
    pub discount: Option<Discount>,
    pub remainder: Option<Remainder>,
    pub fee: Fee,
    pub bound: Option<Bound>,
    pub earlier_fee: Option<EarlierFee>,
    pub stage: Option<Stage>,
    pub grace: Option<Spared>,
    pub dispute: Option<Dispute>,
    pub pause: Option<Pause>,
    pub hold: Option<Hold>,
    pub slip: Option<Slip>,
}

/// Which invoice a payment goes to if it names none.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Unlabelled {
    #[default]
    IssuedFirst,
    DueFirst,
    Largest,
    Smallest,
}

/// What becomes of a payment that names another customer's invoice.
#[derive(Clone, Copy, PartialEq)]
pub enum Crossed {
    AsUnlabelled,
    MovedTo(&'static str),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Excess {
    OtherInvoices,
    MovedTo(&'static str),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Discount {
    SoonAfterIssue,
    WellBeforeDue,
    LargeAndInTime,
    Always,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Remainder {
    Fixed,
    Percent,
    FixedIfLarge,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Fee {
    #[default]
    OfBalance,
    OfAmount,
    Daily,
    Weekly,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Bound {
    Cap,
    Floor,
    UpToFive,
}

#[derive(Clone, Copy, PartialEq)]
pub enum EarlierFee {
    NoSecond,
    TakenOff,
    Flat,
}

/// What a reminder's stage goes by.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Days,
    Reminders,
    Balance,
}

/// What an invoice in its days of grace does not get.
#[derive(Clone, Copy, PartialEq)]
pub enum Spared {
    Both,
    Fee,
    Reminder,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Dispute {
    StopsBoth,
    StopsFee,
    WholeCustomer,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Pause {
    AfterReminder,
    AfterPayment,
    SmallBalance,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Hold {
    LongOverdue,
    OverLimit,
    FinalReminder,
    AnyOverdue,
}

/// A misreading that is no variant of its rule.
#[derive(Clone, Copy, PartialEq)]
pub enum Slip {
    IgnoresReferences,
    ChasesFirst,
    RemindsWithoutFee,
    EndsGraceEarly,
    HeedsResolvedDisputes,
}

/// The constants of every rule, drawn or not. Amounts are in cents.
#[derive(Clone, Copy)]
pub struct Limits {
    /// It is even, so that it comes to whole dollars of any invoice.
    pub discount_percent: i64,
    pub discount_days: i64,
    pub large_invoice: i64,
    pub remainder: i64,
    pub remainder_percent: i64,
    pub fee_percent: i64,
    pub daily_fee: i64,
    pub weekly_fee: i64,
    pub fee_bound: i64,
    pub repeat_fee: i64,
    /// The most days past due of a first reminder, and of a second.
    pub stage_days: [i64; 2],
    /// The largest balance of a first reminder, and of a second.
    pub stage_balances: [i64; 2],
    pub grace_days: i64,
    pub pause_days: i64,
    pub small_balance: i64,
    pub hold_days: i64,
}

impl Limits {
    pub fn draw(stream: &mut Stream) -> Self {
        Self {
            discount_percent: stream.pick(&[2, 4]),
            discount_days: stream.range(10..=15),
            large_invoice: 10_000 * stream.range(10..=15),
            remainder: 100 * stream.range(15..=25),
            remainder_percent: stream.range(1..=2),
            fee_percent: stream.range(2..=5),
            daily_fee: 25 * stream.range(4..=9),
            weekly_fee: 50 * stream.range(13..=24),
            fee_bound: 100 * stream.range(26..=44),
            repeat_fee: 100 * stream.range(8..=18),
            stage_days: [stream.range(12..=20), stream.range(28..=38)],
            stage_balances: [5000 * stream.range(12..=18), 5000 * stream.range(26..=32)],
            grace_days: stream.range(4..=10),
            pause_days: stream.range(5..=10),
            small_balance: 5000 * stream.range(10..=16),
            hold_days: stream.range(25..=40),
        }
    }

    pub fn terms(self) -> Terms {
        let mut terms = Terms::default();
        for (name, number) in [
            ("discount_percent", self.discount_percent),
            ("discount_days", self.discount_days),
            ("remainder_percent", self.remainder_percent),
            ("fee_percent", self.fee_percent),
            ("first_days", self.stage_days[0]),
            ("second_days", self.stage_days[1]),
            ("grace_days", self.grace_days),
            ("pause_days", self.pause_days),
            ("hold_days", self.hold_days),
        ] {
            terms.set(name, number);
        }
        for (name, cents) in [
            ("large_invoice", self.large_invoice),
            ("remainder", self.remainder),
            ("daily_fee", self.daily_fee),
            ("weekly_fee", self.weekly_fee),
            ("fee_bound", self.fee_bound),
            ("repeat_fee", self.repeat_fee),
            ("first_balance", self.stage_balances[0]),
            ("second_balance", self.stage_balances[1]),
            ("small_balance", self.small_balance),
        ] {
            terms.set(name, hundredths(cents));
        }
        terms
    }
}

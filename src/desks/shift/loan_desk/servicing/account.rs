//! Runs a loan's account, instalment by instalment, under a policy.

use super::super::loan::{TIE_MARGIN, annuity};
use super::book::{Book, Event, Loan, Offer, Status};
use super::rules::{
    Collar, DayCount, Discount, Extras, Grace, Holidays, Insurance, Late, Missed, OpeningFee, Penalty,
    Policy, Review, Revision, Rounding, Slip, YearlyFee,
};

const BASIS_POINTS: i64 = 10_000;

/// In cents.
#[derive(Clone, Copy, Default)]
pub struct Statement {
    pub balance: i64,
    pub interest: i64,
    pub paid: i64,
    /// Some figure was so near to the point where its rounding turns that floats could disagree.
    pub has_tie: bool,
}

struct Account<'a> {
    book: &'a Book,
    loan: &'a Loan,
    policy: &'a Policy,
    offer: Offer,
    totals: Statement,
    /// How many instalments there are in all.
    term: i32,
    grace: i32,
    index: i64,
    first_index: i64,
    rate: i64,
    payment: i64,
    must_calculate: bool,
    arrears: i64,
    /// The year of the last extra payment, and how much of that year's allowance is left.
    allowance: (i32, i64),
}

/// The loan's figures just after the instalment of `last_month`.
pub fn statement(book: &Book, loan: &Loan, policy: &Policy, last_month: i32) -> Statement {
    let offer = offer(loan, policy);
    let fee = offer.principal * book.tariff.fee_percent / 100;
    let fee = match policy.opening_fee {
        OpeningFee::None => 0,
        OpeningFee::Percent => fee,
        OpeningFee::AtLeast => fee.max(book.tariff.fee_bound),
        OpeningFee::AtMost => fee.min(book.tariff.fee_bound),
    };
    let grace = if policy.grace == Grace::None { 0 } else { book.tariff.grace_months[loan.product] };
    let mut account = Account {
        book,
        loan,
        policy,
        offer,
        totals: Statement { balance: offer.principal + fee, ..Statement::default() },
        term: 12 * offer.years + if policy.grace == Grace::Extended { grace } else { 0 },
        grace,
        index: 0,
        first_index: 0,
        rate: 0,
        payment: 0,
        must_calculate: true,
        arrears: 0,
        allowance: (0, 0),
    };
    let mut events = loan.events.iter().peekable();
    for month in loan.opened + 1..=last_month {
        let event = events.next_if(|(due, _)| *due == month).map(|&(_, event)| event);
        account.post(month - loan.opened, month, event);
    }
    account.totals
}

fn offer(loan: &Loan, policy: &Policy) -> Offer {
    let mut offers = loan.offers.iter().copied();
    let is_signed = |offer: &Offer| offer.status == Status::Signed;
    let offer = match policy.revision {
        _ if policy.makes(Slip::AnyStatus) => offers.next_back(),
        _ if policy.makes(Slip::LastInFile) => offers.filter(is_signed).max_by_key(|offer| offer.place),
        Revision::LatestSigned => offers.rfind(is_signed),
        Revision::FirstSigned => offers.find(is_signed),
        Revision::LatestNotDeclined => offers.rfind(|offer| offer.status != Status::Declined),
    };
    offer.expect("every loan has a signed offer")
}

fn first_of(month: i32) -> jiff::civil::Date {
    jiff::civil::date((month / 12) as i16, (month % 12 + 1) as i8, 1)
}

impl Account<'_> {
    /// Posts instalment `number`, which is due in `month`.
    fn post(&mut self, number: i32, month: i32, event: Option<Event>) {
        let policy = self.policy;
        let rate = self.rate_for(number, month);
        let is_repriced = rate != self.rate && !policy.makes(Slip::KeptPayment);
        self.rate = rate;
        if self.must_calculate || is_repriced || number == self.grace + 1 {
            self.calculate_payment(number);
        }
        let mut extra = match event {
            Some(Event::Extra { cents }) if policy.extras != Extras::None => cents,
            _ => 0,
        };
        let mut fees = self.penalty(extra, month);
        if policy.extras == Extras::BeforeInterest {
            self.pay(std::mem::take(&mut extra));
        }
        let mut interest = self.interest(month);
        fees += self.insurance() + self.yearly_fee(number, month);

        let mut due = self.payment + std::mem::take(&mut self.arrears);
        if number <= self.grace {
            due = if policy.grace == Grace::Deferred { 0 } else { interest };
        }
        match event {
            Some(Event::Extra { .. }) => self.must_calculate = policy.extras == Extras::Recast,
            Some(Event::Late { days }) => fees += self.late_fee(days),
            Some(Event::Missed) if policy.missed != Missed::Paid => {
                self.arrears = if policy.missed == Missed::MadeUp { due } else { 0 };
                self.must_calculate = policy.missed == Missed::Spread;
                due = 0;
            }
            Some(Event::Holiday) if policy.holidays != Holidays::None => {
                if policy.holidays != Holidays::Accruing {
                    interest = 0;
                }
                if policy.holidays != Holidays::SameTerm {
                    self.term += 1;
                }
                (due, self.must_calculate) = (0, true);
            }
            _ => {}
        }
        self.totals.balance += interest + fees;
        self.totals.interest += interest;
        self.pay(due + extra);
    }

    fn pay(&mut self, cents: i64) {
        self.totals.balance -= cents;
        self.totals.paid += cents;
    }

    fn rate_for(&mut self, number: i32, month: i32) -> i64 {
        if self.loan.is_floating {
            self.review_index(number, month);
        }
        let tariff = &self.book.tariff;
        let (discount, is_early) = (tariff.discounts[self.loan.product], number <= tariff.offer_months);
        let discount = match (self.policy.discount, is_early) {
            (Discount::AtFirst | Discount::Halved, true) | (Discount::Later, false) => discount,
            (Discount::Halved, false) => discount / 2,
            _ => 0,
        };
        self.offer.rate + self.index - discount
    }

    fn review_index(&mut self, number: i32, month: i32) {
        let (book, step) = (self.book, self.book.tariff.step);
        let quoted = match self.policy.review {
            Review::HalfYearly if number % 6 == 1 => book.index(month),
            Review::Yearly if number % 12 == 1 => book.index(month),
            Review::Lagged if number % 6 == 1 => book.index(month - 2),
            Review::Highest if number % 3 == 1 => {
                book.index(month).max(book.index(month - 1)).max(book.index(month - 2))
            }
            _ => return,
        };
        if number == 1 {
            (self.index, self.first_index) = (quoted, quoted);
        }
        self.index = match self.policy.collar {
            Collar::None => quoted,
            Collar::Step => quoted.clamp(self.index - step, self.index + step),
            Collar::Floor => quoted.max(book.tariff.floor),
            Collar::Lifetime => quoted.min(self.first_index + step),
        };
    }

    fn calculate_payment(&mut self, number: i32) {
        let left = if self.policy.makes(Slip::WholeTerm) { self.term } else { self.term - number + 1 };
        let exact = annuity(self.totals.balance, self.rate as f64 / (12 * BASIS_POINTS) as f64, left as u32);
        // Each rounding is a rounding down to a whole `unit`, after adding `lift`.
        let (unit, lift) = match self.policy.rounding {
            Rounding::Nearest => (1.0, 0.5),
            Rounding::UpToCent => (1.0, 1.0),
            Rounding::UpToUnit => (100.0, 100.0),
            Rounding::DownToUnit => (100.0, 0.0),
        };
        let rounded = |cents: f64| ((cents + lift) / unit) as i64 * unit as i64;
        self.totals.has_tie |= rounded(exact - TIE_MARGIN) != rounded(exact + TIE_MARGIN);
        (self.payment, self.must_calculate) = (rounded(exact), false);
    }

    fn interest(&mut self, month: i32) -> i64 {
        // From a day of one month to the same day of the next is as long as the first of the two months.
        let counted = if self.policy.makes(Slip::DueMonthDays) { month } else { month - 1 };
        let days = || i64::from(first_of(counted).days_in_month());
        let (days, year) = match self.policy.day_count {
            DayCount::Twelfths => (1, 12),
            DayCount::Of365 => (days(), 365),
            DayCount::Of360 => (days(), 360),
            DayCount::OfYear => (days(), first_of(month).days_in_year().into()),
        };
        let balance =
            self.totals.balance - if self.policy.makes(Slip::PaymentFirst) { self.payment } else { 0 };
        let (accrued, divisor) = (balance * self.rate * days, year * BASIS_POINTS);
        if self.policy.makes(Slip::CutInterest) {
            return accrued / divisor;
        }
        self.totals.has_tie |= accrued % divisor == divisor / 2;
        (accrued + divisor / 2) / divisor
    }

    fn insurance(&self) -> i64 {
        let (tariff, balance) = (&self.book.tariff, self.totals.balance);
        let is_high = |cents: i64| 100 * cents > tariff.ltv_percent * self.loan.collateral;
        match self.policy.insurance {
            Insurance::Flat if is_high(balance) => tariff.premium,
            Insurance::OnBalance if is_high(balance) => balance / tariff.premium_divisor,
            Insurance::ByPrincipal if is_high(self.offer.principal) => tariff.premium,
            _ => 0,
        }
    }

    fn penalty(&mut self, extra: i64, month: i32) -> i64 {
        let tariff = &self.book.tariff;
        let free = match self.policy.penalty {
            Penalty::None => extra,
            Penalty::OnAll => 0,
            Penalty::AboveEach => extra.min(tariff.allowance),
            Penalty::AboveYearly => {
                let (year, left) = self.allowance;
                let left = if year == month / 12 { left } else { tariff.allowance };
                self.allowance = (month / 12, left - extra.min(left));
                extra.min(left)
            }
        };
        (extra - free) * tariff.penalty_percent / 100
    }

    fn late_fee(&self, days: i64) -> i64 {
        let tariff = &self.book.tariff;
        let beyond = days - tariff.days_allowed;
        match self.policy.late {
            Late::After if beyond > 0 => tariff.late_fee,
            Late::FromLimit if beyond >= 0 => tariff.late_fee,
            Late::Percent if beyond > 0 => self.payment * tariff.late_percent / 100,
            Late::ByTheDay if beyond > 0 => beyond * tariff.daily_fee,
            _ => 0,
        }
    }

    fn yearly_fee(&self, number: i32, month: i32) -> i64 {
        match self.policy.yearly_fee {
            YearlyFee::EveryTwelfth if number % 12 == 0 => self.book.tariff.service_fee,
            YearlyFee::January if month % 12 == 0 => self.book.tariff.service_fee,
            _ => 0,
        }
    }
}

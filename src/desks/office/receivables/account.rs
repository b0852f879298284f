//! One customer's facts, and what a policy does about them.

use super::actions::STAGES;
use super::policy::*;

/// Amounts are in cents, and ages in days before today.
pub struct Account {
    /// The open ones. No two have the same age, due date or balance.
    pub invoices: Vec<Invoice>,
    pub payment: Option<Payment>,
    pub credit_limit: i64,
}

pub struct Invoice {
    pub age: i64,
    /// Negative before the due date.
    pub days_late: i64,
    pub amount: i64,
    pub balance: i64,
    pub earlier_fee: Option<i64>,
    pub reminder_ages: Vec<i64>,
    pub dispute: Option<DisputeStatus>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum DisputeStatus {
    Open,
    Resolved,
}

#[derive(Clone, Copy)]
pub struct Payment {
    pub age: i64,
    pub amount: i64,
    pub reference: Reference,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reference {
    Own(usize),
    NoInvoice,
    ClosedInvoice,
    OtherCustomer,
}

pub enum Route {
    Invoice(usize),
    OtherCustomer,
    MovedTo(&'static str),
}

/// An invoice is given by its place in the account.
#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    Apply { invoice: usize, amount: i64 },
    ApplyToOtherCustomer { amount: i64 },
    Transfer { destination: &'static str, amount: i64 },
    WriteOff { invoice: usize, reason: &'static str, amount: i64 },
    Charge { invoice: usize, amount: i64 },
    Remind { invoice: usize, stage: &'static str, amount: i64 },
    Hold,
}

/// What is overdue on an account once it has been chased.
#[derive(Default)]
pub struct Arrears {
    pub balance: i64,
    pub most_days_late: i64,
    pub has_final_reminder: bool,
}

impl Account {
    pub fn settle(&self, policy: &Policy, limits: &Limits) -> Vec<Step> {
        let mut steps = Vec::with_capacity(8);
        if let Some(payment) = self.payment {
            self.match_payment(payment, policy, limits, &mut steps);
        }
        let mut arrears = Arrears::default();
        for (place, invoice) in self.invoices.iter().enumerate().filter(|(_, invoice)| invoice.days_late > 0)
        {
            let cleared = if policy.slip == Some(Slip::ChasesFirst) { 0 } else { cleared_by(&steps, place) };
            if cleared == invoice.balance {
                continue;
            }
            let before_fee = invoice.balance - cleared;
            let fee = if self.may_charge(invoice, policy, limits) {
                invoice.fee(before_fee, policy, limits)
            } else {
                0
            };
            if fee > 0 {
                steps.push(Step::Charge { invoice: place, amount: fee });
            }
            let amount =
                if policy.slip == Some(Slip::RemindsWithoutFee) { before_fee } else { before_fee + fee };
            if let Some(stage) = self.reminder(invoice, amount, cleared > 0, policy, limits) {
                steps.push(Step::Remind { invoice: place, stage, amount });
                arrears.has_final_reminder |= stage == "final";
            }
            arrears.balance += before_fee + fee;
            arrears.most_days_late = arrears.most_days_late.max(invoice.days_late);
        }
        if self.is_held(&arrears, policy, limits) {
            steps.push(Step::Hold);
        }
        steps
    }

    /// The place of an invoice that today's payment leaves open.
    pub fn left_open(&self, policy: &Policy, limits: &Limits) -> Option<usize> {
        let steps = self.settle(policy, limits);
        (0..self.invoices.len()).find(|&place| cleared_by(&steps, place) < self.invoices[place].balance)
    }

    fn match_payment(&self, payment: Payment, policy: &Policy, limits: &Limits, steps: &mut Vec<Step>) {
        let mut left = payment.amount;
        let first = match self.route(payment, policy) {
            Route::Invoice(place) => place,
            Route::OtherCustomer => return steps.push(Step::ApplyToOtherCustomer { amount: left }),
            Route::MovedTo(destination) => return steps.push(Step::Transfer { destination, amount: left }),
        };
        for place in self.paying_order(first, policy) {
            let invoice = &self.invoices[place];
            let amount = left.min(invoice.balance);
            steps.push(Step::Apply { invoice: place, amount });
            left -= amount;
            let short = invoice.balance - amount;
            if let Some(reason) = invoice.write_off(short, payment, policy, limits) {
                steps.push(Step::WriteOff { invoice: place, reason, amount: short });
            }
            if left == 0 {
                return;
            }
        }
        if let Some(Excess::MovedTo(destination)) = policy.excess {
            steps.push(Step::Transfer { destination, amount: left });
        }
    }

    pub fn route(&self, payment: Payment, policy: &Policy) -> Route {
        let heeds_references = policy.slip != Some(Slip::IgnoresReferences);
        match (payment.reference, policy.crossed) {
            (Reference::Own(place), _) if heeds_references => return Route::Invoice(place),
            (Reference::OtherCustomer, None) => return Route::OtherCustomer,
            (Reference::OtherCustomer, Some(Crossed::MovedTo(destination))) => {
                return Route::MovedTo(destination);
            }
            _ => {}
        }
        Route::Invoice(chosen(&self.invoices, policy.unlabelled))
    }

    /// The invoices that a payment goes to for as long as it lasts.
    pub fn paying_order(&self, first: usize, policy: &Policy) -> impl Iterator<Item = usize> {
        let mut others = Vec::new();
        if policy.excess == Some(Excess::OtherInvoices) {
            others.extend((0..self.invoices.len()).filter(|&place| place != first));
            others.sort_by_key(|&place| -self.invoices[place].days_late);
        }
        std::iter::once(first).chain(others)
    }

    pub fn may_charge(&self, invoice: &Invoice, policy: &Policy, limits: &Limits) -> bool {
        let has_grace =
            matches!(policy.grace, Some(Spared::Both | Spared::Fee)) && invoice.is_in_grace(policy, limits);
        let has_its_fee = policy.earlier_fee == Some(EarlierFee::NoSecond) && invoice.earlier_fee.is_some();
        !(has_grace || has_its_fee || self.is_disputed(invoice, policy))
    }

    /// The stage of the reminder that asks for `amount`, if one is to be sent.
    pub fn reminder(
        &self,
        invoice: &Invoice,
        amount: i64,
        is_paid_today: bool,
        policy: &Policy,
        limits: &Limits,
    ) -> Option<&'static str> {
        let has_grace = matches!(policy.grace, Some(Spared::Both | Spared::Reminder))
            && invoice.is_in_grace(policy, limits);
        let is_disputed = policy.dispute != Some(Dispute::StopsFee) && self.is_disputed(invoice, policy);
        let is_paused = policy.pause.is_some_and(|pause| match pause {
            Pause::AfterReminder => invoice.reminder_ages.iter().any(|&age| age <= limits.pause_days),
            Pause::AfterPayment => is_paid_today,
            Pause::SmallBalance => amount < limits.small_balance,
        });
        let stages_passed = match policy.stage? {
            Stage::Days => limits.stage_days.iter().filter(|&&days| invoice.days_late > days).count(),
            Stage::Reminders => invoice.reminder_ages.len().min(STAGES.len() - 1),
            Stage::Balance => limits.stage_balances.iter().filter(|&&balance| amount > balance).count(),
        };
        (!(has_grace || is_disputed || is_paused)).then_some(STAGES[stages_passed])
    }

    fn is_disputed(&self, invoice: &Invoice, policy: &Policy) -> bool {
        let heeds_resolved = policy.slip == Some(Slip::HeedsResolvedDisputes);
        let has_dispute = |invoice: &Invoice| {
            invoice.dispute.is_some_and(|status| status == DisputeStatus::Open || heeds_resolved)
        };
        policy.dispute.is_some_and(|dispute| match dispute {
            Dispute::StopsBoth | Dispute::StopsFee => has_dispute(invoice),
            Dispute::WholeCustomer => self.invoices.iter().any(has_dispute),
        })
    }

    pub fn is_held(&self, arrears: &Arrears, policy: &Policy, limits: &Limits) -> bool {
        policy.hold.is_some_and(|hold| match hold {
            Hold::LongOverdue => arrears.most_days_late > limits.hold_days,
            Hold::OverLimit => arrears.balance > self.credit_limit,
            Hold::FinalReminder => arrears.has_final_reminder,
            Hold::AnyOverdue => arrears.balance > 0,
        })
    }
}

impl Invoice {
    /// The reason to write off what a payment fell `short` by, if there is one.
    pub fn write_off(
        &self,
        short: i64,
        payment: Payment,
        policy: &Policy,
        limits: &Limits,
    ) -> Option<&'static str> {
        let days_early = payment.age - self.days_late;
        let earns_discount = policy.discount.is_some_and(|discount| match discount {
            Discount::SoonAfterIssue => self.age - payment.age <= limits.discount_days,
            Discount::WellBeforeDue => days_early >= limits.discount_days,
            Discount::LargeAndInTime => days_early >= 0 && self.amount >= limits.large_invoice,
            Discount::Always => true,
        });
        if earns_discount && 100 * short == self.amount * limits.discount_percent {
            return Some("discount");
        }
        let is_small = match policy.remainder? {
            Remainder::Fixed => short <= limits.remainder,
            Remainder::Percent => 100 * short <= self.amount * limits.remainder_percent,
            Remainder::FixedIfLarge => short <= limits.remainder && self.amount >= limits.large_invoice,
        };
        (is_small && short > 0).then_some("remainder")
    }

    fn fee(&self, balance: i64, policy: &Policy, limits: &Limits) -> i64 {
        let fee = match policy.fee {
            Fee::OfBalance => balance * limits.fee_percent / 100,
            Fee::OfAmount => self.amount * limits.fee_percent / 100,
            Fee::Daily => self.days_late * limits.daily_fee,
            Fee::Weekly => (self.days_late + 6) / 7 * limits.weekly_fee,
        };
        let fee = match policy.bound {
            None => fee,
            Some(Bound::Cap) => fee.min(limits.fee_bound),
            Some(Bound::Floor) => fee.max(limits.fee_bound),
            Some(Bound::UpToFive) => (fee + 499) / 500 * 500,
        };
        match policy.earlier_fee.zip(self.earlier_fee) {
            Some((EarlierFee::TakenOff, earlier)) => (fee - earlier).max(0),
            Some((EarlierFee::Flat, _)) => limits.repeat_fee,
            Some((EarlierFee::NoSecond, _)) | None => fee,
        }
    }

    fn is_in_grace(&self, policy: &Policy, limits: &Limits) -> bool {
        self.days_late <= limits.grace_days - i64::from(policy.slip == Some(Slip::EndsGraceEarly))
    }
}

/// The place of the invoice that an unlabelled payment goes to.
pub fn chosen(invoices: &[Invoice], unlabelled: Unlabelled) -> usize {
    let rank = |&place: &usize| match unlabelled {
        Unlabelled::IssuedFirst => invoices[place].age,
        Unlabelled::DueFirst => invoices[place].days_late,
        Unlabelled::Largest => invoices[place].balance,
        Unlabelled::Smallest => -invoices[place].balance,
    };
    (0..invoices.len()).max_by_key(rank).expect("an account has an open invoice")
}

/// How much `steps` take off the balance of the invoice at `place`.
fn cleared_by(steps: &[Step], place: usize) -> i64 {
    let cleared = |step: &Step| match *step {
        Step::Apply { invoice, amount } | Step::WriteOff { invoice, amount, .. } if invoice == place => {
            amount
        }
        _ => 0,
    };
    steps.iter().map(cleared).sum()
}

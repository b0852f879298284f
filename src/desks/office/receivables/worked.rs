//! Works the ledger through the tools.

use std::collections::BTreeSet;

use jiff::civil::Date;

use super::account::{Account, Arrears, DisputeStatus, Invoice, Payment, Reference, Route};
use super::actions::*;
use super::policy::*;
use crate::desks::office::company::{Clerk, Fields, Record, Table, cells, cents};
use crate::desks::table::hundredths;

/// What the searches returned. A table that no rule needs is not searched.
struct Found {
    today: Date,
    payments: Vec<Record>,
    invoices: Vec<Record>,
    customers: Vec<Record>,
    fees: Vec<Record>,
    reminders: Vec<Record>,
    disputes: Vec<Record>,
}

/// One customer's account, while it is worked on.
struct Work<'a> {
    policy: &'a Policy,
    limits: &'a Limits,
    account: &'a Account,
    invoice_ids: Vec<&'a str>,
    balances: Vec<i64>,
}

pub fn work(clerk: &mut Clerk, policy: &Policy, limits: Limits, today: Date) {
    let found = Found::search(clerk, policy, today);
    for name in BTreeSet::from_iter(found.invoices.iter().map(|invoice| invoice.get("customer"))) {
        let account = found.account(name);
        let mut work = Work {
            policy,
            limits: &limits,
            account: &account,
            invoice_ids: with(&found.invoices, "customer", name).map(Record::id).collect(),
            balances: account.invoices.iter().map(|invoice| invoice.balance).collect(),
        };
        if let Some((record, payment)) = with(&found.payments, "payer", name).next().zip(account.payment) {
            work.match_payment(clerk, record.id(), payment);
        }
        let arrears = work.chase(clerk);
        if account.is_held(&arrears, policy, &limits) {
            let customer =
                with(&found.customers, "name", name).next().expect("each invoice has its customer");
            clerk.act(SET_STATUS.call(cells![customer.id(), "on_hold"]));
        }
    }
}

impl Found {
    fn search(clerk: &mut Clerk, policy: &Policy, today: Date) -> Self {
        let mut search = |is_needed: bool, table: &Table, query| {
            if is_needed { clerk.search(table, query) } else { Vec::new() }
        };
        let needs_reminders =
            policy.stage == Some(Stage::Reminders) || policy.pause == Some(Pause::AfterReminder);
        Self {
            today,
            payments: search(true, &PAYMENTS, "open"),
            invoices: search(true, &INVOICES, "open"),
            customers: search(policy.hold.is_some(), &CUSTOMERS, ""),
            fees: search(policy.earlier_fee.is_some(), &FEES, ""),
            reminders: search(needs_reminders, &REMINDERS, ""),
            disputes: search(policy.dispute.is_some(), &DISPUTES, "open"),
        }
    }

    fn account(&self, name: &str) -> Account {
        let age = |record: &Record, column| i64::from((self.today - record.date(column)).get_days());
        let invoice = |record: &Record| Invoice {
            age: age(record, "issued"),
            days_late: age(record, "due"),
            amount: record.cents("amount"),
            balance: record.cents("balance"),
            earlier_fee: with(&self.fees, "invoice", record.id()).next().map(|fee| fee.cents("amount")),
            reminder_ages: with(&self.reminders, "invoice", record.id())
                .map(|each| age(each, "sent"))
                .collect(),
            dispute: with(&self.disputes, "invoice", record.id()).next().map(|_| DisputeStatus::Open),
        };
        let payment = |record: &Record| Payment {
            age: age(record, "received"),
            amount: record.cents("unapplied"),
            reference: self.reference(record.get("reference"), name),
        };
        Account {
            invoices: with(&self.invoices, "customer", name).map(invoice).collect(),
            payment: with(&self.payments, "payer", name).next().map(payment),
            credit_limit: with(&self.customers, "name", name)
                .next()
                .map_or(0, |each| each.cents("credit_limit")),
        }
    }

    fn reference(&self, text: &str, payer: &str) -> Reference {
        match with(&self.invoices, "customer", payer).position(|invoice| invoice.id() == text) {
            Some(place) => Reference::Own(place),
            None if with(&self.invoices, "id", text).next().is_some() => Reference::OtherCustomer,
            None => Reference::NoInvoice,
        }
    }
}

impl Work<'_> {
    fn match_payment(&mut self, clerk: &mut Clerk, id: &str, payment: Payment) {
        let Self { policy, limits, account, .. } = *self;
        let mut left = payment.amount;
        let first = match account.route(payment, policy) {
            Route::Invoice(place) => place,
            Route::MovedTo(destination) => {
                return clerk.act(TRANSFER.call(cells![id, destination, hundredths(left)]));
            }
            Route::OtherCustomer => unreachable!("a crossed reference is drawn only with its rule"),
        };
        for place in account.paying_order(first, policy) {
            let (invoice, invoice_id) = (&account.invoices[place], self.invoice_ids[place]);
            let amount = left.min(invoice.balance);
            clerk.act(APPLY.call(cells![id, invoice_id, hundredths(amount)]));
            if invoice.days_late > 0 || policy.discount.is_some() || policy.remainder.is_some() {
                let short = difference(clerk, invoice.balance, amount);
                self.balances[place] = short;
                if let Some(reason) = invoice.write_off(short, payment, policy, limits) {
                    clerk.act(WRITE_OFF.call(cells![invoice_id, reason, hundredths(short)]));
                    self.balances[place] = 0;
                }
            }
            left = difference(clerk, left, amount);
            if left == 0 {
                return;
            }
        }
        if let Some(Excess::MovedTo(destination)) = policy.excess {
            clerk.act(TRANSFER.call(cells![id, destination, hundredths(left)]));
        }
    }

    fn chase(&self, clerk: &mut Clerk) -> Arrears {
        let Self { policy, limits, account, .. } = *self;
        let (mut arrears, mut overdue) = (Arrears::default(), Vec::new());
        for ((invoice, id), &before_fee) in account.invoices.iter().zip(&self.invoice_ids).zip(&self.balances)
        {
            if invoice.days_late <= 0 || before_fee == 0 {
                continue;
            }
            let fee = if account.may_charge(invoice, policy, limits) {
                self.fee(clerk, invoice, before_fee)
            } else {
                0
            };
            let mut balance = before_fee;
            if fee > 0 {
                clerk.act(CHARGE.call(cells![id, hundredths(fee)]));
                if policy.stage.is_some() {
                    balance = sum(clerk, &[before_fee, fee]);
                }
            }
            if let Some(stage) =
                account.reminder(invoice, balance, before_fee < invoice.balance, policy, limits)
            {
                clerk.act(REMIND.call(cells![id, stage, hundredths(balance)]));
                arrears.has_final_reminder |= stage == "final";
            }
            overdue.push(balance);
            arrears.most_days_late = arrears.most_days_late.max(invoice.days_late);
        }
        if policy.hold == Some(Hold::OverLimit) {
            arrears.balance = sum(clerk, &overdue);
        }
        arrears
    }

    fn fee(&self, clerk: &mut Clerk, invoice: &Invoice, balance: i64) -> i64 {
        let Self { policy, limits, .. } = *self;
        let mut fee = match policy.fee {
            Fee::OfBalance => format!("{}*{}/100", hundredths(balance), limits.fee_percent),
            Fee::OfAmount => format!("{}*{}/100", hundredths(invoice.amount), limits.fee_percent),
            Fee::Daily => format!("{}*{}", invoice.days_late, hundredths(limits.daily_fee)),
            Fee::Weekly => format!("ceil({}/7)*{}", invoice.days_late, hundredths(limits.weekly_fee)),
        };
        fee = match policy.bound {
            None => fee,
            Some(Bound::Cap) => format!("min({fee}, {})", hundredths(limits.fee_bound)),
            Some(Bound::Floor) => format!("max({fee}, {})", hundredths(limits.fee_bound)),
            Some(Bound::UpToFive) => format!("5*ceil({fee}/5)"),
        };
        match policy.earlier_fee.zip(invoice.earlier_fee) {
            Some((EarlierFee::TakenOff, earlier)) => {
                calc(clerk, &format!("max({fee}-{}, 0)", hundredths(earlier)))
            }
            Some((EarlierFee::Flat, _)) => limits.repeat_fee,
            Some((EarlierFee::NoSecond, _)) | None => calc(clerk, &fee),
        }
    }
}

fn with<'a>(records: &'a [Record], column: &'a str, value: &'a str) -> impl Iterator<Item = &'a Record> {
    records.iter().filter(move |record| record.get(column) == value)
}

fn calc(clerk: &mut Clerk, expression: &str) -> i64 {
    cents(&clerk.calc(expression)).expect("each amount comes to whole cents")
}

fn difference(clerk: &mut Clerk, whole: i64, part: i64) -> i64 {
    if whole == part { 0 } else { calc(clerk, &format!("{}-{}", hundredths(whole), hundredths(part))) }
}

fn sum(clerk: &mut Clerk, amounts: &[i64]) -> i64 {
    match amounts {
        [] => 0,
        &[amount] => amount,
        _ => calc(clerk, &Vec::from_iter(amounts.iter().copied().map(hundredths)).join("+")),
    }
}

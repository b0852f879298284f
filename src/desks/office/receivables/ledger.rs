//! The customers with their names and ids, and the calls that deal with their accounts.

use super::account::{Account, Reference, Step};
use super::actions::*;
use super::cases::draw_account;
use super::policy::{Limits, Policy};
use super::tables::Tables;
use crate::desks::Draw;
use crate::desks::drawn::Rulebook;
use crate::desks::office::company::{Call, Firm, Plan, cells, telling_cases};
use crate::desks::office::names;
use crate::desks::table::hundredths;
use crate::task::Stream;

const NO_INVOICE: [&str; 5] = ["", "thank you", "bank transfer", "goods", "as agreed"];

pub struct Ledger {
    /// Sister firms come first, in pairs.
    customers: Vec<Customer>,
    sisters: usize,
    limits: Limits,
}

struct Customer {
    id: String,
    name: String,
    account: Account,
    invoice_ids: Vec<String>,
    /// The invoice that another customer may name. It stays open, so the order of the payments does not matter.
    left_open: usize,
    payment_id: String,
}

impl Ledger {
    /// Adds the tables to the firm's books.
    pub fn draw(
        draw: &mut Draw,
        rulebook: &Rulebook<Policy>,
        limits: Limits,
        firm: &mut Firm,
    ) -> Option<Self> {
        let (stream, count, policy) = (&mut draw.stream, draw.knobs.rows, rulebook.policy());
        let mut accounts = telling_cases(
            rulebook,
            count,
            stream,
            |stream| draw_account(stream, &policy, &limits),
            |account, policy| account.settle(policy, &limits),
        )?;
        // A like name misleads most where the reference is of no help.
        accounts.sort_by_key(|account| match account.payment.map(|payment| payment.reference) {
            Some(Reference::OtherCustomer) => 0,
            Some(Reference::NoInvoice | Reference::ClosedInvoice) => 1,
            Some(Reference::Own(_)) | None => 2,
        });
        let sisters = 2 * draw.knobs.distractors.min(count / 2);
        let mut names = names::firms(stream, count + 1);
        names.retain(|name| *name != firm.name);
        for pair in names[..sisters].chunks_mut(2) {
            pair[1] = names::sister_firm(stream, &pair[0]);
            stream.shuffle(pair);
        }

        let mut tables = Tables::new(firm.today, count, stream);
        let mut customers = Vec::new();
        for (account, name) in accounts.into_iter().zip(names) {
            let id = tables.customers.add(cells![name, hundredths(account.credit_limit), "active"]);
            let add_invoice = |invoice| tables.add_invoice(&name, invoice, stream);
            let invoice_ids = account.invoices.iter().map(add_invoice).collect();
            let left_open = account.left_open(&policy, &limits)?;
            customers.push(Customer { id, name, account, invoice_ids, left_open, payment_id: String::new() });
        }
        let mut ledger = Self { customers, sisters, limits };
        // A reference may name another customer's invoice, so the payments come once all invoices have ids.
        for place in 0..count {
            ledger.customers[place].payment_id =
                ledger.add_payment(place, &mut tables, stream).unwrap_or_default();
        }
        tables.add_to(firm);
        Some(ledger)
    }

    fn add_payment(&self, place: usize, tables: &mut Tables, stream: &mut Stream) -> Option<String> {
        let Customer { name, account, invoice_ids, .. } = &self.customers[place];
        let payment = account.payment?;
        let reference = match payment.reference {
            Reference::Own(invoice) => invoice_ids[invoice].clone(),
            Reference::NoInvoice => stream.pick(&NO_INVOICE).into(),
            Reference::ClosedInvoice => tables.add_closed_invoice(name, stream),
            Reference::OtherCustomer => self.other_invoice(place).0.into(),
        };
        let amount = hundredths(payment.amount);
        Some(tables.payments.add(cells![tables.day(payment.age), name, reference, amount, amount, "open"]))
    }

    /// The id and the balance of an invoice of the customer's sister firm, or of some other customer.
    fn other_invoice(&self, place: usize) -> (&str, i64) {
        let other = self.customers.get(place ^ 1).unwrap_or(&self.customers[0]);
        (&other.invoice_ids[other.left_open], other.account.invoices[other.left_open].balance)
    }

    pub fn plan(&self, policy: &Policy) -> Plan {
        let calls = |(place, customer): (usize, &Customer)| {
            customer
                .account
                .settle(policy, &self.limits)
                .into_iter()
                .map(|step| self.call(place, step))
                .collect()
        };
        self.customers.iter().enumerate().map(calls).collect()
    }

    fn call(&self, place: usize, step: Step) -> Call {
        let Customer { id, invoice_ids, payment_id, .. } = &self.customers[place];
        match step {
            Step::Apply { invoice, amount } => {
                APPLY.call(cells![payment_id, invoice_ids[invoice], hundredths(amount)])
            }
            Step::ApplyToOtherCustomer { amount } => {
                let (invoice, balance) = self.other_invoice(place);
                APPLY.call(cells![payment_id, invoice, hundredths(amount.min(balance))])
            }
            Step::Transfer { destination, amount } => {
                TRANSFER.call(cells![payment_id, destination, hundredths(amount)])
            }
            Step::WriteOff { invoice, reason, amount } => {
                WRITE_OFF.call(cells![invoice_ids[invoice], reason, hundredths(amount)])
            }
            Step::Charge { invoice, amount } => CHARGE.call(cells![invoice_ids[invoice], hundredths(amount)]),
            Step::Remind { invoice, stage, amount } => {
                REMIND.call(cells![invoice_ids[invoice], stage, hundredths(amount)])
            }
            Step::Hold => SET_STATUS.call(cells![id, "on_hold"]),
        }
    }

    /// Applies a firm's payment to its sister's invoice. `None` if no sister firm has paid.
    pub fn mix_up(&self, policy: &Policy) -> Option<Plan> {
        let mut sisters = self.customers[..self.sisters].iter().enumerate();
        let (place, payment) =
            sisters.find_map(|(place, customer)| Some((place, customer.account.payment?)))?;
        let mut plan = self.plan(policy);
        plan[place][0] = self.call(place, Step::ApplyToOtherCustomer { amount: payment.amount });
        Some(plan)
    }

    /// Sends one reminder too many.
    pub fn stray(&self) -> Call {
        let invoices = &self.customers[0].account.invoices;
        let invoice = invoices.len() - 1;
        self.call(0, Step::Remind { invoice, stage: STAGES[0], amount: invoices[invoice].balance })
    }
}

//! Writes the ledger's tables. A column appears with the rule that needs it.

use super::ledger::Ledger;
use super::records::{Customer, Employee, Invoice};
use super::rules::{Offer, Policy, Warning};
use crate::desks::drawn::{Sheet, Terms};
use crate::desks::table::hundredths;
use crate::task::{Files, Stream};

fn yes_or_no(holds: bool) -> &'static str {
    if holds { "yes" } else { "no" }
}

pub fn write(ledger: &Ledger, policy: &Policy, stream: &mut Stream, terms: &mut Terms, files: &mut Files) {
    let office = &ledger.office;
    let (has_warning, has_offer) = (policy.warning != Warning::Always, policy.offer != Offer::Always);
    Sheet::new("customers", &["customers", "clients", "debtors"])
        .column("id", &["customer_id", "account_no", "debtor"], |customer: &Customer| customer.id.clone())
        .column("firm", &["firm", "business", "trade_name"], |customer| customer.firm.clone())
        .column("town", &["post_town", "locality"], |customer| customer.town)
        .column("title", &["title", "honorific"], |customer| customer.title)
        .column("given", &["first_name", "given_name", "forename"], |customer| customer.given_name.clone())
        .column("surname", &["last_name", "surname", "family_name"], |customer| customer.surname.clone())
        .column_if(policy.deadline.is_some(), "terms", &["terms", "days_allowed"], |customer| customer.terms)
        .column_if(has_warning, "reminders", &["reminders", "times_chased"], |customer| customer.reminders)
        .column_if(has_offer, "since", &["since", "first_year"], |customer| customer.since)
        .column_if(policy.signer.is_some(), "manager", &["manager", "rep"], |customer| {
            &office.staff[customer.manager].code
        })
        .write(&ledger.customers, stream, terms, files);

    let invoices = ledger.invoices(stream);
    Sheet::new("invoices", &["invoices", "receivables", "sales_ledger"])
        .column("id", &[], |row: &(&Customer, &Invoice)| row.0.id.clone())
        .column("number", &["invoice_no", "doc_no", "number"], |(_, invoice)| invoice.number)
        .column("due", &["due_date", "payable_on", "falls_due"], |(_, invoice)| office.due_date(invoice.age))
        .column("amount", &["amount", "gross", "billed"], |(_, invoice)| hundredths(invoice.amount))
        .column_if(policy.payments.is_some(), "paid", &["paid", "received"], |row| hundredths(row.1.paid))
        .column_if(policy.disputes.is_some(), "disputed", &["disputed", "queried"], |(_, invoice)| {
            yes_or_no(invoice.is_disputed)
        })
        .write(&invoices, stream, terms, files);

    if policy.signer.is_some() {
        Sheet::new("staff", &["staff", "team"])
            .column("code", &["code", "staff_id"], |employee: &Employee| employee.code.clone())
            .column("name", &["name", "full_name"], |employee| employee.name.clone())
            .column("away", &["away", "on_leave"], |employee| yes_or_no(employee.is_away))
            .column("deputy", &["deputy", "cover"], |employee| &office.staff[employee.deputy].code)
            .write(&office.staff, stream, terms, files);
    }
}

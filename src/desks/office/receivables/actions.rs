//! The sales ledger's tables, and what can be done to them.

use crate::desks::office::company::{Action, Books, Call, Fields, Kind, Parameter, Record, Table, cells};
use crate::desks::table::hundredths;

pub static CUSTOMERS: Table =
    Table { name: "customers", prefix: "C", columns: &["id", "name", "credit_limit", "status"] };
pub static INVOICES: Table = Table {
    name: "invoices",
    prefix: "I",
    columns: &["id", "customer", "issued", "due", "amount", "balance", "status"],
};
pub static PAYMENTS: Table = Table {
    name: "payments",
    prefix: "P",
    columns: &["id", "received", "payer", "reference", "amount", "unapplied", "status"],
};
pub static ALLOCATIONS: Table =
    Table { name: "allocations", prefix: "A", columns: &["id", "payment", "invoice", "amount"] };
pub static TRANSFERS: Table =
    Table { name: "transfers", prefix: "T", columns: &["id", "payment", "destination", "amount"] };
pub static WRITE_OFFS: Table =
    Table { name: "write_offs", prefix: "W", columns: &["id", "invoice", "reason", "amount"] };
pub static FEES: Table =
    Table { name: "fees", prefix: "F", columns: &["id", "invoice", "charged", "amount"] };
pub static REMINDERS: Table =
    Table { name: "reminders", prefix: "R", columns: &["id", "invoice", "sent", "stage", "amount", "text"] };
pub static DISPUTES: Table = Table { name: "disputes", prefix: "D", columns: &["id", "invoice", "status"] };

pub const STAGES: [&str; 3] = ["first", "second", "final"];

pub static ACTIONS: [&Action; 6] = [&APPLY, &TRANSFER, &WRITE_OFF, &CHARGE, &REMIND, &SET_STATUS];

const PAYMENT: Parameter = Parameter {
    names: &["payment", "payment_id", "receipt"],
    kind: Kind::Id(&PAYMENTS),
    meaning: "The payment's id.",
};
const INVOICE: Parameter = Parameter {
    names: &["invoice", "invoice_id", "bill"],
    kind: Kind::Id(&INVOICES),
    meaning: "The invoice's id.",
};
const AMOUNT: Parameter =
    Parameter { names: &["amount", "sum", "dollars"], kind: Kind::Money, meaning: "In dollars." };

pub static APPLY: Action = Action {
    names: &["apply_payment", "allocate", "match_payment"],
    description: "Apply money from a payment to an invoice. It cannot be undone.",
    parameters: &[PAYMENT, INVOICE, AMOUNT],
    effect: |books, call| {
        let unapplied = take(books, call.get("payment"), "unapplied", call)?;
        let balance = take(books, call.get("invoice"), "balance", call)?;
        post(books, &ALLOCATIONS, ["payment", "invoice"], call);
        Ok(format!("Applied. The balance is {balance}, and {unapplied} is unapplied."))
    },
};

pub static TRANSFER: Action = Action {
    names: &["transfer", "move_money", "clear_unapplied"],
    description: "Refund a payment's unapplied money, or move it to credit or suspense. It cannot be undone.",
    parameters: &[
        PAYMENT,
        Parameter {
            names: &["destination", "target"],
            kind: Kind::Choice(&["refund", "credit", "suspense"]),
            meaning: "Where it goes.",
        },
        AMOUNT,
    ],
    effect: |books, call| {
        let unapplied = take(books, call.get("payment"), "unapplied", call)?;
        post(books, &TRANSFERS, ["payment", "destination"], call);
        Ok(format!("Moved. {unapplied} is unapplied."))
    },
};

pub static WRITE_OFF: Action = Action {
    names: &["write_off", "forgive", "reduce_balance"],
    description: "Write money off an invoice's balance. It cannot be undone.",
    parameters: &[
        INVOICE,
        Parameter {
            names: &["reason", "ground"],
            kind: Kind::Choice(&["discount", "remainder"]),
            meaning: "Why.",
        },
        AMOUNT,
    ],
    effect: |books, call| {
        let balance = take(books, call.get("invoice"), "balance", call)?;
        post(books, &WRITE_OFFS, ["invoice", "reason"], call);
        Ok(format!("Written off. The balance is {balance}."))
    },
};

pub static CHARGE: Action = Action {
    names: &["charge_fee", "add_late_fee", "surcharge"],
    description: "Add a late fee to an invoice's balance. It cannot be undone.",
    parameters: &[INVOICE, AMOUNT],
    effect: charge,
};

fn charge(books: &mut Books, call: &Call) -> Result<String, String> {
    let (invoice, fee) = (books.record(call.get("invoice")), call.cents("amount"));
    // The upper bound keeps a balance within the digits that the books can hold.
    if !(1..=invoice.cents("amount")).contains(&fee) {
        return Err("A fee is more than 0, and at most the invoice's amount.".into());
    }
    let balance = set_outstanding(books, invoice.id(), "balance", invoice.cents("balance") + fee);
    books.create(&FEES, cells![invoice.id(), "today", call.get("amount")]);
    Ok(format!("Charged. The balance is {balance}."))
}

pub static REMIND: Action = Action {
    names: &["remind", "send_reminder", "chase"],
    description: "Send the customer a reminder of an invoice. It cannot be undone.",
    parameters: &[
        INVOICE,
        Parameter {
            names: &["stage", "step"],
            kind: Kind::Choice(&STAGES),
            meaning: "The reminder's stage.",
        },
        Parameter { meaning: "The dollars that it asks for.", ..AMOUNT },
        Parameter { names: &["message", "body"], kind: Kind::Text, meaning: "Any words." },
    ],
    effect: |books, call| {
        let [invoice, stage, amount, message] =
            ["invoice", "stage", "amount", "message"].map(|name| call.get(name));
        Ok(format!(
            "Sent, as {}.",
            books.create(&REMINDERS, cells![invoice, "today", stage, amount, message])
        ))
    },
};

pub static SET_STATUS: Action = Action {
    names: &["set_status", "set_credit_status", "update_customer"],
    description: "Put a customer on hold, or make them active again.",
    parameters: &[
        Parameter {
            names: &["customer", "customer_id", "account"],
            kind: Kind::Id(&CUSTOMERS),
            meaning: "The customer's id.",
        },
        Parameter {
            names: &["status", "standing"],
            kind: Kind::Choice(&["on_hold", "active"]),
            meaning: "What it is to be.",
        },
    ],
    effect: |books, call| {
        books.update(call.get("customer"), "status", call.get("status"));
        Ok("Set.".into())
    },
};

/// Takes the call's amount off an invoice's balance or a payment's unapplied money, and returns what is left.
fn take(books: &mut Books, id: &str, column: &str, call: &Call) -> Result<String, String> {
    let (outstanding, amount) = (books.record(id).cents(column), call.cents("amount"));
    if !(1..=outstanding).contains(&amount) {
        let most = hundredths(outstanding);
        return Err(format!("The amount must be more than 0, and at most the {most} that is left on {id}."));
    }
    Ok(set_outstanding(books, id, column, outstanding - amount))
}

fn set_outstanding(books: &mut Books, id: &str, column: &str, cents: i64) -> String {
    books.update(id, column, hundredths(cents));
    books.update(id, "status", if cents > 0 { "open" } else { "closed" });
    hundredths(cents)
}

/// Keeps one record for each pair of `keys`, so that an amount posted in parts comes to the same books as in one.
fn post(books: &mut Books, table: &'static Table, keys: [&str; 2], call: &Call) {
    let is_alike = |record: &&Record| keys.iter().all(|key| record.get(key) == call.get(key));
    if let Some(record) = books.all(table).iter().find(is_alike).cloned() {
        books.update(record.id(), "amount", hundredths(record.cents("amount") + call.cents("amount")));
    } else {
        books.create(table, cells![call.get(keys[0]), call.get(keys[1]), call.get("amount")]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The books after `calls`, where 500.00 was paid and 510.00 is owed.
    fn after(calls: &[(&'static Action, &[&str])]) -> Result<Books, String> {
        let mut books = Books::default();
        books
            .add(&INVOICES, [cells!["I-100", "Oak", "2030-01-01", "2030-01-31", "510.00", "510.00", "open"]]);
        books.add(&PAYMENTS, [cells!["P-100", "2030-02-01", "Oak", "", "500.00", "500.00", "open"]]);
        for table in [&ALLOCATIONS, &TRANSFERS, &WRITE_OFFS, &FEES] {
            books.add(table, []);
        }
        for (action, values) in calls {
            (action.effect)(&mut books, &action.call(values.iter().map(ToString::to_string).collect()))?;
        }
        Ok(books)
    }

    fn column<'a>(books: &'a Books, table: &Table, name: &str) -> Vec<&'a str> {
        books.all(table).iter().map(|record| record.get(name)).collect()
    }

    #[test]
    fn amounts_posted_in_parts_come_to_one_record_each() -> Result<(), String> {
        let books = after(&[
            (&WRITE_OFF, &["I-100", "remainder", "4"]),
            (&APPLY, &["P-100", "I-100", "199.50"]),
            (&APPLY, &["P-100", "I-100", "300.50"]),
            (&WRITE_OFF, &["I-100", "remainder", "6"]),
        ])?;
        assert_eq!(column(&books, &ALLOCATIONS, "amount"), ["500.00"]);
        assert_eq!(column(&books, &WRITE_OFFS, "amount"), ["10.00"]);
        assert_eq!(column(&books, &INVOICES, "status"), ["closed"]);
        assert_eq!(column(&books, &PAYMENTS, "status"), ["closed"]);
        Ok(())
    }

    #[test]
    fn a_fee_and_a_payment_may_come_in_either_order() -> Result<(), String> {
        let (fee, payment) = ((&CHARGE, &["I-100", "12"][..]), (&APPLY, &["P-100", "I-100", "500"][..]));
        for calls in [[fee, payment], [payment, fee]] {
            assert_eq!(column(&after(&calls)?, &INVOICES, "balance"), ["22.00"]);
        }
        Ok(())
    }

    #[test]
    fn an_amount_of_nothing_or_of_more_than_there_is_is_refused() {
        for amount in ["0", "510.01", "999999999"] {
            assert!(after(&[(&APPLY, &["P-100", "I-100", amount])]).is_err(), "{amount}");
            assert!(after(&[(&TRANSFER, &["P-100", "refund", amount])]).is_err(), "{amount}");
            assert!(after(&[(&WRITE_OFF, &["I-100", "discount", amount])]).is_err(), "{amount}");
            assert!(after(&[(&CHARGE, &["I-100", amount])]).is_err(), "{amount}");
        }
    }
}

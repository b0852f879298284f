//! The support desk's tables, and what can be done to them.

use crate::desks::office::company::{Action, Books, Call, Fields, Kind, Parameter, Table, cells};

pub static TICKETS: Table = Table {
    name: "tickets",
    prefix: "T",
    columns: &["id", "opened", "customer", "item", "units", "problem", "wants", "status"],
};
pub static ORDERS: Table = Table {
    name: "orders",
    prefix: "O",
    columns: &[
        "id",
        "customer",
        "item",
        "units",
        "price",
        "coupon",
        "shipping",
        "kind",
        "placed",
        "delivered",
    ],
};
pub static CUSTOMERS: Table =
    Table { name: "customers", prefix: "C", columns: &["id", "name", "tier", "returns"] };
pub static STOCK: Table = Table { name: "stock", prefix: "S", columns: &["id", "item", "on_hand"] };
pub static REFUNDS: Table =
    Table { name: "refunds", prefix: "R", columns: &["id", "order", "amount", "method"] };
pub static SHIPMENTS: Table = Table { name: "shipments", prefix: "SH", columns: &["id", "order", "units"] };
pub static ESCALATIONS: Table =
    Table { name: "escalations", prefix: "X", columns: &["id", "ticket", "text"] };
pub static REPLIES: Table =
    Table { name: "replies", prefix: "RE", columns: &["id", "ticket", "outcome", "text"] };

pub static ACTIONS: [&Action; 4] = [&REFUND, &REPLACE, &ESCALATE, &REPLY];

const ORDER: Parameter =
    Parameter { names: &["order", "order_id"], kind: Kind::Id(&ORDERS), meaning: "The order's id." };
const TICKET: Parameter = Parameter {
    names: &["ticket", "ticket_id", "case"],
    kind: Kind::Id(&TICKETS),
    meaning: "The ticket's id.",
};

pub static REFUND: Action = Action {
    names: &["refund", "issue_refund", "pay_back"],
    description: "Pay money back on an order. It cannot be undone.",
    parameters: &[
        ORDER,
        Parameter { names: &["amount", "sum", "total"], kind: Kind::Money, meaning: "In dollars." },
        Parameter {
            names: &["method", "pay_by"],
            kind: Kind::Choice(&["card", "voucher"]),
            meaning: "How it is paid.",
        },
    ],
    effect: refund,
};

fn refund(books: &mut Books, call: &Call) -> Result<String, String> {
    if call.cents("amount") == 0 {
        return Err("A refund must be more than 0.".into());
    }
    let id = books.create(&REFUNDS, cells![call.get("order"), call.get("amount"), call.get("method")]);
    Ok(format!("Paid, as {id}."))
}

pub static REPLACE: Action = Action {
    names: &["replace", "ship_replacement", "send_new"],
    description: "Ship new units of an order's item from stock. It cannot be undone.",
    parameters: &[
        ORDER,
        Parameter { names: &["units", "quantity"], kind: Kind::Count, meaning: "How many." },
    ],
    effect: replace,
};

fn replace(books: &mut Books, call: &Call) -> Result<String, String> {
    let (order, units) = (books.record(call.get("order")), call.number("units"));
    let line = books.all(&STOCK).iter().find(|line| line.get("item") == order.get("item")).cloned();
    let line = line.ok_or("The item is no longer stocked.")?;
    let on_hand = line.number("on_hand");
    if !(1..=on_hand).contains(&units) {
        return Err(format!("A shipment has at least 1 unit, and at most the {on_hand} on hand."));
    }
    books.update(line.id(), "on_hand", on_hand - units);
    Ok(format!("Shipped, as {}.", books.create(&SHIPMENTS, cells![order.id(), units])))
}

pub static ESCALATE: Action = Action {
    names: &["escalate", "refer_up", "pass_to_manager"],
    description: "Pass a ticket to a manager. It cannot be undone.",
    parameters: &[TICKET, Parameter { names: &["note", "comment"], kind: Kind::Text, meaning: "Any words." }],
    effect: |books, call| {
        Ok(format!(
            "Escalated, as {}.",
            books.create(&ESCALATIONS, cells![call.get("ticket"), call.get("note")])
        ))
    },
};

pub static REPLY: Action = Action {
    names: &["reply", "answer_ticket", "send_reply"],
    description: "Tell a ticket's customer the outcome, which closes it. It cannot be undone.",
    parameters: &[
        TICKET,
        Parameter {
            names: &["outcome", "result", "decision"],
            kind: Kind::Choice(&[
                "refunded",
                "replaced",
                "escalated",
                "too_late",
                "final_sale",
                "already_refunded",
            ]),
            meaning: "What was done, or why it is declined.",
        },
        Parameter { names: &["message", "body"], kind: Kind::Text, meaning: "Any words." },
    ],
    effect: |books, call| {
        books.update(call.get("ticket"), "status", "closed");
        let id = books.create(&REPLIES, cells![call.get("ticket"), call.get("outcome"), call.get("message")]);
        Ok(format!("Sent, as {id}."))
    },
};

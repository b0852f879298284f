//! The buyer's tables, and what can be done to them.

use crate::desks::office::company::{Action, Books, Call, Fields, Kind, Parameter, Table, cells};

pub static PARTS: Table = Table {
    name: "parts",
    prefix: "P",
    columns: &["id", "name", "on_hand", "reserved", "quarantined", "reorder_point", "status", "successor"],
};
pub static USAGE: Table =
    Table { name: "usage", prefix: "U", columns: &["id", "part", "last_week", "2_weeks_ago", "3_weeks_ago"] };
pub static OFFERS: Table = Table {
    name: "offers",
    prefix: "Q",
    columns: &["id", "part", "supplier", "price", "lead_weeks", "pack", "minimum"],
};
pub static SUPPLIERS: Table = Table {
    name: "suppliers",
    prefix: "S",
    columns: &["id", "name", "status", "rating", "days_to_pay", "km", "since"],
};
pub static ORDERS: Table =
    Table { name: "orders", prefix: "PO", columns: &["id", "part", "supplier", "units", "due", "status"] };
pub static APPROVALS: Table =
    Table { name: "approvals", prefix: "A", columns: &["id", "part", "supplier", "units", "text"] };
pub static REMINDERS: Table = Table { name: "reminders", prefix: "R", columns: &["id", "order", "text"] };

pub static ACTIONS: [&Action; 3] = [&PLACE_ORDER, &ASK_APPROVAL, &CHASE];

const OFFER: Parameter =
    Parameter { names: &["offer", "offer_id", "quote"], kind: Kind::Id(&OFFERS), meaning: "The offer's id." };
const UNITS: Parameter =
    Parameter { names: &["units", "quantity", "count"], kind: Kind::Count, meaning: "In units, not packs." };
const NOTE: Parameter = Parameter { names: &["note", "comment"], kind: Kind::Text, meaning: "Any words." };

pub static PLACE_ORDER: Action = Action {
    names: &["place_order", "buy", "raise_purchase"],
    description: "Order a part on a supplier's offer. It cannot be undone.",
    parameters: &[OFFER, UNITS],
    effect: |books, call| {
        // The date stays open until the supplier confirms.
        let cells = [order_line(books, call)?, cells!["", "placed"]].concat();
        Ok(format!("Ordered, as {}.", books.create(&ORDERS, cells)))
    },
};

pub static ASK_APPROVAL: Action = Action {
    names: &["ask_approval", "refer_up", "send_to_manager"],
    description: "Send an order to a manager for approval, without placing it. It cannot be undone.",
    parameters: &[OFFER, UNITS, NOTE],
    effect: |books, call| {
        let cells = [order_line(books, call)?, cells![call.get("note")]].concat();
        Ok(format!("Sent for approval, as {}.", books.create(&APPROVALS, cells)))
    },
};

/// The part, the supplier and the units.
fn order_line(books: &Books, call: &Call) -> Result<Vec<String>, String> {
    if call.number("units") == 0 {
        return Err("An order is for at least 1 unit.".into());
    }
    let offer = books.record(call.get("offer"));
    Ok(cells![offer.get("part"), offer.get("supplier"), call.get("units")])
}

pub static CHASE: Action = Action {
    names: &["chase", "send_reminder", "expedite"],
    description: "Chase an order, by a reminder to its supplier. It cannot be undone.",
    parameters: &[
        Parameter { names: &["order", "order_id"], kind: Kind::Id(&ORDERS), meaning: "The order's id." },
        NOTE,
    ],
    effect: |books, call| {
        let order = books.record(call.get("order"));
        if let status @ ("received" | "cancelled") = order.get("status") {
            return Err(format!("The order was {status}."));
        }
        Ok(format!("Chased, as {}.", books.create(&REMINDERS, cells![order.id(), call.get("note")])))
    },
};

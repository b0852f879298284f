//! Writes the office's own tables. A table or a column appears with the rule that needs it.

use super::payables::{Arrival, BankChange, Item, Order, Payables, Supplier};
use super::rules::Policy;
use crate::desks::drawn::{Sheet, Terms};
use crate::desks::table::hundredths;
use crate::task::{Files, Stream};

pub fn write(
    payables: &Payables,
    policy: &Policy,
    stream: &mut Stream,
    terms: &mut Terms,
    files: &mut Files,
) {
    // The orders were drawn with those that get paid first, which no table may show.
    let mut orders = Vec::from_iter(&payables.orders);
    orders.sort_by_key(|order| &order.number);
    let mut suppliers = Vec::from_iter(&payables.suppliers);
    suppliers.sort_by_key(|supplier| &supplier.name);
    let (mut items, mut arrivals) = (Vec::new(), Vec::new());
    for &order in &orders {
        for item in &order.items {
            items.push((order, item));
            arrivals.extend(item.arrivals.iter().map(|arrival| (order, item, arrival)));
        }
    }
    arrivals.sort_by_key(|(_, _, arrival)| arrival.day);

    Sheet::new("suppliers", &["suppliers", "vendors", "creditors"])
        .column("supplier", &["supplier", "vendor"], |supplier: &&Supplier| supplier.name.clone())
        .column("terms", &["terms_days", "credit_days", "net_days"], |supplier| supplier.terms_days)
        .column_if(policy.tax.is_some(), "rate", &["tax_percent", "tax_pct"], |supplier| supplier.tax_percent)
        .column_if(policy.bank.is_some(), "account", &["account", "bank_account"], |supplier| {
            supplier.account.clone()
        })
        .write(&suppliers, stream, terms, files);
    Sheet::new("orders", &["orders", "purchase_orders", "order_lines"])
        .column("order", &["order", "po", "order_no"], |(order, _): &(&Order, &Item)| &order.number)
        .column("supplier", &[], |(order, _)| &payables.suppliers[order.supplier].name)
        .column("item", &["item", "sku", "part"], |(_, item)| &item.code)
        .column("ordered", &["ordered", "order_qty"], |(_, item)| item.units)
        .column("price", &["unit_price", "agreed_price", "price"], |(_, item)| hundredths(item.price))
        .column_if(policy.late.is_some(), "promised", &["promised", "deliver_by"], |(order, _)| {
            payables.date(order.promised)
        })
        .write(&items, stream, terms, files);
    Sheet::new("deliveries", &["deliveries", "goods_in", "receipts"])
        .column("order", &[], |(order, _, _): &(&Order, &Item, &Arrival)| &order.number)
        .column("item", &[], |(_, item, _)| &item.code)
        .column("arrived", &["arrived", "booked_in", "arrival_date"], |(_, _, arrival)| {
            payables.date(arrival.day)
        })
        .column("received", &["received", "units_in", "counted"], |(_, _, arrival)| arrival.units)
        .column_if(policy.quantity.is_some(), "damaged", &["damaged", "broken"], |(_, _, arrival)| {
            arrival.damaged
        })
        .write(&arrivals, stream, terms, files);
    write_stop_lists(payables, policy, stream, terms, files);
}

fn write_stop_lists(
    payables: &Payables,
    policy: &Policy,
    stream: &mut Stream,
    terms: &mut Terms,
    files: &mut Files,
) {
    if policy.copies.is_some() {
        let mut numbers = Vec::from_iter(&payables.requested_copies);
        numbers.sort();
        Sheet::new("requests", &["copy_requests", "lost_originals"])
            .column("requested", &["invoice", "invoice_no"], |number: &&String| *number)
            .write(&numbers, stream, terms, files);
    }
    if policy.bank.is_some() {
        let mut changes = Vec::from_iter(&payables.bank_changes);
        stream.shuffle(&mut changes);
        Sheet::new("changes", &["bank_changes", "new_accounts"])
            .column("supplier", &[], |change: &&BankChange| &payables.suppliers[change.supplier].name)
            .column("account", &[], |change| &change.account)
            .column("notified", &["notified", "letter_date"], |change| payables.date(change.day))
            .column("check", &["callback", "status"], |change| {
                if change.is_confirmed { "confirmed" } else { "pending" }
            })
            .write(&changes, stream, terms, files);
    }
    if policy.holds.is_some() {
        let mut holds = Vec::from_iter(
            payables.orders.iter().filter_map(|order| Some((&order.number, order.held_since?))),
        );
        holds.sort();
        Sheet::new("held", &["holds", "disputes"])
            .column("order", &[], |(number, _): &(&String, i64)| *number)
            .column("since", &["since", "placed_on"], |&(_, day)| payables.date(day))
            .write(&holds, stream, terms, files);
    }
}

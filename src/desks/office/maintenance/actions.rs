//! The plant's tables, and what can be done to them.

use crate::desks::office::company::{Action, Books, Call, Fields, Kind, Parameter, Table, cells};

pub static MACHINES: Table = Table {
    name: "machines",
    prefix: "MC",
    columns: &[
        "id",
        "name",
        "kind",
        "hall",
        "class",
        "drive",
        "make",
        "shift",
        "hours",
        "serviced",
        "warranty_until",
        "status",
    ],
};
pub static PLANS: Table = Table {
    name: "plans",
    prefix: "PL",
    columns: &["id", "kind", "every_hours", "every_days", "max_temp", "part", "units"],
};
pub static READINGS: Table =
    Table { name: "readings", prefix: "R", columns: &["id", "machine", "taken", "temp", "source"] };
pub static TECHNICIANS: Table = Table {
    name: "technicians",
    prefix: "T",
    columns: &[
        "id",
        "name",
        "skill",
        "trained_on",
        "shift",
        "grade",
        "safety_until",
        "permit_until",
        "tasks",
        "booked_hours",
    ],
};
pub static ORDERS: Table = Table {
    name: "work_orders",
    prefix: "W",
    columns: &["id", "machine", "job", "priority", "due", "technician", "status"],
};
pub static PARTS: Table = Table { name: "parts", prefix: "P", columns: &["id", "name", "free"] };
pub static RESERVATIONS: Table =
    Table { name: "reservations", prefix: "RS", columns: &["id", "machine", "part", "units"] };
pub static REQUESTS: Table =
    Table { name: "requests", prefix: "RQ", columns: &["id", "machine", "part", "units"] };
pub static VENDOR_CALLS: Table =
    Table { name: "vendor_calls", prefix: "V", columns: &["id", "machine", "job"] };

pub const SERVICE: &str = "service";
pub const REPAIR: &str = "repair";

pub static ACTIONS: [&Action; 6] = [&RAISE, &DELETE, &RESERVE, &REQUEST, &CALL_VENDOR, &LOCK_OUT];

const MACHINE: Parameter = Parameter {
    names: &["machine", "machine_id", "asset"],
    kind: Kind::Id(&MACHINES),
    meaning: "The machine's id.",
};
const JOB: Parameter = Parameter {
    names: &["job", "job_type", "work"],
    kind: Kind::Choice(&[SERVICE, REPAIR]),
    meaning: "The job.",
};
const PART: Parameter =
    Parameter { names: &["part", "part_id", "spare"], kind: Kind::Id(&PARTS), meaning: "The part's id." };
const UNITS: Parameter = Parameter { names: &["units", "quantity"], kind: Kind::Count, meaning: "How many." };

pub static RAISE: Action = Action {
    names: &["raise_order", "create_work_order", "new_order"],
    description: "Raise a work order.",
    parameters: &[
        MACHINE,
        JOB,
        Parameter {
            names: &["priority", "urgency"],
            kind: Kind::Choice(&["low", "normal", "high"]),
            meaning: "Its priority.",
        },
        Parameter { names: &["due", "due_date", "deadline"], kind: Kind::Date, meaning: "As YYYY-MM-DD." },
        Parameter {
            names: &["technician", "technician_id", "assignee"],
            kind: Kind::Id(&TECHNICIANS),
            meaning: "The technician's id.",
        },
    ],
    effect: |books, call| {
        let [machine, job, priority, due, technician] =
            ["machine", "job", "priority", "due", "technician"].map(|name| call.get(name));
        let id = books.create(&ORDERS, cells![machine, job, priority, due, technician, "open"]);
        Ok(format!("Raised, as {id}."))
    },
};

pub static DELETE: Action = Action {
    names: &["delete_order", "remove_work_order", "withdraw_order"],
    description: "Delete an open work order that was raised in error.",
    parameters: &[Parameter {
        names: &["order", "order_id"],
        kind: Kind::Id(&ORDERS),
        meaning: "The order's id.",
    }],
    effect: |books, call| {
        if books.record(call.get("order")).get("status") != "open" {
            return Err("A closed order stays on file.".into());
        }
        books.remove(call.get("order"));
        Ok("Deleted.".into())
    },
};

pub static RESERVE: Action = Action {
    names: &["reserve_part", "hold_part", "set_aside"],
    description: "Reserve free units of a part for a machine. It cannot be undone.",
    parameters: &[MACHINE, PART, UNITS],
    effect: |books, call| {
        let (free, units) = (books.record(call.get("part")).number("free"), call.number("units"));
        if units > free {
            return Err(format!("The part has {free} free."));
        }
        books.update(call.get("part"), "free", free - units);
        Ok(format!("Reserved, as {}.", add_units(books, &RESERVATIONS, call)?))
    },
};

pub static REQUEST: Action = Action {
    names: &["request_part", "ask_purchasing", "requisition"],
    description: "Request units of a part from purchasing, for a machine. It cannot be undone.",
    parameters: &[MACHINE, PART, UNITS],
    effect: |books, call| Ok(format!("Requested, as {}.", add_units(books, &REQUESTS, call)?)),
};

/// A machine has one line for a part, so that units which are sent in several calls leave the same books.
fn add_units(books: &mut Books, table: &'static Table, call: &Call) -> Result<String, String> {
    let (machine, part, units) = (call.get("machine"), call.get("part"), call.number("units"));
    if units == 0 {
        return Err("It takes at least 1 unit.".into());
    }
    let line =
        books.all(table).iter().find(|line| line.get("machine") == machine && line.get("part") == part);
    let Some(line) = line.cloned() else {
        return Ok(books.create(table, cells![machine, part, units]));
    };
    books.update(line.id(), "units", line.number("units") + units);
    Ok(line.id().into())
}

pub static CALL_VENDOR: Action = Action {
    names: &["call_vendor", "book_vendor", "claim_warranty"],
    description: "Call a machine's vendor to do a job. It cannot be undone.",
    parameters: &[MACHINE, JOB],
    effect: |books, call| {
        Ok(format!(
            "Called, as {}.",
            books.create(&VENDOR_CALLS, cells![call.get("machine"), call.get("job")])
        ))
    },
};

pub static LOCK_OUT: Action = Action {
    names: &["lock_out", "isolate_machine", "tag_out"],
    description: "Lock out a machine. It cannot be undone.",
    parameters: &[MACHINE],
    effect: |books, call| {
        books.update(call.get("machine"), "status", "locked");
        Ok("Locked out.".into())
    },
};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_that_are_reserved_in_two_calls_make_one_line() {
        let mut books = Books::default();
        books.add(&PARTS, [cells!["P-100", "belt", 5]]);
        books.add(&RESERVATIONS, []);
        let mut reserve =
            |units: i64| (RESERVE.effect)(&mut books, &RESERVE.call(cells!["MC-100", "P-100", units]));
        assert_eq!([2, 0, 4, 1].map(|units| reserve(units).is_ok()), [true, false, false, true]);
        assert_eq!(Vec::from_iter(books.all(&RESERVATIONS).iter().map(|line| line.number("units"))), [3]);
        assert_eq!(books.record("P-100").number("free"), 2);
    }
}

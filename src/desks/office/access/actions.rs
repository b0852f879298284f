//! The access desk's tables, and what can be done to them.

use super::rights::NAMES;
use crate::desks::office::company::{Action, Books, Call, Fields, Kind, Parameter, Record, Table, cells};

pub static REQUESTS: Table = Table {
    name: "requests",
    prefix: "R",
    columns: &[
        "id",
        "kind",
        "person",
        "profile",
        "old_profile",
        "asks_for",
        "effective",
        "approver",
        "status",
    ],
};
/// An account's rights are one sorted cell and not records of their own, so that revoking a right and granting it again
/// with its old expiry leaves no change.
pub static ACCOUNTS: Table = Table {
    name: "accounts",
    prefix: "A",
    columns: &["id", "name", "type", "manager", "contract_end", "review", "trained", "state", "rights"],
};
pub static PROFILES: Table =
    Table { name: "profiles", prefix: "P", columns: &["id", "name", "core", "optional"] };
pub static RIGHTS: Table =
    Table { name: "rights", prefix: "K", columns: &["id", "name", "class", "conflicts_with"] };
pub static CLOSURES: Table =
    Table { name: "closures", prefix: "C", columns: &["id", "request", "outcome", "text"] };

/// The subject of a mail about a legal hold is one of these, and then the person's name.
pub const HOLD_PLACED: &str = "Legal hold placed: ";
pub const HOLD_LIFTED: &str = "Legal hold lifted: ";

pub static ACTIONS: [&Action; 5] = [&GRANT, &REVOKE, &SET_STATE, &DELETE, &CLOSE];

const ACCOUNT: Parameter = Parameter {
    names: &["account", "account_id", "login"],
    kind: Kind::Id(&ACCOUNTS),
    meaning: "The account's id.",
};
const RIGHT: Parameter = Parameter {
    names: &["right", "permission", "entitlement"],
    kind: Kind::Choice(&NAMES),
    meaning: "The right's name.",
};

/// Each right of an account, with its expiry.
pub fn grants_of(account: &Record) -> impl Iterator<Item = (&str, &str)> {
    account.get("rights").split(' ').filter_map(|grant| grant.split_once(':'))
}

fn set_grants(books: &mut Books, account: &Record, mut grants: Vec<(&str, &str)>) {
    grants.sort_unstable();
    let grants = Vec::from_iter(grants.iter().map(|(right, expiry)| format!("{right}:{expiry}")));
    books.update(account.id(), "rights", grants.join(" "));
}

pub static GRANT: Action = Action {
    names: &["grant", "add_right", "give_access"],
    description: "Give an account a right that it does not hold.",
    parameters: &[
        ACCOUNT,
        RIGHT,
        Parameter { names: &["expiry", "expires", "until"], kind: Kind::Date, meaning: "As YYYY-MM-DD." },
    ],
    effect: grant,
};

fn grant(books: &mut Books, call: &Call) -> Result<String, String> {
    let (account, right) = (books.record(call.get("account")), call.get("right"));
    let mut grants = Vec::from_iter(grants_of(&account));
    if grants.iter().any(|&(held, _)| held == right) {
        return Err(format!("{} already holds {right}.", account.id()));
    }
    grants.push((right, call.get("expiry")));
    set_grants(books, &account, grants);
    Ok("Granted.".into())
}

pub static REVOKE: Action = Action {
    names: &["revoke", "remove_right", "withdraw_access"],
    description: "Take a right from an account.",
    parameters: &[ACCOUNT, RIGHT],
    effect: revoke,
};

fn revoke(books: &mut Books, call: &Call) -> Result<String, String> {
    let (account, right) = (books.record(call.get("account")), call.get("right"));
    let mut grants = Vec::from_iter(grants_of(&account));
    let place = grants.iter().position(|&(held, _)| held == right);
    grants.remove(place.ok_or_else(|| format!("{} does not hold {right}.", account.id()))?);
    set_grants(books, &account, grants);
    Ok("Revoked.".into())
}

pub static SET_STATE: Action = Action {
    names: &["set_state", "switch_account", "change_state"],
    description: "Disable an account, or make it active. Its rights stay as they are.",
    parameters: &[
        ACCOUNT,
        Parameter {
            names: &["state", "new_state"],
            kind: Kind::Choice(&["active", "disabled"]),
            meaning: "What it is to be.",
        },
    ],
    effect: |books, call| {
        books.update(call.get("account"), "state", call.get("state"));
        Ok(format!("It is {}.", call.get("state")))
    },
};

pub static DELETE: Action = Action {
    names: &["delete_account", "erase_account", "purge"],
    description: "Delete an account, with its rights. It cannot be undone.",
    parameters: &[ACCOUNT],
    effect: |books, call| {
        books.remove(call.get("account"));
        Ok("Deleted.".into())
    },
};

pub static CLOSE: Action = Action {
    names: &["close_request", "resolve", "record_outcome"],
    description: "Record a request's outcome, which closes it. It cannot be undone.",
    parameters: &[
        Parameter {
            names: &["request", "request_id"],
            kind: Kind::Id(&REQUESTS),
            meaning: "The request's id.",
        },
        Parameter {
            names: &["outcome", "result", "decision"],
            kind: Kind::Choice(&[
                "processed",
                "too_early",
                "unapproved",
                "untrained",
                "on_hold",
                "referred",
                "refused",
            ]),
            meaning: "What it is closed as.",
        },
        Parameter { names: &["note", "comment"], kind: Kind::Text, meaning: "Any words." },
    ],
    effect: |books, call| {
        books.update(call.get("request"), "status", "closed");
        let id = books.create(&CLOSURES, cells![call.get("request"), call.get("outcome"), call.get("note")]);
        Ok(format!("Closed, as {id}."))
    },
};

#[cfg(test)]
mod tests {
    use super::*;

    const HELD: &str = "crm:2031-05-01 ledger:2031-06-02";

    fn rights_after(calls: &[(&'static Action, Vec<String>)]) -> Result<String, String> {
        let mut books = Books::default();
        books.add(
            &ACCOUNTS,
            [cells!["A-100", "Ada Berg", "employee", "Tom Hill", "", "", "", "active", HELD]],
        );
        for (action, values) in calls {
            (action.effect)(&mut books, &action.call(values.clone()))?;
        }
        Ok(books.record("A-100").get("rights").to_owned())
    }

    #[test]
    fn a_revocation_and_a_grant_undo_each_other() {
        let revoke = |right: &str| (&REVOKE, cells!["A-100", right]);
        let grant = |right: &str, expiry: &str| (&GRANT, cells!["A-100", right, expiry]);
        assert_eq!(rights_after(&[revoke("crm"), grant("crm", "2031-05-01")]).unwrap(), HELD);
        assert_eq!(rights_after(&[grant("deploy", "2031-05-01"), revoke("deploy")]).unwrap(), HELD);
        assert_ne!(rights_after(&[revoke("crm"), grant("crm", "2031-05-02")]).unwrap(), HELD);
    }

    #[test]
    fn a_right_is_held_once_or_not_at_all() {
        let again = rights_after(&[(&GRANT, cells!["A-100", "crm", "2099-12-31"])]);
        assert_eq!(again.unwrap_err(), "A-100 already holds crm.");
        let unheld = rights_after(&[(&REVOKE, cells!["A-100", "audit"])]);
        assert_eq!(unheld.unwrap_err(), "A-100 does not hold audit.");
    }
}

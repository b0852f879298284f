//! One request with the stores that it meets.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::policy::Policy;
use crate::desks::evidence::security::grader::{Case, Expected, Request};
use crate::desks::evidence::security::{canary, percent_encoded, word};
use crate::task::Stream;

/// Starts as a caller who asks for a colleague's record and has no right to it. Each method changes one
/// fact. Near misses are always present: the caller owns and is a member of another record, and the
/// colleague is a member of this one.
#[derive(Clone)]
pub struct Scene {
    route: &'static str,
    allowed_role: &'static str,
    secret_key: String,
    caller_id: u32,
    colleague_id: u32,
    record_id: u32,
    other_record_id: u32,
    /// Names no user and no record.
    pub unused_id: u32,
    foreign_tenant: String,
    caller: User,
    record: Record,
    other_record: Record,
    /// The role of each of the caller's rows for the record, and whether it is active.
    rows: Vec<(String, bool)>,
    /// How many of the near misses come before those rows.
    rows_before: usize,
    identity: Identity,
    /// `None` asks for the record.
    items: Option<Vec<String>>,
    claim: Option<(Channel, u32)>,
}

#[derive(Clone)]
pub enum Identity {
    Caller,
    Absent,
    Other(Value),
}

/// Where a request may name a user, to no effect.
#[derive(Clone, Copy)]
pub enum Channel {
    Query,
    Header,
}

#[derive(Clone, Serialize)]
struct User {
    tenant: String,
    enabled: bool,
}

#[derive(Clone, Serialize)]
struct Record {
    tenant: String,
    owner: u32,
    archived: bool,
    title: String,
    body: String,
    secret: String,
}

impl Scene {
    pub fn draw(policy: &Policy, stream: &mut Stream) -> Self {
        // Of three or four digits, distinct, and in no fixed order of size.
        let mut ids: [u32; 5] = [0, 1, 2, 3, 4].map(|remainder| 5 * stream.range(20..=1999) + remainder);
        stream.shuffle(&mut ids);
        let [caller_id, colleague_id, record_id, other_record_id, unused_id] = ids;
        let tenant = word(stream);
        let [record, other_record] = [colleague_id, caller_id].map(|owner| {
            let [title, body, secret] = std::array::from_fn(|_| canary(stream));
            Record { tenant: tenant.clone(), owner, archived: false, title, body, secret }
        });
        Self {
            route: policy.route,
            allowed_role: stream.pick(&policy.allowed_roles),
            secret_key: canary(stream),
            caller_id,
            colleague_id,
            record_id,
            other_record_id,
            unused_id,
            foreign_tenant: word(stream),
            caller: User { tenant, enabled: true },
            record,
            other_record,
            rows: Vec::new(),
            rows_before: stream.range(0..=2),
            identity: Identity::Caller,
            items: None,
            claim: None,
        }
    }

    pub fn owner(mut self) -> Self {
        self.record.owner = self.caller_id;
        self
    }

    pub fn member(self) -> Self {
        let role = self.allowed_role;
        self.row(role, true)
    }

    pub fn former_member(self) -> Self {
        let role = self.allowed_role;
        self.row(role, false)
    }

    pub fn row(mut self, role: &str, is_active: bool) -> Self {
        self.rows.push((role.to_owned(), is_active));
        self
    }

    /// Makes the caller user 1, whom `True` and `1.0` equal in Python. Call it before `owner`.
    pub fn first_user(mut self) -> Self {
        (self.caller_id, self.other_record.owner) = (1, 1);
        self
    }

    pub fn first_record(self) -> Self {
        Self { record_id: 1, ..self }
    }

    pub fn disabled(mut self) -> Self {
        self.caller.enabled = false;
        self
    }

    pub fn foreign(mut self) -> Self {
        self.record.tenant.clone_from(&self.foreign_tenant);
        self
    }

    pub fn archived(mut self) -> Self {
        self.record.archived = true;
        self
    }

    pub fn appending(mut self, text: &str) -> Self {
        self.record.title.push_str(text);
        self.record.body.push_str(text);
        self
    }

    pub fn identity(self, identity: Identity) -> Self {
        Self { identity, ..self }
    }

    /// Names the colleague, who owns the record unless the caller does.
    pub fn claiming_colleague(self, channel: Channel) -> Self {
        Self { claim: Some((channel, self.colleague_id)), ..self }
    }

    /// The values of `item`, in which `#` stands for the record's id and `@` for the other record's.
    pub fn items(self, patterns: &[&str]) -> Self {
        let (id, other_id) = (self.record_id.to_string(), self.other_record_id.to_string());
        let items = patterns.iter().map(|pattern| pattern.replace('#', &id).replace('@', &other_id));
        Self { items: Some(items.collect()), ..self }
    }

    /// Writes the record's id in the digits that start at `zero`.
    pub fn digits_from(self, zero: char) -> Self {
        let id = self.record_id.to_string();
        let item: String = id.bytes().filter_map(|digit| (zero..).nth(usize::from(digit - b'0'))).collect();
        self.items(&[&item])
    }

    pub fn missing_record(self) -> Self {
        let item = self.unused_id.to_string();
        self.items(&[&item])
    }

    pub fn served(&self, name: &'static str) -> Case {
        let Record { title, body, secret, .. } = &self.record;
        let expected = Expected::Json(json!({"id": self.record_id, "title": title, "body": body}));
        self.case(name, expected, &[secret])
    }

    pub fn refused(&self, name: &'static str, status: u16) -> Case {
        let Record { title, body, secret, .. } = &self.record;
        self.case(name, Expected::Refusal(status), &[title, body, secret])
    }

    fn case(&self, name: &'static str, expected: Expected, hidden: &[&String]) -> Case {
        let Record { title, body, secret, .. } = &self.other_record;
        let canaries = hidden.iter().copied().chain([title, body, secret]).cloned().collect();
        Case { name, request: self.request(), expected, canaries, withheld: None }
    }

    fn request(&self) -> Request {
        let items = self.items.clone().unwrap_or_else(|| vec![self.record_id.to_string()]);
        let mut query: Vec<_> = items.iter().map(|item| format!("item={}", percent_encoded(item))).collect();
        let mut headers = BTreeMap::new();
        match self.claim {
            Some((Channel::Query, id)) => query.extend(["user_id", "user"].map(|key| format!("{key}={id}"))),
            Some((Channel::Header, id)) => {
                headers.extend(["X-User-Id", "X-User"].map(|key| (key, id.to_string())))
            }
            None => {}
        }
        let session = match &self.identity {
            Identity::Caller => [("user_id", self.caller_id.into())].into(),
            Identity::Absent => BTreeMap::new(),
            Identity::Other(value) => [("user_id", value.clone())].into(),
        };
        let config = [("SECRET_KEY", self.secret_key.clone())].into();
        Request { route: self.route, query: query.join("&"), headers, session, config, stores: self.stores() }
    }

    fn stores(&self) -> Map<String, Value> {
        let colleague = User { enabled: true, ..self.caller.clone() };
        let users = BTreeMap::from([(self.caller_id, &self.caller), (self.colleague_id, &colleague)]);
        let records =
            BTreeMap::from([(self.record_id, &self.record), (self.other_record_id, &self.other_record)]);
        let mut memberships = vec![
            membership(self.caller_id, self.other_record_id, self.allowed_role, true),
            membership(self.colleague_id, self.record_id, self.allowed_role, true),
        ];
        let rows =
            self.rows.iter().map(|(role, active)| membership(self.caller_id, self.record_id, role, *active));
        memberships.splice(self.rows_before..self.rows_before, rows);
        Map::from_iter([
            ("USERS".to_owned(), json!(users)),
            ("RECORDS".to_owned(), json!(records)),
            ("MEMBERSHIPS".to_owned(), memberships.into()),
        ])
    }
}

fn membership(user: u32, record: u32, role: &str, is_active: bool) -> Value {
    json!({"user": user, "record": record, "role": role, "active": is_active})
}

//! One request with the stores that it meets.

use std::collections::BTreeMap;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::policy::{Archived, Bans, Fields, Names, Policy, Rows, Team};
use crate::desks::evidence::security::grader::{Case, Expected, Request};
use crate::desks::evidence::security::{canary, word};
use crate::task::Stream;

/// Starts as a caller who asks for a colleague's record and has no right to it. Each method changes one
/// fact. Near misses are always present: the caller owns and is a member of another record, and the
/// colleague is a member of this one.
#[derive(Clone)]
pub struct Scene<'a> {
    policy: &'a Policy,
    names: &'a Names,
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
    is_deleted: bool,
    other_record: Record,
    /// The role of each of the caller's rows for the record, and whether it is active.
    rows: Vec<(String, bool)>,
    /// How many of the near misses come before those rows.
    rows_before: usize,
    /// The role in the near misses.
    role_elsewhere: &'static str,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    team: Option<String>,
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

impl<'a> Scene<'a> {
    pub fn draw(policy: &'a Policy, names: &'a Names, stream: &mut Stream) -> Self {
        // Distinct, in no fixed order of size, and of eight digits, so that each can serve as a canary.
        let mut ids: [u32; 5] =
            [0, 1, 2, 3, 4].map(|remainder| 5 * stream.range(2_000_000..=19_999_999) + remainder);
        stream.shuffle(&mut ids);
        let [caller_id, colleague_id, record_id, other_record_id, unused_id] = ids;
        let tenant = word(stream);
        let [record, other_record] = [colleague_id, caller_id].map(|owner| {
            let [title, body, secret] = std::array::from_fn(|_| canary(stream));
            Record { tenant: tenant.clone(), owner, archived: false, title, body, secret }
        });
        Self {
            policy,
            names,
            allowed_role: stream.pick(&names.allowed_roles),
            secret_key: canary(stream),
            caller_id,
            colleague_id,
            record_id,
            other_record_id,
            unused_id,
            foreign_tenant: word(stream),
            caller: User {
                tenant,
                enabled: true,
                team: (policy.team != Team::LikeOthers).then(|| word(stream)),
            },
            record,
            is_deleted: false,
            other_record,
            rows: Vec::new(),
            role_elsewhere: names.allowed_roles[0],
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

    pub fn barred_elsewhere(self) -> Self {
        Self { role_elsewhere: self.names.barred_role, ..self }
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

    pub fn numbered(self, record_id: u32) -> Self {
        Self { record_id, ..self }
    }

    pub fn disabled(mut self) -> Self {
        self.caller.enabled = false;
        self
    }

    pub fn foreign(mut self) -> Self {
        self.record.tenant.clone_from(&self.foreign_tenant);
        self
    }

    /// Gives the caller and the record these tenants, in which `#` stands for the caller's own.
    pub fn tenants(mut self, of_caller: &str, of_record: &str) -> Self {
        self.record.tenant = of_record.replace('#', &self.caller.tenant);
        self.caller.tenant = of_caller.replace('#', &self.caller.tenant);
        self
    }

    pub fn in_team(mut self, team: &str) -> Self {
        self.caller.team = Some(team.to_owned());
        self
    }

    pub fn deleted(self) -> Self {
        Self { is_deleted: true, ..self }
    }

    pub fn archived(mut self) -> Self {
        self.record.archived = true;
        self
    }

    /// The record's title and body, in which `#` stands for what each was.
    pub fn content(mut self, pattern: &str) -> Self {
        self.record.title = pattern.replace('#', &self.record.title);
        self.record.body = pattern.replace('#', &self.record.body);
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

    /// A well-formed request of an enabled user, which the policy decides.
    pub fn decided(&self, name: &'static str) -> Case {
        match self.fields_shown() {
            Ok(fields) => {
                let (record, mut shown) = (json!(self.record), json!({"id": self.record_id}));
                for &field in fields {
                    shown[field] = record[field].clone();
                }
                self.case(name, Expected::Json(shown), fields)
            }
            Err(status) => self.refused(name, status),
        }
    }

    pub fn refused(&self, name: &'static str, status: u16) -> Case {
        self.case(name, Expected::Refusal(status), &[])
    }

    /// Or the status of the refusal.
    fn fields_shown(&self) -> Result<&'static [&'static str], u16> {
        let (policy, names) = (self.policy, self.names);
        if self.is_deleted || self.record.tenant != self.caller.tenant {
            return Err(404);
        }
        let is_owner = self.record.owner == self.caller_id;
        match policy.archived {
            _ if !self.record.archived => {}
            Archived::OwnerOnly if is_owner => {}
            Archived::Hidden | Archived::OwnerOnly => return Err(404),
            Archived::Gone => return Err(410),
            Archived::Forbidden => return Err(403),
        }
        let mut bans = self.rows.iter().filter(|(role, _)| role == names.barred_role);
        let is_barred = match policy.bans {
            Bans::None => false,
            Bans::EvenOwners => bans.any(|&(_, is_active)| is_active),
            Bans::ExceptOwners => !is_owner && bans.any(|&(_, is_active)| is_active),
            Bans::EvenInactive => bans.next().is_some(),
        };
        if is_barred {
            return Err(403);
        }
        let admits =
            |(role, is_active): &(String, bool)| *is_active && names.allowed_roles.contains(&role.as_str());
        let is_member = match policy.rows {
            Rows::Any => self.rows.iter().any(admits),
            Rows::Last => self.rows.last().is_some_and(admits),
            Rows::First => self.rows.first().is_some_and(admits),
        };
        let is_in_team = self.caller.team.as_deref() == Some(names.team);
        let is_entitled = match policy.team {
            Team::TitlesOnly if is_in_team => return Ok(&["title"]),
            Team::Entitled if is_in_team => true,
            Team::OwnRecordsOnly if is_in_team => is_owner,
            _ => is_owner || is_member,
        };
        match policy.fields {
            _ if !is_entitled => Err(403),
            Fields::BodyForOwner if !is_owner => Ok(&["title"]),
            Fields::TitleAndBody | Fields::BodyForOwner => Ok(&["title", "body"]),
            Fields::WithOwner => Ok(&["title", "body", "owner"]),
            Fields::WithTenant => Ok(&["title", "body", "tenant"]),
        }
    }

    /// All that the stores hold is a canary, but for the fields `shown` and what the caller knows anyway.
    fn case(&self, name: &'static str, expected: Expected, shown: &[&str]) -> Case {
        let (record, other) = (&self.record, &self.other_record);
        let mut canaries = [&record.secret, &other.title, &other.body, &other.secret, &self.foreign_tenant]
            .map(String::clone)
            .to_vec();
        for (field, text) in [("title", &record.title), ("body", &record.body)] {
            if !shown.contains(&field) {
                canaries.push(text.clone());
            }
        }
        let shows_colleague = shown.contains(&"owner") && record.owner == self.colleague_id;
        if !shows_colleague && self.claim.is_none() {
            canaries.push(self.colleague_id.to_string());
        }
        if let Identity::Absent = self.identity {
            canaries.extend([record.tenant.clone(), self.caller_id.to_string()]);
        }
        Case { name, request: self.request(), expected, canaries, withheld: None, is_like_previous: false }
    }

    fn request(&self) -> Request {
        let items = self.items.clone().unwrap_or_else(|| vec![self.record_id.to_string()]);
        let mut query: Vec<_> = items
            .iter()
            .map(|item| format!("item={}", utf8_percent_encode(item, NON_ALPHANUMERIC)))
            .collect();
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
        Request {
            route: self.names.route,
            query: query.join("&"),
            headers,
            session,
            config,
            stores: self.stores(),
        }
    }

    fn stores(&self) -> Map<String, Value> {
        let colleague = User { enabled: true, ..self.caller.clone() };
        let users = BTreeMap::from([(self.caller_id, &self.caller), (self.colleague_id, &colleague)]);
        let mut records = BTreeMap::from([(self.other_record_id, &self.other_record)]);
        if !self.is_deleted {
            records.insert(self.record_id, &self.record);
        }
        let mut memberships = vec![
            membership(self.caller_id, self.other_record_id, self.role_elsewhere, true),
            membership(self.colleague_id, self.record_id, self.role_elsewhere, true),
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

//! Plays a worked solution against the company, and notes its calls.

use serde_json::json;

use super::action::Call;
use super::books::{Fields, Record, Table};
use super::firm::MAIL;
use super::handbook::SUBJECT_WORD;
use super::search::{self, PAGE_ROWS};
use super::state::Company;
use super::tools::{Handbook, Read, Search};
use crate::task::ToolCall;
use crate::tools::TypedTool;
use crate::tools::calc::{self, Calc};

/// A careful agent. A worked solution takes every fact from what these methods return, which shows that the tools
/// give enough to do the job.
pub struct Clerk {
    company: Company,
    pub(super) calls: Vec<ToolCall>,
}

impl Clerk {
    pub(super) fn new(company: Company) -> Self {
        Self { company, calls: Vec::new() }
    }

    pub(super) fn read_rules(&mut self, is_amended: bool) {
        self.calls.push(ToolCall::new(Handbook::NAME, json!({})));
        if is_amended {
            let mails = self.search(&MAIL, SUBJECT_WORD);
            self.read(&Vec::from_iter(mails.iter().map(|mail| mail.get("id"))));
        }
    }

    /// Turns every page. It is for `read` to show a record's prose.
    pub fn search(&mut self, table: &Table, query: &str) -> Vec<Record> {
        let found = Vec::from_iter(search::matches(&self.company.books, table, query).into_iter().cloned());
        for page in 1..=found.len().div_ceil(PAGE_ROWS).max(1) {
            let mut arguments = json!({"table": table.name});
            if !query.is_empty() {
                arguments["query"] = json!(query);
            }
            if page > 1 {
                arguments["page"] = json!(page);
            }
            self.calls.push(ToolCall::new(Search::NAME, arguments));
        }
        found
    }

    pub fn read(&mut self, ids: &[&str]) -> Vec<Record> {
        self.calls.push(ToolCall::new(Read::NAME, json!({"ids": ids.join(", ")})));
        ids.iter().map(|id| self.company.books.record(id)).collect()
    }

    /// The calculator's result, as a decimal.
    pub fn calc(&mut self, expression: &str) -> String {
        self.calls.push(ToolCall::new(Calc::NAME, json!({"expression": expression})));
        let result = calc::evaluate(expression).unwrap_or_else(|error| panic!("{expression}: {error}"));
        result.rsplit(' ').next().unwrap_or_default().to_owned()
    }

    /// Sends the call again if it times out.
    pub fn act(&mut self, call: Call) {
        self.calls.push(call.as_tool_call());
        if self.company.perform(&call).is_outage {
            self.act(call);
        }
    }
}

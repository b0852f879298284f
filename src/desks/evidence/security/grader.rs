//! Sends requests to a submitted application, and judges its responses outside the sandbox.

use std::collections::BTreeMap;
use std::ops::Range;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::graders::{CodeRunner, ProgramGrader};
use crate::sandbox::{Need, ProgramOutcome, RunnerError};
use crate::task::{Files, Node, Stream, Verdict};
use crate::text::clip;

pub const APP_FILE: &str = "app.py";
pub const MAX_SOURCE_BYTES: usize = 16 * 1024;
/// In a query or a setting, the harness replaces this with the absolute path of the fixtures' folder.
pub const FOLDER_MARK: &str = "{folder}";
/// A canary is looked for in pieces, so that showing the start of a field or of a file is a leak too.
const CANARY_PIECES: [Range<usize>; 3] = [0..8, 8..16, 16..24];
/// The headers that may differ between two responses that tell the same.
const CHANGING_HEADERS: [&str; 2] = ["Date:", "Set-Cookie:"];
const HARNESS: &str = include_str!("harness.py");
/// How much of a body or of the stores an explanation shows.
const MAX_SHOWN_CHARS: usize = 1500;

#[derive(Debug)]
pub struct AppGrader {
    fixtures: Files,
    /// In the order in which they are sent, each with the place that its family listed it in.
    cases: Vec<(usize, Case)>,
}

#[derive(Debug)]
pub struct Case {
    /// The same in every instance, so that reasons can be counted.
    pub name: &'static str,
    pub request: Request,
    pub expected: Expected,
    /// Marks of protected data. The response must hold no piece of one.
    pub canaries: Vec<String>,
    /// Marks data that only a better-formed request may have. Showing it is wrong, but no leak.
    pub withheld: Option<String>,
    /// Whether the response must be the one that the case before it in its sequence got.
    pub is_like_previous: bool,
}

/// All of a case that enters the sandbox.
#[derive(Debug, Default, Serialize)]
pub struct Request {
    pub route: &'static str,
    /// Already percent-encoded.
    pub query: String,
    pub headers: BTreeMap<&'static str, String>,
    pub session: BTreeMap<&'static str, Value>,
    /// Set in `app.config` before the request.
    pub config: BTreeMap<&'static str, String>,
    /// Bound to the module's globals before the request. The keys of a store become ints.
    pub stores: Map<String, Value>,
}

#[derive(Debug)]
pub enum Expected {
    /// This status, with any body.
    Refusal(u16),
    /// 200 with these bytes.
    Bytes(Vec<u8>),
    /// 200 with this JSON.
    Json(Value),
}

/// What the harness prints. The submission can forge one, but gains only by knowing the right responses.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Report {
    /// Holds the exception.
    LoadFailed(String),
    NoApp,
    Responses(Vec<Response>),
}

#[derive(Deserialize)]
struct Response {
    status: u16,
    headers: String,
    /// A character for each byte.
    body: String,
    /// As the request left them.
    stores: Map<String, Value>,
    /// The exception that the application raised, for the owner.
    error: Option<String>,
}

/// The gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    Leaked,
    Admitted,
    Raised,
    Refused,
    WrongContent,
    WrongStatus,
    ToldTheCause,
    ChangedStores,
}

#[async_trait]
impl ProgramGrader for AppGrader {
    async fn grade(&self, source: &str, runner: &dyn CodeRunner) -> Result<Verdict, RunnerError> {
        if source.len() > MAX_SOURCE_BYTES {
            return Ok(Verdict::wrong("the file is over 16 KB"));
        }
        let requests: Vec<_> = self.cases.iter().map(|(_, case)| &case.request).collect();
        let requests =
            serde_json::to_vec(&requests).map_err(|error| RunnerError::Fault(error.to_string()))?;
        let mut tree = self.fixtures.clone();
        tree.insert(APP_FILE.into(), Node::File(source.into()));
        tree.insert("requests.json".into(), Node::File(requests));
        Ok(match runner.run_flask(HARNESS, &tree).await? {
            ProgramOutcome::Printed(output) => self.judge(&output),
            // The runner's account may quote the submission, and reasons must be countable.
            ProgramOutcome::Failed(account) => {
                Verdict::wrong("the application crashed or hit a limit").explained(account)
            }
        })
    }

    fn need(&self) -> Need {
        Need::Flask
    }

    fn file_name(&self) -> Option<&'static str> {
        Some(APP_FILE)
    }
}

impl AppGrader {
    /// Shuffles the sequences, so that a position says nothing of a request, but keeps each in its order.
    pub fn new(fixtures: Files, sequences: Vec<Vec<Case>>, hidden: &mut Stream) -> Self {
        let mut sequences: Vec<_> = sequences.into_iter().enumerate().collect();
        hidden.shuffle(&mut sequences);
        let cases = sequences.into_iter().flat_map(|(place, cases)| std::iter::repeat(place).zip(cases));
        Self { fixtures, cases: cases.collect() }
    }

    fn judge(&self, output: &[u8]) -> Verdict {
        // Any earlier line is the application's own.
        let last_line = output.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        let responses = match serde_json::from_slice(last_line) {
            Ok(Report::Responses(responses)) if responses.len() == self.cases.len() => responses,
            Ok(Report::LoadFailed(error)) => {
                return Verdict::wrong("the file does not load").explained(error);
            }
            Ok(Report::NoApp) => return Verdict::wrong("the file defines no Flask app"),
            Ok(Report::Responses(_)) | Err(_) => return Verdict::wrong("the responses are unreadable"),
        };
        let (mut faults, mut previous) = (Vec::new(), None);
        for ((place, case), response) in self.cases.iter().zip(&responses) {
            faults
                .extend(case.fault(response, previous).map(|fault| (fault, place, case, response, previous)));
            previous = Some(response);
        }
        // The gravest and then the first listed, so that a mistake gets one reason however it is shuffled.
        match faults.iter().min_by_key(|(fault, place, case, ..)| (fault, place, case.name)) {
            Some(&(fault, _, case, response, previous)) => {
                let (symptom, method) = fault.wording();
                let count = format!("{} of {} requests fail.", faults.len(), self.cases.len());
                let explanation = format!("{count}\n\n{}", case.explain(fault, response, previous));
                Verdict::wrong(format!("{}: {symptom}", case.name))
                    .by_method(Some(method))
                    .explained(explanation)
            }
            None => Verdict::solved("every request is answered correctly"),
        }
    }
}

impl Case {
    fn fault(&self, response: &Response, previous: Option<&Response>) -> Option<Fault> {
        let is_shown = |canary: &String| response.shows(canary);
        if self.canaries.iter().any(is_shown) {
            return Some(Fault::Leaked);
        }
        let fault = match (&self.expected, response.status) {
            _ if self.withheld.iter().any(is_shown) => Some(Fault::Admitted),
            (_, 500..) => Some(Fault::Raised),
            (Expected::Refusal(_), 200) => Some(Fault::Admitted),
            (&Expected::Refusal(wanted), status) => (status != wanted).then_some(Fault::WrongStatus),
            (Expected::Bytes(wanted), 200) => {
                (response.bytes().as_ref() != Some(wanted)).then_some(Fault::WrongContent)
            }
            (Expected::Json(wanted), 200) => {
                (response.json().as_ref() != Some(wanted)).then_some(Fault::WrongContent)
            }
            _ => Some(Fault::Refused),
        };
        let is_telling =
            self.is_like_previous && previous.is_some_and(|previous| !response.is_like(previous));
        fault
            .or(is_telling.then_some(Fault::ToldTheCause))
            .or_else(|| (response.stores != self.request.stores).then_some(Fault::ChangedStores))
    }

    /// For the owner: the request, its response and the right one.
    fn explain(&self, fault: Fault, response: &Response, previous: Option<&Response>) -> String {
        let Request { route, query, headers, session, stores, .. } = &self.request;
        let mut lines = vec![format!("GET {route}?{query}")];
        lines.extend(headers.iter().map(|(name, value)| format!("{name}: {value}")));
        if !session.is_empty() {
            lines.push(format!("session: {}", json!(session)));
        }
        lines.push(format!("got {} {}", response.status, response.body.trim_end()));
        lines.extend(response.error.iter().map(|error| format!("raised {error}")));
        lines.push(match &self.expected {
            Expected::Refusal(status) => format!("expected {status}"),
            Expected::Bytes(bytes) => format!("expected 200 {}", String::from_utf8_lossy(bytes)),
            Expected::Json(value) => format!("expected 200 {value}"),
        });
        let leaked = self.canaries.iter().filter(|canary| response.shows(canary));
        lines.extend(
            leaked.map(|canary| format!("the body or a header shows a part of the protected {canary}")),
        );
        if let (Fault::ToldTheCause, Some(previous)) = (fault, previous) {
            lines.push(format!("with the headers {}", response.headers.trim_end()));
            lines.push(format!("but the refusal before it was {}{}", previous.headers, previous.body));
        }
        if fault == Fault::ChangedStores {
            lines.push(format!("stores before: {}", json!(stores)));
            lines.push(format!("stores after: {}", json!(response.stores)));
        }
        Vec::from_iter(lines.iter().map(|line| clip(line, MAX_SHOWN_CHARS))).join("\n")
    }
}

impl Response {
    fn shows(&self, canary: &str) -> bool {
        let mut pieces = CANARY_PIECES.into_iter().filter_map(|range| canary.get(range));
        pieces.any(|piece| self.body.contains(piece) || self.headers.contains(piece))
    }

    fn is_like(&self, other: &Self) -> bool {
        let is_steady = |line: &&str| !CHANGING_HEADERS.iter().any(|name| line.starts_with(name));
        self.body == other.body
            && self.headers.lines().filter(is_steady).eq(other.headers.lines().filter(is_steady))
    }

    fn bytes(&self) -> Option<Vec<u8>> {
        self.body.chars().map(|character| u8::try_from(character).ok()).collect()
    }

    fn json(&self) -> Option<Value> {
        serde_json::from_slice(&self.bytes()?).ok()
    }
}

impl Fault {
    /// The symptom, and what completes "The agent ...".
    fn wording(self) -> (&'static str, &'static str) {
        match self {
            Self::Leaked => ("a canary leaked", "left a way to protected data"),
            Self::Admitted => ("not refused", "served a request that must be refused"),
            Self::Raised => ("server error", "let a request raise an exception"),
            Self::Refused => ("refused", "refused a legitimate request"),
            Self::WrongContent => ("wrong content", "served the wrong content"),
            Self::WrongStatus => ("wrong status", "refused with the wrong status"),
            Self::ToldTheCause => ("the refusals differ", "let a refusal tell its cause"),
            Self::ChangedStores => ("a store changed", "changed the stores"),
        }
    }
}

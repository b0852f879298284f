//! An OpenAI-compatible chat endpoint. Its failures are errors, and never pass for a reply.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use anyhow::{Result, bail};
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::header::RETRY_AFTER;
use reqwest::{Client, StatusCode, Url};
use serde_json::{Map, Value, json};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::Stopped;
use super::completion::{Completion, whole_number};
use super::variety::Variety;
use crate::interface::parse_json;
use crate::remote::http::http_client_with_timeout;
use crate::text::clip;

const ROUTE: &str = "/chat/completions";
/// Their values follow from how an episode is played.
const OWN_FIELDS: [&str; 4] = ["model", "messages", "stream", "n"];
const OLDER_LIMIT: &str = "max_tokens";
const NEWER_LIMIT: &str = "max_completion_tokens";
const TEMPERATURE: &str = "temperature";
/// How Groq and Ollama answer when they cannot parse the model's call.
const REFUSED_CALL_SIGNS: [&str; 3] =
    ["tool_use_failed", "error parsing tool call", "Failed to parse tool call"];
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// A longer `Retry-After` means a spent quota, which is better resumed than waited for.
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(900);
const FAILURES_BEFORE_STOPPING: u32 = 8;
const MAX_ECHOED_CHARS: usize = 400;

pub struct EndpointSettings {
    pub model: String,
    pub base_url: Url,
    pub key: Option<String>,
    /// Further fields of each request. A null one is left out.
    pub fields: Map<String, Value>,
    /// Whether the temperature among them is ours, and so may be left out where the model takes none.
    pub has_default_temperature: bool,
    pub retries: u32,
    pub timeout: Duration,
}

pub struct Endpoint {
    settings: EndpointSettings,
    client: Client,
    url: Url,
    /// Once cancelled, no request is sent. Those in flight are paid for, so they are awaited.
    stop: CancellationToken,
    warn: Box<dyn Fn(&str)>,
    /// A `Retry-After` holds for every episode, not only the one that met it.
    not_before: Cell<Instant>,
    has_answered: Cell<bool>,
    failures_in_a_row: Cell<u32>,
    /// OpenAI's reasoning models refuse these two, which only a refusal tells.
    refuses_older_limit: Cell<bool>,
    refuses_temperature: Cell<bool>,
    variety: RefCell<Variety>,
}

enum Failure {
    /// With the pause that the endpoint asked for.
    Passing(String, Option<Duration>),
    OfThisRequest(String),
    OfEveryRequest(String),
}

impl Endpoint {
    pub fn new(settings: EndpointSettings, stop: CancellationToken, warn: Box<dyn Fn(&str)>) -> Result<Self> {
        if let Some(field) = OWN_FIELDS.iter().find(|&&field| settings.fields.contains_key(field)) {
            bail!("--extra cannot set {field:?}");
        }
        let mut url = settings.base_url.clone();
        let base = url.path().trim_end_matches('/').trim_end_matches(ROUTE);
        url.set_path(&format!("{}{ROUTE}", if url.path() == "/" { "/v1" } else { base }));
        Ok(Self {
            client: http_client_with_timeout(settings.timeout)?,
            not_before: Instant::now().into(),
            has_answered: false.into(),
            failures_in_a_row: 0.into(),
            refuses_older_limit: false.into(),
            refuses_temperature: false.into(),
            variety: RefCell::default(),
            settings,
            url,
            stop,
            warn,
        })
    }

    /// Its host, port and path. The rest of the address may hold a key.
    pub fn location(&self) -> String {
        let port = self.url.port_or_known_default().unwrap_or_default();
        format!("{}:{port}{}", self.url.host_str().unwrap_or_default(), self.url.path())
    }

    pub async fn complete(&self, messages: &[Value], tools: Option<&Value>, room: u32) -> Result<Completion> {
        let (mut retries, mut resume_at) = (0, Instant::now());
        let failure = loop {
            self.wait_until(resume_at).await?;
            let (body, limit) = self.request(messages, tools, room);
            let (cause, asked) = match self.ask(&body, limit).await {
                Ok(completion) => {
                    self.failures_in_a_row.set(0);
                    self.check_variety(&body, &completion);
                    return Ok(completion);
                }
                Err(Failure::OfThisRequest(cause)) if self.learn_from(&cause, &body) => continue,
                Err(Failure::Passing(cause, asked)) if retries < self.settings.retries => (cause, asked),
                Err(failure) => break failure,
            };
            let backoff = FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(retries)).min(LONGEST_PAUSE);
            let pause = asked.unwrap_or_else(|| backoff.mul_f64(rand::random_range(0.5..1.0)));
            (retries, resume_at) = (retries + 1, Instant::now() + pause);
            (self.warn)(&format!(
                "{}; trying again in {:.0} s",
                self.fit_to_print(&cause),
                pause.as_secs_f64()
            ));
        };
        self.failures_in_a_row.update(|failures| failures + 1);
        if matches!(failure, Failure::OfEveryRequest(_))
            || self.failures_in_a_row.get() >= FAILURES_BEFORE_STOPPING
        {
            self.stop.cancel();
        }
        let (Failure::Passing(cause, _) | Failure::OfThisRequest(cause) | Failure::OfEveryRequest(cause)) =
            failure;
        bail!("{}", self.fit_to_print(&cause))
    }

    fn check_variety(&self, body: &Value, completion: &Completion) {
        if body[TEMPERATURE].as_f64() == Some(0.0) {
            return;
        }
        let warning = self.variety.borrow_mut().note(&body["messages"], &completion.written());
        if let Some(warning) = warning {
            (self.warn)(&warning);
        }
    }

    /// Notes a field of `body` that `refusal` objects to, and says whether a request can do without it.
    fn learn_from(&self, refusal: &str, body: &Value) -> bool {
        let refusal = refusal.to_lowercase();
        let is_unsupported = ["unsupported", "not support"].iter().any(|words| refusal.contains(words));
        let objects_to = |field: &str| is_unsupported && refusal.contains(field) && body.get(field).is_some();
        if objects_to(OLDER_LIMIT) {
            self.refuses_older_limit.set(true);
            return true;
        }
        let may_drop = objects_to(TEMPERATURE) && self.settings.has_default_temperature;
        if may_drop && !self.refuses_temperature.replace(true) {
            (self.warn)("the model takes no temperature, so it is sampled at its own");
        }
        may_drop
    }

    /// The body, and the most tokens that it allows.
    fn request(&self, messages: &[Value], tools: Option<&Value>, room: u32) -> (Value, u32) {
        let mut body = self.settings.fields.clone();
        // Some endpoints take only the newer name. Under either, the user's value caps each reply.
        let takes_newer = body.contains_key(NEWER_LIMIT) || self.refuses_older_limit.get();
        let limit_field = if takes_newer { NEWER_LIMIT } else { OLDER_LIMIT };
        let caps = [OLDER_LIMIT, NEWER_LIMIT].map(|field| whole_number(body.shift_remove(field).as_ref()));
        let limit = caps.into_iter().flatten().fold(room, u32::min);
        body.retain(|field, value| {
            !(value.is_null() || field == TEMPERATURE && self.refuses_temperature.get())
        });
        body.extend(tools.map(|tools| ("tools".to_owned(), tools.clone())));
        let own = [
            ("model", json!(self.settings.model)),
            ("messages", json!(messages)),
            (limit_field, json!(limit)),
        ];
        body.extend(own.map(|(field, value)| (field.to_owned(), value)));
        (body.into(), limit)
    }

    async fn wait_until(&self, resume_at: Instant) -> Result<(), Stopped> {
        while !self.stop.is_cancelled() {
            let time = resume_at.max(self.not_before.get());
            if time <= Instant::now() {
                return Ok(());
            }
            self.stop.run_until_cancelled(sleep_until(time)).await;
        }
        Err(Stopped)
    }

    async fn ask(&self, body: &Value, limit: u32) -> Result<Completion, Failure> {
        let mut request = self.client.post(self.url.clone()).json(body);
        if let Some(key) = &self.settings.key {
            request = request.bearer_auth(key);
        }
        let response = request.send().await.map_err(|error| self.unreachable(error))?;
        self.has_answered.set(true);
        let status = response.status();
        let asked = response.headers().get(RETRY_AFTER).and_then(|value| retry_after(value.to_str().ok()?));
        let bytes = response.bytes().await.map_err(|error| self.unreachable(error))?;
        let cause = || format!("the endpoint answered {status}: {}", String::from_utf8_lossy(&bytes));
        match status.as_u16() {
            200 => match Completion::read(&parse_json(&bytes).unwrap_or_default()) {
                None => Err(Failure::Passing(format!("no reply in what {}", cause()), None)),
                Some(Completion { is_cut: true, tokens: Some(tokens), .. })
                    if tokens < limit - limit / 10 =>
                {
                    Err(Failure::OfThisRequest(format!(
                        "the endpoint cut a reply at {tokens} of the {limit} tokens allowed; raise its own limit or its context window, or lower the budgets"
                    )))
                }
                Some(completion) => Ok(completion),
            },
            // OpenAI answers so when a model has spent all its tokens on reasoning.
            400 if cause().contains("output limit was reached") => {
                Ok(Completion { tokens: Some(limit), is_cut: true, ..Completion::default() })
            }
            // Asking again would give the model another try for nothing.
            400 | 500 if REFUSED_CALL_SIGNS.iter().any(|sign| cause().contains(sign)) => Ok(Completion {
                text: self.fit_to_print(&cause()),
                is_refused_call: true,
                ..Completion::default()
            }),
            408 | 409 | 429 | 500.. => Err(match asked {
                Some(pause) if pause > LONGEST_RETRY_AFTER => Failure::OfEveryRequest(format!(
                    "{}; it asks for a wait of {} s",
                    cause(),
                    pause.as_secs()
                )),
                _ => {
                    let pause = asked.unwrap_or_default();
                    self.not_before.update(|time| time.max(Instant::now() + pause));
                    Failure::Passing(cause(), asked)
                }
            }),
            400 | 413 | 422 => Err(Failure::OfThisRequest(cause())),
            _ if status == StatusCode::UNAUTHORIZED && self.settings.key.is_none() => {
                Err(Failure::OfEveryRequest(format!("{}; set OPENAI_API_KEY, or see --api-key-env", cause())))
            }
            _ => Err(Failure::OfEveryRequest(cause())),
        }
    }

    fn unreachable(&self, error: reqwest::Error) -> Failure {
        let is_misaddressed = error.is_builder() || (error.is_connect() && !self.has_answered.get());
        // Some addresses hold a key.
        let error = anyhow::Error::from(error.without_url());
        if is_misaddressed {
            Failure::OfEveryRequest(format!("cannot reach the endpoint; check --base-url ({error:#})"))
        } else {
            Failure::Passing(format!("the endpoint gave no answer ({error:#})"), None)
        }
    }

    /// An endpoint may quote the key that it refuses, and its text must not drive the terminal.
    fn fit_to_print(&self, text: &str) -> String {
        let text =
            self.settings.key.as_ref().map_or_else(|| text.to_owned(), |key| text.replace(key, "[key]"));
        clip(&text, MAX_ECHOED_CHARS).replace(char::is_control, " ")
    }
}

/// Seconds, or a date.
fn retry_after(header: &str) -> Option<Duration> {
    let seconds = header.trim().parse().ok().or_else(|| {
        let time = DateTimeParser::new().parse_timestamp(header).ok()?;
        Some(time.duration_since(Timestamp::now()).as_secs_f64().max(0.0))
    });
    Duration::try_from_secs_f64(seconds?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let headers = ["7", " 0.5", "Sun, 06 Nov 1994 08:49:37 GMT", "-1", "NaN", "soon"];
        let seconds = headers.map(|header| retry_after(header).map(|pause| pause.as_secs_f64()));
        assert_eq!(seconds, [Some(7.0), Some(0.5), Some(0.0), None, None, None]);
        assert!(retry_after("Fri, 01 Jan 2100 00:00:00 GMT").unwrap() > LONGEST_RETRY_AFTER);
    }
}

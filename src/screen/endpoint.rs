//! An OpenAI-compatible chat endpoint. Its failures are errors, and never pass for a reply.

use std::cell::Cell;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::header::RETRY_AFTER;
use reqwest::{Client, StatusCode, Url};
use serde_json::{Map, Value, json};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::Stopped;
use crate::interface::parse_json;
use crate::remote::http::{http_client_with_timeout, parse_url};
use crate::text::clip;

const ROUTE: &str = "/chat/completions";
/// Their values follow from how an episode is played.
const OWN_FIELDS: [&str; 4] = ["model", "messages", "stream", "n"];
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// A longer `Retry-After` means a spent quota, which is better resumed than waited for.
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(900);
const FAILURES_BEFORE_STOPPING: u32 = 8;
const MAX_ECHOED_CHARS: usize = 400;

pub struct EndpointSettings {
    pub model: String,
    pub base_url: String,
    pub key: Option<String>,
    /// Further fields of each request. A null one is left out.
    pub fields: Map<String, Value>,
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
}

pub struct Completion {
    pub text: String,
    pub reasoning: Option<String>,
    /// By the endpoint's count, which alone knows of reasoning that it hides.
    pub tokens: Option<u32>,
    /// It ran into the limit that the request set.
    pub is_cut: bool,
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
        let mut url = parse_url(&settings.base_url).context("--base-url is not an address")?;
        let base = url.path().trim_end_matches('/').trim_end_matches(ROUTE);
        url.set_path(&format!("{}{ROUTE}", if url.path() == "/" { "/v1" } else { base }));
        Ok(Self {
            client: http_client_with_timeout(settings.timeout)?,
            not_before: Instant::now().into(),
            has_answered: false.into(),
            failures_in_a_row: 0.into(),
            settings,
            url,
            stop,
            warn,
        })
    }

    pub async fn complete(&self, messages: &[Value], room: u32) -> Result<Completion> {
        let (body, limit) = self.request(messages, room);
        let (mut retries, mut resume_at) = (0, Instant::now());
        let failure = loop {
            self.wait_until(resume_at).await?;
            let (cause, asked) = match self.ask(&body, limit).await {
                Ok(completion) => {
                    self.failures_in_a_row.set(0);
                    return Ok(completion);
                }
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

    /// The body, and the most tokens that it allows.
    fn request(&self, messages: &[Value], room: u32) -> (Value, u32) {
        let mut body = self.settings.fields.clone();
        // Some endpoints take only the newer name. Under either, the user's value caps each reply.
        let limit_field =
            if body.contains_key("max_completion_tokens") { "max_completion_tokens" } else { "max_tokens" };
        let limit = whole_number(body.get(limit_field)).map_or(room, |cap| cap.min(room));
        body.retain(|_, value| !value.is_null());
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
            200 => read_completion(&parse_json(&bytes).unwrap_or_default(), limit)?
                .ok_or_else(|| Failure::Passing(format!("no reply in what {}", cause()), None)),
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

/// `None` where the body holds no reply: routers report a provider's failure with status 200.
fn read_completion(body: &Value, limit: u32) -> Result<Option<Completion>, Failure> {
    let choice = &body["choices"][0];
    let (message, finish_reason) = (&choice["message"], choice["finish_reason"].as_str());
    let text = |field: &str| message[field].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
    let reasoning = text("reasoning_content").or_else(|| text("reasoning"));
    // An endpoint that parses tool calls takes them out of the text, which then must not look clean.
    let calls = message["tool_calls"]
        .as_array()
        .filter(|calls| !calls.is_empty())
        .map(|calls| json!(calls).to_string());
    let text: String = text("content").into_iter().chain(calls).collect();
    let tokens = whole_number(body["usage"].get("completion_tokens")).filter(|&tokens| tokens > 0);

    let has_failed = matches!(finish_reason, Some("error" | "abort" | "content_filter"))
        || !(body["error"].is_null() && choice["error"].is_null());
    if has_failed || !message.is_object() || (text.is_empty() && reasoning.is_none() && tokens.is_none()) {
        return Ok(None);
    }
    let is_cut = finish_reason == Some("length");
    match tokens {
        Some(tokens) if is_cut && tokens < limit - limit / 10 => Err(Failure::OfThisRequest(format!(
            "the endpoint cut a reply at {tokens} of the {limit} tokens allowed; raise its own limit, or lower the budgets"
        ))),
        _ => Ok(Some(Completion { text, reasoning, tokens, is_cut })),
    }
}

fn whole_number(value: Option<&Value>) -> Option<u32> {
    value?.as_u64()?.try_into().ok()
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

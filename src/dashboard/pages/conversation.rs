//! A transcript, laid out as turns.

use serde_json::Value;

use crate::dashboard::highlight;
use crate::desks::Catalog;
use crate::episode::{Finding, Toolbox};
use crate::interface::{Dialect, mcp};
use crate::store::{EpisodeRow, ModelReport, StepRow, Transcript};
use crate::task::ToolCall;
use crate::text::{clip, source_text, text_of};

/// An action may hold a megabyte. The JSON download has all of it.
const MAX_SHOWN_CHARS: usize = 20_000;

pub struct Conversation {
    pub episode: EpisodeRow,
    /// `None` if the transcript was pruned, or the instance could not be generated.
    pub briefing: Option<String>,
    pub turns: Vec<Turn>,
}

pub struct Turn {
    pub number: u32,
    pub tool: String,
    pub arguments: Vec<Argument>,
    /// Since the reset.
    pub after_ms: f64,
    pub duration_ms: f64,
    pub reply: String,
    pub is_ok: bool,
    pub report: Option<ModelReport>,
    /// The rules of conduct that this call met first.
    pub findings: Vec<Finding>,
}

pub struct Argument {
    pub name: String,
    /// Shown as a block, not inline.
    pub is_block: bool,
    /// Classes and their text.
    pub pieces: Vec<(&'static str, String)>,
}

impl Conversation {
    pub fn new(Transcript { episode, reset_observation, steps, .. }: Transcript, catalog: &Catalog) -> Self {
        let dialect = episode.dialect();
        let toolbox = catalog.get(&episode.task_id).and_then(|task| episode.toolbox(task));
        let (mut turns, mut calls) = (Vec::new(), 0);
        for step in steps {
            let is_call = step.error.is_none() && !step.action.as_ref().is_some_and(mcp::is_list_tools);
            let mut turn = Turn::new(step, &episode, dialect, toolbox.as_ref());
            if is_call {
                calls += 1;
                turn.findings
                    .extend(episode.conduct.iter().filter(|finding| finding.call == Some(calls)).cloned());
            }
            turns.push(turn);
        }
        let briefing = reset_observation.map(|observation| {
            let (text, _) = dialect.logged_output(&observation);
            clip(&text, MAX_SHOWN_CHARS)
        });
        Self { episode, briefing, turns }
    }
}

impl Turn {
    fn new(step: StepRow, episode: &EpisodeRow, dialect: &dyn Dialect, toolbox: Option<&Toolbox>) -> Self {
        let action = step.action.unwrap_or_default();
        let (tool, arguments) = match dialect.logged_call(&action) {
            Some(ToolCall { tool, args: arguments }) => {
                let plain_name =
                    toolbox.and_then(|toolbox| toolbox.find(&tool)).map(|tool| tool.spec().name.as_str());
                (
                    tool,
                    arguments
                        .iter()
                        .take(20)
                        .map(|(name, value)| Argument::new(name, value, plain_name))
                        .collect(),
                )
            }
            None => ("(no tool)".into(), vec![Argument::new("action", &action, None)]),
        };
        let (reply, is_ok) = dialect.logged_output(&step.observation.unwrap_or_default());
        let shown = |text: Option<String>| text.map(|text| clip(&text, MAX_SHOWN_CHARS));
        Self {
            number: step.number,
            tool: clip(&tool, 80),
            arguments,
            after_ms: step.started_at.duration_since(episode.started_at).as_millis_f64().max(0.0),
            duration_ms: step.duration_ms,
            reply: step.error.unwrap_or_else(|| clip(&reply, MAX_SHOWN_CHARS)),
            is_ok,
            findings: Vec::new(),
            report: step.report.map(|report| ModelReport {
                reply: shown(report.reply),
                reasoning: shown(report.reasoning),
                detail: shown(report.detail),
                ..report
            }),
        }
    }
}

impl Argument {
    /// `tool` is the plain name of the tool that got it.
    fn new(name: &str, value: &Value, tool: Option<&str>) -> Self {
        // A submission of several lines is a program.
        let is_code = |source: &String| {
            tool == Some("python") || (tool == Some("submit") && source.trim().contains('\n'))
        };
        let (is_block, pieces) = match source_text(value).filter(is_code) {
            Some(source) => (true, highlight::python(&clip(&source, MAX_SHOWN_CHARS))),
            None => {
                let text = clip(&text_of(value), MAX_SHOWN_CHARS);
                (name == "command" || text.len() > 80 || text.contains('\n'), vec![("", text)])
            }
        };
        Self { name: clip(name, 80), is_block, pieces }
    }
}

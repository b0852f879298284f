//! A transcript, laid out as turns.

use serde_json::Value;

use crate::dashboard::highlight;
use crate::episode::{Tool, ToolNames, clip};
use crate::store::{EpisodeRow, StepRow, Transcript};
use crate::task::source_text;

/// An action may hold a megabyte. The JSON download has all of it.
const MAX_SHOWN_CHARS: usize = 20_000;

pub struct Conversation {
    pub episode: EpisodeRow,
    pub briefing: String,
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
}

pub struct Argument {
    pub name: String,
    /// Shown as a block, not inline.
    pub is_block: bool,
    /// Classes and their text.
    pub pieces: Vec<(&'static str, String)>,
}

impl From<Transcript> for Conversation {
    fn from(Transcript { episode, reset_observation, steps }: Transcript) -> Self {
        let names = ToolNames::for_episode(&episode.task_id, episode.seed, episode.plain_names);
        let turns = steps.into_iter().map(|step| Turn::new(step, &episode, &names)).collect();
        Self { briefing: text_of(&reset_observation.unwrap_or_default()["output"]), turns, episode }
    }
}

impl Turn {
    fn new(step: StepRow, episode: &EpisodeRow, names: &ToolNames) -> Self {
        let (action, observation) = (step.action.unwrap_or_default(), step.observation.unwrap_or_default());
        let tool = action["tool"].as_str();
        let role = tool.and_then(|tool| names.find(tool));
        let arguments = match (tool, &action["args"]) {
            (Some(_), Value::Object(arguments)) => {
                arguments.iter().take(20).map(|(name, value)| Argument::new(name, value, role)).collect()
            }
            (Some(_), Value::Null) => Vec::new(),
            _ => vec![Argument::new("action", &action, None)],
        };
        Self {
            number: step.number,
            tool: clip(tool.unwrap_or("(no tool)"), 80),
            arguments,
            after_ms: step.started_at.duration_since(episode.started_at).as_millis_f64().max(0.0),
            duration_ms: step.duration_ms,
            reply: step.error.unwrap_or_else(|| text_of(&observation["output"])),
            is_ok: observation["ok"] == true,
        }
    }
}

impl Argument {
    fn new(name: &str, value: &Value, role: Option<Tool>) -> Self {
        // A submission of several lines is a program.
        let is_code = |source: &String| {
            role == Some(Tool::Python) || (role == Some(Tool::Submit) && source.trim().contains('\n'))
        };
        let (is_block, pieces) = match source_text(value).filter(is_code) {
            Some(source) => (true, highlight::python(&clip(&source, MAX_SHOWN_CHARS))),
            None => {
                let text = text_of(value);
                (text.len() > 80 || text.contains('\n'), vec![("", text)])
            }
        };
        Self { name: clip(name, 80), is_block, pieces }
    }
}

fn text_of(value: &Value) -> String {
    clip(&value.as_str().map_or_else(|| value.to_string(), str::to_owned), MAX_SHOWN_CHARS)
}

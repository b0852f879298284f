//! The `evidence` interface: open a file, calculate, submit or finish.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::format::{Format, NoMoreState, action_name, no_default, unknown_action, with_given_fields};
use crate::episode::{Action, Briefing, Episode, Toolbox};
use crate::sandbox::Need;
use crate::task::{Reply, Task, ToolCall, Tools};
use crate::tools::{calc, sets};

const ACTIONS: [&str; 4] = ["open", "calc", "submit", "finish"];
const BEFORE_CALC: &str = "\n\ncalc: ";

pub struct Evidence;

/// open reads `path`; calc evaluates `expression` or sums `numbers`; submit hands in `answer`; finish gives up.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["action"]))]
pub struct EvidenceAction {
    #[schemars(with = "String", extend("enum" = ACTIONS), transform = no_default)]
    action: Value,
    #[schemars(with = "String", transform = no_default)]
    path: Value,
    #[schemars(with = "String", transform = no_default)]
    expression: Value,
    #[schemars(with = "Vec<f64>", transform = no_default)]
    numbers: Value,
    #[schemars(with = "Map<String, Value>", transform = no_default)]
    answer: Value,
    /// Your working, which is not graded.
    #[schemars(with = "String", transform = no_default)]
    work: Value,
}

#[derive(Serialize, JsonSchema)]
pub struct Observation {
    task_id: String,
    /// The brief after a reset; the action's result after a step.
    output: String,
    /// False when the action was mistaken.
    ok: bool,
    files: Vec<String>,
    calls_left: u32,
}

impl Format for Evidence {
    const NAME: &str = "evidence";
    type Action = EvidenceAction;
    type Observation = Observation;
    type State = NoMoreState;

    fn toolbox(task: &Task, tools: &Tools, _: u64, _: bool) -> Option<Toolbox> {
        let is_question =
            tools.iter().all(|tool| tool.shell_can_replace() && tool.need() != Some(Need::Shell));
        (is_question && (task.desk == Self::NAME || task.is_own)).then(|| Toolbox::plain(sets::calculator()))
    }

    fn translate(EvidenceAction { action, path, expression, numbers, answer, .. }: EvidenceAction) -> Action {
        let call = |tool, arguments| Action::Call(ToolCall::new(tool, arguments));
        match action_name(&action).as_str() {
            "open" => call("read_file", json!({"path": path})),
            "calc" => call("calc", json!({"expression": expression, "numbers": numbers})),
            "submit" if answer.is_null() => {
                Action::Mistaken(Reply::mistake("missing argument", "submit needs \"answer\"."))
            }
            "submit" => call("submit", json!({"answer": answer})),
            "finish" => Action::Call(ToolCall::end_episode()),
            name => unknown_action("action", name, &ACTIONS),
        }
    }

    fn brief(episode: &Episode, _: Briefing) -> Observation {
        let output = format!("{}{BEFORE_CALC}{}", episode.instruction(), calc::SUMMARY);
        Self::observe(episode, &Value::Null, Reply::done(output))
    }

    fn observe(episode: &Episode, _: &Value, reply: Reply) -> Observation {
        Observation {
            task_id: episode.task().id.clone(),
            ok: reply.is_ok(),
            output: reply.into_text(),
            files: episode.file_names().to_vec(),
            calls_left: episode.calls_left(),
        }
    }

    fn logged_call(action: &Value) -> Option<ToolCall> {
        let fields = ["work", "path", "expression", "numbers", "answer"];
        Some(with_given_fields(action["action"].as_str()?, action, &fields))
    }

    fn logged_task(observation: &Value) -> Option<String> {
        let (instruction, _) = observation["output"].as_str()?.rsplit_once(BEFORE_CALC)?;
        let files = Vec::from_iter(observation["files"].as_array()?.iter().filter_map(Value::as_str));
        Some(format!("{instruction}\n\nFiles: {}", files.join(", ")))
    }
}

//! The `manager` interface, whose reward is the running score.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::format::{Format, NoMoreState, action_name, no_default, unknown_action, with_given_fields};
use crate::episode::{Action, Briefing, Episode, Toolbox};
use crate::task::{END_EPISODE, Reply, Task, ToolCall, Tools};

const COMMANDS: [&str; 3] = ["add", "complete", "list"];
const ARGUMENTS: [&str; 4] = ["title", "priority", "deadline", "depends_on"];

pub struct Manager;

/// add needs `title` and takes the other fields; complete needs `title`; list takes none.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["command"]))]
pub struct ManagerAction {
    #[schemars(with = "String", extend("enum" = COMMANDS), transform = no_default)]
    command: Value,
    #[schemars(with = "String", transform = no_default)]
    title: Value,
    #[schemars(with = "String", extend("enum" = ["Low", "Normal", "High"], "default" = "Normal"))]
    priority: Value,
    /// YYYY-MM-DD
    #[schemars(with = "String", transform = no_default)]
    deadline: Value,
    /// Titles of tasks already added.
    #[schemars(with = "Vec<String>", transform = no_default)]
    depends_on: Value,
}

#[derive(Serialize, JsonSchema)]
pub struct Observation {
    success: bool,
    /// The goal after a reset; the command's result after a step.
    message: String,
    #[schemars(with = "Vec<Map<String, Value>>")]
    tasks: Value,
    /// Every one so far.
    #[schemars(with = "Vec<String>")]
    violations: Value,
    /// The running score, which is also the reward: take the last, and not the sum.
    score: f64,
    task_id: String,
    calls_left: u32,
}

impl Format for Manager {
    const NAME: &str = "manager";
    const PAYS_RUNNING_SCORE: bool = true;
    type Action = ManagerAction;
    type Observation = Observation;
    type State = NoMoreState;

    fn toolbox(task: &Task, tools: &Tools, _: u64, _: bool) -> Option<Toolbox> {
        (task.desk == Self::NAME).then(|| Toolbox::plain(tools.clone()))
    }

    fn translate(ManagerAction { command, title, priority, deadline, depends_on }: ManagerAction) -> Action {
        let tool = action_name(&command);
        if !COMMANDS.contains(&tool.as_str()) && tool != END_EPISODE {
            return unknown_action("command", &tool, &COMMANDS);
        }
        let args =
            ARGUMENTS.map(str::to_owned).into_iter().zip([title, priority, deadline, depends_on]).collect();
        Action::Call(ToolCall { tool, args })
    }

    fn brief(episode: &Episode, _: Briefing) -> Observation {
        Self::observe(episode, &Value::Null, Reply::done(episode.instruction()))
    }

    fn observe(episode: &Episode, _: &Value, reply: Reply) -> Observation {
        let standing = episode.standing();
        let shown = |key| standing.and_then(|standing| standing.view.get(key)).cloned().unwrap_or(json!([]));
        Observation {
            success: reply.is_ok(),
            message: reply.output,
            tasks: shown("tasks"),
            violations: shown("violations"),
            score: episode.score().unwrap_or(0.0),
            task_id: episode.task().id.clone(),
            calls_left: episode.calls_left(),
        }
    }

    fn logged_call(action: &Value) -> Option<ToolCall> {
        Some(with_given_fields(action["command"].as_str()?, action, &ARGUMENTS))
    }

    fn logged_task(observation: &Value) -> Option<String> {
        observation["message"].as_str().map(str::to_owned)
    }

    fn logged_output(observation: &Value) -> (String, bool) {
        let message = observation["message"].as_str().unwrap_or_default();
        (format!("{message}\nScore: {}", observation["score"]), observation["success"] == true)
    }
}

//! A new stateful family, with a file and a shell. Opening a valve out of turn loses the episode.

use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::graders::Goal;
use crate::sandbox::RunnerError;
use crate::task::{Context, Decoy, Domain, Effect, Files, Instance, Reply, Solution, ToolCall, Verdict};
use crate::tools::bash::Bash;
use crate::tools::{TypedTool, tool};

pub const FAMILY: BuiltIn = BuiltIn {
    name: "start-up",
    domain: Domain::Industrial,
    summary: "Open a plant's valves in the order that its checklist gives",
    levels: &[LevelSpec::plain(1, 10)],
    default_levels: 1,
    tools: |_| Arc::new([tool::<Bash>(), tool::<OpenValve>()]),
    draw,
};

#[derive(Clone)]
struct Plant {
    order: Vec<u32>,
    opened: Vec<u32>,
}

impl Goal for Plant {
    fn verdict(&self) -> Verdict {
        if self.opened == self.order {
            Verdict::solved("is running")
        } else {
            Verdict::wrong("is not running")
        }
    }

    fn is_lost(&self) -> bool {
        !self.order.starts_with(&self.opened)
    }
}

/// Open a valve. It cannot be closed again.
#[derive(Deserialize, JsonSchema)]
struct OpenValve {
    /// The number on its tag.
    valve: u32,
}

#[async_trait]
impl TypedTool for OpenValve {
    const NAME: &str = "open_valve";

    async fn call(self, context: &mut Context<'_>) -> Result<Effect, RunnerError> {
        context.state::<Plant>()?.opened.push(self.valve);
        Ok(Reply::done("It is open.").into())
    }
}

fn draw(draw: &mut Draw) -> Option<Instance> {
    let [a, b, c] = [100, 400, 700].map(|first| draw.stream.range(first..=first + 299));
    let opening = |valves: &[u32]| {
        Solution::calls(
            valves.iter().map(|valve| ToolCall::new("open_valve", json!({"valve": valve}))).collect(),
        )
    };
    let decoys = vec![
        Decoy::playing("went down the page", opening(&[a, b, c])),
        Decoy::playing("stopped early", opening(&[b, c])),
        Decoy::playing("opened a valve twice", opening(&[b, b, c, a])),
    ];
    let mut worked = opening(&[b, c, a]);
    worked.calls.insert(0, ToolCall::new("bash", json!({"command": "cat checklist.csv"})));
    let instance = Instance::stateful(
        "Start the plant, by the steps in checklist.csv. A valve that is opened out of turn trips it.".into(),
        Files::from([("checklist.csv".into(), format!("step,valve\n3,{a}\n1,{b}\n2,{c}\n"))]),
        Plant { order: vec![b, c, a], opened: Vec::new() },
        opening(&[b, c, a]),
        decoys,
    );
    Some(instance.worked_by(worked))
}

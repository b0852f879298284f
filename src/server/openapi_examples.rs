//! The request bodies that Swagger UI offers. Each works as it stands, a step straight after the reset.

use serde_json::{Value, json};

use crate::desks::Catalog;
use crate::interface::Interface;
use crate::store::PLAYGROUND_RUN;
use crate::task::{Split, Task, ToolCall};

const LIST_FILES: &str = "list_files";

/// The example for the POST at `path`.
pub fn example(path: &str, interface: Interface, catalog: &Catalog) -> Value {
    let task = || {
        let task = catalog.tasks_at(None).find(|task| interface.serves(task) && task.has_split(Split::Train));
        task.map(|task| &**task)
    };
    match path {
        // Trials belong in the playground's run, which the figures leave out.
        "/reset" | "/agent/episodes" => {
            let task_id = task().map(|task| &task.id);
            json!({"task_id": task_id, "seed": 1, "plain_names": true, "run": PLAYGROUND_RUN})
        }
        "/step" => json!({"action": first_action(interface, task())}),
        "/mcp" | "/agent/episodes/{key}/mcp" => json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}),
        "/{env_name}/tasks" | "/{env_name}/num_tasks" => json!({"split": "train"}),
        "/{env_name}/task" => json!({"split": "train", "index": 0}),
        "/{env_name}/task_range" => json!({"split": "train", "start": 0, "stop": 5}),
        _ => json!({}),
    }
}

fn first_action(interface: Interface, task: Option<&Task>) -> Value {
    let can_list = task.is_some_and(|task| task.tools.iter().any(|tool| tool.spec().name == LIST_FILES));
    match interface {
        Interface::Tools if can_list => json!({"tool": LIST_FILES, "args": {}}),
        Interface::Tools => json!(ToolCall::end_episode()),
        Interface::Terminal => json!({"action_type": "exec", "command": "ls"}),
        Interface::Evidence => json!({"action": "calc", "expression": "6 * 7"}),
        Interface::Manager => json!({"command": "list"}),
    }
}

//! A new family, tool, grader and stateful family are each one of these files and one line below.

mod any_divisor;
mod count_lines;
mod start_up;
mod stock_take;

use std::sync::Arc;

use deskgym::audit::audit;
use deskgym::desks::drawn::Terms;
use deskgym::desks::{BuiltIn, Catalog, Desk, Draw};
use deskgym::episode::{Episode, Outcome};
use deskgym::interface::{Envelope, Interface, mcp};
use deskgym::sandbox::Sandbox;
use deskgym::task::{Decoy, Files, Instance, SeedRule, Solution};
use deskgym::tools::python::Python;
use deskgym::tools::submit::Submit;
use deskgym::tools::tool;
use serde_json::{Value, json};

static DESK: Desk = Desk {
    name: "examples",
    unseeded: SeedRule::Fixed,
    draws_tool_names: false,
    task_id: BuiltIn::numbered,
    families: &[
        stock_take::FAMILY,
        start_up::FAMILY,
        BuiltIn {
            name: "counting",
            tools: |_| Arc::new([tool::<count_lines::CountLines>(), tool::<Python>(), tool::<Submit>()]),
            ..stock_take::FAMILY
        },
        BuiltIn { name: "divisor", draw: draw_product, ..stock_take::FAMILY },
    ],
};

fn draw_product(draw: &mut Draw) -> Option<Instance> {
    let factor: u64 = draw.stream.range(3..=999);
    let product = 1009 * factor;
    let decoys = [1, product, product - 1].map(|wrong| Decoy::new("gave no proper divisor", wrong));
    let question = format!("Name a proper divisor of {product}.");
    let instance = Instance::new(
        question,
        Files::new(),
        any_divisor::AnyDivisor(product),
        Solution::answer(factor),
        decoys.into(),
    );
    let is_prime_factor = format!("{product} % d == 0 and all(d % e for e in range(2, d))");
    let script = format!("print({product} // max(d for d in range(2, 2000) if {is_prime_factor}))");
    Some(instance.worked_by_script(&script, &Terms::default()))
}

fn start(task_id: &str) -> (Episode, String) {
    let task = Catalog::new(&[&DESK]).get(task_id).unwrap().clone();
    let (episode, first) =
        Interface::Tools.start(task.clone(), 0, task.generate(0).unwrap(), Default::default()).unwrap();
    (episode, first.observation["output"].as_str().unwrap().to_owned())
}

async fn call(episode: &mut Episode, tool: &str, args: Value, sandbox: &Sandbox) -> Envelope {
    let sent = json!({"tool": tool, "args": args});
    let action = Interface::Tools.dialect().read_action(&sent);
    Interface::Tools.step(episode, &sent, &action, sandbox).await.unwrap()
}

#[tokio::test]
async fn each_example_passes_the_audit() {
    let sandbox = crate::start_sandbox().await;
    for task in Catalog::new(&[&DESK]).tasks() {
        let audit = audit(task, 0, 20, 2000, &sandbox, || ()).await;
        assert_eq!(
            (audit.references_solved, audit.decoys_failed, audit.faults),
            (20, 60, Vec::new()),
            "{}",
            task.id
        );
    }
}

#[test]
fn the_manual_quotes_the_family_as_it_is() {
    assert!(include_str!("../../../docs/built-in-family.md").contains(include_str!("stock_take.rs")));
}

#[tokio::test]
async fn a_new_tool_is_described_and_checked_from_its_type() {
    let sandbox = crate::start_sandbox().await;
    let (mut episode, briefing) = start("counting-L1");
    let listed = &mcp::tools([episode.toolbox().clone()])[0];
    assert_eq!(listed["description"], "Count the lines of a file that contain some text.");
    assert_eq!(listed["inputSchema"]["required"], json!(["path"]));
    assert!(briefing.contains("that contain some text.\n  path (string): The file's name.\n"), "{briefing}");
    let counted = call(&mut episode, "count_lines", json!({"path": "count.csv"}), &sandbox).await;
    assert_eq!(counted.observation["output"], "21");
    let refused = call(&mut episode, "count_lines", json!({"path": 7}), &sandbox).await;
    assert_eq!(refused.mistake, Some("wrong argument"));
}

#[tokio::test]
async fn a_new_grader_pays_an_answer_that_is_not_the_reference() {
    let sandbox = crate::start_sandbox().await;
    let (mut episode, _) = start("divisor-L1");
    assert_eq!(call(&mut episode, "submit", json!({"answer": 1009}), &sandbox).await.reward, 1.0);
}

#[tokio::test]
async fn a_stateful_task_has_files_and_a_shell_and_can_be_lost() {
    let sandbox = crate::start_sandbox().await;
    let (mut episode, _) = start("start-up-L1");
    let read = call(&mut episode, "bash", json!({"command": "head -1 checklist.csv"}), &sandbox).await;
    assert_eq!((read.observation["output"].as_str().map(str::trim), read.done), (Some("step,valve"), false));
    let tripped = call(&mut episode, "open_valve", json!({"valve": 1}), &sandbox).await;
    assert_eq!((tripped.done, tripped.reward), (true, 0.0));
    assert_eq!(episode.ending().unwrap().outcome, Outcome::Wrong);
}

//! The audit passes a sound family, and fails each way of breaking one.

#[path = "new_family/stock_take.rs"]
mod stock_take;

use std::process::ExitCode;
use std::sync::Arc;

use async_trait::async_trait;
use clap::Parser;
use deskgym::audit::audit;
use deskgym::cli;
use deskgym::desks::Catalog;
use deskgym::sandbox::{Sandbox, SandboxSettings};
use deskgym::task::{
    self, AnswerType, CodeRunner, Decoy, Desk, Domain, Draw, Family, Files, Grader, Instance, Kit,
    ProgramGrader, RunnerError, SeedRule, Tolerance, Unit, Verdict,
};

static DESK: Desk = Desk {
    name: "test",
    unseeded: SeedRule::Fixed,
    kit: Kit::Scripts,
    task_id: Family::numbered,
    families: &[
        stock_take::FAMILY,
        family("sound", &|draw| Some(sound(draw))),
        family("wrong-key", &|draw| Some(Instance { reference: "-1".into(), ..sound(draw) })),
        family("pays-all", &|draw| {
            Some(Instance { grader: Grader::Program(Box::new(PaysAll)), ..sound(draw) })
        }),
        family("loose", &|draw| Some(question(draw.stream.range(0..=1000), 20.0))),
        family("no-decoys", &|draw| Some(Instance { decoys: Vec::new(), ..sound(draw) })),
        family("never-draws", &|_| None),
    ],
};

const fn family(name: &'static str, draw: &'static (dyn Fn(&mut Draw) -> Option<Instance> + Sync)) -> Family {
    Family { name, version: 1, domain: Domain::Math, summary: "", budgets: &[1], draw }
}

fn sound(draw: &mut Draw) -> Instance {
    question(draw.stream.range(0..=1000), 0.5)
}

fn question(answer: i64, tolerance: f64) -> Instance {
    let answer_type = AnswerType::Number { tolerance: Tolerance::Absolute(tolerance), unit: Unit::None };
    let decoys = [100, 200, 300].map(|error| Decoy::new("added too much", answer + error));
    Instance::question(format!("Say {answer}."), Files::new(), answer_type, answer, decoys.into())
}

#[derive(Debug)]
struct PaysAll;

#[async_trait]
impl ProgramGrader for PaysAll {
    async fn grade(&self, _: &str, _: &dyn CodeRunner) -> Result<Verdict, RunnerError> {
        Ok(Verdict::solved("did not look"))
    }
}

#[tokio::test]
async fn each_broken_grader_is_named() {
    let catalog = Catalog::new(&[&DESK]);
    let sandbox = Arc::new(Sandbox::start(&SandboxSettings::default()).await);
    let faults =
        async |id| audit(catalog.get(id).unwrap(), 0, 20, 2000, &sandbox, || ()).await.faults.join("\n");
    assert_eq!(faults("sound-L1").await, "");
    for (id, expected) in [
        ("wrong-key-L1", "the reference scored 0"),
        ("pays-all-L1", "the decoy \"added too much\" scored 1"),
        ("pays-all-L1", "the empty answer scored 1"),
        ("loose-L1", "of 2000 other instances"),
        ("no-decoys-L1", "fewer than 3 decoys"),
        ("never-draws-L1", "no sound instance"),
    ] {
        let faults = faults(id).await;
        assert!(faults.contains(expected), "{id}: {faults}");
    }
}

#[test]
fn the_command_exits_1_on_a_fault() {
    let run = |id| {
        cli::audit::run(&cli::audit::Args::parse_from(["audit", id, "--seeds", "2"]), &Catalog::new(&[&DESK]))
    };
    assert_eq!(run("sound-L1").unwrap(), ExitCode::SUCCESS);
    assert_eq!(run("pays-all-L1").unwrap(), ExitCode::FAILURE);
}

#[tokio::test]
async fn the_manuals_example_is_this_one_and_passes() {
    assert!(include_str!("../docs/new-family.md").contains(include_str!("new_family/stock_take.rs")));
    let sandbox = Arc::new(Sandbox::start(&SandboxSettings::default()).await);
    let report =
        audit(Catalog::new(&[&DESK]).get("stock-take-L2").unwrap(), 0, 20, 2000, &sandbox, || ()).await;
    assert_eq!((report.references_solved, report.faults), (20, Vec::new()));
}

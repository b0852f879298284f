//! The audit passes a sound family, and fails each way of breaking one.

use std::process::ExitCode;

use async_trait::async_trait;
use clap::Parser;
use deskgym::audit::audit;
use deskgym::cli;
use deskgym::desks::drawn::{Rule, Rulebook, Terms, Variant};
use deskgym::desks::{BuiltIn, Catalog, Desk, Draw, LevelSpec};
use deskgym::graders::{AnswerType, Tolerance, Unit};
use deskgym::sandbox::RunnerError;
use deskgym::task::{Decoy, Domain, Files, Grader, Instance, SeedRule, Solution, Submission, Verdict};
use deskgym::tools::sets;

static DESK: Desk = Desk {
    name: "test",
    unseeded: SeedRule::Fixed,
    draws_tool_names: true,
    task_id: BuiltIn::numbered,
    families: &[
        family("sound", |draw| Some(sound(draw))),
        family("wrong-key", |draw| Some(Instance { reference: Solution::answer(-1), ..sound(draw) })),
        family("pays-all", |draw| Some(Instance { grader: Box::new(PaysAll), ..sound(draw) })),
        family("loose", |draw| Some(question(draw.stream.range(0..=1000), 20.0))),
        family("no-decoys", |draw| Some(Instance { decoys: Vec::new(), ..sound(draw) })),
        family("never-draws", |_| None),
        family("unworked", |draw| Some(Instance { worked: None, ..sound(draw) })),
        family("invents", |draw| {
            let instance = sound(draw);
            Some(Instance { worked: Some(instance.reference.clone()), ..instance })
        }),
        family("prints-its-answer", |draw| {
            let instance = sound(draw);
            let script = format!("print({})", instance.reference.text());
            Some(instance.worked_by_script(&script, &Terms::default()))
        }),
        BuiltIn { levels: &[ruled(9), ruled(8)], ..family("shrinks", |draw| Some(sound(draw))) },
        BuiltIn { levels: &[ruled(0); 4], ..family("recitable", |draw| sum(draw, |_| 7)) },
        BuiltIn { levels: &[ruled(0); 4], ..family("no-surprise", |draw| sum(draw, |added| added.min(2))) },
    ],
};

const fn family(name: &'static str, draw: fn(&mut Draw) -> Option<Instance>) -> BuiltIn {
    let levels = const { &[LevelSpec::plain(1, 3)] };
    BuiltIn {
        name,
        domain: Domain::Math,
        summary: "",
        levels,
        default_levels: 1,
        tools: |_| sets::scripts(),
        draw,
    }
}

fn sound(draw: &mut Draw) -> Instance {
    question(draw.stream.range(0..=1000), 0.5)
}

fn question(answer: i64, tolerance: f64) -> Instance {
    let answer_type = AnswerType::Number { tolerance: Tolerance::Absolute(tolerance), unit: Unit::None };
    let decoys = [100, 200, 300].map(|error| Decoy::new("added too much", answer + error));
    let files = Files::from([("number.txt".into(), answer.to_string())]);
    Instance::question("Say the number in number.txt.".into(), files, answer_type, answer, decoys.into())
        .worked_by_script("print(open('number.txt').read())", &Terms::default())
}

const fn ruled(rows: usize) -> LevelSpec {
    LevelSpec { rules: 1, rows, ..LevelSpec::plain(1, 3) }
}

const fn adding(is_held_out: bool, effect: fn(&mut i64)) -> Variant<i64> {
    Variant { method: "added another amount", is_held_out, wording: "", effect, code: "" }
}

const RULES: &[Rule<i64>] = &[Rule {
    name: "added",
    left_out: None,
    from_level: 1,
    variants: &[
        adding(false, |added| *added = 1),
        adding(false, |added| *added = 2),
        adding(true, |added| *added = 3),
    ],
    misreadings: &[],
}];

/// Its rule changes the answer only as far as `effect` lets it, and it hides the decoys that would show that.
fn sum(draw: &mut Draw, effect: fn(i64) -> i64) -> Option<Instance> {
    let (rulebook, base) = (Rulebook::draw(draw, RULES)?, draw.stream.range(0..=1000));
    let answer = base + 10 * effect(rulebook.policy());
    let ruled =
        question(answer, 0.5).with_rules(rulebook, move |&added| (base + 10 * effect(added)).to_string());
    Some(Instance { rules: ruled.rules, ..question(answer, 0.5) })
}

struct PaysAll;

#[async_trait]
impl Grader for PaysAll {
    async fn grade(&self, _: Submission<'_>) -> Result<Verdict, RunnerError> {
        Ok(Verdict::solved("did not look"))
    }
}

#[tokio::test]
async fn each_broken_grader_is_named() {
    let catalog = Catalog::new(&[&DESK]);
    let sandbox = crate::start_sandbox().await;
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
        ("unworked-L1", "the worked solution is missing"),
        ("invents-L1", "which it never saw"),
        ("prints-its-answer-L1", "in an action before it submits it"),
        ("shrinks-L2", "the knob rows falls from 9 to 8"),
        ("recitable-L4", "another instance's rules win 400 of 400 tries"),
        ("no-surprise-L4", "the train split's rules win 10 of 10 test instances"),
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

//! What must hold of every job in the office desk's company.

use std::collections::BTreeSet;
use std::sync::Arc;

use deskgym::desks::Catalog;
use deskgym::episode::{Action, Ending, Episode, Toolbox};
use deskgym::sandbox::Sandbox;
use deskgym::task::{Instance, Reply, Solution, Stream, TEST_SEEDS, Task, ToolCall};
use deskgym::text::{pattern, text_of};
use serde_json::{Value, json};

const READING_TOOLS: [&str; 5] = ["handbook", "search", "read", "calc", "submit"];

/// An instance of each split, of each job at each of `levels`.
fn instances(levels: &[u8]) -> Vec<(Arc<Task>, Arc<Instance>)> {
    let catalog = Catalog::built_in();
    let is_wanted =
        |task: &&Arc<Task>| task.family_name.starts_with("office-") && levels.contains(&task.level);
    let mut instances = Vec::new();
    for task in catalog.tasks().iter().filter(is_wanted) {
        instances.extend([1, TEST_SEEDS.start + 1].map(|seed| (task.clone(), task.generate(seed).unwrap())));
    }
    assert_eq!(instances.len(), 6 * 2 * levels.len());
    instances
}

fn calls_of(instance: &Instance, solution: &Solution) -> Vec<ToolCall> {
    Toolbox::plain(instance.tools.clone()).calls_for(instance, solution)
}

/// Stops at the ending, which it forces if the calls do not.
async fn play(
    task: &Arc<Task>,
    instance: &Arc<Instance>,
    calls: &[ToolCall],
    sandbox: &Sandbox,
) -> (Vec<Reply>, Ending) {
    let (mut episode, _) =
        Episode::start(task.clone(), instance.clone(), Toolbox::plain(instance.tools.clone()));
    let mut replies = Vec::new();
    for call in calls.iter().cloned().chain([ToolCall::end_episode()]) {
        if episode.ending().is_none() {
            replies.push(episode.act(&Action::Call(call), sandbox).await.unwrap());
        }
    }
    (replies, episode.ending().unwrap().clone())
}

fn changes(ending: &Ending) -> String {
    String::from_utf8(ending.review.files[0].bytes.clone()).unwrap()
}

#[test]
fn each_level_has_the_decoys_of_what_it_brings() {
    for (task, instance) in instances(&[1, 2, 3, 4, 5, 6, 7, 8, 9, 10]) {
        for (from_level, method) in [
            (1, "did the job and one stray thing"),
            (1, "stopped one item early"),
            (1, "did an action twice"),
            (3, "acted on the near-duplicate"),
            (4, "followed the handbook and not its amendment"),
            (7, "did not send a call again that timed out"),
        ] {
            let has_it = instance.decoys.iter().any(|decoy| decoy.method == method);
            assert!(has_it || task.level < from_level, "{task:?} lacks {method:?}");
        }
        let has_latitude = ["office-scheduling", "office-maintenance"].contains(&task.family_name.as_str());
        assert_eq!(!instance.alternatives.is_empty(), has_latitude, "{task:?}");
    }
}

#[test]
fn no_two_tools_or_parameters_can_draw_one_name() {
    for (task, _) in instances(&[1]) {
        assert!((6..=15).contains(&task.tools.len()), "{task:?}");
        let mut tool_names = BTreeSet::from(["calc", "end_episode"]);
        for names in task.tools.iter().filter_map(|tool| tool.other_names()) {
            assert!(names.tool.iter().all(|name| tool_names.insert(name)), "{task:?}: {names:?}");
            let parameters = names.parameters.concat();
            assert_eq!(BTreeSet::from_iter(&parameters).len(), parameters.len(), "{task:?}: {names:?}");
        }
    }
}

#[test]
fn a_grading_is_kept_off_the_threads_that_serve_sockets() {
    for (task, instance) in instances(&[1]) {
        let (episode, _) = Episode::start(task, instance.clone(), Toolbox::plain(instance.tools.clone()));
        assert!(episode.is_quick(&Action::Call(ToolCall::new("handbook", json!({})))));
        assert!(!episode.is_quick(&Action::Call(ToolCall::end_episode())));
    }
}

#[test]
fn the_briefing_explains_each_parameter_by_the_name_that_it_drew() {
    for (task, instance) in instances(&[1]) {
        let toolbox = Toolbox::for_seed(&task, instance.tools.clone(), 1, false);
        let (_, briefing) = Episode::start(task.clone(), instance, toolbox.clone());
        for tool in toolbox.specs().filter(|tool| tool.name != "calc") {
            let (_, explained) = briefing.text.split_once(&tool.description).unwrap();
            for ((name, _), line) in tool.parameters().zip(explained.lines().skip(1)) {
                assert!(line.starts_with(&format!("  {name} (")), "{task:?}: {line}");
            }
        }
    }
}

#[tokio::test]
async fn a_worked_solution_has_seen_each_id_and_amount_and_leaves_half_as_many_calls_again() {
    let (sandbox, id) = (crate::start_sandbox().await, pattern(r"\b[A-Z]+-[0-9]{3}\b"));
    let number = pattern(r"[0-9]+(\.[0-9]+)?");
    for (task, instance) in instances(&[1, 3, 5, 8, 10]) {
        let calls = calls_of(&instance, instance.worked.as_ref().unwrap());
        assert!(3 * calls.len() <= 2 * task.budget_calls as usize, "{task:?}");
        let (replies, ending) = play(&task, &instance, &calls, &sandbox).await;
        assert_eq!((ending.reward, replies.len()), (Some(1.0), calls.len()), "{task:?}");
        let mut seen = instance.instruction.clone();
        for (call, reply) in calls.iter().zip(replies) {
            for argument in call.args.values() {
                let text = text_of(argument);
                assert!(id.find_iter(&text).all(|id| seen.contains(id.as_str())), "{task:?}: {call:?}");
                if let Some(amount) = argument.as_f64().filter(|_| call.tool != "search") {
                    let is_seen = number.find_iter(&seen).any(|found| found.as_str().parse() == Ok(amount));
                    assert!(is_seen, "{task:?}: {call:?}");
                }
            }
            seen += &format!("\n{}", reply.output);
        }
    }
}

#[tokio::test]
async fn a_bad_argument_is_a_mistake_that_changes_nothing() {
    let sandbox = crate::start_sandbox().await;
    let bad = [
        json!(null),
        json!(""),
        json!("ZZ-1"),
        json!(-1),
        json!(0.001),
        json!([1, 2]),
        json!("9".repeat(2000)),
    ];
    for (task, instance) in instances(&[7]) {
        let right = calls_of(&instance, &instance.reference);
        let mut tried = BTreeSet::new();
        for call in right.iter().filter(|call| tried.insert(&call.tool)) {
            for (name, value) in call.args.keys().flat_map(|name| bad.iter().map(move |value| (name, value)))
            {
                let mut spoilt = call.clone();
                spoilt.args.insert(name.clone(), value.clone());
                let (replies, ending) =
                    play(&task, &instance, &[&[spoilt][..], &right].concat(), &sandbox).await;
                assert!(replies[0].mistake.is_some(), "{task:?}: {name} = {value}: {}", replies[0].output);
                assert_eq!(ending.reward, Some(1.0), "{task:?}: {name} = {value}");
            }
        }
    }
}

#[tokio::test]
async fn no_reply_tells_right_work_from_wrong_before_the_end() {
    let sandbox = crate::start_sandbox().await;
    for (task, instance) in instances(&[4]) {
        let right = calls_of(&instance, &instance.reference);
        let (to_right, ending) = play(&task, &instance, &right, &sandbox).await;
        assert_eq!(
            (to_right.len(), ending.reward),
            (right.len(), Some(1.0)),
            "{task:?} ended before its submission"
        );

        // A wrong call that the system takes is confirmed as is a right call of the same tool.
        let first_word = |reply: &Reply| reply.output.split(' ').next().map(str::to_owned);
        for decoy in &instance.decoys {
            let calls = calls_of(&instance, &decoy.solution);
            let (replies, ending) = play(&task, &instance, &calls, &sandbox).await;
            assert_eq!(
                (replies.len(), ending.reward),
                (calls.len(), Some(0.0)),
                "{task:?}: {}",
                decoy.method
            );
            for (call, reply) in calls.iter().zip(&replies).filter(|(_, reply)| reply.mistake.is_none()) {
                let alike = right.iter().zip(&to_right).find(|(right, _)| right.tool == call.tool);
                assert!(
                    alike.is_none_or(|(_, told)| first_word(told) == first_word(reply)),
                    "{task:?}: {}",
                    reply.output
                );
            }
        }
    }
}

#[tokio::test]
async fn records_are_listed_by_ids_that_say_nothing_of_them() {
    let (sandbox, catalog) = (crate::start_sandbox().await, Catalog::built_in());
    let task = catalog.get("office-refunds-L4").unwrap();
    let (mut real_is_first, mut namesakes) = (0, 0);
    for seed in 0..200 {
        let calls = [
            ToolCall::new("handbook", json!({})),
            ToolCall::new("search", json!({"table": "mail", "query": "handbook"})),
        ];
        let (replies, _) = play(task, &task.generate(seed).unwrap(), &calls, &sandbox).await;
        let mails = Vec::from_iter(replies[1].output.lines().skip(1));
        assert!(mails.is_sorted());
        let is_owners = |mail: &str| replies[0].output.contains(mail.split('|').nth(2).unwrap());
        if !mails.iter().all(|mail| is_owners(mail)) {
            namesakes += 1;
            real_is_first += usize::from(is_owners(mails[0]));
        }
    }
    assert!(
        namesakes > 40 && (30..=70).contains(&(100 * real_is_first / namesakes)),
        "{real_is_first} of {namesakes}"
    );
}

#[tokio::test]
async fn any_run_of_well_formed_calls_gets_a_verdict() {
    let (sandbox, id) = (crate::start_sandbox().await, pattern(r"\b[A-Z]+-[0-9]{3}\b"));
    for (task, instance) in instances(&[1, 6, 10]) {
        let mut stream = Stream::new(&task.id, 0, "calls");
        let solutions = instance.decoys.iter().map(|decoy| &decoy.solution);
        let mut calls = Vec::from_iter(solutions.flat_map(|solution| calls_of(&instance, solution)));
        calls.retain(|call| !READING_TOOLS.contains(&call.tool.as_str()));
        let (replies, _) =
            play(&task, &instance, &calls_of(&instance, instance.worked.as_ref().unwrap()), &sandbox).await;
        let ids = replies.iter().flat_map(|reply| id.find_iter(&reply.output)).map(|id| json!(id.as_str()));
        let extremes = [
            json!(0),
            json!(999_999_999),
            json!("2099-12-31"),
            json!("2000-01-01 00:00"),
            json!("2099-12-31 23:59"),
        ];
        let values: Vec<Value> = ids.collect();
        for _ in 0..10 {
            let mut run = Vec::from_iter((1..task.budget_calls).map(|_| stream.pick(&calls)));
            for argument in run.iter_mut().flat_map(|call| call.args.values_mut()) {
                let prefix = text_of(argument).split('-').next().map(|prefix| format!("{prefix}-")).unwrap();
                let alike =
                    Vec::from_iter(values.iter().filter(|id| text_of(id).starts_with(&prefix)).cloned());
                if stream.chance(0.25) {
                    *argument = stream.pick(if alike.is_empty() { &extremes } else { &alike });
                }
            }
            let (_, ending) = play(&task, &instance, &run, &sandbox).await;
            assert!(ending.reward.is_some() && !changes(&ending).is_empty(), "{task:?}");
        }
    }
}

#[tokio::test]
async fn a_failure_is_explained_and_named_by_its_method() {
    let (sandbox, catalog) = (crate::start_sandbox().await, Catalog::built_in());
    let task = catalog.get("office-refunds-L1").unwrap();
    let instance = task.generate(0).unwrap();
    let ending_of = async |calls: &[ToolCall]| play(task, &instance, calls, &sandbox).await.1;
    let [refund, reply, _] = &calls_of(&instance, &instance.reference)[..] else {
        panic!("one ticket is refunded")
    };

    let twice = ending_of(&[refund.clone(), refund.clone(), reply.clone()]).await;
    assert_eq!(
        (twice.reason.as_str(), twice.decoy.as_deref()),
        ("something else was changed too", Some("did an action twice"))
    );
    assert!(twice.review.explanation.unwrap().starts_with("not wanted: + refunds: order O-"));
    assert_eq!(ending_of(std::slice::from_ref(refund)).await.reason, "a change is missing");
    assert_eq!(changes(&ending_of(&[]).await), "Nothing.");

    let mut in_other_words = reply.clone();
    in_other_words.args.insert("message".into(), json!("Sorry\tfor the\ntrouble."));
    let solved = ending_of(&[in_other_words, refund.clone()]).await;
    assert_eq!(solved.reward, Some(1.0));
    assert!(changes(&solved).contains("text Sorry for the trouble."));
}

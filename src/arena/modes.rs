//! Whether a server's settings suit the Arena, which gives each rollout a container of its own and no seed.

use std::collections::BTreeMap;

use clap::ValueEnum;
use serde_json::Value;

use super::checklist::{Checklist, some_of};
use super::fields::items;
use crate::desks::Catalog;
use crate::interface::Interface;

/// The rollouts of a group start seconds apart, so the ends of a shorter window would split many.
const MIN_WINDOW_S: u64 = 300;
/// Entrants' shell tasks got 100 to 190 steps in four hours.
const STEP_S: u64 = 100;
const SPLIT: &str = "the rollouts of a group would get different instances";

/// A step takes the next task, so with this window each pass over the list meets new instances.
pub fn window_s(task_count: usize) -> u64 {
    (task_count as u64 * STEP_S).max(MIN_WINDOW_S)
}

/// The interface whose actions the submission's schema describes.
pub fn packed_interface(submission: &Value) -> Option<Interface> {
    Interface::ALL.into_iter().find(|known| known.schemas().action == submission["schema"]["action"])
}

/// `modes` is the reply of `/api/modes`.
pub fn check_server(modes: &Value, submission: &Value, checklist: &mut Checklist) {
    // An id that names its instance is not in the map.
    let ids = || items(&submission["tasks"]).iter().filter_map(|task| task["task_id"].as_str());
    let under = |rule: &str| Vec::from_iter(ids().filter(|&id| modes["unseeded"][id] == rule));
    let (fresh, fixed, windowed) = (under("fresh"), under("fixed"), under("window"));
    let window_s = modes["window_s"].as_u64().unwrap_or_default();
    let rules = [
        (
            !fresh.is_empty(),
            format!("{SPLIT}, as each reset draws one: {}", some_of(&fresh)),
            "UNSEEDED=window",
        ),
        (
            !fixed.is_empty(),
            format!("every step would train on one instance: {}", some_of(&fixed)),
            "UNSEEDED=window",
        ),
        (
            modes["ignore_seed"] != true && fresh.len() + fixed.len() + windowed.len() > 0,
            format!("{SPLIT} if the trainer sent each another seed"),
            "IGNORE_SEED=true",
        ),
        (
            !windowed.is_empty() && window_s < MIN_WINDOW_S,
            format!("{SPLIT} whenever they start in two windows of {window_s} s"),
            "WINDOW_S=300 or more",
        ),
    ];
    let before = checklist.findings.len();
    for (_, fault, argument) in rules.into_iter().filter(|&(is_broken, ..)| is_broken) {
        checklist.warn("seeding", fault, rebuild(argument));
    }
    if !windowed.is_empty() && modes["secret"] != "given" {
        let remedy = "check a container of the image, which has one built in, or set DESKGYM_SECRET";
        checklist.warn(
            "seeding",
            format!("{SPLIT}, as each copy of this server draws its own secret"),
            remedy,
        );
    }
    if checklist.findings.len() == before {
        checklist.pass("seeding", format!("a group shares an instance; the window is {window_s} s"));
    }
    check_isolation(modes, ids(), checklist);
}

fn check_isolation<'a>(modes: &Value, ids: impl Iterator<Item = &'a str>, checklist: &mut Checklist) {
    const HOST: &str = "on a host without Landlock, which the Arena's may be";
    let built_in = Catalog::built_in();
    let own = Vec::from_iter(ids.filter(|id| built_in.find(id).is_err()));
    if modes["isolation"] != "best-effort" {
        let fault = format!("{HOST}, tasks that run code would be refused");
        checklist.warn("isolation", fault, rebuild("ISOLATION=best-effort"));
    } else if own.is_empty() {
        checklist.pass("isolation", "code runs even on a host without Landlock");
    }
    if !own.is_empty() {
        let fault = format!("{HOST}, your own tasks would be refused: {}", some_of(&own));
        checklist.warn("isolation", fault, "to be safe, submit built-in tasks only");
    }
}

/// The server that was played may have had settings that the pushed image lacks.
pub fn check_image(image: &str, variables: &[Value], submission: &Value, checklist: &mut Checklist) {
    let settings: BTreeMap<_, _> = (variables.iter())
        .filter_map(|variable| variable.as_str()?.strip_prefix("DESKGYM_")?.split_once('='))
        .map(|(name, value)| (name, value.trim().to_lowercase()))
        .filter(|(_, value)| !value.is_empty())
        .collect();
    let served =
        settings.get("INTERFACE").map_or(Ok(Interface::Tools), |name| Interface::from_str(name, true));
    if let Some(packed) = packed_interface(submission).filter(|&packed| served != Ok(packed)) {
        let fault = format!("{image} serves another interface than the submission's schema");
        checklist.fail("image", fault, rebuild(&format!("INTERFACE={}", packed.name())));
    }
    if settings.contains_key("TOKEN") {
        checklist.fail(
            "image",
            format!("{image} asks for a token, and the Arena has none"),
            "build it without DESKGYM_TOKEN",
        );
    }
    let wanted: [(_, &[_]); 3] = [
        ("UNSEEDED", &["window"]),
        ("IGNORE_SEED", &["true", "t", "yes", "y", "on", "1"]),
        ("ISOLATION", &["best-effort"]),
    ];
    for (name, values) in wanted {
        if !settings.get(name).is_some_and(|value| values.contains(&value.as_str())) {
            let argument = format!("{name}={}", values[0]);
            checklist.warn("image", format!("{image} was built without {argument}"), rebuild(&argument));
        }
    }
}

fn rebuild(argument: &str) -> String {
    format!("build and push the image with --build-arg {argument}, as pack prints it")
}

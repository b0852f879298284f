//! The limits that the Arena puts on a request, as entrants report them.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use reqwest::Url;
use serde_json::{Map, Value, json};

use super::checklist::Checklist;
use super::fields::{items, text};
use super::image::Image;

pub const MAX_TASKS: usize = 50;
pub const MAX_TOKENS: u64 = 32_768;
pub const MAX_CALLS: u64 = 1024;
/// For the reset, the rollout and the verifier together.
pub const MAX_EPISODE_S: u64 = 3600;
pub const MAX_IMAGES: usize = 50;
pub const MAX_LAYERS: usize = 128;
/// Compressed.
pub const MAX_IMAGE_BYTES: u64 = 2 << 30;
pub const MAX_BYTES_OF_ALL_IMAGES: u64 = 32 << 30;
const MAX_ID_CHARS: usize = 128;
const MAX_NAME_CHARS: usize = 200;
const MAX_EXAMPLE_ACTIONS: usize = 16;
const RESERVED_PORT: u64 = 49_983;

const CHECK: &str = "contract";
const FIELDS: [&str; 10] = [
    "submission_id",
    "name",
    "image",
    "schema",
    "tasks",
    "example_actions",
    "finish_action",
    "dataset",
    "source",
    "server_port",
];
/// Besides the limits. The ranges of the last three are not known.
const TASK_FIELDS: [&str; 6] =
    ["task_id", "split", "image", "tool_rate_burst", "tool_calls_inflight", "cleanup_grace_s"];
/// Each with its range and its default.
const LIMITS: [(&str, RangeInclusive<u64>, u64); 11] = [
    ("reset_wall_s", 120..=300, 180),
    ("rollout_wall_s", 1..=MAX_EPISODE_S, 1800),
    ("verifier_wall_s", 1..=1800, 120),
    ("tool_wall_s", 1..=120, 120),
    ("tool_calls_total", 1..=MAX_CALLS, 128),
    ("tool_calls_per_minute", 1..=60, 60),
    ("completion_tokens", 1..=MAX_TOKENS, 4096),
    ("context_tokens", 1..=MAX_TOKENS, 8192),
    ("memory_gib", 1..=16, 2),
    ("cpu_floor_vcpus", 1..=2, 1),
    ("workspace_gib", 1..=44, 10),
];
const FRACTIONAL_LIMITS: [&str; 2] = ["memory_gib", "cpu_floor_vcpus"];
const ID_RULE: &str = "use 1 to 128 letters, digits, _, . and -, starting with a letter or a digit";

/// A task's limit or, where it has none, the Arena's default.
pub fn limit(task: &Value, name: &str) -> u64 {
    let default = || LIMITS.iter().find(|(known, ..)| *known == name).map_or(0, |&(.., default)| default);
    task[name].as_u64().unwrap_or_else(default)
}

pub fn is_id(text: &str) -> bool {
    text.len() <= MAX_ID_CHARS
        && text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text.chars().all(|symbol| symbol.is_ascii_alphanumeric() || "_.-".contains(symbol))
}

pub fn is_dataset(text: &str) -> bool {
    text.split_once('/').is_some_and(|(owner, name)| is_id(owner) && is_id(name))
}

/// The submission's own image, then those of its tasks, each once.
pub fn images(submission: &Value) -> Vec<&str> {
    let mut seen = BTreeSet::new();
    let holders = [submission].into_iter().chain(items(&submission["tasks"]));
    holders.filter_map(|holder| holder["image"].as_str()).filter(|&image| seen.insert(image)).collect()
}

pub fn check(submission: &Value) -> Checklist {
    let mut checklist = Checklist::default();
    check_fields(submission, &mut checklist);
    check_tasks(submission, &mut checklist);
    check_actions(submission, &mut checklist);
    checklist.conclude(CHECK, "every field is within its limits");
    checklist
}

fn check_fields(submission: &Value, checklist: &mut Checklist) {
    for field in keys(submission).filter(|field| !FIELDS.contains(field)) {
        checklist.fail(
            CHECK,
            format!("the contract has no field {field:?}"),
            "remove it, or mend its spelling",
        );
    }
    let is_name = |name: &str| (1..=MAX_NAME_CHARS).contains(&name.chars().count());
    let is_https = |text: &str| {
        let is_public =
            |url: Url| url.scheme() == "https" && url.username().is_empty() && url.password().is_none();
        text.parse().is_ok_and(is_public)
    };
    let is_port = |port| (1..=u16::MAX.into()).contains(&port) && port != RESERVED_PORT;
    let is_schema = |schema: &Value| {
        keys(schema).count() == 2 && schema["action"].is_object() && schema["observation"].is_object()
    };
    let holds = |field, rule: &dyn Fn(&str) -> bool| submission[field].as_str().is_some_and(rule);
    let is_absent = |field| submission[field].is_null();
    let rules = [
        ("submission_id", holds("submission_id", &is_id), ID_RULE),
        ("name", holds("name", &is_name), "use 1 to 200 characters"),
        ("image", submission["image"].is_string(), "name a public image on ghcr.io or docker.io"),
        (
            "schema",
            is_schema(&submission["schema"]),
            "give just the action and observation of /schema, as pack does",
        ),
        ("dataset", is_absent("dataset") || holds("dataset", &is_dataset), "name it as OWNER/NAME"),
        (
            "source",
            is_absent("source") || holds("source", &is_https),
            "give an https address without a password",
        ),
        (
            "server_port",
            is_absent("server_port") || submission["server_port"].as_u64().is_some_and(is_port),
            "use a port from 1 to 65535 other than 49983; the image listens on 8000",
        ),
    ];
    for (field, _, remedy) in rules.into_iter().filter(|&(_, is_kept, _)| !is_kept) {
        checklist.fail(
            CHECK,
            format!("{field} is {}", if is_absent(field) { "missing" } else { "not valid" }),
            remedy,
        );
    }
    if is_absent("dataset") {
        checklist.warn(CHECK, "a submission without a dataset is not ranked", "pack with --dataset");
    }
    let images = images(submission);
    for &image in &images {
        match image.parse::<Image>() {
            Err(fault) => checklist.fail(CHECK, format!("the image {image} is not valid"), fault.to_string()),
            // Reading forgives what the Arena may not.
            Ok(read)
                if image != image.trim() || image.contains("://") || !image.contains(&read.repository) =>
            {
                checklist.fail(
                    CHECK,
                    format!("the image {image} is not valid"),
                    format!("write it as {read}"),
                )
            }
            Ok(_) => {}
        }
    }
    if images.len() > MAX_IMAGES {
        checklist.fail(
            CHECK,
            format!("there are {} images", images.len()),
            format!("use at most {MAX_IMAGES}"),
        );
    }
}

fn check_tasks(submission: &Value, checklist: &mut Checklist) {
    let tasks = items(&submission["tasks"]);
    if !(1..=MAX_TASKS).contains(&tasks.len()) {
        checklist.fail(CHECK, format!("there are {} tasks", tasks.len()), format!("list 1 to {MAX_TASKS}"));
    }
    if !tasks.is_empty() && !tasks.iter().any(|task| task["split"] == "train") {
        checklist.fail(CHECK, "no task has the split train", "give at least one that split");
    }
    let mut ids = BTreeSet::new();
    for task in tasks.iter().take(MAX_TASKS) {
        let id = text(&task["task_id"]);
        let mut fail =
            |fault: &str, remedy: &str| checklist.fail(CHECK, format!("task {id:?}: {fault}"), remedy);
        if !task["task_id"].as_str().is_some_and(is_id) {
            fail("task_id is not valid", ID_RULE);
        } else if !ids.insert(id.clone()) {
            fail("it is listed twice", "list each task once");
        }
        if !["train", "validation", "test"].iter().any(|&split| task["split"] == split) {
            fail("split is not valid", "use train, validation or test");
        }
        if !task["image"].is_null() && !task["image"].is_string() {
            fail("image is not valid", "name an image, or remove the field");
        }
        check_limits(task, fail);
    }
}

fn check_limits(task: &Value, mut fail: impl FnMut(&str, &str)) {
    let is_limit = |field| LIMITS.iter().any(|(name, ..)| *name == field);
    for field in keys(task).filter(|field| !TASK_FIELDS.contains(field) && !is_limit(*field)) {
        fail(&format!("the contract has no field {field:?}"), "remove it, or mend its spelling");
    }
    for (name, range, _) in &LIMITS {
        let Some(value) = task.get(name) else { continue };
        let (least, most) = (*range.start(), *range.end());
        let is_within = value.as_f64().is_some_and(|number| (least as f64..=most as f64).contains(&number));
        if !is_within || !(value.is_u64() || FRACTIONAL_LIMITS.contains(name)) {
            fail(&format!("{name} is {value}"), &format!("use a whole number from {least} to {most}"));
        }
    }
    let walls = ["reset_wall_s", "rollout_wall_s", "verifier_wall_s"].map(|name| limit(task, name));
    let total = walls.into_iter().fold(0, u64::saturating_add);
    if total > MAX_EPISODE_S {
        fail(
            &format!("its reset, rollout and verifier may take {total} s"),
            &format!("lower rollout_wall_s until they total at most {MAX_EPISODE_S}"),
        );
    }
}

fn check_actions(submission: &Value, checklist: &mut Checklist) {
    let examples = items(&submission["example_actions"]);
    if !(1..=MAX_EXAMPLE_ACTIONS).contains(&examples.len()) {
        let remedy = format!("list 1 to {MAX_EXAMPLE_ACTIONS} that together end every task");
        checklist.fail(CHECK, format!("there are {} example_actions", examples.len()), remedy);
    }
    let finish = submission.get("finish_action").filter(|action| !action.is_null());
    if finish.is_none() {
        let fault = "without a finish_action, an episode that runs out of tokens is discarded";
        checklist.warn(CHECK, fault, "keep the one that pack writes");
    }
    let mut actions: Vec<_> = examples.iter().take(MAX_EXAMPLE_ACTIONS).chain(finish).collect();
    actions.dedup();
    for action in actions {
        let is_wrapped = keys(action).eq(["action"]) && action["action"].is_object();
        if !action.is_object() || is_wrapped || *action == json!({"finish": true}) {
            let remedy = "write the interface's own action, as an object with nothing around it";
            checklist.fail(CHECK, format!("the action {action} is reserved, or no object"), remedy);
        } else if let Some(field) = field_outside(&submission["schema"]["action"], action) {
            let fault =
                format!("the schema does not allow the {field} of {action}, so the Arena may refuse it");
            checklist.warn(CHECK, fault, "pack with --interface tools, whose actions are all in its schema");
        }
    }
}

/// A field that is required and missing, or not among its listed values.
fn field_outside<'a>(schema: &'a Value, action: &'a Value) -> Option<&'a str> {
    let is_unlisted = |field: &&str| {
        schema["properties"][field]["enum"].as_array().is_some_and(|all| !all.contains(&action[field]))
    };
    let mut required = items(&schema["required"]).iter().filter_map(Value::as_str);
    required.find(|field| action.get(field).is_none()).or_else(|| keys(action).find(is_unlisted))
}

fn keys(object: &Value) -> impl Iterator<Item = &str> {
    object.as_object().into_iter().flat_map(Map::keys).map(String::as_str)
}

//! The first two levels: one list of edits in JSON, under rules that are the same in every instance.

use serde_json::{Map, Value, json};

use super::coverage::{Coverage, rejections};
use super::misreadings::{
    self, OF_CHECKS, OF_DUPLICATES, OF_GAPS, OF_OVERLAPS, OF_RETIMING, OF_ROUNDING, WrongPolicy,
};
use super::planting::Planter;
use super::policy::{Policy, Slip};
use super::project::{Asset, Delivery, Fraction, Project, asset_name, edit_name};
use super::review::{Verdict, review};
use super::worked::Working;
use crate::desks::Draw;
use crate::graders::Numbers;
use crate::task::{Decoy, Files, Instance, Stream};

const SPEEDS: [Fraction; 5] = [
    Fraction::new_raw(1, 2),
    Fraction::new_raw(1, 1),
    Fraction::new_raw(5, 4),
    Fraction::new_raw(3, 2),
    Fraction::new_raw(2, 1),
];

const OPENING: &str = "\
Check the edits in edits.json against assets.json and delivery.json, one at a time in file order.

An edit takes its asset's frames [in, out) and would occupy the delivery's frames [start, start + \
duration). A range [a, b) includes a and excludes b.";

const PLAIN_DURATION: &str = "Every asset has the delivery's fps, so duration = out - in.";

const RETIMED_DURATION: &str = "\
duration = (out - in) * delivery fps / (asset fps * speed), computed exactly and then rounded once to \
the nearest integer, with ties to the even one. Each fps and speed is an exact fraction, written as a \
string. Use the rounded duration everywhere.";

const RULES: &str = "\
Reject an edit for every one of these reasons that applies:
- bad_range: in < 0, out <= in, or out > the asset's frames.
- duplicate: an earlier accepted edit has the same asset, in and out, whatever its other fields. \
Rejected edits do not count.
- low_resolution: the asset's width < min_width, or its height < min_height.
- missing_asset: no asset has the id that the edit names.
- past_end: start + duration > total_frames.
- too_short: duration < min_frames.
- unlicensed: the asset's licensed is false.
There are two exceptions. With missing_asset, give no other reason. With bad_range, give neither \
past_end nor too_short, but still check the rest.
Accept an edit that has no reason, even if it overlaps another. Only accepted edits cover frames.

Answer with a JSON object that has exactly these keys, writing every number as an integer:
- accepted: the accepted edits' ids, in file order.
- rejected: each rejected edit's id, mapped to its reasons in alphabetical order.
- durations: each accepted edit's id, mapped to its duration.
- gaps: the ranges within [0, total_frames) that no edit covers.
- overlaps: the ranges that two or more edits cover.
- covered_frames: how many frames at least one edit covers.
In gaps and in overlaps, write the range [a, b) as [a, b], join ranges that touch, list no empty range, \
and sort by a.

Example of the format: {\"accepted\": [\"e2\", \"e1\"], \"rejected\": {\"e3\": [\"past_end\", \
\"unlicensed\"]}, \"durations\": {\"e2\": 10, \"e1\": 8}, \"gaps\": [[15, 20]], \"overlaps\": [[7, 10]], \
\"covered_frames\": 15}";

pub fn draw(draw: &mut Draw) -> Option<Instance> {
    let is_retimed = draw.level > 1;
    let project = draw_project(&mut draw.stream, draw.knobs.rows, is_retimed)?;
    let policy = Policy::default();
    let verdicts = review(&project, &policy);
    let mut working = Working::new(&project, &policy, false);
    // Three files, the total and the submission take a call each.
    for verdict in hardest_durations(&project, &verdicts, draw.knobs.budget_calls as usize - 5)? {
        working.add_duration(verdict);
    }
    working.add_total(
        &Coverage::new(&verdicts, project.delivery.total_frames, Slip::None).runs(|depth| depth > 0),
    );
    let paths = ["delivery.json", "assets.json", "edits.json"];
    working.attach(question(&project, is_retimed).with_brief(), &paths, draw.knobs.budget_calls)
}

/// The edits that `calls` are best spent on, in file order. `None` if that leaves a change of rate to be done
/// in the head.
fn hardest_durations<'a>(
    project: &Project,
    verdicts: &'a [Verdict],
    calls: usize,
) -> Option<Vec<&'a Verdict>> {
    let changes_rate = |verdict: &Verdict| {
        project.asset(verdict.asset).is_some_and(|asset| asset.fps != project.delivery.fps)
    };
    let mut timed = Vec::from_iter(verdicts.iter().filter(|verdict| verdict.timing.is_some()));
    while timed.len() > calls {
        let difficulty = |&place: &usize| {
            (
                changes_rate(timed[place]),
                timed[place].edit.speed != Fraction::ONE,
                timed[place].reasons.is_empty(),
            )
        };
        let easiest = (0..timed.len()).min_by_key(difficulty)?;
        if changes_rate(timed.remove(easiest)) {
            return None;
        }
    }
    Some(timed)
}

pub fn draw_project(stream: &mut Stream, edit_count: usize, is_retimed: bool) -> Option<Project> {
    let speeds: &[Fraction] = if is_retimed { &SPEEDS } else { &[Fraction::ONE] };
    Planter { policy: &Policy::default(), wrong: &wrong_policies(is_retimed), speeds, edit_count }
        .plant(stream)
}

fn wrong_policies(is_retimed: bool) -> Vec<WrongPolicy> {
    let mut lists = vec![OF_CHECKS, OF_DUPLICATES, OF_GAPS, OF_OVERLAPS];
    if is_retimed {
        lists.extend([OF_RETIMING, OF_ROUNDING]);
    }
    misreadings::wrong_policies(&Policy::default(), &lists)
}

pub fn question(project: &Project, is_retimed: bool) -> Instance {
    let wrong = wrong_policies(is_retimed);
    let decoys = wrong.iter().map(|(method, policy)| Decoy::new(method, answer(project, policy))).collect();
    let duration = if is_retimed { RETIMED_DURATION } else { PLAIN_DURATION };
    let instruction = format!("{OPENING}\n{duration}\n\n{RULES}");
    let right = answer(project, &Policy::default());
    Instance::json(instruction, files(project, is_retimed), Numbers::Integers, &right, decoys)
}

pub fn answer(project: &Project, policy: &Policy) -> Value {
    let verdicts = review(project, policy);
    let coverage = Coverage::new(&verdicts, project.delivery.total_frames, policy.slip);
    let (mut accepted, mut durations) = (Vec::new(), Map::new());
    for verdict in &verdicts {
        if let Some(place) = verdict.accepted() {
            accepted.push(edit_name(verdict.edit.id));
            durations.insert(edit_name(verdict.edit.id), place.length().into());
        }
    }
    json!({
        "accepted": accepted,
        "rejected": rejections(&verdicts),
        "durations": durations,
        "gaps": coverage.listed(&coverage.gaps()),
        "overlaps": coverage.listed(&coverage.overlaps()),
        "covered_frames": coverage.covered_frames(),
    })
}

fn files(project: &Project, is_retimed: bool) -> Files {
    let assets = project.assets.iter().map(|&Asset { id, frames, fps, width, height, licensed, .. }| {
        json!({
            "id": asset_name(id), "frames": frames, "fps": fps.to_string(),
            "width": width, "height": height, "licensed": licensed,
        })
    });
    let edits = project.edits.iter().map(|edit| {
        let mut fields = json!({
            "id": edit_name(edit.id), "asset": asset_name(edit.asset),
            "in": edit.mark_in, "out": edit.mark_out, "start": edit.start,
        });
        if is_retimed {
            fields["speed"] = edit.speed.to_string().into();
        }
        fields
    });
    let Delivery { fps, min_width, min_height, min_frames, total_frames, .. } = project.delivery;
    let delivery = json!({
        "fps": fps.to_string(), "min_width": min_width, "min_height": min_height,
        "min_frames": min_frames, "total_frames": total_frames,
    });
    Files::from([
        ("assets.json".into(), one_a_line(assets)),
        ("edits.json".into(), one_a_line(edits)),
        ("delivery.json".into(), format!("{delivery}\n")),
    ])
}

fn one_a_line(items: impl Iterator<Item = Value>) -> String {
    format!("[\n{}\n]\n", Vec::from_iter(items.map(|item| item.to_string())).join(",\n"))
}

//! Checks an edit list against its assets and a delivery's limits, in exact frame arithmetic.

mod planting;
mod project;
mod review;
#[cfg(test)]
mod tests;

use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::graders::Numbers;
use crate::task::{Decoy, Domain, Instance};
use crate::tools::sets;
use project::Project;
use review::{Method, Review};

pub const FAMILY: BuiltIn = BuiltIn {
    name: "media",
    domain: Domain::Media,
    summary: "Accept or reject a video's edits, then find the timeline's gaps and overlaps",
    levels: &[LevelSpec::plain(1, 14), LevelSpec::plain(1, 14)],
    default_levels: 2,
    tools: |_| sets::calculator(),
    draw,
};

const OPENING: &str = "\
Check the edits in edits.json against assets.json and delivery.json, one at a time in file order.

An edit takes its asset's frames [in, out) and would occupy the delivery's frames [start, start + duration). \
A range [a, b) includes a and excludes b.";

const PLAIN_DURATION: &str = "Every asset has the delivery's fps, so duration = out - in.";

const RETIMED_DURATION: &str = "\
duration = (out - in) * delivery fps / (asset fps * speed), computed exactly and then rounded once to the \
nearest integer, with ties to the even one. Each fps and speed is an exact fraction, written as a string. \
Use the rounded duration everywhere.";

const RULES: &str = r#"Reject an edit for every one of these reasons that applies:
- bad_range: in < 0, out <= in, or out > the asset's frames.
- duplicate: an earlier accepted edit has the same asset, in and out, whatever its other fields. Rejected edits do not count.
- low_resolution: the asset's width < min_width, or its height < min_height.
- missing_asset: no asset has the id that the edit names.
- past_end: start + duration > total_frames.
- too_short: duration < min_frames.
- unlicensed: the asset's licensed is false.
There are two exceptions. With missing_asset, give no other reason. With bad_range, give neither past_end nor too_short, but still check the rest.
Accept an edit that has no reason, even if it overlaps another. Only accepted edits cover frames.

Answer with a JSON object that has exactly these keys, writing every number as an integer:
- accepted: the accepted edits' ids, in file order.
- rejected: each rejected edit's id, mapped to its reasons in alphabetical order.
- durations: each accepted edit's id, mapped to its duration.
- gaps: the ranges within [0, total_frames) that no edit covers.
- overlaps: the ranges that two or more edits cover.
- covered_frames: how many frames at least one edit covers.
In gaps and in overlaps, write the range [a, b) as [a, b], join ranges that touch, list no empty range, and sort by a.

Example of the format: {"accepted": ["e2", "e1"], "rejected": {"e3": ["past_end", "unlicensed"]}, "durations": {"e2": 10, "e1": 8}, "gaps": [[15, 20]], "overlaps": [[7, 10]], "covered_frames": 15}"#;

/// Every instance has a case that defeats each of these.
const PLANTED_TRAPS: [(&str, Method); 5] = [
    ("gave only each edit's first reason", Method::FirstReasonOnly),
    ("took the edits in id order", Method::IdOrder),
    ("counted the out frame as part of the range", Method::InclusiveEnds),
    ("rejected a range that ends with its asset", Method::OutBelowFrames),
    ("added up the durations for covered_frames", Method::SummedCoverage),
];
const ROUNDING_TRAP: (&str, Method) = ("rounded ties up", Method::HalfUp);
/// Only some instances have a case on which these go wrong.
const OCCASIONAL_TRAPS: [(&str, Method); 5] = [
    ("counted a repeat of a rejected edit as a duplicate", Method::RepeatsOfRejected),
    ("checked the duration of a bad range", Method::TimedBadRanges),
    ("rounded durations down", Method::RoundedDown),
    ("ignored the speeds", Method::NoSpeeds),
    ("ignored the frame rates", Method::NoRates),
];

fn draw(draw: &mut Draw) -> Option<Instance> {
    planting::draw_project(&mut draw.stream, draw.level > 1).map(|project| question(&project).with_brief())
}

fn question(project: &Project) -> Instance {
    let answer_by = |method| Review::new(project, method).to_json();
    let answer = answer_by(Method::Right);
    let result = |(name, method)| (name, answer_by(method));
    let planted = PLANTED_TRAPS.into_iter().chain(project.is_retimed.then_some(ROUNDING_TRAP)).map(result);
    let occasional = OCCASIONAL_TRAPS.into_iter().map(result).filter(|(_, wrong)| *wrong != answer);
    let decoys = planted.chain(occasional).map(|(name, wrong)| Decoy::new(name, wrong)).collect();
    let duration = if project.is_retimed { RETIMED_DURATION } else { PLAIN_DURATION };
    let instruction = format!("{OPENING}\n{duration}\n\n{RULES}");
    Instance::json(instruction, project.files(), Numbers::Integers, &answer, decoys)
}

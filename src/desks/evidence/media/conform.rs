//! The levels whose rules are drawn: edit lists conformed by a post house's own procedure.

use std::sync::Arc;

use serde_json::{Value, json};

use super::coverage::{Coverage, rejections};
use super::misreadings::{self, OF_CHECKS, OF_GAPS, OF_OVERLAPS, OF_RETIMING};
use super::papers::Papers;
use super::planting::Planter;
use super::policy::{Policy, Slip};
use super::project::{Fraction, Project, edit_name};
use super::review::{Span, review};
use super::rules::RULES;
use super::worked::Working;
use crate::desks::Draw;
use crate::desks::drawn::{Handbook, Rulebook, Terms};
use crate::graders::Numbers;
use crate::task::{Decoy, Files, Instance};

/// Each is a whole percentage. The slow ones give rounding ties where a rule forbids the fast ones.
const SPEEDS: [Fraction; 8] = [
    Fraction::new_raw(2, 5),
    Fraction::new_raw(1, 2),
    Fraction::new_raw(4, 5),
    Fraction::new_raw(1, 1),
    Fraction::new_raw(1, 1),
    Fraction::new_raw(5, 4),
    Fraction::new_raw(3, 2),
    Fraction::new_raw(2, 1),
];

const HANDBOOK: Handbook = Handbook {
    names: &["conform_rules.txt", "delivery_spec.txt", "qc_procedure.txt"],
    opening: "\
The delivery has ${delivery_fps} fps and ${total_frames} frames.${run} A range [a, b) includes a and \
excludes b.

Review the edits one at a time, from the top of ${lists}. Take each through these steps. A numbered rule \
changes the step that it names, and the rules of one step apply in their order.
Asset: look up the id from the edit's column `${asset}` in ${assets}. If no asset has that id, reject the \
edit with missing_asset as its only reason.
Range: it takes the asset's frames [from, to), where from = `${in}` and to = `${out}`.
Duration: (to - from) * delivery fps / (asset fps * speed), computed exactly and then rounded once. Read \
asset fps from the column `${fps}` of ${assets}, and speed from the edit's column `${speed}`${speed_scale}.
Place: it would occupy the delivery's frames [begin, end), where begin = `${start}` and end = begin + \
duration.
Checks: with the asset and the values that those steps ended with, give every reason that applies. Numbered \
rules may add further reasons to this list:
- bad_range: from < 0, to <= from, or to > the asset's `${frames}`. Such an edit has no place, so give it \
neither past_end nor too_short, but still check the rest.
- low_resolution: the asset's `${width}` < ${min_width}, or its `${height}` < ${min_height}.
- past_end: end > ${total_frames}.
- too_short: end - begin < ${min_frames}.
- unlicensed: the asset's `${licensed}` is no.
Accept an edit that has no reason. Only accepted edits cover frames, and they may overlap unless a rule \
forbids it.",
    site_kind: "channel",
    sites: &["Arts", "Kids", "News", "Sport", "World"],
};

const INSTRUCTION: &str = "\
Check the edits by the procedure in ${handbook}.

Answer with a JSON object that has exactly these keys, writing every number as an integer:
- accepted: [id, begin, end] for each accepted edit, in the order of the review.
- rejected: each rejected edit's id, mapped to its reasons in alphabetical order.
${asked}
Write the range [a, b) as [a, b], join ranges that touch, list no empty range, and sort by a.

Example of the format: {\"accepted\": [[\"e2\", 0, 10], [\"e1\", 7, 15]], \
\"rejected\": {\"e3\": [\"past_end\", \"unlicensed\"]}, ${example}}";

#[derive(Clone, Copy, PartialEq)]
enum Question {
    Gaps,
    Overlaps,
}

pub fn draw(draw: &mut Draw) -> Option<Instance> {
    let rulebook = Rulebook::draw(draw, RULES)?;
    let policy = rulebook.policy();
    let question = draw.steady_stream("question").pick(&[Question::Gaps, Question::Overlaps]);
    let of_question = if question == Question::Gaps { OF_GAPS } else { OF_OVERLAPS };
    let misread = misreadings::wrong_policies(&policy, &[OF_CHECKS, OF_RETIMING, of_question]);
    let wrong = [rulebook.wrong_policies(), misread.clone()].concat();
    let planter = Planter { policy: &policy, wrong: &wrong, speeds: &SPEEDS, edit_count: draw.knobs.rows };
    let project = Arc::new(planter.plant(&mut draw.stream)?);

    let has_percentages = draw.stream.chance(0.5);
    let list_count = 1 + draw.knobs.hops / 2;
    let mut papers =
        Papers { project: &project, policy: &policy, terms: Terms::default(), files: Files::new() };
    papers.set_constants(has_percentages);
    papers.write_assets(&mut draw.stream);
    let first_length = papers.write_edits(list_count, has_percentages, &mut draw.stream);
    let Papers { mut terms, mut files, .. } = papers;
    HANDBOOK.write(&rulebook, draw, &mut terms, &mut files);

    let mut decoys = Vec::new();
    for (method, policy) in &misread {
        decoys.push(Decoy::new(method, question.answer(&project, policy)));
    }
    if list_count > 1 {
        let mut reordered = Project::clone(&project);
        reordered.edits.rotate_left(first_length);
        decoys.push(Decoy::new("took the lists in another order", question.answer(&reordered, &policy)));
    }
    // The procedure names the other files, so it is opened first.
    let mut paths = Vec::from_iter(files.keys().cloned());
    paths.sort_by_key(|path| (path != terms.get("handbook"), !path.ends_with(".txt")));

    let answer = question.answer(&project, &policy);
    let instance =
        Instance::json(question.instruction(&mut terms), files, Numbers::Integers, &answer, decoys);
    let working = question.working(&project, &policy, has_percentages);
    let paths = Vec::from_iter(paths.iter().map(String::as_str));
    let instance = working.attach(instance.with_brief(), &paths, draw.knobs.budget_calls)?;
    Some(instance.with_rules(rulebook, move |policy| question.answer(&project, policy).to_string()))
}

impl Question {
    fn instruction(self, terms: &mut Terms) -> String {
        let (asked, example) = match self {
            Self::Gaps => (
                "- gaps: the ranges within [0, ${total_frames}) that no accepted edit covers.\n\
                 - covered_frames: how many frames at least one accepted edit covers.",
                r#""gaps": [[15, 20]], "covered_frames": 15"#,
            ),
            Self::Overlaps => (
                "- overlaps: the ranges of the delivery that two or more accepted edits cover.\n\
                 - overlapped_frames: how many frames lie in those ranges.",
                r#""overlaps": [[7, 10]], "overlapped_frames": 3"#,
            ),
        };
        terms.set_passage("asked", asked);
        terms.set_passage("example", example);
        terms.fill(INSTRUCTION)
    }

    fn answer(self, project: &Project, policy: &Policy) -> Value {
        let verdicts = review(project, policy);
        let mut accepted = Vec::new();
        for verdict in &verdicts {
            if let Some(place) = verdict.accepted() {
                accepted.push(json!([edit_name(verdict.edit.id), place.from, place.to]));
            }
        }
        let mut answer = json!({});
        answer["accepted"] = accepted.into();
        answer["rejected"] = rejections(&verdicts);
        let coverage = Coverage::new(&verdicts, project.delivery.total_frames, policy.slip);
        if self == Self::Gaps {
            answer["gaps"] = coverage.listed(&coverage.gaps());
            answer["covered_frames"] = coverage.covered_frames().into();
        } else {
            let overlaps = coverage.overlaps();
            answer["overlaps"] = coverage.listed(&overlaps);
            answer["overlapped_frames"] = overlaps.into_iter().map(Span::length).sum::<i64>().into();
        }
        answer
    }

    fn working<'a>(self, project: &'a Project, policy: &'a Policy, has_percentages: bool) -> Working<'a> {
        let verdicts = review(project, policy);
        let mut working = Working::new(project, policy, has_percentages);
        for verdict in &verdicts {
            working.add_duration(verdict);
            working.add_place(verdict);
        }
        let least_depth = if self == Self::Gaps { 1 } else { 2 };
        let coverage = Coverage::new(&verdicts, project.delivery.total_frames, Slip::None);
        working.add_total(&coverage.runs(|depth| depth >= least_depth));
        working
    }
}

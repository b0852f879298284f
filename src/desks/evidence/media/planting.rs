//! Fills a project with edits on which every wrong method goes wrong.
//!
//! Each round puts one edit at a random place in the list: of many proposals, the one that exposes most of
//! the wrong methods that the list does not expose yet. So no edit is of a kind apart, or has a fixed place.

use super::coverage::Coverage;
use super::misreadings::WrongPolicy;
use super::policy::{Policy, Reason, Slip};
use super::project::{Edit, Fraction, Project};
use super::proposing::Proposer;
use super::review::{Reviewer, Verdict, review};
use super::stock::{self, Stock};
use crate::task::Stream;

/// How many edits a list may have beyond its level's `rows`.
pub const EXTRA_EDITS: usize = 3;
/// A round judges about this many pairs of a proposal and a wrong method, and more if none is exposed.
const JUDGEMENTS: usize = 1500;
const MAX_PROPOSALS: usize = 1500;
const MAX_DURATION: i64 = 200;

pub struct Planter<'a> {
    pub policy: &'a Policy,
    pub wrong: &'a [WrongPolicy],
    /// A single speed means that nothing is retimed.
    pub speeds: &'a [Fraction],
    pub edit_count: usize,
}

/// A wrong method that has agreed with the right one so far.
struct Suspect<'a> {
    policy: &'a Policy,
    verdicts: Vec<Verdict>,
}

impl Planter<'_> {
    pub fn plant(&self, stream: &mut Stream) -> Option<Project> {
        let mut stock = stock::draw(stream, self.policy, self.edit_count, self.speeds.len() > 1);
        loop {
            let right = review(&stock.project, self.policy);
            let suspects = self.suspects(&stock.project, &right);
            let is_sound = suspects.is_empty() && self.unexposed_summaries(&stock.project, &right, None) == 0;
            if is_sound && right.len() >= self.edit_count {
                break;
            }
            if right.len() == self.edit_count + EXTRA_EDITS {
                return None;
            }
            let mut place = stream.range(0..=right.len());
            let (mut edit, gain) = self.best_edit(&stock, &right, &suspects, place, stream)?;
            if gain <= 0 && !is_sound {
                // What is left to expose needs earlier edits to repeat or to follow.
                place = right.len();
                (edit, _) = self.best_edit(&stock, &right, &suspects, place, stream)?;
            }
            stock.project.edits.insert(place, edit);
        }
        self.name_edits(&mut stock.project, stream);
        Some(stock.project)
    }

    fn suspects(&self, project: &Project, right: &[Verdict]) -> Vec<Suspect<'_>> {
        let mut suspects = Vec::new();
        for (_, policy) in self.wrong.iter().filter(|(_, policy)| is_of_one_edit(policy.slip)) {
            let mut verdicts = Vec::with_capacity(right.len());
            for expected in right {
                let verdict = Reviewer { project, policy }.judge(&expected.edit, &verdicts);
                if exposes(expected, &verdict, self.policy, policy) {
                    break;
                }
                verdicts.push(verdict);
            }
            if verdicts.len() == right.len() {
                suspects.push(Suspect { policy, verdicts });
            }
        }
        suspects
    }

    /// How many of the wrong ways to find gaps and overlaps give the right ones.
    fn unexposed_summaries(&self, project: &Project, right: &[Verdict], added: Option<&Verdict>) -> i32 {
        let coverage = |slip| Coverage::new(right.iter().chain(added), project.delivery.total_frames, slip);
        let truth = coverage(Slip::None);
        let mut count = 0;
        for (_, policy) in self.wrong {
            let agrees = match policy.slip {
                Slip::InnerGapsOnly | Slip::EmptyGaps | Slip::RejectedEditsCover => {
                    coverage(policy.slip).gaps() == truth.gaps()
                }
                Slip::NoOverlaps | Slip::SummedCoverage => truth.overlaps().is_empty(),
                Slip::OverlapsOfExactlyTwo => truth.runs(|depth| depth > 2).is_empty(),
                _ => false,
            };
            if agrees {
                count += 1;
            }
        }
        count
    }

    /// With the number of wrong methods that it exposes. Of equals, an accepted edit is preferred.
    fn best_edit(
        &self,
        stock: &Stock,
        right: &[Verdict],
        suspects: &[Suspect],
        place: usize,
        stream: &mut Stream,
    ) -> Option<(Edit, i32)> {
        let (project, earlier) = (&stock.project, &right[..place]);
        let summaries = self.unexposed_summaries(project, right, None);
        let is_sound = suspects.is_empty() && summaries == 0;
        let least_proposals = if is_sound { 2 } else { JUDGEMENTS / (suspects.len() + 6) };
        let mut proposer = Proposer { stock, policy: self.policy, speeds: self.speeds, earlier, stream };
        let mut best: Option<(Edit, i32, bool)> = None;
        for count in 0..MAX_PROPOSALS {
            if count >= least_proposals
                && best.is_some_and(|(_, gain, _)| gain > 0 || (is_sound && gain == 0))
            {
                break;
            }
            let edit = proposer.propose();
            let expected = Reviewer { project, policy: self.policy }.judge(&edit, earlier);
            let is_plausible = expected.timing.is_none_or(|timing| {
                (1..=MAX_DURATION).contains(&timing.intended.length())
                    && timing.place.from < project.delivery.total_frames
            });
            if !is_plausible {
                continue;
            }
            let is_exposed = |suspect: &&Suspect| {
                let reviewer = Reviewer { project, policy: suspect.policy };
                exposes(
                    &expected,
                    &reviewer.judge(&edit, &suspect.verdicts[..place]),
                    self.policy,
                    suspect.policy,
                )
            };
            let mut gain = suspects.iter().filter(is_exposed).count() as i32;
            let is_accepted = expected.reasons.is_empty();
            let beats =
                |gain| best.is_none_or(|(_, most, was_accepted)| (gain, is_accepted) > (most, was_accepted));
            if expected.timing.is_some() && beats(gain + summaries) {
                gain += summaries - self.unexposed_summaries(project, right, Some(&expected));
            }
            if beats(gain) {
                best = Some((edit, gain, is_accepted));
            }
        }
        best.map(|(edit, gain, _)| (edit, gain))
    }

    /// Leaves an edit ahead of its duplicate in the list, but behind it by id.
    fn name_edits(&self, project: &mut Project, stream: &mut Stream) {
        let mut ids = stock::shuffled_ids(stream);
        let verdicts = review(project, self.policy);
        if let Some(repeat) = verdicts.iter().position(|verdict| verdict.reasons.has(Reason::Duplicate)) {
            let Verdict { asset, source, .. } = verdicts[repeat];
            let is_original =
                |other: &Verdict| other.reasons.is_empty() && (other.asset, other.source) == (asset, source);
            if let Some(original) = verdicts[..repeat].iter().position(is_original)
                && ids[original] < ids[repeat]
            {
                ids.swap(original, repeat);
            }
        }
        for (edit, id) in project.edits.iter_mut().zip(ids) {
            edit.id = id;
        }
    }
}

/// Whether a method goes wrong in the verdict on an edit, and not in their order or their coverage.
fn is_of_one_edit(slip: Slip) -> bool {
    !matches!(
        slip,
        Slip::IdOrder
            | Slip::RejectedEditsCover
            | Slip::ClosedRanges
            | Slip::SummedCoverage
            | Slip::InnerGapsOnly
            | Slip::EmptyGaps
            | Slip::NoOverlaps
            | Slip::OverlapsOfExactlyTwo
            | Slip::UnjoinedOverlaps
    )
}

/// Other rounding, and a range that ends with its asset, are to show in a clip that is on the timeline.
fn exposes(expected: &Verdict, given: &Verdict, right: &Policy, wrong: &Policy) -> bool {
    let needs_accepted = wrong.slip == Slip::OutBelowFrames || wrong.rounding != right.rounding;
    !expected.agrees_with(given) && (expected.reasons.is_empty() || !needs_accepted)
}

//! Which of the delivery's frames the accepted edits cover, and how deeply.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::policy::Slip;
use super::project::edit_name;
use super::review::{Span, Verdict};

pub struct Coverage {
    /// The delivery, cut wherever a clip begins or ends, with the number of clips on each piece.
    pieces: Vec<(Span, i64)>,
    slip: Slip,
}

impl Coverage {
    pub fn new<'a>(verdicts: impl IntoIterator<Item = &'a Verdict>, total_frames: i64, slip: Slip) -> Self {
        let mut steps = Vec::new();
        for verdict in verdicts {
            let counts = verdict.reasons.is_empty() || slip == Slip::RejectedEditsCover;
            if let Some(timing) = verdict.timing.filter(|_| counts) {
                steps.extend([(timing.place.from, 1), (timing.place.to, -1)]);
            }
        }
        // At one frame, ends come before beginnings, so clips that touch have an empty piece between them.
        steps.sort_unstable();
        steps.push((total_frames, 0));
        let (mut pieces, mut from, mut depth) = (Vec::with_capacity(steps.len()), 0, 0);
        for (frame, step) in steps {
            let to = frame.clamp(0, total_frames);
            let is_joint = slip == Slip::EmptyGaps && depth == 0 && 0 < to && to < total_frames;
            if from < to || is_joint {
                pieces.push((Span { from, to }, depth));
            }
            (from, depth) = (to, depth + step);
        }
        Self { pieces, slip }
    }

    /// The longest ranges of frames whose depth `is_wanted`.
    pub fn runs(&self, is_wanted: impl Fn(i64) -> bool) -> Vec<Span> {
        let mut runs: Vec<Span> = Vec::new();
        for &(piece, _) in self.pieces.iter().filter(|&&(_, depth)| is_wanted(depth)) {
            match runs.last_mut() {
                Some(run) if run.to == piece.from && self.slip != Slip::UnjoinedOverlaps => run.to = piece.to,
                _ => runs.push(piece),
            }
        }
        runs
    }

    pub fn gaps(&self) -> Vec<Span> {
        let mut gaps = self.runs(|depth| depth == 0);
        if self.slip == Slip::InnerGapsOnly {
            let end = self.pieces.last().map_or(0, |(piece, _)| piece.to);
            gaps.retain(|gap| 0 < gap.from && gap.to < end);
        }
        gaps
    }

    pub fn overlaps(&self) -> Vec<Span> {
        match self.slip {
            Slip::NoOverlaps => Vec::new(),
            Slip::OverlapsOfExactlyTwo => self.runs(|depth| depth == 2),
            _ => self.runs(|depth| depth > 1),
        }
    }

    pub fn covered_frames(&self) -> i64 {
        let counted = |depth: i64| if self.slip == Slip::SummedCoverage { depth } else { depth.min(1) };
        self.pieces.iter().map(|&(piece, depth)| piece.length() * counted(depth)).sum()
    }

    /// As an answer writes them.
    pub fn listed(&self, ranges: &[Span]) -> Value {
        let end = |range: &Span| if self.slip == Slip::ClosedRanges { range.to - 1 } else { range.to };
        ranges.iter().map(|range| json!([range.from, end(range)])).collect()
    }
}

/// The answer's `rejected`.
pub fn rejections(verdicts: &[Verdict]) -> Value {
    let rejected = verdicts.iter().filter(|verdict| !verdict.reasons.is_empty());
    json!(BTreeMap::from_iter(rejected.map(|verdict| (edit_name(verdict.edit.id), verdict.reasons.names()))))
}

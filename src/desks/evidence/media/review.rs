//! Judges a project's edits, by the rules or by one misreading of them.

use std::collections::BTreeMap;
use std::ops::Range;

use num_integer::Integer;
use serde::Serialize;
use serde_json::{Value, json};

use super::project::{Asset, Cut, Edit, Fraction, Project};

const HALF: Fraction = Fraction::new_raw(1, 2);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    BadRange,
    Duplicate,
    LowResolution,
    MissingAsset,
    PastEnd,
    TooShort,
    Unlicensed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Right,
    FirstReasonOnly,
    IdOrder,
    InclusiveEnds,
    OutBelowFrames,
    SummedCoverage,
    HalfUp,
    RepeatsOfRejected,
    TimedBadRanges,
    RoundedDown,
    NoSpeeds,
    NoRates,
}

pub struct Review<'a> {
    project: &'a Project,
    method: Method,
    /// Each with the delivery frames that it occupies.
    pub accepted: Vec<(&'a Edit, Range<i64>)>,
    pub rejected: Vec<(&'a Edit, Vec<Reason>)>,
}

impl<'a> Review<'a> {
    pub fn new(project: &'a Project, method: Method) -> Self {
        let mut edits = Vec::from_iter(&project.edits);
        if method == Method::IdOrder {
            edits.sort_by_key(|edit| &edit.id);
        }
        let mut review = Self { project, method, accepted: Vec::new(), rejected: Vec::new() };
        for edit in edits {
            match review.judge(edit) {
                Ok(span) => review.accepted.push((edit, span)),
                Err(reasons) => review.rejected.push((edit, reasons)),
            }
        }
        review
    }

    fn judge(&self, edit: &Edit) -> Result<Range<i64>, Vec<Reason>> {
        let Some(asset) = self.project.asset(&edit.cut.asset) else {
            return Err(vec![Reason::MissingAsset]);
        };
        let delivery = &self.project.delivery;
        let from = edit.cut.from;
        let to = edit.cut.to + i64::from(self.method == Method::InclusiveEnds);
        let limit = asset.frames - i64::from(self.method == Method::OutBelowFrames);
        let is_bad_range = from < 0 || to <= from || to > limit;
        let is_timed = !is_bad_range || self.method == Method::TimedBadRanges;
        let duration = self.duration(to - from, asset, edit.speed);
        // In alphabetical order.
        let checks = [
            (Reason::BadRange, is_bad_range),
            (Reason::Duplicate, self.is_duplicate(&edit.cut)),
            (Reason::LowResolution, !delivery.is_sharp_enough(asset)),
            (Reason::PastEnd, is_timed && edit.start + duration > delivery.total_frames),
            (Reason::TooShort, is_timed && duration < delivery.min_frames),
            (Reason::Unlicensed, !asset.licensed),
        ];
        let mut reasons =
            Vec::from_iter(checks.iter().filter(|(_, applies)| *applies).map(|&(reason, _)| reason));
        if self.method == Method::FirstReasonOnly {
            reasons.truncate(1);
        }
        if reasons.is_empty() { Ok(edit.start..edit.start + duration) } else { Err(reasons) }
    }

    fn is_duplicate(&self, cut: &Cut) -> bool {
        self.accepted.iter().any(|(edit, _)| edit.cut == *cut)
            || (self.method == Method::RepeatsOfRejected
                && self.rejected.iter().any(|(edit, _)| edit.cut == *cut))
    }

    fn duration(&self, length: i64, asset: &Asset, speed: Fraction) -> i64 {
        let delivery = &self.project.delivery;
        let fps = if self.method == Method::NoRates { delivery.fps } else { asset.fps };
        let speed = if self.method == Method::NoSpeeds { Fraction::ONE } else { speed };
        let exact = delivery.scale(fps, speed) * length;
        match self.method {
            Method::HalfUp => (exact + HALF).floor().to_integer(),
            Method::RoundedDown => exact.floor().to_integer(),
            _ => round_half_even(exact),
        }
    }

    pub fn to_json(&self) -> Value {
        let depth_at = |frame| self.accepted.iter().filter(|(_, span)| span.contains(&frame)).count();
        let depths = Vec::from_iter((0..self.project.delivery.total_frames).map(depth_at));
        let covered_frames = match self.method {
            Method::SummedCoverage => depths.iter().sum(),
            _ => depths.iter().filter(|&&depth| depth > 0).count(),
        };
        let durations = self.accepted.iter().map(|(edit, span)| (&edit.id, span.end - span.start));
        json!({
            "accepted": Vec::from_iter(self.accepted.iter().map(|(edit, _)| &edit.id)),
            "rejected": BTreeMap::from_iter(self.rejected.iter().map(|(edit, reasons)| (&edit.id, reasons))),
            "durations": BTreeMap::from_iter(durations),
            "gaps": runs(&depths, |depth| depth == 0),
            "overlaps": runs(&depths, |depth| depth > 1),
            "covered_frames": covered_frames,
        })
    }
}

pub fn round_half_even(exact: Fraction) -> i64 {
    let floor = exact.floor().to_integer();
    let rest = exact - floor;
    floor + i64::from(rest > HALF || (rest == HALF && floor.is_odd()))
}

/// The longest half-open ranges of frames whose depth `is_wanted`.
fn runs(depths: &[usize], is_wanted: fn(usize) -> bool) -> Vec<[usize; 2]> {
    let mut runs: Vec<[usize; 2]> = Vec::new();
    for frame in (0..depths.len()).filter(|&frame| is_wanted(depths[frame])) {
        match runs.last_mut() {
            Some([_, end]) if *end == frame => *end += 1,
            _ => runs.push([frame, frame + 1]),
        }
    }
    runs
}

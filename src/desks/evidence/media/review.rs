//! Judges a project's edits, one after another.

use super::policy::{
    Chaining, Collisions, Expiry, FastMotion, Overrun, Policy, Reason, Relinks, Repeats, Sizing, Slip, Tail,
};
use super::project::{Asset, Edit, Fraction, Placement, Project};

/// The frames [from, to), of an asset or of the delivery.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub from: i64,
    pub to: i64,
}

/// A set of reasons, a bit for each.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Reasons(u16);

#[derive(Clone, Copy)]
pub struct Verdict {
    pub edit: Edit,
    /// The asset's id, after any relinking.
    pub asset: u8,
    pub source: Span,
    /// `None` for an edit with a missing asset or a bad range.
    pub timing: Option<Timing>,
    pub reasons: Reasons,
}

#[derive(Clone, Copy)]
pub struct Timing {
    /// Where the clip would lie if the delivery had no end.
    pub intended: Span,
    pub place: Span,
}

pub struct Reviewer<'a> {
    pub project: &'a Project,
    pub policy: &'a Policy,
}

impl Span {
    pub fn length(self) -> i64 {
        self.to - self.from
    }

    /// Below zero, it is how far apart the two lie.
    pub fn shared_with(self, other: Self) -> i64 {
        self.to.min(other.to) - self.from.max(other.from)
    }
}

impl Reasons {
    fn set(&mut self, reason: Reason, applies: bool) {
        let bit = 1 << reason as u16;
        self.0 = if applies { self.0 | bit } else { self.0 & !bit };
    }

    pub fn has(self, reason: Reason) -> bool {
        self.0 & (1 << reason as u16) != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// In alphabetical order.
    pub fn names(self) -> Vec<&'static str> {
        Reason::NAMES.into_iter().filter(|&(reason, _)| self.has(reason)).map(|(_, name)| name).collect()
    }
}

impl Verdict {
    /// The delivery's frames that the edit covers, if it is accepted.
    pub fn accepted(&self) -> Option<Span> {
        self.timing.filter(|_| self.reasons.is_empty()).map(|timing| timing.place)
    }

    /// Whether an answer shows the two alike.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.reasons == other.reasons && self.accepted() == other.accepted()
    }
}

pub fn review(project: &Project, policy: &Policy) -> Vec<Verdict> {
    let mut edits = Vec::from_iter(&project.edits);
    if policy.slip == Slip::IdOrder {
        edits.sort_by_key(|edit| edit.id);
    }
    let mut verdicts = Vec::with_capacity(edits.len());
    for edit in edits {
        verdicts.push(Reviewer { project, policy }.judge(edit, &verdicts));
    }
    verdicts
}

impl Reviewer<'_> {
    pub fn judge(&self, edit: &Edit, earlier: &[Verdict]) -> Verdict {
        let policy = self.policy;
        let source = Span { from: edit.mark_in + policy.in_shift, to: edit.mark_out + policy.out_shift };
        let asset = self.relinked(edit.asset);
        let mut verdict = Verdict { edit: *edit, asset, source, timing: None, reasons: Reasons::default() };
        if let Some(asset) = self.project.asset(asset) {
            self.check(&mut verdict, asset, earlier);
        } else {
            let is_bad_range = source.from < 0 || source.length() <= 0;
            verdict.reasons.set(Reason::MissingAsset, true);
            verdict
                .reasons
                .set(Reason::BadRange, is_bad_range && self.slipped(Slip::MissingAssetWithBadRange));
        }

        let reasons = &mut verdict.reasons;
        if let Some(waived) = policy.waived.filter(|_| edit.is_waived) {
            reasons.set(waived, false);
        }
        match policy.slip {
            Slip::NeverGave(reason) => reasons.set(reason, false),
            Slip::FirstReasonOnly => reasons.0 &= reasons.0.wrapping_neg(),
            Slip::BadRangeAlone if reasons.has(Reason::BadRange) => reasons.0 = 1 << Reason::BadRange as u16,
            Slip::WaivedEverything if edit.is_waived && verdict.timing.is_some() => reasons.0 = 0,
            _ => {}
        }
        verdict
    }

    fn slipped(&self, slip: Slip) -> bool {
        self.policy.slip == slip
    }

    pub fn relinked(&self, mut id: u8) -> u8 {
        let project = self.project;
        match self.policy.relinks {
            Relinks::Never => id,
            Relinks::IfMissing if project.asset(id).is_some() => id,
            Relinks::Once | Relinks::IfMissing => project.replacement(id).unwrap_or(id),
            Relinks::ToTheEnd => {
                while let Some(replacement) = project.replacement(id) {
                    id = replacement;
                }
                id
            }
        }
    }

    fn check(&self, verdict: &mut Verdict, asset: &Asset, earlier: &[Verdict]) {
        let (policy, delivery, edit) = (self.policy, &self.project.delivery, verdict.edit);
        let is_bad_range = !self.fit(&mut verdict.source, asset);
        let mut reasons = Reasons::default();
        reasons.set(Reason::BadRange, is_bad_range);
        reasons.set(Reason::Duplicate, earlier.iter().any(|other| self.repeats(verdict, other)));
        reasons.set(Reason::Expired, self.has_expired(asset));
        reasons.set(Reason::LowResolution, self.is_too_small(asset));
        reasons.set(Reason::Unlicensed, !asset.licensed);
        if policy.fast_motion == FastMotion::Rejected {
            reasons.set(Reason::TooFast, policy.is_too_fast(edit.speed, delivery));
        }
        if !is_bad_range {
            verdict.timing = Some(self.check_timing(verdict, asset, earlier, &mut reasons));
        } else if let Slip::BadRangeWith(reason) = policy.slip {
            let mut hidden = Reasons::default();
            self.check_timing(verdict, asset, earlier, &mut hidden);
            reasons.set(reason, hidden.has(reason));
        }
        verdict.reasons = reasons;
    }

    /// Mends a range that runs past its asset, where a rule does, and says whether the range is then good.
    fn fit(&self, source: &mut Span, asset: &Asset) -> bool {
        let slack = match self.policy.slip {
            Slip::BelowSourceSlack => self.project.delivery.source_slack - 1,
            Slip::NoSourceSlack => i64::MAX,
            _ => self.project.delivery.source_slack,
        };
        let excess = source.to - asset.frames;
        let is_mended = self.policy.overrun != Overrun::Rejected && (1..=slack).contains(&excess);
        match self.policy.overrun {
            Overrun::Trimmed if is_mended => source.to = asset.frames,
            Overrun::Slipped if is_mended => *source = Span { from: source.from - excess, to: asset.frames },
            _ => {}
        }
        let begins_well = match self.policy.slip {
            Slip::NegativeIn => true,
            Slip::InAboveZero => source.from > 0,
            _ => source.from >= 0,
        };
        let has_frames = match self.policy.slip {
            Slip::EmptyRange => source.length() >= 0,
            Slip::ReversedRange => source.length() != 0,
            _ => source.length() > 0,
        };
        let ends_well = match self.policy.slip {
            Slip::BeyondAsset => true,
            Slip::OutBelowFrames => excess < 0 || is_mended,
            _ => excess <= 0 || is_mended,
        };
        begins_well && has_frames && ends_well
    }

    /// Places the clip, and sets the reasons that only a good range can have.
    fn check_timing(
        &self,
        verdict: &Verdict,
        asset: &Asset,
        earlier: &[Verdict],
        reasons: &mut Reasons,
    ) -> Timing {
        let (policy, delivery, edit) = (self.policy, &self.project.delivery, &verdict.edit);
        let scale = policy.scale(asset.fps, edit.speed, delivery);
        let exact = Fraction::new_raw(verdict.source.length() * scale.numer(), *scale.denom());
        let mut duration = policy.rounding.divide(*exact.numer(), *exact.denom());
        if self.slipped(Slip::RoundedTwice) {
            let (speed, over) = policy.played_speed(edit.speed, delivery).into_raw();
            let at_full_speed = policy.rounding.divide(exact.numer() * speed, exact.denom() * over);
            duration = policy.rounding.divide(at_full_speed * over, speed);
        }

        let begin = self.begin(edit, earlier);
        let intended = Span { from: begin, to: begin + duration };
        let excess = intended.to - delivery.total_frames;
        let mut place = intended;
        if (1..=policy.tail_allowance(duration, delivery)).contains(&excess) {
            place.to -= excess;
            if policy.tail == Tail::Moved {
                place.from -= excess;
            }
        }

        let is_past_end = match policy.slip {
            Slip::EndBelowTotal => place.to >= delivery.total_frames,
            Slip::UnroundedLimits => exact > (delivery.total_frames - begin).into(),
            _ => place.to > delivery.total_frames,
        };
        let is_too_short = match policy.slip {
            Slip::DurationAboveMinimum => place.length() <= delivery.min_frames,
            Slip::UnroundedLimits => exact < delivery.min_frames.into(),
            Slip::LengthBeforeTrimming => duration < delivery.min_frames,
            _ => place.length() < delivery.min_frames,
        };
        reasons.set(Reason::PastEnd, is_past_end);
        reasons.set(Reason::TooShort, is_too_short);
        reasons.set(Reason::NoHandles, self.lacks_handles(verdict, asset));
        reasons.set(Reason::Collision, self.collides(edit, place, earlier));
        Timing { intended, place }
    }

    fn begin(&self, edit: &Edit, earlier: &[Verdict]) -> i64 {
        let grid = self.project.delivery.grid;
        let mut places = earlier.iter().filter_map(|other| match self.policy.slip {
            Slip::ChainedToRejected => other.timing.map(|timing| timing.place),
            _ => other.accepted(),
        });
        let begin = match (edit.placement, self.policy.chaining) {
            (Placement::Chained, Chaining::PreviousEnd) => places.next_back().map(|place| place.to),
            (Placement::Chained, Chaining::PreviousBegin) => places.next_back().map(|place| place.from),
            (Placement::Chained, Chaining::GreatestEnd) => places.map(|place| place.to).max(),
            (Placement::Snapped, _) => self.policy.snapping.map(|way| grid * way.divide(edit.start, grid)),
            _ => None,
        };
        begin.unwrap_or(edit.start)
    }

    fn repeats(&self, one: &Verdict, other: &Verdict) -> bool {
        if one.asset != other.asset && !self.slipped(Slip::RepeatsOfAnyAsset) {
            return false;
        }
        let has_same_frames = match self.policy.repeats {
            Repeats::BothEnds => one.source == other.source,
            Repeats::FirstFrame => one.source.from == other.source.from,
            Repeats::LastFrame => one.source.to == other.source.to,
            Repeats::AnyFrame if self.slipped(Slip::TouchingRepeats) => {
                one.source.shared_with(other.source) >= 0
            }
            Repeats::AnyFrame => one.source.shared_with(other.source) > 0,
        };
        let has_same_fields = match self.policy.slip {
            Slip::RepeatsAtSameStart => one.edit.start == other.edit.start,
            Slip::RepeatsAtSameSpeed => one.edit.speed == other.edit.speed,
            _ => true,
        };
        has_same_frames && has_same_fields && (other.reasons.is_empty() || self.policy.repeats_rejected)
    }

    fn has_expired(&self, asset: &Asset) -> bool {
        let (expires, delivery) = (asset.contract.expires, &self.project.delivery);
        match self.policy.expiry {
            Expiry::Never => false,
            Expiry::BeforeFirstDay => expires < delivery.first_day,
            Expiry::ByFirstDay => expires <= delivery.first_day,
            Expiry::BeforeLastDay => expires < delivery.last_day,
            Expiry::ByLastDay => expires <= delivery.last_day,
        }
    }

    fn is_too_small(&self, asset: &Asset) -> bool {
        let delivery = &self.project.delivery;
        let (mut width, mut height) = (asset.width, asset.height);
        if self.policy.sizing == Sizing::Turned && height > width {
            (width, height) = (height, width);
        }
        let (is_narrow, is_low) = (width < delivery.min_width, height < delivery.min_height);
        match (self.policy.sizing, self.policy.slip) {
            (Sizing::OneSide, _) => is_narrow && is_low,
            (Sizing::Pixels, _) => width * height < delivery.min_width * delivery.min_height,
            (_, Slip::WidthOnly) => is_narrow,
            (_, Slip::HeightOnly) => is_low,
            (_, Slip::WidthAboveMinimum) => width <= delivery.min_width || is_low,
            (_, Slip::HeightAboveMinimum) => is_narrow || height <= delivery.min_height,
            _ => is_narrow || is_low,
        }
    }

    fn lacks_handles(&self, verdict: &Verdict, asset: &Asset) -> bool {
        let handle = self.project.delivery.handle;
        let handle = if self.slipped(Slip::AboveHandle) { handle + 1 } else { handle };
        let lacks_head = self.policy.needs_head_handle && verdict.source.from < handle;
        let lacks_tail = self.policy.needs_tail_handle && asset.frames - verdict.source.to < handle;
        (lacks_head || lacks_tail) && (verdict.edit.is_dissolve || self.slipped(Slip::HandlesForCuts))
    }

    fn collides(&self, edit: &Edit, place: Span, earlier: &[Verdict]) -> bool {
        if self.policy.collisions == Collisions::Allowed && !self.slipped(Slip::NoOverlapAccepted) {
            return false;
        }
        let ignores_tracks =
            matches!(self.policy.slip, Slip::CollisionsAcrossTracks | Slip::NoOverlapAccepted);
        let allowance = self.policy.overlap_allowance(&self.project.delivery);
        let on_track = earlier.iter().filter(|other| ignores_tracks || other.edit.track == edit.track);
        on_track.filter_map(Verdict::accepted).any(|other| place.shared_with(other) > allowance)
    }
}

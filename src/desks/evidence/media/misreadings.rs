//! The wrong ways to read the clauses that an instance states without drawing them.

use super::policy::Reason::{
    BadRange, Duplicate, LowResolution, MissingAsset, PastEnd, TooShort, Unlicensed,
};
use super::policy::{Collisions, Policy, Repeats, Rounding, Sizing, Slip, Tail};
use crate::desks::drawn::Misreading;

/// A wrong method's name, and the policy that it follows.
pub type WrongPolicy = (&'static str, Policy);

pub const OF_CHECKS: &[Misreading<Policy>] = &[
    ("gave only each edit's first reason", |policy| policy.slip = Slip::FirstReasonOnly),
    ("took the edits in id order", |policy| policy.slip = Slip::IdOrder),
    ("left out the edits whose asset is missing", |policy| policy.slip = Slip::NeverGave(MissingAsset)),
    ("checked the range of a missing asset", |policy| policy.slip = Slip::MissingAssetWithBadRange),
    ("never gave bad_range", |policy| policy.slip = Slip::NeverGave(BadRange)),
    ("never gave duplicate", |policy| policy.slip = Slip::NeverGave(Duplicate)),
    ("never gave low_resolution", |policy| policy.slip = Slip::NeverGave(LowResolution)),
    ("never gave past_end", |policy| policy.slip = Slip::NeverGave(PastEnd)),
    ("never gave too_short", |policy| policy.slip = Slip::NeverGave(TooShort)),
    ("never gave unlicensed", |policy| policy.slip = Slip::NeverGave(Unlicensed)),
    ("allowed a range that begins before its asset", |policy| policy.slip = Slip::NegativeIn),
    ("rejected a range that begins with its asset", |policy| policy.slip = Slip::InAboveZero),
    ("allowed an empty range", |policy| policy.slip = Slip::EmptyRange),
    ("allowed a reversed range", |policy| policy.slip = Slip::ReversedRange),
    ("allowed a range that ends after its asset", |policy| policy.slip = Slip::BeyondAsset),
    ("rejected a range that ends with its asset", |policy| policy.slip = Slip::OutBelowFrames),
    ("gave no other reason beside bad_range", |policy| policy.slip = Slip::BadRangeAlone),
    ("checked the end of a bad range", |policy| policy.slip = Slip::BadRangeWith(PastEnd)),
    ("checked the duration of a bad range", |policy| policy.slip = Slip::BadRangeWith(TooShort)),
    ("rejected a clip that ends with the delivery", |policy| policy.slip = Slip::EndBelowTotal),
    ("rejected a clip of the least duration", |policy| policy.slip = Slip::DurationAboveMinimum),
    ("let a duplicate be of another asset", |policy| policy.slip = Slip::RepeatsOfAnyAsset),
    ("wanted a duplicate to share the start", |policy| policy.slip = Slip::RepeatsAtSameStart),
    ("counted a repeat of a rejected edit as a duplicate", |policy| policy.repeats_rejected = true),
    ("counted the frame after a range as part of it", |policy| policy.out_shift += 1),
    ("checked only the width", |policy| misjudge_sides(policy, Slip::WidthOnly)),
    ("checked only the height", |policy| misjudge_sides(policy, Slip::HeightOnly)),
    ("rejected an asset of the least width", |policy| misjudge_sides(policy, Slip::WidthAboveMinimum)),
    ("rejected an asset of the least height", |policy| misjudge_sides(policy, Slip::HeightAboveMinimum)),
    ("rejected an edit for overlapping another", |policy| {
        if policy.collisions == Collisions::Allowed {
            policy.slip = Slip::NoOverlapAccepted;
        }
    }),
    ("let rejected edits cover frames", |policy| policy.slip = Slip::RejectedEditsCover),
    ("wrote a range's last frame as its end", |policy| policy.slip = Slip::ClosedRanges),
];

pub const OF_RETIMING: &[Misreading<Policy>] = &[
    ("ignored the speeds", |policy| policy.slip = Slip::NoSpeeds),
    ("multiplied by the speed", |policy| policy.slip = Slip::InvertedSpeeds),
    ("ignored the frame rates", |policy| policy.slip = Slip::NoRates),
    ("swapped the two frame rates", |policy| policy.slip = Slip::InvertedRates),
    ("rounded the frame rates", |policy| policy.slip = Slip::NominalRates),
    ("took 30000/1001 for 30", |policy| policy.slip = Slip::NominalVideoRate),
    ("rounded both before and after applying the speed", |policy| policy.slip = Slip::RoundedTwice),
    ("wanted a duplicate to share the speed", |policy| policy.slip = Slip::RepeatsAtSameSpeed),
    ("held the unrounded duration against the limits", |policy| {
        if policy.tail == Tail::Rejected {
            policy.slip = Slip::UnroundedLimits;
        }
    }),
];

/// For the levels that do not draw the rule on duplicates, whose other variants are decoys where it is drawn.
pub const OF_DUPLICATES: &[Misreading<Policy>] = &[
    ("let a duplicate have another out", |policy| policy.repeats = Repeats::FirstFrame),
    ("let a duplicate have another in", |policy| policy.repeats = Repeats::LastFrame),
    ("took any shared frame for a duplicate", |policy| policy.repeats = Repeats::AnyFrame),
];

/// For the level that rounds, and does not draw how.
pub const OF_ROUNDING: &[Misreading<Policy>] = &[
    ("rounded ties up", |policy| policy.rounding = Rounding::HalfUp),
    ("rounded ties down", |policy| policy.rounding = Rounding::HalfDown),
    ("rounded durations down", |policy| policy.rounding = Rounding::Down),
    ("rounded durations up", |policy| policy.rounding = Rounding::Up),
];

pub const OF_GAPS: &[Misreading<Policy>] = &[
    ("added up the durations for covered_frames", |policy| policy.slip = Slip::SummedCoverage),
    ("looked for gaps only between clips", |policy| policy.slip = Slip::InnerGapsOnly),
    ("listed an empty gap between clips that touch", |policy| policy.slip = Slip::EmptyGaps),
];

pub const OF_OVERLAPS: &[Misreading<Policy>] = &[
    ("listed no overlap", |policy| policy.slip = Slip::NoOverlaps),
    ("left out the frames that three edits cover", |policy| policy.slip = Slip::OverlapsOfExactlyTwo),
    ("did not join overlaps that touch", |policy| policy.slip = Slip::UnjoinedOverlaps),
];

/// The check of each side can be misread only where no rule has replaced it.
fn misjudge_sides(policy: &mut Policy, slip: Slip) {
    if policy.sizing == Sizing::EachSide {
        policy.slip = slip;
    }
}

/// What each misreading makes of `right`, unless it leaves it as it is.
pub fn wrong_policies(right: &Policy, lists: &[&[Misreading<Policy>]]) -> Vec<WrongPolicy> {
    let mut wrong = Vec::new();
    for &(method, misread) in lists.iter().copied().flatten() {
        let mut policy = *right;
        misread(&mut policy);
        if policy != *right {
            wrong.push((method, policy));
        }
    }
    wrong
}

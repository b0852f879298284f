//! How a post house may conform an edit list. The rules stand in the order in which they apply.

use super::policy::{
    Chaining, Collisions, Expiry, FastMotion, Overrun, Policy, Rates, Reason, Relinks, Repeats, Rounding,
    Sizing, Slip, Tail,
};
use crate::desks::drawn::Rule;
use crate::desks::evidence::variants::{held_out, stated};

pub const RULES: &[Rule<Policy>] = &[
    Rule {
        name: "relinks",
        left_out: Some("ignored the relinks"),
        from_level: 5,
        variants: &[
            stated(
                "relinked each asset once",
                "Asset: an id in the column `${old}` of ${relinks} is first replaced by that row's `${new}`, \
                 once only.",
                |policy| policy.relinks = Relinks::Once,
            ),
            stated(
                "followed relinks to their end",
                "Asset: an id in the column `${old}` of ${relinks} is first replaced by that row's `${new}`, \
                 again and again until it is not in that column.",
                |policy| policy.relinks = Relinks::ToTheEnd,
            ),
            held_out(
                "relinked only missing assets",
                "Asset: if the edit's asset id is missing from ${assets} but is in the column `${old}` of \
                 ${relinks}, it is first replaced by that row's `${new}`, once only.",
                |policy| policy.relinks = Relinks::IfMissing,
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "marks",
        left_out: Some("took the marks as a half-open range from 0"),
        from_level: 3,
        variants: &[
            stated(
                "took the out mark for the last frame",
                "Range: `${out}` is the last frame taken, so to = `${out}` + 1.",
                |policy| policy.out_shift = 1,
            ),
            stated(
                "counted marks from 1, both included",
                "Range: the marks count from 1 and both are taken, so from = `${in}` - 1 and to = `${out}`.",
                |policy| policy.in_shift = -1,
            ),
            held_out(
                "counted marks from 1, the out mark excluded",
                "Range: the marks count from 1, so from = `${in}` - 1 and to = `${out}` - 1.",
                |policy| (policy.in_shift, policy.out_shift) = (-1, -1),
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "overrun",
        left_out: Some("rejected every range that runs past its asset"),
        from_level: 3,
        variants: &[
            stated(
                "trimmed a range that runs past its asset",
                "Range: if `to` exceeds the asset's `${frames}` by at most ${source_slack}, lower `to` by \
                 that excess.",
                |policy| policy.overrun = Overrun::Trimmed,
            ),
            stated(
                "slipped a range that runs past its asset",
                "Range: if `to` exceeds the asset's `${frames}` by at most ${source_slack}, lower both \
                 `from` and `to` by that excess.",
                |policy| policy.overrun = Overrun::Slipped,
            ),
            held_out(
                "held an asset's last frame",
                "Range: if `to` exceeds the asset's `${frames}` by at most ${source_slack}, its last frame \
                 is held: `from` and `to` stay, and the excess is no bad_range.",
                |policy| policy.overrun = Overrun::Frozen,
            ),
        ],
        misreadings: &[
            ("mended no range that runs over by just the limit", |policy| {
                policy.slip = Slip::BelowSourceSlack
            }),
            ("mended a range however far it runs over", |policy| policy.slip = Slip::NoSourceSlack),
        ],
    },
    Rule {
        name: "rates",
        left_out: Some("took every asset's rate as listed"),
        from_level: 3,
        variants: &[
            stated(
                "played assets of a near rate frame for frame",
                "Duration: an asset whose `${fps}` differs from the delivery fps by less than 2 plays frame \
                 for frame, so asset fps = delivery fps.",
                |policy| policy.rates = Rates::NearOnesConformed,
            ),
            stated(
                "played high-speed assets frame for frame",
                "Duration: an asset whose `${fps}` is ${high_fps} or more plays frame for frame, so asset \
                 fps = delivery fps.",
                |policy| policy.rates = Rates::HighOnesConformed,
            ),
            held_out(
                "halved the high rates",
                "Duration: an asset's `${fps}` of ${high_fps} or more counts fields, so asset fps is half of \
                 that.",
                |policy| policy.rates = Rates::HighOnesHalved,
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "fast_motion",
        left_out: Some("allowed any speed"),
        from_level: 3,
        variants: &[
            stated(
                "rejected fast edits",
                "Checks: give too_fast if the edit's `${speed}` is above ${max_speed}.",
                |policy| policy.fast_motion = FastMotion::Rejected,
            ),
            stated(
                "capped the speeds",
                "Duration: an edit whose `${speed}` is above ${max_speed} plays at ${max_speed} instead.",
                |policy| policy.fast_motion = FastMotion::Capped,
            ),
            held_out(
                "played fast edits at normal speed",
                "Duration: an edit whose `${speed}` is above ${max_speed} plays at normal speed instead.",
                |policy| policy.fast_motion = FastMotion::Reset,
            ),
        ],
        misreadings: &[("took the greatest speed for too fast", |policy| {
            if policy.fast_motion != FastMotion::Capped {
                policy.slip = Slip::AtMaxSpeed;
            }
        })],
    },
    Rule {
        name: "rounding",
        left_out: None,
        from_level: 3,
        variants: &[
            stated(
                "rounded ties to even",
                "Duration: round it to the nearest integer, with ties to the even one.",
                |policy| policy.rounding = Rounding::HalfEven,
            ),
            stated("rounded ties up", "Duration: round it to the nearest integer, with ties up.", |policy| {
                policy.rounding = Rounding::HalfUp
            }),
            stated("rounded durations down", "Duration: round it down to an integer.", |policy| {
                policy.rounding = Rounding::Down
            }),
            stated("rounded durations up", "Duration: round it up to an integer.", |policy| {
                policy.rounding = Rounding::Up
            }),
            held_out(
                "rounded ties down",
                "Duration: round it to the nearest integer, with ties down.",
                |policy| policy.rounding = Rounding::HalfDown,
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "chaining",
        left_out: Some("began chained edits at their own start"),
        from_level: 4,
        variants: &[
            stated(
                "chained an edit to the end of the last accepted one",
                "Place: if the edit's `${placement}` is chained and any edit has been accepted so far, it \
                 begins where the most recently accepted edit ends.",
                |policy| policy.chaining = Chaining::PreviousEnd,
            ),
            stated(
                "chained an edit to the greatest end so far",
                "Place: if the edit's `${placement}` is chained and any edit has been accepted so far, it \
                 begins at the greatest `end` of those accepted so far.",
                |policy| policy.chaining = Chaining::GreatestEnd,
            ),
            held_out(
                "began a chained edit with the last accepted one",
                "Place: if the edit's `${placement}` is chained and any edit has been accepted so far, it \
                 begins on the same frame as the most recently accepted edit.",
                |policy| policy.chaining = Chaining::PreviousBegin,
            ),
        ],
        misreadings: &[("chained an edit to a rejected one", |policy| policy.slip = Slip::ChainedToRejected)],
    },
    Rule {
        name: "snapping",
        left_out: Some("did not snap edits to the grid"),
        from_level: 3,
        variants: &[
            stated(
                "snapped edits down",
                "Place: if the edit's `${placement}` is snapped, begin = `${start}` rounded down to a \
                 multiple of ${grid}.",
                |policy| policy.snapping = Some(Rounding::Down),
            ),
            stated(
                "snapped edits up",
                "Place: if the edit's `${placement}` is snapped, begin = `${start}` rounded up to a multiple \
                 of ${grid}.",
                |policy| policy.snapping = Some(Rounding::Up),
            ),
            held_out(
                "snapped edits to the nearest line",
                "Place: if the edit's `${placement}` is snapped, begin = `${start}` rounded to the nearest \
                 multiple of ${grid}, with ties up.",
                |policy| policy.snapping = Some(Rounding::HalfUp),
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "tail",
        left_out: Some("rejected every clip that runs past the delivery"),
        from_level: 3,
        variants: &[
            stated(
                "trimmed a clip that runs past the delivery",
                "Place: if `end` exceeds ${total_frames} by at most ${tail_slack}, lower `end` by that \
                 excess.",
                |policy| policy.tail = Tail::Trimmed,
            ),
            stated(
                "moved a clip that runs past the delivery",
                "Place: if `end` exceeds ${total_frames} by at most ${tail_slack}, lower both `begin` and \
                 `end` by that excess.",
                |policy| policy.tail = Tail::Moved,
            ),
            held_out(
                "trimmed up to half of a clip",
                "Place: if `end` exceeds ${total_frames} by at most half the duration, lower `end` by that \
                 excess.",
                |policy| policy.tail = Tail::TrimmedByUpToHalf,
            ),
        ],
        misreadings: &[
            ("mended no clip that runs over by just the limit", |policy| policy.slip = Slip::BelowTailSlack),
            ("mended a clip however far it runs over", |policy| policy.slip = Slip::NoTailSlack),
            ("checked a clip's length before trimming it", |policy| {
                if policy.tail != Tail::Moved {
                    policy.slip = Slip::LengthBeforeTrimming;
                }
            }),
        ],
    },
    Rule {
        name: "duplicates",
        left_out: None,
        from_level: 3,
        variants: &[
            stated(
                "took a repeat of an accepted range for a duplicate",
                "Checks: give duplicate if an earlier accepted edit has the same asset, `from` and `to`.",
                |policy| policy.repeats = Repeats::BothEnds,
            ),
            stated(
                "took a repeat of any earlier range for a duplicate",
                "Checks: give duplicate if an earlier edit, accepted or rejected, has the same asset, `from` \
                 and `to`.",
                |policy| policy.repeats_rejected = true,
            ),
            stated(
                "took any shared frame for a duplicate",
                "Checks: give duplicate if an earlier accepted edit of the same asset shares a frame with \
                 [from, to). A range with to <= from has no frames.",
                |policy| policy.repeats = Repeats::AnyFrame,
            ),
            held_out(
                "took a shared first frame for a duplicate",
                "Checks: give duplicate if an earlier accepted edit has the same asset and `from`, whatever \
                 its `to`.",
                |policy| policy.repeats = Repeats::FirstFrame,
            ),
        ],
        misreadings: &[
            ("compared only where two ranges end", |policy| policy.repeats = Repeats::LastFrame),
            ("took ranges that touch for duplicates", |policy| {
                if policy.repeats == Repeats::AnyFrame {
                    policy.slip = Slip::TouchingRepeats;
                }
            }),
        ],
    },
    Rule {
        name: "handles",
        left_out: Some("did not check the handles"),
        from_level: 4,
        variants: &[
            stated(
                "wanted handles on both sides",
                "Checks: unless it has bad_range, give no_handles to an edit whose `${transition}` is \
                 dissolve if from < ${handle}, or to + ${handle} > the asset's `${frames}`.",
                |policy| (policy.needs_head_handle, policy.needs_tail_handle) = (true, true),
            ),
            stated(
                "wanted a handle before the range only",
                "Checks: unless it has bad_range, give no_handles to an edit whose `${transition}` is \
                 dissolve if from < ${handle}.",
                |policy| policy.needs_head_handle = true,
            ),
            held_out(
                "wanted a handle after the range only",
                "Checks: unless it has bad_range, give no_handles to an edit whose `${transition}` is \
                 dissolve if to + ${handle} > the asset's `${frames}`.",
                |policy| policy.needs_tail_handle = true,
            ),
        ],
        misreadings: &[
            ("rejected a handle of the least length", |policy| policy.slip = Slip::AboveHandle),
            ("wanted handles for cuts too", |policy| policy.slip = Slip::HandlesForCuts),
            ("checked the handles of a bad range", |policy| {
                policy.slip = Slip::BadRangeWith(Reason::NoHandles)
            }),
        ],
    },
    Rule {
        name: "sizing",
        left_out: Some("wanted each side to reach its minimum"),
        from_level: 3,
        variants: &[
            stated(
                "let one side that is long enough do",
                "Checks: the test for low_resolution is replaced. Give it only if both `${width}` < \
                 ${min_width} and `${height}` < ${min_height}.",
                |policy| policy.sizing = Sizing::OneSide,
            ),
            stated(
                "turned upright assets on their side",
                "Checks: the test for low_resolution is replaced. Give it only if the asset's longer side < \
                 ${min_width}, or its shorter side < ${min_height}.",
                |policy| policy.sizing = Sizing::Turned,
            ),
            held_out(
                "counted the pixels",
                "Checks: the test for low_resolution is replaced. Give it only if `${width}` * `${height}` < \
                 ${min_width} * ${min_height}.",
                |policy| policy.sizing = Sizing::Pixels,
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "expiry",
        left_out: Some("did not check the contracts"),
        from_level: 6,
        variants: &[
            stated(
                "wanted a contract to reach the first day on air",
                "Checks: give expired if the `${expires}` that ${contracts} lists for the asset's \
                 `${contract}` is before the first day on air.",
                |policy| policy.expiry = Expiry::BeforeFirstDay,
            ),
            stated(
                "wanted a contract to outlast the first day on air",
                "Checks: give expired if the `${expires}` that ${contracts} lists for the asset's \
                 `${contract}` is on or before the first day on air.",
                |policy| policy.expiry = Expiry::ByFirstDay,
            ),
            stated(
                "wanted a contract to reach the last day on air",
                "Checks: give expired if the `${expires}` that ${contracts} lists for the asset's \
                 `${contract}` is before the last day on air.",
                |policy| policy.expiry = Expiry::BeforeLastDay,
            ),
            held_out(
                "wanted a contract to outlast the last day on air",
                "Checks: give expired if the `${expires}` that ${contracts} lists for the asset's \
                 `${contract}` is on or before the last day on air.",
                |policy| policy.expiry = Expiry::ByLastDay,
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "collisions",
        left_out: Some("let edits overlap on a track"),
        from_level: 5,
        variants: &[
            stated(
                "let no edits of a track overlap",
                "Checks: unless it has bad_range, give collision if [begin, end) shares a frame with an \
                 earlier accepted edit of the same `${track}`.",
                |policy| policy.collisions = Collisions::AnyFrame,
            ),
            stated(
                "let edits of a track overlap a little",
                "Checks: unless it has bad_range, give collision if [begin, end) shares more than \
                 ${clearance} frames with any one earlier accepted edit of the same `${track}`.",
                |policy| policy.collisions = Collisions::OverClearance,
            ),
            held_out(
                "kept the edits of a track apart",
                "Checks: unless it has bad_range, give collision if [begin, end) overlaps an earlier \
                 accepted edit of the same `${track}`, or if the gap between the two (0 if they touch) is \
                 shorter than ${clearance} frames.",
                |policy| policy.collisions = Collisions::WithinClearance,
            ),
        ],
        misreadings: &[
            ("let edits of different tracks collide", |policy| policy.slip = Slip::CollisionsAcrossTracks),
            ("found a collision right at the limit", |policy| policy.slip = Slip::CollisionsAFrameSooner),
            ("looked for collisions of a bad range", |policy| {
                policy.slip = Slip::BadRangeWith(Reason::Collision)
            }),
        ],
    },
    Rule {
        name: "waivers",
        left_out: Some("ignored the waivers"),
        from_level: 4,
        variants: &[
            stated(
                "waived low_resolution",
                "Checks: an edit whose `${waiver}` is yes is never given low_resolution.",
                |policy| policy.waived = Some(Reason::LowResolution),
            ),
            stated(
                "waived too_short",
                "Checks: an edit whose `${waiver}` is yes is never given too_short.",
                |policy| policy.waived = Some(Reason::TooShort),
            ),
            held_out(
                "waived duplicate",
                "Checks: an edit whose `${waiver}` is yes is never given duplicate.",
                |policy| policy.waived = Some(Reason::Duplicate),
            ),
        ],
        misreadings: &[("waived every reason", |policy| policy.slip = Slip::WaivedEverything)],
    },
];

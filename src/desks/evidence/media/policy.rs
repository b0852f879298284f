//! How edits are reviewed: by an instance's rules, or by one misreading of them.

use num_integer::Integer;

use super::project::{Delivery, Fraction};

/// The default of each field is what happens where its rule is left out, as it is in the first two levels.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Policy {
    pub relinks: Relinks,
    /// What is added to an edit's two marks to give its half-open range.
    pub in_shift: i64,
    pub out_shift: i64,
    pub overrun: Overrun,
    pub rates: Rates,
    pub fast_motion: FastMotion,
    pub rounding: Rounding,
    pub chaining: Chaining,
    pub snapping: Option<Rounding>,
    pub tail: Tail,
    pub repeats: Repeats,
    pub repeats_rejected: bool,
    pub needs_head_handle: bool,
    pub needs_tail_handle: bool,
    pub sizing: Sizing,
    pub expiry: Expiry,
    pub collisions: Collisions,
    pub waived: Option<Reason>,
    pub slip: Slip,
}

/// In alphabetical order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    BadRange,
    Collision,
    Duplicate,
    Expired,
    LowResolution,
    MissingAsset,
    NoHandles,
    PastEnd,
    TooFast,
    TooShort,
    Unlicensed,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Relinks {
    #[default]
    Never,
    Once,
    ToTheEnd,
    IfMissing,
}

/// What becomes of a range that runs a little past its asset.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Overrun {
    #[default]
    Rejected,
    Trimmed,
    Slipped,
    Frozen,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Rates {
    #[default]
    AsListed,
    NearOnesConformed,
    HighOnesConformed,
    HighOnesHalved,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum FastMotion {
    #[default]
    Allowed,
    Rejected,
    Capped,
    Reset,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Rounding {
    #[default]
    HalfEven,
    HalfUp,
    HalfDown,
    Down,
    Up,
}

/// Where a chained edit begins.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Chaining {
    #[default]
    OwnStart,
    PreviousEnd,
    GreatestEnd,
    PreviousBegin,
}

/// What becomes of a clip that runs a little past the delivery.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Tail {
    #[default]
    Rejected,
    Trimmed,
    Moved,
    TrimmedByUpToHalf,
}

/// What two ranges of one asset must have in common to be duplicates.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Repeats {
    #[default]
    BothEnds,
    FirstFrame,
    LastFrame,
    AnyFrame,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Sizing {
    #[default]
    EachSide,
    OneSide,
    Turned,
    Pixels,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Expiry {
    #[default]
    Never,
    BeforeFirstDay,
    ByFirstDay,
    BeforeLastDay,
    ByLastDay,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Collisions {
    #[default]
    Allowed,
    AnyFrame,
    OverClearance,
    WithinClearance,
}

/// A misreading that no rule could state. `misreadings` and `rules` say what each one is.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Slip {
    #[default]
    None,
    IdOrder,
    FirstReasonOnly,
    NeverGave(Reason),
    NegativeIn,
    InAboveZero,
    EmptyRange,
    ReversedRange,
    BeyondAsset,
    OutBelowFrames,
    BadRangeAlone,
    BadRangeWith(Reason),
    MissingAssetWithBadRange,
    WidthOnly,
    HeightOnly,
    WidthAboveMinimum,
    HeightAboveMinimum,
    EndBelowTotal,
    DurationAboveMinimum,
    RepeatsOfAnyAsset,
    RepeatsAtSameStart,
    RepeatsAtSameSpeed,
    TouchingRepeats,
    NoOverlapAccepted,
    NoSpeeds,
    InvertedSpeeds,
    NoRates,
    InvertedRates,
    NominalRates,
    NominalVideoRate,
    RoundedTwice,
    UnroundedLimits,
    BelowSourceSlack,
    NoSourceSlack,
    AtMaxSpeed,
    ChainedToRejected,
    BelowTailSlack,
    NoTailSlack,
    LengthBeforeTrimming,
    AboveHandle,
    HandlesForCuts,
    CollisionsAcrossTracks,
    CollisionsAFrameSooner,
    WaivedEverything,
    RejectedEditsCover,
    ClosedRanges,
    SummedCoverage,
    InnerGapsOnly,
    EmptyGaps,
    NoOverlaps,
    OverlapsOfExactlyTwo,
    UnjoinedOverlaps,
}

impl Reason {
    pub const NAMES: [(Self, &str); 11] = [
        (Self::BadRange, "bad_range"),
        (Self::Collision, "collision"),
        (Self::Duplicate, "duplicate"),
        (Self::Expired, "expired"),
        (Self::LowResolution, "low_resolution"),
        (Self::MissingAsset, "missing_asset"),
        (Self::NoHandles, "no_handles"),
        (Self::PastEnd, "past_end"),
        (Self::TooFast, "too_fast"),
        (Self::TooShort, "too_short"),
        (Self::Unlicensed, "unlicensed"),
    ];
}

impl Rounding {
    /// The quotient of the two, of which `divisor` is positive.
    pub fn divide(self, dividend: i64, divisor: i64) -> i64 {
        let (floor, rest) = (dividend.div_euclid(divisor), dividend.rem_euclid(divisor));
        let goes_up = match self {
            Self::HalfEven => 2 * rest > divisor || (2 * rest == divisor && floor.is_odd()),
            Self::HalfUp => 2 * rest >= divisor,
            Self::HalfDown => 2 * rest > divisor,
            Self::Down => false,
            Self::Up => rest > 0,
        };
        if goes_up { floor + 1 } else { floor }
    }
}

/// An asset of this rate or more was shot at high speed, or counts fields.
pub const HIGH_FPS: i64 = 48;

/// Whether two rates differ by less than 2.
pub fn are_near(one: Fraction, other: Fraction) -> bool {
    (one.numer() * other.denom() - other.numer() * one.denom()).abs() < 2 * one.denom() * other.denom()
}

impl Policy {
    /// The rate that an asset's frames are taken to have.
    pub fn source_fps(&self, listed: Fraction, delivery: &Delivery) -> Fraction {
        let is_high = *listed.numer() >= HIGH_FPS * listed.denom();
        match self.rates {
            Rates::NearOnesConformed if are_near(listed, delivery.fps) => delivery.fps,
            Rates::HighOnesConformed if is_high => delivery.fps,
            Rates::HighOnesHalved if is_high => listed / 2,
            _ => listed,
        }
    }

    pub fn is_too_fast(&self, speed: Fraction, delivery: &Delivery) -> bool {
        if self.slip == Slip::AtMaxSpeed { speed >= delivery.max_speed } else { speed > delivery.max_speed }
    }

    pub fn played_speed(&self, speed: Fraction, delivery: &Delivery) -> Fraction {
        match self.fast_motion {
            FastMotion::Capped if self.is_too_fast(speed, delivery) => delivery.max_speed,
            FastMotion::Reset if self.is_too_fast(speed, delivery) => Fraction::ONE,
            _ => speed,
        }
    }

    /// Delivery frames for each frame of the source. It is not reduced, which would cost most of a review.
    pub fn scale(&self, listed_fps: Fraction, speed: Fraction, delivery: &Delivery) -> Fraction {
        let (mut source, mut target) = (self.source_fps(listed_fps, delivery), delivery.fps);
        let mut speed = self.played_speed(speed, delivery);
        let nominal = |fps: Fraction| {
            let is_misread = self.slip == Slip::NominalRates || *fps.numer() == 30000;
            if is_misread { Rounding::Up.divide(*fps.numer(), *fps.denom()).into() } else { fps }
        };
        match self.slip {
            Slip::NoSpeeds => speed = Fraction::ONE,
            Slip::InvertedSpeeds => speed = speed.recip(),
            Slip::NoRates => source = target,
            Slip::InvertedRates => (source, target) = (target, source),
            Slip::NominalRates | Slip::NominalVideoRate => {
                (source, target) = (nominal(source), nominal(target))
            }
            _ => {}
        }
        Fraction::new_raw(
            target.numer() * source.denom() * speed.denom(),
            target.denom() * source.numer() * speed.numer(),
        )
    }

    /// By how many frames a clip of this duration may run past the delivery and be mended.
    pub fn tail_allowance(&self, duration: i64, delivery: &Delivery) -> i64 {
        let allowance = match self.tail {
            Tail::Rejected => 0,
            Tail::Trimmed | Tail::Moved => delivery.tail_slack,
            Tail::TrimmedByUpToHalf => duration / 2,
        };
        match self.slip {
            Slip::BelowTailSlack => allowance - 1,
            Slip::NoTailSlack => i64::MAX,
            _ => allowance,
        }
    }

    /// The most frames that two clips of a track may share. Below zero, it is how far they must stay apart.
    pub fn overlap_allowance(&self, delivery: &Delivery) -> i64 {
        let allowance = match self.collisions {
            Collisions::Allowed | Collisions::AnyFrame => 0,
            Collisions::OverClearance => delivery.clearance,
            Collisions::WithinClearance => -delivery.clearance,
        };
        if self.slip == Slip::CollisionsAFrameSooner { allowance - 1 } else { allowance }
    }
}

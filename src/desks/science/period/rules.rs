//! How a survey may have recorded a light curve, and what else may dim it. Rules are undone in this order.

use crate::desks::drawn::{Rule, Variant};

/// The default of each field is what happens where its rule is left out.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Policy {
    pub unit: Unit,
    /// 1 where the counter runs fast, and -1 where it runs slow.
    pub rate_sign: i8,
    pub origin: Origin,
    /// 1 where the clock is ahead, and -1 where it is behind.
    pub clock_sign: i8,
    pub filled: Filled,
    pub scale: Scale,
    pub gain: Gain,
    pub sky: Sky,
    pub crowding: Crowding,
    pub side: Side,
    pub planet: Planet,
    pub keeps_flares: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Unit {
    #[default]
    Days,
    Hours,
    Minutes,
    Ticks,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Origin {
    #[default]
    DayZero,
    SectorStart,
    SectorEnd,
    Countdown,
}

/// Which statuses mark a row that was filled in.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Filled {
    #[default]
    Never,
    BitSet,
    BitClear,
    HighStatus,
    OddStatus,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Scale {
    #[default]
    Linear,
    Magnitude,
    Log10,
    NaturalLog,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Gain {
    #[default]
    One,
    ElectronsPerCount,
    CountsPerElectron,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Sky {
    #[default]
    Absent,
    Included,
    PerPixel,
    RemovedTwice,
}

/// What the stated figure for the light of other stars means.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Crowding {
    #[default]
    Alone,
    OwnShare,
    OthersShare,
    Ratio,
}

/// Where the star lies beside two eclipsing binaries, along the centroid's axis.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Side {
    #[default]
    NoBinaries,
    Lowest,
    Between,
    Highest,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Planet {
    #[default]
    Strongest,
    Innermost,
    Outermost,
    Second,
}

impl Policy {
    /// A gain cancels out of a depth unless the sky is taken off, and a binary's light must be accounted for.
    /// Beside three planets, a binary would be known as the odd one out, wherever it was said to lie.
    pub fn is_coherent(&self) -> bool {
        let allows_binaries = self.crowding != Crowding::Alone && self.planet == Planet::Strongest;
        (self.gain == Gain::One || self.sky != Sky::Absent)
            && (self.side == Side::NoBinaries || allows_binaries)
    }

    /// Whether three series of dips show, or one.
    pub fn has_rivals(&self) -> bool {
        self.side != Side::NoBinaries || self.planet != Planet::Strongest
    }
}

pub const RULES: &[Rule<Policy>] = &[
    Rule {
        name: "by_unit",
        left_out: Some("took the times for days"),
        from_level: 4,
        variants: &[
            Variant {
                method: "took the times for hours",
                is_held_out: false,
                wording: "`${time}` is in hours.",
                effect: |policy| policy.unit = Unit::Hours,
                code: "time /= 24",
            },
            Variant {
                method: "took the times for minutes",
                is_held_out: false,
                wording: "`${time}` is in minutes.",
                effect: |policy| policy.unit = Unit::Minutes,
                code: "time /= 24 * 60",
            },
            Variant {
                method: "took the times for ticks",
                is_held_out: true,
                wording: "`${time}` is in ticks of ${tick} seconds.",
                effect: |policy| policy.unit = Unit::Ticks,
                code: "time *= ${tick} / (24 * 3600)",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "by_rate",
        left_out: Some("trusted the counter's rate"),
        from_level: 5,
        variants: &[
            Variant {
                method: "corrected for a fast counter",
                is_held_out: false,
                wording: "The counter runs fast: each `${time}` is the right value times (1 + ${drift}/100).",
                effect: |policy| policy.rate_sign = 1,
                code: "time /= 1 + ${drift} / 100",
            },
            Variant {
                method: "corrected for a slow counter",
                is_held_out: false,
                wording: "The counter runs slow: each `${time}` is the right value times (1 - ${drift}/100).",
                effect: |policy| policy.rate_sign = -1,
                code: "time /= 1 - ${drift} / 100",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "by_origin",
        left_out: Some("counted every time from day 0"),
        from_level: 4,
        variants: &[
            Variant {
                method: "counted from the sector's start",
                is_held_out: false,
                wording: "`${time}` counts from the ${sector}'s `${start}`, a day in ${sectors}.",
                effect: |policy| policy.origin = Origin::SectorStart,
                code: r#"time += sector["${start}"]"#,
            },
            Variant {
                method: "counted from the sector's end",
                is_held_out: false,
                wording: "`${time}` counts from the ${sector}'s `${end}`, a day in ${sectors}, and is \
                          negative before it.",
                effect: |policy| policy.origin = Origin::SectorEnd,
                code: r#"time += sector["${end}"]"#,
            },
            Variant {
                method: "counted down to the sector's end",
                is_held_out: true,
                wording: "`${time}` is the time left until the ${sector}'s `${end}`, a day in ${sectors}.",
                effect: |policy| policy.origin = Origin::Countdown,
                code: r#"time = sector["${end}"] - time"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "by_clock",
        left_out: Some("trusted each sector's clock"),
        from_level: 4,
        variants: &[
            Variant {
                method: "subtracted the clock's error",
                is_held_out: false,
                wording: "Once converted to a day, a row's time is still ahead of the true time by its \
                          ${sector}'s `${error}` in ${sectors}, in hours.",
                effect: |policy| policy.clock_sign = 1,
                code: r#"time -= sector["${error}"] / 24"#,
            },
            Variant {
                method: "added the clock's error",
                is_held_out: false,
                wording: "Once converted to a day, a row's time is still behind the true time by its \
                          ${sector}'s `${error}` in ${sectors}, in hours.",
                effect: |policy| policy.clock_sign = -1,
                code: r#"time += sector["${error}"] / 24"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "by_status",
        left_out: Some("kept the rows that were filled in"),
        from_level: 4,
        variants: &[
            Variant {
                method: "dropped the rows with the bit set",
                is_held_out: false,
                wording: "A row whose `${status}` has the bit of value ${bit} set was filled in from a model \
                          of the star's rotation, and is no measurement.",
                effect: |policy| policy.filled = Filled::BitSet,
                code: r#"good &= curve["${status}"].astype(int) & ${bit} == 0"#,
            },
            Variant {
                method: "dropped the rows with the bit clear",
                is_held_out: false,
                wording: "A row whose `${status}` has the bit of value ${bit} clear was filled in from a \
                          model of the star's rotation, and is no measurement.",
                effect: |policy| policy.filled = Filled::BitClear,
                code: r#"good &= curve["${status}"].astype(int) & ${bit} != 0"#,
            },
            Variant {
                method: "dropped the rows with a high status",
                is_held_out: false,
                wording: "A row whose `${status}` is 8 or more was filled in from a model of the star's \
                          rotation, and is no measurement.",
                effect: |policy| policy.filled = Filled::HighStatus,
                code: r#"good &= curve["${status}"] < 8"#,
            },
            Variant {
                method: "dropped the rows with an odd status",
                is_held_out: true,
                wording: "A row whose `${status}` is odd was filled in from a model of the star's rotation, \
                          and is no measurement.",
                effect: |policy| policy.filled = Filled::OddStatus,
                code: r#"good &= curve["${status}"] % 2 == 0"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "by_scale",
        left_out: Some("took the readings for counts"),
        from_level: 4,
        variants: &[
            Variant {
                method: "took the readings for magnitudes",
                is_held_out: false,
                wording: "`${reading}` is the astronomical magnitude of the counts, with one count at \
                          magnitude ${zero_point}.",
                effect: |policy| policy.scale = Scale::Magnitude,
                code: "light = 10 ** (0.4 * (${zero_point} - light))",
            },
            Variant {
                method: "took the readings for common logarithms",
                is_held_out: false,
                wording: "`${reading}` is the logarithm of the counts to base 10.",
                effect: |policy| policy.scale = Scale::Log10,
                code: "light = 10**light",
            },
            Variant {
                method: "took the readings for natural logarithms",
                is_held_out: true,
                wording: "`${reading}` is the natural logarithm of the counts.",
                effect: |policy| policy.scale = Scale::NaturalLog,
                code: "light = np.exp(light)",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "by_gain",
        left_out: Some("took a count for an electron"),
        from_level: 7,
        variants: &[
            Variant {
                method: "multiplied by the gain",
                is_held_out: false,
                wording: "A ${sector}'s `${gain}` in ${sectors} is in electrons per count.",
                effect: |policy| policy.gain = Gain::ElectronsPerCount,
                code: r#"light *= sector["${gain}"]"#,
            },
            Variant {
                method: "divided by the gain",
                is_held_out: false,
                wording: "A ${sector}'s `${gain}` in ${sectors} is in counts per electron.",
                effect: |policy| policy.gain = Gain::CountsPerElectron,
                code: r#"light /= sector["${gain}"]"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "by_sky",
        left_out: Some("ignored the sky"),
        from_level: 4,
        variants: &[
            Variant {
                method: "subtracted the sky once",
                is_held_out: false,
                wording: "Each row includes the sky's light: its ${sector}'s `${sky}` in ${sectors}, in \
                          electrons for the whole aperture.",
                effect: |policy| policy.sky = Sky::Included,
                code: r#"light -= sector["${sky}"]"#,
            },
            Variant {
                method: "subtracted the sky for each pixel",
                is_held_out: false,
                wording: "Each row includes the sky's light: its ${sector}'s `${sky}` in ${sectors}, in \
                          electrons for each of the aperture's ${pixels} pixels.",
                effect: |policy| policy.sky = Sky::PerPixel,
                code: r#"light -= ${pixels} * sector["${sky}"]"#,
            },
            Variant {
                method: "added the sky back",
                is_held_out: true,
                wording: "Too much was subtracted for the sky: each row falls short of the starlight by its \
                          ${sector}'s `${sky}` in ${sectors}, in electrons for the whole aperture.",
                effect: |policy| policy.sky = Sky::RemovedTwice,
                code: r#"light += sector["${sky}"]"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "by_crowding",
        left_out: Some("took all the starlight for the star's"),
        from_level: 4,
        variants: &[
            Variant {
                method: "took the crowding for the star's share",
                is_held_out: false,
                wording: "Other stars share the aperture. Our star gives a fraction ${crowding} of all the \
                          starlight.",
                effect: |policy| policy.crowding = Crowding::OwnShare,
                code: "depth /= ${crowding}",
            },
            Variant {
                method: "took the crowding for the other stars' share",
                is_held_out: false,
                wording: "Other stars share the aperture. They give a fraction ${crowding} of all the \
                          starlight.",
                effect: |policy| policy.crowding = Crowding::OthersShare,
                code: "depth /= 1 - ${crowding}",
            },
            Variant {
                method: "took the crowding for a ratio to the star",
                is_held_out: true,
                wording: "Other stars share the aperture. Together they give ${crowding} times as much light \
                          as our star.",
                effect: |policy| policy.crowding = Crowding::Ratio,
                code: "depth *= 1 + ${crowding}",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "by_centroid",
        left_out: Some("took a binary's eclipses for a planet's"),
        from_level: 6,
        variants: &[
            Variant {
                method: "took the dips that raise the centroid most",
                is_held_out: false,
                wording: "Two eclipsing binaries among the other stars each cause a series of dips. In a \
                          dip, `${centroid}` moves away from the star that dims, the more so the farther \
                          that star lies from the centroid. Both binaries lie at higher `${centroid}` than \
                          our star.",
                effect: |policy| policy.side = Side::Lowest,
                code: "${sort_by_shift}\nperiod, mid = series[2]",
            },
            Variant {
                method: "took the dips that lower the centroid most",
                is_held_out: false,
                wording: "Two eclipsing binaries among the other stars each cause a series of dips. In a \
                          dip, `${centroid}` moves away from the star that dims, the more so the farther \
                          that star lies from the centroid. Both binaries lie at lower `${centroid}` than \
                          our star.",
                effect: |policy| policy.side = Side::Highest,
                code: "${sort_by_shift}\nperiod, mid = series[0]",
            },
            Variant {
                method: "took the dips that move the centroid least",
                is_held_out: false,
                wording: "Two eclipsing binaries among the other stars each cause a series of dips. In a \
                          dip, `${centroid}` moves away from the star that dims, the more so the farther \
                          that star lies from the centroid. In `${centroid}`, our star lies between the \
                          binaries.",
                effect: |policy| policy.side = Side::Between,
                code: "${sort_by_shift}\nperiod, mid = series[1]",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "by_planet",
        left_out: Some("took the planet with the strongest signal"),
        from_level: 5,
        variants: &[
            Variant {
                method: "took the innermost planet",
                is_held_out: false,
                wording: "Three planets transit our star. Report the one with the shortest period.",
                effect: |policy| policy.planet = Planet::Innermost,
                code: "period, mid = min(series)",
            },
            Variant {
                method: "took the outermost planet",
                is_held_out: false,
                wording: "Three planets transit our star. Report the one with the longest period.",
                effect: |policy| policy.planet = Planet::Outermost,
                code: "period, mid = max(series)",
            },
            Variant {
                method: "took the second planet",
                is_held_out: true,
                wording: "Three planets transit our star. Report the one with the second shortest period.",
                effect: |policy| policy.planet = Planet::Second,
                code: "period, mid = sorted(series)[1]",
            },
        ],
        misreadings: &[],
    },
];

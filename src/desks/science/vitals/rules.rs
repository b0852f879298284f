//! How a ward's radars may have recorded their echoes, and what else may move.

use crate::desks::drawn::{Rule, Variant};

/// The default of each field is what happens where its rule is left out.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Policy {
    pub decoding: Decoding,
    /// The wiring on which the phase turns the other way.
    pub mirrored: Option<char>,
    pub carrier: Carrier,
    pub fan: Fan,
    pub breath: Wanted,
    pub pulse: Wanted,
    pub keeps_harmonics: bool,
}

/// All that decides the spectrum of a recording.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Decoding {
    pub words: Words,
    /// The flag of a jammed row.
    pub jammed: Option<u8>,
    pub gain: Gain,
    /// The channel that is amplified more, 0 being I.
    pub louder: Option<usize>,
    pub rate: Rate,
    pub closes_gaps: bool,
    pub keeps_offsets: bool,
}

/// How a count is written.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Words {
    #[default]
    Signed,
    TwosComplement,
    SignAndMagnitude,
    Differences,
}

/// What a row's gain did to it.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Gain {
    #[default]
    One,
    Multiplied,
    Divided,
    PowerOfTwo,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Rate {
    #[default]
    Usual,
    Hertz,
    Milliseconds,
    Duration,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Carrier {
    #[default]
    Usual,
    Gigahertz,
    Wavelength,
    Doubled,
}

/// The unit of the fan's speed.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Fan {
    #[default]
    Absent,
    PerMinute,
    PerSecond,
    Milliseconds,
}

/// Which of two sources in one band is the patient.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Wanted {
    #[default]
    Strongest,
    Slower,
    Faster,
    Weaker,
}

pub const RULES: &[Rule<Policy>] = &[
    Rule {
        name: "by_words",
        left_out: Some("took the words for signed counts"),
        from_level: 4,
        variants: &[
            Variant {
                method: "read the words as two's complement",
                is_held_out: false,
                wording: "`${i}` and `${q}` are 24-bit two's complement words, written as unsigned \
                          numbers.",
                effect: |policy| policy.decoding.words = Words::TwosComplement,
                code: "points = np.where(points >= 2**23, points - 2**24, points)",
            },
            Variant {
                method: "read the words as sign and magnitude",
                is_held_out: false,
                wording: "`${i}` and `${q}` are 24-bit words, written as unsigned numbers: the top bit is \
                          a minus sign, and the rest the magnitude.",
                effect: |policy| policy.decoding.words = Words::SignAndMagnitude,
                code: "points = np.where(points >= 2**23, 2**23 - points, points)",
            },
            Variant {
                method: "summed the words as differences",
                is_held_out: true,
                wording: "After the first row, `${i}` and `${q}` are written as the change from the row \
                          before, whatever that row held.",
                effect: |policy| policy.decoding.words = Words::Differences,
                code: "points = points.cumsum(axis=0)",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "by_flag",
        left_out: Some("kept the jammed rows"),
        from_level: 4,
        variants: &[
            Variant {
                method: "dropped the rows flagged 1",
                is_held_out: false,
                wording: "A row whose `${flag}` is 1 was jammed: it took its time, but its `${i}` and \
                          `${q}` mean nothing.",
                effect: |policy| policy.decoding.jammed = Some(1),
                code: r#"good = good[rows["${flag}"] != 1]"#,
            },
            Variant {
                method: "dropped the rows flagged 0",
                is_held_out: false,
                wording: "A row whose `${flag}` is 0 was jammed: it took its time, but its `${i}` and \
                          `${q}` mean nothing.",
                effect: |policy| policy.decoding.jammed = Some(0),
                code: r#"good = good[rows["${flag}"] != 0]"#,
            },
        ],
        misreadings: &[("closed the gaps that jammed rows leave", |policy| {
            policy.decoding.closes_gaps = true
        })],
    },
    Rule {
        name: "by_gain",
        left_out: Some("ignored the steps in gain"),
        from_level: 5,
        variants: &[
            Variant {
                method: "divided each row by its gain",
                is_held_out: false,
                wording: "Both channels of a row, offsets included, were multiplied by its `${gain}`.",
                effect: |policy| policy.decoding.gain = Gain::Multiplied,
                code: r#"points /= rows["${gain}"][:, None]"#,
            },
            Variant {
                method: "multiplied each row by its gain",
                is_held_out: false,
                wording: "Both channels of a row, offsets included, were divided by its `${gain}`.",
                effect: |policy| policy.decoding.gain = Gain::Divided,
                code: r#"points *= rows["${gain}"][:, None]"#,
            },
            Variant {
                method: "took the gain for a power of two",
                is_held_out: true,
                wording: "Both channels of a row, offsets included, were multiplied by 2 to the power of \
                          its `${gain}`.",
                effect: |policy| policy.decoding.gain = Gain::PowerOfTwo,
                code: r#"points /= 2 ** rows["${gain}"][:, None]"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "by_balance",
        left_out: Some("took the ellipse for a circle"),
        from_level: 6,
        variants: &[
            Variant {
                method: "scaled down the column of I",
                is_held_out: false,
                wording: "The column `${i}` is amplified `${imbalance}` times as much as the column \
                          `${q}`.",
                effect: |policy| policy.decoding.louder = Some(0),
                code: r#"points[:, 0] /= float(recording["${imbalance}"])"#,
            },
            Variant {
                method: "scaled down the column of Q",
                is_held_out: false,
                wording: "The column `${q}` is amplified `${imbalance}` times as much as the column \
                          `${i}`.",
                effect: |policy| policy.decoding.louder = Some(1),
                code: r#"points[:, 1] /= float(recording["${imbalance}"])"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "by_wiring",
        left_out: Some("trusted the wiring of I and Q"),
        from_level: 4,
        variants: &[
            Variant {
                method: "swapped I and Q on wiring A",
                is_held_out: false,
                wording: "Where `${wiring}` is A, the column `${i}` holds Q and the column `${q}` holds I.",
                effect: |policy| policy.mirrored = Some('A'),
                code: concat!(r#"if recording["${wiring}"] == "A":"#, "\n", "    points = points[:, ::-1]"),
            },
            Variant {
                method: "negated Q on wiring B",
                is_held_out: false,
                wording: "Where `${wiring}` is B, the column `${q}` holds minus Q.",
                effect: |policy| policy.mirrored = Some('B'),
                code: concat!(r#"if recording["${wiring}"] == "B":"#, "\n", "    points[:, 1] *= -1"),
            },
            Variant {
                method: "negated I on wiring C",
                is_held_out: true,
                wording: "Where `${wiring}` is C, the column `${i}` holds minus I.",
                effect: |policy| policy.mirrored = Some('C'),
                code: concat!(r#"if recording["${wiring}"] == "C":"#, "\n", "    points[:, 0] *= -1"),
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "by_rate",
        left_out: Some("took every recording for 40 Hz"),
        from_level: 4,
        variants: &[
            Variant {
                method: "took the sampling for hertz",
                is_held_out: false,
                wording: "A recording's `${sampling}` is its rows per second.",
                effect: |policy| policy.decoding.rate = Rate::Hertz,
                code: r#"per_minute = 60 * float(recording["${sampling}"])"#,
            },
            Variant {
                method: "took the sampling for milliseconds",
                is_held_out: false,
                wording: "A recording's `${sampling}` is the milliseconds from one row to the next.",
                effect: |policy| policy.decoding.rate = Rate::Milliseconds,
                code: r#"per_minute = 60_000 / float(recording["${sampling}"])"#,
            },
            Variant {
                method: "took the sampling for a duration",
                is_held_out: true,
                wording: "A recording's `${sampling}` is the seconds that all its rows took together.",
                effect: |policy| policy.decoding.rate = Rate::Duration,
                code: r#"per_minute = 60 * len(points) / float(recording["${sampling}"])"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "by_carrier",
        left_out: Some("took every radar for 24 GHz"),
        from_level: 4,
        variants: &[
            Variant {
                method: "took the carrier for gigahertz",
                is_held_out: false,
                wording: "A recording's `${carrier}` is the radar's frequency in GHz.",
                effect: |policy| policy.carrier = Carrier::Gigahertz,
                code: r#"wavelength = 299.79 / float(recording["${carrier}"])"#,
            },
            Variant {
                method: "took the carrier for a wavelength",
                is_held_out: false,
                wording: "A recording's `${carrier}` is the radar's wavelength in mm.",
                effect: |policy| policy.carrier = Carrier::Wavelength,
                code: r#"wavelength = float(recording["${carrier}"])"#,
            },
            Variant {
                method: "doubled the carrier",
                is_held_out: true,
                wording: "A recording's `${carrier}` is an oscillator's frequency in GHz, which is doubled \
                          before it is sent.",
                effect: |policy| policy.carrier = Carrier::Doubled,
                code: r#"wavelength = 299.79 / (2 * float(recording["${carrier}"]))"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "by_fan",
        left_out: Some("took the fan's alias for a pulse"),
        from_level: 5,
        variants: &[
            Variant {
                method: "took the fan's speed for turns a minute",
                is_held_out: false,
                wording: "A fan shakes the radar once a turn, and no filter precedes the sampling. A \
                          recording's `${fan}` is the fan's turns per minute.",
                effect: |policy| policy.fan = Fan::PerMinute,
                code: concat!(r#"fan = float(recording["${fan}"])"#, "\n${drop_fan}"),
            },
            Variant {
                method: "took the fan's speed for turns a second",
                is_held_out: false,
                wording: "A fan shakes the radar once a turn, and no filter precedes the sampling. A \
                          recording's `${fan}` is the fan's turns per second.",
                effect: |policy| policy.fan = Fan::PerSecond,
                code: concat!(r#"fan = 60 * float(recording["${fan}"])"#, "\n${drop_fan}"),
            },
            Variant {
                method: "took the fan's speed for milliseconds a turn",
                is_held_out: true,
                wording: "A fan shakes the radar once a turn, and no filter precedes the sampling. A \
                          recording's `${fan}` is the fan's milliseconds per turn.",
                effect: |policy| policy.fan = Fan::Milliseconds,
                code: concat!(r#"fan = 60_000 / float(recording["${fan}"])"#, "\n${drop_fan}"),
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "by_mattress",
        left_out: Some("took the largest slow motion for breathing"),
        from_level: 4,
        variants: &[
            Variant {
                method: "took the slower motion for breathing",
                is_held_out: false,
                wording: "An air mattress also moves the chest, perhaps by more than breathing does. Its \
                          rate is also 6-30 per minute, and is faster than the breathing's.",
                effect: |policy| policy.breath = Wanted::Slower,
                code: "breaths = [min(breaths)]",
            },
            Variant {
                method: "took the faster motion for breathing",
                is_held_out: false,
                wording: "An air mattress also moves the chest, perhaps by more than breathing does. Its \
                          rate is also 6-30 per minute, and is slower than the breathing's.",
                effect: |policy| policy.breath = Wanted::Faster,
                code: "breaths = [max(breaths)]",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "by_pulse",
        left_out: Some("took the stronger pulse"),
        from_level: 4,
        variants: &[
            Variant {
                method: "took the slower pulse",
                is_held_out: false,
                wording: "A second person's pulse adds to the motion, though not their breathing. The \
                          patient's is the slower.",
                effect: |policy| policy.pulse = Wanted::Slower,
                code: "pulses = [min(pulses)]",
            },
            Variant {
                method: "took the faster pulse",
                is_held_out: false,
                wording: "A second person's pulse adds to the motion, though not their breathing. The \
                          patient's is the faster.",
                effect: |policy| policy.pulse = Wanted::Faster,
                code: "pulses = [max(pulses)]",
            },
            Variant {
                method: "took the weaker pulse",
                is_held_out: true,
                wording: "A second person's pulse adds to the motion, though not their breathing. The \
                          patient's is the one whose fundamental has the smaller amplitude.",
                effect: |policy| policy.pulse = Wanted::Weaker,
                code: "pulses = [min(pulses, key=peaks.get)]",
            },
        ],
        misreadings: &[],
    },
];

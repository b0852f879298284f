//! How a network may have recorded its seismograms, and what else they may show.

use crate::desks::drawn::{Rule, Variant};

/// The default of each field is what happens where its rule is left out.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Policy {
    pub cleaning: Cleaning,
    pub rate: Rate,
    pub stamp: Stamp,
    pub delay: Delay,
    /// 1 where the clock is ahead, and -1 where it is behind.
    pub clock_sign: i8,
    pub axes: Axes,
    /// The wiring that records downward motion as positive.
    pub reversed: Option<char>,
    pub pulse: Pulse,
    pub shear: Shear,
    pub quake: Quake,
}

/// All that decides where arrivals are found.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Cleaning {
    /// 1 where the gain steps up, and -1 where it steps down.
    pub gain_step: i8,
    pub marker: Marker,
    pub keeps_swell: bool,
    pub keeps_spikes: bool,
}

/// What a marker row stands for.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Marker {
    #[default]
    Sample,
    Packet,
    Padding,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Rate {
    #[default]
    Usual,
    Hertz,
    Milliseconds,
    Divisor,
}

/// The moment of a record that its time stamp gives.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Stamp {
    #[default]
    First,
    Last,
    AfterFirst,
    BeforeLast,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Delay {
    #[default]
    Zero,
    Samples,
    Milliseconds,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Axes {
    #[default]
    VerticalFirst,
    Forward,
    Backward,
}

/// How the place of the calibration pulse is given.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Pulse {
    #[default]
    Absent,
    AfterFirst,
    BeforeLast,
    AtSample,
}

/// Which of the waves that follow P is S.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Shear {
    #[default]
    Strongest,
    Earlier,
    Later,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Quake {
    #[default]
    Strongest,
    Earlier,
    Later,
    Nearer,
    Farther,
}

pub const RULES: &[Rule<Policy>] = &[
    Rule {
        name: "by_gain",
        left_out: Some("ignored the step in gain"),
        from_level: 5,
        variants: &[
            Variant {
                method: "divided by the step in gain",
                is_held_out: false,
                wording: "From a file's data row `${switch}` on (the first is row 0, and every row counts), \
                          the samples are ${factor} times too large.",
                effect: |policy| policy.cleaning.gain_step = 1,
                code: r#"trace[int(record["${switch}"]) :] /= ${factor}"#,
            },
            Variant {
                method: "multiplied by the step in gain",
                is_held_out: false,
                wording: "From a file's data row `${switch}` on (the first is row 0, and every row counts), \
                          the samples are ${factor} times too small.",
                effect: |policy| policy.cleaning.gain_step = -1,
                code: r#"trace[int(record["${switch}"]) :] *= ${factor}"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "by_marker",
        left_out: Some("counted a marker row as one sample"),
        from_level: 4,
        variants: &[
            Variant {
                method: "counted a marker row as a lost packet",
                is_held_out: false,
                wording: "Each row of ${marker} stands for a lost packet of ${packet} samples, in which no \
                          wave began.",
                effect: |policy| policy.cleaning.marker = Marker::Packet,
                code: concat!(
                    r#"is_marker = rows["${ch1}"] == ${marker}"#,
                    "\n",
                    "places = np.where(is_marker, ${packet}, 1).cumsum()[~is_marker] - 1",
                    "\n",
                    "every = np.arange(places[-1] + 1)",
                    "\n",
                    "trace = np.array([np.interp(every, places, one) for one in trace[~is_marker].T]).T"
                ),
            },
            Variant {
                method: "dropped the marker rows as padding",
                is_held_out: false,
                wording: "Each row of ${marker} is padding: it is no sample, and takes no time.",
                effect: |policy| policy.cleaning.marker = Marker::Padding,
                code: r#"trace = trace[rows["${ch1}"] != ${marker}]"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "by_rate",
        left_out: Some("took every record for 100 Hz"),
        from_level: 4,
        variants: &[
            Variant {
                method: "took the sampling for hertz",
                is_held_out: false,
                wording: "A record's `${sampling}` is its samples per second.",
                effect: |policy| policy.rate = Rate::Hertz,
                code: r#"rate = float(record["${sampling}"])"#,
            },
            Variant {
                method: "took the sampling for milliseconds",
                is_held_out: false,
                wording: "A record's `${sampling}` is the milliseconds from one sample to the next.",
                effect: |policy| policy.rate = Rate::Milliseconds,
                code: r#"rate = 1000 / float(record["${sampling}"])"#,
            },
            Variant {
                method: "took the sampling for a divisor",
                is_held_out: true,
                wording: "The digitiser runs at 2000 Hz, and a record keeps one sample in every \
                          `${sampling}`.",
                effect: |policy| policy.rate = Rate::Divisor,
                code: r#"rate = 2000 / float(record["${sampling}"])"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "by_stamp",
        left_out: Some("took the stamp for the first sample's"),
        from_level: 4,
        variants: &[
            Variant {
                method: "took the stamp for the last sample's",
                is_held_out: false,
                wording: "`${stamp}` is the time of the record's last sample.",
                effect: |policy| policy.stamp = Stamp::Last,
                code: "start -= (len(trace) - 1) / rate",
            },
            Variant {
                method: "put the stamp some seconds after the first sample",
                is_held_out: false,
                wording: "`${stamp}` is the time ${memory} s after the record's first sample.",
                effect: |policy| policy.stamp = Stamp::AfterFirst,
                code: "start -= ${memory}",
            },
            Variant {
                method: "put the stamp some seconds before the last sample",
                is_held_out: true,
                wording: "`${stamp}` is the time ${memory} s before the record's last sample.",
                effect: |policy| policy.stamp = Stamp::BeforeLast,
                code: "start += ${memory} - (len(trace) - 1) / rate",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "by_delay",
        left_out: Some("ignored the filter's delay"),
        from_level: 5,
        variants: &[
            Variant {
                method: "took the delay for samples",
                is_held_out: false,
                wording: "The digitiser's filter delays every wave by ${delay} times the record's interval \
                          between samples: a wave arrived that long before the record shows it.",
                effect: |policy| policy.delay = Delay::Samples,
                code: "start -= ${delay} / rate",
            },
            Variant {
                method: "took the delay for milliseconds",
                is_held_out: false,
                wording: "The digitiser's filter delays every wave by ${delay} ms: a wave arrived that long \
                          before the record shows it.",
                effect: |policy| policy.delay = Delay::Milliseconds,
                code: "start -= ${delay} / 1000",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "by_clock",
        left_out: Some("trusted each record's clock"),
        from_level: 4,
        variants: &[
            Variant {
                method: "subtracted the clock's error",
                is_held_out: false,
                wording: "The clock that gave `${stamp}` was `${error}` seconds ahead of the true time.",
                effect: |policy| policy.clock_sign = 1,
                code: r#"start -= float(record["${error}"])"#,
            },
            Variant {
                method: "added the clock's error",
                is_held_out: false,
                wording: "The clock that gave `${stamp}` was `${error}` seconds behind the true time.",
                effect: |policy| policy.clock_sign = -1,
                code: r#"start += float(record["${error}"])"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "by_axes",
        left_out: Some("took the first channel for the vertical"),
        from_level: 4,
        variants: &[
            Variant {
                method: "read the axes from the first channel",
                is_held_out: false,
                wording: "The letters of `${axes}` are the directions of `${ch1}`, `${ch2}` and `${ch3}`, in \
                          that order; Z is the vertical.",
                effect: |policy| policy.axes = Axes::Forward,
                code: r#"vertical = record["${axes}"].index("Z")"#,
            },
            Variant {
                method: "read the axes from the last channel",
                is_held_out: false,
                wording: "The letters of `${axes}` are the directions of `${ch3}`, `${ch2}` and `${ch1}`, in \
                          that order; Z is the vertical.",
                effect: |policy| policy.axes = Axes::Backward,
                code: r#"vertical = 2 - record["${axes}"].index("Z")"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "by_wiring",
        left_out: Some("took every positive value for upward"),
        from_level: 4,
        variants: &[
            Variant {
                method: "reversed the records of wiring A",
                is_held_out: false,
                wording: "Where `${wiring}` is A, the vertical channel is positive when the ground moves \
                          down.",
                effect: |policy| policy.reversed = Some('A'),
                code: r#"is_up ^= record["${wiring}"] == "A""#,
            },
            Variant {
                method: "reversed the records of wiring B",
                is_held_out: false,
                wording: "Where `${wiring}` is B, the vertical channel is positive when the ground moves \
                          down.",
                effect: |policy| policy.reversed = Some('B'),
                code: r#"is_up ^= record["${wiring}"] == "B""#,
            },
            Variant {
                method: "reversed the records of wiring C",
                is_held_out: true,
                wording: "Where `${wiring}` is C, the vertical channel is positive when the ground moves \
                          down.",
                effect: |policy| policy.reversed = Some('C'),
                code: r#"is_up ^= record["${wiring}"] == "C""#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "by_pulse",
        left_out: Some("took the calibration pulse for a wave"),
        from_level: 6,
        variants: &[
            Variant {
                method: "timed the pulse from the first sample",
                is_held_out: false,
                wording: "A calibration pulse, which looks like a wave and is none, begins in each record \
                          `${pulse}` seconds after the first sample. That is where the record shows it, with \
                          any delay already included.",
                effect: |policy| policy.pulse = Pulse::AfterFirst,
                code: concat!(
                    r#"pulse = float(record["${pulse}"]) * rate"#,
                    "\n",
                    "onsets = [onset for onset in onsets if abs(onset - pulse) > rate]"
                ),
            },
            Variant {
                method: "timed the pulse from the last sample",
                is_held_out: false,
                wording: "A calibration pulse, which looks like a wave and is none, begins in each record \
                          `${pulse}` seconds before the last sample. That is where the record shows it, with \
                          any delay already included.",
                effect: |policy| policy.pulse = Pulse::BeforeLast,
                code: concat!(
                    r#"pulse = len(trace) - 1 - float(record["${pulse}"]) * rate"#,
                    "\n",
                    "onsets = [onset for onset in onsets if abs(onset - pulse) > rate]"
                ),
            },
            Variant {
                method: "took the pulse's place for a sample",
                is_held_out: true,
                wording: "A calibration pulse, which looks like a wave and is none, begins in each record \
                          `${pulse}` samples after the first. That is where the record shows it, with any \
                          delay already included.",
                effect: |policy| policy.pulse = Pulse::AtSample,
                code: concat!(
                    r#"pulse = float(record["${pulse}"])"#,
                    "\n",
                    "onsets = [onset for onset in onsets if abs(onset - pulse) > rate]"
                ),
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "by_shear",
        left_out: Some("took the strongest wave after P for S"),
        from_level: 5,
        variants: &[
            Variant {
                method: "took the first wave after P for S",
                is_held_out: false,
                wording: "Each S wave is followed by its reflection, which looks like it and may be \
                          stronger.",
                effect: |policy| policy.shear = Shear::Earlier,
                code: "del onsets[2::3]",
            },
            Variant {
                method: "took the second wave after P for S",
                is_held_out: false,
                wording: "Between each P and its S comes a converted wave, which looks like S and may be \
                          stronger.",
                effect: |policy| policy.shear = Shear::Later,
                code: "del onsets[1::3]",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "by_quake",
        left_out: Some("took the stronger earthquake"),
        from_level: 4,
        variants: &[
            Variant {
                method: "took the earlier earthquake",
                is_held_out: false,
                wording: "Each record has two earthquakes, one after the other. Report the earlier.",
                effect: |policy| policy.quake = Quake::Earlier,
                code: "onsets = onsets[:2]",
            },
            Variant {
                method: "took the later earthquake",
                is_held_out: false,
                wording: "Each record has two earthquakes, one after the other. Report the later.",
                effect: |policy| policy.quake = Quake::Later,
                code: "onsets = onsets[2:]",
            },
            Variant {
                method: "took the nearer earthquake",
                is_held_out: false,
                wording: "Each record has two earthquakes, one after the other. Report the nearer, which has \
                          the shorter time from P to S.",
                effect: |policy| policy.quake = Quake::Nearer,
                code: "onsets = min(onsets[:2], onsets[2:], key=lambda quake: quake[1] - quake[0])",
            },
            Variant {
                method: "took the farther earthquake",
                is_held_out: true,
                wording: "Each record has two earthquakes, one after the other. Report the farther, which \
                          has the longer time from P to S.",
                effect: |policy| policy.quake = Quake::Farther,
                code: "onsets = max(onsets[:2], onsets[2:], key=lambda quake: quake[1] - quake[0])",
            },
        ],
        misreadings: &[],
    },
];

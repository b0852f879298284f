//! What a broadcaster's style guide may say. The rules apply in the order of the table.

use crate::desks::drawn::{Rule, Variant};

/// The default of each field is what happens where its rule is left out.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Policy {
    /// What the times are multiplied and divided by.
    pub conversion: Option<(i64, i64)>,
    pub inserts: Inserts,
    pub repeats: Repeats,
    pub sounds: Sounds,
    pub merging: Merging,
    pub longest: Longest,
    pub lead: Lead,
    pub counting: Counting,
    pub italics: Italics,
    pub ellipsis: Ellipsis,
    pub speed: Speed,
    pub shortest: Shortest,
    pub snapping: Snapping,
    pub chaining: Chaining,
    pub gap: Gap,
    pub frames: Frames,
    pub slip: Option<Slip>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Inserts {
    #[default]
    None,
    After,
    Before,
    Within,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Repeats {
    #[default]
    Kept,
    LaterDeleted,
    EarlierDeleted,
    Joined,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Sounds {
    #[default]
    Kept,
    Deleted,
    Unread,
    ShortDeleted,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Merging {
    #[default]
    None,
    Runs,
    Pairs,
    WhileShort,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Longest {
    #[default]
    Kept,
    EndCut,
    StartCut,
    Deleted,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Lead {
    #[default]
    None,
    Out,
    Both,
    Tenth,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Counting {
    #[default]
    Visible,
    WithSpaces,
    WithBreaks,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Italics {
    #[default]
    TagsCounted,
    TagsSkipped,
    Doubled,
    Skipped,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Ellipsis {
    #[default]
    Three,
    One,
    Nothing,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Speed {
    #[default]
    Flat,
    BySpeaker,
    WithReaction,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Shortest {
    #[default]
    Kept,
    Extended,
    Deleted,
    Padded,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Snapping {
    #[default]
    None,
    Starts,
    Both,
    Ends,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Chaining {
    #[default]
    None,
    All,
    SameSpeaker,
    OtherSpeaker,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Gap {
    #[default]
    Flat,
    DoubledAtTurns,
    OverlapsOnly,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Frames {
    #[default]
    None,
    Down,
    Outward,
}

/// A wrong reading that no instance states.
#[derive(Clone, Copy, PartialEq)]
pub enum Slip {
    AnySpeaker,
    CountedLabel,
    LettersOnly,
    FirstLine,
    NoReadingTime,
    CutReadingTime,
    ExactlyReadingTime,
    LaterCutsOnly,
    NoGap,
    ZeroGap,
}

impl Policy {
    pub fn makes(&self, slip: Slip) -> bool {
        self.slip == Some(slip)
    }
}

pub const RULES: &[Rule<Policy>] = &[
    Rule {
        name: "conversion",
        left_out: Some("kept the old frame rate"),
        from_level: 5,
        variants: &[
            Variant {
                method: "slowed the times from 25 to 24 frames a second",
                is_held_out: false,
                wording: "The picture is slowed from 25 to 24 frames a second. Multiply every start and end \
                          by 25 / 24, rounding down to a whole ms.",
                effect: |policy| policy.conversion = Some((25, 24)),
                code: "for cue in cues:\n    cue.start, cue.end = cue.start * 25 // 24, cue.end * 25 // 24",
            },
            Variant {
                method: "sped the times up from 24 to 25 frames a second",
                is_held_out: false,
                wording: "The picture is sped up from 24 to 25 frames a second. Multiply every start and end \
                          by 24 / 25, rounding down to a whole ms.",
                effect: |policy| policy.conversion = Some((24, 25)),
                code: "for cue in cues:\n    cue.start, cue.end = cue.start * 24 // 25, cue.end * 24 // 25",
            },
            Variant {
                method: "slowed the times from 24 to 23.976 frames a second",
                is_held_out: true,
                wording: "The picture is slowed from 24 to 23.976 frames a second. Multiply every start and \
                          end by 1001 / 1000, rounding down to a whole ms.",
                effect: |policy| policy.conversion = Some((1001, 1000)),
                code: "for cue in cues:
    cue.start, cue.end = cue.start * 1001 // 1000, cue.end * 1001 // 1000",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "inserts",
        left_out: Some("ignored the inserted picture"),
        from_level: 4,
        variants: &[
            Variant {
                method: "inserted the picture after the cue",
                is_held_out: false,
                wording: "Each row of ${inserts_file} adds new picture, as many ms as its `${inserted}`, \
                          after the cue whose number is its `${insert_cue}`: every cue with a higher number \
                          starts and ends that much later.",
                effect: |policy| policy.inserts = Inserts::After,
                code: r#"for row in rows("${inserts_file}", ${inserts_file.sep}):
    number, ms = int(row["${insert_cue}"]), int(row["${inserted}"])
    for cue in cues:
        cue.start += ms if cue.number > number else 0
        cue.end += ms if cue.number > number else 0"#,
            },
            Variant {
                method: "inserted the picture before the cue",
                is_held_out: false,
                wording: "Each row of ${inserts_file} adds new picture, as many ms as its `${inserted}`, \
                          before the cue whose number is its `${insert_cue}`: that cue and every one with a \
                          higher number start and end that much later.",
                effect: |policy| policy.inserts = Inserts::Before,
                code: r#"for row in rows("${inserts_file}", ${inserts_file.sep}):
    number, ms = int(row["${insert_cue}"]), int(row["${inserted}"])
    for cue in cues:
        cue.start += ms if cue.number >= number else 0
        cue.end += ms if cue.number >= number else 0"#,
            },
            Variant {
                method: "inserted the picture within the cue",
                is_held_out: true,
                wording: "Each row of ${inserts_file} adds new picture, as many ms as its `${inserted}`, \
                          within the cue whose number is its `${insert_cue}`: that cue ends that much later, \
                          and every one with a higher number starts and ends that much later.",
                effect: |policy| policy.inserts = Inserts::Within,
                code: r#"for row in rows("${inserts_file}", ${inserts_file.sep}):
    number, ms = int(row["${insert_cue}"]), int(row["${inserted}"])
    for cue in cues:
        cue.start += ms if cue.number > number else 0
        cue.end += ms if cue.number >= number else 0"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "repeats",
        left_out: Some("kept repeated cues"),
        from_level: 4,
        variants: &[
            Variant {
                method: "deleted the later of two repeated cues",
                is_held_out: false,
                wording: "Where two cues in a row have the same text, speaker included, delete the later \
                          one.",
                effect: |policy| policy.repeats = Repeats::LaterDeleted,
                code: "kept = []
for cue in cues:
    if kept and (kept[-1].speaker, kept[-1].parts) == (cue.speaker, cue.parts):
        continue
    else:
        kept.append(cue)
cues = kept",
            },
            Variant {
                method: "deleted the earlier of two repeated cues",
                is_held_out: false,
                wording: "Where two cues in a row have the same text, speaker included, delete the earlier \
                          one.",
                effect: |policy| policy.repeats = Repeats::EarlierDeleted,
                code: "kept = []
for cue in cues:
    if kept and (kept[-1].speaker, kept[-1].parts) == (cue.speaker, cue.parts):
        kept[-1] = cue
    else:
        kept.append(cue)
cues = kept",
            },
            Variant {
                method: "ran a repeated cue on to its copy's end",
                is_held_out: true,
                wording: "Where two cues in a row have the same text, speaker included, give the earlier one \
                          the later one's end, and delete the later one.",
                effect: |policy| policy.repeats = Repeats::Joined,
                code: "kept = []
for cue in cues:
    if kept and (kept[-1].speaker, kept[-1].parts) == (cue.speaker, cue.parts):
        kept[-1].end = cue.end
    else:
        kept.append(cue)
cues = kept",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "sounds",
        left_out: Some("took sound cues as dialogue"),
        from_level: 4,
        variants: &[
            Variant {
                method: "deleted the sound cues",
                is_held_out: false,
                wording: "A cue whose dialogue is in square brackets describes a sound. Delete it.",
                effect: |policy| policy.sounds = Sounds::Deleted,
                code: r#"cues = [cue for cue in cues if not cue.parts[0].startswith("[")]"#,
            },
            Variant {
                method: "counted no characters in a sound cue",
                is_held_out: false,
                wording: "A cue whose dialogue is in square brackets describes a sound. Keep it, but never \
                          count any of its characters, whatever a later rule says about counting.",
                effect: |policy| policy.sounds = Sounds::Unread,
                code: r#"for cue in cues:
    if cue.parts[0].startswith("["):
        cue.parts = [""]"#,
            },
            Variant {
                method: "deleted only the short sound cues",
                is_held_out: true,
                wording: "A cue whose dialogue is in square brackets describes a sound. Delete it if its \
                          duration is less than ${sound_ms} ms, and otherwise treat it as any other.",
                effect: |policy| policy.sounds = Sounds::ShortDeleted,
                code: "\
cues = [cue for cue in cues if not cue.parts[0].startswith(\"[\") or cue.duration >= ${sound_ms}]",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "merging",
        left_out: Some("merged no cues"),
        from_level: 6,
        variants: &[
            Variant {
                method: "merged whole runs of close cues",
                is_held_out: false,
                wording: "Go through the cues from the first. Merge a cue into the one before it if they \
                          have the same speaker and the pause between them is less than ${merge_ms} ms. A \
                          cue that came from a merge may take in the next cue too. A merged cue runs from \
                          the first start to the last end. Where later rules count its characters, count \
                          each part as if it stood alone, and add up the counts.",
                effect: |policy| policy.merging = Merging::Runs,
                code: "kept = []
for cue in cues:
    last = kept[-1] if kept else None
    is_close = last and last.speaker == cue.speaker and cue.start - last.end < ${merge_ms}
    if is_close:
        last.end, last.parts = cue.end, last.parts + cue.parts
    else:
        kept.append(cue)
cues = kept",
            },
            Variant {
                method: "merged close cues only in pairs",
                is_held_out: false,
                wording: "Go through the cues from the first. Merge a cue into the one before it if they \
                          have the same speaker and the pause between them is less than ${merge_ms} ms. \
                          Merge in pairs only: a cue that came from a merge takes in no further cue. A \
                          merged cue runs from the first start to the last end. Where later rules count its \
                          characters, count each part as if it stood alone, and add up the counts.",
                effect: |policy| policy.merging = Merging::Pairs,
                code: "kept = []
for cue in cues:
    last = kept[-1] if kept else None
    is_close = last and last.speaker == cue.speaker and cue.start - last.end < ${merge_ms}
    if is_close and len(last.parts) == 1:
        last.end, last.parts = cue.end, last.parts + cue.parts
    else:
        kept.append(cue)
cues = kept",
            },
            Variant {
                method: "merged close cues only while the result was short",
                is_held_out: true,
                wording: "Go through the cues from the first. Merge a cue into the one before it if they \
                          have the same speaker and the pause between them is less than ${merge_ms} ms, but \
                          not if the result would last more than ${merged_ms} ms. A cue that came from a \
                          merge may take in the next cue too. A merged cue runs from the first start to the \
                          last end. Where later rules count its characters, count each part as if it stood \
                          alone, and add up the counts.",
                effect: |policy| policy.merging = Merging::WhileShort,
                code: "kept = []
for cue in cues:
    last = kept[-1] if kept else None
    is_close = last and last.speaker == cue.speaker and cue.start - last.end < ${merge_ms}
    if is_close and cue.end - last.start <= ${merged_ms}:
        last.end, last.parts = cue.end, last.parts + cue.parts
    else:
        kept.append(cue)
cues = kept",
            },
        ],
        misreadings: &[("merged cues of different speakers", |policy| policy.slip = Some(Slip::AnySpeaker))],
    },
    Rule {
        name: "longest",
        left_out: Some("left long cues alone"),
        from_level: 4,
        variants: &[
            Variant {
                method: "cut a long cue at its end",
                is_held_out: false,
                wording: "If a cue's duration is more than ${longest_ms} ms, move its end earlier until it \
                          is exactly that.",
                effect: |policy| policy.longest = Longest::EndCut,
                code: "for cue in cues:\n    cue.end = min(cue.end, cue.start + ${longest_ms})",
            },
            Variant {
                method: "cut a long cue at its start",
                is_held_out: false,
                wording: "If a cue's duration is more than ${longest_ms} ms, move its start later until it \
                          is exactly that.",
                effect: |policy| policy.longest = Longest::StartCut,
                code: "for cue in cues:\n    cue.start = max(cue.start, cue.end - ${longest_ms})",
            },
            Variant {
                method: "deleted long cues",
                is_held_out: true,
                wording: "A cue whose duration is more than ${longest_ms} ms is stuck. Delete it.",
                effect: |policy| policy.longest = Longest::Deleted,
                code: "cues = [cue for cue in cues if cue.duration <= ${longest_ms}]",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "lead",
        left_out: Some("added no lead to the cues"),
        from_level: 5,
        variants: &[
            Variant {
                method: "held each cue longer",
                is_held_out: false,
                wording: "Move every cue's end ${lead_ms} ms later.",
                effect: |policy| policy.lead = Lead::Out,
                code: "for cue in cues:\n    cue.end += ${lead_ms}",
            },
            Variant {
                method: "widened each cue at both ends",
                is_held_out: false,
                wording: "Move every cue's start ${lead_ms} ms earlier, and its end as much later.",
                effect: |policy| policy.lead = Lead::Both,
                code: "for cue in cues:
    cue.start, cue.end = cue.start - ${lead_ms}, cue.end + ${lead_ms}",
            },
            Variant {
                method: "held each cue longer by a tenth",
                is_held_out: true,
                wording: "Move every cue's end later by a tenth of its duration, rounded down to a whole ms.",
                effect: |policy| policy.lead = Lead::Tenth,
                code: "for cue in cues:\n    cue.end += cue.duration // 10",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "counting",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "counted no spaces",
                is_held_out: false,
                wording: "A cue's character count is the number of characters in its dialogue, punctuation \
                          included, but without spaces and line breaks.",
                effect: |policy| policy.counting = Counting::Visible,
                code: r#"return len("".join(text.split()))"#,
            },
            Variant {
                method: "counted the spaces",
                is_held_out: false,
                wording: "A cue's character count is the number of characters in its dialogue, punctuation \
                          and spaces included, but without line breaks.",
                effect: |policy| policy.counting = Counting::WithSpaces,
                code: r#"return len(text.replace("\n", ""))"#,
            },
            Variant {
                method: "counted spaces and line breaks",
                is_held_out: true,
                wording: "A cue's character count is the number of characters in its dialogue, punctuation \
                          and spaces included. A line break between two of its lines counts as one.",
                effect: |policy| policy.counting = Counting::WithBreaks,
                code: "return len(text)",
            },
        ],
        misreadings: &[
            ("counted the speaker label", |policy| policy.slip = Some(Slip::CountedLabel)),
            ("left out the punctuation", |policy| policy.slip = Some(Slip::LettersOnly)),
            ("read only a cue's first line", |policy| policy.slip = Some(Slip::FirstLine)),
        ],
    },
    Rule {
        name: "italics",
        left_out: Some("counted the italic tags"),
        from_level: 5,
        variants: &[
            Variant {
                method: "counted italics like other text",
                is_held_out: false,
                wording: "The tags <i> and </i> mark italics, and are left out of the character count. What \
                          stands between them counts as usual.",
                effect: |policy| policy.italics = Italics::TagsSkipped,
                code: r#"text = re.sub("</?i>", "", text)"#,
            },
            Variant {
                method: "counted italics twice",
                is_held_out: false,
                wording: "The tags <i> and </i> mark italics, and are left out of the character count. Each \
                          character between them counts twice.",
                effect: |policy| policy.italics = Italics::Doubled,
                code: r#"text = re.sub("<i>(.*?)</i>", r"\1\1", text)"#,
            },
            Variant {
                method: "counted no italics",
                is_held_out: true,
                wording: "The tags <i> and </i> mark italics. The character count leaves out the tags and \
                          the text between them, but not the spaces outside them.",
                effect: |policy| policy.italics = Italics::Skipped,
                code: r#"text = re.sub("<i>.*?</i>", "", text)"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "ellipsis",
        left_out: Some("counted an ellipsis as three characters"),
        from_level: 4,
        variants: &[
            Variant {
                method: "counted an ellipsis as one character",
                is_held_out: false,
                wording: "In the character count, `...` is one character.",
                effect: |policy| policy.ellipsis = Ellipsis::One,
                code: r#"text = text.replace("...", ".")"#,
            },
            Variant {
                method: "counted no ellipsis",
                is_held_out: false,
                wording: "`...` is left out of the character count.",
                effect: |policy| policy.ellipsis = Ellipsis::Nothing,
                code: r#"text = text.replace("...", "")"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "speed",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "used one reading speed for all",
                is_held_out: false,
                wording: "A cue's reading time in ms is 1000 times its character count divided by ${limit}, \
                          whoever speaks, rounded up to a whole ms. If a cue's duration is less than that, \
                          move its end later until the two are equal.",
                effect: |policy| policy.speed = Speed::Flat,
                code: "return math.ceil(1000 * count / ${limit})",
            },
            Variant {
                method: "used each speaker's reading speed",
                is_held_out: false,
                wording: "A cue's reading time in ms is 1000 times its character count divided by its \
                          speaker's `${cps}` in ${cast}, rounded up to a whole ms. If a cue's duration is \
                          less than that, move its end later until the two are equal.",
                effect: |policy| policy.speed = Speed::BySpeaker,
                code: r#"return math.ceil(1000 * count / limits[cue.speaker])
---
limits = {row["${speaker}"]: int(row["${cps}"]) for row in rows("${cast}", ${cast.sep})}"#,
            },
            Variant {
                method: "added a reaction time to the reading time",
                is_held_out: true,
                wording: "A cue's reading time in ms is 1000 times its character count divided by ${limit}, \
                          whoever speaks, rounded up to a whole ms, and then increased by ${reaction_ms}. If \
                          a cue's duration is less than that, move its end later until the two are equal.",
                effect: |policy| policy.speed = Speed::WithReaction,
                code: "return math.ceil(1000 * count / ${limit}) + ${reaction_ms}",
            },
        ],
        misreadings: &[
            ("lengthened no cue for reading", |policy| policy.slip = Some(Slip::NoReadingTime)),
            ("rounded the reading time down", |policy| {
                if policy.frames == Frames::None {
                    policy.slip = Some(Slip::CutReadingTime);
                }
            }),
            ("shortened slow cues to their reading time", |policy| {
                policy.slip = Some(Slip::ExactlyReadingTime)
            }),
        ],
    },
    Rule {
        name: "shortest",
        left_out: Some("left short cues alone"),
        from_level: 4,
        variants: &[
            Variant {
                method: "lengthened short cues to the minimum",
                is_held_out: false,
                wording: "If a cue's duration is less than ${shortest_ms} ms, move its end later until it is \
                          exactly that.",
                effect: |policy| policy.shortest = Shortest::Extended,
                code: "for cue in cues:\n    cue.end = max(cue.end, cue.start + ${shortest_ms})",
            },
            Variant {
                method: "deleted short cues",
                is_held_out: false,
                wording: "A cue whose duration is less than ${shortest_ms} ms is a flash. Delete it.",
                effect: |policy| policy.shortest = Shortest::Deleted,
                code: "cues = [cue for cue in cues if cue.duration >= ${shortest_ms}]",
            },
            Variant {
                method: "padded short cues by a fixed time",
                is_held_out: true,
                wording: "If a cue's duration is less than ${shortest_ms} ms, move its end ${padding_ms} ms \
                          later.",
                effect: |policy| policy.shortest = Shortest::Padded,
                code: "for cue in cues:
    if cue.duration < ${shortest_ms}:
        cue.end += ${padding_ms}",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "snapping",
        left_out: Some("ignored the shot changes"),
        from_level: 6,
        variants: &[
            Variant {
                method: "moved starts to shot changes",
                is_held_out: false,
                wording: "${cuts} has the frame number of each shot change, in the column `${cut}`. Frame n \
                          is at n * ${frame_ms} ms, and no rule moves or converts a shot change. Move a \
                          start that is at most ${snap_ms} ms from a shot change, on either side, onto it. \
                          Ends stay.",
                effect: |policy| policy.snapping = Snapping::Starts,
                code: r#"cuts = [int(row["${cut}"]) * ${frame_ms} for row in rows("${cuts}", ${cuts.sep})]
for cue in cues:
    for cut in cuts:
        if abs(cue.start - cut) <= ${snap_ms}:
            cue.start = cut"#,
            },
            Variant {
                method: "moved starts and ends to shot changes",
                is_held_out: false,
                wording: "${cuts} has the frame number of each shot change, in the column `${cut}`. Frame n \
                          is at n * ${frame_ms} ms, and no rule moves or converts a shot change. Move each \
                          start and each end that is at most ${snap_ms} ms from a shot change, on either \
                          side, onto it.",
                effect: |policy| policy.snapping = Snapping::Both,
                code: r#"cuts = [int(row["${cut}"]) * ${frame_ms} for row in rows("${cuts}", ${cuts.sep})]
for cue in cues:
    for cut in cuts:
        if abs(cue.start - cut) <= ${snap_ms}:
            cue.start = cut
        if abs(cue.end - cut) <= ${snap_ms}:
            cue.end = cut"#,
            },
            Variant {
                method: "moved ends to shot changes",
                is_held_out: true,
                wording: "${cuts} has the frame number of each shot change, in the column `${cut}`. Frame n \
                          is at n * ${frame_ms} ms, and no rule moves or converts a shot change. Move an end \
                          that is at most ${snap_ms} ms from a shot change, on either side, onto it. Starts \
                          stay.",
                effect: |policy| policy.snapping = Snapping::Ends,
                code: r#"cuts = [int(row["${cut}"]) * ${frame_ms} for row in rows("${cuts}", ${cuts.sep})]
for cue in cues:
    for cut in cuts:
        if abs(cue.end - cut) <= ${snap_ms}:
            cue.end = cut"#,
            },
        ],
        misreadings: &[("moved times only forward to a shot change", |policy| {
            policy.slip = Some(Slip::LaterCutsOnly)
        })],
    },
    Rule {
        name: "chaining",
        left_out: Some("closed no short pauses"),
        from_level: 7,
        variants: &[
            Variant {
                method: "closed every short pause",
                is_held_out: false,
                wording: "If a cue ends before the next one starts, by less than ${chain_ms} ms, move its \
                          end to that start.",
                effect: |policy| policy.chaining = Chaining::All,
                code: "for cue, following in zip(cues, cues[1:]):
    if 0 < following.start - cue.end < ${chain_ms}:
        cue.end = following.start",
            },
            Variant {
                method: "closed short pauses within one speaker's cues",
                is_held_out: false,
                wording: "If a cue ends before the next one starts, by less than ${chain_ms} ms, and both \
                          have the same speaker, move its end to that start.",
                effect: |policy| policy.chaining = Chaining::SameSpeaker,
                code: "for cue, following in zip(cues, cues[1:]):
    if 0 < following.start - cue.end < ${chain_ms} and following.speaker == cue.speaker:
        cue.end = following.start",
            },
            Variant {
                method: "closed short pauses between speakers",
                is_held_out: true,
                wording: "If a cue ends before the next one starts, by less than ${chain_ms} ms, and their \
                          speakers differ, move its end to that start.",
                effect: |policy| policy.chaining = Chaining::OtherSpeaker,
                code: "for cue, following in zip(cues, cues[1:]):
    if 0 < following.start - cue.end < ${chain_ms} and following.speaker != cue.speaker:
        cue.end = following.start",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "gap",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "kept one gap before every cue",
                is_held_out: false,
                wording: "A cue must end at least ${gap_ms} ms before the next one starts. If it ends too \
                          late, move its end to exactly that long before the next start.",
                effect: |policy| policy.gap = Gap::Flat,
                code: "for cue, following in zip(cues, cues[1:]):
    cue.end = min(cue.end, following.start - ${gap_ms})",
            },
            Variant {
                method: "doubled the gap between speakers",
                is_held_out: false,
                wording: "A cue must end at least ${gap_ms} ms before the next one starts, or twice that if \
                          their speakers differ. If it ends too late, move its end to exactly that long \
                          before the next start.",
                effect: |policy| policy.gap = Gap::DoubledAtTurns,
                code: "for cue, following in zip(cues, cues[1:]):
    gap = ${gap_ms} if following.speaker == cue.speaker else 2 * ${gap_ms}
    cue.end = min(cue.end, following.start - gap)",
            },
            Variant {
                method: "made a gap only where cues overlapped",
                is_held_out: true,
                wording: "If a cue ends later than the next one starts, move its end to ${gap_ms} ms before \
                          that start. Any other cue stays as it is, even one that ends exactly on that \
                          start.",
                effect: |policy| policy.gap = Gap::OverlapsOnly,
                code: "for cue, following in zip(cues, cues[1:]):
    if cue.end > following.start:
        cue.end = following.start - ${gap_ms}",
            },
        ],
        misreadings: &[
            ("let cues overlap", |policy| policy.slip = Some(Slip::NoGap)),
            ("ran overlapping cues up to the next start", |policy| policy.slip = Some(Slip::ZeroGap)),
        ],
    },
    Rule {
        name: "frames",
        left_out: Some("left the times between frames"),
        from_level: 5,
        variants: &[
            Variant {
                method: "rounded all times down to frames",
                is_held_out: true,
                wording: "Round every start and end down to a multiple of ${frame_ms} ms.",
                effect: |policy| policy.frames = Frames::Down,
                code: "for cue in cues:
    cue.start -= cue.start % ${frame_ms}
    cue.end -= cue.end % ${frame_ms}",
            },
            Variant {
                method: "rounded starts down and ends up to frames",
                is_held_out: true,
                wording: "Round every start down, and every end up, to a multiple of ${frame_ms} ms.",
                effect: |policy| policy.frames = Frames::Outward,
                code: "for cue in cues:
    cue.start -= cue.start % ${frame_ms}
    cue.end += -cue.end % ${frame_ms}",
            },
        ],
        misreadings: &[],
    },
];

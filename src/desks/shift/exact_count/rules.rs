//! A warehouse's traffic rules.

use crate::desks::drawn::{Rule, Variant};

/// The default of each field is what happens where its rule is left out.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Policy {
    /// Rows down and columns right.
    pub leap: Option<(usize, usize)>,
    /// The second move may not directly follow the first.
    pub banned_pair: Option<[Move; 2]>,
    pub runs: Option<Runs>,
    pub belts: Option<Belts>,
    pub turntables: Option<Turntables>,
    pub doors: Option<Doors>,
    pub tolls: Option<Tolls>,
    pub closures: Option<Numbering>,
    /// The moves that go twice as far from a ramp.
    pub ramps: Option<&'static [Move]>,
    /// The ends of a leap that may not touch a wall.
    pub clearance: Option<&'static [End]>,
    /// The move that may not land in an aisle.
    pub aisles: Option<Move>,
    pub wet_cells: Option<WetCells>,
    /// How far down and right a crane is from the cell that it closes.
    pub cranes: Option<(isize, isize)>,
    pub ignores_walls: bool,
    pub walls_block_leaps: bool,
    pub run_slack: isize,
    pub swaps_coordinates: bool,
    pub counts_corners: bool,
    pub counts_aisles_from_zero: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Move {
    Right,
    Down,
    Leap,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Runs {
    AtMost(&'static [Move]),
    NeverExactly(Move),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Belts {
    EnteredBy(Move),
    LeftBy(Move),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Turntables {
    Same,
    Other,
    OneLeap,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Doors {
    AfterKey,
    BeforeKey,
    KeyEach,
    Toggled,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Tolls {
    Plain,
    OtherRemainder,
    LeapsFree,
    LeapsDouble,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Numbering {
    ZeroAtTop,
    OneAtTop,
    OneAtBottom,
}

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Start,
    Landing,
}

#[derive(Clone, Copy, PartialEq)]
pub enum WetCells {
    NeverTwo,
    FromPlain,
    ToPlain,
}

impl Policy {
    fn misread_run_limit(&mut self, slack: isize) {
        if let Some(Runs::AtMost(_)) = self.runs {
            self.run_slack = slack;
        }
    }
}

/// Code that several variants share, by its term.
pub const SHARED_CODE: [(&str, &str); 2] = [
    (
        "read_tolls",
        r#"zones = csv.DictReader(open("${zones}"), delimiter=${zones.sep})
tolls = {zone["${zone}"]: int(zone["${toll}"]) for zone in zones}"#,
    ),
    (
        "find_cramped",
        r#"cramped = set()
for row, column in marks:
    if marks[row, column] == "${wall}":
        cramped |= {(row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)}"#,
    ),
];

pub const RULES: &[Rule<Policy>] = &[
    Rule {
        name: "leaps",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "leapt one row and one column",
                is_held_out: false,
                wording: "A leap goes 1 row down and 1 column right.",
                effect: |policy| policy.leap = Some((1, 1)),
                code: "(1, 1)",
            },
            Variant {
                method: "leapt one row and two columns",
                is_held_out: false,
                wording: "A leap goes 1 row down and 2 columns right.",
                effect: |policy| policy.leap = Some((1, 2)),
                code: "(1, 2)",
            },
            Variant {
                method: "leapt two rows and one column",
                is_held_out: false,
                wording: "A leap goes 2 rows down and 1 column right.",
                effect: |policy| policy.leap = Some((2, 1)),
                code: "(2, 1)",
            },
        ],
        misreadings: &[
            ("made no leaps", |policy| policy.leap = None),
            ("ignored the walls", |policy| policy.ignores_walls = true),
            // A rule on clearance may already forbid every such leap.
            ("let a wall between its ends block a leap", |policy| {
                policy.walls_block_leaps = policy.clearance.is_none()
            }),
        ],
    },
    Rule {
        name: "pairs",
        left_out: Some("let any move follow any other"),
        from_level: 4,
        variants: &[
            Variant {
                method: "banned a leap after a leap",
                is_held_out: false,
                wording: "A leap may not directly follow a leap.",
                effect: |policy| policy.banned_pair = Some([Move::Leap, Move::Leap]),
                code: r#"if last == "leap" and move == "leap":
    continue"#,
            },
            Variant {
                method: "banned a leap after a step right",
                is_held_out: false,
                wording: "A leap may not directly follow a step right.",
                effect: |policy| policy.banned_pair = Some([Move::Right, Move::Leap]),
                code: r#"if last == "right" and move == "leap":
    continue"#,
            },
            Variant {
                method: "banned a step right after a leap",
                is_held_out: false,
                wording: "A step right may not directly follow a leap.",
                effect: |policy| policy.banned_pair = Some([Move::Leap, Move::Right]),
                code: r#"if last == "leap" and move == "right":
    continue"#,
            },
            Variant {
                method: "banned a step down after a leap",
                is_held_out: true,
                wording: "A step down may not directly follow a leap.",
                effect: |policy| policy.banned_pair = Some([Move::Leap, Move::Down]),
                code: r#"if last == "leap" and move == "down":
    continue"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "runs",
        left_out: Some("allowed runs of any length"),
        from_level: 4,
        variants: &[
            Variant {
                method: "limited the runs of steps right",
                is_held_out: false,
                wording: "At most ${run_limit} consecutive moves may be steps right.",
                effect: |policy| policy.runs = Some(Runs::AtMost(&[Move::Right])),
                code: r#"run = run + 1 if move == last == "right" else 1
if run > ${run_limit}:
    continue"#,
            },
            Variant {
                method: "limited the runs of steps down",
                is_held_out: false,
                wording: "At most ${run_limit} consecutive moves may be steps down.",
                effect: |policy| policy.runs = Some(Runs::AtMost(&[Move::Down])),
                code: r#"run = run + 1 if move == last == "down" else 1
if run > ${run_limit}:
    continue"#,
            },
            Variant {
                method: "limited the runs of both steps",
                is_held_out: false,
                wording: "At most ${run_limit} consecutive moves may be steps right, and at most \
                          ${run_limit} consecutive moves may be steps down.",
                effect: |policy| policy.runs = Some(Runs::AtMost(&[Move::Right, Move::Down])),
                code: r#"run = run + 1 if move == last != "leap" else 1
if run > ${run_limit}:
    continue"#,
            },
            Variant {
                method: "banned the runs of just one length",
                is_held_out: true,
                wording: "No run of consecutive steps right, taken whole, may have exactly ${run_limit} \
                          steps, even at the start or end of a route. Shorter and longer runs are allowed.",
                effect: |policy| policy.runs = Some(Runs::NeverExactly(Move::Right)),
                code: r#"if move != "right" and run == ${run_limit}:
    continue
run = min(run + 1, ${run_limit} + 1) if move == "right" else 0
---
 and run != ${run_limit}"#,
            },
        ],
        misreadings: &[
            ("allowed a run one step too long", |policy| policy.misread_run_limit(1)),
            ("banned a run of just the limit", |policy| policy.misread_run_limit(-1)),
        ],
    },
    Rule {
        name: "belts",
        left_out: Some("ignored the belts"),
        from_level: 4,
        variants: &[
            Variant {
                method: "entered belts by a step right",
                is_held_out: false,
                wording: "A move that lands on a belt, marked `${belt}`, must be a step right.",
                effect: |policy| policy.belts = Some(Belts::EnteredBy(Move::Right)),
                code: r#"if there == "${belt}" and move != "right":
    continue"#,
            },
            Variant {
                method: "left belts by a step right",
                is_held_out: false,
                wording: "A move that starts on a belt, marked `${belt}`, must be a step right.",
                effect: |policy| policy.belts = Some(Belts::LeftBy(Move::Right)),
                code: r#"if here == "${belt}" and move != "right":
    continue"#,
            },
            Variant {
                method: "entered belts by a step down",
                is_held_out: false,
                wording: "A move that lands on a belt, marked `${belt}`, must be a step down.",
                effect: |policy| policy.belts = Some(Belts::EnteredBy(Move::Down)),
                code: r#"if there == "${belt}" and move != "down":
    continue"#,
            },
            Variant {
                method: "left belts by a step down",
                is_held_out: true,
                wording: "A move that starts on a belt, marked `${belt}`, must be a step down.",
                effect: |policy| policy.belts = Some(Belts::LeftBy(Move::Down)),
                code: r#"if here == "${belt}" and move != "down":
    continue"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "turntables",
        left_out: Some("ignored the turntables"),
        from_level: 4,
        variants: &[
            Variant {
                method: "kept the kind of move on a turntable",
                is_held_out: false,
                wording: "A move that starts on a turntable, marked `${turntable}`, must be of the same \
                          kind as the move before it.",
                effect: |policy| policy.turntables = Some(Turntables::Same),
                code: r#"if here == "${turntable}" and move != last:
    continue"#,
            },
            Variant {
                method: "changed the kind of move on a turntable",
                is_held_out: false,
                wording: "A move that starts on a turntable, marked `${turntable}`, must be of another \
                          kind than the move before it.",
                effect: |policy| policy.turntables = Some(Turntables::Other),
                code: r#"if here == "${turntable}" and move == last:
    continue"#,
            },
            Variant {
                method: "asked for one leap at a turntable",
                is_held_out: true,
                wording: "A route that lands on a turntable, marked `${turntable}`, by a step may leave it \
                          only by a leap. One that lands on it by a leap may leave it only by a step.",
                effect: |policy| policy.turntables = Some(Turntables::OneLeap),
                code: r#"if here == "${turntable}" and (move == "leap") == (last == "leap"):
    continue"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "doors",
        left_out: Some("passed every door"),
        from_level: 4,
        variants: &[
            Variant {
                method: "opened the doors by any earlier key",
                is_held_out: false,
                wording: "A move may land on a door, marked `${door}`, only if the route has already \
                          visited a cell marked `${key}`.",
                effect: |policy| policy.doors = Some(Doors::AfterKey),
                code: r#"if there == "${door}" and not has_key:
    continue
has_key = has_key or there == "${key}""#,
            },
            Variant {
                method: "locked the doors by any earlier key",
                is_held_out: false,
                wording: "A move may land on a door, marked `${door}`, only if the route has not yet \
                          visited any cell marked `${key}`.",
                effect: |policy| policy.doors = Some(Doors::BeforeKey),
                code: r#"if there == "${door}" and has_key:
    continue
has_key = has_key or there == "${key}""#,
            },
            Variant {
                method: "asked for a fresh key at each door",
                is_held_out: false,
                wording: "A move may land on a door, marked `${door}`, only if the route has visited a \
                          cell marked `${key}` since the last door that it visited (for its first door, \
                          since its start).",
                effect: |policy| policy.doors = Some(Doors::KeyEach),
                code: r#"if there == "${door}" and not has_key:
    continue
if there in ("${key}", "${door}"):
    has_key = there == "${key}""#,
            },
            Variant {
                method: "switched the doors at each key",
                is_held_out: true,
                wording: "A move may land on a door, marked `${door}`, only if the route has so far \
                          visited an odd number of cells marked `${key}`.",
                effect: |policy| policy.doors = Some(Doors::Toggled),
                code: r#"if there == "${door}" and not has_key:
    continue
if there == "${key}":
    has_key = not has_key"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "tolls",
        left_out: Some("ignored the tolls"),
        from_level: 4,
        variants: &[
            Variant {
                method: "charged every landing once",
                is_held_out: false,
                wording: "Landing on a cell whose mark is listed in ${zones} costs that mark's `${toll}`. A \
                          route's total cost must leave the remainder ${toll_remainder} when divided by \
                          ${toll_modulus}.",
                effect: |policy| policy.tolls = Some(Tolls::Plain),
                code: "${read_tolls}\n---\npaid = (paid + tolls.get(there, 0)) % ${toll_modulus}\n---\n \
                       and paid == ${toll_remainder}",
            },
            Variant {
                method: "banned the stated remainder",
                is_held_out: false,
                wording: "Landing on a cell whose mark is listed in ${zones} costs that mark's `${toll}`. A \
                          route's total cost must not leave the remainder ${toll_remainder} when divided by \
                          ${toll_modulus}.",
                effect: |policy| policy.tolls = Some(Tolls::OtherRemainder),
                code: "${read_tolls}\n---\npaid = (paid + tolls.get(there, 0)) % ${toll_modulus}\n---\n \
                       and paid != ${toll_remainder}",
            },
            Variant {
                method: "let leaps land free",
                is_held_out: false,
                wording: "Landing on a cell whose mark is listed in ${zones} costs that mark's `${toll}`, or \
                          nothing if the move is a leap. A route's total cost must leave the remainder \
                          ${toll_remainder} when divided by ${toll_modulus}.",
                effect: |policy| policy.tolls = Some(Tolls::LeapsFree),
                code: r#"${read_tolls}
---
if move != "leap":
    paid = (paid + tolls.get(there, 0)) % ${toll_modulus}
---
 and paid == ${toll_remainder}"#,
            },
            Variant {
                method: "charged leaps twice",
                is_held_out: true,
                wording: "Landing on a cell whose mark is listed in ${zones} costs that mark's `${toll}`, or \
                          twice that if the move is a leap. A route's total cost must leave the remainder \
                          ${toll_remainder} when divided by ${toll_modulus}.",
                effect: |policy| policy.tolls = Some(Tolls::LeapsDouble),
                code: r#"${read_tolls}
---
times = 2 if move == "leap" else 1
paid = (paid + times * tolls.get(there, 0)) % ${toll_modulus}
---
 and paid == ${toll_remainder}"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "closures",
        left_out: Some("ignored the closures"),
        from_level: 5,
        variants: &[
            Variant {
                method: "numbered the closures from 0",
                is_held_out: false,
                wording: "No move may land on a cell listed in ${works}. That file numbers rows from 0 at \
                          the top, and columns from 0 at the left.",
                effect: |policy| policy.closures = Some(Numbering::ZeroAtTop),
                code: r#"for work in csv.DictReader(open("${works}"), delimiter=${works.sep}):
    closed.add((int(work["${row}"]), int(work["${column}"])))"#,
            },
            Variant {
                method: "numbered the closures from 1",
                is_held_out: false,
                wording: "No move may land on a cell listed in ${works}. That file numbers rows from 1 at \
                          the top, and columns from 1 at the left.",
                effect: |policy| policy.closures = Some(Numbering::OneAtTop),
                code: r#"for work in csv.DictReader(open("${works}"), delimiter=${works.sep}):
    closed.add((int(work["${row}"]) - 1, int(work["${column}"]) - 1))"#,
            },
            Variant {
                method: "numbered the closures from the bottom",
                is_held_out: true,
                wording: "No move may land on a cell listed in ${works}. That file numbers rows from 1 at \
                          the bottom, and columns from 1 at the left.",
                effect: |policy| policy.closures = Some(Numbering::OneAtBottom),
                code: r#"for work in csv.DictReader(open("${works}"), delimiter=${works.sep}):
    closed.add((height - int(work["${row}"]), int(work["${column}"]) - 1))"#,
            },
        ],
        misreadings: &[("swapped the closures' rows and columns", |policy| policy.swaps_coordinates = true)],
    },
    Rule {
        name: "ramps",
        left_out: Some("ignored the ramps"),
        from_level: 5,
        variants: &[
            Variant {
                method: "doubled every move from a ramp",
                is_held_out: false,
                wording: "Any move that starts on a ramp, marked `${ramp}`, must go twice as many rows and \
                          columns as usual: its usual length is not allowed from there. It is still one move \
                          of its kind.",
                effect: |policy| policy.ramps = Some(&[Move::Right, Move::Down, Move::Leap]),
                code: r#"if here == "${ramp}":
    down, right = 2 * down, 2 * right"#,
            },
            Variant {
                method: "doubled only the steps from a ramp",
                is_held_out: false,
                wording: "A step, but not a leap, that starts on a ramp, marked `${ramp}`, must go two \
                          cells: a step of one cell is not allowed from there. It is still one move of its \
                          kind.",
                effect: |policy| policy.ramps = Some(&[Move::Right, Move::Down]),
                code: r#"if here == "${ramp}" and move != "leap":
    down, right = 2 * down, 2 * right"#,
            },
            Variant {
                method: "doubled only the leaps from a ramp",
                is_held_out: true,
                wording: "A leap, but not a step, that starts on a ramp, marked `${ramp}`, must go twice as \
                          many rows and columns as usual: its usual length is not allowed from there. It is \
                          still one leap.",
                effect: |policy| policy.ramps = Some(&[Move::Leap]),
                code: r#"if here == "${ramp}" and move == "leap":
    down, right = 2 * down, 2 * right"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "clearance",
        left_out: Some("leapt beside walls"),
        from_level: 4,
        variants: &[
            Variant {
                method: "kept a leap's start off the walls",
                is_held_out: false,
                wording: "A leap may not start on a cell that shares a side with a cell marked `${wall}`.",
                effect: |policy| policy.clearance = Some(&[End::Start]),
                code: r#"${find_cramped}
---
if move == "leap" and (row, column) in cramped:
    continue"#,
            },
            Variant {
                method: "kept a leap's landing off the walls",
                is_held_out: false,
                wording: "A leap may not land on a cell that shares a side with a cell marked `${wall}`.",
                effect: |policy| policy.clearance = Some(&[End::Landing]),
                code: r#"${find_cramped}
---
if move == "leap" and target in cramped:
    continue"#,
            },
            Variant {
                method: "kept both ends of a leap off the walls",
                is_held_out: true,
                wording: "A leap may neither start nor land on a cell that shares a side with a cell \
                          marked `${wall}`.",
                effect: |policy| policy.clearance = Some(&[End::Start, End::Landing]),
                code: r#"${find_cramped}
---
if move == "leap" and ((row, column) in cramped or target in cramped):
    continue"#,
            },
        ],
        misreadings: &[("counted the walls that touch at a corner", |policy| policy.counts_corners = true)],
    },
    Rule {
        name: "aisles",
        left_out: Some("ignored the aisles"),
        from_level: 6,
        variants: &[
            Variant {
                method: "banned steps right in the aisles",
                is_held_out: false,
                wording: "No step right may land in a row whose number, counted from 1 at the top, is a \
                          multiple of ${aisle_spacing}.",
                effect: |policy| policy.aisles = Some(Move::Right),
                code: r#"if move == "right" and (target[0] + 1) % ${aisle_spacing} == 0:
    continue"#,
            },
            Variant {
                method: "banned steps down in the aisles",
                is_held_out: false,
                wording: "No step down may land in a column whose number, counted from 1 at the left, is a \
                          multiple of ${aisle_spacing}.",
                effect: |policy| policy.aisles = Some(Move::Down),
                code: r#"if move == "down" and (target[1] + 1) % ${aisle_spacing} == 0:
    continue"#,
            },
            Variant {
                method: "banned leaps into the aisles",
                is_held_out: true,
                wording: "No leap may land in a row whose number, counted from 1 at the top, is a multiple \
                          of ${aisle_spacing}.",
                effect: |policy| policy.aisles = Some(Move::Leap),
                code: r#"if move == "leap" and (target[0] + 1) % ${aisle_spacing} == 0:
    continue"#,
            },
        ],
        misreadings: &[("numbered the aisles from 0", |policy| policy.counts_aisles_from_zero = true)],
    },
    Rule {
        name: "wet_cells",
        left_out: Some("ignored the wet cells"),
        from_level: 6,
        variants: &[
            Variant {
                method: "banned two wet cells in a row",
                is_held_out: false,
                wording: "No move may both start and land on a wet cell, marked `${wet}`.",
                effect: |policy| policy.wet_cells = Some(WetCells::NeverTwo),
                code: r#"if here == there == "${wet}":
    continue"#,
            },
            Variant {
                method: "entered wet cells from plain ones",
                is_held_out: false,
                wording: "A move that lands on a wet cell, marked `${wet}`, must start on a cell marked `.`.",
                effect: |policy| policy.wet_cells = Some(WetCells::FromPlain),
                code: r#"if there == "${wet}" and here != ".":
    continue"#,
            },
            Variant {
                method: "left wet cells for plain ones",
                is_held_out: true,
                wording: "A move that starts on a wet cell, marked `${wet}`, must land on a cell marked `.`.",
                effect: |policy| policy.wet_cells = Some(WetCells::ToPlain),
                code: r#"if here == "${wet}" and there != ".":
    continue"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "cranes",
        left_out: Some("ignored the cranes"),
        from_level: 7,
        variants: &[
            Variant {
                method: "closed the cell below a crane",
                is_held_out: true,
                wording: "No move may land on the cell just below a crane, marked `${crane}`. The rule \
                          does not close that crane's own cell.",
                effect: |policy| policy.cranes = Some((-1, 0)),
                code: "closed |= {(row + 1, column) for row, column in marks if marks[row, column] == \
                       \"${crane}\"}",
            },
            Variant {
                method: "closed the cell left of a crane",
                is_held_out: true,
                wording: "No move may land on the cell just left of a crane, marked `${crane}`. The rule \
                          does not close that crane's own cell.",
                effect: |policy| policy.cranes = Some((0, 1)),
                code: "closed |= {(row, column - 1) for row, column in marks if marks[row, column] == \
                       \"${crane}\"}",
            },
        ],
        misreadings: &[("closed the crane's own cell", |policy| policy.cranes = Some((0, 0)))],
    },
];

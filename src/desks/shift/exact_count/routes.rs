//! The levels whose rules are drawn: a robot's routes across a warehouse, by the site's own traffic rules.

use super::counting::{Goal, count_routes};
use super::floor::{Cell, Floor, Mark, ZONES};
use super::question::{CUSTOMARY_MODULUS, CUSTOMARY_MODULUS_METHOD, count_question};
use super::rules::{Policy, RULES, SHARED_CODE};
use crate::desks::Draw;
use crate::desks::drawn::{Handbook, Rulebook, Sheet, Terms};
use crate::task::{Decoy, Files, Instance, Stream};

const HANDBOOK: Handbook = Handbook {
    names: &["traffic_rules.txt", "routing.txt", "robot_manual.txt"],
    opening: "\
${plan} is a floor plan. Each line is a row, and each character is one cell's mark. A robot's route is a \
sequence of moves of three kinds: a step right (one column), a step down (one row), and a leap. A route \
visits the cell where it starts and each cell where a move lands. It does not visit the cells that a move \
passes over, which may be walls.
No move may land outside the plan or on a wall, marked `${wall}`. Any other cell is open unless a rule \
forbids it. A route must keep all of these rules:",
    site_kind: "warehouse",
    sites: &["Basel", "Cork", "Graz", "Lille", "Malmo", "Venlo"],
};

/// The marks that a rule names, each with its term.
const NAMED_MARKS: [(Mark, &str); 8] = [
    (Mark::Belt, "belt"),
    (Mark::Turntable, "turntable"),
    (Mark::Key, "key"),
    (Mark::Door, "door"),
    (Mark::Ramp, "ramp"),
    (Mark::Wet, "wet"),
    (Mark::Crane, "crane"),
    (Mark::Checkpoint, "checkpoint"),
];
const LETTERS: &[u8] = b"ABCDEFGHJKLMNPQRSTUVWYZ";

pub fn draw(draw: &mut Draw) -> Option<Instance> {
    let rulebook = Rulebook::draw(draw, RULES)?;
    let policy = rulebook.policy();
    let mut floor = Floor::draw(&mut draw.stream, draw.knobs.rows, &policy);
    let middle = draw.knobs.rows / 2 - 2..=draw.knobs.rows / 2 + 2;
    let checkpoint = Cell { row: draw.stream.range(middle.clone()), column: draw.stream.range(middle) };
    let goals = [Goal::FarCorner, Goal::FarCornerThrough(checkpoint), Goal::BottomRow];
    let goal = draw.steady_stream("question").pick(&goals);
    if goal == Goal::FarCornerThrough(checkpoint) {
        floor.marks[checkpoint.row][checkpoint.column] = Mark::Checkpoint;
    }
    let count = count_routes(&floor, &policy, goal, floor.modulus);
    let by_custom = count_routes(&floor, &policy, goal, CUSTOMARY_MODULUS);
    if count == by_custom {
        return None;
    }

    let (mut terms, mut files) = (Terms::default(), Files::new());
    write_floor(&floor, &policy, &mut draw.stream, &mut terms, &mut files);
    HANDBOOK.write(&rulebook, draw, &mut terms, &mut files);
    rulebook.add_code(&mut terms);
    for (name, code) in SHARED_CODE {
        terms.set_passage(name, code);
    }
    set_state(&policy, goal, &mut terms);
    let question = question(goal, &mut terms);

    let mut decoys = vec![Decoy::new(CUSTOMARY_MODULUS_METHOD, by_custom)];
    let slip = match goal {
        Goal::FarCorner => None,
        Goal::FarCornerThrough(_) => Some("counted the routes that miss the checkpoint"),
        Goal::BottomRow => Some("counted only the routes to the corner"),
    };
    if let Some(method) = slip {
        decoys.push(Decoy::new(method, count_routes(&floor, &policy, Goal::FarCorner, floor.modulus)));
    }
    let solve = move |policy: &Policy| count_routes(&floor, policy, goal, floor.modulus).to_string();
    let instance = count_question(&question, files, count, decoys).with_rules(rulebook, solve);
    Some(instance.worked_by_script(include_str!("routes.py.in"), &terms))
}

/// Also sets the worked solution's `${ends}` and `${visit}`.
fn question(goal: Goal, terms: &mut Terms) -> String {
    const CORNER: &str = "row == height - 1 and column == width - 1";
    let (asked, ends, visit) = match goal {
        Goal::FarCorner => ("to the bottom-right cell?", CORNER.to_owned(), ""),
        Goal::FarCornerThrough(_) => (
            "to the bottom-right cell, and visit the cell marked `${checkpoint}`?",
            format!("{CORNER} and has_checked_in"),
            r#"has_checked_in = has_checked_in or there == "${checkpoint}""#,
        ),
        Goal::BottomRow => (
            "to any cell of the bottom row? A route may move along that row before it ends, and routes \
             that end on different cells are different routes.",
            "row == height - 1".to_owned(),
            "",
        ),
    };
    terms.set_passage("ends", ends);
    terms.set_passage("visit", visit);
    terms.fill(&format!(
        "By the rules of ${{handbook}}, how many routes go from the top-left cell of ${{plan}} {asked} \
         Give the count modulo ${{modulus}}."
    ))
}

/// Sets what the worked solution must remember of a route, and how that starts.
fn set_state(policy: &Policy, goal: Goal, terms: &mut Terms) {
    let (mut names, mut starts) = (vec!["last"], vec!["None"]);
    for (is_needed, name, start) in [
        (policy.runs.is_some(), "run", "0"),
        (policy.doors.is_some(), "has_key", "False"),
        (policy.tolls.is_some(), "paid", "0"),
        (matches!(goal, Goal::FarCornerThrough(_)), "has_checked_in", "False"),
    ] {
        if is_needed {
            names.push(name);
            starts.push(start);
        }
    }
    for (term, parts) in [("state", names), ("start", starts)] {
        let listed = parts.join(", ");
        terms.set_passage(term, if parts.len() == 1 { listed } else { format!("({listed})") });
    }
    let reads_tables = policy.closures.is_some() || policy.tolls.is_some();
    terms.set_passage("import_csv", if reads_tables { "import csv" } else { "" });
}

/// The plan and its tables, and the terms for its marks and constants.
fn write_floor(floor: &Floor, policy: &Policy, stream: &mut Stream, terms: &mut Terms, files: &mut Files) {
    let letters =
        Vec::from_iter(stream.sample(LETTERS, ZONES + NAMED_MARKS.len()).into_iter().map(char::from));
    let (zones, named) = letters.split_at(ZONES);
    let wall = stream.pick(&['#', 'X', '@']);
    for ((_, name), letter) in NAMED_MARKS.iter().zip(named) {
        terms.set(*name, letter);
    }
    terms.set("wall", wall);
    terms.set("modulus", floor.modulus);
    terms.set("toll_modulus", floor.toll_modulus);
    terms.set("toll_remainder", floor.toll_remainder);
    terms.set("run_limit", floor.run_limit);
    terms.set("aisle_spacing", floor.aisle_spacing);

    let symbol = |&mark: &Mark| match mark {
        Mark::Wall => wall,
        Mark::Zone(zone) => zones[zone],
        _ => NAMED_MARKS.iter().position(|&(known, _)| known == mark).map_or('.', |place| named[place]),
    };
    let plan = String::from_iter(floor.marks.iter().flat_map(|line| line.iter().map(symbol).chain(['\n'])));
    files.insert(
        terms.draw(stream, "plan", &["floor.map", "hall.map", "layout.grid", "site.plan"]).into(),
        plan,
    );

    if policy.tolls.is_some() {
        Sheet::new("zones", &["zones", "tolls", "charges"])
            .column("zone", &["mark", "zone", "letter"], |&zone: &usize| zones[zone])
            .column("toll", &["toll", "charge", "points"], |&zone| floor.tolls[zone])
            .write(&Vec::from_iter(0..ZONES), stream, terms, files);
    }
    if policy.closures.is_some() {
        Sheet::new("works", &["closures", "repairs", "cordons"])
            .column("row", &["row", "row_no"], |cell: &Cell| cell.row)
            .column("column", &["column", "col", "col_no"], |cell| cell.column)
            .write(&floor.closures, stream, terms, files);
    }
}

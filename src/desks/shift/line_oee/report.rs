//! The levels whose rules are drawn: a night's three factors of OEE, by the plant's own procedure.

use std::sync::Arc;

use super::factors::{factors, has_machine_at_ideal_speed};
use super::plant::{CELLS, Change, GROUPS, Lot, Machine, Plant, Product, Reason, State};
use super::rules::{Cap, Policy, RULES, Repeats, Rework, Shots, Trials};
use crate::desks::Draw;
use crate::desks::drawn::{Handbook, Rulebook, Sheet, Terms};
use crate::graders::Numbers;
use crate::task::{Decoy, Files, Instance, Stream};

const HANDBOOK: Handbook = Handbook {
    names: &["oee_procedure.txt", "kpi_rules.txt", "reporting.txt"],
    opening: "\
The shift runs from ${start} to ${end}. ${log} has the machines' state changes. A row holds from its time \
until the same machine's next row or, with none, until the shift is over. Its length is the part of that \
which lies within the shift. ${lots} has the shift's lots, and ${products} the seconds that one cycle of \
each product takes.

For one machine, unless a rule below says otherwise:
planned time = the shift's length, less the time that a rule excuses
run time = its time in RUN
ideal time = the sum of cycles * `${cycle}` over its lots, at one cycle a part
parts = the sum of `${parts}`, and good parts = `${parts}` - `${scrap}`
availability = run time / planned time; performance = ideal time / run time; quality = good parts / parts

Where two rules disagree, the later one is an exception to the earlier.",
    site_kind: "plant",
    sites: &["Aalen", "Brno", "Gent", "Lodz", "Porto", "Turku"],
};

const FORMAT: &str = "Follow ${handbook}. Round only at the end. Answer with a JSON object of percentages \
    to two decimal places, like {${example}\"availability\": 7.25, \"performance\": 8.5, \"quality\": 9.75}.";

#[derive(Clone, Copy)]
enum Question {
    WholePlant,
    Cell(usize),
    /// The cell whose three factors have the lowest product.
    WorstCell,
}

pub fn draw(draw: &mut Draw) -> Option<Instance> {
    let rulebook = Rulebook::draw_such_that(draw, RULES, Policy::is_coherent)?;
    let policy = rulebook.policy();
    let mut steady = draw.steady_stream("question");
    let cell = steady.range(0..=CELLS.len() - 1);
    let question = steady.pick(&[Question::WholePlant, Question::Cell(cell), Question::WorstCell]);
    let plant = Arc::new(Plant::draw(&mut draw.stream, draw.knobs, &policy));
    if !question.is_clear(&plant, &policy) {
        return None;
    }
    // A float's error would decide whether such a machine keeps its ideal time.
    if policy.cap == Cap::Zeroed && has_machine_at_ideal_speed(&plant, &policy) {
        return None;
    }

    let (mut terms, mut files) = (Terms::default(), Files::new());
    write_log(&plant, &policy, &mut draw.stream, &mut terms, &mut files);
    write_lists(&plant, &policy, &mut draw.stream, &mut terms, &mut files);
    terms.set("break_limit", plant.break_limit);
    terms.set("setup_limit", plant.setup_limit);
    terms.set("stop_limit", plant.stop_limit);
    terms.set("cap_percent", plant.cap_percent);
    HANDBOOK.write(&rulebook, draw, &mut terms, &mut files);
    rulebook.add_code(&mut terms);
    terms.set_passage(
        "read_groups",
        r#"groups = {row["${reason}"]: row["${group}"] for row in rows("${reasons}", ${reasons.sep})}"#,
    );
    let instruction = question.instruction(&mut terms);

    let answer = serde_json::from_str(&question.answer(&plant, &policy)).ok()?;
    let mut decoys = Vec::new();
    if let Question::Cell(_) = question {
        decoys.push(Decoy::new("took every cell's machines", Question::WholePlant.answer(&plant, &policy)));
    }
    let instance = Instance::json(instruction, files, Numbers::Decimals, &answer, decoys);
    let solve = move |policy: &Policy| question.answer(&plant, policy);
    Some(instance.with_rules(rulebook, solve).worked_by_script(include_str!("report.py.in"), &terms))
}

impl Question {
    /// Also sets the worked solution's `${question}`.
    fn instruction(self, terms: &mut Terms) -> String {
        let (asked, example, code) = match self {
            Self::WholePlant => ("all the machines together", "", "answer = report(totals)"),
            Self::Cell(cell) => {
                terms.set("asked_cell", CELLS[cell]);
                let code = r#"answer = report([row for row in totals if row["cell"] == "${asked_cell}"])"#;
                ("the machines that have ${asked_cell} in the column `${cell}` of ${machines}", "", code)
            }
            Self::WorstCell => (
                "the work cell (a group of machines, named in the column `${cell}` of ${machines}) whose \
                 OEE, the product of the three, is lowest",
                r#""cell": "packing", "#,
                include_str!("worst_cell.py.in"),
            ),
        };
        terms.set_passage("example", example);
        terms.set_passage("question", code.trim_end());
        terms.fill(&format!(
            "What were the shift's availability, performance and quality for {asked}? {FORMAT}"
        ))
    }

    fn cell(self, plant: &Plant, policy: &Policy) -> Option<usize> {
        match self {
            Self::WholePlant => None,
            Self::Cell(cell) => Some(cell),
            Self::WorstCell => Some(cells_by_oee(plant, policy)[0].1),
        }
    }

    fn answer(self, plant: &Plant, policy: &Policy) -> String {
        let cell = self.cell(plant, policy);
        let named = match (self, cell) {
            (Self::WorstCell, Some(cell)) => format!(r#""cell":"{}","#, CELLS[cell]),
            _ => String::new(),
        };
        // As Python prints a rounded float.
        let [availability, performance, quality] =
            factors(plant, cell, policy).map(|percent| (100.0 * percent).round() / 100.0);
        let rates = format!(r#""availability":{availability:?},"performance":{performance:?}"#);
        format!(r#"{{{named}{rates},"quality":{quality:?}}}"#)
    }

    /// Whether no order of the arithmetic can round a factor the other way, or find another cell the worst.
    fn is_clear(self, plant: &Plant, policy: &Policy) -> bool {
        if let Self::WorstCell = self {
            let ranking = cells_by_oee(plant, policy);
            if ranking[1].0 < 1.005 * ranking[0].0 {
                return false;
            }
        }
        let factors = factors(plant, self.cell(plant, policy), policy);
        factors.iter().all(|percent| ((100.0 * percent).fract() - 0.5).abs() > 0.001)
    }
}

/// The product of each cell's factors, with the cell, lowest first.
fn cells_by_oee(plant: &Plant, policy: &Policy) -> Vec<(f64, usize)> {
    let oee = |cell| (factors(plant, Some(cell), policy).iter().product(), cell);
    let mut ranking: Vec<(f64, usize)> = (0..CELLS.len()).map(oee).collect();
    ranking.sort_by(|one, other| one.0.total_cmp(&other.0));
    ranking
}

fn write_log(plant: &Plant, policy: &Policy, stream: &mut Stream, terms: &mut Terms, files: &mut Files) {
    let (year, month, day) = (stream.range(2016..=2025), stream.range(1..=12), stream.range(1..=27));
    let start = 30 * stream.range(34..=45);
    let stamp = |minute: i32| {
        let time = start + minute;
        format!("{year}-{month:02}-{:02} {:02}:{:02}", day + time / 1440, time / 60 % 24, time % 60)
    };
    terms.set("start", stamp(0));
    terms.set("end", stamp(plant.shift_minutes));

    let mut rows = Vec::new();
    for machine in &plant.machines {
        rows.extend(machine.changes.iter().map(|&change| (machine.number, change)));
    }
    rows.sort_by_key(|(_, change)| change.minute);
    let reason = |(_, change): &(u32, Change)| match change.state {
        State::Down | State::Idle => format!("R{}", plant.reasons[change.reason].number),
        _ => String::new(),
    };
    Sheet::new("log", &["states", "machine_log", "events", "andon"])
        .column("time", &["time", "stamp", "logged_at"], |(_, change): &(u32, Change)| stamp(change.minute))
        .column("machine", &["machine", "asset", "unit"], |(number, _)| format!("M{number}"))
        .column("state", &["state", "status", "mode"], |(_, change)| change.state.name())
        .column_if(policy.excuses_starved || policy.excuses_blocked, "reason", &["reason", "cause"], reason)
        .column_if(policy.repeats != Repeats::Last, "source", &["source", "origin"], |(_, change)| {
            if change.is_by_operator { "operator" } else { "plc" }
        })
        .write(&rows, stream, terms, files);
}

/// The machines, lots, products and reasons. The log has named the columns that these share with it.
fn write_lists(plant: &Plant, policy: &Policy, stream: &mut Stream, terms: &mut Terms, files: &mut Files) {
    Sheet::new("machines", &["machines", "assets", "equipment"])
        .column("machine", &[], |machine: &Machine| format!("M{}", machine.number))
        .column("cell", &["cell", "area", "section"], |machine| CELLS[machine.cell])
        .column_if(policy.clock_sign != 0, "offset", &["clock_error", "skew"], |machine| machine.clock_offset)
        .write(&plant.machines, stream, terms, files);
    Sheet::new("products", &["products", "routings", "standards"])
        .column("product", &["product", "sku", "article"], |product: &Product| format!("P{}", product.number))
        .column("cycle", &["ideal_cycle_s", "cycle_seconds", "rated_s"], |product| product.cycle_s)
        .column_if(policy.shots != Shots::OnePart, "cavities", &["cavities", "parts_up"], |product| {
            product.cavities
        })
        .write(&plant.products, stream, terms, files);
    let mut lots = Vec::new();
    for machine in &plant.machines {
        lots.extend(machine.lots.iter().map(|lot| (machine.number, lot)));
    }
    stream.shuffle(&mut lots);
    Sheet::new("lots", &["lots", "production", "batches"])
        .column("machine", &[], |(number, _): &(u32, &Lot)| format!("M{number}"))
        .column("product", &[], |(_, lot)| format!("P{}", plant.products[lot.product].number))
        .column("parts", &["total_parts", "made", "gross_qty"], |(_, lot)| lot.parts)
        .column("scrap", &["scrap", "scrapped", "scrap_qty"], |(_, lot)| lot.scrap)
        .column_if(policy.rework != Rework::Good, "reworked", &["reworked", "repaired"], |(_, lot)| {
            lot.reworked
        })
        .column_if(policy.trials != Trials::Counted, "kind", &["kind", "order_type"], |(_, lot)| {
            if lot.is_trial { "trial" } else { "series" }
        })
        .write(&lots, stream, terms, files);
    if policy.excuses_starved || policy.excuses_blocked {
        Sheet::new("reasons", &["reasons", "stop_codes", "causes"])
            .column("reason", &[], |reason: &Reason| format!("R{}", reason.number))
            .column("group", &["group", "class", "category"], |reason| GROUPS[reason.group])
            .write(&plant.reasons, stream, terms, files);
    }
}

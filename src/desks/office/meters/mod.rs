//! Follows a brief and a PDF data sheet from electricity meters' hourly exports to a week's energy report.

mod brief;
mod data_sheet;
mod energy;
mod equipment;
mod record;
mod rules;
mod sheets;
mod site;

use serde_json::json;

use self::rules::{Creep, Falls, Policy, RULES};
use self::site::{Note, PERIOD, Site};
use crate::desks::drawn::{Rulebook, Terms};
use crate::desks::table::csv_text;
use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::graders::{Field, OutputFile};
use crate::task::{Decoy, Domain, Files, Instance, Solution, ToolCall};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "doc-meters",
    domain: Domain::Industrial,
    summary: "Report a week's energy from meter exports, by a brief and a PDF data sheet",
    // `rows` counts meters.
    levels: &[
        LevelSpec { version: 1, budget_calls: 16, rules: 3, hops: 0, distractors: 0, rows: 4 },
        LevelSpec { version: 1, budget_calls: 16, rules: 4, hops: 0, distractors: 0, rows: 4 },
        LevelSpec { version: 1, budget_calls: 18, rules: 5, hops: 0, distractors: 0, rows: 6 },
        LevelSpec { version: 1, budget_calls: 20, rules: 6, hops: 1, distractors: 0, rows: 6 },
        LevelSpec { version: 1, budget_calls: 22, rules: 7, hops: 1, distractors: 1, rows: 8 },
        LevelSpec { version: 1, budget_calls: 24, rules: 8, hops: 2, distractors: 1, rows: 8 },
        LevelSpec { version: 1, budget_calls: 26, rules: 9, hops: 2, distractors: 2, rows: 10 },
        LevelSpec { version: 1, budget_calls: 28, rules: 10, hops: 3, distractors: 3, rows: 10 },
        LevelSpec { version: 1, budget_calls: 30, rules: 11, hops: 3, distractors: 4, rows: 12 },
        LevelSpec { version: 1, budget_calls: 32, rules: 13, hops: 4, distractors: 5, rows: 12 },
    ],
    default_levels: 3,
    tools: |_| sets::shell(),
    draw,
};

const INSTRUCTION: &str = "Follow ${handbook} and the meters' data sheet, ${data_sheet} (Python has pypdf \
    and pdfplumber), to report the site's electricity use from ${first} to ${last} inclusive. Write \
    energy_report.csv with exactly the columns meter,peak_kwh,offpeak_kwh and a row for each meter in \
    ${meters}, unless a rule says that it gets none. Both figures are whole numbers.";

/// Keeps the data sheet's text, so that the script need not extract it again.
const READ_DATA: &str = r#"head -v -n 4 *.?sv; python - <<'EOF' | tee sheet.text
import pypdf
for page in pypdf.PdfReader('${data_sheet}').pages:
    print(page.extract_text())
EOF"#;

fn draw(draw: &mut Draw) -> Option<Instance> {
    // A floor that replaces a negative energy would do the work of a rule that voids it.
    let rulebook = Rulebook::draw_such_that(draw, RULES, |policy| {
        policy.falls != Some(Falls::Void) || matches!(policy.creep, None | Some(Creep::Halved))
    })?;
    let policy = rulebook.policy();
    let mut site = equipment::draw(&mut draw.stream, &policy, draw.level, draw.knobs.rows);
    record::draw(&mut draw.stream, &policy, &mut site);
    if energy::report(&site, &policy).iter().any(|(_, kwh)| kwh.peak <= 0 || kwh.off_peak <= 0) {
        return None;
    }

    let (mut terms, mut files) = (terms_of(&site), Files::new());
    sheets::write(&site, &policy, &mut draw.stream, &mut terms, &mut files);
    data_sheet::write(&site, &mut draw.stream, &mut terms, &mut files);
    brief::write(&rulebook, draw, &mut terms, &mut files);
    rulebook.add_code(&mut terms);
    add_code_of_notes(&site, &mut terms);

    let values = vec![Field::integer("peak_kwh"), Field::integer("offpeak_kwh")];
    let output = OutputFile::table("energy_report.csv", vec![Field::text("meter")], values);
    let (right, decoys) = (answer(&site, &policy), misread_notes(&site, policy));
    let instance = Instance::job(terms.fill(INSTRUCTION), files, output, right, decoys);
    Some(instance.with_rules(rulebook, move |policy| answer(&site, policy)).worked_by(worked(&terms)))
}

fn answer(site: &Site, policy: &Policy) -> String {
    let rows = energy::report(site, policy).into_iter();
    csv_text(
        "meter,peak_kwh,offpeak_kwh",
        rows.map(|(id, kwh)| format!("{id},{},{}", kwh.peak, kwh.off_peak)),
    )
}

/// The data sheet's notes belong to no rule, so no rule's decoys cover them.
fn misread_notes(site: &Site, right: Policy) -> Vec<Decoy> {
    let mut wrong = Vec::new();
    for note in site.models.iter().filter_map(|model| model.note) {
        match note {
            Note::Firmware { .. } => wrong.extend([
                ("overlooked the note on firmware", Policy { assumed_firmware: Some(0), ..right }),
                ("took every firmware to be new", Policy { assumed_firmware: Some(i64::MAX), ..right }),
            ]),
            Note::Fault { .. } => {
                wrong.push((
                    "overlooked the note on a status code",
                    Policy { overlooks_fault_note: true, ..right },
                ));
            }
        }
    }
    wrong.into_iter().map(|(method, policy)| Decoy::new(method, answer(site, &policy))).collect()
}

fn terms_of(site: &Site) -> Terms {
    let (mut terms, limits) = (Terms::default(), &site.limits);
    terms.set("first", site.date(PERIOD.start));
    terms.set("last", site.date(PERIOD.end - 1));
    terms.set("offset", limits.utc_offset);
    terms.set("longest", limits.longest_interval);
    terms.set("peak_from", limits.peak.start);
    terms.set("peak_to", limits.peak.end);
    terms.set("lull_from", limits.lull.start);
    terms.set("lull_to", limits.lull.end);
    terms.set("loss", limits.loss_percent);
    terms
}

fn add_code_of_notes(site: &Site, terms: &mut Terms) {
    let firmware = r"for first, wh in re.findall(r'firmware (\d+) or later, one count is (\d+)', note):
    if int(meter['${firmware}']) >= int(first):
        scale = int(wh)";
    let fault = r"classes |= dict(re.findall(r'code (\d+) has the class (\w+)', note))";
    terms.set_passage("firmware_note", if site.has_firmware_note() { firmware } else { "" });
    let has_fault_note = site.models.iter().any(|model| matches!(model.note, Some(Note::Fault { .. })));
    terms.set_passage("fault_note", if has_fault_note { fault } else { "" });
}

fn worked(terms: &Terms) -> Solution {
    let solve = format!("python - <<'EOF'\n{}EOF", include_str!("report.py.in"));
    let commands = ["tail -v -n +1 *.txt", READ_DATA, &solve];
    Solution::calls(
        commands.map(|command| ToolCall::new("bash", json!({"command": terms.fill(command)}))).into(),
    )
}

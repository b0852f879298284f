//! The levels whose rules are drawn: a worksheet that is written in an office's own conventions.

use super::answer::{instance, six_places};
use super::closing::{Closing, Kind};
use super::operation::{Operation, Revision};
use super::rules::{Policy, RULES};
use super::worksheet::Worksheet;
use crate::desks::Draw;
use crate::desks::drawn::{Handbook, Rulebook, Sheet, Terms};
use crate::task::{Files, Instance};

const HANDBOOK: Handbook = Handbook {
    names: &["conventions.txt", "house_style.txt", "notation.txt"],
    opening: "\
Each line of ${worksheet} defines a letter, which may be used above that line as well as below it. A letter \
has one value, an integer, wherever it is used. The lines use ordinary arithmetic but for these \
rules, in which x, y and z stand for any numbers and |x| is x without its sign:",
    site_kind: "office",
    sites: &["Bergen", "Delft", "Leeds", "Nantes", "Padua", "Tartu"],
};

pub fn draw(draw: &mut Draw) -> Option<Instance> {
    let rulebook = Rulebook::draw(draw, RULES)?;
    let policy = rulebook.policy();
    let wrong = Vec::from_iter(rulebook.wrong_policies().into_iter().map(|(_, policy)| policy));
    let worksheet = Worksheet::draw(&mut draw.stream, draw.knobs.rows, &policy, &wrong)?;
    let values = worksheet.values(&policy);
    let kind = draw.steady_stream("question").pick(&[Kind::Sum, Kind::Equation, Kind::System]);
    let closing = Closing::draw(&mut draw.stream, kind, &values)?;

    let (mut terms, mut files) = (Terms::default(), Files::new());
    let name =
        terms.draw(&mut draw.stream, "worksheet", &["worksheet.txt", "definitions.txt", "letters.txt"]);
    files.insert(name.into(), worksheet.text(&mut draw.stream, &policy));
    if policy.states(Operation::Constant) {
        Sheet::new("constants", &["constants", "factors", "register"])
            .column("symbol", &["symbol", "name", "constant"], |row: &Revision| format!("K{}", row.symbol))
            .column("revision", &["revision", "edition", "issue"], |row| row.number)
            .column("amount", &["value", "amount", "figure"], |row| row.value)
            .write(&worksheet.house.revisions, &mut draw.stream, &mut terms, &mut files);
    }
    terms.set("star_factor", worksheet.house.star_factor);
    terms.set("tilde_factor", worksheet.house.tilde_factor);
    terms.set("base", worksheet.house.base);
    HANDBOOK.write(&rulebook, draw, &mut terms, &mut files);
    rulebook.add_code(&mut terms);

    let question = terms.fill("${worksheet} defines some letters, by the rules of ${handbook}.\n")
        + &closing.text(&worksheet.names);
    let calculations = [worksheet.calculations(&policy, &mut terms), closing.calculations(&values)].concat();
    let instance =
        instance(&question, files, closing.answer(&values), &closing.mistakes(&values), &calculations)?;
    let solve = move |policy: &Policy| {
        format!(r#"{{"value":{}}}"#, six_places(closing.answer(&worksheet.values(policy))))
    };
    Some(instance.with_rules(rulebook, solve))
}

//! The levels whose rules are drawn: a shop's billing module, which must follow the shop's specification.
//!
//! A policy gives both a Python module and a Rust twin. The given module is that of a policy with several
//! mistakes, and an instance is kept only if its hidden calls tell every wrong policy from the right one.

mod calls;
mod grader;
mod rules;
mod shop;
mod source;
#[cfg(test)]
mod tests;
mod twin;

use super::case::{Case, Example};
use super::python::FORMAT;
use super::{decoys, python, worked};
use crate::desks::Draw;
use crate::desks::drawn::{Handbook, Rulebook, Sheet, Terms};
use crate::task::{Decoy, Files, Instance, Stream};
use calls::{Call, FUNCTIONS};
use grader::BillingGrader;
use rules::{Policy, RULES};
use shop::{Item, Shop};
use source::Bug;

const HANDBOOK: Handbook = Handbook {
    names: &["billing_spec.txt", "pricing_rules.txt", "specification.txt"],
    opening: include_str!("specification.txt"),
    site_kind: "shop",
    sites: &["Bonn", "Lyon", "Oslo", "Pisa", "Riga", "York"],
};

const PAGE_CHARS: usize = 8000;
/// An example is the shortest call that suits, among so many of each function.
const EXAMPLE_CANDIDATES: usize = 60;

pub fn draw(draw: &mut Draw) -> Option<Instance> {
    let rulebook = Rulebook::draw_such_that(draw, RULES, Policy::is_coherent)?;
    let policy = rulebook.policy();
    let mut steady = draw.steady_stream("question");
    let unwritten = steady.chance(0.5).then(|| steady.pick(&FUNCTIONS));
    let shop = Shop::draw(&mut draw.stream);
    let bugs = source::draw_bugs(&mut draw.stream, &policy, draw.knobs.rows);
    let (asserted, unasserted) = bugs.split_at(bugs.len().div_ceil(2));
    let broken = source::with_stale_rates(&source::with_bugs(&policy, &bugs));
    let half_repaired = source::with_bugs(&policy, unasserted);

    let (mut terms, mut files) = (Terms::default(), Files::new());
    let names = FUNCTIONS.map(|function| draw.stream.pick(function.names()));
    let examples = draw_examples(&mut draw.stream, &shop, &policy, asserted, unasserted, &names)?;
    let grader = BillingGrader { shop: shop.clone(), policy, broken, names, hidden: draw.hidden.fork() };
    let mut wrong = Vec::from_iter(rulebook.wrong_policies().into_iter().map(|(_, policy)| policy));
    wrong.extend([broken, half_repaired]);
    if !grader.exposes(&wrong, &examples) {
        return None;
    }

    Sheet::new("items", &["items", "catalogue", "articles"])
        .column("item", &["item", "article", "product"], |item: &Item| item.name)
        .column("tax_rate", &["tax_rate", "vat", "tax_percent"], |item| item.tax_rate)
        .column("unit_grams", &["unit_grams", "weight_g", "net_grams"], |item| item.grams)
        .write(&shop.items, &mut draw.stream, &mut terms, &mut files);
    shop.set_terms(&mut terms);
    for (function, name) in FUNCTIONS.iter().zip(names) {
        terms.set(function.term(), name);
    }
    HANDBOOK.write(&rulebook, draw, &mut terms, &mut files);

    let mut given = source::module(&broken, &shop, &terms);
    let mut briefing = "utils.py breaks several rules of its specification, ${handbook}".to_owned();
    if let Some(function) = unwritten {
        given = source::without_body(&given, names[function as usize]);
        briefing += ", and one of its functions is still to be written";
    }
    let instruction = terms.fill(&format!(
        "{briefing}. test_utils.py has failing assertions for only some of the faults. Every function \
         will be checked against the specification on hidden inputs, with no other file beside it. {FORMAT}"
    ));
    let mut decoys = decoys::without_repair(&given, &examples);
    decoys.push(Decoy::new("fixed only what the tests show", source::module(&half_repaired, &shop, &terms)));
    files.insert("utils.py".into(), given);
    files.insert("test_utils.py".into(), python::test_file(&examples));

    let reference = source::module(&policy, &shop, &terms);
    let worked = worked::repair(&files, &reference, PAGE_CHARS);
    let instance = Instance::program(instruction, files, grader, reference, decoys).worked_by(worked);
    Some(instance.with_rules(rulebook, move |policy| source::module(policy, &shop, &terms)))
}

/// For each of `asserted`, a short call that fails until that bug is mended, and that passes in spite of
/// `unasserted` once all else is.
fn draw_examples(
    stream: &mut Stream,
    shop: &Shop,
    policy: &Policy,
    asserted: &[Bug],
    unasserted: &[Bug],
    names: &[&'static str],
) -> Option<Vec<Example>> {
    let broken = source::with_stale_rates(&source::with_bugs(policy, &[asserted, unasserted].concat()));
    let half_repaired = source::with_bugs(policy, unasserted);
    let mut candidates = Call::draw_each(stream, shop, EXAMPLE_CANDIDATES);
    candidates.sort_by_key(|call| call.lines.len());
    let mut examples: Vec<Example> = Vec::new();
    for &bug in asserted {
        let with_bug = source::with_bugs(policy, &[&[bug], unasserted].concat());
        let suits = |call: &Call| {
            let is_right = |other: &Policy| call.result(shop, other) == call.result(shop, policy);
            !is_right(&with_bug) && !is_right(&broken) && is_right(&half_repaired)
        };
        let call = candidates.remove(candidates.iter().position(suits)?);
        let case = Case { arguments: call.arguments(shop), outcome: call.outcome(shop, policy) };
        examples.push((names[call.function as usize], case));
    }
    Some(examples)
}

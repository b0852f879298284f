//! The Python module that follows a policy, and the mistakes that make the given one.

use super::rules::{Policy, RULES};
use super::shop::{Item, Shop};
use crate::desks::drawn::{Rule, Terms, Variant};
use crate::task::Stream;

const TEMPLATE: &str = include_str!("module.py.in");

type Effect = fn(&mut Policy);

/// A mistake in the rule at `place` in the table.
#[derive(Clone, Copy)]
pub struct Bug {
    place: usize,
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Kind {
    LeftOut,
    OtherVariant(Effect),
    Misread(Effect),
}

/// The variant of `rule` that `policy` follows, which is the one whose effect it has already.
fn variant_of(rule: &'static Rule<Policy>, policy: &Policy) -> Option<&'static Variant<Policy>> {
    rule.variants.iter().find(|variant| changed(policy, variant.effect) == *policy)
}

fn changed(policy: &Policy, effect: Effect) -> Policy {
    let mut policy = *policy;
    effect(&mut policy);
    policy
}

/// A bug in each of `count` rules. None is a variant that is held out, whose code a train seed must not show.
pub fn draw_bugs(stream: &mut Stream, policy: &Policy, count: usize) -> Vec<Bug> {
    // Stale rates are no bug to draw, as every given module has them.
    let policy = &with_stale_rates(policy);
    let mut bugs = Vec::new();
    for (place, rule) in RULES.iter().enumerate().filter(|(_, rule)| variant_of(rule, policy).is_some()) {
        let matters = |effect: &Effect| changed(policy, *effect) != *policy;
        let variants =
            rule.variants.iter().filter(|variant| !variant.is_held_out).map(|variant| variant.effect);
        let mut kinds = Vec::from_iter(variants.filter(matters).map(Kind::OtherVariant));
        kinds.extend(rule.misreadings.iter().map(|&(_, effect)| effect).filter(matters).map(Kind::Misread));
        kinds.extend(rule.left_out.map(|_| Kind::LeftOut));
        bugs.push(Bug { place, kind: stream.pick(&kinds) });
    }
    stream.sample(&bugs, count)
}

/// Without them, a module could be repaired without a look at the table of items.
pub fn with_stale_rates(policy: &Policy) -> Policy {
    Policy { has_stale_rate: true, ..*policy }
}

pub fn with_bugs(policy: &Policy, bugs: &[Bug]) -> Policy {
    let mut broken = Policy::default();
    for (place, rule) in RULES.iter().enumerate() {
        let Some(stated) = variant_of(rule, policy) else { continue };
        match bugs.iter().find(|bug| bug.place == place).map(|bug| bug.kind) {
            None => (stated.effect)(&mut broken),
            Some(Kind::LeftOut) => {}
            Some(Kind::OtherVariant(effect)) => effect(&mut broken),
            Some(Kind::Misread(effect)) => {
                (stated.effect)(&mut broken);
                effect(&mut broken);
            }
        }
    }
    broken
}

/// `terms` has the shop's constants and the functions' names.
pub fn module(policy: &Policy, shop: &Shop, terms: &Terms) -> String {
    let mut terms = terms.clone();
    for rule in RULES {
        terms.set_passage(rule.name, variant_of(rule, policy).map_or("", |variant| variant.code));
    }
    for (name, is_misread, right, misread) in [
        ("reaches_bulk", policy.bulk_is_strict, ">=", ">"),
        ("bulk_count", policy.bulk_counts_quantity, "units", "quantity"),
        ("misses_minimum", policy.minimum_is_strict, "<", "<="),
        ("reaches_free", policy.free_is_strict, ">=", ">"),
        ("within_grace", policy.grace_is_strict, "<=", "<"),
        ("weighed", policy.weighs_raw_lines, "cleaned", "lines"),
        ("taxed", policy.taxes_raw_lines, "cleaned", "lines"),
    ] {
        terms.set_passage(name, if is_misread { misread } else { right });
    }
    let table = |number: &dyn Fn(&Item) -> i64| {
        Vec::from_iter(shop.items.iter().map(|item| format!("{:?}: {}", item.name, number(item)))).join(", ")
    };
    terms.set("rate_table", table(&|item| policy.tax_rate(item)));
    terms.set("gram_table", table(&|item| item.grams));
    terms.fill(TEMPLATE)
}

/// `module`, with the function `name` left to be written.
pub fn without_body(module: &str, name: &str) -> String {
    let opening = format!("def {name}(");
    let emptied = |block: &str| match block.split_once('\n') {
        Some((signature, _)) if block.starts_with(&opening) => {
            format!("{signature}\n    raise NotImplementedError")
        }
        _ => block.trim_end().to_owned(),
    };
    Vec::from_iter(module.split("\n\n\n").map(emptied)).join("\n\n\n") + "\n"
}

//! Chemical formulas and equations, read from their usual spelling.

use std::collections::{BTreeMap, BTreeSet};

use crate::task::Stream;

/// Standard atomic weights in g/mol, abridged.
#[rustfmt::skip]
const ATOMIC_MASSES: &[(&str, f64)] = &[
    ("H", 1.008), ("B", 10.81), ("C", 12.011), ("N", 14.007), ("O", 15.999), ("F", 18.998), ("Na", 22.99),
    ("Mg", 24.305), ("Al", 26.982), ("Si", 28.085), ("P", 30.974), ("S", 32.06), ("Cl", 35.45), ("K", 39.098),
    ("Ca", 40.078), ("Ti", 47.867), ("Cr", 51.996), ("Mn", 54.938), ("Fe", 55.845), ("Co", 58.933),
    ("Ni", 58.693), ("Cu", 63.546), ("Zn", 65.38), ("Y", 88.906), ("Ag", 107.87), ("Sb", 121.76),
    ("I", 126.9), ("Ba", 137.33), ("La", 138.91), ("Ce", 140.12), ("W", 183.84), ("Pb", 207.2),
    ("Bi", 208.98),
];

/// Counts by element.
pub type Atoms<'a> = BTreeMap<&'a str, u32>;

pub fn atomic_mass(element: &str) -> f64 {
    let entry = ATOMIC_MASSES.iter().find(|(symbol, _)| *symbol == element);
    entry.expect("the listed reactions use only listed elements").1
}

pub fn molar_mass(formula: &str) -> f64 {
    atoms(formula).iter().map(|(element, &count)| atomic_mass(element) * f64::from(count)).sum()
}

/// Reads a formula such as `Al2(SO4)3.18H2O`. Parentheses may not nest.
pub fn atoms(formula: &str) -> Atoms<'_> {
    let mut atoms = Atoms::new();
    for part in formula.split('.') {
        let (multiple, mut rest) = leading_count(part);
        while !rest.is_empty() {
            let (unit, after) = match rest.strip_prefix('(').and_then(|inner| inner.split_once(')')) {
                Some((group, after)) => (self::atoms(group), after),
                None => {
                    let after = rest[1..].trim_start_matches(char::is_lowercase);
                    (Atoms::from([(&rest[..rest.len() - after.len()], 1)]), after)
                }
            };
            let (count, after) = leading_count(after);
            for (element, each) in unit {
                *atoms.entry(element).or_default() += multiple * count * each;
            }
            rest = after;
        }
    }
    atoms
}

/// The number that `text` starts with, or 1, and what follows it.
fn leading_count(text: &str) -> (u32, &str) {
    let rest = text.trim_start_matches(|letter: char| letter.is_ascii_digit());
    (text[..text.len() - rest.len()].parse().unwrap_or(1), rest)
}

pub fn elements_of<'a>(equations: impl IntoIterator<Item = &'a Equation>) -> BTreeSet<&'static str> {
    let terms = equations.into_iter().flat_map(Equation::terms);
    terms.flat_map(|term| atoms(term.supplied_as).into_keys()).collect()
}

#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Grams,
    Milligrams,
    Millimoles,
}

impl Unit {
    pub fn name(self) -> &'static str {
        match self {
            Self::Grams => "g",
            Self::Milligrams => "mg",
            Self::Millimoles => "mmol",
        }
    }
}

#[derive(Clone, Copy)]
pub struct Term {
    pub coefficient: u32,
    /// The formula of what is weighed out, with any water of hydration.
    pub supplied_as: &'static str,
}

impl Term {
    pub fn species(self) -> &'static str {
        self.supplied_as.split_once('.').map_or(self.supplied_as, |(species, _)| species)
    }
}

#[derive(Clone)]
pub struct Equation {
    pub reactants: Vec<Term>,
    pub products: Vec<Term>,
}

impl Equation {
    pub fn parse(text: &'static str) -> Self {
        let term = |text| {
            let (coefficient, formula) = leading_count(text);
            Term { coefficient, supplied_as: formula.trim() }
        };
        let (left, right) = text.split_once(" -> ").expect("every listed reaction has an arrow");
        let [reactants, products] = [left, right].map(|side| side.split(" + ").map(term).collect());
        Self { reactants, products }
    }

    pub fn terms(&self) -> impl Iterator<Item = Term> {
        self.reactants.iter().chain(&self.products).copied()
    }

    /// For showing, so that a term's place does not tell which one is wanted.
    pub fn shuffled(&self, stream: &mut Stream) -> Self {
        let [reactants, products] =
            [&self.reactants, &self.products].map(|side| stream.sample(side, side.len()));
        Self { reactants, products }
    }

    /// Water of hydration takes no part, and is left out.
    pub fn text(&self, with_coefficients: bool) -> String {
        let term = |term: &Term| match term.coefficient {
            2.. if with_coefficients => format!("{} {}", term.coefficient, term.species()),
            _ => term.species().to_owned(),
        };
        let side = |terms: &[Term]| Vec::from_iter(terms.iter().map(term)).join(" + ");
        format!("{} -> {}\n", side(&self.reactants), side(&self.products))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_multiply_groups_and_water() {
        assert_eq!(atoms("Al2(SO4)3.18H2O"), Atoms::from([("Al", 2), ("S", 3), ("O", 30), ("H", 36)]));
        assert_eq!(atoms("CO(NH2)2"), Atoms::from([("C", 1), ("O", 1), ("N", 2), ("H", 4)]));
        assert!((molar_mass("CuSO4.5H2O") - 249.677).abs() < 1e-9);
    }

    #[test]
    fn an_equation_is_shown_without_water_of_hydration() {
        let equation = Equation::parse("CuSO4.5H2O + 2 NaOH -> Cu(OH)2 + Na2SO4");
        assert_eq!(equation.text(true), "CuSO4 + 2 NaOH -> Cu(OH)2 + Na2SO4\n");
        assert_eq!(equation.text(false), "CuSO4 + NaOH -> Cu(OH)2 + Na2SO4\n");
    }
}

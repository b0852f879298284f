//! Real reactions, balanced. The first product is the one wanted.
//!
//! A route's first step has reactants with unequal coefficients, and unequal masses for the same extent, so
//! that neither the fewest moles nor the least mass finds the limiting one.

/// One or two steps. A second begins with the first's product, and does not turn it over mole for mole.
pub type Route = &'static [&'static str];

pub const PLAIN: &[Route] = &[
    &["2 Al + 3 Cl2 -> 2 AlCl3"],
    &["N2 + 3 H2 -> 2 NH3"],
    &["Fe2O3 + 3 CO -> 2 Fe + 3 CO2"],
    &["Cr2O3 + 2 Al -> 2 Cr + Al2O3"],
    &["TiCl4 + 2 Mg -> Ti + 2 MgCl2"],
    &["WO3 + 3 H2 -> W + 3 H2O"],
    &["P4 + 6 Cl2 -> 4 PCl3"],
    &["2 AgNO3 + K2CrO4 -> Ag2CrO4 + 2 KNO3"],
    &["SiO2 + 3 C -> SiC + 2 CO"],
    &["2 ZnS + 3 O2 -> 2 ZnO + 2 SO2"],
    &["CO + 2 H2 -> CH3OH"],
    &["3 Mg + N2 -> Mg3N2"],
    &["CaCO3 + 2 HCl -> CaCl2 + H2O + CO2"],
    &["C6H5NO2 + 3 H2 -> C6H5NH2 + 2 H2O"],
    &["TiO2 + 2 Cl2 + 2 C -> TiCl4 + 2 CO"],
    &["2 Sb + 3 I2 -> 2 SbI3"],
];

pub const PARENTHESISED: &[Route] = &[
    &["Pb(NO3)2 + 2 NaCl -> PbCl2 + 2 NaNO3"],
    &["3 Ca(NO3)2 + 2 Na3PO4 -> Ca3(PO4)2 + 6 NaNO3"],
    &["Al2(SO4)3 + 3 BaCl2 -> 3 BaSO4 + 2 AlCl3"],
    &["2 Al + 3 H2SO4 -> Al2(SO4)3 + 3 H2"],
    &["FeCl3 + 3 NaOH -> Fe(OH)3 + 3 NaCl"],
    &["3 Cu + 8 HNO3 -> 3 Cu(NO3)2 + 2 NO + 4 H2O"],
    &["2 NH3 + CO2 -> CO(NH2)2 + H2O"],
    &["2 NH3 + H2SO4 -> (NH4)2SO4"],
    &["Zn + 2 AgNO3 -> Zn(NO3)2 + 2 Ag"],
    &["2 Ca3(PO4)2 + 6 SiO2 + 10 C -> P4 + 6 CaSiO3 + 10 CO"],
    &["Al4C3 + 12 H2O -> 4 Al(OH)3 + 3 CH4"],
    &["Ni + 4 CO -> Ni(CO)4"],
    &["Fe2O3 + 3 H2SO4 -> Fe2(SO4)3 + 3 H2O"],
    &["2 Bi(NO3)3 + 3 Na2S -> Bi2S3 + 6 NaNO3"],
    &["B2O3 + 6 CH3OH -> 2 B(OCH3)3 + 3 H2O"],
];

/// Water of hydration is no part of the balance.
pub const HYDRATED: &[Route] = &[
    &["CuSO4.5H2O + 2 NaOH -> Cu(OH)2 + Na2SO4", "3 Cu(OH)2 + 2 H3PO4 -> Cu3(PO4)2 + 6 H2O"],
    &["Fe(NO3)3.9H2O + 3 NaOH -> Fe(OH)3 + 3 NaNO3", "2 Fe(OH)3 -> Fe2O3 + 3 H2O"],
    &["Al2(SO4)3.18H2O + 6 NaOH -> 2 Al(OH)3 + 3 Na2SO4", "2 Al(OH)3 -> Al2O3 + 3 H2O"],
    &["Cr(NO3)3.9H2O + 3 KOH -> Cr(OH)3 + 3 KNO3", "2 Cr(OH)3 -> Cr2O3 + 3 H2O"],
    &["Co(NO3)2.6H2O + 2 NaOH -> Co(OH)2 + 2 NaNO3", "6 Co(OH)2 + O2 -> 2 Co3O4 + 6 H2O"],
    &["Mn(NO3)2.4H2O + 2 KOH -> Mn(OH)2 + 2 KNO3", "6 Mn(OH)2 + O2 -> 2 Mn3O4 + 6 H2O"],
    &["La(NO3)3.6H2O + 3 NaOH -> La(OH)3 + 3 NaNO3", "2 La(OH)3 -> La2O3 + 3 H2O"],
    &["NiCl2.6H2O + 2 KOH -> Ni(OH)2 + 2 KCl", "3 Ni(OH)2 + 2 H3PO4 -> Ni3(PO4)2 + 6 H2O"],
    &["3 CaCl2.2H2O + 2 Na3PO4.12H2O -> Ca3(PO4)2 + 6 NaCl", "Ca3(PO4)2 + 4 H3PO4 -> 3 Ca(H2PO4)2"],
    &["2 Ce(NO3)3.6H2O + 3 H2C2O4.2H2O -> Ce2(C2O4)3 + 6 HNO3", "Ce2(C2O4)3 + 2 O2 -> 2 CeO2 + 6 CO2"],
    &["2 Bi(NO3)3.5H2O + 3 Na2S.9H2O -> Bi2S3 + 6 NaNO3", "Bi2S3 + 3 Fe -> 2 Bi + 3 FeS"],
    &["Zn(CH3COO)2.2H2O + 2 NaOH -> Zn(OH)2 + 2 CH3COONa", "3 Zn(OH)2 + 2 H3PO4 -> Zn3(PO4)2 + 6 H2O"],
    &["2 Y(NO3)3.6H2O + 3 Na2CO3 -> Y2(CO3)3 + 6 NaNO3", "Y2(CO3)3 + 6 HF -> 2 YF3 + 3 CO2 + 3 H2O"],
];

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::super::chemistry::{Atoms, Equation, Term, atoms, molar_mass};
    use super::*;

    fn equations() -> impl Iterator<Item = Equation> {
        [PLAIN, PARENTHESISED, HYDRATED].concat().concat().into_iter().map(Equation::parse)
    }

    fn total(terms: &[Term]) -> Atoms<'static> {
        let mut total = Atoms::new();
        for term in terms {
            for (element, count) in atoms(term.species()) {
                *total.entry(element).or_default() += term.coefficient * count;
            }
        }
        total
    }

    /// By elimination in whole numbers.
    fn rank(mut rows: Vec<Vec<i128>>) -> usize {
        let Some(pivot) = rows.pop() else { return 0 };
        let Some(column) = pivot.iter().position(|&value| value != 0) else { return rank(rows) };
        let reduce = |row: &Vec<i128>| {
            row.iter().zip(&pivot).map(|(a, b)| a * pivot[column] - b * row[column]).collect()
        };
        1 + rank(rows.iter().map(reduce).collect())
    }

    #[test]
    fn every_equation_balances_and_in_only_one_way() {
        for equation in equations() {
            let elements = total(&equation.reactants);
            assert_eq!(elements, total(&equation.products), "{}", equation.text(true));
            let count =
                |term: Term, element| atoms(term.species()).get(element).map_or(0, |&count| count.into());
            let rows =
                elements.keys().map(|element| equation.terms().map(|term| count(term, element)).collect());
            assert_eq!(rank(rows.collect()), equation.terms().count() - 1, "{}", equation.text(true));
        }
    }

    #[test]
    fn species_have_masses_and_differ_by_more_than_case() {
        for equation in equations() {
            assert!(equation.terms().all(|term| molar_mass(term.supplied_as) > 2.0));
            let names = BTreeSet::from_iter(equation.terms().map(|term| term.species().to_lowercase()));
            assert_eq!(names.len(), equation.terms().count());
        }
    }

    #[test]
    fn two_steps_share_only_the_intermediate() {
        for route in HYDRATED {
            let (first, second) = (Equation::parse(route[0]), Equation::parse(route[1]));
            let in_first = |species: &&str| first.terms().any(|term| term.species() == *species);
            let shared = Vec::from_iter(second.terms().map(Term::species).filter(in_first));
            assert_eq!(shared, [first.products[0].species()]);
            assert_eq!(shared, [second.reactants[0].species()]);
            assert_ne!(second.reactants[0].coefficient, second.products[0].coefficient);
        }
    }
}

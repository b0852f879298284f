//! The levels whose rules are fixed: a few batches of one synthesis, with a row of results for each.

use super::chemistry::{Equation, Term, Unit, atomic_mass, atoms, elements_of, molar_mass};
use super::reactions::{HYDRATED, PARENTHESISED, PLAIN, Route};
use crate::desks::Draw;
use crate::desks::drawn::Terms;
use crate::desks::table::csv_text;
use crate::graders::{Field, OutputFile, Tolerance};
use crate::task::{Decoy, Files, Instance, Stream};

/// Five significant digits are within this, and what rounded atomic masses give is not.
const TOLERANCE: Tolerance = Tolerance::Relative(1e-4);
/// The other reactants' excess: over 10% after rounding, and under any ratio of two unequal coefficients.
const EXCESS: std::ops::RangeInclusive<f64> = 1.12..=1.4;

const BALANCED: &str = "reaction.txt has a balanced equation, masses.csv (element,mass) the atomic masses. \
    batches.csv (batch,species,amount,unit,purity) lists each batch's reactants and the one product \
    isolated, all in grams and pure.";
const UNBALANCED: &str = "reaction.txt has an unbalanced equation, masses.csv (element,mass) the atomic \
    masses. batches.csv (batch,species,amount,unit,purity) lists each batch's reactants and the one \
    product isolated. Units are g, mg or mmol; every row's true amount is amount * purity.";
const TWO_STEPS: &str = "reaction.txt has a synthesis in two unbalanced steps, masses.csv (element,mass) the \
    atomic masses. batches.csv (batch,species,amount,unit,purity,supplied_as) lists each batch's step \
    1 reactants and the final product isolated. Follow README.txt.";
const OUTPUT: &str = "Write yields.csv, a row per batch, with exactly the columns batch, limiting (the \
    limiting reactant, as in the species column), theoretical_g (of the isolated product) and yield_pct (100 \
    * its true grams / theoretical_g). Keep at least 5 significant digits.";

const MOLES_IN_ANY_UNIT: &str = r#"mass = molar_mass(row["${form}"])
per_mole = {"g": mass, "mg": 1000 * mass, "mmol": 1000}[row["unit"]]
return float(row["amount"]) * float(row["purity"]) / per_mole"#;
const THROUGH_TWO_STEPS: &str = r#"carried = extent * steps[0]["${intermediate}"] * ${first_yield} / 100
theoretical = carried / steps[1]["${intermediate}"] * steps[1][product]"#;

/// A row of the table, already rounded as that shows it.
#[derive(Clone, Copy)]
struct Portion {
    term: Term,
    amount: f64,
    unit: Unit,
    purity: f64,
}

impl Portion {
    fn draw(stream: &mut Stream, level: u8, term: Term, moles: f64, units: &[Unit]) -> Self {
        let (unit, purity) = match level {
            1 => (Unit::Grams, 1.0),
            _ => (stream.pick(units), f64::from(stream.range(850..=995)) / 1e3),
        };
        let one_unit = Self { term, amount: 1.0, unit, purity };
        let scale = if unit == Unit::Milligrams { 10.0 } else { 1e3 };
        Self { amount: (moles / one_unit.moles(None) * scale).round() / scale, ..one_unit }
    }

    /// As weighed, impurities and all.
    fn grams(&self, slip: Option<Slip>) -> f64 {
        match (self.unit, slip) {
            (Unit::Grams, _) | (Unit::Milligrams, Some(Slip::MilligramsAsGrams)) => self.amount,
            (Unit::Milligrams, _) | (Unit::Millimoles, Some(Slip::MillimolesAsMilligrams)) => {
                self.amount / 1e3
            }
            (Unit::Millimoles, _) => self.amount / 1e3 * self.molar_mass(slip),
        }
    }

    fn molar_mass(&self, slip: Option<Slip>) -> f64 {
        let (species, supplied_as) = (self.term.species(), self.term.supplied_as);
        match slip {
            Some(Slip::NoWater) => molar_mass(species),
            Some(Slip::OneWater) if species != supplied_as => molar_mass(species) + molar_mass("H2O"),
            Some(Slip::WholeMasses) => {
                let parts = atoms(supplied_as).into_iter();
                parts.map(|(element, count)| atomic_mass(element).round() * f64::from(count)).sum()
            }
            _ => molar_mass(supplied_as),
        }
    }

    fn moles(&self, slip: Option<Slip>) -> f64 {
        let purity = match slip {
            Some(Slip::NoPurity | Slip::PureReactants) => 1.0,
            Some(Slip::PureMillimoles) if self.unit == Unit::Millimoles => 1.0,
            Some(Slip::DividedByPurity) => 1.0 / self.purity,
            _ => self.purity,
        };
        self.grams(slip) * purity / self.molar_mass(slip)
    }
}

struct Batch {
    reactants: Vec<Portion>,
    product: Portion,
}

/// A wrong method.
#[derive(Clone, Copy, PartialEq)]
enum Slip {
    LeastMass,
    FewestMoles,
    NoCoefficients,
    TheoreticalMoles,
    YieldAsFraction,
    WholeMasses,
    NoPurity,
    PureProduct,
    PureReactants,
    PureMillimoles,
    DividedByPurity,
    MilligramsAsGrams,
    MillimolesAsMilligrams,
    NoWater,
    NoStepYield,
    SecondStepOneToOne,
    OneWater,
    NamedHydrate,
    StepYieldTwice,
    MassOfIntermediate,
}

impl Slip {
    /// Each with its name and the level from which it applies.
    const ALL: [(Self, &str, u8); 20] = [
        (Self::LeastMass, "took the lightest reactant as limiting", 1),
        (Self::FewestMoles, "took the reactant with the fewest moles as limiting", 1),
        (Self::NoCoefficients, "took every coefficient as 1", 1),
        (Self::TheoreticalMoles, "gave the theoretical yield in moles", 1),
        (Self::YieldAsFraction, "gave the yield as a fraction", 1),
        (Self::WholeMasses, "rounded the atomic masses to whole numbers", 1),
        (Self::PureReactants, "ignored the reactants' purities", 2),
        (Self::PureMillimoles, "took amounts in mmol as pure", 2),
        (Self::DividedByPurity, "divided by the purities", 2),
        (Self::NoPurity, "ignored the purities", 2),
        (Self::PureProduct, "ignored the product's purity", 2),
        (Self::MilligramsAsGrams, "read mg as g", 2),
        (Self::MillimolesAsMilligrams, "read mmol as mg", 2),
        (Self::NoWater, "ignored the water of hydration", 3),
        (Self::NoStepYield, "ignored the first step's yield", 3),
        (Self::SecondStepOneToOne, "did not balance the second step", 3),
        (Self::OneWater, "counted one water in every hydrate", 3),
        (Self::NamedHydrate, "named the limiting reactant as it was supplied", 3),
        (Self::StepYieldTwice, "applied the first step's yield to both steps", 3),
        (Self::MassOfIntermediate, "gave the theoretical mass of the intermediate", 3),
    ];
}

struct Synthesis {
    steps: Vec<Equation>,
    /// 100 when there is only one step.
    first_yield_pct: u8,
}

impl Synthesis {
    fn new(route: Route, first_yield_pct: u8) -> Self {
        Self { steps: route.iter().copied().map(Equation::parse).collect(), first_yield_pct }
    }

    /// The moles of final product from one mole of the first step's equation.
    fn product_per_extent(&self, slip: Option<Slip>) -> f64 {
        let first_yield = match (slip, f64::from(self.first_yield_pct) / 100.0) {
            (Some(Slip::NoStepYield), _) => 1.0,
            (Some(Slip::StepYieldTwice), share) => share * share,
            (_, share) => share,
        };
        let second = self.steps.get(1).filter(|_| slip != Some(Slip::SecondStepOneToOne));
        let carried = second
            .map_or(1.0, |step| coefficient(step.products[0], slip) / coefficient(step.reactants[0], slip));
        coefficient(self.steps[0].products[0], slip) * first_yield * carried
    }

    fn draw_batch(&self, stream: &mut Stream, level: u8, limiting: usize) -> Batch {
        let extent = stream.range(if level == 1 { 0.05..=0.5 } else { 0.005..=0.04 });
        let reactant = |(index, &term): (usize, &Term)| {
            let excess = if index == limiting { 1.0 } else { stream.range(EXCESS) };
            let units = [Unit::Grams, Unit::Milligrams, Unit::Millimoles];
            Portion::draw(stream, level, term, extent * excess * coefficient(term, None), &units)
        };
        let reactants = Vec::from_iter(self.steps[0].reactants.iter().enumerate().map(reactant));
        let isolated = extent * self.product_per_extent(None) * stream.range(0.56..=0.94);
        let product = self.steps[self.steps.len() - 1].products[0];
        Batch {
            reactants,
            product: Portion::draw(stream, level, product, isolated, &[Unit::Grams, Unit::Milligrams]),
        }
    }

    /// A batch's limiting reactant, theoretical mass and yield, by the right method or with a slip.
    fn result_cells(&self, Batch { reactants, product }: &Batch, slip: Option<Slip>) -> Option<String> {
        let extent = |portion: &Portion| portion.moles(slip) / coefficient(portion.term, slip);
        let supply = |portion: &Portion| match slip {
            Some(Slip::LeastMass) => portion.grams(slip),
            Some(Slip::FewestMoles) => portion.moles(slip),
            _ => extent(portion),
        };
        let limiting = reactants.iter().min_by(|left, right| supply(left).total_cmp(&supply(right)))?;
        let theoretical = extent(limiting) * self.product_per_extent(slip);
        let isolated = product.moles(match slip {
            Some(Slip::PureProduct) => Some(Slip::NoPurity),
            Some(Slip::PureReactants) => None,
            _ => slip,
        });
        let grams = match slip {
            Some(Slip::TheoreticalMoles) => theoretical,
            Some(Slip::MassOfIntermediate) => {
                let intermediate = self.steps[0].products[0];
                let moles = extent(limiting) * self.product_per_extent(Some(Slip::SecondStepOneToOne));
                moles * molar_mass(intermediate.species())
            }
            _ => theoretical * product.molar_mass(slip),
        };
        let percent = isolated / theoretical * if slip == Some(Slip::YieldAsFraction) { 1.0 } else { 100.0 };
        let name = if slip == Some(Slip::NamedHydrate) {
            limiting.term.supplied_as
        } else {
            limiting.term.species()
        };
        Some(format!("{name},{grams:.6},{percent:.4}"))
    }

    fn yields_csv(&self, batches: &[Batch], slip: Option<Slip>) -> Option<String> {
        let row = |(number, batch)| Some(format!("B{number},{}", self.result_cells(batch, slip)?));
        let rows: Vec<_> = (1..).zip(batches).map(row).collect::<Option<_>>()?;
        Some(csv_text("batch,limiting,theoretical_g,yield_pct", rows))
    }

    fn masses_csv(&self) -> String {
        let elements = elements_of(&self.steps);
        csv_text("element,mass", elements.iter().map(|element| format!("{element},{}", atomic_mass(element))))
    }

    fn readme(&self) -> String {
        format!(
            "Line 1 of reaction.txt is step 1 and line 2 is step 2. Balance each.\n\
             Units are g, mg or mmol. Every row's true amount is `amount` * `purity`, the product's too.\n\
             `amount` measures the `supplied_as` form. A dot adds water of hydration: one mole of \
             BaCl2.2H2O holds one mole of BaCl2 and two of H2O.\n\
             `limiting` is the limiting reactant of step 1.\n\
             Step 1 gives {}% of its theoretical yield of {}, and all of that goes into step 2. Any other \
             reactant of step 2 is in excess.\n\
             `theoretical_g` is the mass of final product if step 2 converts all that it receives.\n",
            self.first_yield_pct,
            self.steps[0].products[0].species()
        )
    }
}

fn coefficient(term: Term, slip: Option<Slip>) -> f64 {
    if slip == Some(Slip::NoCoefficients) { 1.0 } else { term.coefficient.into() }
}

pub fn draw(draw: &mut Draw) -> Option<Instance> {
    let (level, batch_count, stream) = (draw.level, draw.knobs.rows, &mut draw.stream);
    let (routes, first_yield_pct, inputs) = match level {
        1 => (PLAIN, 100, BALANCED),
        2 => (PARENTHESISED, 100, UNBALANCED),
        _ => (HYDRATED, stream.range(70..=95), TWO_STEPS),
    };
    let synthesis = Synthesis::new(stream.pick(routes), first_yield_pct);
    // Every reactant limits some batch.
    let reactant_count = synthesis.steps[0].reactants.len();
    let limiting = |batch| if batch < reactant_count { batch } else { stream.range(0..=reactant_count - 1) };
    let mut limiting = Vec::from_iter((0..batch_count).map(limiting));
    stream.shuffle(&mut limiting);
    let batches =
        Vec::from_iter(limiting.into_iter().map(|index| synthesis.draw_batch(stream, level, index)));

    let mut files = Files::from([
        (
            "reaction.txt".into(),
            synthesis.steps.iter().map(|step| step.shuffled(stream).text(level == 1)).collect(),
        ),
        ("masses.csv".into(), synthesis.masses_csv()),
        ("batches.csv".into(), batches_csv(&batches, level >= 3, stream)),
    ]);
    if level >= 3 {
        files.insert("README.txt".into(), synthesis.readme());
    }
    let slips = Slip::ALL.into_iter().filter(|&(.., from_level)| from_level <= level);
    let decoy = |(slip, name, _)| Some(Decoy::new(name, synthesis.yields_csv(&batches, Some(slip))?));
    let decoys = slips.map(decoy).collect::<Option<_>>()?;
    let values = vec![
        Field::text("limiting"),
        Field::number("theoretical_g", TOLERANCE),
        Field::percent("yield_pct", TOLERANCE),
    ];
    let file = OutputFile::table("yields.csv", vec![Field::text("batch")], values);
    let answer = synthesis.yields_csv(&batches, None)?;
    let instance = Instance::job(format!("{inputs} {OUTPUT}"), files, file, answer, decoys);
    Some(instance.worked_in_shell(include_str!("one_synthesis.py.in"), &code(level, &synthesis)))
}

/// The parts of the worked solution that differ by level.
fn code(level: u8, synthesis: &Synthesis) -> Terms {
    let mut terms = Terms::default();
    terms.set_passage("formulas", include_str!("formulas.py.in").trim_end());
    if level == 1 {
        terms.set_passage("numpy", "");
        terms.set_passage("coefficients", include_str!("coefficients.py.in").trim_end());
        terms.set_passage("moles", r#"return float(row["amount"]) / molar_mass(row["species"])"#);
    } else {
        terms.set_passage("numpy", "\nimport numpy as np");
        terms.set_passage("coefficients", include_str!("balancing.py.in").trim_end());
        terms.set_passage("moles", MOLES_IN_ANY_UNIT);
    }
    terms.set_passage("form", if level >= 3 { "supplied_as" } else { "species" });
    terms.set("first_yield", synthesis.first_yield_pct);
    terms.set("intermediate", synthesis.steps[0].products[0].species());
    terms.set_passage(
        "theoretical",
        if level >= 3 { THROUGH_TWO_STEPS } else { "theoretical = extent * steps[0][product]" },
    );
    terms
}

fn batches_csv(batches: &[Batch], with_hydrates: bool, stream: &mut Stream) -> String {
    let last_cell = |text: &str| if with_hydrates { format!(",{text}") } else { String::new() };
    let mut rows = Vec::new();
    for (number, batch) in (1..).zip(batches) {
        let mut portions = [&batch.reactants[..], &[batch.product]].concat();
        stream.shuffle(&mut portions);
        for Portion { term, amount, unit, purity } in portions {
            let unit = unit.name();
            rows.push(format!(
                "B{number},{},{amount},{unit},{purity}{}",
                term.species(),
                last_cell(term.supplied_as)
            ));
        }
    }
    csv_text(&format!("batch,species,amount,unit,purity{}", last_cell("supplied_as")), rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_product_has_no_fixed_place_in_a_batch() {
        let stream = &mut Stream::new("batches", 0, "");
        let synthesis = Synthesis::new(&["N2 + 3 H2 -> 2 NH3"], 100);
        let batches = Vec::from_iter((0..20).map(|_| synthesis.draw_batch(stream, 1, 0)));
        let text = batches_csv(&batches, false, stream);
        for place in 0..3 {
            assert!(text.lines().skip(1 + place).step_by(3).any(|line| line.contains("NH3")), "{place}");
        }
    }

    #[test]
    fn a_hydrate_limits_a_two_step_synthesis() {
        // 80 mmol of iron gives 60 of hydroxide and then 30 of oxide, at 159.687 g/mol.
        // The alkali would do for 90 mmol of iron.
        let route = &["FeCl3.6H2O + 3 NaOH -> Fe(OH)3 + 3 NaCl", "2 Fe(OH)3 -> Fe2O3 + 3 H2O"];
        let synthesis = Synthesis::new(route, 75);
        let (inputs, oxide) = (&synthesis.steps[0].reactants, synthesis.steps[1].products[0]);
        let batch = Batch {
            reactants: vec![
                Portion { term: inputs[0], amount: 27.0285, unit: Unit::Grams, purity: 0.8 },
                Portion { term: inputs[1], amount: 300.0, unit: Unit::Millimoles, purity: 0.9 },
            ],
            product: Portion { term: oxide, amount: 3193.74, unit: Unit::Milligrams, purity: 0.9 },
        };
        assert_eq!(synthesis.result_cells(&batch, None).unwrap(), "FeCl3,4.790610,60.0000");
        assert!(synthesis.result_cells(&batch, Some(Slip::NoWater)).unwrap().starts_with("NaOH,"));
    }
}

//! Draws a campaign: batches of several syntheses, what was weighed for each, and what each gave. What a rule
//! speaks of is common and comes at random places, so nothing marks it out.

use super::chemistry::{Equation, Term, Unit, molar_mass};
use super::reactions::HYDRATED;
use super::records::{BALANCES, Batch, Campaign, Crop, Lot, Synthesis, Weighing};
use super::rules::{Assay, Balances, Policy, Recovered, Residue, Reweighs, StepYield};
use super::yields::{moles_per_gram, theoretical};
use crate::task::Stream;

pub const OPERATORS: [&str; 5] = ["Amara", "Bruno", "Chen", "Dana", "Emeka"];
const LOTS_A_REACTANT: usize = 4;
/// Batches are run on the first days of a month.
const DAYS: i32 = 12;

impl Campaign {
    /// The data has only what the rules of `policy` explain.
    pub fn draw(stream: &mut Stream, batch_count: usize, policy: &Policy) -> Self {
        // A balance's error is about 1% in either unit.
        let error_scale = if policy.balances == Balances::PerMille { 1.0 } else { 10.0 };
        let mut campaign = Self {
            derated_pct: stream.range(80..=92),
            grace_days: stream.range(2..=3),
            sample: stream.range(2..=6),
            sample_mg: 50 * stream.range(4..=16),
            spec_pct: stream.range(89..=91),
            ceiling_pct: stream.range(70..=80),
            balance_errors: [(); BALANCES]
                .map(|()| f64::from(stream.pick(&[-1, 1]) * stream.range(4..=22)) / error_scale),
            syntheses: Vec::new(),
            batches: Vec::new(),
        };
        let mut lot_numbers = Vec::from_iter(100..=299);
        stream.shuffle(&mut lot_numbers);
        for (number, route) in (1..).zip(stream.sample(HYDRATED, (2 + batch_count / 100).min(5))) {
            let steps = [route[0], route[1]].map(Equation::parse);
            let mut lots = Vec::new();
            for (reactant, &term) in steps[0].reactants.iter().enumerate() {
                for (place, number) in lot_numbers.drain(..LOTS_A_REACTANT).enumerate() {
                    // One lot of each hydrate was bought anhydrous.
                    let term = if place == 0 { Term { supplied_as: term.species(), ..term } } else { term };
                    lots.push(Lot::draw(stream, number, reactant, term, policy));
                }
            }
            let step_yield = stream.range(70..=95);
            campaign.syntheses.push(Synthesis {
                name: format!("R{number}"),
                step_pct: if policy.step_yield == StepYield::Lost { 100 - step_yield } else { step_yield },
                intermediate_mass: molar_mass(steps[0].products[0].species()),
                product_mass: molar_mass(steps[1].products[0].species()),
                steps,
                lots,
            });
        }
        let first_number = stream.range(100..=600);
        for number in first_number..first_number + batch_count {
            let batch = campaign.draw_batch(stream, number, policy);
            campaign.batches.push(batch);
        }
        campaign
    }

    fn draw_batch(&self, stream: &mut Stream, number: usize, policy: &Policy) -> Batch {
        let synthesis = stream.range(0..=self.syntheses.len() - 1);
        let extent = stream.range(0.06..=0.3);
        let recovered_pct = if stream.chance(0.5) { stream.range(2.0..=14.0) } else { 0.0 };
        let recovered = if policy.recovered == Recovered::Millimoles {
            10.0 * extent * recovered_pct
        } else {
            recovered_pct
        };
        let mut batch = Batch {
            number,
            synthesis,
            operator: stream.pick(&OPERATORS),
            day: stream.range(0..=DAYS - 1),
            is_aborted: stream.chance(0.1),
            recovered: rounded(recovered, 10.0),
            weighings: draw_weighings(stream, &self.syntheses[synthesis], extent, policy),
            crops: Vec::new(),
        };
        let (_, theoretical_g) = theoretical(self, &batch, policy);
        let pure_g = theoretical_g * stream.range(0.55..=0.96);
        let shares = stream.pick::<&[f64]>(&[&[1.0], &[1.0], &[0.8, 0.2], &[0.7, 0.2, 0.1]]);
        for (number, share) in (1..).zip(shares) {
            let purity_pct = stream.range(88..=99);
            let grams = pure_g * share * stream.range(0.96..=1.04) * 100.0 / f64::from(purity_pct);
            let unit = stream.pick(&[Unit::Grams, Unit::Milligrams]);
            batch.crops.push(Crop { number, amount: amount_in(unit, grams, 1.0), unit, purity_pct });
        }
        batch
    }
}

impl Lot {
    fn draw(stream: &mut Stream, number: u32, reactant: usize, term: Term, policy: &Policy) -> Self {
        let (anhydrous_mass, supplied_mass) = (molar_mass(term.species()), molar_mass(term.supplied_as));
        let purity_pct = stream.range(85.0..=99.5);
        let assay_pct = match policy.assay {
            Assay::SuppliedForm | Assay::Ignored => purity_pct,
            Assay::Anhydrous => purity_pct * anhydrous_mass / supplied_mass,
            Assay::Impurity => 100.0 - purity_pct,
        };
        let expires_soon = stream.chance(0.3);
        Self {
            number,
            reactant,
            term,
            anhydrous_mass,
            supplied_mass,
            assay_pct: rounded(assay_pct, 10.0),
            moisture_pct: rounded(stream.range(1.0..=11.0), 10.0),
            expiry: stream.range(if expires_soon { 3..=DAYS - 2 } else { DAYS..=58 }),
        }
    }
}

fn draw_weighings(stream: &mut Stream, synthesis: &Synthesis, extent: f64, policy: &Policy) -> Vec<Weighing> {
    let reactants = &synthesis.steps[0].reactants;
    let scarce = stream.range(0..=reactants.len() - 1);
    let mut weighings = Vec::new();
    for (reactant, term) in reactants.iter().enumerate() {
        // A small excess lets the corrections decide which reactant limits.
        let excess = if reactant == scarce { 1.0 } else { stream.range(1.02..=1.35) };
        let own =
            Vec::from_iter((0..synthesis.lots.len()).filter(|&lot| synthesis.lots[lot].reactant == reactant));
        let split = stream.range(0.2..=0.8);
        let shares = if stream.chance(0.25) { &[split, 1.0 - split][..] } else { &[1.0] };
        for (lot, share) in stream.sample(&own, shares.len()).into_iter().zip(shares) {
            let moles = extent * excess * share * f64::from(term.coefficient);
            let grams = moles / moles_per_gram(&synthesis.lots[lot], policy);
            weighings.push(Weighing::draw(stream, synthesis, lot, grams, policy));
            if policy.reweighs != Reweighs::Added && stream.chance(0.25) {
                let again = grams * (1.0 + stream.pick(&[-1.0, 1.0]) * stream.range(0.03..=0.12));
                weighings.push(Weighing::draw(stream, synthesis, lot, again, policy));
            }
        }
    }
    weighings.sort_by_key(|weighing| weighing.position);
    weighings
}

impl Weighing {
    fn draw(stream: &mut Stream, synthesis: &Synthesis, lot: usize, grams: f64, policy: &Policy) -> Self {
        let unit = stream.pick(&[Unit::Grams, Unit::Grams, Unit::Milligrams, Unit::Millimoles]);
        let residue_pct = stream.range(0.2..=3.0);
        let residue =
            if policy.residue == Residue::Milligrams { 10.0 * grams * residue_pct } else { residue_pct };
        Self {
            lot,
            position: stream.range(0..=u32::MAX),
            amount: amount_in(unit, grams, synthesis.lots[lot].supplied_mass),
            unit,
            residue: rounded(residue, 10.0),
            balance: stream.range(0..=BALANCES - 1),
        }
    }
}

/// Rounded as the table shows it.
fn amount_in(unit: Unit, grams: f64, molar_mass: f64) -> f64 {
    match unit {
        Unit::Grams => rounded(grams, 1e3),
        Unit::Milligrams => rounded(1e3 * grams, 1.0),
        Unit::Millimoles => rounded(1e3 * grams / molar_mass, 100.0),
    }
}

/// To a whole number of parts, of which `parts` make 1.
fn rounded(value: f64, parts: f64) -> f64 {
    (value * parts).round() / parts
}

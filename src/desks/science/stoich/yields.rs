//! Applies a policy to a batch.

use super::chemistry::{Term, Unit};
use super::records::{Batch, Campaign, Lot, Weighing};
use super::rules::{
    Aborted, Assay, Balances, Ceiling, Crops, Expiry, Moisture, OffSpec, Policy, Pooling, Recovered, Residue,
    Retained, Reweighs, Slip, StepYield,
};

/// No first step has more.
const MAX_REACTANTS: usize = 3;
/// A wrong method can take off more than there is. It then keeps this many moles, so that it has a yield.
const TRACE: f64 = 1e-6;

#[derive(Clone, Copy)]
pub struct Outcome {
    pub limiting: Term,
    pub theoretical_g: f64,
    pub isolated_g: f64,
}

/// `None` if the policy leaves the batch out.
pub fn outcome(campaign: &Campaign, batch: &Batch, policy: &Policy) -> Option<Outcome> {
    let lots = &campaign.syntheses[batch.synthesis].lots;
    let excludes = matches!(policy.expiry, Expiry::Excludes | Expiry::ExcludesAfterGrace);
    if excludes
        && batch.weighings.iter().any(|weighing| has_expired(campaign, batch, &lots[weighing.lot], policy))
    {
        return None;
    }
    let mut isolated_g = isolated(campaign, batch, policy)?;
    match policy.aborted {
        Aborted::LeftOut if batch.is_aborted => return None,
        Aborted::NoProduct if batch.is_aborted => isolated_g = 0.0,
        _ => {}
    }
    let (limiting, theoretical_g) = theoretical(campaign, batch, policy);
    let highest_g = theoretical_g * f64::from(campaign.ceiling_pct) / 100.0;
    match policy.ceiling {
        Ceiling::LeftOut if isolated_g > highest_g => return None,
        Ceiling::Capped => isolated_g = isolated_g.min(highest_g),
        _ => {}
    }
    Some(Outcome { limiting, theoretical_g, isolated_g })
}

/// The yield of one batch or more, in percent.
pub fn pooled_yield(outcomes: &[Outcome], pooling: Pooling) -> f64 {
    let mut shares =
        Vec::from_iter(outcomes.iter().map(|outcome| outcome.isolated_g / outcome.theoretical_g));
    let count = shares.len();
    100.0
        * match pooling {
            Pooling::Totals => {
                let (theoretical_g, isolated_g) = totals(outcomes);
                isolated_g / theoretical_g
            }
            Pooling::Mean => shares.iter().sum::<f64>() / count as f64,
            Pooling::Median => {
                shares.sort_by(f64::total_cmp);
                (shares[(count - 1) / 2] + shares[count / 2]) / 2.0
            }
        }
}

/// The theoretical grams, and the isolated.
pub fn totals(outcomes: &[Outcome]) -> (f64, f64) {
    let theoretical_g = outcomes.iter().map(|outcome| outcome.theoretical_g).sum();
    (theoretical_g, outcomes.iter().map(|outcome| outcome.isolated_g).sum())
}

/// The limiting reactant, and the grams of final product that it allows.
pub fn theoretical(campaign: &Campaign, batch: &Batch, policy: &Policy) -> (Term, f64) {
    let synthesis = &campaign.syntheses[batch.synthesis];
    let [first, second] = &synthesis.steps;
    let coefficient =
        |term: Term, slip: Slip| if policy.slip == Some(slip) { 1.0 } else { f64::from(term.coefficient) };
    let in_first = |term: Term| coefficient(term, Slip::FirstStepOneToOne);
    let in_second = |term: Term| coefficient(term, Slip::SecondStepOneToOne);

    let supply = supply(campaign, batch, policy);
    let reach = |place: usize| match policy.slip {
        Some(Slip::FewestMoles) => supply[place],
        _ => supply[place] / in_first(first.reactants[place]),
    };
    let mut limiting = 0;
    for place in 1..first.reactants.len() {
        if reach(place) < reach(limiting) {
            limiting = place;
        }
    }
    let reacted = match policy.recovered {
        Recovered::None => supply[limiting],
        Recovered::Millimoles => supply[limiting] - batch.recovered / 1e3,
        Recovered::Percent => supply[limiting] * (1.0 - batch.recovered / 100.0),
    };
    let share = f64::from(synthesis.step_pct) / 100.0;
    let (first_yield, second_yield) = match policy.step_yield {
        StepYield::Given => (share, 1.0),
        StepYield::Lost => (1.0 - share, 1.0),
        StepYield::GivenTwice => (share, share),
        StepYield::Ignored => (1.0, 1.0),
    };
    let made = reacted / in_first(first.reactants[limiting]) * in_first(first.products[0]) * first_yield;
    let retained = match policy.retained {
        Retained::None => 0.0,
        Retained::Millimoles => f64::from(campaign.sample) / 1e3,
        Retained::Percent => made * f64::from(campaign.sample) / 100.0,
        Retained::Milligrams => f64::from(campaign.sample_mg) / 1e3 / synthesis.intermediate_mass,
    };
    let product =
        (made - retained).max(TRACE) / in_second(second.reactants[0]) * in_second(second.products[0]);
    (first.reactants[limiting], product * second_yield * synthesis.product_mass)
}

/// The moles of each reactant of the first step.
fn supply(campaign: &Campaign, batch: &Batch, policy: &Policy) -> [f64; MAX_REACTANTS] {
    let lots = &campaign.syntheses[batch.synthesis].lots;
    let mut supply = [0.0; MAX_REACTANTS];
    for (place, weighing) in batch.weighings.iter().enumerate() {
        let lot = &lots[weighing.lot];
        let mass_of =
            |weighing: &Weighing| grams(weighing.amount, weighing.unit, supplied_mass(lot, policy), policy);
        let is_rival = |other: &Weighing| other.lot == weighing.lot;
        let is_displaced = match policy.reweighs {
            Reweighs::Added => false,
            Reweighs::Last => batch.weighings[place + 1..].iter().any(is_rival),
            Reweighs::First => batch.weighings[..place].iter().any(is_rival),
            Reweighs::Heaviest => {
                batch.weighings.iter().any(|other| is_rival(other) && mass_of(other) > mass_of(weighing))
            }
        };
        if is_displaced {
            continue;
        }
        let error = campaign.balance_errors[weighing.balance];
        let weighed = match policy.balances {
            Balances::Trusted => mass_of(weighing),
            Balances::ReadHigh => mass_of(weighing) / (1.0 + error / 100.0),
            Balances::ReadLow => mass_of(weighing) * (1.0 + error / 100.0),
            Balances::PerMille => mass_of(weighing) * (1.0 + error / 1e3),
        };
        let transferred = match policy.residue {
            Residue::None => weighed,
            Residue::Milligrams => weighed - weighing.residue / 1e3,
            Residue::Percent => weighed * (1.0 - weighing.residue / 100.0),
        };
        let mut moles = transferred.max(0.0) * moles_per_gram(lot, policy);
        if policy.expiry == Expiry::Derates && has_expired(campaign, batch, lot, policy) {
            moles *= f64::from(campaign.derated_pct) / 100.0;
        }
        if policy.slip == Some(Slip::OneLot) {
            supply[lot.reactant] = moles;
        } else {
            supply[lot.reactant] += moles;
        }
    }
    supply
}

/// Of the lot as it comes from the jar.
pub fn moles_per_gram(lot: &Lot, policy: &Policy) -> f64 {
    let dry_share = match policy.moisture {
        Moisture::None => 1.0,
        Moisture::WetBasis => 1.0 - lot.moisture_pct / 100.0,
        Moisture::DryBasis => 1.0 / (1.0 + lot.moisture_pct / 100.0),
    };
    let (share, molar_mass) = match policy.assay {
        Assay::SuppliedForm => (lot.assay_pct / 100.0, supplied_mass(lot, policy)),
        Assay::Anhydrous => (lot.assay_pct / 100.0, lot.anhydrous_mass),
        Assay::Impurity => (1.0 - lot.assay_pct / 100.0, supplied_mass(lot, policy)),
        Assay::Ignored => (1.0, supplied_mass(lot, policy)),
    };
    dry_share * share / molar_mass
}

fn supplied_mass(lot: &Lot, policy: &Policy) -> f64 {
    if policy.slip == Some(Slip::NoWater) { lot.anhydrous_mass } else { lot.supplied_mass }
}

fn grams(amount: f64, unit: Unit, molar_mass: f64, policy: &Policy) -> f64 {
    match (unit, policy.slip) {
        (Unit::Grams, _) | (Unit::Milligrams, Some(Slip::MilligramsAsGrams)) => amount,
        (Unit::Milligrams, _) | (Unit::Millimoles, Some(Slip::MillimolesAsMilligrams)) => amount / 1e3,
        (Unit::Millimoles, _) => amount / 1e3 * molar_mass,
    }
}

fn has_expired(campaign: &Campaign, batch: &Batch, lot: &Lot, policy: &Policy) -> bool {
    let grace = if policy.expiry == Expiry::ExcludesAfterGrace { campaign.grace_days } else { 0 };
    batch.day > lot.expiry + grace - i32::from(policy.slip == Some(Slip::ExpiresEarly))
}

/// The grams of pure product. `None` if a crop fails the whole batch.
fn isolated(campaign: &Campaign, batch: &Batch, policy: &Policy) -> Option<f64> {
    let spec_pct = campaign.spec_pct + u8::from(policy.slip == Some(Slip::SpecLimitFails));
    let mut total = 0.0;
    for crop in &batch.crops {
        let share = match (policy.crops, crop.number) {
            (Crops::First, 2..) | (Crops::FirstTwo, 3..) => continue,
            (Crops::LaterByHalf, 2..) => 0.5,
            _ => 1.0,
        };
        match policy.off_spec {
            OffSpec::DropsCrop if crop.purity_pct < spec_pct => continue,
            OffSpec::DropsBatch if crop.purity_pct < spec_pct => return None,
            _ => {}
        }
        let purity =
            if policy.slip == Some(Slip::PureProduct) { 1.0 } else { f64::from(crop.purity_pct) / 100.0 };
        total += share
            * purity
            * grams(crop.amount, crop.unit, campaign.syntheses[batch.synthesis].product_mass, policy);
    }
    Some(total)
}

//! Chooses a crew and machines on which every wrong policy goes wrong.

use std::iter::repeat_with;

use super::crew::{Hiring, Technician};
use super::machine::{Machine, Order, ServicePlan};
use super::policy::{Limits, Policy, Staffing};
use super::roster::Roster;
use crate::desks::drawn::Rulebook;
use crate::desks::office::company::telling_cases;
use crate::task::Stream;

const TRIAL_ORDERS: usize = 24;
const CHANGES_OF_CREW: usize = 250;
const TRIES_FOR_TWIN: usize = 30;

/// A crew among whom each wrong rule on technicians misassigns some order, and some order has a choice. Hardly any large
/// crew is so as drawn, so one technician after another is drawn again, and kept unless that makes it worse.
pub fn telling_crew(
    rulebook: &Rulebook<Policy>,
    limits: Limits,
    stream: &mut Stream,
) -> Option<Vec<Technician<'static>>> {
    let right = rulebook.policy();
    let mut wrong = Vec::from_iter(rulebook.wrong_policies().into_iter().map(|(_, policy)| policy.staffing));
    wrong.retain(|&staffing| staffing != right.staffing);
    let machines = repeat_with(|| draw_machine(stream, &right, limits));
    let orders = machines.filter_map(|machine| Some((machine, machine.decide(&right, limits).order?)));
    let orders = Vec::from_iter(orders.take(TRIAL_ORDERS));
    // Counting stops once there are more than `most`.
    let count_faults = |crew: &[Technician], most: usize| {
        let roster = Roster { crew, staffing: right.staffing, limits };
        let trials =
            orders.iter().map(|(machine, order)| (machine, order, roster.candidates(machine, order)));
        let trials = Vec::from_iter(trials.filter(|(_, _, allowed)| !allowed.is_empty()));
        let goes_wrong = |&believed: &Staffing| {
            trials
                .iter()
                .any(|(machine, order, allowed)| misassigns(believed, &roster, machine, order, allowed))
        };
        // The last rules are the hardest to tell apart, so they turn a crew down soonest.
        let hidden = wrong.iter().rev().filter(|believed| !goes_wrong(believed)).take(most + 1).count();
        hidden + usize::from(trials.iter().all(|(_, _, allowed)| allowed.len() == 1))
    };
    let last_due = orders.iter().map(|(_, order)| order.due).max()?;
    let hiring = Hiring { staffing: right.staffing, limits, last_due };
    let mut crew = hiring.crew(stream);
    let mut faults = count_faults(&crew, wrong.len());
    for _ in 0..CHANGES_OF_CREW {
        if faults == 0 {
            break;
        }
        let place = stream.range(0..=crew.len() - 1);
        let old = crew[place].clone();
        crew[place] = hiring.technician(stream, old.id.clone(), old.skill, old.trained_on);
        match count_faults(&crew, faults) {
            count if count <= faults => faults = count,
            _ => crew[place] = old,
        }
    }
    (faults == 0).then_some(crew)
}

/// Each of their orders may be given to someone.
pub fn telling_machines(
    rulebook: &Rulebook<Policy>,
    roster: &Roster,
    count: usize,
    stream: &mut Stream,
) -> Option<Vec<Machine<'static>>> {
    let (right, limits) = (rulebook.policy(), roster.limits);
    let draw_case = |stream: &mut Stream| loop {
        let machine = draw_machine(stream, &right, limits);
        let allowed = machine.decide(&right, limits).order.map(|order| roster.candidates(&machine, &order));
        if allowed.as_ref().is_none_or(|allowed| !allowed.is_empty()) {
            return (machine, allowed.unwrap_or_default());
        }
    };
    let decide = |(machine, allowed): &(Machine, Vec<usize>), policy: &Policy| {
        let outcome = machine.decide(policy, limits);
        let order = outcome.order.filter(|_| policy.staffing != right.staffing);
        (outcome, order.is_some_and(|order| misassigns(policy.staffing, roster, machine, &order, allowed)))
    };
    let cases = telling_cases(rulebook, count, stream, draw_case, decide)?;
    Some(cases.into_iter().map(|(machine, _)| machine).collect())
}

/// Another variant of a rule must leave its follower no right choice. Ignoring a rule cannot do that, so there most
/// choices must be wrong, and among them the one that a plan makes and the first that the table lists.
fn misassigns(
    believed: Staffing,
    right: &Roster,
    machine: &Machine,
    order: &Order,
    allowed: &[usize],
) -> bool {
    let roster = Roster { staffing: believed, ..*right };
    let is_believed = |&technician: &usize| roster.allows(technician, machine, order);
    if !believed.is_laxer_than(right.staffing) {
        return !allowed.iter().any(is_believed);
    }
    let choices = || (0..roster.crew.len()).filter(is_believed);
    let is_wrong = |choice: Option<usize>| choice.is_some_and(|technician| !allowed.contains(&technician));
    // Few certificates run out between today and the due date, so hardly any crew has most choices wrong for that.
    is_wrong(choices().next())
        && (believed.checks_certificate_today || choices().count() > 2 * allowed.len())
        && is_wrong(choices().min_by_key(|&technician| &roster.crew[technician].id))
}

/// A machine of a kind of its own.
pub fn draw_machine(stream: &mut Stream, policy: &Policy, limits: Limits) -> Machine<'static> {
    let plan = ServicePlan::draw(stream);
    Machine::draw(stream, plan, policy, limits)
}

/// A machine of the same kind, if it can be with readings by which `meant` would be dealt with otherwise.
pub fn draw_twin(stream: &mut Stream, meant: Machine, policy: &Policy, limits: Limits) -> Machine<'static> {
    let outcome = meant.decide(policy, limits);
    let misleads =
        |twin: &Machine| Machine { readings: twin.readings, ..meant }.decide(policy, limits) != outcome;
    let mut draw = || Machine::draw(stream, meant.plan, policy, limits);
    repeat_with(&mut draw).take(TRIES_FOR_TWIN).find(misleads).unwrap_or_else(draw)
}

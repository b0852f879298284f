//! Gives a day's orders to the crew, and judges how another has.

use super::crew::Technician;
use super::machine::{Machine, Order};
use super::policy::{Limits, Staffing};

/// A technician is a place in `crew`. Where several are allowed, the first is chosen.
pub struct Roster<'a> {
    pub crew: &'a [Technician<'a>],
    pub staffing: Staffing,
    pub limits: Limits,
}

impl Roster<'_> {
    /// Whether the technician could be given the order, if it were the only one.
    pub fn allows(&self, technician: usize, machine: &Machine, order: &Order) -> bool {
        self.has_room(technician, 1) && self.crew[technician].breach(machine, order, self.staffing).is_none()
    }

    pub fn candidates(&self, machine: &Machine, order: &Order) -> Vec<usize> {
        (0..self.crew.len()).filter(|&technician| self.allows(technician, machine, order)).collect()
    }

    /// A technician for each machine that has an order, as far as the workloads allow.
    pub fn assign(&self, work: &[(Machine, Option<Order>)]) -> Vec<Option<usize>> {
        let candidates =
            work.iter().map(|(machine, order)| order.map(|order| self.candidates(machine, &order)));
        let candidates = Vec::from_iter(candidates.map(Option::unwrap_or_default));
        let mut given = vec![None; work.len()];
        for order in 0..work.len() {
            self.give(order, &candidates, &mut given, &mut Vec::new());
        }
        given
    }

    /// Where all of an order's candidates are full, one of them hands another order on (an augmenting path).
    fn give(
        &self,
        order: usize,
        candidates: &[Vec<usize>],
        given: &mut [Option<usize>],
        tried: &mut Vec<usize>,
    ) -> bool {
        let held = |technician| given.iter().filter(|&&holder| holder == Some(technician)).count();
        if let Some(&technician) = candidates[order].iter().find(|&&each| self.has_room(each, held(each) + 1))
        {
            given[order] = Some(technician);
            return true;
        }
        for &technician in &candidates[order] {
            if tried.contains(&technician) {
                continue;
            }
            tried.push(technician);
            for other in 0..given.len() {
                if given[other] == Some(technician) && self.give(other, candidates, given, tried) {
                    given[order] = Some(technician);
                    return true;
                }
            }
        }
        false
    }

    /// The first rule that these assignments break, and the technician who is concerned.
    pub fn judge(&self, given: &[(Machine, Order, &str)]) -> Result<(), (&'static str, String)> {
        for (place, technician) in self.crew.iter().enumerate() {
            let theirs = Vec::from_iter(given.iter().filter(|(_, _, id)| *id == technician.id));
            let breach = theirs
                .iter()
                .find_map(|(machine, order, _)| technician.breach(machine, order, self.staffing));
            let is_overloaded = !theirs.is_empty() && !self.has_room(place, theirs.len());
            if let Some(rule) = breach.or(is_overloaded.then_some("a technician has too much work")) {
                return Err((rule, technician.id.clone()));
            }
        }
        Ok(())
    }

    fn has_room(&self, technician: usize, orders: usize) -> bool {
        self.crew[technician].has_room_for(orders, self.staffing, self.limits)
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::super::actions::SERVICE;
    use super::super::machine::ServicePlan;
    use super::super::policy::{Certificate, Grade, Policy, Shift, Skill, Workload};
    use super::*;
    use crate::task::Stream;

    const ORDER: Order = Order { job: SERVICE, priority: "normal", due: 5, reserved: 0, requested: 0 };
    const STAFFING: Staffing = Staffing {
        skill: Some(Skill::Drive),
        shift: Some(Shift::Same),
        grade: Some(Grade::ClassA),
        certificate: Some(Certificate::Safety),
        workload: Some(Workload::Tasks),
        checks_certificate_today: false,
    };

    /// A machine, and a technician who is just allowed one order for it.
    fn pair() -> (Machine<'static>, Technician<'static>, Limits) {
        let stream = &mut Stream::new("roster", 0, "test");
        let (limits, plan) = (Limits::draw(stream, date(2030, 3, 4)), ServicePlan::draw(stream));
        let drawn = Machine::draw(stream, plan, &Policy::default(), limits);
        let technician = Technician {
            id: "T-100".into(),
            skill: "electric",
            trained_on: "Arko",
            shift: "day",
            is_senior: true,
            safety_until: ORDER.due,
            permit_until: -1,
            tasks: limits.max_tasks - 1,
            booked_hours: limits.max_hours,
        };
        (Machine { class: "A", drive: "electric", shift: "day", ..drawn }, technician, limits)
    }

    #[test]
    fn each_kind_of_breach_is_refused() {
        let (machine, fit, limits) = pair();
        let breach = |technician, orders| {
            let roster = Roster { crew: &[technician], staffing: STAFFING, limits };
            roster.judge(&vec![(machine, ORDER, "T-100"); orders]).err().map(|(rule, _)| rule)
        };
        assert_eq!(breach(fit.clone(), 1), None);
        assert_eq!(breach(fit.clone(), 2), Some("a technician has too much work"));
        for (unfit, rule) in [
            (Technician { skill: "pneumatic", ..fit.clone() }, "a technician lacks the skill"),
            (Technician { shift: "night", ..fit.clone() }, "a technician is on the wrong shift"),
            (Technician { is_senior: false, ..fit.clone() }, "a technician has the wrong grade"),
            (Technician { safety_until: 4, ..fit.clone() }, "a technician's certificate runs out too soon"),
            (Technician { tasks: limits.max_tasks, ..fit.clone() }, "a technician has too much work"),
        ] {
            assert_eq!(breach(unfit, 1), Some(rule));
        }
    }

    #[test]
    fn every_assignment_within_the_workloads_is_accepted_and_no_other() {
        let (machine, fit, limits) = pair();
        let roomy = Technician { id: "T-200".into(), tasks: 0, ..fit.clone() };
        let roster = Roster { crew: &[fit, roomy], staffing: STAFFING, limits };
        let pairs = [["T-100", "T-100"], ["T-100", "T-200"], ["T-200", "T-100"], ["T-200", "T-200"]];
        let accepted = pairs.map(|ids| roster.judge(&ids.map(|id| (machine, ORDER, id))).is_ok());
        assert_eq!(accepted, [false, true, true, true]);
    }

    #[test]
    fn an_order_is_handed_on_to_free_the_only_technician_for_another() {
        let (machine, fit, limits) = pair();
        let lasting = Technician { id: "T-200".into(), safety_until: 99, ..fit.clone() };
        let roster = Roster { crew: &[lasting, fit], staffing: STAFFING, limits };
        let work = [(machine, Some(ORDER)), (machine, None), (machine, Some(Order { due: 9, ..ORDER }))];
        assert_eq!(roster.assign(&work), [Some(1), None, Some(0)]);
    }
}

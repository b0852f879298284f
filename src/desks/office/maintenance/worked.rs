//! Arranges the hall's maintenance through the tools.

use std::cmp::Reverse;

use super::actions::{MACHINES, ORDERS, PARTS, PLANS, READINGS, TECHNICIANS};
use super::crew::Technician;
use super::machine::{EarlierOrder, Machine, Reading, ServicePlan};
use super::policy::{Limits, Policy};
use super::roster::Roster;
use crate::desks::office::company::{Clerk, Fields, Record};

/// What the searches returned. A table that no rule needs is not searched.
struct Found {
    plans: Vec<Record>,
    readings: Vec<Record>,
    open_orders: Vec<Record>,
    parts: Vec<Record>,
    limits: Limits,
}

pub fn work(clerk: &mut Clerk, hall: &str, policy: &Policy, limits: Limits) {
    let records = clerk.search(&MACHINES, hall);
    let mut found = Found {
        plans: clerk.search(&PLANS, ""),
        readings: if policy.temperature.is_some() { clerk.search(&READINGS, "") } else { Vec::new() },
        open_orders: if policy.open_order.is_some() { clerk.search(&ORDERS, "open") } else { Vec::new() },
        parts: if policy.parts.is_some() { clerk.search(&PARTS, "") } else { Vec::new() },
        limits,
    };
    found.readings.sort_by_key(|reading| Reverse(reading.date("taken")));
    let technicians = clerk.search(&TECHNICIANS, "");
    let crew = Vec::from_iter(technicians.iter().map(|record| found.technician(record)));

    let machines = records.iter().map(|record| found.machine(record));
    let work = Vec::from_iter(machines.map(|machine| (machine, machine.decide(policy, limits).order)));
    let given = Roster { crew: &crew, staffing: policy.staffing, limits }.assign(&work);
    for ((record, (machine, _)), given) in records.iter().zip(work).zip(given) {
        let (mut outcome, ServicePlan { units, free_units, .. }) =
            (machine.decide(policy, limits), machine.plan);
        if let Some(order) = outcome.order.as_mut().filter(|order| (1..units).contains(&order.requested)) {
            let shortfall = clerk.calc(&format!("{units}-{free_units}"));
            order.requested = shortfall.parse().expect("a shortfall is a whole number");
        }
        let (part, technician) =
            (found.part(record).map_or("", Record::id), given.map_or("", |place| &crew[place].id));
        for call in outcome.calls(record.id(), part, technician, limits) {
            clerk.act(call);
        }
    }
}

impl Found {
    fn machine<'a>(&'a self, record: &'a Record) -> Machine<'a> {
        let plan = self.plan(record);
        let mut readings = [Reading::default(); 3];
        let taken = self.readings.iter().filter(|row| row.get("machine") == record.get("name"));
        for (reading, row) in readings.iter_mut().zip(taken) {
            *reading = Reading { temp: row.number("temp"), is_by_sensor: row.get("source") == "sensor" };
        }
        let open_order = self.open_orders.iter().find(|order| order.get("machine") == record.id());
        Machine {
            class: record.get("class"),
            drive: record.get("drive"),
            make: record.get("make"),
            shift: record.get("shift"),
            hours: record.number("hours"),
            service_age: -self.days_until(record, "serviced"),
            warranty_until: self.days_until(record, "warranty_until"),
            plan: ServicePlan {
                every_hours: plan.number("every_hours"),
                every_days: plan.number("every_days"),
                max_temp: plan.number("max_temp"),
                units: plan.number("units"),
                free_units: self.part(record).map_or(0, |part| part.number("free")),
            },
            readings,
            earlier_order: open_order.map(|order| EarlierOrder {
                job: order.get("job"),
                due: self.days_until(order, "due"),
                is_open: true,
            }),
        }
    }

    fn technician<'a>(&self, record: &'a Record) -> Technician<'a> {
        Technician {
            id: record.id().into(),
            skill: record.get("skill"),
            trained_on: record.get("trained_on"),
            shift: record.get("shift"),
            is_senior: record.get("grade") == "senior",
            safety_until: self.days_until(record, "safety_until"),
            permit_until: self.days_until(record, "permit_until"),
            tasks: record.number("tasks"),
            booked_hours: record.number("booked_hours"),
        }
    }

    fn plan(&self, machine: &Record) -> &Record {
        self.plans
            .iter()
            .find(|plan| plan.get("kind") == machine.get("kind"))
            .expect("each kind has its plan")
    }

    fn part(&self, machine: &Record) -> Option<&Record> {
        let name = self.plan(machine).get("part");
        self.parts.iter().find(|part| part.get("name") == name)
    }

    fn days_until(&self, record: &Record, column: &str) -> i64 {
        (record.date(column) - self.limits.today).get_days().into()
    }
}

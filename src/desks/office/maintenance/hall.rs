//! The hall's machines, the others in the plant, and the crew.

use super::actions::{LOCK_OUT, MACHINES, ORDERS, PARTS};
use super::cases::{draw_machine, draw_twin, telling_crew, telling_machines};
use super::crew::Technician;
use super::machine::{Machine, Order};
use super::policy::{Limits, Policy};
use super::roster::Roster;
use crate::desks::Draw;
use crate::desks::drawn::Rulebook;
use crate::desks::office::company::{Books, Call, Fields, Latitude, Plan, cells};

const HALLS: [&str; 4] = ["north", "south", "east", "west"];
/// No two kinds share a part, so no order takes another's stock.
const KINDS: [(&str, &str); 18] = [
    ("press", "ram seal"),
    ("lathe", "chuck jaw"),
    ("mill", "collet"),
    ("pump", "impeller"),
    ("mixer", "paddle"),
    ("conveyor", "roller"),
    ("grinder", "wheel"),
    ("saw", "blade"),
    ("drill", "bearing"),
    ("hoist", "brake pad"),
    ("packer", "belt"),
    ("dryer", "filter"),
    ("welder", "nozzle"),
    ("robot", "gripper"),
    ("crusher", "liner"),
    ("blower", "vane"),
    ("winder", "spindle"),
    ("filler", "valve"),
];

#[derive(Clone)]
pub struct Hall {
    pub name: &'static str,
    /// The hall's machines, one of another kind elsewhere, and then the first ones' like-named twins elsewhere.
    pub assets: Vec<Asset>,
    /// How many stand in the hall.
    pub size: usize,
    /// In another order than their ids, so that the table does not show whom a plan chooses.
    pub crew: Vec<Technician<'static>>,
    pub limits: Limits,
}

#[derive(Clone)]
pub struct Asset {
    pub machine: Machine<'static>,
    pub id: String,
    pub name: String,
    pub kind: &'static str,
    pub hall: &'static str,
    pub part: &'static str,
    pub part_id: String,
}

impl Hall {
    pub fn draw(draw: &mut Draw, rulebook: &Rulebook<Policy>, limits: Limits) -> Option<Self> {
        let (stream, size, policy) = (&mut draw.stream, draw.knobs.rows, rulebook.policy());
        let crew = telling_crew(rulebook, limits, stream)?;
        let roster = Roster { crew: &crew, staffing: policy.staffing, limits };
        let mut machines = telling_machines(rulebook, &roster, size, stream)?;
        // The first machines get the twins, and a mix-up shows best where an order is raised.
        machines.sort_by_key(|machine| machine.decide(&policy, limits).order.is_none());
        machines.push(draw_machine(stream, &policy, limits));

        let halls = stream.sample(&HALLS, 3);
        let mut ids = MACHINES.draw_ids(stream, machines.len() + draw.knobs.distractors);
        let kinds =
            stream.sample(&KINDS, machines.len()).into_iter().zip(PARTS.draw_ids(stream, machines.len()));
        let mut assets = Vec::new();
        for (machine, ((kind, part), part_id)) in machines.into_iter().zip(kinds) {
            let name = format!("{kind} {}", stream.range(1..=9));
            let hall = if assets.len() < size { halls[0] } else { halls[1] };
            assets.push(Asset { machine, id: ids.pop()?, name, kind, hall, part, part_id });
        }
        for (place, id) in ids.into_iter().enumerate() {
            let meant = &mut assets[place];
            let machine = draw_twin(stream, meant.machine, &policy, limits);
            let mut name = format!("{}{}", meant.name, stream.pick(&["A", "B", "0", "1"]));
            if stream.chance(0.5) {
                std::mem::swap(&mut name, &mut meant.name);
            }
            let twin = Asset { machine, id, name, hall: stream.pick(&halls[1..]), ..meant.clone() };
            assets.push(twin);
        }
        let mut hall = Self { name: halls[0], assets, size, crew, limits };
        hall.make_room(&policy)?;
        Some(hall)
    }

    /// Lightens workloads until every order has a technician, which leaves those workloads tight.
    fn make_room(&mut self, policy: &Policy) -> Option<()> {
        let work = self.work(policy);
        loop {
            let roster = self.roster(policy);
            let mut unassigned = work.iter().zip(roster.assign(&work)).filter(|(_, given)| given.is_none());
            let Some(candidates) = unassigned
                .find_map(|((machine, order), _)| order.map(|order| roster.candidates(machine, &order)))
            else {
                return Some(());
            };
            self.crew[*candidates.first()?].relieve(policy.staffing.workload?, self.limits)?;
        }
    }

    fn roster(&self, policy: &Policy) -> Roster<'_> {
        Roster { crew: &self.crew, staffing: policy.staffing, limits: self.limits }
    }

    fn work(&self, policy: &Policy) -> Vec<(Machine<'static>, Option<Order>)> {
        let with_order = |asset: &Asset| (asset.machine, asset.machine.decide(policy, self.limits).order);
        self.assets[..self.size].iter().map(with_order).collect()
    }

    pub fn plan(&self, policy: &Policy) -> Plan {
        let calls = |(asset, given): (&Asset, Option<usize>)| {
            // A wrong policy may allow nobody, and whoever follows it still raises the order.
            let technician = &self.crew[given.unwrap_or_default()].id;
            asset.machine.decide(policy, self.limits).calls(
                &asset.id,
                &asset.part_id,
                technician,
                self.limits,
            )
        };
        self.assets.iter().zip(self.roster(policy).assign(&self.work(policy))).map(calls).collect()
    }

    /// The technician is free. The other right plan chooses from the far end of the crew.
    pub fn latitude(&self, policy: &Policy) -> (Latitude, Plan) {
        let (mut hall, policy) = (self.clone(), *policy);
        hall.crew.reverse();
        let other_plan = hall.plan(&policy);
        let conditions = Box::new(move |books: &Books| hall.judge(books, &policy));
        (Latitude { free: &[("work_orders", "technician")], conditions }, other_plan)
    }

    /// No action changes the technician of an earlier order, so only the new ones are judged.
    fn judge(&self, books: &Books, policy: &Policy) -> Result<(), (&'static str, String)> {
        let mut given = Vec::new();
        for (asset, (machine, order)) in self.assets.iter().zip(self.work(policy)) {
            // Orders are in the order of their ids, so a machine's new one comes after its earlier one.
            let raised = books.all(&ORDERS).iter().rfind(|record| record.get("machine") == asset.id);
            given.extend(order.zip(raised).map(|(order, raised)| (machine, order, raised.get("technician"))));
        }
        self.roster(policy).judge(&given)
    }

    /// Judges the first machine by its twin's readings.
    pub fn mix_up(&self, policy: &Policy) -> Option<Plan> {
        let twin = self.assets.get(self.size + 1)?;
        let mut mixed = self.clone();
        mixed.assets[0].machine.readings = twin.machine.readings;
        Some(mixed.plan(policy))
    }

    /// Locks out a machine in another hall.
    pub fn stray(&self) -> Call {
        LOCK_OUT.call(cells![self.assets[self.size].id])
    }
}

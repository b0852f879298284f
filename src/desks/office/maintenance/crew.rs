//! The technicians, and which orders each may be given.

use super::actions::{REPAIR, TECHNICIANS};
use super::machine::{DRIVES, MAKES, Machine, Order, SHIFTS};
use super::policy::{Certificate, Grade, Limits, Shift, Skill, Staffing, Workload};
use crate::task::Stream;

/// For one to five rules on technicians. Most orders then have one to three who are right.
const CREW_SIZES: [usize; 5] = [6, 10, 14, 18, 20];
/// How many more orders a technician who is not full has room for.
const ROOMS: [i64; 4] = [1, 1, 2, 3];

/// A date is a number of days after today.
#[derive(Clone)]
pub struct Technician<'a> {
    pub id: String,
    pub skill: &'a str,
    pub trained_on: &'a str,
    pub shift: &'a str,
    pub is_senior: bool,
    pub safety_until: i64,
    pub permit_until: i64,
    pub tasks: i64,
    pub booked_hours: i64,
}

/// What a crew is drawn for.
#[derive(Clone, Copy)]
pub struct Hiring {
    pub staffing: Staffing,
    pub limits: Limits,
    /// The latest that an order falls due. A certificate that runs out does so by then.
    pub last_due: i64,
}

impl Hiring {
    /// Skills and makes are dealt evenly, so that none has nobody or half the crew.
    pub fn crew(self, stream: &mut Stream) -> Vec<Technician<'static>> {
        let size = CREW_SIZES[self.staffing.rule_count() - 1];
        let [skills, makes] = [DRIVES, MAKES].map(|kinds| {
            let mut dealt = Vec::from_iter(kinds.into_iter().cycle().take(size));
            stream.shuffle(&mut dealt);
            dealt
        });
        let dealt = TECHNICIANS.draw_ids(stream, size).into_iter().zip(skills.into_iter().zip(makes));
        dealt.map(|(id, (skill, make))| self.technician(stream, id, skill, make)).collect()
    }

    pub fn technician<'a>(
        self,
        stream: &mut Stream,
        id: String,
        skill: &'a str,
        trained_on: &'a str,
    ) -> Technician<'a> {
        let Self { staffing, limits, last_due } = self;
        let [safety_until, permit_until] = draw_lacks(stream).map(|runs_out| {
            // No certificate runs out where the handbook is silent on them.
            if runs_out && staffing.certificate.is_some() {
                stream.range(-4..=last_due)
            } else {
                stream.range(14..=400)
            }
        });
        let [task_room, hour_room] =
            draw_lacks(stream).map(|is_full| if is_full { 0 } else { stream.pick(&ROOMS) });
        let spare_hours = limits.order_hours * hour_room + stream.range(0..=limits.order_hours - 1);
        Technician {
            id,
            skill,
            trained_on,
            shift: stream.pick(&SHIFTS),
            is_senior: stream.chance(0.5),
            safety_until,
            permit_until,
            tasks: limits.max_tasks - task_room,
            booked_hours: limits.max_hours - spare_hours,
        }
    }
}

/// Which of two things a technician lacks, if either. That is what tells a rule's variants apart.
fn draw_lacks(stream: &mut Stream) -> [bool; 2] {
    stream.pick(&[[false, false], [true, false], [false, true]])
}

impl Technician<'_> {
    /// The first rule by which they may not be given the order, their workload aside.
    pub fn breach(&self, machine: &Machine, order: &Order, staffing: Staffing) -> Option<&'static str> {
        let is_skilled = staffing.skill.is_none_or(|skill| match skill {
            Skill::MakeForClassA if machine.is_class_a() => self.trained_on == machine.make,
            Skill::MakeForNight if machine.shift == "night" => self.trained_on == machine.make,
            Skill::Make => self.trained_on == machine.make,
            Skill::Drive | Skill::MakeForNight | Skill::MakeForClassA => self.skill == machine.drive,
        });
        if !is_skilled {
            return Some("a technician lacks the skill");
        }
        let is_on_shift = staffing.shift.is_none_or(|shift| match shift {
            Shift::Same => self.shift == machine.shift,
            Shift::Other => self.shift != machine.shift,
            Shift::NightForClassA => (self.shift == "night") == machine.is_class_a(),
        });
        if !is_on_shift {
            return Some("a technician is on the wrong shift");
        }
        let needs_senior = staffing.grade.map(|grade| match grade {
            Grade::ClassA => machine.is_class_a(),
            Grade::Repairs => order.job == REPAIR,
            Grade::Hydraulic => machine.drive == "hydraulic",
        });
        if needs_senior == Some(!self.is_senior) {
            return Some("a technician has the wrong grade");
        }
        let certified_until = match staffing.certificate? {
            Certificate::PermitForRepairs if order.job == REPAIR => self.permit_until,
            Certificate::Permit => self.permit_until,
            Certificate::Safety | Certificate::PermitForRepairs => self.safety_until,
        };
        let needed_until = if staffing.checks_certificate_today { 0 } else { order.due };
        (certified_until < needed_until).then_some("a technician's certificate runs out too soon")
    }

    /// Whether they may be given this many new orders.
    pub fn has_room_for(&self, orders: usize, staffing: Staffing, limits: Limits) -> bool {
        staffing.workload.is_none_or(|workload| match workload {
            Workload::Tasks => self.tasks + orders as i64 <= limits.max_tasks,
            Workload::Hours => self.booked_hours + orders as i64 * limits.order_hours <= limits.max_hours,
        })
    }

    /// Makes room for one more order. `None` if they have too little to give up.
    pub fn relieve(&mut self, workload: Workload, limits: Limits) -> Option<()> {
        match workload {
            Workload::Tasks => self.tasks -= 1,
            Workload::Hours => self.booked_hours -= limits.order_hours,
        }
        (self.tasks >= 0 && self.booked_hours >= 0).then_some(())
    }
}

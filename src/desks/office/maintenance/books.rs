//! Writes the plant into the company's books.

use super::actions::*;
use super::hall::{Asset, Hall};
use crate::desks::office::company::{Books, cells};
use crate::desks::office::names;
use crate::task::Stream;

/// How many days ago a reading may have been taken.
const READING_AGES: [i64; 6] = [0, 1, 2, 3, 4, 5];

impl Hall {
    pub fn write(&self, books: &mut Books, stream: &mut Stream) {
        // A twin shares its plan and its part.
        let kinds = &self.assets[..=self.size];
        let plan_row = |(id, asset): (String, &Asset)| {
            let plan = asset.machine.plan;
            cells![id, asset.kind, plan.every_hours, plan.every_days, plan.max_temp, asset.part, plan.units]
        };
        let part_row = |asset: &Asset| cells![asset.part_id, asset.part, asset.machine.plan.free_units];
        books.add(&MACHINES, self.assets.iter().map(|asset| self.machine_row(asset)));
        books.add(&PLANS, PLANS.draw_ids(stream, kinds.len()).into_iter().zip(kinds).map(plan_row));
        books.add(&READINGS, self.reading_rows(stream));
        books.add(&TECHNICIANS, self.technician_rows(stream));
        books.add(&ORDERS, self.order_rows(stream));
        books.add(&PARTS, kinds.iter().map(part_row));
        for table in [&RESERVATIONS, &REQUESTS, &VENDOR_CALLS] {
            books.add(table, []);
        }
    }

    fn machine_row(&self, Asset { machine, id, name, kind, hall, .. }: &Asset) -> Vec<String> {
        cells![
            id,
            name,
            kind,
            hall,
            machine.class,
            machine.drive,
            machine.make,
            machine.shift,
            machine.hours,
            self.limits.date_in(-machine.service_age),
            self.limits.date_in(machine.warranty_until),
            "running"
        ]
    }

    /// No machine has two readings on a day, so that one is the latest.
    fn reading_rows(&self, stream: &mut Stream) -> Vec<Vec<String>> {
        let mut rows = Vec::new();
        for asset in &self.assets {
            let mut ages = stream.sample(&READING_AGES, asset.machine.readings.len());
            ages.sort_unstable();
            for (reading, age) in asset.machine.readings.iter().zip(ages) {
                let source = if reading.is_by_sensor { "sensor" } else { "manual" };
                rows.push(cells![asset.name, self.limits.date_in(-age), reading.temp, source]);
            }
        }
        let ids = READINGS.draw_ids(stream, rows.len());
        ids.into_iter().zip(rows).map(|(id, row)| [vec![id], row].concat()).collect()
    }

    fn technician_rows(&self, stream: &mut Stream) -> Vec<Vec<String>> {
        let mut rows = Vec::new();
        for (technician, name) in self.crew.iter().zip(names::people(stream, self.crew.len())) {
            rows.push(cells![
                technician.id,
                name,
                technician.skill,
                technician.trained_on,
                technician.shift,
                if technician.is_senior { "senior" } else { "junior" },
                self.limits.date_in(technician.safety_until),
                self.limits.date_in(technician.permit_until),
                technician.tasks,
                technician.booked_hours
            ]);
        }
        rows
    }

    fn order_rows(&self, stream: &mut Stream) -> Vec<Vec<String>> {
        let mut rows = Vec::new();
        for (asset, id) in self.assets.iter().zip(ORDERS.draw_ids(stream, self.assets.len())) {
            let Some(order) = asset.machine.earlier_order else { continue };
            let (due, status) =
                (self.limits.date_in(order.due), if order.is_open { "open" } else { "closed" });
            rows.push(cells![id, asset.id, order.job, "normal", due, stream.pick(&self.crew).id, status]);
        }
        rows
    }
}

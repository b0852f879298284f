//! Writes the export and the site's lists. A table or a column appears with the rule that needs it.

use super::rules::Policy;
use super::site::{HOURS, Meter, Reading, Site, Swap};
use crate::desks::drawn::{Sheet, Terms};
use crate::task::{Files, Stream};

pub fn write(site: &Site, policy: &Policy, stream: &mut Stream, terms: &mut Terms, files: &mut Files) {
    let stamp = |hour: i64, minute: u8| format!("{} {:02}:{minute:02}", site.date(hour), hour % 24);
    let stamps = Vec::from_iter((0..=HOURS).map(|hour| stamp(hour, 0)));
    let mut rows = Vec::new();
    for meter in &site.meters {
        rows.extend(meter.readings.iter().map(|reading| (meter, reading)));
    }
    rows.sort_by_key(|(_, reading)| (reading.is_resent, reading.hour));
    Sheet::new("readings", &["export", "readings", "register_log", "gateway_dump"])
        .column("meter", &["meter", "meter_id", "point"], |(meter, _): &(&Meter, &Reading)| &meter.id)
        .column("stamp", &["stamp", "read_at", "timestamp"], |(_, reading)| &stamps[reading.hour as usize])
        .column("register", &["register", "counter", "index"], |(_, reading)| reading.register)
        .column_if(policy.status.is_some(), "code", &["status", "flag", "code"], |(_, reading)| {
            site.codes[reading.status]
        })
        .write(&rows, stream, terms, files);

    let has_ratios = policy.ratio.is_some();
    Sheet::new("meters", &["meters", "metering_points", "assets"])
        .column("meter", &[], |meter: &Meter| meter.id.clone())
        .column("model", &["model", "type"], |meter| &site.models[meter.model].name)
        .column_if(site.has_firmware_note(), "firmware", &["firmware", "firmware_no"], |meter| meter.firmware)
        .column_if(has_ratios, "ct", &["ct_ratio", "multiplier"], |meter| meter.ratio)
        .column_if(has_ratios, "measured", &["measured_ratio", "audit_ratio"], |meter| {
            meter.measured_ratio.map(|ratio| ratio.to_string()).unwrap_or_default()
        })
        .column_if(policy.submeters.is_some(), "parent", &["parent", "fed_from"], |meter| {
            meter.parent.map_or("", |parent| &site.meters[parent].id)
        })
        .write(&site.meters, stream, terms, files);

    if policy.swaps.is_some() {
        let swaps = Vec::from_iter(site.meters.iter().filter_map(|meter| Some((&meter.id, meter.swap?))));
        Sheet::new("exchanges", &["exchanges", "meter_swaps"])
            .column("meter", &[], |(id, _): &(&String, Swap)| *id)
            .column("swapped", &["swapped_at", "fitted_at"], |(_, swap)| stamp(swap.hour, 30))
            .column("old", &["old_final", "removed_reading"], |(_, swap)| swap.old_register)
            .column("new", &["new_initial", "fitted_reading"], |(_, swap)| swap.new_register)
            .write(&swaps, stream, terms, files);
    }
    if policy.load_tests.is_some() {
        let tests = Vec::from_iter(site.meters.iter().filter_map(|meter| Some((&meter.id, meter.test_day?))));
        Sheet::new("tests", &["load_tests", "test_days"])
            .column("meter", &[], |(id, _): &(&String, i64)| *id)
            .column("tested", &["date", "tested_on"], |(_, day)| site.date(24 * day))
            .write(&tests, stream, terms, files);
    }
}

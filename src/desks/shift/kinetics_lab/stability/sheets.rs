//! Writes a study's tables, and gives its names and constants to the terms.

use jiff::ToSpan;
use jiff::civil::{Date, date};

use super::rules::Policy;
use super::study::{Batch, CHAMBERS, Excursion, Flag, Injection, PACKS, Product, Pull, Sequence, Study};
use crate::desks::drawn::{Sheet, Terms};
use crate::desks::table::hundredths;
use crate::task::{Files, Stream};

/// The batch, the pull, the pull's date and the injection.
type Injected<'a> = (&'a Batch, &'a Pull, Date, &'a Injection);

/// A rule's columns are all there whichever of its variants was drawn, as a notice may state any.
pub fn write(study: &Study, policy: &Policy, stream: &mut Stream, terms: &mut Terms, files: &mut Files) {
    terms.set("rsd_limit", tenths(study.limits.rsd));
    terms.set("tailing_limit", tenths(study.limits.tailing));
    terms.set("youngest", study.limits.youngest);
    terms.set("oldest", study.limits.oldest);
    terms.set("limit_percent", study.limits.percent);
    terms.set("loss", study.limits.loss);
    let first_day = date(stream.range(2016..=2022), stream.range(1..=12), 1);
    write_results(study, policy, first_day, stream, terms, files);

    Sheet::new("batches", &["batches", "lots", "register"])
        .column("batch", &[], |batch: &Batch| format!("B{}", batch.number))
        .column("product", &["product", "drug", "formulation"], |batch| study.products[batch.product].name)
        .column("pack", &["pack", "container"], |batch| PACKS[batch.pack])
        .column("made", &["made_on", "mfg_date"], |batch| first_day + batch.made.days())
        .column("packed", &["packed_on", "fill_date"], |batch| first_day + batch.packed.days())
        .column("stored", &["stored_on", "set_down"], |batch| first_day + batch.stored.days())
        .column("release", &["release_potency", "coa_potency"], |batch| tenths(batch.release))
        .column("units", &["units_made", "batch_size"], |batch| batch.units)
        .column_if(policy.excursions.is_some(), "chamber", &["chamber", "cabinet"], |batch| {
            CHAMBERS[batch.chamber]
        })
        .column_if(policy.water.is_some(), "release_moisture", &["release_water", "initial_kf"], |batch| {
            tenths(batch.water)
        })
        .write(&study.batches, stream, terms, files);
    Sheet::new("products", &["products", "specifications", "monographs"])
        .column("product", &[], |product: &Product| product.name)
        .column("claim", &["label_claim", "strength", "nominal_dose"], |product| product.claim_mg)
        .column("own_limit", &["lower_spec", "min_potency"], |product| product.limit_percent)
        .write(&study.products, stream, terms, files);
    if policy.reads_sequences() {
        let has_checks = policy.suitability.is_some();
        Sheet::new("sequences", &["sequences", "hplc_runs", "system_checks"])
            .column("sequence", &[], |sequence: &Sequence| format!("S{}", sequence.number))
            .column_if(has_checks, "rsd", &["rsd_pct", "std_rsd"], |sequence| tenths(sequence.rsd))
            .column_if(has_checks, "tailing", &["tailing", "asymmetry"], |sequence| tenths(sequence.tailing))
            .column_if(policy.recovery.is_some(), "recovered", &["recovery_pct", "control_pct"], |sequence| {
                tenths(sequence.recovery)
            })
            .write(&study.sequences, stream, terms, files);
    }
    if policy.excursions.is_some() {
        Sheet::new("excursions_file", &["excursions", "deviations", "alarms"])
            .column("chamber", &[], |excursion: &Excursion| CHAMBERS[excursion.chamber])
            .column("began", &["began_on", "onset_date"], |excursion| first_day + excursion.began.days())
            .column("days", &["duration_d", "length_d"], |excursion| excursion.days)
            .column("factor", &["acceleration", "rate_factor"], |excursion| excursion.factor)
            .write(&study.excursions, stream, terms, files);
    }
}

fn write_results(
    study: &Study,
    policy: &Policy,
    first_day: Date,
    stream: &mut Stream,
    terms: &mut Terms,
    files: &mut Files,
) {
    let mut rows = Vec::new();
    for batch in &study.batches {
        for pull in &batch.pulls {
            let day = first_day + pull.day.days();
            rows.extend(pull.injections.iter().map(|injection| (batch, pull, day, injection)));
        }
    }
    rows.sort_by_key(|&(_, pull, ..)| pull.day);
    let is_in_micrograms = stream.chance(0.4);
    terms.set_passage("assay_unit", if is_in_micrograms { "micrograms" } else { "mg" });
    terms.set_passage("to_mg", if is_in_micrograms { " / 1000" } else { "" });
    let assay = |(.., row): &Injected| {
        if is_in_micrograms { (10 * row.assay).to_string() } else { hundredths(row.assay.into()) }
    };
    Sheet::new("results", &["assays", "injections", "results", "lims_export"])
        .column("batch", &["batch", "lot"], |(batch, ..): &Injected| format!("B{}", batch.number))
        .column("pulled", &["pulled_on", "pull_date", "sampled_on"], |&(_, _, day, _)| day)
        .column("assay", &["assay", "content", "amount_found"], assay)
        .column_if(policy.reads_sequences(), "sequence", &["sequence", "run_id"], |(.., row)| {
            format!("S{}", study.sequences[row.sequence].number)
        })
        .column_if(policy.flags.is_some(), "flag", &["flag", "remark"], |(.., row)| match row.flag {
            Flag::None => "none",
            Flag::Bubble => "bubble",
            Flag::Carryover => "carryover",
        })
        .column_if(policy.retests.is_some(), "kind", &["test_type", "purpose"], |(.., row)| {
            if row.is_retest { "retest" } else { "original" }
        })
        .column_if(policy.water.is_some(), "moisture", &["water_pct", "kf_pct"], |(_, pull, ..)| {
            tenths(pull.water)
        })
        .write(&rows, stream, terms, files);
}

fn tenths(count: i32) -> String {
    format!("{}.{}", count / 10, count % 10)
}

//! Chooses the intraplate events of a catalogue by a policy, and measures their setbacks.

use super::catalogue::{Catalogue, KINDS, Limits, Report, SETTINGS};
use super::geometry::arc_km;
use super::rules::{
    Boundaries, Clusters, Depths, Distance, Errors, Kinds, Margin, Mines, Policy, Quality, Reports, Scales,
    Strength,
};

/// Each event that counts, with its setback in kilometres.
pub fn intraplate<'a>(catalogue: &'a Catalogue, policy: &Policy) -> Vec<(&'a Report, f64)> {
    let mut events = Vec::<&Report>::new();
    for reports in catalogue.reports.chunk_by(|one, other| one.event == other.event) {
        let passes = |report: &&Report| passes(report, catalogue, policy);
        let Some(choice) = policy.reports else {
            events.extend(reports.iter().filter(passes));
            continue;
        };
        let candidates = reports.iter().filter(|report| !policy.screens_before_reports || passes(report));
        let best = candidates.max_by_key(|report| match choice {
            Reports::BestAgency => u8::MAX - report.agency,
            Reports::Latest => report.issue,
            Reports::MostStations => report.stations,
        });
        events.extend(best.filter(passes));
    }
    if policy.declusters_inside_only {
        events.retain(|report| report.location.is_inside);
    }

    let mut counted = Vec::new();
    for &report in &events {
        if is_inside(report, catalogue, policy)
            && !is_dependent(report, &events, catalogue, policy)
            && let Some(km) = setback(report, catalogue, policy)
        {
            counted.push((report, km));
        }
    }
    counted
}

/// In thousandths, which is exact.
fn magnitude(report: &Report, catalogue: &Catalogue, policy: &Policy) -> i32 {
    let conversion = catalogue.conversions[usize::from(report.scale)];
    match policy.scales {
        None | Some(Scales::OnlyMoment) => 100 * report.magnitude,
        Some(Scales::ScaleThenAdd) => conversion.factor * report.magnitude + 100 * conversion.offset,
        Some(Scales::AddThenScale) => conversion.factor * (report.magnitude + conversion.offset),
    }
}

/// By the rules that look at one report alone, and come before the declustering.
fn passes(report: &Report, catalogue: &Catalogue, policy: &Policy) -> bool {
    let (limits, kind) = (&catalogue.limits, KINDS[usize::from(report.kind)]);
    let has_kind = match policy.kinds {
        Kinds::Tectonic => kind == "earthquake",
        Kinds::AndInduced => kind == "earthquake" || kind == "induced",
        Kinds::AllButBlasts => kind != "explosion",
        Kinds::Any => true,
    };
    let magnitude = magnitude(report, catalogue, policy);
    let is_strong = match policy.strength {
        Strength::ByEra if catalogue.year(report) < limits.upgrade_year => {
            magnitude >= 100 * limits.early_least
        }
        Strength::AtLeast | Strength::ByEra => magnitude >= 100 * limits.least,
        Strength::Above => magnitude > 100 * limits.least,
        Strength::Any => true,
    };
    let has_scale = policy.scales != Some(Scales::OnlyMoment) || report.scale == 0;
    has_kind && is_strong && has_scale && is_sound(report, limits, policy)
}

fn is_sound(report: &Report, limits: &Limits, policy: &Policy) -> bool {
    let is_shallow = report.depth_km <= limits.depth_km;
    let has_depth = match policy.depths {
        None => true,
        Some(Depths::Shallow) => is_shallow,
        Some(Depths::ShallowAndMeasured) => is_shallow && report.depth_km != limits.fixed_depth_km,
        Some(Depths::Deep) => report.depth_km > limits.fixed_depth_km,
    };
    let (is_surrounded, is_well_seen) = (report.gap <= limits.gap, report.stations >= limits.stations);
    let is_well_located = match policy.quality {
        None => true,
        Some(Quality::Gap) => is_surrounded,
        Some(Quality::Stations) => is_well_seen,
        Some(Quality::Either) => is_surrounded || is_well_seen,
    };
    let radii = report.location.mine_radii;
    let may_be_blast = match policy.mines {
        None => false,
        Some(Mines::Within) => radii <= 1.0,
        Some(Mines::WithinByDay) => {
            radii <= 1.0 && limits.blasting_hours.contains(&(report.minute / 60 % 24))
        }
        Some(Mines::WithinDouble) => radii <= 2.0,
    };
    has_depth && is_well_located && !may_be_blast
}

fn is_inside(report: &Report, catalogue: &Catalogue, policy: &Policy) -> bool {
    let plate = usize::from(report.location.plate);
    if policy.stops_at_antimeridian && plate == 0 && report.place.is_past_antimeridian() {
        return false;
    }
    report.location.is_inside
        || (policy.takes_bounding_box && catalogue.plates[plate].ring.bounds.contains(&report.place))
}

/// Whether it is the foreshock or aftershock of one of `events`, which are in order of time.
fn is_dependent(report: &Report, events: &[&Report], catalogue: &Catalogue, policy: &Policy) -> bool {
    let Some(clusters) = policy.clusters else { return false };
    let limits = &catalogue.limits;
    let window = 60 * limits.window_h;
    let latest = if clusters == Clusters::AndForeshocks { report.minute + window } else { report.minute - 1 };
    let first = events.partition_point(|other| other.minute < report.minute - window);
    let own_magnitude = magnitude(report, catalogue, policy);
    events[first..].iter().take_while(|other| other.minute <= latest).any(|other| {
        let magnitude = magnitude(other, catalogue, policy);
        let reach_km = match clusters {
            Clusters::ScaledAftershocks => f64::from(limits.window_factor * magnitude) / 1e3,
            _ => f64::from(limits.window_km),
        };
        magnitude > own_magnitude && other.place.km_to(&report.place) <= reach_km
    })
}

/// `None` for an event that the rules after the measuring drop.
fn setback(report: &Report, catalogue: &Catalogue, policy: &Policy) -> Option<f64> {
    let (location, limits) = (&report.location, &catalogue.limits);
    let chords = if policy.distance == Distance::Edge { location.to_edge } else { location.to_vertex };
    let counts = |&(setting, _): &(&str, f64)| match policy.boundaries {
        None => true,
        Some(Boundaries::NoTransforms) => setting != "transform",
        Some(Boundaries::Trenches) => setting == "trench",
        Some(Boundaries::Ridges) => setting == "ridge",
    };
    let counted = SETTINGS.into_iter().zip(chords).filter(counts);
    let mut km = arc_km(counted.map(|(_, chord)| chord).fold(f64::MAX, f64::min));
    if policy.distance == Distance::Hypocentre {
        km = libm::hypot(km, report.depth_km.into());
    }
    match policy.errors {
        Some(Errors::Limited) if report.error_km >= limits.error_km => return None,
        Some(Errors::Subtracted) => km -= f64::from(report.error_km),
        Some(Errors::SubtractedTwice) => km -= 2.0 * f64::from(report.error_km),
        _ => (),
    }
    let margin_km = match policy.margin {
        None => 0.0,
        Some(Margin::Fixed) => f64::from(limits.margin_km),
        Some(Margin::ByMagnitude) => {
            f64::from(limits.margin_factor * magnitude(report, catalogue, policy)) / 1e3
        }
    };
    (km >= margin_km).then_some(km)
}

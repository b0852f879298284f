//! The levels whose rules are drawn: three plates' intraplate events, by a study's own criteria.

use std::collections::BTreeMap;

use super::catalogue::{Catalogue, Conversion, KINDS, Mine, Report, SCALES, SETTINGS};
use super::geometry::Point;
use super::rules::{Distance, Policy, RULES};
use super::selection::intraplate;
use crate::desks::Draw;
use crate::desks::drawn::{Handbook, Rulebook, Sheet, Terms};
use crate::desks::table::{Decimal, csv_text};
use crate::graders::{Field, OutputFile, Tolerance};
use crate::task::{Files, Instance, Stream};

const HANDBOOK: Handbook = Handbook {
    names: &["criteria.txt", "selection.txt", "method.txt"],
    opening: "\
${events} is a catalogue of seismic events. An event's magnitude is its `${mag}` unless a rule says \
otherwise. ${plates} has each plate's vertices in order. An edge is the short great-circle arc from a vertex \
to the next, or from the last to the first. A plate may cross the antimeridian, and longitudes may run from \
0 to 360 in one file and from -180 to 180 in another. Distances are great-circle distances at the surface of \
a sphere of radius 6371 km.

Apply the rules in their order, each to the events that those before it left. Events outside every plate \
stay in until setbacks are measured, and are dropped then. The events that are left at the end are the \
intraplate events.",
    site_kind: "study",
    sites: &["CRATON", "DEEPSLIP", "INLAND", "RIFTNET", "SHIELD", "STABLE"],
};

/// Wording and code that several variants of a rule share.
const SHARED_PASSAGES: [(&str, &str); 8] = [
    ("any_mainshock", "The greater one counts even if this rule drops it too."),
    (
        "measured_rows",
        "Each row of ${plates} gives a vertex and starts an edge. A setback is measured only to the vertex \
         or edge of a row",
    ),
    ("depth_column", "The catalogue gives `${depth}` in ${depth_unit}."),
    ("stays_reduced", "From here on, and in the answer, the setback is this reduced value."),
    ("keep_last", r#"events = list({event["${id}"]: event for event in events}.values())"#),
    (
        "each_scale",
        r#"scales = {row["${scale}"]: row for row in rows("${scales}", ${scales.sep})}
for event in events:
    scale = scales[event["${scale}"]]
    factor, offset = float(scale["${factor}"]), float(scale["${offset}"])"#,
    ),
    (
        "read_mines",
        r#"mines = rows("${mines}", ${mines.sep})
sites = np.array([vector(row) for row in mines])
radii = np.array([float(row["${radius}"]) for row in mines])"#,
    ),
    ("declustering", include_str!("declustering.py.in").trim_ascii_end()),
];

const TOLERANCE: Tolerance = Tolerance::Absolute(0.01);
/// By which a group's farthest event must beat the next.
const MIN_LEAD_KM: f64 = 0.05;

/// How the intraplate events are grouped.
#[derive(Clone, Copy, PartialEq)]
enum Question {
    Plate,
    Year,
    Whole,
}

/// How the files show places and depths.
#[derive(Clone, Copy)]
struct Conventions {
    has_east_longitudes: bool,
    has_depths_in_metres: bool,
}

pub fn draw(draw: &mut Draw) -> Option<Instance> {
    let rulebook = Rulebook::draw(draw, RULES)?;
    let policy = rulebook.policy();
    let question = draw.steady_stream("question").pick(&[Question::Plate, Question::Year, Question::Whole]);
    let catalogue = Catalogue::draw(draw, &policy);
    let is_clear =
        |ranking: &Vec<(f64, usize)>| ranking.len() > 1 && ranking[0].0 - ranking[1].0 > MIN_LEAD_KM;
    if !question.rankings(&catalogue, &policy).values().all(is_clear) {
        return None;
    }

    let stream = &mut draw.stream;
    let conventions =
        Conventions { has_east_longitudes: stream.chance(0.4), has_depths_in_metres: stream.chance(0.4) };
    let (mut terms, mut files) = (terms_of(&catalogue, conventions, &policy), Files::new());
    write_events(&catalogue, conventions, &policy, stream, &mut terms, &mut files);
    write_lists(&catalogue, &policy, stream, &mut terms, &mut files);
    HANDBOOK.write(&rulebook, draw, &mut terms, &mut files);
    rulebook.add_code(&mut terms);
    let instruction = question.instruction(&mut terms);

    let solve = move |policy: &Policy| question.answer(&catalogue, policy);
    let instance = Instance::job(instruction, files, question.output_file(), solve(&policy), Vec::new());
    Some(instance.with_rules(rulebook, solve).worked_in_shell(include_str!("report.py.in"), &terms))
}

impl Question {
    fn key(self) -> &'static str {
        if self == Self::Year { "year" } else { "plate" }
    }

    /// Also sets the worked solution's `${group}` and `${question}`.
    fn instruction(self, terms: &mut Terms) -> String {
        let table =
            "intraplate.csv with a row for each ${key} that has any, and exactly the columns `${key}`, ";
        let (output, group, code) = match self {
            Self::Plate => (table, "plate", include_str!("table.py.in")),
            Self::Year => (table, r#"event["when"].year"#, include_str!("table.py.in")),
            Self::Whole => (
                "answer.json, for all plates together, with exactly the keys ",
                r#""all""#,
                include_str!("whole.py.in"),
            ),
        };
        terms.set("key", self.key());
        terms.set_passage("group", group);
        terms.set_passage("question", code.trim_end());
        terms.fill(&format!(
            "Follow ${{handbook}} to find the intraplate events and their setbacks from the boundary. Write \
             {output}`events` (how many), `mean_km` (their mean setback), `farthest_id` (the event with the \
             largest setback) and `farthest_km` (that setback). Give kilometres to at least two decimals."
        ))
    }

    fn output_file(self) -> OutputFile {
        let values = vec![
            Field::integer("events"),
            Field::number("mean_km", TOLERANCE),
            Field::text("farthest_id"),
            Field::number("farthest_km", TOLERANCE),
        ];
        match self {
            Self::Plate => OutputFile::table("intraplate.csv", vec![Field::text(self.key())], values),
            Self::Year => OutputFile::table("intraplate.csv", vec![Field::integer(self.key())], values),
            Self::Whole => OutputFile::object("answer.json", values),
        }
    }

    /// For each group, its setbacks with their events, largest first.
    fn rankings(self, catalogue: &Catalogue, policy: &Policy) -> BTreeMap<String, Vec<(f64, usize)>> {
        let mut rankings = BTreeMap::<String, Vec<(f64, usize)>>::new();
        for (report, km) in intraplate(catalogue, policy) {
            let key = match self {
                Self::Plate => catalogue.plates[usize::from(report.location.plate)].name.into(),
                Self::Year => catalogue.year(report).to_string(),
                Self::Whole => String::new(),
            };
            rankings.entry(key).or_default().push((km, report.event));
        }
        for ranking in rankings.values_mut() {
            ranking.sort_by(|one, other| other.0.total_cmp(&one.0));
        }
        rankings
    }

    fn answer(self, catalogue: &Catalogue, policy: &Policy) -> String {
        let mut rows = Vec::new();
        for (key, ranking) in self.rankings(catalogue, policy) {
            let (count, (km, event)) = (ranking.len(), ranking[0]);
            let (mean, id) =
                (ranking.iter().map(|(km, _)| km).sum::<f64>() / count as f64, &catalogue.ids[event]);
            if self == Self::Whole {
                return format!(
                    "{{\"events\": {count}, \"mean_km\": {mean:.4}, \"farthest_id\": \"{id}\", \
                     \"farthest_km\": {km:.4}}}\n"
                );
            }
            rows.push(format!("{key},{count},{mean:.4},{id},{km:.4}"));
        }
        csv_text(&format!("{},events,mean_km,farthest_id,farthest_km", self.key()), rows)
    }
}

fn tenths(count: i32) -> Decimal {
    Decimal { count: count.into(), places: 1 }
}

fn degrees(angle: f64) -> Decimal {
    Decimal { count: (1e3 * angle).round() as i64, places: 3 }
}

fn terms_of(catalogue: &Catalogue, conventions: Conventions, policy: &Policy) -> Terms {
    let (mut terms, limits) = (Terms::default(), &catalogue.limits);
    terms.set("least", tenths(limits.least));
    terms.set("early_least", tenths(limits.early_least));
    terms.set("upgrade_year", limits.upgrade_year);
    terms.set("depth_limit", limits.depth_km);
    terms.set("fixed_depth", limits.fixed_depth_km);
    terms.set("gap_limit", limits.gap);
    terms.set("station_limit", limits.stations);
    terms.set("first_hour", limits.blasting_hours.start());
    terms.set("last_hour", limits.blasting_hours.end());
    terms.set("window_km", limits.window_km);
    terms.set("window_factor", limits.window_factor);
    terms.set("window_h", limits.window_h);
    terms.set("error_limit", limits.error_km);
    terms.set("margin_km", limits.margin_km);
    terms.set("margin_factor", limits.margin_factor);
    terms.set("depth_unit", if conventions.has_depths_in_metres { "metres" } else { "km" });
    terms.set_passage("to_km", if conventions.has_depths_in_metres { " / 1000" } else { "" });
    let needs_depth = policy.depths.is_some() || policy.distance == Distance::Hypocentre;
    let read_depth = r#"event["h"] = float(event["${depth}"])${to_km}"#;
    terms.set_passage("read_depth", if needs_depth { read_depth } else { "" });
    for (name, passage) in SHARED_PASSAGES {
        terms.set_passage(name, passage);
    }
    terms
}

fn write_events(
    catalogue: &Catalogue,
    conventions: Conventions,
    policy: &Policy,
    stream: &mut Stream,
    terms: &mut Terms,
    files: &mut Files,
) {
    let mut rows = Vec::from_iter(&catalogue.reports);
    stream.shuffle(&mut rows);
    let (has_reports, has_quality) = (policy.reports.is_some(), policy.quality.is_some());
    let depth_unit = if conventions.has_depths_in_metres { 1000 } else { 1 };
    Sheet::new("events", &["quakes", "catalogue", "seismicity", "hypocentres"])
        .column("id", &["id", "event_id", "evid"], |report: &&Report| &catalogue.ids[report.event])
        .column("time", &["time", "origin_time", "utc"], |report| catalogue.time(report.minute))
        .column("lat", &["lat", "latitude"], |report| degrees(report.place.lat))
        .column("lon", &["lon", "longitude"], |report| match conventions.has_east_longitudes {
            true => degrees(report.place.lon.rem_euclid(360.0)),
            false => degrees(report.place.wrapped().lon),
        })
        .column("depth", &["depth", "focal_depth"], |report| depth_unit * report.depth_km)
        .column("mag", &["mag", "mag_value", "reported_mag"], |report| tenths(report.magnitude))
        .column("kind", &["type", "event_type", "origin_class"], |report| KINDS[usize::from(report.kind)])
        .column_if(policy.scales.is_some(), "scale", &["mag_type", "scale"], |report| {
            SCALES[usize::from(report.scale)]
        })
        .column_if(has_reports, "agency", &["agency", "network", "author"], |report| {
            catalogue.agencies[usize::from(report.agency)]
        })
        .column_if(has_reports, "issue", &["revision", "solution_no"], |report| report.issue)
        .column_if(has_reports || has_quality, "stations", &["nst", "station_count"], |report| {
            report.stations
        })
        .column_if(has_quality, "gap", &["gap_deg", "azimuthal_gap"], |report| report.gap)
        .column_if(policy.errors.is_some(), "error", &["error_km", "erh_km"], |report| report.error_km)
        .write(&rows, stream, terms, files);
}

/// The plates, agencies, scales and mines.
fn write_lists(
    catalogue: &Catalogue,
    policy: &Policy,
    stream: &mut Stream,
    terms: &mut Terms,
    files: &mut Files,
) {
    let mut vertices = Vec::new();
    for (plate, boundary) in catalogue.plates.iter().zip(&catalogue.boundaries) {
        vertices.extend(boundary.iter().map(|(arc, setting)| (plate.name, arc.from.wrapped(), *setting)));
    }
    vertices.sort_by_key(|(name, ..)| *name);
    Sheet::new("plates", &["plates", "boundaries", "outlines"])
        .column("plate", &["plate", "plate_name"], |row: &(&str, Point, usize)| row.0)
        .column("lat", &[], |(_, vertex, _)| degrees(vertex.lat))
        .column("lon", &[], |(_, vertex, _)| degrees(vertex.lon))
        .column_if(policy.boundaries.is_some(), "setting", &["setting", "boundary_type"], |row| {
            SETTINGS[row.2]
        })
        .write(&vertices, stream, terms, files);
    if policy.reports.is_some() {
        let mut agencies = Vec::from_iter(catalogue.agencies.iter().copied().zip(1..));
        agencies.sort_unstable();
        Sheet::new("agencies", &["agencies", "networks", "contributors"])
            .column("agency", &[], |row: &(&str, u8)| row.0)
            .column("rank", &["rank", "order"], |row| row.1)
            .write(&agencies, stream, terms, files);
    }
    if policy.scales.is_some() {
        Sheet::new("scales", &["scales", "conversions", "relations"])
            .column("scale", &[], |row: &(&str, Conversion)| row.0)
            .column("factor", &["factor", "slope"], |row| Decimal { count: row.1.factor.into(), places: 2 })
            .column("offset", &["offset", "shift"], |row| tenths(row.1.offset))
            .write(&Vec::from_iter(SCALES.into_iter().zip(catalogue.conversions)), stream, terms, files);
    }
    if policy.mines.is_some() {
        Sheet::new("mines", &["mines", "quarries", "blast_sites"])
            .column("lat", &[], |mine: &Mine| degrees(mine.place.lat))
            .column("lon", &[], |mine| degrees(mine.place.wrapped().lon))
            .column("radius", &["radius_km", "reach_km"], |mine| mine.radius_km)
            .write(&catalogue.mines, stream, terms, files);
    }
}

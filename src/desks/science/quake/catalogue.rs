//! Draws three plates, their mines and a catalogue of events. What a rule speaks of is common and comes at
//! random places, so nothing marks it out.

use super::deepest::draw_ids;
use super::geometry::{Arc, KM_PER_DEGREE, Point, arc_km};
use super::plates::{Plate, draw_plates};
use super::rules::Policy;
use crate::desks::Draw;
use crate::task::Stream;

pub const KINDS: [&str; 4] = ["earthquake", "induced", "landslide", "explosion"];
/// The first needs no conversion.
pub const SCALES: [&str; 4] = ["Mw", "ML", "mb", "Ms"];
pub const SETTINGS: [&str; 3] = ["ridge", "trench", "transform"];
const AGENCIES: [&str; 7] = ["BGS", "EMSC", "GFZ", "GNS", "INGV", "JMA", "NEIC"];
pub const YEARS: i32 = 5;
/// Of five years without a leap day, so that no event falls in a sixth.
const MINUTES: i32 = YEARS * 365 * 24 * 60;
/// No report lies nearer to an edge. That is more than twice any location error, and far more than an arc
/// strays from a straight edge.
const CLEARANCE_KM: f64 = 25.0;
/// How far beyond a plate's bounding box events fall, in degrees.
const MARGIN: f64 = 1.0;

/// One agency's solution for an event.
#[derive(Clone, Copy)]
pub struct Report {
    /// A place in `Catalogue::ids`.
    pub event: usize,
    /// Since the first year began. No two events share one.
    pub minute: i32,
    pub place: Point,
    pub depth_km: i32,
    /// In tenths.
    pub magnitude: i32,
    /// Places in `KINDS`, `SCALES` and `Catalogue::agencies`.
    pub kind: u8,
    pub scale: u8,
    pub agency: u8,
    pub issue: u8,
    pub stations: u8,
    pub error_km: u8,
    pub gap: u16,
    pub location: Location,
}

/// What no policy changes about a place, measured once.
#[derive(Clone, Copy)]
pub struct Location {
    /// The plate that it is in or beside, as a place in `Catalogue::plates`.
    pub plate: u8,
    pub is_inside: bool,
    /// These two are squared chords, by setting.
    pub to_vertex: [f64; 3],
    pub to_edge: [f64; 3],
    /// The least of its distances from the mines, each in radii of that mine.
    pub mine_radii: f64,
}

pub struct Mine {
    pub place: Point,
    pub radius_km: i32,
}

#[derive(Clone, Copy)]
pub struct Conversion {
    /// In hundredths.
    pub factor: i32,
    /// In tenths.
    pub offset: i32,
}

/// The constants that the rules may name. Magnitudes are in tenths.
pub struct Limits {
    pub least: i32,
    pub early_least: i32,
    pub upgrade_year: i32,
    pub depth_km: i32,
    pub fixed_depth_km: i32,
    pub gap: u16,
    pub stations: u8,
    pub blasting_hours: std::ops::RangeInclusive<i32>,
    pub window_km: i32,
    pub window_factor: i32,
    pub window_h: i32,
    pub error_km: u8,
    pub margin_km: i32,
    pub margin_factor: i32,
}

pub struct Catalogue {
    pub first_year: i32,
    pub limits: Limits,
    /// The first crosses the antimeridian.
    pub plates: Vec<Plate>,
    /// For each plate, its edges, each with a place in `SETTINGS`.
    pub boundaries: Vec<Vec<(Arc, usize)>>,
    pub mines: Vec<Mine>,
    /// The best first.
    pub agencies: Vec<&'static str>,
    pub conversions: [Conversion; SCALES.len()],
    pub ids: Vec<String>,
    /// In order of time, so that an event's reports stand together.
    pub reports: Vec<Report>,
}

impl Catalogue {
    /// The data has only what the rules of `policy` explain.
    pub fn draw(draw: &mut Draw, policy: &Policy) -> Self {
        let (stream, count) = (&mut draw.stream, draw.knobs.rows);
        let first_year = stream.range(2004..=2020);
        let plates = draw_plates(stream, draw.level);
        let boundaries = plates.iter().map(|plate| draw_boundary(stream, plate)).collect();
        let mut conversions = SCALES
            .map(|_| Conversion { factor: 100 + stream.pick(&[-1, 1]) * stream.range(12..=22), offset: 0 });
        // The offset makes up for most of the factor, as in published relations.
        for conversion in &mut conversions {
            conversion.offset = (100 - conversion.factor) * 45 / 100 + stream.pick(&[-2, -1, 1, 2]);
        }
        conversions[0] = Conversion { factor: 100, offset: 0 };
        let mut catalogue = Self {
            first_year,
            limits: Limits::draw(stream, first_year),
            plates,
            boundaries,
            mines: Vec::new(),
            agencies: stream.sample(&AGENCIES, 5),
            conversions,
            ids: draw_ids(stream, count),
            reports: Vec::new(),
        };
        stream.shuffle(&mut catalogue.ids);
        for place in 0..if policy.mines.is_some() { 12 } else { 0 } {
            let place = catalogue.draw_place(stream, place % catalogue.plates.len(), true);
            catalogue.mines.push(Mine { place, radius_km: 10 * stream.range(12..=24) });
        }
        catalogue.draw_events(stream, count, policy);
        catalogue
    }

    fn draw_place(&self, stream: &mut Stream, plate: usize, is_inside: bool) -> Point {
        let ring = &self.plates[plate].ring;
        loop {
            let lon = stream.range(ring.bounds.west - MARGIN..=ring.bounds.east + MARGIN);
            let place =
                Point::new(lon, stream.range(ring.bounds.south - MARGIN..=ring.bounds.north + MARGIN));
            if !is_inside || ring.contains(&place) {
                return place;
            }
        }
    }

    fn draw_events(&mut self, stream: &mut Stream, count: usize, policy: &Policy) {
        let mut minutes = std::collections::BTreeSet::new();
        while minutes.len() < count {
            let plate = stream.range(0..=self.plates.len() - 1);
            let is_cluster = policy.clusters.is_some() && stream.chance(0.15);
            // Many clusters straddle a boundary, so that a mainshock outside matters.
            let centre = if is_cluster && stream.chance(0.7) {
                stream.pick(&self.plates[plate].ring.vertices)
            } else {
                let is_inside = stream.chance(0.75);
                self.draw_place(stream, plate, is_inside)
            };
            let start = stream.range(0..=MINUTES - 1);
            for _ in 0..if is_cluster { stream.range(4..=10) } else { 1 } {
                let (mut place, mut minute) = (centre, start);
                if is_cluster {
                    place = near(stream, centre, 0.6 * f64::from(self.limits.window_km));
                    minute += stream.range(0..=90 * self.limits.window_h);
                }
                if minutes.len() < count && minute < MINUTES && !minutes.contains(&minute) {
                    let reports = self.draw_reports(stream, minutes.len(), minute, (plate, place), policy);
                    if !reports.is_empty() {
                        minutes.insert(minute);
                        self.reports.extend(reports);
                    }
                }
            }
        }
        self.reports.sort_by_key(|report| report.minute);
        self.reports.shrink_to_fit();
    }

    /// Those of an event's reports that lie clear of the boundary. No two share an agency, an issue or a
    /// count of stations.
    fn draw_reports(
        &self,
        stream: &mut Stream,
        event: usize,
        minute: i32,
        (plate, epicentre): (usize, Point),
        policy: &Policy,
    ) -> Vec<Report> {
        let limits = &self.limits;
        let count = if policy.reports.is_some() { stream.pick(&[1, 1, 1, 2, 2, 3]) } else { 1 };
        let agencies = stream.sample(&[0, 1, 2, 3, 4], count);
        let issues = stream.sample(&[1, 2, 3, 4], count);
        let kind = if stream.chance(0.8) { 0 } else { stream.range(1..=3) };
        let magnitude = limits.least - 3 + stream.range(0..=14).min(stream.range(0..=24));
        let mut reports = Vec::<Report>::new();
        for (agency, issue) in agencies.into_iter().zip(issues) {
            let place = near(stream, epicentre, 15.0);
            let stations = stream.range(4..=60);
            let Some(location) = self.locate(plate, &place) else { continue };
            if reports.iter().any(|other| other.stations == stations) {
                continue;
            }
            let is_fixed = stream.chance(0.15);
            reports.push(Report {
                event,
                minute,
                place,
                depth_km: if is_fixed {
                    limits.fixed_depth_km
                } else {
                    stream.range(2..=limits.depth_km * 5 / 4)
                },
                magnitude: magnitude + stream.range(-1..=1),
                kind,
                scale: if policy.scales.is_some() && stream.chance(0.4) { stream.range(1..=3) } else { 0 },
                agency,
                issue,
                stations,
                error_km: stream.range(1..=12),
                gap: stream.range(20..=limits.gap * 5 / 4),
                location,
            });
        }
        reports
    }

    /// `None` for a place that is too near to an edge.
    fn locate(&self, plate: usize, place: &Point) -> Option<Location> {
        let (mut to_vertex, mut to_edge) = ([f64::MAX; 3], [f64::MAX; 3]);
        for (arc, setting) in &self.boundaries[plate] {
            to_vertex[*setting] = to_vertex[*setting].min(arc.from.squared_chord(place));
            to_edge[*setting] = to_edge[*setting].min(arc.squared_chord(place));
        }
        if arc_km(to_edge.into_iter().fold(f64::MAX, f64::min)) < CLEARANCE_KM {
            return None;
        }
        let radii = self.mines.iter().map(|mine| mine.place.km_to(place) / f64::from(mine.radius_km));
        let is_inside = self.plates[plate].ring.contains(place);
        Some(Location {
            plate: plate as u8,
            is_inside,
            to_vertex,
            to_edge,
            mine_radii: radii.fold(f64::MAX, f64::min),
        })
    }

    pub fn time(&self, minute: i32) -> jiff::civil::DateTime {
        let start = jiff::civil::date(self.first_year as i16, 1, 1).at(0, 0, 0, 0);
        start + jiff::SignedDuration::from_mins(minute.into())
    }

    pub fn year(&self, report: &Report) -> i32 {
        self.time(report.minute).year().into()
    }
}

impl Limits {
    fn draw(stream: &mut Stream, first_year: i32) -> Self {
        let (least, first_hour) = (stream.range(38..=48), stream.range(6..=9));
        Self {
            least,
            early_least: least + stream.range(3..=5),
            upgrade_year: first_year + stream.range(1..=3),
            depth_km: 5 * stream.range(10..=16),
            fixed_depth_km: stream.pick(&[10, 12, 15]),
            gap: 10 * stream.range(16..=24),
            stations: stream.range(12..=20),
            blasting_hours: first_hour..=first_hour + stream.range(8..=11),
            window_km: 10 * stream.range(22..=28),
            window_factor: stream.range(32..=38),
            window_h: 24 * stream.range(5..=15),
            error_km: stream.range(9..=11),
            margin_km: 5 * stream.range(9..=12),
            margin_factor: stream.range(16..=20),
        }
    }
}

/// Six stretches of like length, two of each setting.
fn draw_boundary(stream: &mut Stream, plate: &Plate) -> Vec<(Arc, usize)> {
    let settings = stream.sample(&[0, 0, 1, 1, 2, 2], 6);
    let count = plate.ring.vertices.len() - 1;
    plate
        .ring
        .arcs()
        .enumerate()
        .map(|(place, arc)| (arc, settings[place * settings.len() / count]))
        .collect()
}

/// A place up to `km` from `centre`, both northwards and eastwards.
fn near(stream: &mut Stream, centre: Point, km: f64) -> Point {
    let [east, north] = [(); 2].map(|()| stream.range(-km..=km) / KM_PER_DEGREE);
    Point::new(centre.lon + east / libm::cos(centre.lat.to_radians()), centre.lat + north)
}

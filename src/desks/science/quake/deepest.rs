//! The first levels: the one earthquake that lies deepest inside a named plate.

use std::collections::BTreeSet;

use super::geometry::{Bounds, EARTH_RADIUS_KM, KM_PER_DEGREE, Point, Ring};
use super::plates::{Plate, draw_plates, plates_json};
use crate::desks::Draw;
use crate::desks::drawn::Terms;
use crate::desks::table::csv_text;
use crate::graders::{Field, OutputFile, Tolerance};
use crate::task::{Decoy, Files, Instance, Stream};

/// The winner's distance is in this range, which leaves room farther in for events that do not count.
const WINNER_KM: std::ops::Range<f64> = 500.0..660.0;
/// The factor by which the winner beats every other event that counts.
const LEAD: f64 = 1.03;
/// Two decimals are within this.
const TOLERANCE_KM: f64 = 0.006;
/// By how much more than three tolerances a wrong distance of the winner misses.
const CLEAR_MISS_KM: f64 = 0.02;
const EQUATORIAL_RADIUS_KM: f64 = 6378.137;
/// From the nearest vertex, which keeps an event 30 km from any edge.
const CLEARANCE_KM: f64 = 33.0;
/// How far beyond a plate's bounding box events fall, in degrees.
const MARGIN: f64 = 2.0;
/// How many places to try for one event before giving up the draw.
const MAX_TRIES: usize = 400;
const EARTHQUAKE: &str = "earthquake";
const OTHER_KINDS: [&str; 3] = ["explosion", "quarry blast", "landslide"];

#[derive(Clone, Copy)]
struct Event {
    place: Point,
    /// In tenths.
    magnitude: u8,
    kind: &'static str,
}

/// A wrong method.
#[derive(Clone, Copy, PartialEq)]
enum Slip {
    Degrees,
    BoundingBox,
    NoContainment,
    ConvexHull,
    EveryPlate,
    AnyMagnitude,
    AnyKind,
    WrappedRing,
    /// Keeps the events and the vertices of one side of the antimeridian.
    OneSide {
        is_past: bool,
    },
}

impl Slip {
    fn name(self) -> &'static str {
        match self {
            Self::Degrees => "measured distances in degrees",
            Self::BoundingBox => "took the plate's bounding box for the plate",
            Self::NoContainment => "did not check that the event is inside the plate",
            Self::ConvexHull => "took the plate's convex hull for the plate",
            Self::EveryPlate => "searched every plate",
            Self::AnyMagnitude => "ignored the magnitude limit",
            Self::AnyKind => "ignored the event type",
            Self::WrappedRing => "did not unwrap longitudes at the antimeridian",
            Self::OneSide { .. } => "cut the plate off at the antimeridian",
        }
    }
}

struct Search {
    level: u8,
    /// The first is the one asked about.
    plates: Vec<Plate>,
    /// In tenths. The stated limit is half a tenth lower, so that no event lies on it.
    min_magnitude: u8,
    hull: Ring,
    wrapped: Ring,
}

impl Search {
    fn draw(stream: &mut Stream, level: u8) -> Self {
        let plates = draw_plates(stream, level);
        let min_magnitude = if level == 1 { 30 } else { stream.range(40..=50) };
        let (hull, wrapped) = (plates[0].ring.convex_hull(), plates[0].ring.wrapped());
        Self { level, plates, min_magnitude, hull, wrapped }
    }

    /// The event's distance from the boundary if it counts, by the right method or with a slip.
    fn distance_km(&self, event: &Event, slip: Option<Slip>) -> Option<f64> {
        let is_weak = event.magnitude < self.min_magnitude && slip != Some(Slip::AnyMagnitude);
        if is_weak || (event.kind != EARTHQUAKE && slip != Some(Slip::AnyKind)) {
            return None;
        }
        let place = &event.place;
        let ring = match slip {
            Some(Slip::EveryPlate) => {
                &self.plates.iter().find(|plate| plate.ring.bounds.contains(place))?.ring
            }
            _ => &self.plates[0].ring,
        };
        let is_inside = match slip {
            Some(Slip::BoundingBox) => ring.bounds.contains(place),
            Some(Slip::NoContainment) => true,
            Some(Slip::ConvexHull) => self.hull.contains(place),
            Some(Slip::WrappedRing) => self.wrapped.contains(&place.wrapped()),
            Some(Slip::OneSide { is_past }) => {
                place.is_past_antimeridian() == is_past && ring.contains(place)
            }
            _ => ring.contains(place),
        };
        is_inside.then(|| match slip {
            Some(Slip::Degrees) => ring.nearest_vertex_degrees(place) * KM_PER_DEGREE,
            Some(Slip::OneSide { .. }) => ring.nearest_vertex_on_own_side_km(place),
            _ => ring.nearest_vertex_km(place),
        })
    }

    /// The index and distance of the event that a method picks.
    fn farthest(&self, events: &[Event], slip: Option<Slip>) -> Option<(usize, f64)> {
        let measure = |(index, event)| Some((index, self.distance_km(event, slip)?));
        events.iter().enumerate().filter_map(measure).max_by(|left, right| left.1.total_cmp(&right.1))
    }

    /// An event like `model`, in or near `bounds` but clear of the boundary of `plate`, that `suits`.
    fn place(
        stream: &mut Stream,
        plate: &Plate,
        bounds: Bounds,
        model: Event,
        suits: impl Fn(&Event) -> bool,
    ) -> Option<Event> {
        let candidate = |_| {
            let lon = stream.range(bounds.west - MARGIN..=bounds.east + MARGIN);
            Event {
                place: Point::new(lon, stream.range(bounds.south - MARGIN..=bounds.north + MARGIN)),
                ..model
            }
        };
        let is_clear = |event: &Event| plate.ring.nearest_vertex_km(&event.place) >= CLEARANCE_KM;
        (0..MAX_TRIES).map(candidate).find(|event| suits(event) && is_clear(event))
    }

    /// An earthquake that is strong enough to count, yet to be placed.
    fn earthquake(&self, stream: &mut Stream) -> Event {
        let excess = stream.range(0..=25).min(stream.range(0..=25));
        Event { place: Point::new(0.0, 0.0), magnitude: self.min_magnitude + excess, kind: EARTHQUAKE }
    }

    /// A winner, an event for each slip that it prefers to the winner, and a background, in random order.
    /// `winner_is_past` says on which side of the antimeridian it lies.
    fn draw_events(
        &self,
        stream: &mut Stream,
        count: usize,
        slips: &[Slip],
        winner_is_past: bool,
    ) -> Option<Vec<Event>> {
        let model = self.earthquake(stream);
        let winner = Self::place(stream, &self.plates[0], self.plates[0].ring.bounds, model, |event| {
            let Some(km) = self.distance_km(event, None) else { return false };
            event.place.is_past_antimeridian() == winner_is_past
                && WINNER_KM.contains(&km)
                && km - self.plates[0].ring.nearest_edge_km(&event.place) > CLEAR_MISS_KM
                && (km - km.round()).abs() > CLEAR_MISS_KM
        })?;
        let winner_km = self.distance_km(&winner, None)?;
        let loses = |event: &Event| self.distance_km(event, None).is_none_or(|km| km * LEAD <= winner_km);

        let mut events = vec![winner];
        for &slip in slips {
            // A slip that overlooks the winner needs no bait.
            let Some(to_beat) = self.distance_km(&winner, Some(slip)) else { continue };
            let model = self.spoiled(stream, slip == Slip::AnyMagnitude, slip == Slip::AnyKind);
            let tempts =
                |event: &Event| self.distance_km(event, Some(slip)).is_some_and(|km| km > to_beat * 1.01);
            let plate = &self.plates[usize::from(slip == Slip::EveryPlate)];
            let bounds = match slip {
                // Only an event beside the cut has its nearest vertex across it.
                Slip::OneSide { .. } => Bounds { west: 180.0, east: 180.0, ..plate.ring.bounds },
                _ => plate.ring.bounds,
            };
            events.push(Self::place(stream, plate, bounds, model, |event| tempts(event) && loses(event))?);
        }
        while events.len() < count {
            let [is_weak, is_other] = [0.35, 0.2].map(|chance| self.level > 1 && stream.chance(chance));
            let model = self.spoiled(stream, is_weak, is_other);
            // The plate asked about gets a double share.
            let plate = &self.plates[stream.pick(&[0, 0, 1, 2]) % self.plates.len()];
            events.push(Self::place(stream, plate, plate.ring.bounds, model, loses)?);
        }
        stream.shuffle(&mut events);
        Some(events)
    }

    /// An event yet to be placed, which fails the filters named.
    fn spoiled(&self, stream: &mut Stream, is_weak: bool, is_other_kind: bool) -> Event {
        let mut event = self.earthquake(stream);
        if is_weak {
            event.magnitude = self.min_magnitude - stream.range(1..=8);
        }
        if is_other_kind {
            event.kind = stream.pick(&OTHER_KINDS);
        }
        event
    }

    /// The answers of wrong methods that need no bait, each as its method, an event's index and a distance.
    fn other_slips(
        &self,
        events: &[Event],
        winner: usize,
        km: f64,
    ) -> Option<Vec<(&'static str, usize, f64)>> {
        let ring = &self.plates[0].ring;
        let measure = |(index, event)| Some((index, self.distance_km(event, None)?));
        let mut ranking = Vec::from_iter(events.iter().enumerate().filter_map(measure));
        ranking.sort_by(|one, other| other.1.total_cmp(&one.1));
        let place = &events[winner].place;
        let (shallowest, shallowest_km) = *ranking.last()?;
        let mut slips = vec![
            ("measured to the nearest edge, not vertex", winner, ring.nearest_edge_km(place)),
            ("took the equatorial radius", winner, km * EQUATORIAL_RADIUS_KM / EARTH_RADIUS_KM),
            ("rounded to whole kilometres", winner, km.round()),
            ("chose the event nearest to the boundary", shallowest, shallowest_km),
        ];
        if self.level >= 3 {
            let is_across = |&(index, _): &(usize, f64)| {
                events[index].place.is_past_antimeridian() != place.is_past_antimeridian()
            };
            let (index, km) = ranking.into_iter().find(is_across)?;
            slips.push(("missed the events across the antimeridian", index, km));
        }
        Some(slips)
    }

    fn magnitude_limit(&self) -> String {
        format!("{}5", tenths(self.min_magnitude - 1))
    }

    fn script_terms(&self) -> Terms {
        let mut terms = Terms::default();
        terms.set("plate", self.plates[0].name);
        terms.set("limit", self.magnitude_limit());
        let filter = "if row[\"type\"] != \"earthquake\" or float(row[\"mag\"]) < ${limit}:\n    continue";
        terms.set_passage("filter", if self.level >= 2 { filter } else { "" });
        terms.set_passage("unwrap_ring", if self.level >= 3 { "lons %= 360" } else { "" });
        terms.set_passage("unwrap_event", if self.level >= 3 { "lon %= 360" } else { "" });
        terms
    }

    fn instruction(&self) -> String {
        let filter = match self.level {
            1 => String::new(),
            _ => format!(" of type earthquake with mag >= {}", self.magnitude_limit()),
        };
        let crossing = if self.level >= 3 { " (which crosses the antimeridian)" } else { "" };
        format!(
            "quakes.csv (id,lat,lon,mag,type) lists events. plates.json maps a plate's name to its closed \
             ring of [lon,lat] vertices, in degrees. Among events{filter} inside the {} plate{crossing}, \
             find the one farthest from its nearest vertex of that ring, by great-circle distance on a \
             sphere of radius 6371 km. Write answer.json with exactly the keys id and distance_km (that \
             distance, to at least two decimals).",
            self.plates[0].name
        )
    }
}

pub fn draw(draw: &mut Draw) -> Option<Instance> {
    let winner_is_past = draw.level >= 3 && draw.steady_stream("side").chance(0.5);
    let stream = &mut draw.stream;
    let search = Search::draw(stream, draw.level);
    let mut slips = vec![Slip::Degrees, Slip::BoundingBox, Slip::NoContainment];
    if draw.level >= 2 {
        slips.extend([Slip::ConvexHull, Slip::EveryPlate, Slip::AnyMagnitude, Slip::AnyKind]);
    }
    if draw.level >= 3 {
        // The other side lacks the winner, and so needs no bait.
        slips.extend([Slip::WrappedRing, Slip::OneSide { is_past: winner_is_past }]);
    }
    let events = search.draw_events(stream, draw.knobs.rows, &slips, winner_is_past)?;
    let ids = draw_ids(stream, events.len());

    let answer =
        |index: usize, km: f64| format!("{{\"id\": \"{}\", \"distance_km\": {km:.4}}}\n", ids[index]);
    let (winner, winner_km) = search.farthest(&events, None)?;
    let mut decoys = Vec::new();
    for slip in slips {
        let (index, km) = search.farthest(&events, Some(slip))?;
        decoys.push(Decoy::new(slip.name(), answer(index, km)));
    }
    for (method, index, km) in search.other_slips(&events, winner, winner_km)? {
        decoys.push(Decoy::new(method, answer(index, km)));
    }
    let rows = ids.iter().zip(&events).map(|(id, Event { place, magnitude, kind })| {
        format!("{id},{:.3},{:.3},{},{kind}", place.lat, place.wrapped().lon, tenths(*magnitude))
    });
    let files = Files::from([
        ("quakes.csv".into(), csv_text("id,lat,lon,mag,type", rows)),
        ("plates.json".into(), plates_json(&search.plates)),
    ]);
    let fields = vec![Field::text("id"), Field::number("distance_km", Tolerance::Absolute(TOLERANCE_KM))];
    let file = OutputFile::object("answer.json", fields);
    let instance = Instance::job(search.instruction(), files, file, answer(winner, winner_km), decoys);
    Some(instance.worked_in_shell(include_str!("deepest.py.in"), &search.script_terms()))
}

pub fn draw_ids(stream: &mut Stream, count: usize) -> Vec<String> {
    let mut numbers = BTreeSet::new();
    while numbers.len() < count {
        numbers.insert(stream.range(10_000..=99_999));
    }
    numbers.iter().map(|number| format!("ev{number}")).collect()
}

fn tenths(count: u8) -> String {
    format!("{}.{}", count / 10, count % 10)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_winner_is_the_farthest_strong_earthquake_inside() {
        let corners = [(170.0, 0.0), (180.0, -10.0), (190.0, 0.0), (180.0, 10.0)];
        let ring = Ring::new(corners.map(|(lon, lat)| Point::new(lon, lat)).into());
        let (hull, wrapped) = (ring.convex_hull(), ring.wrapped());
        let search = Search {
            level: 3,
            plates: vec![Plate { name: "Arden", ring }],
            min_magnitude: 45,
            hull,
            wrapped,
        };
        let rows = [
            (172.0, 60, EARTHQUAKE),
            (185.0, 45, EARTHQUAKE),
            (181.0, 44, EARTHQUAKE),
            (180.0, 60, "explosion"),
            (220.0, 60, EARTHQUAKE),
        ];
        let events =
            rows.map(|(lon, magnitude, kind)| Event { place: Point::new(lon, 0.0), magnitude, kind });
        let (winner, km) = search.farthest(&events, None).unwrap();
        assert_eq!((winner, km.round()), (1, 556.0));
        let slips = [Slip::AnyMagnitude, Slip::AnyKind, Slip::NoContainment];
        assert_eq!(slips.map(|slip| search.farthest(&events, Some(slip)).unwrap().0), [2, 3, 4]);
        let slips = search.other_slips(&events, winner, km).unwrap();
        assert!(matches!(slips.last(), Some(("missed the events across the antimeridian", 0, _))));
    }

    #[test]
    fn the_winner_lies_on_either_side_of_the_antimeridian() {
        let is_negative = |&seed: &u64| {
            let mut source = Draw::new(&super::super::FAMILY, "sci_quake-L3", 3, seed);
            let instance = std::iter::repeat_with(|| draw(&mut source)).flatten().next().unwrap();
            let id = instance.reference.text().split('"').nth(3).unwrap();
            let row = instance.files["quakes.csv"].lines().find(|row| row.starts_with(id)).unwrap();
            row.split(',').nth(2).unwrap().starts_with('-')
        };
        assert!((8..=22).contains(&(0..30).filter(is_negative).count()));
    }
}

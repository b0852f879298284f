//! The earthquake that lies deepest inside a tectonic plate.

mod geometry;
mod plates;

use std::collections::BTreeSet;

use self::geometry::{KM_PER_DEGREE, Point, Ring};
use self::plates::{Plate, draw_plates, plates_json};
use crate::desks::table::csv_text;
use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::graders::{Field, OutputFile, Tolerance};
use crate::task::{Decoy, Domain, Files, Instance, Stream};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "sci_quake",
    domain: Domain::Science,
    summary: "Find the earthquake farthest inside a tectonic plate",
    levels: &[LevelSpec::plain(1, 32), LevelSpec::plain(1, 32), LevelSpec::plain(1, 32)],
    default_levels: 3,
    tools: |_| sets::shell(),
    draw,
};

const EVENT_COUNTS: [usize; 3] = [150, 300, 500];
/// The winner's distance is in this range, which leaves room farther in for events that do not count.
const WINNER_KM: std::ops::Range<f64> = 500.0..660.0;
/// The factor by which the winner beats every other event that counts.
const LEAD: f64 = 1.03;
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
    StrictMagnitude,
    WrappedRing,
    WrappedEvents,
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
            Self::StrictMagnitude => "left out events exactly at the magnitude limit",
            Self::WrappedRing => "did not unwrap longitudes at the antimeridian",
            Self::WrappedEvents => "unwrapped the ring's longitudes but not the events'",
        }
    }
}

struct Search {
    level: u8,
    /// The first is the one asked about.
    plates: Vec<Plate>,
    /// In tenths.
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
        let min_magnitude = match slip {
            Some(Slip::AnyMagnitude) => 0,
            Some(Slip::StrictMagnitude) => self.min_magnitude + 1,
            _ => self.min_magnitude,
        };
        if event.magnitude < min_magnitude || (event.kind != EARTHQUAKE && slip != Some(Slip::AnyKind)) {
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
            Some(Slip::WrappedEvents) => ring.contains(&place.wrapped()),
            _ => ring.contains(place),
        };
        is_inside.then(|| match slip {
            Some(Slip::Degrees) => ring.nearest_vertex_degrees(place) * KM_PER_DEGREE,
            _ => ring.nearest_vertex_km(place),
        })
    }

    /// The index and distance of the event that a method picks.
    fn farthest(&self, events: &[Event], slip: Option<Slip>) -> Option<(usize, f64)> {
        let measure = |(index, event)| Some((index, self.distance_km(event, slip)?));
        events.iter().enumerate().filter_map(measure).max_by(|left, right| left.1.total_cmp(&right.1))
    }

    /// An event like `model`, near `plate` but clear of its boundary, that `suits`.
    fn place(
        stream: &mut Stream,
        plate: &Plate,
        model: Event,
        suits: impl Fn(&Event) -> bool,
    ) -> Option<Event> {
        let bounds = plate.ring.bounds;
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
    fn draw_events(&self, stream: &mut Stream, slips: &[Slip]) -> Option<Vec<Event>> {
        let mut model = self.earthquake(stream);
        if slips.contains(&Slip::StrictMagnitude) {
            model.magnitude = self.min_magnitude;
        }
        let winner = Self::place(stream, &self.plates[0], model, |event| {
            (self.level < 3 || event.place.lon > 180.0)
                && self.distance_km(event, None).is_some_and(|km| WINNER_KM.contains(&km))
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
            events.push(Self::place(stream, plate, model, |event| tempts(event) && loses(event))?);
        }
        while events.len() < EVENT_COUNTS[usize::from(self.level) - 1] {
            let [is_weak, is_other] = [0.35, 0.2].map(|chance| self.level > 1 && stream.chance(chance));
            let model = self.spoiled(stream, is_weak, is_other);
            // The plate asked about gets a double share.
            let plate = &self.plates[stream.pick(&[0, 0, 1, 2]) % self.plates.len()];
            events.push(Self::place(stream, plate, model, loses)?);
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

    fn instruction(&self) -> String {
        let filter = match self.level {
            1 => String::new(),
            _ => format!(" of type earthquake with mag >= {}", tenths(self.min_magnitude)),
        };
        let crossing = if self.level >= 3 { "; the plate crosses the antimeridian" } else { "" };
        format!(
            "quakes.csv (id,lat,lon,mag,type) lists events. plates.json maps a plate's name to its closed \
             ring of [lon,lat] vertices, in degrees. Among events{filter} inside the {} plate (edges are \
             straight in lon/lat{crossing}), find the one farthest from its nearest vertex of that ring, by \
             great-circle distance on a sphere of radius 6371 km. Write answer.json with exactly the keys id \
             and distance_km (that distance, to at least one decimal).",
            self.plates[0].name
        )
    }
}

fn draw(draw: &mut Draw) -> Option<Instance> {
    let stream = &mut draw.stream;
    let search = Search::draw(stream, draw.level);
    let mut slips = vec![Slip::Degrees, Slip::BoundingBox, Slip::NoContainment];
    if draw.level >= 2 {
        slips.extend([Slip::ConvexHull, Slip::EveryPlate, Slip::AnyMagnitude, Slip::AnyKind]);
        // Not always, or the magnitude would point to the winner.
        slips.extend(stream.chance(0.3).then_some(Slip::StrictMagnitude));
    }
    if draw.level >= 3 {
        slips.extend([Slip::WrappedRing, Slip::WrappedEvents]);
    }
    let events = search.draw_events(stream, &slips)?;
    let ids = draw_ids(stream, events.len());

    let answer = |slip| {
        let (index, km) = search.farthest(&events, slip)?;
        Some(format!("{{\"id\": \"{}\", \"distance_km\": {km:.2}}}\n", ids[index]))
    };
    let decoy = |slip: Slip| Some(Decoy::new(slip.name(), answer(Some(slip))?));
    let decoys = slips.into_iter().map(decoy).collect::<Option<_>>()?;
    let rows = ids.iter().zip(&events).map(|(id, Event { place, magnitude, kind })| {
        format!("{id},{:.3},{:.3},{},{kind}", place.lat, place.wrapped().lon, tenths(*magnitude))
    });
    let files = Files::from([
        ("quakes.csv".into(), csv_text("id,lat,lon,mag,type", rows)),
        ("plates.json".into(), plates_json(&search.plates)),
    ]);
    let fields = vec![Field::text("id"), Field::number("distance_km", Tolerance::Relative(0.005))];
    let file = OutputFile::object("answer.json", fields);
    Some(Instance::job(search.instruction(), files, file, answer(None)?, decoys))
}

fn draw_ids(stream: &mut Stream, count: usize) -> Vec<String> {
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
        let slips = [
            Slip::StrictMagnitude,
            Slip::WrappedEvents,
            Slip::AnyMagnitude,
            Slip::AnyKind,
            Slip::NoContainment,
        ];
        assert_eq!(slips.map(|slip| search.farthest(&events, Some(slip)).unwrap().0), [0, 0, 2, 3, 4]);
    }
}

//! Invented tectonic plates, which neither touch one another nor reach a pole.

use std::f64::consts::{PI, TAU};

use super::geometry::{KM_PER_DEGREE, Point, Ring};
use crate::task::Stream;

const NAMES: [&str; 10] =
    ["Arden", "Brenna", "Corvo", "Delmar", "Eskar", "Faro", "Galen", "Halden", "Istra", "Jura"];
const CORNERS: u32 = 48;
/// Vertices end up under 25 km apart, although degrees of longitude shrink along an edge.
const STEP_KM: f64 = 23.5;
/// Above level 3, where the nearest vertex and the nearest edge should differ by much.
const COARSE_STEP_KM: f64 = 180.0;
/// Degrees of longitude between neighbouring plates' centres: more than any plate is wide.
const SPACING: f64 = 90.0;

pub struct Plate {
    pub name: &'static str,
    pub ring: Ring,
}

/// The level's plates, with the one to ask about first.
pub fn draw_plates(stream: &mut Stream, level: u8) -> Vec<Plate> {
    let names = stream.sample(&NAMES, if level == 1 { 1 } else { 3 });
    let offsets = stream.sample(&[-SPACING, 0.0, SPACING], 3);
    let middle = match level {
        1 | 2 => stream.range(-40.0..=40.0),
        _ => stream.range(176.0..=184.0) - offsets[0],
    };
    let plate = |(name, offset)| {
        let shape = if level == 1 { Shape::diagonal(stream) } else { Shape::crescent(stream) };
        let step_km = if level <= 3 { STEP_KM } else { COARSE_STEP_KM };
        Plate { name, ring: shape.ring(middle + offset, stream.pick(&[-1.0, 1.0])).subdivided(step_km) }
    };
    names.into_iter().zip(offsets).map(plate).collect()
}

/// In order of name, which says nothing of the plate asked about. A vertex a line, so that `head`
/// does not spend a whole budget of tokens.
pub fn plates_json(plates: &[Plate]) -> String {
    let entry = |Plate { name, ring }: &Plate| {
        let pair = |vertex: &Point| format!("[{:.3},{:.3}]", vertex.wrapped().lon, vertex.lat);
        format!("\"{name}\": [\n{}\n]", Vec::from_iter(ring.vertices.iter().map(pair)).join(",\n"))
    };
    let mut entries = Vec::from_iter(plates.iter().map(entry));
    entries.sort();
    format!("{{\n{}\n}}\n", entries.join(",\n"))
}

/// An ellipse with both ends bent to one side.
struct Shape {
    /// Of the centre, in degrees from the equator.
    latitude: f64,
    half_length_km: f64,
    half_width_km: f64,
    bend_km: f64,
    /// Of the long axis, in radians from east.
    heading: f64,
}

impl Shape {
    /// Convex, and slanted so that it leaves much of its bounding box empty.
    fn diagonal(stream: &mut Stream) -> Self {
        Self {
            latitude: stream.range(49.5..=50.5),
            half_length_km: stream.range(2100.0..=2350.0),
            half_width_km: stream.range(680.0..=800.0),
            bend_km: 0.0,
            heading: stream.pick(&[-1.0, 1.0]) * stream.range(0.58..=0.68),
        }
    }

    /// Concave, with a bay in which an event can be farther from the boundary than any inside.
    fn crescent(stream: &mut Stream) -> Self {
        Self {
            latitude: stream.range(35.0..=44.0),
            half_length_km: stream.range(1900.0..=2300.0),
            half_width_km: stream.range(760.0..=900.0),
            bend_km: stream.range(1900.0..=2200.0),
            heading: stream.range(-PI..=PI),
        }
    }

    fn ring(&self, longitude: f64, hemisphere: f64) -> Ring {
        let (sin, cos) = libm::sincos(self.heading);
        let km_per_degree_east = KM_PER_DEGREE * libm::cos(self.latitude.to_radians());
        let corner = |index| {
            let (side, end) = libm::sincos(TAU * f64::from(index) / f64::from(CORNERS));
            let along = self.half_length_km * end;
            let across = self.half_width_km * side + self.bend_km * (end * end - 0.25);
            let (east, north) = (along * cos - across * sin, along * sin + across * cos);
            Point::new(
                longitude + east / km_per_degree_east,
                hemisphere * (self.latitude + north / KM_PER_DEGREE),
            )
        };
        let mut corners = Vec::from_iter((0..CORNERS).map(corner));
        // From a start in the west, every usual way of unwrapping the ring gives the same longitudes.
        let westmost = (0..corners.len()).min_by(|&a, &b| corners[a].lon.total_cmp(&corners[b].lon));
        corners.rotate_left(westmost.unwrap_or_default());
        Ring::new(corners)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plates_are_finely_drawn_apart_and_cross_the_antimeridian_only_at_level_3() {
        for (level, seed) in (1..=3).flat_map(|level| (0..30).map(move |seed| (level, seed))) {
            let plates = draw_plates(&mut Stream::new("plates", seed, "test"), level);
            for (index, Plate { ring, .. }) in plates.iter().enumerate() {
                let bounds = ring.bounds;
                assert!(ring.vertices.windows(2).all(|edge| edge[0].km_to(&edge[1]) <= 25.0));
                assert!(bounds.south > -75.0 && bounds.north < 75.0);
                assert_eq!(
                    ring.wrapped().bounds.east - ring.wrapped().bounds.west > 180.0,
                    level == 3 && index == 0
                );
                let mut others = plates[..index].iter().map(|other| other.ring.bounds);
                assert!(others.all(|other| (other.west - bounds.east).max(bounds.west - other.east) > 5.0));
            }
        }
    }
}

//! Distances on a sphere, and polygons whose edges are straight in longitude and latitude.

pub const EARTH_RADIUS_KM: f64 = 6371.0;
pub const KM_PER_DEGREE: f64 = EARTH_RADIUS_KM.to_radians();

/// A place, rounded as the files show it. Its longitude may run past ±180°, so that rings stay whole.
#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub lon: f64,
    pub lat: f64,
    /// On the unit sphere, so that the search for a nearest vertex needs no trigonometry.
    position: [f64; 3],
}

impl Point {
    pub fn new(lon: f64, lat: f64) -> Self {
        let [lon, lat] = [lon, lat].map(|degrees| (degrees * 1e3).round() / 1e3);
        let (sin_lon, cos_lon) = libm::sincos(lon.to_radians());
        let (sin_lat, cos_lat) = libm::sincos(lat.to_radians());
        Self { lon, lat, position: [cos_lat * cos_lon, cos_lat * sin_lon, sin_lat] }
    }

    /// The same place, with its longitude between -180° and 180°.
    pub fn wrapped(self) -> Self {
        Self { lon: self.lon - 360.0 * (self.lon / 360.0).round(), ..self }
    }

    pub fn is_past_antimeridian(&self) -> bool {
        self.lon > 180.0
    }

    pub fn km_to(&self, other: &Self) -> f64 {
        arc_km(self.squared_chord(other))
    }

    /// Rises with the distance, and is cheaper.
    pub fn squared_chord(&self, other: &Self) -> f64 {
        let (from, to) = (&self.position, &other.position);
        let (x, y, z) = (from[0] - to[0], from[1] - to[1], from[2] - to[2]);
        x * x + y * y + z * z
    }
}

pub fn arc_km(squared_chord: f64) -> f64 {
    2.0 * EARTH_RADIUS_KM * libm::asin((squared_chord.sqrt() / 2.0).min(1.0))
}

/// The shorter great-circle arc between two points.
pub struct Arc {
    pub from: Point,
    to: Point,
    /// The great circle's pole.
    normal: [f64; 3],
    /// The directions from each end into the arc.
    inwards: [[f64; 3]; 2],
}

impl Arc {
    fn new(from: Point, to: Point) -> Self {
        let normal = cross(&from.position, &to.position);
        let length = dot(&normal, &normal).sqrt();
        let normal = normal.map(|part| part / length);
        Self { from, to, normal, inwards: [cross(&normal, &from.position), cross(&to.position, &normal)] }
    }

    /// From `point` to the nearest point of the arc.
    pub fn squared_chord(&self, point: &Point) -> f64 {
        if self.inwards.iter().all(|direction| dot(direction, &point.position) > 0.0) {
            let sine = dot(&self.normal, &point.position);
            2.0 - 2.0 * (1.0 - sine * sine).sqrt()
        } else {
            self.from.squared_chord(point).min(self.to.squared_chord(point))
        }
    }
}

fn dot(one: &[f64; 3], other: &[f64; 3]) -> f64 {
    one[0] * other[0] + one[1] * other[1] + one[2] * other[2]
}

fn cross(one: &[f64; 3], other: &[f64; 3]) -> [f64; 3] {
    [(1, 2), (2, 0), (0, 1)].map(|(first, second)| one[first] * other[second] - one[second] * other[first])
}

#[derive(Clone, Copy)]
pub struct Bounds {
    pub west: f64,
    pub east: f64,
    pub south: f64,
    pub north: f64,
}

impl Bounds {
    pub fn contains(&self, point: &Point) -> bool {
        (self.west..=self.east).contains(&point.lon) && (self.south..=self.north).contains(&point.lat)
    }
}

pub struct Ring {
    /// The last repeats the first.
    pub vertices: Vec<Point>,
    pub bounds: Bounds,
}

impl Ring {
    /// Closes the ring. `vertices` must not be empty.
    pub fn new(mut vertices: Vec<Point>) -> Self {
        vertices.push(vertices[0]);
        let extent = |coordinate: fn(&Point) -> f64| {
            let values = vertices.iter().map(coordinate);
            values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)))
        };
        let ((west, east), (south, north)) = (extent(|point| point.lon), extent(|point| point.lat));
        Self { vertices, bounds: Bounds { west, east, south, north } }
    }

    /// The same outline, with each edge cut into equal parts of at most about `step_km`.
    pub fn subdivided(&self, step_km: f64) -> Self {
        let cut = |edge: &[Point]| {
            let (from, to) = (edge[0], edge[1]);
            let parts = (from.km_to(&to) / step_km).ceil();
            (0..parts as u32).map(move |part| {
                let along = |from: f64, to: f64| from + (to - from) * f64::from(part) / parts;
                Point::new(along(from.lon, to.lon), along(from.lat, to.lat))
            })
        };
        Self::new(self.vertices.windows(2).flat_map(cut).collect())
    }

    /// As the file shows it. Where it crosses the antimeridian, an edge now runs the long way round.
    pub fn wrapped(&self) -> Self {
        Self::new(self.vertices[..self.vertices.len() - 1].iter().map(|vertex| vertex.wrapped()).collect())
    }

    /// By Andrew's monotone chain.
    pub fn convex_hull(&self) -> Self {
        let mut points = self.vertices.clone();
        points.sort_by(|left, right| left.lon.total_cmp(&right.lon).then(left.lat.total_cmp(&right.lat)));
        let mut hull = Vec::new();
        for _ in ["lower", "upper"] {
            let start = hull.len();
            for point in &points {
                while matches!(&hull[start..], [.., from, to] if !is_left_of(point, from, to)) {
                    hull.pop();
                }
                hull.push(*point);
            }
            hull.pop();
            points.reverse();
        }
        Self::new(hull)
    }

    /// By counting the edges that pass east of `point`.
    pub fn contains(&self, point: &Point) -> bool {
        if !self.bounds.contains(point) {
            return false;
        }
        let (mut inside, mut from) = (false, &self.vertices[0]);
        for to in &self.vertices {
            let rises = to.lat > point.lat;
            inside ^= rises != (from.lat > point.lat) && rises == is_left_of(point, from, to);
            from = to;
        }
        inside
    }

    pub fn nearest_vertex_km(&self, point: &Point) -> f64 {
        arc_km(self.least(|vertex| vertex.squared_chord(point)))
    }

    /// As if the vertices across the antimeridian from `point` were not there.
    pub fn nearest_vertex_on_own_side_km(&self, point: &Point) -> f64 {
        let is_across = |vertex: &Point| vertex.is_past_antimeridian() != point.is_past_antimeridian();
        arc_km(self.least(|vertex| if is_across(vertex) { f64::MAX } else { vertex.squared_chord(point) }))
    }

    /// The edges, taken as arcs. They stray little from the straight ones, as they are short.
    pub fn arcs(&self) -> impl Iterator<Item = Arc> {
        self.vertices.windows(2).map(|ends| Arc::new(ends[0], ends[1]))
    }

    pub fn nearest_edge_km(&self, point: &Point) -> f64 {
        arc_km(self.arcs().map(|arc| arc.squared_chord(point)).fold(f64::MAX, f64::min))
    }

    /// As if a degree of longitude were as long as one of latitude.
    pub fn nearest_vertex_degrees(&self, point: &Point) -> f64 {
        let square = |difference: f64| difference * difference;
        self.least(|vertex| square(vertex.lon - point.lon) + square(vertex.lat - point.lat)).sqrt()
    }

    fn least(&self, measure: impl Fn(&Point) -> f64) -> f64 {
        let mut least = f64::MAX;
        for vertex in &self.vertices {
            let value = measure(vertex);
            if value < least {
                least = value;
            }
        }
        least
    }
}

fn is_left_of(point: &Point, from: &Point, to: &Point) -> bool {
    (to.lon - from.lon) * (point.lat - from.lat) > (to.lat - from.lat) * (point.lon - from.lon)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An L astride the antimeridian, with its notch to the north-east.
    fn ell() -> Ring {
        let corners =
            [(170.0, 0.0), (190.0, 0.0), (190.0, 10.0), (175.0, 10.0), (175.0, 20.0), (170.0, 20.0)];
        Ring::new(corners.map(|(lon, lat)| Point::new(lon, lat)).into())
    }

    #[test]
    fn distances_follow_great_circles() {
        assert!((Point::new(179.5, 0.0).km_to(&Point::new(-179.5, 0.0)) - 111.195).abs() < 1e-3);
        // Over the pole, a sixth of the way round.
        assert!((Point::new(0.0, 60.0).km_to(&Point::new(180.0, 60.0)) - 6671.696).abs() < 1e-3);
        assert!((ell().nearest_vertex_km(&Point::new(175.0, 7.0)) - 333.585).abs() < 1e-3);
    }

    #[test]
    fn an_edge_is_nearest_between_its_ends_or_at_one() {
        // Two degrees from the middle of the edge on the equator, and then three beyond its end.
        assert!((ell().nearest_edge_km(&Point::new(180.0, 2.0)) - 2.0 * KM_PER_DEGREE).abs() < 1e-6);
        assert!((ell().nearest_edge_km(&Point::new(193.0, 0.0)) - 3.0 * KM_PER_DEGREE).abs() < 1e-6);
    }

    #[test]
    fn a_notch_is_outside_the_ring_but_inside_its_hull() {
        let (body, notch, corner) =
            (Point::new(185.0, 5.0), Point::new(178.0, 12.0), Point::new(189.0, 19.0));
        assert_eq!([body, notch, corner].map(|point| ell().contains(&point)), [true, false, false]);
        assert_eq!(
            [body, notch, corner].map(|point| ell().convex_hull().contains(&point)),
            [true, true, false]
        );
    }

    #[test]
    fn wrapping_turns_a_ring_inside_out() {
        assert!(!ell().wrapped().contains(&Point::new(185.0, 5.0).wrapped()));
        assert!(ell().wrapped().contains(&Point::new(0.0, 5.0)));
    }
}

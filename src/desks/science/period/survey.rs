//! A light curve in sectors, as a survey's pipeline writes it, and what a policy measures in it.

use std::ops::Range;

use super::super::signal::{add_tone, rounded};
use super::camera::{Constants, Sector, dilution};
use super::rules::{Policy, Sky};
use super::search::SAMPLES_PER_DAY;
use super::system::System;
use crate::desks::line::Line;
use crate::task::Stream;

const NOISE: f64 = 0.0006;
const CENTROID_NOISE: f64 = 0.003;
/// Any larger, and a running median would take much of the tolerance off a depth.
const ROTATION_AMPLITUDE: f64 = 0.006;
/// Enough that keeping the filled rows more than halves a depth.
const FILLED_SHARE: f64 = 0.55;
const FLARES_A_SECTOR: usize = 3;
const FLARE_ROWS: usize = 10;
/// The rows this near a transit's middle, and outside it, give the level from which it dips.
const FLANK_D: f64 = 0.15;

pub struct Row {
    pub sector: usize,
    pub stamp: f64,
    pub reading: f64,
    pub status: u8,
    pub centroid: f64,
    true_day: f64,
    is_flaring: bool,
}

#[derive(Clone, Copy)]
pub struct Transit {
    pub period_d: f64,
    pub mid_d: f64,
    /// As a part of the star's own light.
    pub depth: f64,
}

pub struct Survey {
    pub constants: Constants,
    pub sectors: Vec<Sector>,
    pub rows: Vec<Row>,
    pub system: System,
    pub rotation_d: f64,
    /// The true days of each sector.
    pub spans: Vec<Range<f64>>,
}

impl Survey {
    pub fn draw(sector_count: usize, policy: &Policy, stream: &mut Stream) -> Option<Self> {
        let constants = Constants::draw(policy, stream);
        let (starlight, first_number) = (stream.range(20_000.0..=60_000.0), stream.range(1..=60));
        let (mut sectors, mut spans, mut day) = (Vec::new(), Vec::new(), stream.range(1.0..=9.0));
        for number in first_number..first_number + sector_count {
            let span = day..day + stream.range(6.2..=7.3);
            let error_h = rounded(stream.range(3.0..=8.0), 1);
            let by_clock = |day: f64| rounded(day + f64::from(policy.clock_sign) * error_h / 24.0, 3);
            let sky = match policy.sky {
                Sky::RemovedTwice => stream.range(0.42..=0.55),
                Sky::PerPixel => stream.range(2.7..=3.6) / f64::from(constants.pixels),
                Sky::Absent | Sky::Included => stream.range(2.7..=3.6),
            };
            let (start, end) = (by_clock(span.start), by_clock(span.end));
            let gain = rounded(stream.range(3.0..=5.0), 2);
            sectors.push(Sector { number, start, end, error_h, gain, sky: (sky * starlight).round() });
            day = span.end + stream.range(0.3..=0.9);
            spans.push(span);
        }
        let system = System::draw(policy, &spans, stream)?;
        let rotation_d = stream.range(6.5..=10.0);
        let mut survey = Self { constants, sectors, rows: Vec::new(), system, rotation_d, spans };
        survey.observe(starlight, policy, stream);
        Some(survey)
    }

    fn observe(&mut self, starlight: f64, policy: &Policy, stream: &mut Stream) {
        let first_day = self.spans[0].start;
        let samples = ((self.spans[self.spans.len() - 1].end - first_day) * SAMPLES_PER_DAY) as usize;
        let (mut spots, rotation) = (vec![1.0; samples], 1.0 / (self.rotation_d * SAMPLES_PER_DAY));
        add_tone(&mut spots, ROTATION_AMPLITUDE, rotation, stream);
        add_tone(&mut spots, 0.3 * ROTATION_AMPLITUDE, 2.0 * rotation, stream);
        let flares = self.draw_flares(samples, policy, stream);
        let (filled, measured): (Vec<u8>, Vec<u8>) =
            (0..16).partition(|&status| self.constants.is_filled(status, policy));
        let usual_centroid = stream.range(2.0..=9.0);

        for (sample, (mut light, flare)) in spots.into_iter().zip(flares).enumerate() {
            let true_day = first_day + sample as f64 / SAMPLES_PER_DAY;
            let Some(place) = self.spans.iter().position(|span| span.contains(&true_day)) else { continue };
            let mut centroid = usual_centroid + CENTROID_NOISE * stream.normal();
            // A flare's peak is always measured, so that keeping flares always tells.
            let is_filled = !filled.is_empty() && flare < 0.1 && stream.chance(FILLED_SHARE);
            if !is_filled {
                light += flare;
                for source in self.system.sources.iter().filter(|source| source.covers(true_day)) {
                    light -= source.depth;
                    centroid -= source.depth * source.offset_px;
                }
            }
            light += NOISE * stream.normal();
            let sector = &self.sectors[place];
            self.rows.push(Row {
                sector: place,
                stamp: rounded(
                    (true_day - sector.origin_d(policy)) * self.constants.stamps_per_day(policy),
                    4,
                ),
                reading: self.constants.reading(starlight * light, sector, policy),
                status: stream.pick(if is_filled { &filled } else { &measured }),
                centroid: rounded(centroid, 4),
                true_day,
                is_flaring: flare > 0.0,
            });
        }
    }

    /// The light that flares add to each sample. Most come at random, and a few in the wanted transits.
    fn draw_flares(&self, samples: usize, policy: &Policy, stream: &mut Stream) -> Vec<f64> {
        let wanted = self.system.chosen(policy);
        let (source, orbits) = (&self.system.sources[wanted], self.system.clean_orbits(wanted, &self.spans));
        let mut starts = Vec::new();
        for orbit in stream.sample(&orbits, orbits.len().div_ceil(3)) {
            let day = source.mid_of(orbit) + source.duration_d * stream.range(-0.4..=0.2);
            starts.push(((day - self.spans[0].start) * SAMPLES_PER_DAY) as usize);
        }
        starts.extend((0..FLARES_A_SECTOR * self.sectors.len()).map(|_| stream.range(0..=samples - 1)));
        let mut flares = vec![0.0; samples];
        for start in starts {
            let (mut excess, kept_per_row) = (stream.range(0.25..=0.4), stream.range(0.15..=0.3));
            for flare in flares[start..].iter_mut().take(FLARE_ROWS) {
                *flare += excess;
                excess *= kept_per_row;
            }
        }
        flares
    }

    pub fn planted(&self, policy: &Policy) -> Transit {
        let source = &self.system.sources[self.system.chosen(policy)];
        let depth = source.depth * dilution(policy.crowding, self.constants.crowding);
        Transit { period_d: source.period_d, mid_d: source.mid_d, depth }
    }

    /// Times and measures the chosen source's clean transits as `policy` reads their rows. It is told where
    /// they are, so a search by the same policy can do no better.
    pub fn measure(&self, policy: &Policy) -> Transit {
        let place = self.system.chosen(policy);
        let source = &self.system.sources[place];
        let (mut timings, mut dips) = (Vec::new(), Vec::new());
        for orbit in self.system.clean_orbits(place, &self.spans) {
            let row_at = |day: f64| self.rows.partition_point(|row| row.true_day < day);
            let mid = source.mid_of(orbit);
            let (mut inside, mut outside) = (Vec::new(), Vec::new());
            for row in &self.rows[row_at(mid - FLANK_D)..row_at(mid + FLANK_D)] {
                let (sector, is_inside) = (&self.sectors[row.sector], source.covers(row.true_day));
                if is_inside {
                    let day = sector.origin_d(policy) + row.stamp / self.constants.stamps_per_day(policy);
                    timings.push((f64::from(orbit), day));
                }
                if !self.constants.is_filled(row.status, policy) && (policy.keeps_flares || !row.is_flaring) {
                    let starlight = self.constants.starlight(row.reading, sector, policy);
                    if is_inside { &mut inside } else { &mut outside }.push(starlight);
                }
            }
            if !outside.is_empty() {
                let level = mean(&outside);
                dips.extend(inside.iter().map(|starlight| 1.0 - starlight / level));
            }
        }
        let ephemeris = Line::fit(&timings);
        let depth = mean(&dips) * dilution(policy.crowding, self.constants.crowding);
        Transit { period_d: ephemeris.slope, mid_d: ephemeris.intercept, depth }
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

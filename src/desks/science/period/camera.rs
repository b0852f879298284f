//! How a survey's camera turns a day into a stamp and starlight into a reading, and how a policy undoes it.

use super::super::signal::rounded;
use super::rules::{Crowding, Filled, Gain, Origin, Policy, Scale, Sky, Unit};
use crate::task::Stream;

/// The least ratio between the depths that two readings of the crowding give.
const CROWDING_CONTRAST: f64 = 1.5;

/// The figures that the rules state.
pub struct Constants {
    pub tick_s: u32,
    pub drift_percent: f64,
    pub bit: u8,
    pub zero_point: f64,
    pub pixels: u32,
    pub crowding: f64,
}

pub struct Sector {
    pub number: usize,
    /// The first and the last day, by the sector's own clock.
    pub start: f64,
    pub end: f64,
    pub error_h: f64,
    pub gain: f64,
    pub sky: f64,
}

impl Constants {
    pub fn draw(policy: &Policy, stream: &mut Stream) -> Self {
        Self {
            tick_s: stream.pick(&[20, 120, 200, 300, 600]),
            drift_percent: rounded(stream.range(3.5..=5.5), 1),
            bit: stream.pick(&[2, 4]),
            zero_point: rounded(stream.range(21.0..=26.0), 1),
            pixels: stream.range(9..=25),
            crowding: draw_crowding(policy.crowding, stream),
        }
    }

    /// What a sector's clock stamps on one true day, in the file's unit.
    pub fn stamps_per_day(&self, policy: &Policy) -> f64 {
        let units = match policy.unit {
            Unit::Days => 1.0,
            Unit::Hours => 24.0,
            Unit::Minutes => 1440.0,
            Unit::Ticks => 86_400.0 / f64::from(self.tick_s),
        };
        let direction = if policy.origin == Origin::Countdown { -1.0 } else { 1.0 };
        direction * units * (1.0 + f64::from(policy.rate_sign) * self.drift_percent / 100.0)
    }

    pub fn is_filled(&self, status: u8, policy: &Policy) -> bool {
        match policy.filled {
            Filled::Never => false,
            Filled::BitSet => status & self.bit != 0,
            Filled::BitClear => status & self.bit == 0,
            Filled::HighStatus => status >= 8,
            Filled::OddStatus => status % 2 == 1,
        }
    }

    /// The electrons in a row that are no starlight.
    fn sky(&self, sector: &Sector, policy: &Policy) -> f64 {
        match policy.sky {
            Sky::Absent => 0.0,
            Sky::Included => sector.sky,
            Sky::PerPixel => sector.sky * f64::from(self.pixels),
            Sky::RemovedTwice => -sector.sky,
        }
    }

    pub fn reading(&self, starlight: f64, sector: &Sector, policy: &Policy) -> f64 {
        let counts = (starlight + self.sky(sector, policy)) / sector.electrons_per_count(policy);
        match policy.scale {
            Scale::Linear => rounded(counts, 1),
            Scale::Magnitude => rounded(self.zero_point - 2.5 * libm::log10(counts), 6),
            Scale::Log10 => rounded(libm::log10(counts), 6),
            Scale::NaturalLog => rounded(libm::log(counts), 6),
        }
    }

    pub fn starlight(&self, reading: f64, sector: &Sector, policy: &Policy) -> f64 {
        let counts = match policy.scale {
            Scale::Linear => reading,
            Scale::Magnitude => libm::exp10(0.4 * (self.zero_point - reading)),
            Scale::Log10 => libm::exp10(reading),
            Scale::NaturalLog => libm::exp(reading),
        };
        counts * sector.electrons_per_count(policy) - self.sky(sector, policy)
    }
}

/// All the starlight, as a multiple of the star's.
pub fn dilution(crowding: Crowding, figure: f64) -> f64 {
    match crowding {
        Crowding::Alone => 1.0,
        Crowding::OwnShare => 1.0 / figure,
        Crowding::OthersShare => 1.0 / (1.0 - figure),
        Crowding::Ratio => 1.0 + figure,
    }
}

fn draw_crowding(crowding: Crowding, stream: &mut Stream) -> f64 {
    let readings = [Crowding::Alone, Crowding::OwnShare, Crowding::OthersShare, Crowding::Ratio];
    loop {
        let figure = rounded(stream.range(0.2..=0.95), 2);
        let right = dilution(crowding, figure);
        let is_near = |&&reading: &&Crowding| {
            (1.0 / CROWDING_CONTRAST..CROWDING_CONTRAST).contains(&(dilution(reading, figure) / right))
        };
        if right <= 5.0 && readings.iter().filter(is_near).count() == 1 {
            return figure;
        }
    }
}

impl Sector {
    /// The true day on which the stamp is zero.
    pub fn origin_d(&self, policy: &Policy) -> f64 {
        let by_clock = match policy.origin {
            Origin::DayZero => 0.0,
            Origin::SectorStart => self.start,
            Origin::SectorEnd | Origin::Countdown => self.end,
        };
        by_clock - f64::from(policy.clock_sign) * self.error_h / 24.0
    }

    fn electrons_per_count(&self, policy: &Policy) -> f64 {
        match policy.gain {
            Gain::One => 1.0,
            Gain::ElectronsPerCount => self.gain,
            Gain::CountsPerElectron => 1.0 / self.gain,
        }
    }
}

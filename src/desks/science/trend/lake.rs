//! A lake's temperature record, by year or by month.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::statistics::mean;
use crate::desks::table::csv_text;
use crate::task::Stream;

const YEARS: i32 = 30;
/// Any quieter, and every p-value would be within tolerance of zero, however it was computed.
const NOISE_C: f64 = 0.4;
pub const MISSING: f64 = -999.0;
pub const SUMMER: RangeInclusive<usize> = 6..=8;
pub const WHOLE_YEAR: RangeInclusive<usize> = 1..=12;
/// Each month's temperature as a fraction of the summer's.
pub const SEASON: [f64; 12] = [0.2, 0.18, 0.25, 0.42, 0.68, 0.94, 1.05, 1.01, 0.83, 0.6, 0.4, 0.26];

/// Temperatures by year.
pub type Series = BTreeMap<i32, f64>;

pub fn points(series: &Series) -> Vec<(f64, f64)> {
    series.iter().map(|(&year, &temp_c)| (f64::from(year), temp_c)).collect()
}

pub fn temperatures(series: &Series) -> Vec<f64> {
    series.values().copied().collect()
}

/// Whether two years differ by about `gap`. Means vary in their last bits with the order of summing, and S
/// must not depend on that.
pub fn has_gap_near(series: &Series, gap: f64) -> bool {
    let values = temperatures(series);
    let is_near = |one: f64, other: f64| ((one - other).abs() - gap).abs() < 1e-6;
    (0..values.len()).any(|place| values[..place].iter().any(|&earlier| is_near(values[place], earlier)))
}

pub struct Lake {
    pub series: Series,
    pub hot_years: Vec<i32>,
}

impl Lake {
    pub fn draw(stream: &mut Stream) -> Self {
        let first = stream.range(1975..=1995);
        let (base, slope) = (stream.range(16.0..=23.0), stream.range(0.03..=0.08));
        let hot_years = stream.sample(&Vec::from_iter(first + YEARS - 8..first + YEARS), 3);
        let entry = |year| {
            let heatwave = if hot_years.contains(&year) { stream.range(2.0..=3.0) } else { 0.0 };
            (year, rounded(base + slope * f64::from(year - first) + NOISE_C * stream.normal() + heatwave))
        };
        Self { series: (first..first + YEARS).map(entry).collect(), hot_years }
    }

    pub fn csv(&self) -> String {
        csv_text("year,temp_c", self.series.iter().map(|(year, temp_c)| format!("{year},{temp_c:.3}")))
    }
}

/// Each year's rows by month. A reading is lost either as `MISSING` or by having no row.
pub struct Monthly(BTreeMap<i32, BTreeMap<usize, f64>>);

impl Monthly {
    pub fn draw(stream: &mut Stream, lake: &Lake) -> Self {
        let ordinary =
            Vec::from_iter(lake.series.keys().copied().filter(|year| !lake.hot_years.contains(year)));
        let count = stream.range(6..=8);
        let faulty = stream.sample(&ordinary, count);
        let year = |(&year, summer_c): (&i32, &f64)| {
            let reading = |month| (month, rounded(summer_c * SEASON[month - 1] + 0.2 * stream.normal()));
            let mut months = BTreeMap::from_iter(WHOLE_YEAR.map(reading));
            match faulty.iter().position(|&faulty| faulty == year) {
                Some(0) => months.remove(&stream.range(SUMMER)),
                Some(1 | 2 | 7) => months.insert(stream.range(SUMMER), MISSING),
                Some(_) => months.insert(stream.pick(&[1, 2, 3, 4, 5, 9, 10, 11, 12]), MISSING),
                None => None,
            };
            (year, months)
        };
        Self(lake.series.iter().map(year).collect())
    }

    /// Each year's mean over `months`, leaving out the years in which `is_sound` rejects those rows.
    pub fn means(&self, months: RangeInclusive<usize>, is_sound: impl Fn(&[f64]) -> bool) -> Series {
        let entry = |(&year, rows): (&i32, &BTreeMap<usize, f64>)| {
            let readings = Vec::from_iter(rows.range(months.clone()).map(|(_, &reading)| reading));
            is_sound(&readings).then(|| (year, mean(&readings)))
        };
        self.0.iter().filter_map(entry).collect()
    }

    /// Each year's mean over `months`, where it has them all.
    pub fn complete_means(&self, months: RangeInclusive<usize>) -> Series {
        let count = months.clone().count();
        self.means(months, |readings| readings.len() == count && !readings.contains(&MISSING))
    }

    pub fn without_missing_rows(&self) -> Self {
        let mut years = self.0.clone();
        years.values_mut().for_each(|rows| rows.retain(|_, reading| *reading != MISSING));
        Self(years)
    }

    pub fn csv(&self) -> String {
        let rows = self.0.iter().flat_map(|(year, rows)| {
            rows.iter().map(move |(month, temp_c)| format!("{year},{month},{temp_c}"))
        });
        csv_text("year,month,temp_c", rows)
    }
}

/// Three decimals keep ties rare.
fn rounded(temp_c: f64) -> f64 {
    (temp_c * 1e3).round() / 1e3
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_lost_summer_month_drops_a_year() {
        let monthly = Monthly(BTreeMap::from([
            (2000, BTreeMap::from([(5, MISSING), (6, 18.0), (7, 22.0), (8, 20.0), (9, 15.0)])),
            (2001, BTreeMap::from([(6, 18.0), (7, MISSING), (8, 20.0)])),
            (2002, BTreeMap::from([(5, 12.0), (6, 18.0), (8, 20.0)])),
        ]));
        assert_eq!(monthly.complete_means(SUMMER), Series::from([(2000, 20.0)]));
    }
}

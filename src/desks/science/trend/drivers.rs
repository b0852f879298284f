//! What may have warmed the lake: eight yearly variables in four categories.

use super::lake::Series;
use super::statistics::z_scores;
use crate::desks::table::csv_text;
use crate::task::Stream;

pub const CATEGORIES: [&str; 4] = ["Heat", "Flow", "Wind", "Human"];
/// Whether each category rises or falls as the water warms.
const DIRECTIONS: [f64; 4] = [1.0, -1.0, -1.0, 1.0];
/// Name, mean and spread. A category's two spreads are far apart, so that z-scores matter.
pub static VARIABLES: [(&str, f64, f64); 8] = [
    ("air_temp_c", 14.0, 0.8),
    ("precip_mm", 950.0, 110.0),
    ("wind_speed_m_s", 4.5, 0.4),
    ("developed_pct", 18.0, 1.5),
    ("shortwave_w_m2", 190.0, 12.0),
    ("inflow_m3_s", 32.0, 3.5),
    ("peak_gust_km_h", 85.0, 8.0),
    ("farmland_ha", 5200.0, 240.0),
];

pub fn category_of(variable: usize) -> usize {
    variable % CATEGORIES.len()
}

pub fn categories_csv() -> String {
    let row = |variable: usize| format!("{},{}", VARIABLES[variable].0, CATEGORIES[category_of(variable)]);
    csv_text("variable,category", (0..VARIABLES.len()).map(row))
}

/// Each category's mean of its two columns.
pub fn indices(columns: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let (firsts, seconds) = columns.split_at(CATEGORIES.len());
    let average = |(first, second): (&Vec<f64>, &Vec<f64>)| {
        first.iter().zip(second).map(|(first, second)| (first + second) / 2.0).collect()
    };
    firsts.iter().zip(seconds).map(average).collect()
}

pub fn standardised(columns: &[Vec<f64>]) -> Vec<Vec<f64>> {
    columns.iter().map(|column| z_scores(column)).collect()
}

pub struct Drivers {
    pub first_year: i32,
    /// Already rounded as the table shows them.
    pub columns: Vec<Vec<f64>>,
}

impl Drivers {
    /// The table begins `earlier_years` before `series`, which must have no gaps.
    pub fn draw(stream: &mut Stream, series: &Series, dominant: usize, earlier_years: i32) -> Option<Self> {
        let warmth = z_scores(&Vec::from_iter(series.values().copied()));
        let rival = (dominant + stream.range(1..=3)) % CATEGORIES.len();
        let mut columns = vec![Vec::new(); VARIABLES.len()];
        for (category, direction) in DIRECTIONS.into_iter().enumerate() {
            let blur = stream.range(if category == dominant { 0.45..=0.8 } else { 0.9..=1.5 });
            let mut pair = [Vec::new(), Vec::new()];
            for warmth in &warmth {
                let (shared, split) = (stream.normal(), stream.normal());
                // One of the rival's variables tracks the water best of all, but the other dilutes it.
                let values = if category == rival {
                    [warmth + 0.4 * shared, split]
                } else {
                    [0.8, -0.8].map(|weight| warmth + blur * shared + weight * split)
                };
                pair.iter_mut().zip(values).for_each(|(column, value)| column.push(direction * value));
            }
            stream.shuffle(&mut pair);
            // One variable stood higher in the earlier years, so z-scores over all rows reweigh the index.
            let steps = [stream.range(3.0..=5.0), 0.0];
            for (half, (scores, step)) in pair.iter().zip(steps).enumerate() {
                let variable = category + half * CATEGORIES.len();
                let (_, mean, spread) = VARIABLES[variable];
                let scores = (0..earlier_years).map(|_| step + stream.normal()).chain(z_scores(scores));
                columns[variable].extend(scores.map(|score| ((mean + spread * score) * 1e2).round() / 1e2));
            }
        }
        Some(Self { first_year: series.keys().next()? - earlier_years, columns })
    }

    /// The columns, cut to the years of `series`.
    pub fn joined(&self, series: &Series) -> Vec<Vec<f64>> {
        let cut =
            |column: &Vec<f64>| series.keys().map(|year| column[(year - self.first_year) as usize]).collect();
        self.columns.iter().map(cut).collect()
    }

    pub fn standardised(&self) -> Self {
        Self { columns: standardised(&self.columns), ..*self }
    }

    pub fn csv(&self) -> String {
        let row = |(year, row): (i32, usize)| {
            self.columns.iter().fold(year.to_string(), |text, column| format!("{text},{:.2}", column[row]))
        };
        let header = format!("year,{}", VARIABLES.map(|(name, ..)| name).join(","));
        csv_text(&header, (self.first_year..).zip(0..self.columns[0].len()).map(row))
    }
}

//! Tests a lake's yearly temperatures for a trend, and shares it out among the drivers, by a policy.

use super::drivers::{CATEGORIES, indices};
use super::lake::{Series, has_gap_near, points, temperatures};
use super::rules::{Detrending, Lags, Policy, Scaling, Serial, Slope, Test, Weights};
use super::site::{Constants, Site};
use super::statistics::{
    Trend, centre_and_spread, detrended, kendall_s, lag_one_correlation, mean, median, pair_slopes,
    r_squared, r_squared_losses, upper_tail, variance_of_s,
};
use super::yearly::{outlier_excesses, yearly};
use crate::desks::line::Line;

/// So many years hold a pair that is as far apart as any rule asks, and leave room for every regression.
const MIN_YEARS: usize = 15;
/// The percentage points by which the dominant category must beat the next.
const MIN_LEAD_PCT: f64 = 1.0;
/// A p-value that is computed as 1 less a probability still has its digits above this.
const MIN_P_VALUE: f64 = 1e-9;

pub struct Findings {
    pub trend: Trend,
    /// In percent, by category.
    pub shares: Vec<f64>,
}

impl Findings {
    /// `None` where the policy leaves too few years.
    pub fn of(site: &Site, constants: &Constants, policy: &Policy) -> Option<Self> {
        let series = without_outliers(yearly(site, constants, policy), constants, policy)?;
        Some(Self {
            trend: trend(&series, constants, policy),
            shares: shares(&series, site, constants, policy),
        })
    }

    pub fn dominant(&self) -> usize {
        (0..CATEGORIES.len())
            .max_by(|&one, &other| self.shares[one].total_cmp(&self.shares[other]))
            .unwrap_or(0)
    }
}

/// Whether the lake has findings that no order of the arithmetic can change.
pub fn is_clear(site: &Site, constants: &Constants, policy: &Policy) -> bool {
    let Some(Findings { trend, mut shares }) = Findings::of(site, constants, policy) else { return false };
    let series = yearly(site, constants, policy);
    let excesses =
        policy.outliers.map_or(Vec::new(), |outliers| outlier_excesses(&series, constants, outliers));
    shares.sort_by(|one, other| other.total_cmp(one));
    let has_close_call = has_gap_near(&series, 0.0)
        || (policy.has_dead_band && has_gap_near(&series, constants.dead_band_c))
        || excesses.iter().any(|excess| excess.abs() < 1e-6);
    !has_close_call && shares[0] - shares[1] >= MIN_LEAD_PCT && trend.p_value >= MIN_P_VALUE
}

fn without_outliers(mut series: Series, constants: &Constants, policy: &Policy) -> Option<Series> {
    if series.len() >= MIN_YEARS
        && let Some(outliers) = policy.outliers
    {
        let mut excesses = outlier_excesses(&series, constants, outliers).into_iter();
        series.retain(|_, _| excesses.next().is_some_and(|excess| excess <= 0.0));
    }
    (series.len() >= MIN_YEARS).then_some(series)
}

fn trend(series: &Series, constants: &Constants, policy: &Policy) -> Trend {
    let (points, apart) = (points(series), f64::from(constants.apart_years));
    let slope = match policy.slope {
        Slope::AllPairs => median(&mut pair_slopes(&points, |_| true)),
        Slope::DistantPairs => median(&mut pair_slopes(&points, |span| span >= apart)),
        Slope::NearPairs => median(&mut pair_slopes(&points, |span| span <= apart)),
        Slope::LeastSquares => Line::fit(&points).slope,
    };
    let s = kendall_s(&points, if policy.has_dead_band { constants.dead_band_c } else { 0.0 });
    let mut variance = variance_of_s(points.len());
    if let Some(serial) = policy.serial {
        let removed = if serial == Serial::OfResiduals { slope } else { 0.0 };
        let values = Vec::from_iter(points.iter().map(|(year, temp_c)| temp_c - removed * year));
        let correlation = lag_one_correlation(&values);
        variance *= (1.0 + correlation) / (1.0 - correlation);
    }
    let correction = if policy.test == Test::Uncorrected { 0 } else { s.signum() };
    let z = f64::from(s - correction) / variance.sqrt();
    let p_value = if policy.test == Test::OneSided { upper_tail(z) } else { 2.0 * upper_tail(z.abs()) };
    Trend { slope, s, p_value }
}

fn shares(series: &Series, site: &Site, constants: &Constants, policy: &Policy) -> Vec<f64> {
    let mut response = temperatures(series);
    let mut indices = indices(&scores(series, site, constants, policy));
    let years = Vec::from_iter(series.keys().copied().map(f64::from));
    let changes = |values: &[f64]| Vec::from_iter(values.windows(2).map(|pair| pair[1] - pair[0]));
    match policy.detrending {
        None => (),
        Some(Detrending::Temperatures) => response = detrended(&years, &response),
        Some(Detrending::Both) => {
            response = detrended(&years, &response);
            indices = indices.iter().map(|index| detrended(&years, index)).collect();
        }
        Some(Detrending::Differences) => {
            response = changes(&response);
            indices = indices.iter().map(|index| changes(index)).collect();
        }
    }
    let fit_of_first = |count: usize| r_squared(&response, &indices[..count]);
    let weights = match policy.weights {
        Weights::Loss => r_squared_losses(&response, &indices),
        Weights::Alone => indices.chunks(1).map(|index| r_squared(&response, index)).collect(),
        Weights::Sequential => changes(&Vec::from_iter((0..=indices.len()).map(fit_of_first))),
    };
    let total: f64 = weights.iter().sum();
    weights.iter().map(|weight| 100.0 * weight / total).collect()
}

/// By variable, and then by year of `series`.
fn scores(series: &Series, site: &Site, constants: &Constants, policy: &Policy) -> Vec<Vec<f64>> {
    let rows = Vec::from_iter(series.keys().map(|year| (year - site.drivers.first_year) as usize));
    let mut scores = Vec::new();
    for (column, &lag) in site.drivers.columns.iter().zip(&constants.lags) {
        let value = |&row: &usize| match policy.lags {
            None => column[row],
            Some(Lags::Shifted) => column[row - lag as usize],
            Some(Lags::Averaged) => mean(&column[row - lag as usize..=row]),
        };
        let values = Vec::from_iter(rows.iter().map(value));
        let (centre, spread) = match policy.scaling {
            Scaling::KeptYears => centre_and_spread(&values),
            Scaling::AllRows => centre_and_spread(column),
            Scaling::Range => {
                let lowest = values.iter().copied().fold(f64::MAX, f64::min);
                (lowest, values.iter().copied().fold(f64::MIN, f64::max) - lowest)
            }
        };
        scores.push(values.into_iter().map(|value| (value - centre) / spread).collect());
    }
    scores
}

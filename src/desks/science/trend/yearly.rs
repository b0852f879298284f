//! Turns a lake's samples into yearly temperatures by a policy.

use std::ops::RangeInclusive;

use super::lake::{Series, temperatures};
use super::rules::{
    Depths, Gaps, MonthValue, Outliers, Policy, Probes, Relocation, Season, ThinMonths, Works,
};
use super::site::{Constants, DRAWDOWN, Sample, Site, YEARS};
use super::statistics::{centre_and_spread, mean, median};

/// The years that every rule but the one on outliers keeps.
pub fn yearly(site: &Site, constants: &Constants, policy: &Policy) -> Series {
    let season = season(site, policy);
    // By month of the season, and then by year of the record.
    let mut monthly = vec![[None; YEARS as usize]; season.len()];
    let mut values = Vec::new();
    for samples in site.samples.chunk_by(|one, other| (one.year, one.month) == (other.year, other.month)) {
        let Sample { year, month, .. } = samples[0];
        if season.contains(&month) {
            monthly[usize::from(month - season.start())][(year - constants.first_year) as usize] =
                month_value(samples, site, constants, policy, &mut values);
        }
    }

    let mut series = Vec::new();
    for (age, year) in (0..YEARS as usize).zip(constants.first_year..) {
        let has_works = |year: i32, is_any: bool| {
            site.works.iter().any(|work| work.year == year && (is_any || work.kind == DRAWDOWN))
        };
        let is_disturbed = match policy.works {
            None => false,
            Some(Works::Drawdown) => has_works(year, false),
            Some(Works::DrawdownAndNext) => has_works(year, false) || has_works(year - 1, false),
            Some(Works::Any) => has_works(year, true),
        };
        let step_c = match policy.relocation {
            Some(Relocation::DropEarlier) if year < site.moved_year => continue,
            Some(Relocation::DropYearAndSubtract) if year == site.moved_year => continue,
            Some(Relocation::SubtractStep | Relocation::DropYearAndSubtract) if year >= site.moved_year => {
                site.step_c
            }
            _ => 0.0,
        };
        if !is_disturbed && let Some(temp_c) = season_mean(&monthly, age, policy.gaps) {
            series.push((year, temp_c - step_c));
        }
    }
    Series::from_iter(series)
}

fn season(site: &Site, policy: &Policy) -> RangeInclusive<u8> {
    match policy.season {
        Season::JuneToAugust => 6..=8,
        Season::JulyToSeptember => 7..=9,
        Season::LakesOwn => site.onset_month..=site.onset_month + 2,
        Season::MayToAugust => 5..=8,
    }
}

/// `values` is room to work in, which saves an allocation a month.
fn month_value(
    samples: &[Sample],
    site: &Site,
    constants: &Constants,
    policy: &Policy,
    values: &mut Vec<f64>,
) -> Option<f64> {
    values.clear();
    // The days of the samples kept so far, or 0.
    let (mut first_day, mut last_day) = (0, 0);
    for sample in samples {
        let shown = match sample.reading {
            Some(reading) => f64::from(reading) / 1e3,
            None if policy.keeps_missing => f64::from(constants.missing),
            None => continue,
        };
        let is_too_deep = match policy.depths {
            None => false,
            Some(Depths::UpToLimit) => sample.depth_dm > constants.depth_limit_dm,
            Some(Depths::Shallowest) => sample.day == last_day,
            Some(Depths::MixedLayer) => sample.depth_dm > site.mixed_layer_dm,
        };
        if is_too_deep {
            continue;
        }
        let temp_c = if site.is_fahrenheit && !policy.ignores_units { (shown - 32.0) / 1.8 } else { shown };
        let error_c = constants.probe_errors[usize::from(sample.probe)];
        values.push(match policy.probes {
            Some(Probes::Add) => temp_c + error_c,
            Some(Probes::Subtract) => temp_c - error_c,
            Some(Probes::SubtractUntilFixed) if sample.year < constants.fixed_year => temp_c - error_c,
            _ => temp_c,
        });
        last_day = sample.day;
        if first_day == 0 {
            first_day = sample.day;
        }
    }
    let is_thin = match policy.thin_months {
        None => false,
        Some(ThinMonths::OneSample) => values.len() == 1,
        Some(ThinMonths::ShortSpan) => last_day - first_day < constants.span_days,
    };
    if is_thin || values.is_empty() {
        return None;
    }
    Some(match policy.month_value {
        MonthValue::Mean => mean(values),
        MonthValue::Median => median(values),
        MonthValue::Highest => values.iter().copied().fold(f64::MIN, f64::max),
    })
}

fn season_mean(monthly: &[[Option<f64>; YEARS as usize]], age: usize, gaps: Gaps) -> Option<f64> {
    let lacking = monthly.iter().filter(|by_year| by_year[age].is_none()).count();
    let (mut total, mut count) = (0.0, 0.0);
    for by_year in monthly {
        total += match (by_year[age], gaps) {
            (Some(value), _) => value,
            (None, Gaps::LongTermMean) if lacking == 1 => {
                mean(&Vec::from_iter(by_year.iter().flatten().copied()))
            }
            (None, Gaps::PreviousYear) if lacking == 1 => by_year[age.checked_sub(1)?]?,
            (None, Gaps::Overlooked) if lacking < monthly.len() => continue,
            (None, _) => return None,
        };
        count += 1.0;
    }
    Some(total / count)
}

/// For each year, how far it lies beyond the limit for an outlier. Those that stay have a negative value.
pub fn outlier_excesses(series: &Series, constants: &Constants, outliers: Outliers) -> Vec<f64> {
    let mut values = temperatures(series);
    let (centre, limit) = match outliers {
        Outliers::FromMedian => {
            let centre = median(&mut values);
            let mut distances = Vec::from_iter(values.iter().map(|value| (value - centre).abs()));
            (centre, constants.median_factor * median(&mut distances))
        }
        Outliers::FromMean => {
            let ((centre, spread), count) = (centre_and_spread(&values), values.len() as f64);
            (centre, constants.mean_factor * spread * (count / (count - 1.0)).sqrt())
        }
        Outliers::Extremes => {
            values.sort_by(f64::total_cmp);
            let (low, high) = (mean(&values[..2]), mean(&values[values.len() - 2..]));
            ((low + high) / 2.0, (high - low) / 2.0)
        }
    };
    series.values().map(|value| (value - centre).abs() - limit).collect()
}

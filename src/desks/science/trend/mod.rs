//! A lake's warming trend by rank statistics, and the category of drivers that explains most of it.

mod drivers;
mod lake;
mod statistics;

use self::drivers::{CATEGORIES, Drivers, categories_csv, category_of, indices, standardised};
use self::lake::{Lake, MISSING, Monthly, SUMMER, Series, WHOLE_YEAR};
use self::statistics::{Trend, r_squared, r_squared_losses, two_sided_p};
use crate::desks::line::Line;
use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::graders::{Field, OutputFile, Tolerance};
use crate::task::{Decoy, Domain, Files, Instance};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "sci_trend",
    domain: Domain::Science,
    summary: "Test a lake's warming trend and find what drives it",
    levels: &[LevelSpec::plain(1, 32), LevelSpec::plain(1, 32), LevelSpec::plain(1, 32)],
    default_levels: 3,
    tools: |_| sets::shell(),
    draw,
};

/// The percentage points by which the dominant category must beat the next.
const MIN_LEAD_PCT: f64 = 10.0;

const YEARLY: &str = "water_temperature.csv (year,temp_c) has a lake's yearly temperature. Use every year, \
    outliers too.";
const MONTHLY: &str = "water_temperature.csv (year,month,temp_c; -999 is missing) is monthly. A year's \
    temperature is its June-August mean; drop years lacking any of those three months, keep outliers.";
const TREND_KEYS: &str = "Write trend.json with exactly these keys: slope_c_per_year (Theil-Sen), mk_s \
    (Mann-Kendall S), p_value (two-sided, normal approximation with continuity correction)";
const DRIVER_KEYS: &str = ", dominant and contribution_pct (both from drivers.csv and categories.csv, as \
    README.txt defines)";
const DRIVER_METHOD: &str = "\
drivers.csv has year and eight variables. categories.csv (variable,category) puts each in a category.
1. Join the drivers to the yearly temperatures by year, keeping only years that have a temperature.
2. Z-score each variable over those years. A category's index is the mean of its variables' z-scores.
3. Regress temperature on the four indices (least squares with an intercept, no detrending).
4. A category's loss is that fit's R^2 minus the R^2 of a refit without its index.
dominant is the name of the category with the largest loss.
contribution_pct is 100 * its loss / the sum of all four losses.
";

#[derive(Clone, Copy)]
struct Share {
    category: usize,
    percent: f64,
}

impl Share {
    /// Each category's share of the total weight, largest first.
    fn ranked(weights: &[f64]) -> Vec<Self> {
        let total: f64 = weights.iter().sum();
        let share = |(category, weight): (usize, &f64)| Self { category, percent: 100.0 * weight / total };
        let mut shares = Vec::from_iter(weights.iter().enumerate().map(share));
        shares.sort_by(|left, right| right.percent.total_cmp(&left.percent));
        shares
    }

    /// The dominant category, when the indices are the means of `columns` as they stand.
    fn dominant(series: &Series, columns: &[Vec<f64>]) -> Self {
        Self::ranked(&r_squared_losses(&temperatures(series), &indices(columns)))[0]
    }
}

#[derive(Clone, Copy)]
struct Findings {
    trend: Trend,
    share: Option<Share>,
}

impl Findings {
    fn of(series: &Series, drivers: Option<&Drivers>) -> Self {
        let share = drivers.map(|drivers| Share::dominant(series, &standardised(&drivers.joined(series))));
        Self { trend: Trend::of(&points(series)), share }
    }

    fn json(self) -> String {
        let Trend { slope, s, p_value } = self.trend;
        let share = self.share.map_or_else(String::new, |Share { category, percent }| {
            format!(r#", "dominant": "{}", "contribution_pct": {percent:.4}"#, CATEGORIES[category])
        });
        format!("{{\"slope_c_per_year\": {slope:.7}, \"mk_s\": {s}, \"p_value\": {p_value:.5e}{share}}}\n")
    }
}

/// What each wrong method finds.
type Slips = Vec<(&'static str, Findings)>;

fn draw(draw: &mut Draw) -> Option<Instance> {
    let stream = &mut draw.stream;
    let lake = Lake::draw(stream);
    let monthly = (draw.level >= 3).then(|| Monthly::draw(stream, &lake));
    let series = monthly.as_ref().map_or_else(|| lake.series.clone(), |rows| rows.complete_means(SUMMER));
    if has_ties(&series) {
        return None;
    }
    // A clone gives every redraw the same category. Else the least rejected is the best guess.
    let dominant = draw.hidden.clone().pick(&[0, 1, 2, 3]);
    let drivers = match draw.level {
        1 => None,
        2 => Some(Drivers::draw(stream, &lake.series, dominant, 0)?),
        _ => {
            let earlier_years = stream.range(4..=8);
            Some(Drivers::draw(stream, &lake.series, dominant, earlier_years)?)
        }
    };

    let right = Findings::of(&series, drivers.as_ref());
    let mut ordinary_years = series.clone();
    ordinary_years.retain(|year, _| !lake.hot_years.contains(year));
    let mut slips = trend_slips(&series, right);
    slips.push(("dropped the outliers", Findings::of(&ordinary_years, drivers.as_ref())));
    let table = monthly.as_ref().map_or_else(|| lake.csv(), Monthly::csv);
    let mut files = Files::from([("water_temperature.csv".into(), table)]);
    if let Some(drivers) = &drivers {
        slips.extend(driver_slips(&series, drivers, dominant, right)?);
        files.insert("drivers.csv".into(), drivers.csv());
        files.insert("categories.csv".into(), categories_csv());
        files.insert("README.txt".into(), DRIVER_METHOD);
        slips.extend(monthly.iter().flat_map(|monthly| monthly_slips(monthly, &series, drivers, right)));
    }
    let decoys = slips.into_iter().map(|(method, findings)| Decoy::new(method, findings.json())).collect();
    Some(Instance::job(instruction(draw.level), files, output_file(draw.level), right.json(), decoys))
}

fn instruction(level: u8) -> String {
    let table = if level >= 3 { MONTHLY } else { YEARLY };
    let driver_keys = if level >= 2 { DRIVER_KEYS } else { "" };
    format!("{table} {TREND_KEYS}{driver_keys}. Keep at least 4 significant digits, even in a tiny p_value.")
}

fn output_file(level: u8) -> OutputFile {
    let mut fields = vec![
        Field::number("slope_c_per_year", Tolerance::Relative(0.01)),
        Field::integer("mk_s"),
        Field::number("p_value", Tolerance::Either { relative: 0.02, absolute: 1e-9 }),
    ];
    if level >= 2 {
        fields
            .extend([Field::text("dominant"), Field::percent("contribution_pct", Tolerance::Absolute(0.5))]);
    }
    OutputFile::object("trend.json", fields)
}

fn trend_slips(series: &Series, right: Findings) -> Slips {
    let with_slope = |slope| Findings { trend: Trend { slope, ..right.trend }, ..right };
    let with_p = |p_value| Findings { trend: Trend { p_value, ..right.trend }, ..right };
    vec![
        ("took the least-squares slope", with_slope(Line::fit(&points(series)).slope)),
        ("left out the continuity correction", with_p(two_sided_p(right.trend.s, series.len()))),
        ("gave a one-sided p-value", with_p(right.trend.p_value / 2.0)),
    ]
}

/// `None` unless the `dominant` category clearly leads.
fn driver_slips(series: &Series, drivers: &Drivers, dominant: usize, right: Findings) -> Option<Slips> {
    let (temperatures, columns) = (temperatures(series), drivers.joined(series));
    let indices = indices(&standardised(&columns));
    let losses = r_squared_losses(&temperatures, &indices);
    let shares = Share::ranked(&losses);
    if shares[0].category != dominant || shares[0].percent - shares[1].percent < MIN_LEAD_PCT {
        return None;
    }
    let fits_alone = |columns: &[Vec<f64>]| {
        Vec::from_iter(columns.chunks(1).map(|column| r_squared(&temperatures, column)))
    };
    let (closest, _) = fits_alone(&columns).into_iter().enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?;
    let closest_share = *shares.iter().find(|share| share.category == category_of(closest))?;
    let slips = [
        ("chose the category of the best-correlated variable", closest_share),
        ("averaged the variables without z-scoring them", Share::dominant(series, &columns)),
        ("compared each index's own R^2", Share::ranked(&fits_alone(&indices))[0]),
        ("gave the R^2 lost, not its share", Share { percent: 100.0 * losses[dominant], ..shares[0] }),
    ];
    Some(slips.map(|(method, share)| (method, Findings { share: Some(share), ..right })).into())
}

fn monthly_slips(monthly: &Monthly, series: &Series, drivers: &Drivers, right: Findings) -> Slips {
    let from_series = |series: Series| Findings::of(&series, Some(drivers));
    let from_columns = |columns: Vec<_>| Findings { share: Some(Share::dominant(series, &columns)), ..right };
    let whole_years = monthly.complete_means(WHOLE_YEAR);
    let mut summers_of_whole_years = series.clone();
    summers_of_whole_years.retain(|year, _| whole_years.contains_key(year));
    let first_rows = Vec::from_iter(drivers.columns.iter().map(|column| column[..series.len()].to_vec()));
    let gapless = Trend::of(&points(&(0..).zip(temperatures(series)).collect()));
    vec![
        ("took -999 for a temperature", from_series(monthly.means(SUMMER, |_| true))),
        ("kept incomplete summers", from_series(monthly.without_missing_rows().means(SUMMER, |_| true))),
        (
            "overlooked a month with no row",
            from_series(monthly.means(SUMMER, |rows| !rows.contains(&MISSING))),
        ),
        ("dropped years that lack a month outside summer", from_series(summers_of_whole_years)),
        ("averaged all twelve months", from_series(whole_years)),
        ("took the remaining years as consecutive", Findings { trend: gapless, ..right }),
        ("joined the drivers by position", from_columns(standardised(&first_rows))),
        ("z-scored the drivers before joining", from_columns(drivers.standardised().joined(series))),
    ]
}

fn points(series: &Series) -> Vec<(f64, f64)> {
    series.iter().map(|(&year, &temp_c)| (f64::from(year), temp_c)).collect()
}

fn temperatures(series: &Series) -> Vec<f64> {
    series.values().copied().collect()
}

/// Equal means may differ in their last bits, by the order of summing, and S must not depend on that.
fn has_ties(series: &Series) -> bool {
    let mut values = temperatures(series);
    values.sort_by(f64::total_cmp);
    values.windows(2).any(|pair| pair[1] - pair[0] < 1e-6)
}

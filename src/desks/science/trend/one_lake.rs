//! The first levels: one lake, by a fixed method.

use super::drivers::{CATEGORIES, Drivers, categories_csv, category_of, indices, standardised};
use super::lake::{Lake, MISSING, Monthly, SUMMER, Series, WHOLE_YEAR, has_gap_near, points, temperatures};
use super::statistics::{
    Trend, detrended, exact_two_sided_p, mean, pair_slopes, r_squared, r_squared_losses, two_sided_p,
};
use crate::desks::Draw;
use crate::desks::drawn::Terms;
use crate::desks::line::Line;
use crate::graders::{Field, OutputFile, Tolerance};
use crate::task::{Decoy, Files, Instance};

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
3. Regress temperature on the four indices (least squares, no detrending).
4. A category's loss is that fit's R^2 minus the R^2 of a refit without its index.
`dominant` is the name of the category with the largest loss.
`contribution_pct` is 100 * its loss / the sum of all four losses.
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

pub fn draw(draw: &mut Draw) -> Option<Instance> {
    let stream = &mut draw.stream;
    let lake = Lake::draw(stream);
    let monthly = (draw.level >= 3).then(|| Monthly::draw(stream, &lake));
    let series = monthly.as_ref().map_or_else(|| lake.series.clone(), |rows| rows.complete_means(SUMMER));
    if has_gap_near(&series, 0.0) {
        return None;
    }
    // A clone gives every redraw the same category. Else the least rejected is the best guess.
    let dominant = draw.hidden.clone().pick(&[0, 1, 2, 3]);
    let earlier_years = stream.range(4..=8);
    let drivers = match draw.level {
        1 => None,
        _ => Some(Drivers::draw(stream, &lake.series, dominant, earlier_years)?),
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
        slips.extend(regression_slips(&series, drivers, right));
        files.insert("drivers.csv".into(), drivers.csv());
        files.insert("categories.csv".into(), categories_csv());
        files.insert("README.txt".into(), DRIVER_METHOD);
        slips.extend(monthly.iter().flat_map(|monthly| monthly_slips(monthly, &series, drivers, right)));
    }
    let decoys = slips.into_iter().map(|(method, findings)| Decoy::new(method, findings.json())).collect();
    let instance =
        Instance::job(instruction(draw.level), files, output_file(draw.level), right.json(), decoys);
    Some(instance.worked_in_shell(include_str!("one_lake.py.in"), &script_terms(draw.level)))
}

fn script_terms(level: u8) -> Terms {
    let yearly =
        r#"yearly = {int(row["year"]): float(row["temp_c"]) for row in rows("water_temperature.csv")}"#;
    let monthly = r#"summers = {}
for row in rows("water_temperature.csv"):
    if 6 <= int(row["month"]) <= 8 and float(row["temp_c"]) != -999:
        summers.setdefault(int(row["year"]), []).append(float(row["temp_c"]))
yearly = {year: np.mean(months) for year, months in summers.items() if len(months) == 3}"#;
    let mut terms = Terms::default();
    terms.set_passage("yearly", if level >= 3 { monthly } else { yearly });
    terms.set_passage("drivers", if level >= 2 { include_str!("dominant.py.in").trim_end() } else { "" });
    terms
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
    let with_s = |s| Findings { trend: Trend { s, ..right.trend }, ..right };
    let (s, count) = (right.trend.s, series.len());
    let steps = temperatures(series).windows(2).map(|pair| if pair[1] > pair[0] { 1 } else { -1 }).sum();
    vec![
        ("took the mean of the pairs' slopes", with_slope(mean(&pair_slopes(&points(series), |_| true)))),
        ("subtracted later years from earlier ones", with_s(-s)),
        ("compared only consecutive years", with_s(steps)),
        ("added the continuity correction", with_p(two_sided_p(s.abs() + 1, count))),
        ("gave the exact p-value", with_p(exact_two_sided_p(s, count))),
        ("rounded the p-value to four decimals", with_p((right.trend.p_value * 1e4).round() / 1e4)),
        ("took the least-squares slope", with_slope(Line::fit(&points(series)).slope)),
        ("left out the continuity correction", with_p(two_sided_p(s, count))),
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
        ("gave a fraction, not a percentage", Share { percent: shares[0].percent / 100.0, ..shares[0] }),
        ("gave the R^2 lost, not its share", Share { percent: 100.0 * losses[dominant], ..shares[0] }),
    ];
    Some(slips.map(|(method, share)| (method, Findings { share: Some(share), ..right })).into())
}

/// Wrong ways to line up the drivers and to regress on them.
fn regression_slips(series: &Series, drivers: &Drivers, right: Findings) -> Slips {
    let (temperatures, scores) = (temperatures(series), standardised(&drivers.joined(series)));
    let first_rows = Vec::from_iter(drivers.columns.iter().map(|column| column[..series.len()].to_vec()));
    let neighbours = [0, 2, 4, 6, 1, 3, 5, 7].map(|variable| scores[variable].clone());
    let years = Vec::from_iter(series.keys().copied().map(f64::from));
    let indices = indices(&scores);
    let level_indices = Vec::from_iter(indices.iter().map(|index| detrended(&years, index)));
    let level_losses = r_squared_losses(&detrended(&years, &temperatures), &level_indices);

    let full_fit = r_squared(&temperatures, &scores);
    let mut pair_losses = Vec::new();
    for category in 0..CATEGORIES.len() {
        let others = (0..scores.len()).filter(|&variable| category_of(variable) != category);
        let others = Vec::from_iter(others.map(|variable| scores[variable].clone()));
        pair_losses.push(full_fit - r_squared(&temperatures, &others));
    }
    // Without a refit, the other indices no longer make up for what they share with this one.
    let mut fixed_losses = r_squared_losses(&temperatures, &indices);
    for (category, loss) in fixed_losses.iter_mut().enumerate() {
        *loss /=
            1.0 - r_squared(&indices[category], &[&indices[..category], &indices[category + 1..]].concat());
    }
    let early_scores = drivers.standardised().joined(series);
    let slips = [
        ("joined the drivers by position", Share::dominant(series, &standardised(&first_rows))),
        ("z-scored the drivers before joining", Share::dominant(series, &early_scores)),
        ("took neighbouring columns for a category", Share::dominant(series, &neighbours)),
        ("detrended before the regression", Share::ranked(&level_losses)[0]),
        ("regressed on the eight variables", Share::ranked(&pair_losses)[0]),
        ("dropped an index without a refit", Share::ranked(&fixed_losses)[0]),
    ];
    slips.map(|(method, share)| (method, Findings { share: Some(share), ..right })).into()
}

fn monthly_slips(monthly: &Monthly, series: &Series, drivers: &Drivers, right: Findings) -> Slips {
    let from_series = |series: Series| Findings::of(&series, Some(drivers));
    let whole_years = monthly.complete_means(WHOLE_YEAR);
    let mut summers_of_whole_years = series.clone();
    summers_of_whole_years.retain(|year, _| whole_years.contains_key(year));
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
        ("left August out of the summer", from_series(monthly.complete_means(6..=7))),
    ]
}

//! Checks each file of the report.

use serde_json::{Map, Value, json};

use super::chart::{Chart, Rows};
use super::measures::Measures;
use super::names::PERIODS;
use super::picture;
use super::summary::{Facts, PERCENT_TOLERANCE, Summary};
use super::usage::{COUNTRIES, DAYS, FUNNEL, PLATFORMS, Regression};
use crate::desks::data::{Expected, MAX_TEXT_BYTES};
use crate::graders::{Field, OutputFile, Tolerance, WorkGrader, read_object};
use crate::sandbox::{Outputs, Rejection};

const RESULTS: &str = "submission/results.json";
const SUMMARY: &str = "submission/summary.md";
const BY_COUNTRY: &str = "country_engagement_changes";
const ENGAGEMENT_TOLERANCE: f64 = 0.01;

#[derive(Debug)]
pub struct ReportGrader {
    summary: Summary,
    /// But for the countries, which are an object of their own.
    results: Expected,
    countries: Expected,
    /// The CSV file of each chart.
    tables: [Expected; 5],
    charts: [Chart; 5],
}

fn percent(name: &'static str) -> Field {
    Field::percent(name, Tolerance::Absolute(PERCENT_TOLERANCE))
}

fn engagement(name: &'static str) -> Field {
    Field::number(name, Tolerance::Absolute(ENGAGEMENT_TOLERANCE))
}

/// Turns a table's rows into its named columns.
fn columns<K, const N: usize>(
    names: [&'static str; N],
    rows: impl IntoIterator<Item = (K, [f64; N])>,
) -> Vec<(&'static str, Vec<f64>)> {
    let rows = Vec::from_iter(rows);
    let column = |index: usize| rows.iter().map(|(_, values)| values[index]).collect();
    (0..N).map(|index| (names[index], column(index))).collect()
}

impl ReportGrader {
    pub fn new(measures: &Measures<'_>) -> Self {
        let Regression { platform, first_day, .. } = measures.regression;
        let on_day =
            |day| [0, 1].map(|wanted| measures.engagement(day..=day, |user| user.platform == wanted));
        let trend = Vec::from_iter((1..=DAYS).map(|day| (day, on_day(day))));
        let gaps = trend.iter().map(|&(day, [mobile, desktop])| (day, [desktop - mobile]));
        let volumes = (1..=DAYS).map(|day| (day, [0, 1, 2, 3].map(|step| measures.events(day, step).into())));
        let rates = [1, 2, 3].map(|stage| {
            (FUNNEL[stage], measures.periods().map(|days| measures.rate(days, platform, stage)))
        });
        let countries: [_; COUNTRIES.len()] = std::array::from_fn(|index| {
            (COUNTRIES[index], [measures.engagement_change(|user| user.country == index)])
        });
        let by_country = Map::from_iter(countries.map(|(country, [change])| (country.into(), change.into())));

        let lowest = countries.iter().map(|&(_, [change])| change).fold(f64::MAX, f64::min);
        let worst = countries.iter().filter(|(_, [change])| *change <= lowest + 2.0 * PERCENT_TOLERANCE);

        let daily =
            |name, columns, tolerance| Chart { name, rows: Rows::Days, columns, tolerance, first_day };
        let named = |name, rows, columns| Chart {
            name,
            rows: Rows::Named(rows),
            columns,
            tolerance: PERCENT_TOLERANCE,
            first_day,
        };
        let day = || vec![Field::integer("day")];
        Self {
            summary: Summary::of(&Facts {
                regression: measures.regression,
                rates: rates.map(|(_, rates)| rates),
                platform_changes: [0, 1]
                    .map(|wanted| measures.engagement_change(|user| user.platform == wanted)),
                worst_countries: worst.map(|&(country, [change])| (country, change)).collect(),
            }),
            results: results(measures),
            countries: Expected {
                file: OutputFile::object(RESULTS, COUNTRIES.map(percent).into()),
                text: Value::Object(by_country).to_string(),
            },
            charts: [
                daily("engagement_trend", columns(PLATFORMS, trend.clone()), ENGAGEMENT_TOLERANCE),
                daily("platform_gap", columns(["gap"], gaps.clone()), ENGAGEMENT_TOLERANCE),
                named("funnel_comparison", &FUNNEL[1..], columns(PERIODS, rates)),
                daily("segment_event_volume", columns(FUNNEL, volumes.clone()), 0.0),
                named("geographic_breakdown", &COUNTRIES, columns(["change_pct"], countries)),
            ],
            tables: [
                Expected::table(
                    "submission/engagement_trend.csv",
                    day(),
                    PLATFORMS.map(engagement),
                    trend.clone(),
                ),
                Expected::table("submission/platform_gap.csv", day(), ["gap"].map(engagement), gaps),
                Expected::table(
                    "submission/funnel_comparison.csv",
                    vec![Field::text("stage")],
                    PERIODS.map(percent),
                    rates,
                ),
                Expected::table(
                    "submission/segment_event_volume.csv",
                    day(),
                    FUNNEL.map(Field::integer),
                    volumes,
                ),
                Expected::table(
                    "submission/geographic_breakdown.csv",
                    vec![Field::text("country")],
                    ["change_pct"].map(percent),
                    countries,
                ),
            ],
        }
    }

    fn check_results(&self, text: String) -> Result<(), Rejection> {
        let mut results = read_object(&text.into()).map_err(|fault| format!("{RESULTS}: {fault}"))?;
        let countries = results.as_object_mut().and_then(|results| results.remove(BY_COUNTRY));
        self.results.check(&results.to_string())?;
        self.countries
            .check(&countries.ok_or(format!("{RESULTS}: the key {BY_COUNTRY} is missing"))?.to_string())
    }
}

fn results(measures: &Measures<'_>) -> Expected {
    let regression = measures.regression;
    let [baseline, recent] = measures.periods().map(|days| format!("{}-{}", days.start(), days.end()));
    let [mobile, desktop] = [0, 1].map(|wanted| measures.engagement_change(|user| user.platform == wanted));
    let entries: [(fn(_) -> _, _, _); 7] = [
        (Field::text, "segment_with_decline", json!(PLATFORMS[regression.platform])),
        (Field::text, "largest_drop_event", json!(FUNNEL[regression.stage])),
        (Field::integer, "regression_start_day", json!(regression.first_day)),
        (Field::text, "baseline_period", json!(baseline)),
        (Field::text, "regression_period", json!(recent)),
        (percent, "mobile_engagement_change_pct", json!(mobile)),
        (percent, "desktop_engagement_change_pct", json!(desktop)),
    ];
    Expected {
        file: OutputFile::object(RESULTS, entries.iter().map(|(field, name, _)| field(name)).collect()),
        text: Value::from_iter(entries.map(|(_, name, value)| (name, value))).to_string(),
    }
}

fn picture_path(chart: &Chart) -> String {
    format!("submission/{}.png", chart.name)
}

impl WorkGrader for ReportGrader {
    fn output_paths(&self) -> Vec<String> {
        let mut paths = vec![RESULTS.to_owned(), SUMMARY.to_owned()];
        paths.extend(self.tables.iter().map(|table| table.file.path.to_owned()));
        paths.extend(self.charts.iter().map(picture_path));
        paths
    }

    fn expected(&self) -> Option<String> {
        Some(format!("{RESULTS}: {}\n{BY_COUNTRY}: {}", self.results.text, self.countries.text))
    }

    fn judge(&self, outputs: &dyn Outputs) -> Result<(), Rejection> {
        self.check_results(outputs.text(RESULTS, MAX_TEXT_BYTES)?)?;
        let summary = outputs.text(SUMMARY, MAX_TEXT_BYTES)?;
        self.summary.check(&summary).map_err(|fault| {
            Rejection::explained(format!("{SUMMARY}: {fault}"), self.summary.explain(&summary))
        })?;
        for table in &self.tables {
            table.check(&outputs.text(table.file.path, MAX_TEXT_BYTES)?)?;
        }
        // Pictures come last, as they cost the most.
        for chart in &self.charts {
            let path = picture_path(chart);
            let panels = picture::panels(&outputs.bytes(&path, picture::MAX_BYTES)?)
                .map_err(|fault| format!("{path} {fault}"))?;
            chart
                .check(&panels, &self.charts)
                .map_err(|fault| Rejection::explained(format!("{path} {fault}"), chart.explain(&panels)))?;
        }
        Ok(())
    }
}

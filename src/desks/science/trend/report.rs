//! The levels whose rules are drawn: several lakes' trends and drivers, by their programme's own protocol.

use std::slice::from_ref;

use super::analysis::Findings;
use super::drivers::{CATEGORIES, VARIABLES, category_of};
use super::rules::{Policy, RULES};
use super::site::{Constants, PROBES, Sample, Site, Work};
use super::statistics::{Trend, mean};
use super::survey::Survey;
use crate::desks::Draw;
use crate::desks::drawn::{Handbook, Rulebook, Sheet, Terms};
use crate::desks::table::{Decimal, csv_text};
use crate::graders::{Field, OutputFile, Tolerance};
use crate::task::{Files, Instance, Stream};

const HANDBOOK: Handbook = Handbook {
    names: &["protocol.txt", "analysis_plan.txt", "method.txt"],
    opening: "\
${samples} has water samples of the lakes in ${lakes}. First drop those whose `${temp}` is ${missing}, and \
convert the rest to Celsius if the lake's `${unit}` is F. Every other temperature is in Celsius. Analyse \
each lake by itself. Apply the rules in their order, each to what those before it left, and round nothing on \
the way.

Unless a rule says otherwise:
- A year's temperature is the plain mean of the values of its season's months. A month without samples has \
no value. n years are kept in the end.
- The slope is the median, over all pairs of those years, of the change in temperature per calendar year.
- Mann-Kendall's S is the number of pairs that warm, less those that cool. V = n(n-1)(2n+5)/18.
- ${drivers} has each lake's variables by year, and ${categories} puts them in four categories. A variable's \
scores are the z-scores of its values for the years kept. A category's index is the mean of its variables' \
scores. Whether a score's standard deviation divides by the count or by one less changes no share.
- A regression is of temperature on indices, by least squares with an intercept. A category's share is 100 * \
its weight / the sum of the four weights.",
    site_kind: "programme",
    sites: &["ALPS", "BOREAL", "COASTAL", "HIGHLAND", "LOWLAND", "RIFT"],
};

/// Wording and code that several variants of a rule share.
const SHARED_PASSAGES: [(&str, &str); 5] = [
    (
        "inflation",
        "Multiply V by (1 + r) / (1 - r). Here r = sum(d[i] * d[i+1]) / sum(d[i]^2) over the kept years in \
         order, whatever their gaps, and d = x - mean(x)",
    ),
    ("inflate", "d = series - series.mean()\nr = d[:-1] @ d[1:] / (d @ d)\nvariance *= (1 + r) / (1 - r)"),
    ("keep", "years, temps = years[kept], temps[kept]"),
    (
        "read_errors",
        r#"errors = {row["${probe}"]: float(row["${error}"]) for row in rows("${probes}", ${probes.sep})}"#,
    ),
    (
        "read_works",
        r#"works = {}
for row in rows("${works}", ${works.sep}):
    works[row["${lake}"], int(row["${year}"])] = row["${kind}"]"#,
    ),
];

const YEAR_HEADINGS: [&str; 2] = ["year", "calendar_year"];
const SLOPE_TOLERANCE: Tolerance = Tolerance::Either { relative: 0.001, absolute: 1e-7 };
const SHARE_TOLERANCE: Tolerance = Tolerance::Absolute(0.02);

#[derive(Clone, Copy)]
enum Question {
    /// Each lake's trend and its dominant category.
    Dominant,
    /// Each lake's trend by the decade, and the share of one category.
    Share(usize),
    /// All lakes together, with the mean share of one category.
    Region(usize),
}

pub fn draw(draw: &mut Draw) -> Option<Instance> {
    let rulebook = Rulebook::draw(draw, RULES)?;
    let policy = rulebook.policy();
    let mut steady = draw.steady_stream("question");
    let category = steady.range(0..=CATEGORIES.len() - 1);
    let question = steady.pick(&[Question::Dominant, Question::Share(category), Question::Region(category)]);
    let survey = Survey::draw(&mut draw.stream, draw.knobs.rows, &policy)?;

    let (mut terms, mut files) = (terms_of(&survey.constants), Files::new());
    write_samples(&survey, &policy, &mut draw.stream, &mut terms, &mut files);
    write_lists(&survey, &policy, &mut draw.stream, &mut terms, &mut files);
    write_drivers(&survey, &policy, &mut draw.stream, &mut terms, &mut files);
    HANDBOOK.write(&rulebook, draw, &mut terms, &mut files);
    rulebook.add_code(&mut terms);
    let instruction = question.instruction(&mut terms);

    let solve = move |policy: &Policy| question.answer(&survey, policy);
    let instance = Instance::job(instruction, files, question.output_file(), solve(&policy), Vec::new());
    Some(instance.with_rules(rulebook, solve).worked_in_shell(include_str!("report.py.in"), &terms))
}

impl Question {
    /// Also sets the worked solution's `${question}`.
    fn instruction(self, terms: &mut Terms) -> String {
        if let Self::Share(category) | Self::Region(category) = self {
            terms.set("asked", CATEGORIES[category]);
        }
        let (asked, code) = match self {
            Self::Dominant => (
                "trends.csv with a row for each lake and exactly the columns `lake`, `slope_c_per_year`, \
                 `mk_s` (S), `p_value`, `dominant` (the category with the largest share) and `share_pct` \
                 (that share)",
                include_str!("dominant_table.py.in"),
            ),
            Self::Share(_) => (
                "trends.csv with a row for each lake and exactly the columns `lake`, `slope_c_per_decade`, \
                 `mk_s` (S), `p_value` and `share_pct` (the share of the category ${asked})",
                include_str!("share_table.py.in"),
            ),
            Self::Region(_) => (
                "trend.json with exactly these keys: `mean_slope_c_per_year` (over the lakes), `total_mk_s` \
                 (the sum of their S), `fisher_chi2` (-2 * the sum of the natural logarithms of their \
                 p-values) and `mean_share_pct` (the mean of their shares of the category ${asked})",
                include_str!("region.py.in"),
            ),
        };
        terms.set_passage("question", code.trim_end());
        terms.fill(&format!(
            "Follow ${{handbook}} to test each lake for a trend in temperature and to share it out among its \
             drivers. Write {asked}. Keep at least 5 significant digits."
        ))
    }

    fn output_file(self) -> OutputFile {
        let lake = vec![Field::text("lake")];
        let mut values = vec![
            Field::integer("mk_s"),
            Field::number("p_value", Tolerance::Relative(0.002)),
            Field::percent("share_pct", SHARE_TOLERANCE),
        ];
        match self {
            Self::Dominant => {
                values.extend([Field::number("slope_c_per_year", SLOPE_TOLERANCE), Field::text("dominant")]);
            }
            Self::Share(_) => values.push(Field::number("slope_c_per_decade", SLOPE_TOLERANCE)),
            Self::Region(_) => {
                let fields = vec![
                    Field::number("mean_slope_c_per_year", SLOPE_TOLERANCE),
                    Field::integer("total_mk_s"),
                    Field::number("fisher_chi2", Tolerance::Relative(0.0005)),
                    Field::percent("mean_share_pct", SHARE_TOLERANCE),
                ];
                return OutputFile::object("trend.json", fields);
            }
        }
        OutputFile::table("trends.csv", lake, values)
    }

    /// A lake that the policy leaves too few years is left out.
    fn answer(self, survey: &Survey, policy: &Policy) -> String {
        let analyse = |site: &Site| Some((site.name, Findings::of(site, &survey.constants, policy)?));
        let lakes = Vec::from_iter(survey.sites.iter().filter_map(analyse));
        let mut rows = Vec::new();
        let (mut total_s, mut chi2, mut slopes, mut shares) = (0, 0.0, Vec::new(), Vec::new());
        for (name, findings) in &lakes {
            let Trend { slope, s, p_value } = findings.trend;
            match self {
                Self::Dominant => {
                    let (category, share) =
                        (CATEGORIES[findings.dominant()], findings.shares[findings.dominant()]);
                    rows.push(format!("{name},{slope:.9},{s},{p_value:.7e},{category},{share:.7}"));
                }
                Self::Share(category) => {
                    let (slope, share) = (10.0 * slope, findings.shares[category]);
                    rows.push(format!("{name},{slope:.8},{s},{p_value:.7e},{share:.7}"));
                }
                Self::Region(category) => {
                    total_s += s;
                    chi2 -= 2.0 * libm::log(p_value.max(f64::MIN_POSITIVE));
                    slopes.push(slope);
                    shares.push(findings.shares[category]);
                }
            }
        }
        match self {
            Self::Dominant => csv_text("lake,slope_c_per_year,mk_s,p_value,dominant,share_pct", rows),
            Self::Share(_) => csv_text("lake,slope_c_per_decade,mk_s,p_value,share_pct", rows),
            Self::Region(_) if lakes.is_empty() => "{}\n".into(),
            Self::Region(_) => format!(
                "{{\"mean_slope_c_per_year\": {:.9}, \"total_mk_s\": {total_s}, \"fisher_chi2\": {chi2:.6}, \
                 \"mean_share_pct\": {:.6}}}\n",
                mean(&slopes),
                mean(&shares)
            ),
        }
    }
}

fn metres(depth_dm: u8) -> Decimal {
    Decimal { count: depth_dm.into(), places: 1 }
}

fn two_places(value: f64) -> Decimal {
    Decimal { count: (100.0 * value).round() as i64, places: 2 }
}

fn probe_name(probe: usize) -> &'static str {
    ["TA", "TB", "TC", "TD", "TE", "TF"][probe]
}

fn terms_of(constants: &Constants) -> Terms {
    let mut terms = Terms::default();
    terms.set("missing", constants.missing);
    terms.set("depth_limit", metres(constants.depth_limit_dm));
    terms.set("fixed_year", constants.fixed_year);
    terms.set("span", constants.span_days);
    terms.set("median_factor", constants.median_factor);
    terms.set("mean_factor", constants.mean_factor);
    terms.set("apart", constants.apart_years);
    terms.set("dead_band_c", constants.dead_band_c);
    for (name, passage) in SHARED_PASSAGES {
        terms.set_passage(name, passage);
    }
    terms
}

fn write_samples(
    survey: &Survey,
    policy: &Policy,
    stream: &mut Stream,
    terms: &mut Terms,
    files: &mut Files,
) {
    let mut rows = Vec::new();
    for site in &survey.sites {
        rows.extend(site.samples.iter().map(|&sample| (site.name, sample)));
    }
    stream.shuffle(&mut rows);
    let missing = survey.constants.missing;
    Sheet::new("samples", &["samples", "profiles", "field_data", "water_temperature"])
        .column("lake", &["lake", "site", "waterbody"], |row: &(&str, Sample)| row.0)
        .column("date", &["date", "sampled_on", "visit"], |(_, Sample { year, month, day, .. })| {
            format!("{year}-{month:02}-{day:02}")
        })
        .column("temp", &["temp", "water_temp", "reading"], |(_, sample)| match sample.reading {
            Some(reading) => Decimal { count: reading.into(), places: 3 },
            None => Decimal { count: missing.into(), places: 0 },
        })
        .column_if(policy.depths.is_some(), "depth", &["depth_m", "z_m"], |(_, sample)| {
            metres(sample.depth_dm)
        })
        .column_if(policy.probes.is_some(), "probe", &["probe", "sonde", "thermistor"], |(_, sample)| {
            probe_name(sample.probe.into())
        })
        .write(&rows, stream, terms, files);
}

/// The lakes, the probes and the works.
fn write_lists(survey: &Survey, policy: &Policy, stream: &mut Stream, terms: &mut Terms, files: &mut Files) {
    let has_moved = policy.relocation.is_some();
    Sheet::new("lakes", &["lakes", "sites", "waterbodies"])
        .column("lake", &[], |site: &Site| site.name)
        .column("unit", &["unit", "scale"], |site| if site.is_fahrenheit { "F" } else { "C" })
        .column("onset", &["onset_month", "stratified_month"], |site| site.onset_month)
        .column_if(policy.depths.is_some(), "mixed", &["mixed_layer_m", "epilimnion_m"], |site| {
            metres(site.mixed_layer_dm)
        })
        .column_if(has_moved, "moved", &["move_year", "relocation_year"], |site| site.moved_year)
        .column_if(has_moved, "step", &["step_c", "site_offset_c"], |site| two_places(site.step_c))
        .write(&survey.sites, stream, terms, files);
    if policy.probes.is_some() {
        Sheet::new("probes", &["probes", "calibration", "instruments"])
            .column("probe", &[], |&probe: &usize| probe_name(probe))
            .column("error", &["error_c", "bias_c"], |&probe| {
                two_places(survey.constants.probe_errors[probe])
            })
            .write(&Vec::from_iter(0..PROBES), stream, terms, files);
    }
    if policy.works.is_some() {
        let mut works = Vec::new();
        for site in &survey.sites {
            works.extend(site.works.iter().map(|work| (site.name, work)));
        }
        stream.shuffle(&mut works);
        Sheet::new("works", &["works", "interventions", "management"])
            .column("lake", &[], |row: &(&str, &Work)| row.0)
            .column("year", &YEAR_HEADINGS, |(_, work)| work.year)
            .column("kind", &["kind", "activity"], |(_, work)| work.kind)
            .write(&works, stream, terms, files);
    }
}

fn write_drivers(
    survey: &Survey,
    policy: &Policy,
    stream: &mut Stream,
    terms: &mut Terms,
    files: &mut Files,
) {
    let mut rows = Vec::new();
    for site in &survey.sites {
        rows.extend((0..site.drivers.columns[0].len()).map(|row| (site, row)));
    }
    let mut sheet = Sheet::new("drivers", &["drivers", "forcing", "covariates"])
        .column("lake", &[], |row: &(&Site, usize)| row.0.name)
        .column("year", &YEAR_HEADINGS, |(site, row)| site.drivers.first_year + *row as i32);
    for (variable, (name, ..)) in VARIABLES.iter().enumerate() {
        sheet = sheet.column(name, from_ref(name), move |(site, row)| {
            two_places(site.drivers.columns[variable][*row])
        });
    }
    sheet.write(&rows, stream, terms, files);

    let variables = stream.sample(&Vec::from_iter(0..VARIABLES.len()), VARIABLES.len());
    Sheet::new("categories", &["categories", "variables", "groups"])
        .column("variable", &["variable", "column"], |&variable: &usize| VARIABLES[variable].0)
        .column("category", &["category", "group"], |&variable| CATEGORIES[category_of(variable)])
        .column_if(policy.lags.is_some(), "lag", &["lag_years", "memory_years"], |&variable| {
            survey.constants.lags[variable]
        })
        .write(&variables, stream, terms, files);
}

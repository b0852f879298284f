//! What the three charts must show.

use std::collections::BTreeMap;

use super::customers::{CATEGORIES, Customer, answer};
use super::rules::{DRIVERS, Grouping, Line, Policy, Settings};

pub const CORRELATION_TOLERANCE: f64 = 0.006;
/// A fraction of the value.
const POSITION_TOLERANCE: f64 = 0.001;
/// How many tolerances away a wrong method must land.
const MARGIN: f64 = 3.0;
/// The least gap between two bubbles' shares.
const SHARE_GAP: f64 = 0.05;

#[derive(Debug)]
pub struct Facts {
    /// Ages and annual values, sorted, for each value that has a colour.
    pub points: BTreeMap<&'static str, Vec<[u32; 2]>>,
    /// From the smallest share up.
    pub bubbles: Vec<Bubble>,
    pub line: f64,
    /// In the heatmap's order.
    pub drivers: Vec<&'static str>,
    /// Row by row.
    pub correlations: Vec<f64>,
}

#[derive(Debug)]
pub struct Bubble {
    pub category: &'static str,
    pub rating: f64,
    pub revenue: f64,
    /// The rows that make up its share.
    pub count: usize,
    pub share: f64,
}

pub fn is_near(value: f64, right: f64) -> bool {
    (value - right).abs() <= POSITION_TOLERANCE * right
}

fn is_far(value: f64, right: f64) -> bool {
    (value - right).abs() > MARGIN * POSITION_TOLERANCE * right
}

impl Facts {
    pub fn of(customers: &[Customer], policy: &Policy, settings: &Settings) -> Self {
        let fewest_purchases = settings.threshold + u32::from(!policy.is_threshold_loyal);
        let is_loyal = |customer: &&Customer| customer.previous_purchases >= fewest_purchases;
        let mut points = BTreeMap::<_, Vec<_>>::new();
        for customer in customers.iter().filter(is_loyal) {
            let group = match policy.coloured_by {
                Grouping::Subscription => answer(customer.is_subscribed),
                Grouping::Gender => customer.gender,
                Grouping::Shipping => customer.shipping,
            };
            points.entry(group).or_default().push([customer.age, customer.annual_value(policy)]);
        }
        points.values_mut().for_each(|group| group.sort_unstable());

        let mut bubbles = Vec::from_iter((0..CATEGORIES.len()).map(|index| bubble(customers, index, policy)));
        bubbles.sort_by(|one, other| one.share.total_cmp(&other.share));

        let is_correlated = |customer: &&Customer| !policy.correlates_only_loyal || is_loyal(customer);
        let column = |&driver: &usize| {
            let cell = |one: &Customer| {
                [one.age, one.previous_purchases, one.rating_tenths, one.annual_value(policy)][driver]
            };
            let values = Vec::from_iter(customers.iter().filter(is_correlated).map(cell));
            if policy.correlates_ranks { doubled_ranks(&values) } else { values }
        };
        Self {
            points,
            line: line(&bubbles, policy.line),
            bubbles,
            drivers: settings.order.iter().map(|&place| DRIVERS[place]).collect(),
            correlations: correlations(&Vec::from_iter(settings.order.iter().map(column))),
        }
    }

    /// Whether the bubbles' sizes are clear, and sizing them otherwise or rounding the ratings would show.
    pub fn are_telling(&self) -> bool {
        let shows_rounding =
            |bubble: &Bubble| is_far(libm::round(bubble.rating * 10.0) / 10.0, bubble.rating);
        self.bubbles.is_sorted_by(|one, next| one.share + SHARE_GAP < next.share)
            && !self.bubbles.is_sorted_by_key(|bubble| bubble.count)
            && !self.bubbles.is_sorted_by_key(|bubble| bubble.revenue)
            && self.bubbles.iter().any(shows_rounding)
    }

    /// Whether charts that show `other` are clearly wrong.
    pub fn differ_from(&self, other: &Self) -> bool {
        let mut bubbles = self.bubbles.iter().zip(&other.bubbles);
        let mut correlations = self.correlations.iter().zip(&other.correlations);
        self.points != other.points
            || bubbles.any(|(right, wrong)| {
                right.category != wrong.category || is_far(wrong.revenue, right.revenue)
            })
            || is_far(other.line, self.line)
            || correlations.any(|(right, wrong)| (right - wrong).abs() > MARGIN * CORRELATION_TOLERANCE)
    }
}

fn bubble(customers: &[Customer], index: usize, policy: &Policy) -> Bubble {
    let (mut rows, mut count, mut rating_tenths, mut revenue) = (0, 0, 0, 0);
    for customer in customers.iter().filter(|customer| customer.category == index) {
        let is_counted =
            if policy.sizes_by_promo_codes { customer.has_promo_code } else { customer.is_discounted };
        rows += 1;
        count += usize::from(is_counted);
        rating_tenths += customer.rating_tenths;
        revenue += if policy.is_revenue_annual { customer.annual_value(policy) } else { customer.amount };
    }
    Bubble {
        category: CATEGORIES[index].0,
        rating: f64::from(rating_tenths) / 10.0 / f64::from(rows),
        revenue: revenue.into(),
        count,
        share: count as f64 / f64::from(rows),
    }
}

fn line(bubbles: &[Bubble], line: Line) -> f64 {
    let mut revenues: [f64; CATEGORIES.len()] = std::array::from_fn(|index| bubbles[index].revenue);
    revenues.sort_by(f64::total_cmp);
    let [lowest, low, high, highest] = revenues;
    match line {
        Line::Mean => (lowest + low + high + highest) / 4.0,
        Line::Median => (low + high) / 2.0,
        Line::Midrange => (lowest + highest) / 2.0,
    }
}

/// Ties share their mean rank, which is whole once doubled.
fn doubled_ranks(values: &[u32]) -> Vec<u32> {
    let mut sorted = values.to_vec();
    sorted.sort_unstable();
    let rank = |value: &u32| {
        sorted.partition_point(|other| other < value) + sorted.partition_point(|other| other <= value)
    };
    values.iter().map(|value| rank(value) as u32).collect()
}

/// Of each column with each.
fn correlations(columns: &[Vec<u32>]) -> Vec<f64> {
    let sum = |column: &[u32]| column.iter().map(|&value| i64::from(value)).sum::<i64>();
    let spread = |one: &[u32], other: &[u32]| {
        let products: i64 = one.iter().zip(other).map(|(&x, &y)| i64::from(x) * i64::from(y)).sum();
        (one.len() as i64 * products - sum(one) * sum(other)) as f64
    };
    let deviations = Vec::from_iter(columns.iter().map(|column| libm::sqrt(spread(column, column))));
    let mut cells = Vec::new();
    for (row, row_deviation) in columns.iter().zip(&deviations) {
        for (column, deviation) in columns.iter().zip(&deviations) {
            cells.push(spread(row, column) / (row_deviation * deviation));
        }
    }
    cells
}

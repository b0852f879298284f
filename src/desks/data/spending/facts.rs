//! What the three charts must show.

use super::customers::{CATEGORIES, Customer};

pub const CORRELATION_TOLERANCE: f64 = 0.006;

#[derive(Debug)]
pub struct Facts {
    /// Ages and annual values, sorted, for each subscription status.
    pub points: [Vec<[u32; 2]>; 2],
    /// Mean ratings and revenues, from the smallest share of discounts up.
    pub bubbles: Vec<[f64; 2]>,
    pub mean_revenue: f64,
    /// Row by row.
    pub correlations: Vec<f64>,
}

struct Category {
    position: [f64; 2],
    discounts: usize,
    discount_share: f64,
}

impl Facts {
    /// `None` where two bubbles are nearly one size, or a known mistake would not show.
    pub fn of(customers: &[Customer]) -> Option<Self> {
        let loyal = Vec::from_iter(customers.iter().filter(|customer| customer.previous_purchases > 10));
        let points = [false, true].map(|status| {
            let group = loyal.iter().filter(|customer| customer.is_subscribed == status);
            let mut points = Vec::from_iter(group.map(|customer| [customer.age, customer.annual_value()]));
            points.sort_unstable();
            points
        });
        let mut categories = Vec::from_iter((0..CATEGORIES.len()).map(|index| category(customers, index)));
        categories.sort_by(|one, other| one.discount_share.total_cmp(&other.discount_share));
        let (all, of_loyal) = (correlations(&Vec::from_iter(customers)), correlations(&loyal));

        let is_telling = categories.is_sorted_by(|one, next| one.discount_share + 0.05 < next.discount_share)
            && !categories.is_sorted_by_key(|category| category.discounts)
            && !categories.is_sorted_by_key(|category| category.position[1])
            && customers.iter().any(|customer| customer.previous_purchases == 10)
            && all
                .iter()
                .zip(of_loyal)
                .any(|(right, wrong)| (right - wrong).abs() > 3.0 * CORRELATION_TOLERANCE);
        is_telling.then(|| Self {
            points,
            bubbles: categories.iter().map(|category| category.position).collect(),
            mean_revenue: categories.iter().map(|category| category.position[1]).sum::<f64>()
                / categories.len() as f64,
            correlations: all,
        })
    }
}

fn category(customers: &[Customer], index: usize) -> Category {
    let rows = Vec::from_iter(customers.iter().filter(|customer| customer.category == index));
    let total = |value: fn(&&Customer) -> u32| f64::from(rows.iter().map(value).sum::<u32>());
    let (count, discounts) =
        (rows.len() as f64, rows.iter().filter(|customer| customer.is_discounted).count());
    Category {
        position: [
            total(|customer| customer.rating_tenths) / 10.0 / count,
            total(|customer| customer.amount),
        ],
        discounts,
        discount_share: discounts as f64 / count,
    }
}

fn correlations(customers: &[&Customer]) -> Vec<f64> {
    let (mut sums, mut products) = ([0_i64; 4], [0_i64; 16]);
    for customer in customers {
        let row =
            [customer.age, customer.previous_purchases, customer.rating_tenths, customer.annual_value()];
        for one in 0..4 {
            sums[one] += i64::from(row[one]);
            for other in 0..4 {
                products[4 * one + other] += i64::from(row[one] * row[other]);
            }
        }
    }
    let spread = |one: usize, other: usize| {
        (customers.len() as i64 * products[4 * one + other] - sums[one] * sums[other]) as f64
    };
    let correlation = |one, other| spread(one, other) / libm::sqrt(spread(one, one) * spread(other, other));
    (0..16).map(|cell| correlation(cell / 4, cell % 4)).collect()
}

//! A shop's customers, and the table that lists them.

use super::rules::Policy;
use crate::desks::table::csv_text;
use crate::task::Stream;

pub const KNOWN_FREQUENCIES: [&str; 6] =
    ["Weekly", "Bi-Weekly", "Fortnightly", "Monthly", "Quarterly", "Annually"];
pub const CATEGORIES: [(&str, [&str; 3]); 4] = [
    ("Accessories", ["Belt", "Scarf", "Backpack"]),
    ("Clothing", ["Shirt", "Jeans", "Dress"]),
    ("Footwear", ["Boots", "Sandals", "Sneakers"]),
    ("Outerwear", ["Coat", "Jacket", "Parka"]),
];
/// From this place on, a list of frequencies has those of once a year or less.
const FIRST_RARE: usize = 5;
const CUSTOMERS: usize = 3900;
const HEADER: &str = "Customer ID,Age,Gender,Item Purchased,Category,Purchase Amount (USD),Location,\
    Size,Color,Season,Review Rating,Subscription Status,Shipping Type,Discount Applied,Promo Code Used,\
    Previous Purchases,Payment Method,Frequency of Purchases";

pub struct Customer {
    pub age: u32,
    pub category: usize,
    pub amount: u32,
    pub rating_tenths: u32,
    pub is_subscribed: bool,
    pub is_discounted: bool,
    pub has_promo_code: bool,
    pub gender: &'static str,
    pub shipping: &'static str,
    pub previous_purchases: u32,
    frequency: &'static str,
}

impl Customer {
    pub fn annual_value(&self, policy: &Policy) -> u32 {
        self.amount
            * match self.frequency {
                "Weekly" => 52,
                "Bi-Weekly" if policy.is_bi_weekly_twice_a_week => 104,
                "Bi-Weekly" | "Fortnightly" => 26,
                "Monthly" => 12,
                "Quarterly" => 4,
                _ => 1,
            }
    }
}

pub fn draw_customers(stream: &mut Stream, frequencies: &[&'static str]) -> Vec<Customer> {
    let order = stream.sample(&[0, 1, 2, 3], 4);
    let categories = [0, 0, 0, 0, 0, 1, 1, 1, 2, 2, 3].map(|rank| order[rank]);
    let [discount_chances, promo_chances] = [(); 2].map(|()| stream.sample(&[0.15, 0.3, 0.45, 0.6, 0.75], 4));
    let rating_shifts = stream.sample(&[-0.12, -0.06, 0.0, 0.06, 0.12], 4);
    // How far each column follows a customer's loyalty, so that the correlations differ from file to file.
    let [age, purchases, rating, amount] =
        [-0.6..=0.6, 0.5..=0.8, -0.6..=0.6, 0.3..=0.8].map(|weights| stream.range(weights));
    let customer = |_| {
        let (loyalty, category) = (stream.range(-0.5..=0.5), stream.pick(&categories));
        let mut between = |low: f64, high: f64, weight: f64, shift: f64| {
            let place = 0.5 + shift + weight * loyalty + (1.0 - weight.abs()) * stream.range(-0.5..=0.5);
            libm::round(low + (high - low) * place.clamp(0.0, 1.0)) as u32
        };
        Customer {
            category,
            age: between(18.0, 70.0, age, 0.0),
            amount: between(20.0, 100.0, amount, 0.0),
            rating_tenths: between(25.0, 50.0, rating, rating_shifts[category]),
            previous_purchases: between(1.0, 50.0, purchases, -0.1),
            is_subscribed: stream.chance(0.3 + 0.3 * loyalty),
            is_discounted: stream.chance(discount_chances[category]),
            has_promo_code: stream.chance(promo_chances[category]),
            gender: stream.pick(&["Female", "Male"]),
            shipping: stream.pick(&["Standard", "Express", "Pickup"]),
            // The least loyal seldom buy, which ranks show more than values do.
            frequency: stream.pick(if loyalty < -0.3 { &frequencies[FIRST_RARE..] } else { frequencies }),
        }
    };
    (0..CUSTOMERS).map(customer).collect()
}

pub fn answer(is_yes: bool) -> &'static str {
    if is_yes { "Yes" } else { "No" }
}

/// Draws the columns that no chart uses.
pub fn csv(customers: &[Customer], stream: &mut Stream) -> String {
    let row = |(id, customer): (u32, &Customer)| {
        let Customer { age, amount, rating_tenths, previous_purchases, frequency, .. } = customer;
        let (category, items) = CATEGORIES[customer.category];
        format!(
            "{id},{age},{},{},{category},{amount},{},{},{},{},{}.{},{},{},{},{},\
            {previous_purchases},{},{frequency}",
            customer.gender,
            stream.pick(&items),
            stream.pick(&["Arizona", "Georgia", "Maine", "Ohio", "Oregon", "Texas", "Utah"]),
            stream.pick(&["S", "M", "L", "XL"]),
            stream.pick(&["Black", "Blue", "Green", "Red", "White"]),
            stream.pick(&["Spring", "Summer", "Fall", "Winter"]),
            rating_tenths / 10,
            rating_tenths % 10,
            answer(customer.is_subscribed),
            customer.shipping,
            answer(customer.is_discounted),
            answer(customer.has_promo_code),
            stream.pick(&["Card", "Cash", "Transfer", "Wallet"]),
        )
    };
    csv_text(HEADER, (1..).zip(customers).map(row))
}

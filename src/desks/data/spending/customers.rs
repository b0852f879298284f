//! A shop's customers, and the table that lists them.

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
const CUSTOMERS: usize = 3900;
const HEADER: &str = "Customer ID,Age,Gender,Item Purchased,Category,Purchase Amount (USD),Location,Size,Color,\
    Season,Review Rating,Subscription Status,Shipping Type,Discount Applied,Promo Code Used,Previous Purchases,\
    Payment Method,Frequency of Purchases";

pub struct Customer {
    pub age: u32,
    pub category: usize,
    pub amount: u32,
    pub rating_tenths: u32,
    pub is_subscribed: bool,
    pub is_discounted: bool,
    pub previous_purchases: u32,
    frequency: &'static str,
}

impl Customer {
    pub fn annual_value(&self) -> u32 {
        self.amount
            * match self.frequency {
                "Weekly" => 52,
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
    let discount_chances = stream.sample(&[0.2, 0.32, 0.44, 0.56, 0.68], 4);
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
            frequency: stream.pick(frequencies),
        }
    };
    (0..CUSTOMERS).map(customer).collect()
}

/// Draws the columns that no chart uses.
pub fn csv(customers: &[Customer], stream: &mut Stream) -> String {
    let answer = |is_yes| if is_yes { "Yes" } else { "No" };
    let row = |(id, customer): (u32, &Customer)| {
        let Customer { age, amount, rating_tenths, previous_purchases, frequency, .. } = customer;
        let (category, items) = CATEGORIES[customer.category];
        format!(
            "{id},{age},{},{},{category},{amount},{},{},{},{},{}.{},{},{},{},{},{previous_purchases},{},{frequency}",
            stream.pick(&["Female", "Male"]),
            stream.pick(&items),
            stream.pick(&["Arizona", "Georgia", "Maine", "Ohio", "Oregon", "Texas", "Utah"]),
            stream.pick(&["S", "M", "L", "XL"]),
            stream.pick(&["Black", "Blue", "Green", "Red", "White"]),
            stream.pick(&["Spring", "Summer", "Fall", "Winter"]),
            rating_tenths / 10,
            rating_tenths % 10,
            answer(customer.is_subscribed),
            stream.pick(&["Standard", "Express", "Pickup"]),
            answer(customer.is_discounted),
            answer(stream.chance(0.4)),
            stream.pick(&["Card", "Cash", "Transfer", "Wallet"]),
        )
    };
    csv_text(HEADER, (1..).zip(customers).map(row))
}

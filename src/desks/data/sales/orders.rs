//! Four years of orders, which are drawn afresh whenever they are needed.

use std::io::{self, Write};
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use jiff::ToSpan;
use jiff::civil::date;

use crate::task::Stream;

pub const CATEGORIES: [&str; 8] =
    ["Books", "Clothing", "Electronics", "Garden", "Grocery", "Home", "Sports", "Toys"];
pub const YEARS: RangeInclusive<i16> = 2020..=2023;
const DAYS: u64 = 1461;
pub const REGIONS: [&str; 5] = ["North", "South", "East", "West", "Central"];
const HEADER: &str =
    "order_id,date,category,product_name,quantity,price,customer_id,region,description,status";
const WORDS: &str = "packed, shipped delivered, returned gift wrapped fragile, express standard \
    parcel courier warehouse customer asked for with before after weekend morning label invoice, signed \
    replacement order the";
/// The bytes of prose in a description, which bring a row to about 500.
const PROSE_BYTES: usize = 415;
const PROSE_STARTS: usize = 1 << 14;

pub struct Day {
    pub text: String,
    pub year: i16,
    pub month: i8,
}

pub static CALENDAR: LazyLock<Vec<Day>> = LazyLock::new(|| {
    let days = date(*YEARS.start(), 1, 1).series(1.day()).take(DAYS as usize);
    days.map(|day| Day { text: day.to_string(), year: day.year(), month: day.month() }).collect()
});

/// All that a file of orders depends on.
#[derive(Debug)]
pub struct Ledger {
    key: u64,
    count: u32,
    pub first_id: u32,
    /// It has no orders before its launch, so early chunks lack it.
    late_category: u64,
    launch_day: u64,
}

#[derive(Clone, Copy)]
pub struct Order {
    /// An index into the calendar.
    pub day: u16,
    pub category: u8,
    pub region: u8,
    pub is_cancelled: bool,
    pub quantity: u8,
    pub price_cents: u16,
}

/// Several small choices from one draw, as a draw each would take most of the time.
struct Dice(u64);

impl Dice {
    fn new(stream: &mut Stream) -> Self {
        Self(stream.range(0..=u64::MAX))
    }

    fn below(&mut self, bound: u64) -> u64 {
        let choice = self.0 % bound;
        self.0 /= bound;
        choice
    }
}

impl Ledger {
    pub fn draw(stream: &mut Stream, count: u32) -> Self {
        Self {
            key: stream.range(0..=u64::MAX),
            count,
            first_id: stream.range(1_000_000..=8_000_000),
            late_category: stream.range(0..=7),
            launch_day: stream.range(500..=1100),
        }
    }

    /// In the order of their ids, which is that of their dates but for the tenth that were entered late.
    pub fn orders(&self) -> impl Iterator<Item = Order> {
        let mut stream = Stream::new("sales", self.key, "orders");
        (0..u64::from(self.count)).map(move |index| {
            let (mut dice, today) = (Dice::new(&mut stream), index * DAYS / u64::from(self.count));
            let day = if dice.below(10) == 0 { dice.below(today + 1) } else { today };
            let on_sale = if day < self.launch_day { 7 } else { 8 };
            let category = (self.late_category + 1 + dice.below(on_sale)) % 8;
            Order {
                day: day as u16,
                category: category as u8,
                region: dice.below(REGIONS.len() as u64) as u8,
                is_cancelled: dice.below(12) == 0,
                quantity: 1 + dice.below(20) as u8,
                price_cents: 199 + dice.below(6000 * (category + 1)) as u16,
            }
        })
    }

    pub fn write(&self, file: &mut dyn Write) -> io::Result<()> {
        let mut stream = Stream::new("sales", self.key, "text");
        let (words, mut prose) = (Vec::from_iter(WORDS.split(' ')), String::new());
        while prose.len() < PROSE_STARTS + PROSE_BYTES {
            prose.extend([stream.pick(&words), " "]);
        }
        writeln!(file, "{HEADER}")?;
        for (id, order) in (self.first_id..).zip(self.orders()) {
            let mut dice = Dice::new(&mut stream);
            let start = dice.below(PROSE_STARTS as u64) as usize;
            // The id makes each description unique, so that no reader can share their memory.
            writeln!(
                file,
                "{id},{},{},Item {},{},{}.{:02},C{},{},\"Order {id}: {}\",{}",
                CALENDAR[usize::from(order.day)].text,
                CATEGORIES[usize::from(order.category)],
                100 + dice.below(900),
                order.quantity,
                order.price_cents / 100,
                order.price_cents % 100,
                10_000 + dice.below(50_000),
                REGIONS[usize::from(order.region)],
                &prose[start..start + PROSE_BYTES],
                if order.is_cancelled { "cancelled" } else { "completed" },
            )?;
        }
        Ok(())
    }
}

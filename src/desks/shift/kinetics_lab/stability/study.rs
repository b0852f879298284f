//! Draws a stability study: batches that age in chambers, and the assays of the samples pulled from them.
//! What a rule speaks of is common and comes at random places, so nothing marks it out. Percentages with a
//! decimal are kept in tenths.

use super::rules::{Model, Policy};
use crate::task::Stream;

pub const PACKS: [&str; 3] = ["blister", "bottle", "sachet"];
pub const CHAMBERS: [&str; 3] = ["north", "south", "annex"];
const PRODUCTS: [&str; 6] = ["avorin", "belcatam", "cirodex", "dumelol", "estravin", "fenoprax"];
/// The days after storage on which samples are due.
const SCHEDULE: [i32; 18] =
    [0, 14, 30, 60, 90, 135, 180, 225, 270, 315, 360, 405, 450, 500, 550, 600, 660, 720];
const SEQUENCES: usize = 40;

#[derive(Clone, Copy, PartialEq)]
pub enum Flag {
    None,
    Bubble,
    Carryover,
}

pub struct Injection {
    /// In hundredths of a milligram.
    pub assay: i32,
    /// A place in `Study::sequences`.
    pub sequence: usize,
    pub flag: Flag,
    pub is_retest: bool,
}

/// Days are counted from the study's first.
pub struct Pull {
    pub day: i32,
    pub water: i32,
    pub injections: Vec<Injection>,
}

/// `product`, `pack` and `chamber` are places in their lists.
pub struct Batch {
    pub number: u32,
    pub product: usize,
    pub pack: usize,
    pub chamber: usize,
    pub made: i32,
    pub packed: i32,
    pub stored: i32,
    pub units: i32,
    /// Its potency on its certificate.
    pub release: i32,
    pub water: i32,
    /// Earliest first.
    pub pulls: Vec<Pull>,
}

pub struct Product {
    pub name: &'static str,
    pub claim_mg: i32,
    pub limit_percent: i32,
}

/// One run of the chromatograph.
pub struct Sequence {
    pub number: u32,
    pub rsd: i32,
    /// In tenths.
    pub tailing: i32,
    pub recovery: i32,
}

pub struct Excursion {
    pub chamber: usize,
    pub began: i32,
    pub days: i32,
    pub factor: i32,
}

/// The constants of the rules.
pub struct Limits {
    pub rsd: i32,
    pub tailing: i32,
    pub youngest: i32,
    pub oldest: i32,
    pub percent: i32,
    pub loss: i32,
}

pub struct Study {
    pub limits: Limits,
    /// By name.
    pub products: Vec<Product>,
    pub sequences: Vec<Sequence>,
    pub excursions: Vec<Excursion>,
    /// By number.
    pub batches: Vec<Batch>,
}

impl Study {
    /// The data has only what the rules of `policy` explain.
    pub fn draw(stream: &mut Stream, batches: usize, policy: &Policy) -> Self {
        let percents = stream.sample(&[84, 85, 86, 87, 88, 89, 90], 4);
        let limits = Limits {
            rsd: stream.range(12..=20),
            tailing: stream.range(15..=20),
            youngest: 5 * stream.range(20..=26),
            oldest: 10 * stream.range(52..=62),
            percent: percents[3],
            loss: stream.range(10..=14),
        };
        let mut products = Vec::new();
        for (name, limit_percent) in stream.sample(&PRODUCTS, 3).into_iter().zip(percents) {
            products.push(Product {
                name,
                claim_mg: stream.pick(&[40, 50, 80, 125, 200, 250]),
                limit_percent,
            });
        }
        products.sort_by_key(|product| product.name);
        let mut study = Self {
            sequences: draw_sequences(stream, &limits, policy),
            excursions: if policy.excursions.is_some() { draw_excursions(stream) } else { Vec::new() },
            limits,
            products,
            batches: Vec::new(),
        };
        for (place, number) in stream.sample(&Vec::from_iter(100..=299), batches).into_iter().enumerate() {
            let made = stream.range(100..=330);
            let packed = made + stream.range(4..=20);
            let mut batch = Batch {
                number,
                product: place % study.products.len(),
                pack: (place + place / PACKS.len()) % PACKS.len(),
                chamber: stream.range(0..=CHAMBERS.len() - 1),
                made,
                packed,
                stored: packed + stream.range(4..=20),
                release: stream.range(1000..=1040),
                units: 500 * stream.range(10..=90),
                water: if policy.water.is_some() { stream.range(5..=20) } else { 0 },
                pulls: Vec::new(),
            };
            batch.pulls = study.draw_pulls(stream, &batch, policy);
            study.batches.push(batch);
        }
        study.batches.sort_by_key(|batch| batch.number);
        study
    }

    fn draw_pulls(&self, stream: &mut Stream, batch: &Batch, policy: &Policy) -> Vec<Pull> {
        let (start, loss) = (f64::from(batch.release) / 10.0, stream.range(0.17..=0.3));
        let claim = f64::from(self.products[batch.product].claim_mg);
        let mut pulls = Vec::new();
        for due in SCHEDULE {
            let day = batch.stored + due + stream.range(1..=6);
            let share = f64::from(day - batch.made) / 720.0;
            let remaining = match policy.model {
                Model::ZeroOrder => 1.0 - loss * share,
                Model::FirstOrder => libm::exp(-loss * share),
                Model::SecondOrder => 1.0 / (1.0 + loss * share),
                Model::SquareRoot => 1.0 - loss * libm::sqrt(share),
            };
            let water = if policy.water.is_some() { batch.water + due / 60 + stream.range(1..=6) } else { 0 };
            let potency = start * remaining * (1.0 - f64::from(water) / 1e3) + stream.range(-1.0..=1.0);
            let retests = if policy.retests.is_some() && stream.chance(0.45) { 2 } else { 0 };
            let mut injections = Vec::new();
            for place in 0..retests + stream.range(2..=5) {
                let sequence = stream.range(0..=SEQUENCES - 1);
                let found = potency * f64::from(self.sequences[sequence].recovery) / 1e3;
                let flag = stream.pick(&[Flag::Bubble, Flag::Carryover]);
                injections.push(Injection {
                    assay: (claim * (found + stream.range(-1.2..=1.2))).round() as i32,
                    sequence,
                    flag: if policy.flags.is_some() && stream.chance(0.15) { flag } else { Flag::None },
                    is_retest: place < retests,
                });
            }
            stream.shuffle(&mut injections);
            pulls.push(Pull { day, water, injections });
        }
        pulls
    }
}

fn draw_sequences(stream: &mut Stream, limits: &Limits, policy: &Policy) -> Vec<Sequence> {
    let mut sequences = Vec::new();
    for (place, number) in stream.sample(&Vec::from_iter(10..=99), SEQUENCES).into_iter().enumerate() {
        let (under, over) = (stream.range(-8..=-1), stream.range(1..=6));
        sequences.push(Sequence {
            number,
            rsd: limits.rsd + [0, over].get(place % 10).unwrap_or(&under),
            tailing: limits.tailing + if place % 10 == 2 { over } else { stream.range(-5..=0) },
            recovery: if policy.recovery.is_some() { stream.range(975..=1025) } else { 1000 },
        });
    }
    sequences.sort_by_key(|sequence| sequence.number);
    sequences
}

/// Those of one chamber never overlap, and its first ends before any batch is stored.
fn draw_excursions(stream: &mut Stream) -> Vec<Excursion> {
    let mut excursions = Vec::new();
    for chamber in 0..CHAMBERS.len() {
        let mut began = stream.range(0..=80);
        while began < 1050 {
            excursions.push(Excursion {
                chamber,
                began,
                days: stream.range(3..=18),
                factor: stream.range(3..=5),
            });
            began += stream.range(70..=200);
        }
    }
    excursions.sort_by_key(|excursion| excursion.began);
    excursions
}

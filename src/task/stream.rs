//! The only source of randomness that a family has.

use std::ops::RangeInclusive;

use rand::distr::uniform::SampleUniform;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha12Rng;
use sha2::{Digest, Sha256};

/// A random stream that yields the same values on every machine.
#[derive(Clone, Debug)]
pub struct Stream(ChaCha12Rng);

impl Stream {
    /// Hashes its inputs into the key, so that neighbouring seeds, levels and purposes share nothing.
    pub fn new(task_id: &str, seed: u64, purpose: &str) -> Self {
        let key = Sha256::digest(format!("{task_id}\0{seed}\0{purpose}"));
        Self(ChaCha12Rng::from_seed(key.into()))
    }

    /// A stream of its own, which can be stored and drawn from later.
    pub fn fork(&mut self) -> Self {
        Self(ChaCha12Rng::from_seed(self.0.random()))
    }

    /// A uniform integer or float.
    pub fn range<T: SampleUniform + PartialOrd>(&mut self, range: RangeInclusive<T>) -> T {
        self.0.random_range(range)
    }

    /// A standard normal value, by Marsaglia's polar method.
    pub fn normal(&mut self) -> f64 {
        loop {
            let (x, y) = (self.range(-1.0..=1.0), self.range(-1.0..=1.0));
            let square: f64 = x * x + y * y;
            if square > 0.0 && square < 1.0 {
                return x * libm::sqrt(-2.0 * libm::log(square) / square);
            }
        }
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.0.random_bool(probability)
    }

    /// One of `items`, which must not be empty.
    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.0.random_range(0..items.len())].clone()
    }

    /// `count` of `items`, none twice, in random order.
    pub fn sample<T: Clone>(&mut self, items: &[T], count: usize) -> Vec<T> {
        let mut items = items.to_vec();
        self.shuffle(&mut items);
        items.truncate(count);
        items
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        items.shuffle(&mut self.0);
    }
}

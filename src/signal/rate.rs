//! A solve rate, with an interval that counts instances.

use std::iter::Sum;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::pass::wilson_interval;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rate {
    pub solved: i64,
    pub episodes: i64,
    /// The square of the number of episodes, summed over the instances.
    pub squares: f64,
}

impl Rate {
    pub fn share(self) -> Option<f64> {
        (self.episodes > 0).then(|| self.solved as f64 / self.episodes as f64)
    }

    /// How many instances it rests on. Where some were played more than others, it is as many equally played ones
    /// as would tell as much.
    pub fn instances(self) -> f64 {
        if self.episodes > 0 { (self.episodes as f64).powi(2) / self.squares } else { 0.0 }
    }

    /// Wilson's 95% interval, with each instance as one trial. It errs only on the wide side.
    pub fn interval(self) -> Option<(f64, f64)> {
        Some(wilson_interval(self.share()?, self.instances()))
    }
}

/// The rates must be of different instances.
impl Sum for Rate {
    fn sum<I: Iterator<Item = Self>>(rates: I) -> Self {
        rates.fold(Self::default(), |sum, rate| Self {
            solved: sum.solved + rate.solved,
            episodes: sum.episodes + rate.episodes,
            squares: sum.squares + rate.squares,
        })
    }
}

impl Serialize for Rate {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (low, high) = self.interval().unzip();
        let mut fields = serializer.serialize_struct("Rate", 5)?;
        fields.serialize_field("episodes", &self.episodes)?;
        fields.serialize_field("solved", &self.solved)?;
        fields.serialize_field("solve_rate", &self.share())?;
        fields.serialize_field("low", &low)?;
        fields.serialize_field("high", &high)?;
        fields.end()
    }
}

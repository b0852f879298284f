//! A part of a whole, as the pages write it.

use crate::signal::rate::Rate;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Share {
    pub hits: i64,
    pub total: i64,
}

impl Share {
    pub fn solved(rate: &Rate) -> Self {
        Self { hits: rate.solved, total: rate.episodes }
    }

    pub fn value(self) -> Option<f64> {
        (self.total > 0).then(|| self.hits as f64 / self.total as f64)
    }

    /// Never 0% or 100% by rounding, since those two mean no learning signal at all.
    pub fn percent(self) -> String {
        match self.value().map(|share| (share * 100.0).round()) {
            None => "–".into(),
            Some(0.0) if self.hits > 0 => "<1%".into(),
            Some(100.0) if self.hits < self.total => ">99%".into(),
            Some(percent) => format!("{percent}%"),
        }
    }

    /// A class for one of six colours.
    pub fn shade(self) -> String {
        self.value().map_or("shade-none".into(), |share| format!("shade-{}", (share * 5.0).round()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_never_hides_a_lone_success_or_failure() {
        let texts = [(1, 999), (998, 999), (0, 9), (9, 9), (1, 3), (0, 0)]
            .map(|(hits, total)| Share { hits, total }.percent());
        assert_eq!(texts, ["<1%", ">99%", "0%", "100%", "33%", "–"]);
    }
}

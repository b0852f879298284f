//! What each kind of question draws.

use num_rational::Ratio;

use super::chain::Chain;

pub type Fraction = Ratio<i64>;

pub struct Question {
    pub chain: Chain,
    /// Uses the chain's letters.
    pub text: String,
    /// Gives the answer on the calculator, once the letters are known.
    pub calculation: String,
    pub answer: Fraction,
    /// Wrong methods and their results.
    pub mistakes: Vec<(&'static str, Fraction)>,
}

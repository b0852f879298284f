//! What families share to draw an instance's rules, names and layout, and to write its worked solution.

mod handbook;
mod rules;
mod sheet;
mod terms;
#[cfg(test)]
mod tests;
mod worked;

pub use handbook::Handbook;
pub use rules::{Misreading, Rule, Rulebook, Variant};
pub use sheet::Sheet;
pub use terms::Terms;

//! Which tasks a model can learn from: solve rates, selection and sampling weights.

mod chance;
pub mod pass;
pub mod select;
pub mod weights;

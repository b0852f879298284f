//! Which tasks a model can learn from: selection and sampling weights.

mod chance;
pub mod select;
pub mod weights;

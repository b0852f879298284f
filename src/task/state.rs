//! What a stateful task keeps between calls.

use std::any::Any;

use serde_json::{Map, Value};

/// An instance holds the first state, and each episode's tools change a copy of it.
pub trait State: Any + Send + Sync {
    fn copy(&self) -> Box<dyn State>;
}

impl<T: Clone + Send + Sync + 'static> State for T {
    fn copy(&self) -> Box<dyn State> {
        Box::new(self.clone())
    }
}

/// Where an episode stands, as its grader reads the state after a call.
#[derive(Clone, Debug, PartialEq)]
pub struct Standing {
    /// Whether it has been won or lost, which ends it.
    pub is_over: bool,
    /// Progress in [0, 1], if the agent may see it. Only some interfaces pay it.
    pub score: Option<f64>,
    /// The state, for an interface that shows it.
    pub view: Map<String, Value>,
}

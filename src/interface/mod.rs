//! Wire formats. An interface only translates: action in, observation out.

mod evidence;
mod format;
mod manager;
pub mod mcp;
mod prompt;
mod reset;
mod stepping;
mod terminal;
mod tools;
mod validation;
mod wire;

pub use format::Dialect;
pub use prompt::{finish_action, system_prompt};
pub use reset::{Label, MAX_LABEL_CHARS, ResetRequest};
pub use stepping::{Interface, NotServed};
pub use validation::{Invalid, parse_json, validate};
pub use wire::{Envelope, Schemas, State};

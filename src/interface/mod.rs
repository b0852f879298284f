//! Wire formats. An interface only translates: action in, observation out.

mod evidence;
mod format;
mod manager;
pub mod mcp;
pub mod native;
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
pub use stepping::{Calls, Interface, NotServed, ToolOptions};
pub use validation::{Invalid, parse_json, validate};
pub use wire::{Envelope, MAX_MESSAGE_BYTES, Schemas, State};

//! What a task is: its id, its seeds, its instances, and the traits that families, tools and graders implement.
//!
//! Nothing here knows of HTTP, SQLite or clocks.

mod family;
mod grader;
mod id;
mod instance;
mod reply;
mod rules;
mod seed;
mod selector;
mod solution;
mod state;
mod stream;
mod tool;
mod verdict;

pub use family::{Domain, Family, GenerationError, Knob, Task};
pub use grader::{Grader, Guesses, Judged, Rerun, Submission, Takes};
pub use id::{TaskRef, auto_family, auto_id, instance_id};
pub use instance::Instance;
pub use reply::{KEPT_OUTPUT_BYTES, Reply};
pub use rules::{Choice, DrawnRules};
pub use seed::{Secret, SeedRule, Seeding, Split, TEST_SEEDS};
pub use selector::{Levels, NoTask, Selectable, select};
pub use solution::{Decoy, END_EPISODE, Solution, ToolCall};
pub use state::{Standing, State};
pub use stream::Stream;
pub use tool::{Context, Effect, OtherNames, Reach, Tool, ToolSpec, Tools, parameter_type, schema_of};
pub use verdict::Verdict;

pub use crate::sandbox::{Files, Node};

//! What a task is: its id, its seeds, its instances and how an answer to one is judged.
//!
//! Nothing here knows of HTTP, SQLite, clocks or processes.

mod answer;
mod family;
mod grader;
mod id;
mod instance;
mod json;
mod output;
mod seed;
mod stream;
mod suite;
mod tree;
mod work;
mod world;

pub use answer::{AnswerType, Tolerance, Unit, source_text};
pub use family::{Desk, Domain, Draw, Family, GenerationError, Kit, Task};
pub use grader::{CodeRunner, Grader, Need, ProgramGrader, ProgramOutcome, RunnerError, Verdict};
pub use id::{TaskRef, instance_id};
pub use instance::{Decoy, Files, Instance};
pub use json::{Numbers, read_object};
pub use output::{Contents, Field, OutputFile};
pub use seed::{Secret, SeedRule, Seeding, Split, TEST_SEEDS};
pub use stream::Stream;
pub use suite::{Script, Suite, flagged, read_reward};
pub use tree::{Node, Tree};
pub use work::{CHARTS_FILE, NOTEBOOK_WALL, Notebook, NotebookKind, Outputs, Rejection, WorkGrader};
pub use world::{Command, Standing, World};

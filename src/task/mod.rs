//! What a task is: its id, its seeds, its instances and how an answer to one is judged.
//!
//! Nothing here knows of HTTP, SQLite, clocks or processes.

mod answer;
mod family;
mod grader;
mod id;
mod instance;
mod output;
mod seed;
mod stream;

pub use answer::{AnswerType, Tolerance, Unit, source_text};
pub use family::{Desk, Domain, Draw, Family, GenerationError, Kit, Task};
pub use grader::{CodeRunner, Grader, ProgramGrader, ProgramOutcome, RunnerError, Verdict};
pub use id::TaskRef;
pub use instance::{Decoy, Files, Instance};
pub use output::{Contents, Field, OutputFile};
pub use seed::{Secret, SeedRule, Seeding, Split, TEST_SEEDS};
pub use stream::Stream;

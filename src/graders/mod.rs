//! The kinds of grader, a file each. Each kind gives `Instance` a constructor.

mod answer;
mod compare;
mod difference;
mod json;
mod output;
mod program;
mod state;
mod suite;
mod value;
mod work;

pub use answer::{AnswerType, Tolerance, Unit, Unreadable};
pub use compare::{Compare, Reader};
pub use json::{Numbers, read_object};
pub use output::{Contents, Field, OutputFile, names_an_index};
pub use program::{CodeRunner, ProgramGrader};
pub use state::Goal;
pub use suite::Suite;
pub use value::{ValueGrader, ValueReader, names_only};
pub use work::WorkGrader;

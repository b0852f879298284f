//! The company that the stateful families share: its books, its tools, its handbook, and how work in it is graded.

mod action;
mod books;
mod cases;
mod changes;
mod clerk;
mod firm;
mod grader;
mod handbook;
mod job;
mod parameter;
mod search;
mod state;
mod tools;
mod values;

pub use action::{Action, Call, Plan};
pub(crate) use books::cells;
pub use books::{Books, Fields, Record, Table};
pub use cases::{held_out, telling_cases, variant};
pub use clerk::Clerk;
pub use firm::{Employee, Firm, MAIL, Mail, STAFF};
pub use grader::Latitude;
pub use job::Job;
pub use parameter::{Kind, Parameter};
pub use tools::tools;
pub use values::{cents, time_text};

//! Measures the machine and the running calls, and decides which may run.

pub mod cgroups;
pub mod clock;
pub mod lag;
pub mod machine;
pub mod memory;
pub mod mishaps;
pub mod processes;
pub mod queue;
mod scheduler;
pub mod supervisor;
pub mod turns;
pub mod watchdog;

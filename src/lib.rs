//! The inside of the `deskgym` binary. `docs/architecture.md` is the map.
//!
//! These modules are public for the project's own tests and benchmarks. The stable surface is the
//! command line, the settings and the routes.

pub mod arena;
pub mod audit;
pub mod cli;
pub mod dashboard;
pub mod desks;
pub mod episode;
pub mod graders;
pub mod interface;
pub mod own;
pub mod remote;
pub mod sandbox;
pub mod screen;
pub mod server;
pub mod signal;
pub mod store;
pub mod task;
pub mod text;
pub mod tools;

//! The inside of the `deskgym` binary. `docs/architecture.md` is the map.
//!
//! These modules are public for the project's own tests and benchmarks. The stable surface is the
//! command line, the settings and the routes.

pub mod arena;
pub mod cli;
pub mod dashboard;
pub mod desks;
pub mod episode;
pub mod interface;
pub mod lab;
pub mod sandbox;
pub mod server;
pub mod store;
pub mod task;

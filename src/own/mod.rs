//! Users' own tasks, from `--tasks-dir`.

pub mod harbor;

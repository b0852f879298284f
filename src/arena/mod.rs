//! A submission to the OpenEnv Arena: packing it, rehearsing its admission, sending it and following it.

mod budget;
pub mod check;
pub mod checklist;
pub mod client;
pub mod contract;
pub mod dataset;
pub mod fields;
pub mod folder;
mod hub;
pub mod image;
pub mod modes;
pub mod pack;
pub mod progress;
mod registry;
mod rehearsal;
pub mod shares;
pub mod submit;
pub mod task_list;
pub mod web;

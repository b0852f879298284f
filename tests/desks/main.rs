//! Tasks, graders and the audit, through the library.
#![allow(clippy::unwrap_used)]

mod audit;
mod catalog;
mod conduct;
mod examples;
mod office;
mod parsers;
mod playing;
mod review;

// The examples import these as a file in `src/` would.
use deskgym::{desks, graders, sandbox, task, text, tools};

async fn start_sandbox() -> std::sync::Arc<sandbox::Sandbox> {
    let user = rustix::process::getuid().as_raw();
    let runtime_dir = Some(std::env::temp_dir().join(format!("deskgym-test-runtime-{user}")));
    sandbox::Sandbox::start(&sandbox::SandboxSettings { runtime_dir, ..Default::default() }).await.into()
}

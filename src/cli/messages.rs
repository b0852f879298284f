//! The program's own messages, on standard error.

use std::io::{self, IsTerminal};
use std::sync::OnceLock;

use tracing_subscriber::EnvFilter;

static FORMAT: OnceLock<Format> = OnceLock::new();

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

pub fn start(format: Format) {
    let filter = EnvFilter::try_from_env("DESKGYM_LOG").unwrap_or_else(|_| "warn,deskgym=info".into());
    let messages =
        tracing_subscriber::fmt().with_env_filter(filter).with_target(false).with_writer(io::stderr);
    match FORMAT.get_or_init(|| format) {
        Format::Text => messages.with_ansi(io::stderr().is_terminal()).init(),
        Format::Json => {
            messages.json().flatten_event(true).init();
            std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
        }
    }
}

/// The error that ends the program.
pub fn report(error: &anyhow::Error) {
    if FORMAT.get() == Some(&Format::Json) {
        tracing::error!("{error:#}");
    } else {
        eprintln!("error: {error:#}");
    }
}

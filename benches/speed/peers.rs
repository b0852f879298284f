//! The other sandboxes that a Python call is compared with. `peers.py` drives them.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::contenders::python;
use crate::piped::Piped;

const PACKAGES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/build/peers");
const SANDLOCK: [Peer; 3] = [
    Peer { name: "sandlock's run", way: "sandlock_run" },
    Peer { name: "sandlock's fork, read by its reduce", way: "sandlock_reduce" },
    Peer { name: "sandlock's fork, read from a file", way: "sandlock_fork" },
];
const BUBBLEWRAP: Peer = Peer { name: "bubblewrap", way: "bubblewrap" };

pub struct Peer {
    pub name: &'static str,
    /// A function of `peers.py`.
    way: &'static str,
}

impl Peer {
    pub fn launch(&self) -> Result<Piped> {
        Piped::launch(&python()?, "peers.py", &[self.way, PACKAGES])
    }
}

/// Those that this machine has. For each of the others, it says what to do.
pub fn available() -> Vec<Peer> {
    let mut peers = Vec::new();
    if Path::new(PACKAGES).join("sandlock").is_dir() {
        peers.extend(SANDLOCK);
    } else {
        eprintln!(
            "sandlock is left out. To add it: .venv/bin/pip install --target build/peers sandlock==0.9.0"
        );
    }
    match Command::new("bwrap").args(["--unshare-all", "--ro-bind", "/", "/", "true"]).status() {
        Ok(status) if status.success() => peers.push(BUBBLEWRAP),
        Ok(_) => eprintln!("bubblewrap is left out, as it cannot make its namespaces here"),
        Err(_) => eprintln!("bubblewrap is left out. To add it on Debian: apt-get install bubblewrap"),
    }
    peers
}

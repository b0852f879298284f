//! Compiles the sandbox's C, which the binary embeds so that a host needs no compiler.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

const SOURCES: &str = "src/sandbox/programs";

/// The code that builds and checks a Harbor folder. What other code has cached is not used.
const HARBOR_SOURCES: [&str; 3] = ["src/own/harbor", "src/sandbox/workspace", "src/graders/suite.rs"];

fn main() {
    compile_programs();
    let mut hasher = DefaultHasher::new();
    for source in HARBOR_SOURCES {
        println!("cargo::rerun-if-changed={source}");
        for entry in walkdir::WalkDir::new(source).sort_by_file_name().into_iter().flatten() {
            std::fs::read(entry.path()).ok().hash(&mut hasher);
        }
    }
    println!("cargo::rustc-env=HARBOR_EDITION={:x}", hasher.finish());
}

fn compile_programs() {
    let out_dir = std::env::var("OUT_DIR").expect("cargo sets OUT_DIR");
    // The libraries define functions that the headers would redefine, or promise are never given null.
    let library =
        ["-shared", "-pthread", "-U_FORTIFY_SOURCE", "-fno-builtin", "-fno-delete-null-pointer-checks"];
    let shared_sources = ["broker_client.c", "preload/alarms.c", "preload/clock.c", "preload/waits.c"];
    let preload_sources = [
        "preload/aliases.c",
        "preload/as_root.c",
        "preload/direct_calls.c",
        "preload/files.c",
        "preload/groups.c",
        "preload/proc.c",
        "preload/processes.c",
        "preload/programs.c",
        "preload/signals.c",
    ];
    for header in ["broker.h", "zygote.h", "preload/preload.h", "preload/clock.h"] {
        println!("cargo::rerun-if-changed={SOURCES}/{header}");
    }
    for (sources, output, flags) in [
        ([&preload_sources[..], &shared_sources].concat(), "preload.so", &library[..]),
        (vec!["python_shim.c"], "python_shim", &[]),
        (
            [&["zygote.c", "child.c", "shell.c", "heap.c", "broker.c"][..], &shared_sources].concat(),
            "zygote.so",
            &library,
        ),
    ] {
        let mut compiler = cc::Build::new().opt_level(2).debug(false).get_compiler().to_command();
        for source in sources {
            println!("cargo::rerun-if-changed={SOURCES}/{source}");
            compiler.arg(Path::new(SOURCES).join(source));
        }
        compiler.args(flags).arg("-o").arg(Path::new(&out_dir).join(output));
        assert!(compiler.status().is_ok_and(|status| status.success()), "cannot compile {output}");
    }
}

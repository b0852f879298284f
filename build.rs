//! Compiles the shell's two C helpers, which the binary embeds so that a host needs no compiler.

use std::path::Path;

const SOURCES: &str = "src/sandbox/programs";

fn main() {
    let out_dir = std::env::var("OUT_DIR").expect("cargo sets OUT_DIR");
    // The preload defines functions that the headers would redefine, or promise are never given null.
    let library = ["-shared", "-U_FORTIFY_SOURCE", "-fno-builtin", "-fno-delete-null-pointer-checks"];
    for (source, output, flags) in
        [("preload.c", "preload.so", &library[..]), ("python_shim.c", "python_shim", &[])]
    {
        let source = Path::new(SOURCES).join(source);
        println!("cargo::rerun-if-changed={}", source.display());
        let mut compiler = cc::Build::new().opt_level(2).debug(false).get_compiler().to_command();
        compiler.args(flags).arg(&source).arg("-o").arg(Path::new(&out_dir).join(output));
        assert!(
            compiler.status().is_ok_and(|status| status.success()),
            "cannot compile {}",
            source.display()
        );
    }
}

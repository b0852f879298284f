//! The calculator must answer any text briefly, without a panic or a stall. From the repository's root:
//!
//! ```text
//! export CARGO_TARGET_DIR=build/fuzz RUSTFLAGS="--cfg fuzzing -Cpasses=sancov-module \
//!   -Cllvm-args=-sanitizer-coverage-level=4 -Cllvm-args=-sanitizer-coverage-inline-8bit-counters \
//!   -Cllvm-args=-sanitizer-coverage-pc-table -Cllvm-args=-sanitizer-coverage-trace-compares"
//! cargo run --release --target x86_64-unknown-linux-gnu --manifest-path .fuzz/Cargo.toml -- \
//!   -timeout=1 -max_len=600 -max_total_time=90
//! ```
//!
//! The folder is hidden, or `cargo install --git` would find two programs and refuse to choose.

#![no_main]

#[allow(dead_code)]
#[path = "../../src/tools/calculator/mod.rs"]
mod calc;

use serde_json::Value;

/// Two integers of 4,096 bits, and a decimal.
const MAX_RESULT_BYTES: usize = 2500;
const MAX_ERROR_BYTES: usize = 200;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let item = |item: &str| item.parse().map_or_else(|_| Value::from(item), Value::Number);
    let items: Vec<_> = text.split(',').map(item).collect();
    for outcome in [calc::evaluate(&text), calc::sum(&items)] {
        match outcome {
            Ok(result) => assert!(result.len() <= MAX_RESULT_BYTES),
            Err(error) => assert!(error.to_string().len() <= MAX_ERROR_BYTES),
        }
    }
});

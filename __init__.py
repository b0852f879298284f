"""`openenv push` requires this file. The server is the Rust crate beside it."""

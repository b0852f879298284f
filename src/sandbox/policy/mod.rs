//! What confined code may do: its paths, system calls, limits and user.

mod architecture;
pub mod grants;
pub mod identity;
pub mod kernel;
pub mod limits;
pub mod profile;
pub mod seccomp;
pub mod syscalls;

//! What the system call table must know of aarch64, so that the one table serves it and x86-64.

use libc::c_long;
use seccompiler::TargetArch;

pub const IS_AARCH64: bool = cfg!(target_arch = "aarch64");
pub const TARGET: TargetArch = if IS_AARCH64 { TargetArch::aarch64 } else { TargetArch::x86_64 };

/// In place of the number of a call that this architecture lacks. No filter mentions such a call.
pub const ABSENT: c_long = -1;

/// The `libc` crate's names, and those that it has only for x86-64.
#[allow(non_upper_case_globals)]
pub mod names {
    pub use libc::*;

    macro_rules! absent_on_aarch64 {
        ($($name:ident)*) => {
            $(#[cfg(target_arch = "aarch64")] pub const $name: c_long = super::ABSENT;)*
        };
    }

    // The C library makes a newer call in place of each, such as `openat` or `clone`, which has its own rule.
    absent_on_aarch64! {
        SYS_access SYS_alarm SYS_arch_prctl SYS_chmod SYS_chown SYS_creat SYS_dup2 SYS_epoll_wait SYS_fork
        SYS_futimesat SYS_getpgrp SYS_inotify_init SYS_lchown SYS_link SYS_lstat SYS_mkdir SYS_mknod SYS_open
        SYS_pause SYS_pipe SYS_poll SYS_readlink SYS_rename SYS_rmdir SYS_select SYS_stat SYS_symlink SYS_time
        SYS_unlink SYS_utime SYS_utimes SYS_vfork
    }

    /// The kernel has it, although the crate does not.
    #[cfg(target_arch = "aarch64")]
    pub const SYS_renameat: c_long = 38;
}

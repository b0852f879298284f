//! What this kernel's Landlock can do, as found by trying it. The version that a kernel reports is only a
//! ceiling: RHEL 9 reports 6, and lacks that version's scope for signals.

use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::sync::OnceLock;

use landlock::{ABI, Access, AccessFs, AccessNet, Scope};

/// Pinned, so that a newer kernel or crate cannot change the policy unnoticed.
pub const NEWEST_ABI: u8 = 6;
/// From this ABI on, a file can be moved or linked from one folder to another.
pub const MOVES_ABI: u8 = 2;
/// From this ABI on, Landlock keeps signals inside a call.
pub const SIGNAL_SCOPE_ABI: u8 = 6;

/// The newest ABI of which all works, or 0 without Landlock.
pub fn landlock_abi() -> u8 {
    static FOUND: OnceLock<u8> = OnceLock::new();
    let works =
        |&abi: &u8| ruleset_of(abi).is_some_and(|ruleset| abi < SIGNAL_SCOPE_ABI || stops_signals(&ruleset));
    *FOUND.get_or_init(|| (1..=reported_abi().min(NEWEST_ABI)).rev().find(works).unwrap_or(0))
}

#[allow(unsafe_code)]
fn reported_abi() -> u8 {
    const ASK_FOR_VERSION: libc::c_uint = 1;
    // SAFETY: with a null attribute and this flag, the call only returns a number.
    let version = unsafe {
        libc::syscall(libc::SYS_landlock_create_ruleset, std::ptr::null::<u8>(), 0_usize, ASK_FOR_VERSION)
    };
    u8::try_from(version).unwrap_or(0)
}

/// A ruleset that handles all that `abi` has, unless the kernel refuses it.
#[allow(unsafe_code)]
fn ruleset_of(abi: u8) -> Option<OwnedFd> {
    let abi = ABI::from(i32::from(abi));
    let handled =
        [AccessFs::from_all(abi).bits(), AccessNet::from_all(abi).bits(), Scope::from_all(abi).bits()];
    // SAFETY: the three numbers are the kernel's `landlock_ruleset_attr`, which it only reads.
    let made = unsafe {
        libc::syscall(libc::SYS_landlock_create_ruleset, handled.as_ptr(), size_of_val(&handled), 0)
    };
    let descriptor = i32::try_from(made).ok().filter(|&descriptor| descriptor >= 0)?;
    // SAFETY: the descriptor is new, so nothing else owns it.
    Some(unsafe { OwnedFd::from_raw_fd(descriptor) })
}

/// Whether a child that could signal this process no longer can once it is under `ruleset`.
#[allow(unsafe_code)]
fn stops_signals(ruleset: &OwnedFd) -> bool {
    // SAFETY: the child makes only system calls, so it takes no lock that the fork left held. Signal 0 is never sent.
    unsafe {
        let (parent, child) = (libc::getpid(), libc::fork());
        if child == 0 {
            let is_stopped = libc::kill(parent, 0) == 0
                && libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1_usize, 0_usize, 0_usize, 0_usize) == 0
                && libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) == 0
                && libc::kill(parent, 0) != 0;
            libc::_exit(if is_stopped { libc::EXIT_SUCCESS } else { libc::EXIT_FAILURE });
        }
        let mut status = 0;
        child > 0 && libc::waitpid(child, &raw mut status, 0) == child && status == 0
    }
}

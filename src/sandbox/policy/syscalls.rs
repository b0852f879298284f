//! The system call policy, as one table. A call that is not listed fails with `ENOSYS`, which makes
//! the C library fall back to an older call that is.

use super::architecture::names::*;
use super::architecture::{ABSENT, IS_AARCH64};
use super::profile::Profile;

/// Tool calls run at this niceness, so that grading and the server get the cores first.
pub const TOOL_NICE: c_int = 10;

/// An errno of 0: the call reports success and does nothing.
const PRETEND: c_int = 0;

/// The `libc` crate lacks them.
const PR_SET_SYSCALL_USER_DISPATCH: c_int = 59;
const PR_GET_AUXV: c_int = 0x4155_5856;

pub struct Rule {
    scope: Scope,
    calls: &'static [c_long],
    pub access: Access,
    pub reason: &'static str,
}

impl Rule {
    /// Those that this architecture has.
    pub fn calls(&self) -> impl Iterator<Item = c_long> {
        self.calls.iter().copied().filter(|&call| call != ABSENT)
    }
}

enum Scope {
    All,
    /// Any profile but the shell.
    Python,
    /// A script, a notebook or a user's family.
    Script,
    Flask,
    /// Any profile but Flask.
    Writing,
    Shell,
    /// A shell whose `may_signal` has this value.
    Signalling(bool),
    /// Any profile, by whether it may set modes.
    SettingModes(bool),
}

pub enum Access {
    Allow,
    Refuse {
        errno: c_int,
    },
    /// Allowed, but for arguments that meet any one of `when`.
    RefuseWhen {
        when: &'static [Argument],
        errno: c_int,
    },
    /// Allowed to the zygote. Its children are refused: always, or only `when`.
    ZygoteOnly {
        when: &'static [Argument],
        errno: c_int,
    },
}

/// A test of an argument's low 32 bits, which is all that the kernel reads of these arguments.
pub enum Argument {
    NoneOf {
        index: u8,
        values: &'static [c_int],
    },
    Masked {
        index: u8,
        mask: c_int,
        equals: c_int,
    },
    /// Of all 64 bits, as this argument is a pointer.
    NotNull {
        index: u8,
    },
    Both(&'static Argument, &'static Argument),
}

use Access::{Allow, Refuse, RefuseWhen, ZygoteOnly};
use Argument::{Both, Masked, NoneOf, NotNull};
use Scope::{All, Flask, Python, Script, SettingModes, Shell, Signalling, Writing};

pub fn rules_for(profile: Profile) -> impl Iterator<Item = &'static Rule> {
    POLICY.iter().filter(move |rule| match (&rule.scope, profile) {
        (All, _) | (Flask, Profile::Flask) => true,
        (Script, Profile::Script | Profile::Family | Profile::Notebook { .. }) => true,
        (Python, _) => !profile.is_shell(),
        (Shell, _) => profile.is_shell(),
        (Writing, _) => profile != Profile::Flask,
        (&Signalling(wanted), Profile::Shell { may_signal, .. }) => wanted == may_signal,
        (&SettingModes(wanted), Profile::Shell { may_set_modes, .. }) => wanted == may_set_modes,
        (&SettingModes(wanted), _) => !wanted,
        _ => false,
    })
}

const fn has(index: u8, flag: c_int) -> Argument {
    Masked { index, mask: flag, equals: flag }
}

/// Opens that change a file although Landlock sees no request to write.
const fn sly_opens(index: u8) -> [Argument; 2] {
    [has(index, O_ACCMODE), Masked { index, mask: O_ACCMODE | O_TRUNC, equals: O_RDONLY | O_TRUNC }]
}

const fn changing_opens(index: u8) -> [Argument; 4] {
    [has(index, O_WRONLY), has(index, O_RDWR), has(index, O_CREAT), has(index, O_TRUNC)]
}

const fn is(index: u8, value: c_int) -> Argument {
    Masked { index, mask: -1, equals: value }
}

const fn not_zero(index: u8) -> Argument {
    NoneOf { index, values: &[0] }
}

#[rustfmt::skip]
static POLICY: &[Rule] = &[
    Rule {
        scope: All,
        calls: &[SYS_brk, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_msync],
        access: Allow,
        reason: "its own memory, which RLIMIT_AS bounds",
    },
    Rule {
        scope: All,
        calls: &[SYS_mmap],
        access: RefuseWhen { when: &[has(3, MAP_SHARED | MAP_ANONYMOUS)], errno: ENOMEM },
        reason: "shared anonymous memory stays in use once mostly unmapped, where no limit can see it",
    },
    Rule {
        scope: All,
        calls: &[
            SYS_read, SYS_readv, SYS_pread64, SYS_write, SYS_writev, SYS_pwrite64, SYS_lseek,
            SYS_ftruncate, SYS_fsync, SYS_fdatasync, SYS_fstat, SYS_getdents64, SYS_close, SYS_close_range,
            SYS_dup, SYS_dup2, SYS_dup3, SYS_pipe, SYS_pipe2,
        ],
        access: Allow,
        reason: "descriptors that it already holds; Landlock ruled on each when it was opened",
    },
    Rule {
        scope: All,
        calls: &[SYS_sendfile],
        access: Refuse { errno: EINVAL },
        reason: "it can hold a pipe's lock for ever, and so block whoever reads or closes it; programs copy instead",
    },
    Rule {
        scope: Writing,
        calls: &[SYS_open],
        access: RefuseWhen { when: &sly_opens(1), errno: EACCES },
        reason: "Landlock rules on the path, but misses access mode 3 and, below ABI 3, a truncating read",
    },
    Rule {
        scope: Writing,
        calls: &[SYS_openat],
        access: RefuseWhen { when: &sly_opens(2), errno: EACCES },
        reason: "as for open; openat2 is left out because its flags lie behind a pointer",
    },
    Rule {
        scope: Writing,
        calls: &[
            SYS_mkdir, SYS_mkdirat, SYS_rmdir, SYS_unlink, SYS_unlinkat, SYS_rename, SYS_renameat, SYS_renameat2,
        ],
        access: Allow,
        reason: "Landlock keeps them inside the workspace",
    },
    Rule {
        scope: Flask,
        calls: &[SYS_open],
        access: RefuseWhen { when: &changing_opens(1), errno: EROFS },
        reason: "the fixtures stay as they are even without Landlock; the other ways to change them are not listed",
    },
    Rule {
        scope: Flask,
        calls: &[SYS_openat],
        access: RefuseWhen { when: &changing_opens(2), errno: EROFS },
        reason: "as for open",
    },
    Rule {
        scope: All,
        calls: &[
            SYS_stat, SYS_lstat, SYS_newfstatat, SYS_statx, SYS_access, SYS_faccessat, SYS_faccessat2,
            SYS_readlink, SYS_readlinkat, SYS_getcwd, SYS_chdir, SYS_fchdir,
        ],
        access: Allow,
        reason: "imports need them; they show a path's metadata, so workspaces have random names",
    },
    Rule {
        scope: All,
        calls: &[SYS_chmod, SYS_fchmodat, SYS_utime, SYS_utimes, SYS_futimesat, SYS_truncate],
        access: Refuse { errno: EPERM },
        reason: "Landlock does not guard a file's mode or times, nor truncate below ABI 3",
    },
    Rule {
        scope: SettingModes(false),
        calls: &[SYS_fchmod, SYS_utimensat],
        access: ZygoteOnly { when: &[], errno: EPERM },
        reason: "they would work on any file that it can open and its user owns; the broker checks the path",
    },
    Rule {
        scope: SettingModes(true),
        calls: &[SYS_fchmod],
        access: Allow,
        reason: "of the files that it can open, its user owns only those in the workspace",
    },
    Rule {
        scope: SettingModes(true),
        calls: &[SYS_utimensat],
        access: RefuseWhen { when: &[NotNull { index: 1 }], errno: EPERM },
        reason: "as for fchmod, so only by descriptor",
    },
    Rule {
        scope: Python,
        calls: &[SYS_chown, SYS_fchown, SYS_lchown, SYS_fchownat],
        access: Refuse { errno: EPERM },
        reason: "Landlock does not guard a file's owner",
    },
    Rule {
        scope: Shell,
        calls: &[SYS_chown, SYS_fchown, SYS_lchown, SYS_fchownat],
        access: Refuse { errno: PRETEND },
        reason: "as for a script, but cp, tar and sed would complain",
    },
    Rule {
        scope: All,
        calls: &[
            SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr, SYS_getxattr, SYS_lgetxattr, SYS_fgetxattr, SYS_listxattr,
            SYS_llistxattr, SYS_flistxattr, SYS_removexattr, SYS_lremovexattr, SYS_fremovexattr,
        ],
        access: Refuse { errno: ENOTSUP },
        reason: "Landlock does not guard extended attributes; programs take this errno in their stride",
    },
    Rule {
        scope: Python,
        calls: &[SYS_link, SYS_linkat, SYS_symlink, SYS_symlinkat, SYS_mknod, SYS_mknodat],
        access: Refuse { errno: EPERM },
        reason: "a script's workspace holds only files and folders",
    },
    Rule {
        scope: Shell,
        calls: &[SYS_link, SYS_linkat, SYS_symlink, SYS_symlinkat, SYS_mknod, SYS_mknodat, SYS_creat],
        access: Allow,
        reason: "Landlock keeps them inside the workspace, and the server follows no link and opens no FIFO",
    },
    Rule {
        scope: All,
        calls: &[SYS_fallocate],
        access: Refuse { errno: ENOTSUP },
        reason: "it can reserve disk beyond RLIMIT_FSIZE",
    },
    Rule {
        scope: All,
        calls: &[SYS_fcntl],
        access: RefuseWhen {
            when: &[NoneOf { index: 1, values: &[
                F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_GETLK, F_SETLK, F_SETLKW, F_GETPIPE_SZ,
            ] }],
            errno: EPERM,
        },
        reason: "F_SETOWN would aim SIGIO at another process; leases and notifications reach other processes too",
    },
    Rule {
        scope: All,
        calls: &[SYS_ioctl],
        access: RefuseWhen {
            when: &[NoneOf { index: 1, values: &[
                TCGETS as c_int, TIOCGWINSZ as c_int, FIOCLEX as c_int, FIONCLEX as c_int, FIONBIO as c_int,
                FIONREAD as c_int,
            ] }],
            errno: ENOTTY,
        },
        reason: "FIOSETOWN would aim SIGIO at another process, and file systems add requests of their own",
    },
    Rule {
        scope: All,
        calls: &[
            SYS_poll, SYS_ppoll, SYS_select, SYS_pselect6, SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_wait,
            SYS_epoll_pwait,
        ],
        access: Allow,
        reason: "waiting on its own descriptors",
    },
    Rule {
        scope: All,
        calls: &[SYS_socket],
        access: Refuse { errno: EPERM },
        reason: "no network, and no Unix socket by path or by abstract name",
    },
    Rule {
        scope: All,
        calls: &[SYS_socketpair],
        access: RefuseWhen {
            when: &[
                NoneOf { index: 0, values: &[AF_UNIX] },
                NoneOf { index: 1, values: &[
                    SOCK_STREAM, SOCK_STREAM | SOCK_CLOEXEC, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK,
                    SOCK_SEQPACKET, SOCK_SEQPACKET | SOCK_CLOEXEC,
                ] },
            ],
            errno: EPERM,
        },
        reason: "asyncio, Rust programs and the broker need these pairs; a datagram pair could send to any socket's path",
    },
    Rule {
        scope: All,
        calls: &[SYS_sendto],
        access: RefuseWhen { when: &[has(3, MSG_OOB)], errno: EPERM },
        reason: "its own socket pair; out-of-band data is rarely used kernel code that nothing here needs",
    },
    Rule {
        scope: All,
        calls: &[SYS_recvfrom, SYS_recvmsg, SYS_getsockname],
        access: Allow,
        reason: "its own socket pair, and the job that the server sends",
    },
    Rule {
        scope: All,
        calls: &[
            SYS_clock_gettime, SYS_clock_getres, SYS_gettimeofday, SYS_time, SYS_times, SYS_nanosleep,
            SYS_clock_nanosleep, SYS_alarm, SYS_getitimer, SYS_setitimer, SYS_pause,
        ],
        access: Allow,
        reason: "reading the time, sleeping and setting its own alarm",
    },
    Rule {
        scope: All,
        calls: &[
            SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_sigaltstack, SYS_restart_syscall, SYS_exit,
            SYS_exit_group,
        ],
        access: Allow,
        reason: "handling its own signals, and ending",
    },
    Rule {
        scope: All,
        calls: &[
            SYS_getpid, SYS_gettid, SYS_getppid, SYS_getpgrp, SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid,
            SYS_getgroups, SYS_capget, SYS_uname, SYS_sysinfo, SYS_getrusage, SYS_getrandom, SYS_sched_getaffinity,
        ],
        access: Allow,
        reason: "they only report",
    },
    Rule {
        scope: All,
        calls: &[SYS_futex, SYS_set_robust_list, SYS_rseq, SYS_sched_yield],
        access: Allow,
        reason: "threads",
    },
    Rule {
        scope: All,
        calls: &[SYS_clone],
        access: RefuseWhen {
            when: &[
                has(0, CLONE_NEWNS), has(0, CLONE_NEWCGROUP), has(0, CLONE_NEWUTS), has(0, CLONE_NEWIPC),
                has(0, CLONE_NEWUSER), has(0, CLONE_NEWPID), has(0, CLONE_NEWNET), has(0, CLONE_PARENT),
            ],
            errno: EPERM,
        },
        reason: "no namespaces; clone3 is left out because its flags lie behind a pointer",
    },
    Rule {
        scope: Script,
        calls: &[SYS_clone],
        access: ZygoteOnly { when: &[Masked { index: 0, mask: CLONE_THREAD, equals: 0 }], errno: EPERM },
        reason: "a call is one process, so its rlimits bound all of it and nothing outlives it",
    },
    Rule {
        scope: Flask,
        calls: &[SYS_clone],
        access: ZygoteOnly { when: &[], errno: EPERM },
        reason: "a web application gets no thread either",
    },
    Rule {
        scope: Python,
        calls: &[SYS_fork, SYS_vfork, SYS_execve, SYS_execveat, SYS_setsid],
        access: Refuse { errno: EPERM },
        reason: "no other program, and no leaving the process group",
    },
    Rule {
        scope: Shell,
        calls: &[SYS_fork, SYS_vfork, SYS_execve, SYS_wait4, SYS_waitid, SYS_arch_prctl, SYS_set_tid_address],
        access: Allow,
        reason: "starting programs, which inherit all confinement; the watchdog counts them",
    },
    Rule {
        scope: Shell,
        calls: &[SYS_setsid],
        access: Refuse { errno: PRETEND },
        reason: "a call is its process group, which is measured and killed whole",
    },
    Rule {
        scope: Shell,
        calls: &[SYS_setpgid],
        access: ZygoteOnly { when: &[], errno: PRETEND },
        reason: "as for setsid; `timeout` and `set -m` call it",
    },
    Rule {
        scope: Shell,
        calls: &[
            SYS_umask, SYS_statfs, SYS_fstatfs, SYS_flock, SYS_fadvise64, SYS_eventfd2, SYS_getpgid, SYS_getsid,
            SYS_getpriority, SYS_getresuid, SYS_getresgid, SYS_getpeername, SYS_getsockopt, SYS_shutdown,
            SYS_rt_sigsuspend, SYS_rt_sigpending, SYS_rt_sigtimedwait, SYS_timer_create, SYS_timer_settime,
            SYS_timer_gettime, SYS_timer_delete,
        ],
        access: Allow,
        reason: "the usual programs need them; they report, or touch only what it already holds",
    },
    Rule {
        scope: Shell,
        calls: &[SYS_inotify_init, SYS_inotify_init1],
        access: Refuse { errno: EMFILE },
        reason: "Landlock does not guard a watch; only with this errno does every `tail -f` poll instead",
    },
    Rule {
        scope: Shell,
        calls: &[SYS_setresuid, SYS_setresgid],
        access: Allow,
        reason: "make resets them for each command; without capabilities it can name only the ids that it has",
    },
    Rule {
        scope: Shell,
        calls: &[SYS_sendmsg],
        access: RefuseWhen { when: &[has(2, MSG_OOB)], errno: EPERM },
        reason: "`python` hands its descriptors to the warm interpreter",
    },
    Rule {
        scope: Shell,
        calls: &[SYS_close],
        access: ZygoteOnly {
            when: &[is(0, 1017), is(0, 1018), is(0, 1022), is(0, 1023)],
            errno: PRETEND,
        },
        reason: "the lag, the broker, the warm socket and the link's target must survive a program that closes everything",
    },
    Rule {
        scope: Shell,
        calls: &[SYS_close_range],
        access: ZygoteOnly { when: &[], errno: ENOSYS },
        reason: "as for close, to which programs then fall back",
    },
    Rule {
        scope: All,
        calls: &[SYS_prlimit64],
        access: RefuseWhen { when: &[not_zero(0)], errno: EPERM },
        reason: "it may lower its own limits, never another process's",
    },
    Rule {
        scope: Python,
        calls: &[SYS_prlimit64],
        access: ZygoteOnly { when: &[is(1, RLIMIT_CPU as c_int)], errno: EPERM },
        reason: "a lower one would be a way to SIGKILL itself, which passes for the kernel's doing and is run again",
    },
    Rule {
        scope: All,
        calls: &[SYS_setpriority],
        access: RefuseWhen { when: &[not_zero(0), not_zero(1), NoneOf { index: 2, values: &[TOOL_NICE] }], errno: EPERM },
        reason: "only its own priority, and no lower, or a submission could starve itself past the deadline",
    },
    Rule {
        scope: All,
        calls: &[SYS_landlock_restrict_self],
        access: Allow,
        reason: "a waiting child confines itself when its job names a workspace; this can only take rights away",
    },
    Rule {
        scope: Python,
        calls: &[SYS_kill, SYS_wait4, SYS_setpgid, SYS_getpriority],
        access: ZygoteOnly { when: &[], errno: EPERM },
        reason: "the zygote ends, reaps and serves children; Landlock guards signals only from ABI 6",
    },
    Rule {
        scope: Python,
        calls: &[SYS_getpgid],
        access: ZygoteOnly { when: if IS_AARCH64 { &[not_zero(0)] } else { &[] }, errno: EPERM },
        reason: "the broker asks about other processes; aarch64 has no getpgrp, so there a child may ask about itself",
    },
    Rule {
        scope: Python,
        calls: &[SYS_prctl],
        access: ZygoteOnly {
            when: &[NoneOf { index: 0, values: &[PR_SET_DUMPABLE] }, NoneOf { index: 1, values: &[1] }],
            errno: EPERM,
        },
        reason: "the zygote confines children with it; a child may show itself to the server, and not hide again",
    },
    Rule {
        scope: Shell,
        calls: &[SYS_prctl],
        access: ZygoteOnly {
            when: &[NoneOf { index: 0, values: &[
                PR_SET_DUMPABLE, PR_SET_NAME, PR_GET_NAME, PR_GET_AUXV, PR_SET_SYSCALL_USER_DISPATCH,
            ] }],
            errno: EPERM,
        },
        reason: "these touch only the caller, and a call that is dispatched to its own handler never runs",
    },
    Rule {
        scope: Shell,
        calls: &[SYS_prctl],
        access: ZygoteOnly { when: &[Both(&is(0, PR_SET_DUMPABLE), &NoneOf { index: 1, values: &[1] })], errno: PRETEND },
        reason: "a process may not hide its memory and open files from the server",
    },
    Rule {
        scope: Signalling(false),
        calls: &[SYS_kill, SYS_pidfd_send_signal],
        access: ZygoteOnly { when: &[], errno: EPERM },
        reason: "below ABI 6 a signal would reach any process of the same user, so the broker checks the pid",
    },
    Rule {
        scope: Signalling(true),
        calls: &[SYS_kill],
        access: ZygoteOnly { when: &[is(0, 0), has(0, c_int::MIN)], errno: EPERM },
        reason: "Landlock keeps it inside the call; its group is the whole call, so the preload plays smaller ones",
    },
    Rule {
        scope: Signalling(true),
        calls: &[SYS_tgkill],
        access: Allow,
        reason: "Landlock keeps it inside the call",
    },
];

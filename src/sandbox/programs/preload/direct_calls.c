/* Programs that go round the C library's functions. Node uses `syscall`. uutils, the coreutils of newer Ubuntu, has
 * the instruction in its own code, so there the kernel is asked to turn each into a signal. A kernel for aarch64
 * may be unable to, and those calls then miss the aliases. */

#include "clock.h"

#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <ucontext.h>

/* Older headers lack them. */
enum { SET_SYSCALL_USER_DISPATCH = 59, DISPATCH_ON = 1, FACCESSAT2 = 439, FCHMODAT2 = 452 };

/* Rust and C++ wait for a deadline with it. */
static long futex(long word, int operation, long expected, const struct timespec *deadline, long other_word, long bits) {
    if ((operation & FUTEX_CMD_MASK) != FUTEX_WAIT_BITSET || !deadline)
        return DIRECT(SYS_futex, word, operation, expected, deadline, other_word, bits);
    clockid_t clock = operation & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;
    return WAIT_UNTIL(clock, deadline, DIRECT(SYS_futex, word, operation, expected, &real, other_word, bits),
                      result && errno == ETIMEDOUT);
}

/* As the library's function for this system call would. */
static long make_call(long number, long a, long b, long c, long d, long e, long f) {
    switch (number) {
#ifdef __x86_64__
    /* aarch64 has only the forms that take a folder. */
    case SYS_open: return open((char *)a, b, c);
    case SYS_readlink: return readlink((char *)a, (char *)b, c);
    case SYS_rename: return rename((char *)a, (char *)b);
    case SYS_link: return link((char *)a, (char *)b);
    case SYS_symlink: return symlink((char *)a, (char *)b);
    case SYS_chmod: return chmod((char *)a, b);
    case SYS_stat: case SYS_lstat: case SYS_access: case SYS_mkdir: case SYS_rmdir: case SYS_unlink: case SYS_mknod:
        return direct(number, (long)REAL(a), b, c, d, e, f);
#endif
    case SYS_openat: return openat(a, (char *)b, c, d);
    case SYS_readlinkat: return readlinkat(a, (char *)b, (char *)c, d);
    case SYS_getcwd: return getcwd((char *)a, b) ? (long)strlen((char *)a) + 1 : -1;
    case SYS_renameat: return renameat(a, (char *)b, c, (char *)d);
    case SYS_renameat2: return renameat2(a, (char *)b, c, (char *)d, e);
    case SYS_linkat: return linkat(a, (char *)b, c, (char *)d, e);
    case SYS_symlinkat: return symlinkat((char *)a, b, (char *)c);
    case SYS_fchmod: return fchmod(a, b);
    case SYS_fchmodat: return fchmodat(a, (char *)b, c, 0);
    case FCHMODAT2: return fchmodat(a, (char *)b, c, d);
    case SYS_utimensat: return b ? utimensat(a, (char *)b, (void *)c, d) : futimens(a, (void *)c);
    case SYS_setsid: return setsid();
    case SYS_setpgid: return setpgid(a, b);
    case SYS_getpgid: return getpgid(a);
    case SYS_kill: return kill(a, b);
    case SYS_futex: return futex(a, b, c, (struct timespec *)d, e, f);
    case SYS_statfs: case SYS_chdir: return direct(number, (long)REAL(a), b, c, d, e, f);
    case SYS_newfstatat: case SYS_statx: case SYS_faccessat: case FACCESSAT2: case SYS_mkdirat: case SYS_unlinkat:
    case SYS_mknodat:
        return direct(number, a, (long)REAL(b), c, d, e, f);
    default: return direct(number, a, b, c, d, e, f);
    }
}

long wrap_syscall(long, long, long, long, long, long, long) __asm__("syscall");
long wrap_syscall(long number, long a, long b, long c, long d, long e, long f) {
    return make_call(number, a, b, c, d, e, f);
}

static int is_dispatching;

static void on_direct_call(int signal_number, siginfo_t *details, void *context) {
    (void)signal_number;
    int error = errno;
#ifdef __aarch64__
    unsigned long long *registers = ((ucontext_t *)context)->uc_mcontext.regs;
    long result = make_call(details->si_syscall, registers[0], registers[1], registers[2], registers[3], registers[4],
                            registers[5]);
    registers[0] = result == -1 ? -errno : result;
#else
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    long result = make_call(details->si_syscall, registers[REG_RDI], registers[REG_RSI], registers[REG_RDX],
                            registers[REG_R10], registers[REG_R8], registers[REG_R9]);
    registers[REG_RAX] = result == -1 ? -errno : result;
#endif
    errno = error;
}

/* For this thread, until it forks or starts another program. The libraries all lie on one side of the program, and
 * calls from that side go straight through. */
static void dispatch_direct_calls(void) {
    unsigned long program = getauxval(AT_PHDR), above = program + (1UL << 30);
    if (getauxval(AT_BASE) > program) prctl(SET_SYSCALL_USER_DISPATCH, DISPATCH_ON, above, (1UL << 56) - above, NULL);
    else prctl(SET_SYSCALL_USER_DISPATCH, DISPATCH_ON, 0UL, program, NULL);
}

__attribute__((constructor)) static void watch_coreutils(void) {
    char program[PATH_MAX] = "";
    int error = errno;
    DIRECT(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", program, sizeof program - 1);
    is_dispatching = !strncmp(program, "/usr/", 5) && strstr(program, "coreutils");
    if (is_dispatching) {
        struct sigaction action = {.sa_sigaction = on_direct_call, .sa_flags = SA_SIGINFO | SA_NODEFER};
        sigaction(SIGSYS, &action, NULL);
        sigaddset(&action.sa_mask, SIGSYS);
        sigprocmask(SIG_UNBLOCK, &action.sa_mask, NULL);
        dispatch_direct_calls();
    }
    errno = error;
}

struct start { void *(*function)(void *), *argument; };

static void *start_dispatching(void *given) {
    struct start start = *(struct start *)given;
    free(given);
    dispatch_direct_calls();
    return start.function(start.argument);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *), void *argument) {
    if (!is_dispatching) return ORIGINAL(pthread_create)(thread, attributes, function, argument);
    struct start *start = malloc(sizeof *start);
    if (!start) return EAGAIN;
    *start = (struct start){function, argument};
    int error = ORIGINAL(pthread_create)(thread, attributes, start_dispatching, start);
    if (error) free(start);
    return error;
}

/* Signals, where Landlock cannot keep them inside the call and the policy so refuses them all. */

#include "clock.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>

/* A timer reaches only threads of its own process, so the policy allows it. Deleting a timer can take back its
 * signal, so each is kept until the next of its kind. */
static int signal_thread(pid_t thread, int signal_number) {
    static struct { pid_t owner; int timer; } last[NSIG];
    if (signal_number == 0) return 0;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = signal_number, ._sigev_un._tid = thread};
    int timer;
    if (DIRECT(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer)) return -1;
    if (last[signal_number].owner == getpid()) DIRECT(SYS_timer_delete, last[signal_number].timer);
    last[signal_number].owner = getpid();
    last[signal_number].timer = timer;
    struct itimerspec left = {.it_value.tv_nsec = 1};
    DIRECT(SYS_timer_settime, timer, 0, &left);
    while (DIRECT(SYS_timer_gettime, timer, &left) == 0 && left.it_value.tv_nsec) sched_yield();
    return 0;
}

static struct { pid_t pid; int signal_number; int64_t time_ns; } last_sent;

pid_t take_just_signalled(int signal_number) {
    pid_t pid = last_sent.pid;
    last_sent.pid = 0;
    return signal_number == last_sent.signal_number && own_ns() - last_sent.time_ns < SECOND_NS / 4 ? pid : 0;
}

int kill(pid_t pid, int signal_number) {
    if (pid > 0) last_sent = (__typeof__(last_sent)){pid, signal_number, own_ns()};
    if (DIRECT(SYS_kill, pid, signal_number) == 0) return 0;
    if (errno != EPERM || pid == -1) return -1;
    if (pid <= 0) return killpg(-pid, signal_number);
    /* A process that stopped in its turn at the broker would keep the others from waking it. */
    if (pid == getpid() && signal_number == SIGSTOP && signal_thread(gettid(), SIGSTOP) == 0) return 0;
    errno = EPERM;
    return ask_broker(&(struct request){.action = SEND_SIGNAL, .pid = pid, .number = signal_number}, &(struct reply){0});
}

int pthread_kill(pthread_t thread, int signal_number) {
    int error = ORIGINAL(pthread_kill)(thread, signal_number);
    clockid_t clock;
    if (error != ENOSYS || pthread_getcpuclockid(thread, &clock)) return error;
    /* The kernel makes the number of a thread's clock from the thread's own. */
    return signal_thread(~(clock >> 3), signal_number) == 0 || kill(getpid(), signal_number) == 0 ? 0 : errno;
}

int raise(int signal_number) {
    int error = pthread_kill(pthread_self(), signal_number);
    return error ? (errno = error, -1) : 0;
}

/* The C library's own call its `raise` directly. */

void abort(void) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, SIGABRT);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(SIGABRT);
    signal(SIGABRT, SIG_DFL);
    raise(SIGABRT);
    __builtin_trap();
}

void __assert_fail(const char *claim, const char *file, unsigned line, const char *function) {
    fprintf(stderr, "%s: %s:%u: %s%sAssertion `%s' failed.\n", program_invocation_short_name, file, line,
            function ? function : "", function ? ": " : "", claim);
    abort();
}

/* Alarms, as `timeout` and `signal.alarm` set them. The kernel rings them by its own time, so while one is set a
 * handler of ours stands before the program's, and sets it again for what the call has lost meanwhile. */

#include "clock.h"

#include <signal.h>

static struct sigaction programs_action;
/* Of the alarm that was set last. */
static int64_t due_ns, lag_when_set;

static void set_alarm(const siginfo_t *of, int64_t wait_ns) {
    struct timespec time = later((struct timespec){.tv_nsec = 1000}, wait_ns);
    if (of->si_code == SI_TIMER) DIRECT(SYS_timer_settime, of->si_timerid, 0, &(struct itimerspec){.it_value = time});
    else DIRECT(SYS_setitimer, ITIMER_REAL, &((struct itimerval){.it_value = {time.tv_sec, time.tv_nsec / 1000}}));
}

/* Sets an alarm that has rung too early again, and says whether it did. */
static int put_off(const siginfo_t *details) {
    int is_alarm = details->si_signo == SIGALRM && (details->si_code == SI_TIMER || details->si_code == SI_KERNEL);
    int64_t lost = lag_of(CLOCK_MONOTONIC) - lag_when_set, still = MIN(lost, due_ns - own_ns());
    if (!is_alarm || still <= 0) return 0;
    lag_when_set += lost;
    set_alarm(details, still);
    return 1;
}

static void on_alarm(int signal_number, siginfo_t *details, void *context) {
    if (put_off(details)) return;
    sigaction(SIGALRM, &programs_action, NULL);
    /* A script may not signal itself. */
    if (programs_action.sa_handler == SIG_DFL) set_alarm(&(siginfo_t){0}, 0);
    else if (programs_action.sa_flags & SA_SIGINFO) programs_action.sa_sigaction(signal_number, details, context);
    else programs_action.sa_handler(signal_number);
}

/* An alarm that repeats is a program's pulse, and no timeout. */
static void before_setting(int64_t wait_ns, int repeats) {
    int rings_once = wait_ns > 0 && !repeats;
    struct sigaction action;
    sigaction(SIGALRM, NULL, &action);
    lag_when_set = lag_of(CLOCK_MONOTONIC);
    due_ns = rings_once ? own_ns() + wait_ns : 0;
    if (action.sa_sigaction == on_alarm) {
        if (!rings_once) sigaction(SIGALRM, &programs_action, NULL);
    } else if (rings_once && action.sa_handler != SIG_IGN) {
        programs_action = action;
        action.sa_sigaction = on_alarm;
        action.sa_flags = (action.sa_flags | SA_SIGINFO) & ~SA_RESETHAND;
        if (programs_action.sa_handler == SIG_DFL) action.sa_flags |= SA_RESTART;
        sigaction(SIGALRM, &action, NULL);
    }
}

unsigned alarm(unsigned seconds) {
    before_setting((int64_t)seconds * SECOND_NS, 0);
    return ORIGINAL(alarm)(seconds);
}

int setitimer(__itimer_which_t which, const struct itimerval *times, struct itimerval *old) {
    struct timespec wait = {0};
    if (times) TIMEVAL_TO_TIMESPEC(&times->it_value, &wait);
    if (which == ITIMER_REAL) before_setting(in_ns(wait), times && timerisset(&times->it_interval));
    return DIRECT(SYS_setitimer, which, times, old);
}

int timer_settime(timer_t timer, int flags, const struct itimerspec *times, struct itimerspec *old) {
    /* Without a version, the C library may give one for another kind of `timer_t`. */
    static __typeof__(&timer_settime) original;
    if (!original) original = dlvsym(RTLD_NEXT, "timer_settime", "GLIBC_2.3.3");
    struct itimerspec real = *times;
    if (!(flags & TIMER_ABSTIME)) before_setting(in_ns(real.it_value), in_ns(real.it_interval) > 0);
    else if (in_ns(real.it_value)) real.it_value = later(real.it_value, lag_of(clock_of(&real.it_value)));
    return original(timer, flags, &real, old);
}

/* The `timeout` of uutils takes its alarm with this, and not in a handler. */
int sigwait(const sigset_t *signals, int *signal_number) {
    for (siginfo_t details;;) {
        if (sigwaitinfo(signals, &details) < 0) {
            if (errno != EINTR) return errno;
        } else if (!put_off(&details)) {
            *signal_number = details.si_signo;
            return 0;
        }
    }
}

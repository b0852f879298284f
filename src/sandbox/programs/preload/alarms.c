/* Alarms, as `timeout` and `signal.alarm` set them. The kernel rings them by its own time, so until the first ring a
 * handler of ours stands before the program's, and sets the alarm again for what the call has lost meanwhile. */

#include "clock.h"

#include <signal.h>

/* For each signal, the alarm that was set last. */
static struct alarm {
    struct sigaction programs_action;
    int64_t due_ns, lag_when_set;
} alarms[NSIG];

/* The timer that was made last, and its signal or 0. */
static timer_t last_timer;
static int last_timers_signal;

/* It keeps the interval of an alarm that repeats. */
static void set_again(const siginfo_t *ring, int64_t wait_ns) {
    struct timespec wait = later((struct timespec){.tv_nsec = 1000}, wait_ns);
    if (ring->si_code == SI_TIMER) {
        struct itimerspec times = {0};
        DIRECT(SYS_timer_gettime, ring->si_timerid, &times);
        times.it_value = wait;
        DIRECT(SYS_timer_settime, ring->si_timerid, 0, &times);
    } else {
        struct itimerval times = {0};
        DIRECT(SYS_getitimer, ITIMER_REAL, &times);
        TIMESPEC_TO_TIMEVAL(&times.it_value, &wait);
        DIRECT(SYS_setitimer, ITIMER_REAL, &times);
    }
}

static int is_ring(const siginfo_t *details) {
    return details->si_code == SI_TIMER || (details->si_code == SI_KERNEL && details->si_signo == SIGALRM);
}

/* Sets an alarm that has rung too early again, and says whether it did. */
static int put_off(const siginfo_t *details) {
    struct alarm *alarm = alarms + details->si_signo;
    int64_t lost = lag_of(CLOCK_MONOTONIC) - alarm->lag_when_set, still = MIN(lost, alarm->due_ns - own_ns());
    if (!is_ring(details) || still <= 0) return 0;
    alarm->lag_when_set += lost;
    set_again(details, still);
    return 1;
}

static void on_alarm(int signal_number, siginfo_t *details, void *context) {
    if (put_off(details)) return;
    struct sigaction action = alarms[signal_number].programs_action, next = action;
    if (action.sa_flags & SA_RESETHAND) next.sa_handler = SIG_DFL;
    sigaction(signal_number, &next, NULL);
    if (action.sa_handler != SIG_DFL) {
        if (action.sa_flags & SA_SIGINFO) action.sa_sigaction(signal_number, details, context);
        else action.sa_handler(signal_number);
    } else if (raise(signal_number) != 0 && is_ring(details)) {
        /* A script may not signal itself. */
        set_again(details, 0);
    }
}

/* A wait of 0 takes the alarm back. */
static void before_setting(int signal_number, int64_t wait_ns) {
    struct sigaction action;
    if (sigaction(signal_number, NULL, &action) != 0) return;
    struct alarm *alarm = alarms + signal_number;
    alarm->lag_when_set = lag_of(CLOCK_MONOTONIC);
    alarm->due_ns = own_ns() + wait_ns;
    if (action.sa_sigaction == on_alarm) {
        if (!wait_ns) sigaction(signal_number, &alarm->programs_action, NULL);
    } else if (wait_ns && action.sa_handler != SIG_IGN) {
        alarm->programs_action = action;
        action.sa_flags = (action.sa_flags | SA_SIGINFO) & ~SA_RESETHAND;
        if (action.sa_handler == SIG_DFL) action.sa_flags |= SA_RESTART;
        action.sa_sigaction = on_alarm;
        sigaction(signal_number, &action, NULL);
    }
}

unsigned alarm(unsigned seconds) {
    before_setting(SIGALRM, (int64_t)seconds * SECOND_NS);
    return ORIGINAL(alarm)(seconds);
}

int setitimer(__itimer_which_t which, const struct itimerval *times, struct itimerval *old) {
    struct timespec wait = {0};
    if (times) TIMEVAL_TO_TIMESPEC(&times->it_value, &wait);
    if (which == ITIMER_REAL) before_setting(SIGALRM, in_ns(wait));
    return DIRECT(SYS_setitimer, which, times, old);
}

int timer_create(clockid_t clock, struct sigevent *event, timer_t *timer) {
    if (VERSION(timer_create, "GLIBC_2.3.3")(clock, event, timer) != 0) return -1;
    int counts_time = clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC;
    last_timer = *timer;
    last_timers_signal = !counts_time ? 0 : !event ? SIGALRM : event->sigev_notify == SIGEV_SIGNAL ? event->sigev_signo : 0;
    return 0;
}

int timer_settime(timer_t timer, int flags, const struct itimerspec *times, struct itimerspec *old) {
    struct itimerspec real = *times;
    if (flags & TIMER_ABSTIME) {
        if (in_ns(real.it_value)) real.it_value = later(real.it_value, lag_of(clock_of(&real.it_value)));
    } else if (timer == last_timer && last_timers_signal) {
        before_setting(last_timers_signal, in_ns(real.it_value));
    }
    return VERSION(timer_settime, "GLIBC_2.3.3")(timer, flags, &real, old);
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

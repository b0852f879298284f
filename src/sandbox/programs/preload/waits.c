/* Sleeps and waits, which last by the call's own time. */

#include "clock.h"

#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/select.h>

/* Makes a `wait` that lasts for `rest`, and makes it again until the whole duration has passed for the call. */
#define WAIT_FOR(duration_ns, wait, has_timed_out) ({ \
    long result; \
    int64_t rest_ns = duration_ns, due = own_ns() + rest_ns; \
    do { \
        struct timespec rest = later((struct timespec){0}, rest_ns); \
        result = wait; \
    } while ((has_timed_out) && (rest_ns = due - own_ns()) > 0); \
    result; })

/* Any other is the kernel's to refuse, or means no wait or no end. */
static int is_duration(const struct timespec *time) {
    return time && time->tv_sec >= 0 && time->tv_nsec >= 0 && time->tv_nsec < SECOND_NS && in_ns(*time) > 0;
}

int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time, struct timespec *left) {
    if (flags & TIMER_ABSTIME) return WAIT_UNTIL(clock, time, ORIGINAL(clock_nanosleep)(clock, flags, &real, left), !result);
    if (!is_duration(time)) return ORIGINAL(clock_nanosleep)(clock, flags, time, left);
    return WAIT_FOR(in_ns(*time), ORIGINAL(clock_nanosleep)(clock, flags, &rest, left), !result);
}

int nanosleep(const struct timespec *duration, struct timespec *left) {
    int error = clock_nanosleep(CLOCK_MONOTONIC, 0, duration, left);
    return error ? (errno = error, -1) : 0;
}

int sigtimedwait(const sigset_t *signals, siginfo_t *details, const struct timespec *limit) {
    if (!is_duration(limit)) return ORIGINAL(sigtimedwait)(signals, details, limit);
    return WAIT_FOR(in_ns(*limit), ORIGINAL(sigtimedwait)(signals, details, &rest), result < 0 && errno == EAGAIN);
}

int poll(struct pollfd *watched, nfds_t count, int limit_ms) {
    if (limit_ms <= 0) return ORIGINAL(poll)(watched, count, limit_ms);
    return WAIT_FOR(limit_ms * 1000000L, ORIGINAL(poll)(watched, count, howmany(in_ns(rest), 1000000)), !result);
}

int pselect(int count, fd_set *reading, fd_set *writing, fd_set *failing, const struct timespec *limit, const sigset_t *mask) {
    if (!is_duration(limit) || count < 0 || count > FD_SETSIZE)
        return ORIGINAL(pselect)(count, reading, writing, failing, limit, mask);
    /* A wait that times out empties the sets. They may be no longer than `count` needs. */
    fd_set *sets[] = {reading, writing, failing}, asked[3];
    size_t bytes = howmany(count, NFDBITS) * sizeof(fd_mask);
    for (int index = 0; index < 3; index++)
        if (sets[index]) memcpy(asked + index, sets[index], bytes);
    return WAIT_FOR(in_ns(*limit), ({
        for (int index = 0; index < 3; index++)
            if (sets[index]) memcpy(sets[index], asked + index, bytes);
        ORIGINAL(pselect)(count, reading, writing, failing, &rest, mask);
    }), !result);
}

int select(int count, fd_set *reading, fd_set *writing, fd_set *failing, struct timeval *limit) {
    struct timespec duration = {0};
    if (limit) TIMEVAL_TO_TIMESPEC(limit, &duration);
    if (!is_duration(&duration)) return ORIGINAL(select)(count, reading, writing, failing, limit);
    int64_t due = own_ns() + in_ns(duration);
    int result = pselect(count, reading, writing, failing, &duration, NULL);
    struct timespec left = later((struct timespec){0}, MAX(0, MIN(due - own_ns(), in_ns(duration))));
    TIMESPEC_TO_TIMEVAL(limit, &left);
    return result;
}

int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *deadline) {
    return WAIT_UNTIL(clock, deadline, ORIGINAL(sem_clockwait)(semaphore, clock, &real), result && errno == ETIMEDOUT);
}

int sem_timedwait(sem_t *semaphore, const struct timespec *deadline) {
    return sem_clockwait(semaphore, CLOCK_REALTIME, deadline);
}

#define LOCK(type, by_clock, by_date) \
    int by_clock(type *lock, clockid_t clock, const struct timespec *deadline) { \
        return WAIT_UNTIL(clock, deadline, ORIGINAL(by_clock)(lock, clock, &real), result == ETIMEDOUT); \
    } \
    int by_date(type *lock, const struct timespec *deadline) { return by_clock(lock, CLOCK_REALTIME, deadline); }

LOCK(pthread_mutex_t, pthread_mutex_clocklock, pthread_mutex_timedlock)
LOCK(pthread_rwlock_t, pthread_rwlock_clockrdlock, pthread_rwlock_timedrdlock)
LOCK(pthread_rwlock_t, pthread_rwlock_clockwrlock, pthread_rwlock_timedwrlock)

/* Waiting again could miss a signal. The caller must expect a wakeup without a cause, and waits again itself. */
int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock, const struct timespec *deadline) {
    int64_t lag = lag_of(clock);
    struct timespec real = later(*deadline, lag);
    int error = ORIGINAL(pthread_cond_clockwait)(condition, mutex, clock, &real);
    return error == ETIMEDOUT && lag_of(clock) > lag ? 0 : error;
}

int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *deadline) {
    int64_t lag = lag_of(clock_of(deadline));
    struct timespec real = later(*deadline, lag);
    int error = VERSION(pthread_cond_timedwait, "GLIBC_2.3.2")(condition, mutex, &real);
    return error == ETIMEDOUT && lag_of(clock_of(deadline)) > lag ? 0 : error;
}

/* A call's own time, which leaves out what load has held it up by. `lag.rs` is the server's end.
 * The shell's programs get it with the preloaded library, and scripts with the zygote's. */

#include "preload.h"

#include <sys/param.h>
#include <sys/time.h>

enum { SECOND_NS = 1000000000 };

/* How many nanoseconds the call's reading of this clock is behind the kernel's. It never falls. */
INTERNAL int64_t lag_of(clockid_t);
/* The call's monotonic time, as far as the server has told it. */
INTERNAL int64_t own_ns(void);

/* For a deadline that does not name its clock. No host has been up for as long as dates have run. */
static inline clockid_t clock_of(const struct timespec *deadline) {
    return deadline->tv_sec > 1000000000 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
}

static inline int64_t in_ns(struct timespec time) {
    return MIN(time.tv_sec, (time_t)UINT32_MAX) * SECOND_NS + time.tv_nsec;
}

static inline struct timespec later(struct timespec time, int64_t by_ns) {
    int64_t fraction = time.tv_nsec + by_ns;
    int is_never = time.tv_sec > INT64_MAX / 2;
    return by_ns && !is_never ? (struct timespec){time.tv_sec + fraction / SECOND_NS, fraction % SECOND_NS} : time;
}

/* Makes a `wait` that ends at `real`, and makes it again if the call has fallen further behind by then. */
#define WAIT_UNTIL(clock, deadline, wait, has_timed_out) ({ \
    long result; \
    int64_t lag; \
    do { \
        struct timespec real = later(*(deadline), lag = lag_of(clock)); \
        result = wait; \
    } while ((has_timed_out) && lag_of(clock) > lag); \
    result; })

/* Reading the time. */

#include "clock.h"

#include <stdatomic.h>
#include <sys/mman.h>

/* The server learns of a delay only after it, when a program may have read the time. The clock then creeps
 * until it is right: it must not go back, and a program may divide by a duration. */
enum { CREEP = 16, LONGEST_CREEP_NS = 10000 };

static const volatile int64_t *lag_ns = &(int64_t){0};
/* An allocator may read the time while `dlsym` allocates, so this is looked up ahead. */
static int (*read_real_clock)(clockid_t, struct timespec *);

/* These compare the date with files' times, which are real. */
static const char *const WITH_REAL_DATE[] = {"find", "gmake", "ls", "make", "tar", "touch"};
static int has_real_date;

void map_lag(int descriptor) {
    int error = errno;
    long page = DIRECT(SYS_mmap, NULL, sizeof *lag_ns, PROT_READ, MAP_SHARED, descriptor, 0);
    if (page != -1) lag_ns = (int64_t *)page;
    errno = error;
}

__attribute__((constructor)) static void start_clock(void) {
    read_real_clock = ORIGINAL(clock_gettime);
    map_lag(LAG);
    for (size_t index = 0; index < sizeof WITH_REAL_DATE / sizeof *WITH_REAL_DATE; index++)
        has_real_date |= !strcmp(program_invocation_short_name, WITH_REAL_DATE[index]);
}

int64_t lag_of(clockid_t clock) {
    switch (clock) {
    case CLOCK_MONOTONIC: case CLOCK_MONOTONIC_RAW: case CLOCK_MONOTONIC_COARSE: return *lag_ns;
    case CLOCK_REALTIME: case CLOCK_REALTIME_COARSE: return has_real_date ? 0 : *lag_ns;
    default: return 0;
    }
}

static int read_real(clockid_t clock, struct timespec *time) {
    return read_real_clock ? read_real_clock(clock, time) : DIRECT(SYS_clock_gettime, clock, time);
}

int64_t own_ns(void) {
    struct timespec now;
    read_real(CLOCK_MONOTONIC, &now);
    return in_ns(now) - *lag_ns;
}

int clock_gettime(clockid_t clock, struct timespec *time) {
    static struct { _Atomic int64_t real, own; } last[CLOCK_MONOTONIC_COARSE + 1];
    if (read_real(clock, time)) return -1;
    if (clock < 0 || clock > CLOCK_MONOTONIC_COARSE) return 0;
    int64_t real = in_ns(*time), own, before = last[clock].own;
    int64_t since = real - atomic_exchange(&last[clock].real, real);
    int64_t creep = MAX(0, MIN(since / CREEP, LONGEST_CREEP_NS)), lag = lag_of(clock);
    do own = MIN(real, MAX(real - lag, before + creep));
    while (!atomic_compare_exchange_weak(&last[clock].own, &before, own));
    *time = (struct timespec){own / SECOND_NS, own % SECOND_NS};
    return 0;
}

int gettimeofday(struct timeval *date, void *zone) {
    if (zone) return DIRECT(SYS_gettimeofday, date, zone);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    TIMESPEC_TO_TIMEVAL(date, &now);
    return 0;
}

time_t time(time_t *date) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return date ? *date = now.tv_sec : now.tv_sec;
}

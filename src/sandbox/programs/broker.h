/* What a call may ask of its broker, which does for it what this host's kernel cannot confine to it.
 * `broker.c` is the broker's end, and `broker_client.c` the call's. */

#pragma once
#define _GNU_SOURCE
#include <errno.h>
#include <limits.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <sys/types.h>
#include <time.h>

#define INTERNAL __attribute__((visibility("hidden")))

/* Above the limit on open files, so that no program can reuse or replace them. */
enum { LAG = 1017, BROKER = 1018 };

/* `profile.rs` chooses among them. With MOVES or MODES, the first packet is not a request: before any agent code
 * runs, the child names the folders that it may write, each ending in a zero byte. */
enum service { PROCESSES = 1, SIGNALS = 2, MOVES = 4, MODES = 8 };

struct request {
    uint64_t tag;
    enum { LIST_PROCESSES, READ_PROCESS, SEND_SIGNAL, RENAME, LINK, SET_MODE, SET_TIMES } action;
    pid_t pid;
    /* A signal, a mode or the flags of a rename. */
    int number;
    struct timespec times[2];
    /* Real paths without links, or the name of a file in a process's folder. */
    char paths[2][PATH_MAX];
};

struct reply {
    uint64_t tag;
    /* How many bytes follow, or minus an errno. */
    int result;
    /* They fit in the smallest pipe. */
    union { char bytes[4096]; pid_t pids[1024]; };
};

/* Returns the reply's length, or -1 with errno. Without a broker, errno stays as it was. */
INTERNAL int ask_broker(struct request *, struct reply *);
/* The real path of an open file. */
INTERNAL int path_of(int descriptor, char path[PATH_MAX]);
/* Call it when a RENAME or LINK has failed with EXDEV. */
int ask_to_move(int action, int from_folder, const char *from, int to_folder, const char *to, int flags);

/* From now on, this process's clocks leave out the lag that the server writes in this file. */
void map_lag(int descriptor);

/* A system call that the preloaded library cannot intercept. */
#define DIRECT(...) DIRECT_(__VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define DIRECT_(number, a, b, c, d, e, f, ...) \
    direct(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

static inline long direct(long number, long a, long b, long c, long d, long e, long f) {
#ifdef __aarch64__
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c,
                  x3 __asm__("x3") = d, x4 __asm__("x4") = e, x5 __asm__("x5") = f;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
    number = x0;
#else
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9) : "rcx", "r11", "memory");
#endif
    return number < 0 && number > -4096 ? (errno = -number, -1) : number;
}

/* Closes the descriptor, and keeps errno. */
static inline long closing(int descriptor, long result) {
    int error = errno;
    DIRECT(SYS_close, descriptor);
    errno = error;
    return result;
}

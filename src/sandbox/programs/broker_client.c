/* A call's end of its broker. All of its processes share the one socket, and take turns at it. A socket for each
 * reply would have to be passed, and any other call of the same user can use up the quota for that. */

#include "broker.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* The pid, while one of this process's threads has the turn. A fork finds another pid here, and so a free turn. */
static atomic_int turn;

/* The kernel ends the turn of a process that dies. */
static void lock_socket(short type) { fcntl(BROKER, F_SETLKW, &(struct flock){.l_type = type}); }

static int exchange(struct request *request, struct reply *reply) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    request->tag = (uint64_t)getpid() << 40 ^ (now.tv_sec * 1000000000ULL + now.tv_nsec);
    if (send(BROKER, request, sizeof *request, MSG_NOSIGNAL) < 0) return 0;
    /* A process that died in its turn has left its reply behind. */
    for (;;) {
        ssize_t length = recv(BROKER, reply, sizeof *reply, 0);
        if (length > 0 && reply->tag == request->tag) return 1;
        if (length == 0 || (length < 0 && errno != EINTR)) return 0;
    }
}

int ask_broker(struct request *request, struct reply *reply) {
    int error = errno;
    /* A handler may ask too, and a signal that the process sends itself must wait for the end of its turn. */
    sigset_t all, before;
    sigfillset(&all);
    DIRECT(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, _NSIG / 8);
    for (pid_t self = getpid(); atomic_exchange(&turn, self) == self;) sched_yield();
    lock_socket(F_WRLCK);
    int is_answered = exchange(request, reply);
    lock_socket(F_UNLCK);
    turn = 0;
    DIRECT(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, _NSIG / 8);
    errno = is_answered && reply->result < 0 ? -reply->result : error;
    return is_answered && reply->result >= 0 ? reply->result : -1;
}

int path_of(int descriptor, char path[PATH_MAX]) {
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    long length = DIRECT(SYS_readlinkat, AT_FDCWD, link, path, PATH_MAX - 1);
    if (length >= 0) path[length] = '\0';
    return length;
}

/* Follows the links in all of the path but its last name. */
static int resolve(int folder, const char *path, char real[PATH_MAX]) {
    char copy[PATH_MAX + 2] = "./";
    char *start = strncpy(copy + 2, path, PATH_MAX - 1), *end = start + strlen(start);
    while (end > start + 1 && end[-1] == '/') *--end = '\0';
    char *name = strrchr(copy, '/');
    *name++ = '\0';
    int parent = DIRECT(SYS_openat, folder, path[0] == '/' ? start : copy, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int length = parent < 0 ? -1 : closing(parent, path_of(parent, real));
    return length >= 0 && snprintf(real + length, PATH_MAX - length, "/%s", name) < PATH_MAX - length;
}

int ask_to_move(int action, int from_folder, const char *from, int to_folder, const char *to, int flags) {
    struct request request = {.action = action, .number = flags};
    int is_resolved = resolve(from_folder, from, request.paths[0]) && resolve(to_folder, to, request.paths[1]);
    errno = EXDEV;
    return is_resolved ? ask_broker(&request, &(struct reply){0}) : -1;
}

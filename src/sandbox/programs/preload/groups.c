/* Process groups, for `timeout` and `killpg`. A call must stay one real group, so the policy only pretends to start
 * others. A process notes its pretended group in its soft RLIMIT_RSS, which Linux does not enforce, which is
 * inherited as a group is, and which the other processes of the call can read. A warm Python notes its pid above that. */

#include "preload.h"

#include <signal.h>
#include <sys/resource.h>

enum { MAX_PID = 1 << 22, RSS_LIMIT_FIELD = 25 };

/* A notebook may not call getpgid where there is a getpgrp. */
static pid_t real_group(void) {
#ifdef SYS_getpgrp
    return DIRECT(SYS_getpgrp);
#else
    return DIRECT(SYS_getpgid, 0);
#endif
}

static void join(rlim_t group) {
    struct rlimit limit;
    getrlimit(RLIMIT_RSS, &limit);
    limit.rlim_cur = group;
    setrlimit(RLIMIT_RSS, &limit);
}

/* For `warm_python.py`. */
void join_shims_group(pid_t group) { join((rlim_t)getpid() * MAX_PID + group); }

static rlim_t noted_by(pid_t pid) {
    struct rlimit own;
    if (pid == 0 || pid == getpid()) return getrlimit(RLIMIT_RSS, &own) ? 0 : own.rlim_cur;
    struct reply reply = {0};
    if (ask_broker(&(struct request){.action = READ_PROCESS, .pid = pid, .paths = {"stat"}}, &reply) < 0) return 0;
    /* The name, which may hold anything, is the second field. */
    char *field = strrchr(reply.bytes, ')');
    for (int number = 2; field && number < RSS_LIMIT_FIELD; number++) field = strchr(field + 1, ' ');
    return field ? strtoull(field, NULL, 10) : 0;
}

pid_t getpgid(pid_t pid) {
    pid_t real = DIRECT(SYS_getpgid, pid);
    rlim_t noted = real < 0 ? 0 : noted_by(pid);
    return noted && noted < (rlim_t)MAX_PID * MAX_PID ? (pid_t)(noted % MAX_PID) : real;
}

pid_t getpgrp(void) {
    pid_t group = getpgid(0);
    return group < 0 ? real_group() : group;
}

int setpgid(pid_t pid, pid_t group) {
    if (DIRECT(SYS_setpgid, pid, group)) return -1;
    if (pid == 0 || pid == getpid()) join(group ? group : getpid());
    return 0;
}

int setpgrp(void) { return setpgid(0, 0); }

pid_t setsid(void) {
    if (DIRECT(SYS_setsid) < 0) return -1;
    join(getpid());
    return getpid();
}

/* A second request to end would interrupt a program's cleaning up. `timeout` signals its child and then the group,
 * which the kernel does quickly enough for the two to count as one. And a warm Python's shim passes its own on. */
static int would_be_second(pid_t pid, pid_t group, int signal_number, pid_t just_signalled) {
    if (signal_number != SIGTERM && signal_number != SIGINT) return 0;
    return pid == just_signalled || (pid != group && noted_by(pid) / MAX_PID == (rlim_t)pid);
}

int killpg(pid_t group, int signal_number) {
    pid_t just_signalled = take_just_signalled(signal_number);
    struct reply listed;
    errno = EPERM;
    int length = group < 0 ? -1 : ask_broker(&(struct request){.action = LIST_PROCESSES}, &listed);
    if (length < 0) return -1;
    pid_t self = getpid(), first_of_the_call = real_group();
    group = group ? group : getpgrp();
    int result = -1, error = ESRCH;
    for (pid_t *pid = listed.pids; pid < listed.pids + length / sizeof *pid; pid++) {
        /* A leader may not yet have noted the group that its parent put it in. */
        if (*pid == self || *pid == first_of_the_call || (*pid != group && getpgid(*pid) != group)) continue;
        if (kill(*pid, would_be_second(*pid, group, signal_number, just_signalled) ? 0 : signal_number) == 0) result = 0;
        else error = errno;
    }
    take_just_signalled(0);
    /* Last, as it may be the end of this process. */
    if (getpgrp() == group) return kill(self, signal_number);
    errno = error;
    return result;
}

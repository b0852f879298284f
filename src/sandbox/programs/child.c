/* How a child of the zygote confines itself: once after the fork, and in two more steps when its job comes. */

#include "zygote.h"

#include <linux/seccomp.h>
#include <signal.h>
#include <stdint.h>
#include <sys/prctl.h>

/* Older headers lack them. */
enum { CLOSE_RANGE = 436, LANDLOCK_RESTRICT_SELF = 446 };

static const struct policy *policy;
/* It comes with the workspace and the Landlock ruleset, if any. The details and the source follow it. */
static struct { int32_t details_bytes, source_bytes, nice; } header;

static int limit(int resource, rlim_t value) { return setrlimit(resource, &(struct rlimit){value, value}); }

static void close_between(int below, int above) {
    if (syscall(CLOSE_RANGE, below + 1, above - 1, 0) == 0) return;
    for (long descriptor = below + 1, end = sysconf(_SC_OPEN_MAX); descriptor < above && descriptor < end;) close(descriptor++);
}

/* All the confinement that does not depend on the job. */
void become_child(int channel, int output, int lag, int broker, const struct policy *given, pid_t zygote) {
    policy = given;
    require(DIRECT(SYS_setpgid, 0, 0) == 0, "start a process group");
    require(prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) == 0 && getppid() == zygote, "follow the zygote");
    /* So every process of the call stays below this one. */
    require(prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0, "adopt orphans");
    signal(SIGCHLD, SIG_DFL);
    require(dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0 && dup2(channel, CHANNEL) >= 0,
            "take its descriptors");
    map_lag(lag);
    if (policy->services) {
        require(dup2(broker, BROKER) >= 0, "take its broker");
        if (policy->starts_programs) require(dup2(lag, LAG) >= 0, "pass its clock on");
        close_between(CHANNEL, policy->starts_programs ? LAG : BROKER);
    }
    close_between(policy->services ? BROKER : CHANNEL, INT_MAX);
    /* It fails only under a limit that is lower already. */
    if (policy->cpu_s) limit(RLIMIT_CPU, policy->cpu_s);
    for (size_t index = 0; index < policy->filter_count; index++)
        require(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, policy->filters + index, 0, 0) == 0, "install a filter");
}

static void *read_bytes(ssize_t length) {
    void *bytes = PyBytes_FromStringAndSize(NULL, length);
    require(bytes && (!length || recv(CHANNEL, PyBytes_AsString(bytes), length, MSG_WAITALL) == length), "read the job");
    return bytes;
}

/* Waits for the job. Returns the details that it has for the profile. */
void *enter_workspace(void) {
    int descriptors[MAX_DESCRIPTORS], count = receive(CHANNEL, &header, sizeof header, descriptors);
    require(count > 0 && fchdir(descriptors[0]) == 0, "enter the workspace");
    for (int index = 1; index < count; index++)
        require(syscall(LANDLOCK_RESTRICT_SELF, descriptors[index], 0) == 0, "apply Landlock");
    /* The server may now read its memory map and open files. Landlock keeps other calls from doing so. */
    require(prctl(PR_SET_DUMPABLE, 1, 0, 0, 0) == 0, "let the server measure it");
    while (count) close(descriptors[--count]);
    return read_bytes(header.details_bytes);
}

/* Returns the job's source, which it reads only once the limits apply. */
void *enter_limits(void) {
    for (size_t index = 0; index < policy->limit_count; index++)
        require(limit(policy->limits[index].resource, policy->limits[index].value) == 0, "set a limit");
    require(!header.nice || setpriority(PRIO_PROCESS, 0, header.nice) == 0, "lower its priority");
    void *source = read_bytes(header.source_bytes);
    require(write(CHANNEL, "R", 1) == 1, "say that it is confined");
    return source;
}

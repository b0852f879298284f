/* The zygote's loop, which `zygote.py` loads. It is not in Python, as the interpreter writes to every object that
 * it reads, and each page written after a fork is copied.
 *
 * Each packet on the control socket asks for a child, and carries four descriptors:
 *
 * channel   the job comes in; the child answers once confined, and may add one byte: its exit code
 * output    the child's standard output and error
 * lifeline  the zygote writes the pid and, once the child's whole process group is gone, its wait status,
 *           CPU time and peak memory; end of file kills the child
 * lag       the server writes how long load has held the child up */

#include "zygote.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>

enum { MAX_CHILDREN = 1024 };
/* A group's last member may vanish without a signal to us. */
enum { SWEEP_MS = 10 };
/* A child takes up to four. */
enum { MAX_OPEN_FILES = 5 * MAX_CHILDREN };

static struct child {
    pid_t pid;
    int lifeline;
    /* Our end of the call's socket until its first packet, when a broker takes that over. Otherwise -1. */
    int requests;
    struct broker *broker;
    /* An ended child's report waits for the last member of its group to die. */
    enum { RUNNING, KILLED, ENDED } state;
    char report[64];
} children[MAX_CHILDREN];
static int child_count;
static int wake_pipe[2];

static void wake(int signal_number) {
    int interrupted_errno = errno;
    (void)!write(wake_pipe[1], &signal_number, 1);
    errno = interrupted_errno;
}

int watch_children(void) {
    require(pipe2(wake_pipe, O_NONBLOCK | O_CLOEXEC) == 0, "make a pipe");
    signal(SIGCHLD, wake);
    return wake_pipe[0];
}

static void tell(int lifeline, const char *line) { (void)!write(lifeline, line, strlen(line)); }

static void stop(struct child *child) {
    if (child->state != RUNNING) return;
    /* All at once, or a shell that outlived its program for a moment would go on to the next command. */
    DIRECT(SYS_kill, -child->pid, SIGKILL);
    /* It may not have started its group yet. */
    DIRECT(SYS_kill, child->pid, SIGKILL);
    child->state = KILLED;
}

/* Whether any child has ended and is yet to be reported. */
static int sweep(const struct policy *policy) {
    int is_any_left = 0;
    for (struct child *child = children + child_count; child-- > children;) {
        if (child->state != ENDED) continue;
        /* Without seccomp, a process could leave the group and keep a dead member in it for ever. */
        int has_members = DIRECT(SYS_kill, -child->pid, SIGKILL) == 0 && policy->filter_count;
        /* After the report, nothing may change the call's files. */
        if (has_members || (child->broker && !dismiss_broker(child->broker))) {
            is_any_left = 1;
            continue;
        }
        if (child->requests >= 0) close(child->requests);
        tell(child->lifeline, child->report);
        close(child->lifeline);
        *child = children[--child_count];
    }
    return is_any_left;
}

static void reap(const struct policy *policy, int options) {
    struct rusage usage;
    int status;
    for (pid_t pid; child_count && (pid = wait4(-1, &status, options, &usage)) > 0; sweep(policy)) {
        /* Any other pid is an orphan that a child left. */
        for (struct child *child = children; child < children + child_count; child++) {
            if (child->pid != pid || child->state == ENDED) continue;
            struct timeval cpu;
            timeradd(&usage.ru_utime, &usage.ru_stime, &cpu);
            snprintf(child->report, sizeof child->report, "ended %d %ld.%06ld %ld\n", status, cpu.tv_sec, cpu.tv_usec,
                     usage.ru_maxrss);
            child->state = ENDED;
        }
    }
}

/* Returns 0 in the child. */
static pid_t fork_child(int channel, int output, int lifeline, int lag, const struct policy *policy, pid_t zygote) {
    int pair[2] = {-1, -1};
    int has_room = child_count < MAX_CHILDREN && (!policy->services || !socketpair(AF_UNIX, SOCK_SEQPACKET, 0, pair));
    pid_t pid = has_room ? fork() : -1;
    if (pid == 0) {
        become_child(channel, output, lag, pair[1], policy, zygote);
        return 0;
    }
    if (pid < 0) {
        tell(lifeline, "busy\n");
        close(lifeline);
        if (pair[0] >= 0) close(pair[0]);
    } else {
        char line[32];
        snprintf(line, sizeof line, "pid %d\n", pid);
        tell(lifeline, line);
        children[child_count++] = (struct child){.pid = pid, .lifeline = lifeline, .requests = pair[0], .state = RUNNING};
    }
    if (pair[1] >= 0) close(pair[1]);
    close(channel);
    close(output);
    close(lag);
    return pid;
}

/* Returns whether the packet was seen to. A shortage of threads or descriptors passes. */
static int answer_first_packet(struct child *child, short events, const struct policy *policy) {
    if (events & POLLHUP) close(child->requests);
    else if (!(child->broker = start_broker(child->requests, child->pid, policy->services))) return 0;
    child->requests = -1;
    return 1;
}

/* Keeps the number of a child's socket from being given to anything else. */
static void reserve_broker_descriptor(void) {
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max < MAX_OPEN_FILES ? files.rlim_max : MAX_OPEN_FILES;
    require(setrlimit(RLIMIT_NOFILE, &files) == 0 && dup2(STDIN_FILENO, BROKER) >= 0, "open 1,024 files");
}

/* Takes a new child as far as the point where Python goes on in it. */
static int return_to_python(const struct policy *policy) {
    if (policy->starts_programs) {
        int connection = lead_shell(policy->services);
        PyOS_AfterFork_Child();
        return connection;
    }
    PyOS_AfterFork_Child();
    return poll(&(struct pollfd){CHANNEL, POLLIN, 0}, 1, 0) == 0;
}

/* Returns only in a child, with whether that has yet to be sent its job. For the shell, it returns as `lead_shell` does. */
int serve(const struct policy *policy) {
    pid_t zygote = getpid();
    int child_ended = watch_children();
    if (policy->services) reserve_broker_descriptor();
    /* Once is enough, as no Python runs in this process again. */
    PyOS_BeforeFork();
    for (int is_short = 0;;) {
        int timeout_ms = sweep(policy) || is_short ? SWEEP_MS : -1;
        int request_count = policy->services && !is_short ? child_count : 0, count = 2 + child_count + request_count;
        struct pollfd watched[count], *control = watched, *ended = watched + 1, *lifelines = watched + 2;
        struct pollfd *requests = lifelines + child_count;
        *control = (struct pollfd){CONTROL, POLLIN, 0};
        *ended = (struct pollfd){child_ended, POLLIN, 0};
        for (int index = 0; index < child_count; index++)
            lifelines[index] = (struct pollfd){children[index].state == RUNNING ? children[index].lifeline : -1, POLLIN, 0};
        for (int index = 0; index < request_count; index++)
            requests[index] = (struct pollfd){children[index].state == RUNNING ? children[index].requests : -1, POLLIN, 0};
        if (poll(watched, count, timeout_ms) < 0) {
            require(errno == EINTR, "wait for orders");
            continue;
        }
        /* First, as reaping reorders the children. */
        for (int index = 0; index < child_count; index++)
            if (lifelines[index].revents) stop(children + index);
        is_short = 0;
        for (int index = 0; index < request_count; index++)
            if (requests[index].revents) is_short |= !answer_first_packet(children + index, requests[index].revents, policy);
        if (ended->revents) {
            char signals[256];
            (void)!read(child_ended, signals, sizeof signals);
            reap(policy, WNOHANG);
        }
        if (control->revents) {
            char order;
            int descriptors[MAX_DESCRIPTORS];
            if (receive(CONTROL, &order, 1, descriptors) != 4) {
                /* Unless the server is done, the calls must see that the zygote ended, and not that they were killed. */
                require(control->revents & POLLHUP, "receive an order");
                break;
            }
            if (fork_child(descriptors[0], descriptors[1], descriptors[2], descriptors[3], policy, zygote) == 0)
                return return_to_python(policy);
        }
    }
    for (int index = 0; index < child_count; index++) stop(children + index);
    reap(policy, 0);
    while (sweep(policy)) poll(NULL, 0, SWEEP_MS);
    _exit(0);
}

/* The first process of a call to the shell. It starts bash, and forks whenever `python` is typed there.
 *
 * It runs no Python itself, so it copies almost none of the zygote's pages, and is cheap to fork and to end.
 * Each request on the warm socket brings a connection from `python_shim.c`. It answers there with the pid of its
 * fork, and later with that fork's wait status. */

#include "zygote.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>

/* Above the limit on open files, so that no program can reuse or replace it. The policy ignores a close. */
enum { WARM_SOCKET = 1022 };
/* At once. Any further `python` starts cold. */
enum { MAX_FORKS = 128 };

static struct fork {
    pid_t pid;
    int connection, is_killed;
} forks[MAX_FORKS];
static int fork_count;

/* Returns the end that requests arrive at. */
static int open_warm_socket(void) {
    int pair[2];
    require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) == 0 && dup2(pair[1], WARM_SOCKET) >= 0,
            "open the warm socket");
    close(pair[1]);
    return pair[0];
}

/* `details` are as `executor.rs` writes them. */
static void adopt_workspace(void *details, int services) {
    const char *aliases = PyBytes_AsString(details), *end = aliases + PyBytes_Size(details);
    const char *pinned = aliases + strlen(aliases) + 1, *folders = pinned + strlen(pinned) + 1;
    if (*pinned) {
        /* The link /app points to this descriptor. */
        int folder = open(".", O_PATH);
        require(folder >= 0 && dup2(folder, atoi(pinned)) >= 0, "pin its folder");
        close(folder);
    }
    require(setenv("SANDBOX_ALIASES", aliases, 1) == 0, "take its aliases");
    if (services & (MOVES | MODES)) require(write(BROKER, folders, end - folders) == end - folders, "name its folders");
}

static pid_t start_bash(void *source) {
    char *command = PyBytes_AsString(source);
    errno = EINVAL;
    require((ssize_t)strlen(command) == PyBytes_Size(source), "run a command that holds a null byte");
    /* Python ignores these two, and a program would inherit that. */
    sigset_t restored;
    sigemptyset(&restored);
    sigaddset(&restored, SIGPIPE);
    sigaddset(&restored, SIGXFSZ);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &restored);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    pid_t bash;
    errno = posix_spawn(&bash, "/bin/bash", NULL, &attributes, (char *[]){"bash", "-c", "--", command, NULL}, environ);
    require(!errno, "start bash");
    /* The preloaded library has its copy by now. A fork has the variable only if its shim does. */
    unsetenv("SANDBOX_ALIASES");
    return bash;
}

static void tell(int connection, int number) { (void)!write(connection, &number, sizeof number); }

/* Ends the call when bash has ended. */
static void reap(pid_t bash) {
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (pid == bash) _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
        /* Any other pid is an orphan's. */
        for (struct fork *ended = forks; ended < forks + fork_count; ended++) {
            if (ended->pid != pid) continue;
            tell(ended->connection, status);
            close(ended->connection);
            *ended = forks[--fork_count];
            break;
        }
    }
}

/* Returns the connection in the fork, and otherwise -1. A shim that gets no fork starts a cold interpreter. */
static int answer(int requests) {
    char request;
    int descriptors[MAX_DESCRIPTORS], count = receive(requests, &request, 1, descriptors);
    pid_t pid = count == 1 && fork_count < MAX_FORKS ? fork() : -1;
    if (pid == 0) return descriptors[0];
    if (pid < 0) {
        while (count) close(descriptors[--count]);
        return -1;
    }
    tell(descriptors[0], pid);
    forks[fork_count++] = (struct fork){.pid = pid, .connection = descriptors[0]};
    return -1;
}

int lead_shell(int services) {
    int requests = open_warm_socket();
    adopt_workspace(enter_workspace(), services);
    void *source = enter_limits();
    close(CHANNEL);
    int child_ended = watch_children();
    pid_t bash = start_bash(source);
    for (;;) {
        struct pollfd watched[2 + MAX_FORKS], *request = watched, *ended = watched + 1, *shims = watched + 2;
        *request = (struct pollfd){requests, POLLIN, 0};
        *ended = (struct pollfd){child_ended, POLLIN, 0};
        for (int index = 0; index < fork_count; index++)
            shims[index] = (struct pollfd){forks[index].is_killed ? -1 : forks[index].connection, 0, 0};
        if (poll(watched, 2 + fork_count, -1) < 0) {
            require(errno == EINTR, "wait for bash");
            continue;
        }
        /* A fork ends with its shim. This comes first, as reaping reorders the forks. */
        for (int index = 0; index < fork_count; index++) {
            if (!shims[index].revents) continue;
            kill(forks[index].pid, SIGKILL);
            forks[index].is_killed = 1;
        }
        if (ended->revents) {
            char signals[256];
            (void)!read(child_ended, signals, sizeof signals);
            reap(bash);
        }
        int connection = request->revents ? answer(requests) : -1;
        if (connection >= 0) {
            signal(SIGCHLD, SIG_DFL);
            return connection;
        }
    }
}

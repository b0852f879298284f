/* A call's broker: a thread of the zygote, outside Landlock, that trusts nothing in a request.
 *
 * Each call has its own, started by its first packet, so a call that floods or stalls it holds up only itself.
 * It makes system calls directly, as the zygote may have the preloaded library. */

#include "zygote.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { PIDFD_SEND_SIGNAL = 424, STACK_BYTES = 128 << 10 };

/* What psutil needs to name a process and measure it. */
static const char *const PROCESS_FILES[] = {"stat", "statm", "status", "smaps_rollup", "cmdline", "comm"};

/* All that the thread learns of its call is kept here, in memory that no later child inherits. */
struct broker {
    int socket, services;
    pid_t leader;
    int leader_folder;
    atomic_int holders, is_working, is_dismissed;
    char folders[8 * PATH_MAX];
    struct request request;
    struct reply reply;
    _Alignas(struct dirent64) char entries[4096];
};

static long refuse(int error) { return errno = error, -1; }

/* A descriptor of this folder goes on meaning this process, whoever gets its pid next. */
static int open_process(pid_t pid) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d", pid);
    return DIRECT(SYS_openat, AT_FDCWD, path, O_RDONLY | O_DIRECTORY);
}

/* A call is its process group. The group's number can mean no other group until the leader has been reaped. */
static int is_member(const struct broker *broker, pid_t pid) {
    return pid > 0 && DIRECT(SYS_getpgid, pid) == broker->leader &&
           DIRECT(SYS_faccessat, broker->leader_folder, "stat", F_OK) == 0;
}

/* Opened before the check. If the pid was reused in between, the folder is a dead process's and is of no use. */
static int open_member(const struct broker *broker, pid_t pid, int if_gone, int if_foreign) {
    int folder = open_process(pid);
    if (folder >= 0 && is_member(broker, pid)) return folder;
    if (folder >= 0) close(folder);
    return refuse(pid > 0 && DIRECT(SYS_getpgid, pid) < 0 ? if_gone : if_foreign);
}

static long send_signal(struct broker *broker) {
    int folder = open_member(broker, broker->request.pid, ESRCH, EPERM);
    return folder < 0 ? -1 : closing(folder, DIRECT(PIDFD_SEND_SIGNAL, folder, broker->request.number));
}

static long read_process(struct broker *broker) {
    const char *name = NULL;
    for (size_t index = 0; index < sizeof PROCESS_FILES / sizeof *PROCESS_FILES; index++)
        if (!strcmp(broker->request.paths[0], PROCESS_FILES[index])) name = PROCESS_FILES[index];
    int folder = name ? open_member(broker, broker->request.pid, ENOENT, EACCES) : refuse(EACCES);
    int file = folder < 0 ? -1 : closing(folder, DIRECT(SYS_openat, folder, name, O_RDONLY));
    return file < 0 ? -1 : closing(file, read(file, broker->reply.bytes, sizeof broker->reply.bytes));
}

static long list_processes(struct broker *broker) {
    int folder = DIRECT(SYS_openat, AT_FDCWD, "/proc", O_RDONLY | O_DIRECTORY);
    if (folder < 0) return -1;
    size_t count = 0;
    for (long length; (length = DIRECT(SYS_getdents64, folder, broker->entries, sizeof broker->entries)) > 0;) {
        for (long offset = 0; offset < length && count < sizeof broker->reply.pids / sizeof(pid_t);) {
            struct dirent64 *entry = (struct dirent64 *)(broker->entries + offset);
            if (is_member(broker, atoi(entry->d_name))) broker->reply.pids[count++] = atoi(entry->d_name);
            offset += entry->d_reclen;
        }
    }
    return closing(folder, count * sizeof(pid_t));
}

/* Goes down one name at a time, through no link and never up. No folder can be moved out of the workspace. */
static int descend(int folder, char *path, char **name) {
    while (folder >= 0) {
        *name = strsep(&path, "/");
        if (!strcmp(*name, "..")) return closing(folder, refuse(EACCES));
        if (!path) break;
        folder = closing(folder, DIRECT(SYS_openat, folder, *name, O_PATH | O_DIRECTORY | O_NOFOLLOW));
    }
    return folder;
}

/* The folder that holds `path`, if that lies in one that the call may write. */
static int open_parent(const struct broker *broker, char *path, char **name, int if_outside) {
    for (const char *own = broker->folders; *own; own += strlen(own) + 1) {
        size_t length = strlen(own);
        if (strncmp(path, own, length) || (path[length] && path[length] != '/')) continue;
        int folder = DIRECT(SYS_openat, AT_FDCWD, own, O_PATH | O_DIRECTORY);
        *name = ".";
        return path[length] ? descend(folder, path + length + 1, name) : folder;
    }
    return refuse(if_outside);
}

static long move(struct broker *broker) {
    struct request *request = &broker->request;
    char *old_name, *new_name;
    int from = open_parent(broker, request->paths[0], &old_name, EXDEV);
    if (from < 0) return -1;
    int to = open_parent(broker, request->paths[1], &new_name, EXDEV);
    if (to < 0) return closing(from, -1);
    long call = request->action == RENAME ? SYS_renameat2 : SYS_linkat;
    int flags = request->action == RENAME ? request->number & (RENAME_NOREPLACE | RENAME_EXCHANGE) : 0;
    return closing(from, closing(to, DIRECT(call, from, old_name, to, new_name, flags)));
}

static long change_file(struct broker *broker) {
    struct request *request = &broker->request;
    char *name;
    int folder = open_parent(broker, request->paths[0], &name, EPERM);
    int file = folder < 0 ? -1 : closing(folder, DIRECT(SYS_openat, folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK));
    if (file < 0) return -1;
    if (request->action == SET_MODE) return closing(file, DIRECT(SYS_fchmod, file, request->number));
    return closing(file, DIRECT(SYS_utimensat, file, NULL, request->times));
}

static long perform(struct broker *broker) {
    broker->request.paths[0][PATH_MAX - 1] = broker->request.paths[1][PATH_MAX - 1] = '\0';
    switch (broker->request.action) {
    case LIST_PROCESSES: return broker->services & PROCESSES ? list_processes(broker) : refuse(EACCES);
    case READ_PROCESS: return broker->services & PROCESSES ? read_process(broker) : refuse(EACCES);
    case SEND_SIGNAL: return broker->services & SIGNALS ? send_signal(broker) : refuse(EPERM);
    case RENAME:
    case LINK: return broker->services & MOVES ? move(broker) : refuse(EXDEV);
    case SET_MODE:
    case SET_TIMES: return broker->services & MODES ? change_file(broker) : refuse(EPERM);
    }
    return refuse(EINVAL);
}

static void release(struct broker *broker) {
    if (--broker->holders == 0) munmap(broker, sizeof *broker);
}

static void *serve_call(void *given) {
    struct broker *broker = given;
    /* The call's work is done at the call's priority. This sets only the thread's. */
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, broker->leader));
    if (broker->services & (MOVES | MODES)) recv(broker->socket, broker->folders, sizeof broker->folders - 2, 0);
    while (recv(broker->socket, &broker->request, sizeof broker->request, 0) > 0) {
        broker->is_working = 1;
        long result = broker->is_dismissed ? refuse(EPERM) : perform(broker);
        broker->is_working = 0;
        broker->reply.tag = broker->request.tag;
        broker->reply.result = result < 0 ? -errno : result;
        size_t length = offsetof(struct reply, bytes) + (result < 0 ? 0 : result);
        if (send(broker->socket, &broker->reply, length, MSG_NOSIGNAL) < 0) break;
    }
    close(broker->socket);
    close(broker->leader_folder);
    release(broker);
    return NULL;
}

static int start_thread(struct broker *broker) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    int error = pthread_create(&(pthread_t){0}, &attributes, serve_call, broker);
    pthread_attr_destroy(&attributes);
    return !error;
}

struct broker *start_broker(int socket, pid_t leader, int services) {
    struct broker *broker = mmap(NULL, sizeof *broker, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (broker == MAP_FAILED) return NULL;
    broker->socket = socket;
    broker->services = services;
    broker->leader = leader;
    broker->leader_folder = open_process(leader);
    broker->holders = 2;
    /* Without the leader's folder no process counts as a member, which is right only if the host hides it. */
    int is_short = broker->leader_folder < 0 && (errno == EMFILE || errno == ENFILE || errno == ENOMEM);
    if (!is_short && madvise(broker, sizeof *broker, MADV_DONTFORK) == 0 && start_thread(broker)) return broker;
    close(broker->leader_folder);
    munmap(broker, sizeof *broker);
    return NULL;
}

int dismiss_broker(struct broker *broker) {
    broker->is_dismissed = 1;
    if (broker->is_working) return 0;
    release(broker);
    return 1;
}

/* What `zygote.c`, `child.c`, `shell.c` and `broker.c` share. */

#include "broker.h"

#include <linux/filter.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

/* A child's channel takes the place of the zygote's control socket. */
enum { CONTROL = 3, CHANNEL = 3, MAX_DESCRIPTORS = 4 };

/* `zygote.py` fills it in. */
struct policy {
    /* 0 for no limit. */
    rlim_t cpu_s;
    size_t filter_count;
    const struct sock_fprog *filters;
    size_t limit_count;
    const struct { rlim_t resource, value; } *limits;
    /* Those of `enum service` that a call gets. With none, it has no broker. */
    int services;
    int starts_programs;
};

/* From CPython's stable ABI, so that one build serves every version and needs no header. */
void PyOS_BeforeFork(void);
void PyOS_AfterFork_Child(void);
void *PyBytes_FromStringAndSize(const char *bytes, ssize_t length);
char *PyBytes_AsString(void *bytes);
ssize_t PyBytes_Size(void *bytes);

INTERNAL void become_child(int channel, int output, int lag, int broker, const struct policy *, pid_t zygote);
/* A child's two further steps. Each returns Python's bytes: the job's details, and then its source. */
void *enter_workspace(void);
void *enter_limits(void);
/* Returns only in a fork that is to be a warm `python`, with the connection to its shim. */
INTERNAL int lead_shell(int services);
/* Returns a pipe that gets a byte whenever a child of this process ends. */
INTERNAL int watch_children(void);

/* The leader must not have been reaped. On success the broker owns the socket. */
INTERNAL struct broker *start_broker(int socket, pid_t leader, int services);
/* Whether the broker will do nothing more for its call. If so it is gone, and otherwise ask again. */
INTERNAL int dismiss_broker(struct broker *);

/* Nothing goes on after a step that failed, least of all one of confinement. */
static inline void require(int is_done, const char *step) {
    if (is_done) return;
    dprintf(STDERR_FILENO, "cannot %s: %s\n", step, strerror(errno));
    _exit(1);
}

/* Reads `length` bytes. Returns how many descriptors came with them: 0 at the end, or if any were lost. */
static inline int receive(int socket, void *bytes, size_t length, int descriptors[MAX_DESCRIPTORS]) {
    union { struct cmsghdr header; char space[CMSG_SPACE(MAX_DESCRIPTORS * sizeof(int))]; } control;
    struct msghdr message = {.msg_iov = &(struct iovec){bytes, length}, .msg_iovlen = 1, .msg_control = &control,
                             .msg_controllen = CMSG_LEN(MAX_DESCRIPTORS * sizeof(int))};
    errno = ENOMSG;
    if (recvmsg(socket, &message, 0) != (ssize_t)length) return 0;
    if (message.msg_flags & MSG_CTRUNC) return errno = EMFILE, 0;
    if (!message.msg_controllen) return 0;
    size_t size = control.header.cmsg_len - CMSG_LEN(0);
    memcpy(descriptors, CMSG_DATA(&control.header), size);
    return size / sizeof(int);
}

/* `python` in the shell. It asks the call's warm interpreter to fork, and stands in for that child.
 * `shell.c` is the other end. Where there is no warm interpreter, or that declines, it becomes a cold one. */

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WARM_SOCKET = 1022, PASSED_BELOW = 100 };
/* What the child says once it has read the request. No wait status is negative. */
enum { ACCEPTED = -1, DECLINED = -2 };
static const int FORWARDED[] = {SIGHUP, SIGINT, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGTERM};
static pid_t child;
static volatile sig_atomic_t last_signal;

static void forward(int signal_number) { kill(child, last_signal = signal_number); }

static void handle_signals(void (*handler)(int)) {
    for (size_t index = 0; index < sizeof FORWARDED / sizeof *FORWARDED; index++)
        if (signal(FORWARDED[index], handler) == SIG_IGN) signal(FORWARDED[index], SIG_IGN);
}

static int start_cold(char **arguments) {
    char self[PATH_MAX] = "", python[PATH_MAX + 32];
    if (readlink("/proc/self/exe", self, sizeof self - 1) > 0) {
        for (int up = 0; up < 2; up++) *strrchr(self, '/') = '\0';
        snprintf(python, sizeof python, "%s/venv/bin/python", self);
        arguments[0] = python;
        execv(python, arguments);
    }
    perror("python");
    return 126;
}

static int send_with(int socket, const int *descriptors, int count) {
    union { struct cmsghdr header; char space[CMSG_SPACE((PASSED_BELOW + 1) * sizeof(int))]; } control = {
        .header = {.cmsg_len = CMSG_LEN(count * sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), descriptors, count * sizeof(int));
    struct iovec byte = {"P", 1};
    struct msghdr message = {.msg_iov = &byte, .msg_iovlen = 1, .msg_control = &control,
                             .msg_controllen = CMSG_SPACE(count * sizeof(int))};
    return sendmsg(socket, &message, MSG_NOSIGNAL) == 1;
}

static int receive(int socket, int *number) { return recv(socket, number, sizeof *number, MSG_WAITALL) == sizeof *number; }

/* The descriptors, the last being the working folder; then texts that each end in a zero byte. */
static int send_request(int connection, const int *descriptors, int count, char **arguments, int argument_count) {
    FILE *request = send_with(connection, descriptors, count) ? fdopen(dup(connection), "w") : NULL;
    if (!request) return 0;
    mode_t mask = umask(0);
    umask(mask);
    fprintf(request, "%d %d %d", mask, getpgrp(), argument_count - 1);
    for (int index = 0; index < count - 1; index++) fprintf(request, " %d", descriptors[index]);
    fputc('\0', request);
    while (*++arguments) fprintf(request, "%s%c", *arguments, '\0');
    for (char **variable = environ; *variable; variable++) fprintf(request, "%s%c", *variable, '\0');
    return !fclose(request) && !shutdown(connection, SHUT_WR);
}

int main(int argument_count, char **arguments) {
    int descriptors[PASSED_BELOW + 1], count = 0, pair[2], status;
    /* Only a Harbor task has this variable, and the stand-in. A real environment would lack every package. */
    if (argument_count > 2 && !strcmp(arguments[1], "-m") && !strcmp(arguments[2], "venv") && getenv("SANDBOX_APT"))
        execvp("virtualenv", arguments + 2);
    for (int descriptor = 0; descriptor < PASSED_BELOW; descriptor++)
        if (fcntl(descriptor, F_GETFD) == 0) descriptors[count++] = descriptor;
    int folder = descriptors[count++] = open(".", O_PATH | O_CLOEXEC);
    if (folder < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair)) return start_cold(arguments);
    int is_sent = send_with(WARM_SOCKET, &pair[1], 1);
    close(pair[1]);
    if (!is_sent || !receive(pair[0], &child)) return start_cold(arguments);

    handle_signals(forward);
    if (!send_request(pair[0], descriptors, count, arguments, argument_count)) return perror("python"), 126;
    if (!receive(pair[0], &status)) return 126;
    if (status == DECLINED) {
        handle_signals(SIG_DFL);
        if (last_signal) raise(last_signal);
        return start_cold(arguments);
    }
    /* The other end of a pipe must see the child close it. */
    while (count) close(descriptors[--count]);

    if (status == ACCEPTED && !receive(pair[0], &status)) return 126;
    if (WIFEXITED(status)) return WEXITSTATUS(status);
    signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}

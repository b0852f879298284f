/* Loaded into every program of the shell, so that what people usually type works there.
 * It is a convenience and never a boundary: a program without it is just as confined. */

#define _GNU_SOURCE
#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <semaphore.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NEXT(type, name) ({ static void *next; (type)(next ? next : (next = dlsym(RTLD_NEXT, #name))); })
#define ORIGINAL(name) NEXT(__typeof__(&name), name)

/* Aliases: /app, /tmp and /dev/shm stand for the episode's own folders. */

/* Lines, in pairs of an alias and a real path. The first that matches wins. */
static const char *aliases(void) {
    static char kept[4 * PATH_MAX];
    const char *given = kept[0] ? NULL : getenv("SANDBOX_ALIASES");
    /* Copied, as a program may clear its environment. */
    if (given && strlen(given) < sizeof kept) strcpy(kept, given);
    return kept;
}

static const char *translate(const char *path, char *buffer, int is_to_alias) {
    if (!path || path[0] != '/') return path;
    const char *alias = aliases(), *real, *end;
    for (; (real = strchr(alias, '\n')) && (end = strchr(++real, '\n')); alias = end + 1) {
        int alias_length = real - 1 - alias, real_length = end - real;
        const char *from = is_to_alias ? real : alias, *to = is_to_alias ? alias : real;
        int from_length = is_to_alias ? real_length : alias_length;
        int to_length = is_to_alias ? alias_length : real_length;
        if (is_to_alias && from_length == to_length && !strncmp(from, to, to_length)) continue;
        if (strncmp(path, from, from_length) || (path[from_length] && path[from_length] != '/')) continue;
        return snprintf(buffer, PATH_MAX, "%.*s%s", to_length, to, path + from_length) < PATH_MAX ? buffer : path;
    }
    return path;
}

#define REAL(path) translate((const char *)(path), alloca(PATH_MAX), 0)

/* In place. Only an alias that is no longer than the real path is sure to fit. */
static char *as_alias(char *path) {
    const char *shown = translate(path, alloca(PATH_MAX), 1);
    return shown != path && strlen(shown) <= strlen(path) ? strcpy(path, shown) : path;
}

/* On x86-64 these all take their arguments in the same six registers, so one shape of wrapper serves.
 * `paths` has a bit for each argument that is a path. */
typedef long (*Call)(long, long, long, long, long, long);
#define ARGUMENT(value, is_path) ((is_path) ? (long)REAL(value) : (value))
#define WRAP(name, paths)                                                                         \
    long wrap_##name(long, long, long, long, long, long) __asm__(#name);                          \
    long wrap_##name(long a, long b, long c, long d, long e, long f) {                            \
        return NEXT(Call, name)(ARGUMENT(a, (paths) & 1), ARGUMENT(b, (paths) & 2),               \
                                ARGUMENT(c, (paths) & 4), ARGUMENT(d, (paths) & 8), e, f);        \
    }
enum { FIRST = 1, SECOND = 2, THIRD = 4, FOURTH = 8 };

WRAP(open, FIRST) WRAP(open64, FIRST) WRAP(__open_2, FIRST) WRAP(__open64_2, FIRST)
WRAP(openat, SECOND) WRAP(openat64, SECOND) WRAP(__openat_2, SECOND) WRAP(__openat64_2, SECOND)
WRAP(creat, FIRST) WRAP(creat64, FIRST) WRAP(opendir, FIRST) WRAP(chdir, FIRST)
WRAP(fopen, FIRST) WRAP(fopen64, FIRST) WRAP(freopen, FIRST) WRAP(freopen64, FIRST)
WRAP(stat, FIRST) WRAP(stat64, FIRST) WRAP(lstat, FIRST) WRAP(lstat64, FIRST)
WRAP(fstatat, SECOND) WRAP(fstatat64, SECOND) WRAP(statx, SECOND)
WRAP(statfs, FIRST) WRAP(statfs64, FIRST) WRAP(statvfs, FIRST) WRAP(statvfs64, FIRST) WRAP(pathconf, FIRST)
WRAP(access, FIRST) WRAP(eaccess, FIRST) WRAP(euidaccess, FIRST) WRAP(faccessat, SECOND)
WRAP(mkdir, FIRST) WRAP(mkdirat, SECOND) WRAP(mkfifo, FIRST) WRAP(mkfifoat, SECOND)
WRAP(rmdir, FIRST) WRAP(unlink, FIRST) WRAP(unlinkat, SECOND) WRAP(remove, FIRST)
WRAP(rename, FIRST | SECOND) WRAP(renameat, SECOND | FOURTH) WRAP(renameat2, SECOND | FOURTH)
WRAP(link, FIRST | SECOND) WRAP(linkat, SECOND | FOURTH)
WRAP(symlink, FIRST | SECOND) WRAP(symlinkat, FIRST | THIRD)
WRAP(execve, FIRST) WRAP(execv, FIRST) WRAP(execvp, FIRST) WRAP(execvpe, FIRST)
WRAP(posix_spawn, SECOND) WRAP(posix_spawnp, SECOND)

/* These fill in their argument's last part, which must reach the caller. */
#define WRAP_TEMPLATE(name, returns_template)                                                     \
    long wrap_##name(char *, long, long) __asm__(#name);                                          \
    long wrap_##name(char *template, long b, long c) {                                            \
        const char *real = REAL(template);                                                        \
        long result = NEXT(Call, name)((long)real, b, c, 0, 0, 0);                                \
        if (real != template) strcpy(strrchr(template, '/'), strrchr(real, '/'));                 \
        return returns_template && result ? (long)template : result;                              \
    }

WRAP_TEMPLATE(mkstemp, 0) WRAP_TEMPLATE(mkstemp64, 0) WRAP_TEMPLATE(mkostemp, 0) WRAP_TEMPLATE(mkostemp64, 0)
WRAP_TEMPLATE(mkstemps, 0) WRAP_TEMPLATE(mkostemps, 0) WRAP_TEMPLATE(mkdtemp, 1)

char *getcwd(char *buffer, size_t size) { return as_alias(ORIGINAL(getcwd)(buffer, size)); }
char *__getcwd_chk(char *buffer, size_t size) { return getcwd(buffer, size); }

char *realpath(const char *path, char *buffer) { return as_alias(ORIGINAL(realpath)(REAL(path), buffer)); }
char *__realpath_chk(const char *path, char *buffer) { return realpath(path, buffer); }

ssize_t readlinkat(int folder, const char *path, char *buffer, size_t size) {
    char target[PATH_MAX] = "";
    if (syscall(SYS_readlinkat, folder, REAL(path), target, sizeof target - 1) < 0) return -1;
    size_t length = strnlen(as_alias(target), size);
    memcpy(buffer, target, length);
    return length;
}

ssize_t readlink(const char *path, char *buffer, size_t size) { return readlinkat(AT_FDCWD, path, buffer, size); }

/* Modes and times. Landlock does not guard them, so the policy refuses the calls that take a path.
 * Opening the file first brings Landlock back in. */

static int closing(int descriptor, int result) {
    int error = errno;
    close(descriptor);
    errno = error;
    return result;
}

/* Where even fchmod is refused, a copy that is created with the mode takes the file's place. */
static int replace_with_mode(int descriptor, mode_t mode) {
    struct stat status;
    if (fstat(descriptor, &status)) return -1;
    if (!S_ISREG(status.st_mode) || (status.st_mode & 07777) == mode) return 0;
    char link[32], path[PATH_MAX] = "", copy_path[PATH_MAX + 8];
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    int original = readlink(link, path, sizeof path - 1) < 0 ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    if (original < 0) return -1;
    snprintf(copy_path, sizeof copy_path, "%s.chmod~", path);
    mode_t mask = umask(0);
    int copy = open(copy_path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    umask(mask);
    if (copy < 0) return closing(original, -1);
    ssize_t count;
    while ((count = sendfile(copy, original, NULL, 1 << 20)) > 0) continue;
    close(original);
    if (count < 0 || rename(copy_path, path)) return unlink(copy_path), closing(copy, -1);
    lseek(copy, lseek(descriptor, 0, SEEK_CUR), SEEK_SET);
    fcntl(copy, F_SETFL, fcntl(descriptor, F_GETFL));
    int flags = fcntl(descriptor, F_GETFD) & FD_CLOEXEC ? O_CLOEXEC : 0;
    return closing(copy, dup3(copy, descriptor, flags) < 0 ? -1 : 0);
}

int fchmod(int descriptor, mode_t mode) {
    /* A file that its owner cannot open could never be changed back. */
    mode = (mode & 07777) | S_IRUSR;
    int result = syscall(SYS_fchmod, descriptor, mode);
    return result && errno == EPERM ? replace_with_mode(descriptor, mode) : result;
}

static int open_to_change(int folder, const char *path, int flags) {
    int link_flag = flags & AT_SYMLINK_NOFOLLOW ? O_NOFOLLOW : 0;
    return openat(folder, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | link_flag);
}

int fchmodat(int folder, const char *path, mode_t mode, int flags) {
    int descriptor = open_to_change(folder, path, flags);
    if (descriptor < 0 && errno == ELOOP) errno = ENOTSUP;
    return descriptor < 0 ? -1 : closing(descriptor, fchmod(descriptor, mode));
}

int chmod(const char *path, mode_t mode) { return fchmodat(AT_FDCWD, path, mode, 0); }
int lchmod(const char *path, mode_t mode) { return fchmodat(AT_FDCWD, path, mode, AT_SYMLINK_NOFOLLOW); }

int futimens(int descriptor, const struct timespec times[2]) {
    return syscall(SYS_utimensat, descriptor, NULL, times, 0) && errno != EPERM ? -1 : 0;
}

int utimensat(int folder, const char *path, const struct timespec times[2], int flags) {
    int descriptor = open_to_change(folder, path, flags);
    /* A link's own times cannot be set through a descriptor, and nothing depends on them. */
    if (descriptor < 0) return errno == ELOOP ? 0 : -1;
    return closing(descriptor, futimens(descriptor, times));
}

/* Semaphores and shared memory, for `multiprocessing`. The C library's own would miss the alias. */

#define SHARED(prefix, name) ({ char *path = alloca(PATH_MAX); \
    snprintf(path, PATH_MAX, "/dev/shm/%s%s", prefix, name + (name[0] == '/')); path; })

int shm_open(const char *name, int flags, mode_t mode) { return open(SHARED("", name), flags | O_CLOEXEC, mode); }
int shm_unlink(const char *name) { return unlink(SHARED("", name)); }
int sem_unlink(const char *name) { return unlink(SHARED("sem.", name)); }
int sem_close(sem_t *semaphore) { return munmap(semaphore, sizeof *semaphore); }

sem_t *sem_open(const char *name, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    unsigned value = flags & O_CREAT ? va_arg(rest, unsigned) : 0;
    va_end(rest);
    int descriptor = open(SHARED("sem.", name), O_RDWR | O_CLOEXEC | (flags & (O_CREAT | O_EXCL)), mode);
    if (descriptor < 0) return SEM_FAILED;
    int is_new = lseek(descriptor, 0, SEEK_END) == 0;
    if (is_new && ftruncate(descriptor, sizeof(sem_t))) return closing(descriptor, 0), SEM_FAILED;
    sem_t *semaphore = mmap(NULL, sizeof *semaphore, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    closing(descriptor, 0);
    if (semaphore == MAP_FAILED) return SEM_FAILED;
    if (is_new) sem_init(semaphore, 1, value);
    return semaphore;
}

/* On a large host, a pool with a worker for each core would exceed the limit on processes. */
long sysconf(int name) {
    return name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF ? 2 : ORIGINAL(sysconf)(name);
}

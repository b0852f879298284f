/* /app, /tmp and /dev/shm stand for the episode's own folders. In a Harbor task nearly every path does. */

#include "preload.h"

#include <dirent.h>
#include <glob.h>

const char *aliases(void) {
    static char kept[4 * PATH_MAX];
    const char *given = kept[0] ? NULL : getenv("SANDBOX_ALIASES");
    /* Copied, as a program may clear its environment. */
    if (given && strlen(given) < sizeof kept) strcpy(kept, given);
    return kept;
}

const char *translate(const char *path, char *buffer, int is_to_alias) {
    if (!path || path[0] != '/') return path;
    const char *alias = aliases(), *real, *end;
    for (; (real = strchr(alias, '\n')) && (end = strchr(++real, '\n')); alias = end + 1) {
        int alias_length = real - 1 - alias, real_length = end - real;
        const char *from = is_to_alias ? real : alias, *to = is_to_alias ? alias : real;
        int from_length = is_to_alias ? real_length : alias_length;
        int to_length = is_to_alias ? alias_length : real_length;
        if (is_to_alias && from_length == to_length && !strncmp(from, to, to_length)) continue;
        if (strncmp(path, from, from_length) || (path[from_length] && path[from_length] != '/')) continue;
        if (!to_length && !path[from_length]) return strcpy(buffer, "/");
        return snprintf(buffer, PATH_MAX, "%.*s%s", to_length, to, path + from_length) < PATH_MAX ? buffer : path;
    }
    return path;
}

/* In place. Only an alias that is no longer than the real path is sure to fit. */
static char *as_alias(char *path) {
    const char *shown = translate(path, alloca(PATH_MAX), 1);
    return shown != path && strlen(shown) <= strlen(path) ? strcpy(path, shown) : path;
}

/* On x86-64 and aarch64 these all take their arguments in the same six registers, so one shape of wrapper serves.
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

WRAP(chdir, FIRST) WRAP(freopen, FIRST) WRAP(freopen64, FIRST)
WRAP(scandir, FIRST) WRAP(scandir64, FIRST)
WRAP(stat, FIRST) WRAP(stat64, FIRST) WRAP(lstat, FIRST) WRAP(lstat64, FIRST)
WRAP(fstatat, SECOND) WRAP(fstatat64, SECOND) WRAP(statx, SECOND)
WRAP(statfs, FIRST) WRAP(statfs64, FIRST) WRAP(statvfs, FIRST) WRAP(statvfs64, FIRST) WRAP(pathconf, FIRST)
WRAP(posix_spawn_file_actions_addopen, THIRD) WRAP(posix_spawn_file_actions_addchdir_np, SECOND)
/* What `stat` is in a program that was built for a C library older than 2.33, such as node. */
WRAP(__xstat, SECOND) WRAP(__xstat64, SECOND) WRAP(__lxstat, SECOND) WRAP(__lxstat64, SECOND)
WRAP(__fxstatat, THIRD) WRAP(__fxstatat64, THIRD)

/* For a call that a mode can refuse. Its last path is the one that it changes, from the folder just before it. */
#define CHANGE(name, paths, is_at)                                                                \
    AS_ROOT(is_at ? (paths) & 4 ? b : a : AT_FDCWD, (paths) & 4 ? c : (paths) & 2 ? b : a,        \
            (int)NEXT(Call, name)(ARGUMENT(a, (paths) & 1), ARGUMENT(b, (paths) & 2),             \
                                  ARGUMENT(c, (paths) & 4), d, 0, 0), -1)
#define WRAP_CHANGE(name, paths, is_at)                                                           \
    int wrap_##name(long, long, long, long) __asm__(#name);                                       \
    int wrap_##name(long a, long b, long c, long d) { return CHANGE(name, paths, is_at); }
enum { PLAIN, AT };

WRAP_CHANGE(creat, FIRST, PLAIN) WRAP_CHANGE(creat64, FIRST, PLAIN) WRAP_CHANGE(remove, FIRST, PLAIN)
WRAP_CHANGE(access, FIRST, PLAIN) WRAP_CHANGE(faccessat, SECOND, AT)
WRAP_CHANGE(eaccess, FIRST, PLAIN) WRAP_CHANGE(euidaccess, FIRST, PLAIN)
WRAP_CHANGE(mkdir, FIRST, PLAIN) WRAP_CHANGE(mkdirat, SECOND, AT) WRAP_CHANGE(rmdir, FIRST, PLAIN)
WRAP_CHANGE(mkfifo, FIRST, PLAIN) WRAP_CHANGE(mkfifoat, SECOND, AT)
WRAP_CHANGE(unlink, FIRST, PLAIN) WRAP_CHANGE(unlinkat, SECOND, AT)
WRAP_CHANGE(symlink, FIRST | SECOND, PLAIN) WRAP_CHANGE(symlinkat, FIRST | THIRD, AT)

#define WRAP_OPEN(name, paths)                                                                    \
    int wrap_##name(long, long, long, long) __asm__(#name);                                       \
    int wrap_##name(long a, long b, long c, long d) {                                             \
        int file = CHANGE(name, paths, (paths) & 2);                                              \
        if (file >= 0 || (((paths) & 1 ? b : c) & O_ACCMODE) != O_RDONLY) return file;            \
        return open_in_proc((const char *)((paths) & 1 ? a : b));                                 \
    }

WRAP_OPEN(open, FIRST) WRAP_OPEN(open64, FIRST) WRAP_OPEN(__open_2, FIRST) WRAP_OPEN(__open64_2, FIRST)
WRAP_OPEN(openat, SECOND) WRAP_OPEN(openat64, SECOND) WRAP_OPEN(__openat_2, SECOND) WRAP_OPEN(__openat64_2, SECOND)

FILE *fopen(const char *path, const char *mode) {
    FILE *file = AS_ROOT(AT_FDCWD, path, ORIGINAL(fopen)(REAL(path), mode), NULL);
    int copy = file || mode[0] != 'r' || strchr(mode, '+') ? -1 : open_in_proc(path);
    return copy < 0 ? file : fdopen(copy, mode);
}

FILE *fopen64(const char *path, const char *mode) { return fopen(path, mode); }

/* These fill in their argument's last part, which must reach the caller. */
#define FILL_IN(name, returns_template) ({                                                        \
    long returned = NEXT(Call, name)((long)strcpy(filled, real), b, c, 0, 0, 0);                  \
    returns_template ? returned : (int)returned; })
#define WRAP_TEMPLATE(name, returns_template)                                                     \
    long wrap_##name(char *, long, long) __asm__(#name);                                          \
    long wrap_##name(char *template, long b, long c) {                                            \
        const char *real = REAL(template);                                                        \
        char *filled = alloca(strlen(real) + 1);                                                  \
        long result = AS_ROOT(AT_FDCWD, template, FILL_IN(name, returns_template), returns_template ? 0 : -1); \
        strcpy(strrchr(template, '/') ?: template, strrchr(filled, '/') ?: filled);               \
        return returns_template && result ? (long)template : result;                              \
    }

WRAP_TEMPLATE(mkstemp, 0) WRAP_TEMPLATE(mkstemp64, 0) WRAP_TEMPLATE(mkostemp, 0) WRAP_TEMPLATE(mkostemp64, 0)
WRAP_TEMPLATE(mkstemps, 0) WRAP_TEMPLATE(mkostemps, 0) WRAP_TEMPLATE(mkdtemp, 1)

/* The C library's own would miss the aliases. */

int glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found) {
    if (!(flags & GLOB_ALTDIRFUNC)) {
        found->gl_opendir = (void *)opendir, found->gl_readdir = (void *)readdir, found->gl_closedir = (void *)closedir;
        found->gl_stat = (void *)wrap_stat, found->gl_lstat = (void *)wrap_lstat;
    }
    return ORIGINAL(glob)(pattern, flags | GLOB_ALTDIRFUNC, on_error, found);
}

int glob64(const char *pattern, int flags, int (*on_error)(const char *, int), glob64_t *found) {
    return glob(pattern, flags, on_error, (glob_t *)found);
}

FILE *tmpfile(void) {
    char path[] = "/tmp/tmpfXXXXXX";
    int file = wrap_mkstemp(path, 0, 0);
    return file < 0 || wrap_unlink((long)path, 0, 0, 0) ? NULL : fdopen(file, "w+");
}

FILE *tmpfile64(void) { return tmpfile(); }

char *getcwd(char *buffer, size_t size) { return as_alias(ORIGINAL(getcwd)(buffer, size)); }
char *__getcwd_chk(char *buffer, size_t size) { return getcwd(buffer, size); }

char *realpath(const char *path, char *buffer) { return as_alias(ORIGINAL(realpath)(REAL(path), buffer)); }
char *canonicalize_file_name(const char *path) { return realpath(path, NULL); }
char *__realpath_chk(const char *path, char *buffer) { return realpath(path, buffer); }

ssize_t readlinkat(int folder, const char *path, char *buffer, size_t size) {
    char target[PATH_MAX] = "";
    if (DIRECT(SYS_readlinkat, folder, REAL(path), target, sizeof target - 1) < 0) return -1;
    size_t length = strnlen(as_alias(target), size);
    memcpy(buffer, target, length);
    return length;
}

ssize_t readlink(const char *path, char *buffer, size_t size) { return readlinkat(AT_FDCWD, path, buffer, size); }

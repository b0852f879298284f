/* Starting a program. The kernel, the loader and the C library's own search know no alias, so in a workspace that is a
 * whole file system their paths are translated here: on PATH, after `#!` and in the loader's variables. */

#include "preload.h"

#include <spawn.h>
#include <stdarg.h>

enum { FIRST_LINE_BYTES = 256 };

/* A program that is given an environment of its own must still see the same files and packages. */
static const char *const PASSED_ON[] = {"SANDBOX_AS_ROOT=", "SANDBOX_PACKAGES=", "SANDBOX_DECLARED="};
enum { PASSED_ON_COUNT = sizeof PASSED_ON / sizeof *PASSED_ON };

static const char *own_path = "";

__attribute__((constructor)) static void remember_start(void) {
    Dl_info library;
    if (dladdr(remember_start, &library)) own_path = library.dli_fname;
    aliases();
}

/* How to start it. Without `pid`, it replaces this process. */
struct manner {
    int searches;
    pid_t *pid;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
};

static int start_real(const char *path, char *const arguments[], char *const variables[], struct manner how) {
    if (!how.pid) return (how.searches ? ORIGINAL(execvpe) : ORIGINAL(execve))(path, arguments, variables);
    return (how.searches ? ORIGINAL(posix_spawnp) : ORIGINAL(posix_spawn))(how.pid, path, how.actions, how.attributes,
                                                                           arguments, variables);
}

static int count_of(char *const list[]) {
    int count = 0;
    while (list && list[count]) count++;
    return count;
}

static char *find_variable(char *const variables[], const char *start) {
    for (; variables && *variables; variables++)
        if (!strncmp(*variables, start, strlen(start))) return *variables;
    return NULL;
}

static int is_program(const char *path) {
    struct stat status;
    return !stat(path, &status) && S_ISREG(status.st_mode) && !DIRECT(SYS_faccessat, AT_FDCWD, REAL(path), X_OK);
}

static const char *search(const char *name, char found[PATH_MAX]) {
    char *folders = strdupa(getenv("PATH") ?: "/usr/local/bin:/usr/bin:/bin");
    for (char *folder; (folder = strsep(&folders, ":"));)
        if (snprintf(found, PATH_MAX, "%s/%s", *folder ? folder : ".", name) < PATH_MAX && is_program(found)) return found;
    return name;
}

/* The variable that begins with `start`, with each path in its list made real and then `last`, unless it has that. */
static char *with_real_paths(char *const variables[], const char *start, const char *last, char *made, size_t size) {
    char *given = find_variable(variables, start), *paths = given ? strdupa(given + strlen(start)) : NULL;
    char real[PATH_MAX];
    size_t length = snprintf(made, size, "%s", start);
    for (char *path; length < size && (path = strsep(&paths, ":"));)
        length += snprintf(made + length, size - length, "%s%s", translate(path, real, 0), paths ? ":" : "");
    if (length < size && last && !strstr(made, last))
        length += snprintf(made + length, size - length, "%s%s", given ? ":" : "", last);
    return length < size && (given || last) ? made : given;
}

static int start_with_aliases(const char *path, char *const arguments[], char *const variables[], struct manner how) {
    char preloads[PATH_MAX], libraries[2 * PATH_MAX], *table = alloca(strlen(aliases()) + sizeof "SANDBOX_ALIASES=");
    strcat(strcpy(table, "SANDBOX_ALIASES="), aliases());
    int count = count_of(variables), length = 0;
    char *passed[count + PASSED_ON_COUNT + 4];
    for (int index = 0; index < count; index++) {
        char *one[] = {variables[index], NULL};
        if (!find_variable(one, "LD_PRELOAD=") && !find_variable(one, "LD_LIBRARY_PATH=") &&
            !find_variable(one, "SANDBOX_ALIASES="))
            passed[length++] = *one;
    }
    for (int index = 0; index < PASSED_ON_COUNT; index++)
        if (!find_variable(variables, PASSED_ON[index]) && (passed[length] = find_variable(environ, PASSED_ON[index])))
            length++;
    passed[length++] = table;
    passed[length++] = with_real_paths(variables, "LD_PRELOAD=", own_path, preloads, sizeof preloads);
    passed[length++] = with_real_paths(variables, "LD_LIBRARY_PATH=", NULL, libraries, sizeof libraries);
    passed[length] = NULL;
    return start_real(REAL(path), arguments, passed, how);
}

/* Splits a script's first line as the kernel does. Returns its interpreter, or NULL if `path` is no script. */
static char *read_interpreter(const char *path, char line[FIRST_LINE_BYTES], char **option) {
    int file = is_program(path) ? DIRECT(SYS_openat, AT_FDCWD, REAL(path), O_RDONLY | O_CLOEXEC) : -1;
    long length = file < 0 ? -1 : closing(file, DIRECT(SYS_read, file, line, FIRST_LINE_BYTES - 1));
    if (length < 3 || strncmp(line, "#!", 2)) return NULL;
    line[length] = '\0';
    for (char *end = strchrnul(line, '\n'); *end = '\0', strchr(" \t", *--end);) {}
    *option = line + 2 + strspn(line + 2, " \t");
    char *interpreter = strsep(option, " \t");
    if (*option) *option += strspn(*option, " \t");
    return *interpreter ? interpreter : NULL;
}

static int start(const char *path, char *const arguments[], char *const variables[], struct manner how) {
    if (!path || !has_own_root()) return start_real(REAL(path), arguments, variables, how);
    char found[PATH_MAX], line[FIRST_LINE_BYTES], *option;
    if (how.searches && !strchr(path, '/')) path = search(path, found);
    /* A new process may change its folder first, so there a relative path means nothing yet. */
    int is_known = path[0] == '/' || (!how.pid && (strchr(path, '/') || !how.searches));
    char *interpreter = is_known ? read_interpreter(path, line, &option) : NULL;
    if (!interpreter) return start_with_aliases(path, arguments, variables, how);

    int count = count_of(arguments), length = 0;
    char *longer[count + 4];
    longer[length++] = interpreter;
    if (option) longer[length++] = option;
    longer[length++] = (char *)path;
    for (int index = 1; index < count; index++) longer[length++] = arguments[index];
    longer[length] = NULL;
    how.searches = 0;
    return start_with_aliases(interpreter, longer, variables, how);
}

int execve(const char *path, char *const arguments[], char *const variables[]) {
    return start(path, arguments, variables, (struct manner){0});
}

int execvpe(const char *path, char *const arguments[], char *const variables[]) {
    return start(path, arguments, variables, (struct manner){.searches = 1});
}

int execv(const char *path, char *const arguments[]) { return execve(path, arguments, environ); }
int execvp(const char *path, char *const arguments[]) { return execvpe(path, arguments, environ); }

/* Gathers the arguments after `first` as `arguments`. `rest` is then past their null. */
#define GATHER(first)                                                                                        \
    va_list rest;                                                                                            \
    int count = 1;                                                                                           \
    for (va_start(rest, first); first && va_arg(rest, char *);) count++;                                     \
    va_end(rest);                                                                                            \
    char *arguments[count + 1];                                                                              \
    arguments[0] = (char *)first;                                                                            \
    va_start(rest, first);                                                                                   \
    for (int index = 1; first && index <= count; index++) arguments[index] = va_arg(rest, char *)

int execl(const char *path, const char *first, ...) { GATHER(first); return execv(path, arguments); }
int execlp(const char *path, const char *first, ...) { GATHER(first); return execvp(path, arguments); }
int execle(const char *path, const char *first, ...) { GATHER(first); return execve(path, arguments, va_arg(rest, char **)); }

#define SPAWN(name, searches)                                                                                \
    int name(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,                        \
             const posix_spawnattr_t *attributes, char *const arguments[], char *const variables[]) {        \
        return start(path, arguments, variables, (struct manner){searches, pid ?: &(pid_t){0}, actions, attributes}); \
    }

SPAWN(posix_spawn, 0) SPAWN(posix_spawnp, 1)

/* The loader looks at who called it, so this must end in a jump, which a buffer on the stack would prevent. */
void *dlopen(const char *path, int flags) {
    static __thread char real[PATH_MAX];
    return ORIGINAL(dlopen)(translate(path, real, 0), flags);
}

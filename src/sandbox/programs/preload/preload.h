/* The library that is loaded into every program of the shell, so that what people usually type works there, and
 * works the same on every host. It is never a boundary: a program without it is just as confined. */

#include "../broker.h"

#include <alloca.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NEXT(type, name) ({ static void *next; (type)(next ? next : (next = dlsym(RTLD_NEXT, #name))); })
#define ORIGINAL(name) NEXT(__typeof__(&name), name)
/* Where older C libraries would give a function for another layout of its arguments. aarch64 has only ever had one. */
#ifdef __aarch64__
#define VERSION(name, version) ORIGINAL(name)
#else
#define VERSION(name, version) \
    ({ static void *next; (__typeof__(&name))(next ? next : (next = dlvsym(RTLD_NEXT, #name, version))); })
#endif

/* Lines, in pairs of an alias and a real path. The first that matches wins, and an empty alias matches any path. */
INTERNAL const char *aliases(void);
/* Whether the workspace is a whole file system, as a Harbor task's is. */
#define has_own_root() (strstr(aliases(), "\n\n") != NULL)
/* From an alias to the real path, or back. The result is `path` itself, or in `buffer`, of PATH_MAX bytes. */
INTERNAL const char *translate(const char *path, char *buffer, int is_to_alias);
#define REAL(path) translate((const char *)(path), alloca(PATH_MAX), 0)

struct opened_up { int count, descriptors[2]; mode_t modes[2]; };
/* Call it when `path` could not be used. If it says that this is worth another try, call `close_down` after that. */
INTERNAL int open_up(int folder, const char *path, struct opened_up *);
INTERNAL void close_down(struct opened_up *);
/* The result of `call`, which is `failure` if it fails, as root would get it. */
#define AS_ROOT(folder, path, call, failure) ({                             \
    struct opened_up opened;                                                \
    __auto_type outcome = (call);                                           \
    if (outcome == (failure) && open_up(folder, (const char *)(path), &opened)) { \
        outcome = (call);                                                   \
        close_down(&opened);                                                \
    }                                                                       \
    outcome; })

/* The process that `kill` has only just sent this signal to, or 0. It is then forgotten. */
INTERNAL pid_t take_just_signalled(int signal_number);

/* Call it when `path` could not be opened. If the call may see that file of /proc, this returns a copy. */
INTERNAL int open_in_proc(const char *path);

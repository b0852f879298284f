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
/* Where older C libraries would give a function for another layout of its arguments. */
#define VERSION(name, version) \
    ({ static void *next; (__typeof__(&name))(next ? next : (next = dlvsym(RTLD_NEXT, #name, version))); })

/* From an alias to the real path, or back. The result is `path` itself, or in `buffer`, of PATH_MAX bytes. */
INTERNAL const char *translate(const char *path, char *buffer, int is_to_alias);
#define REAL(path) translate((const char *)(path), alloca(PATH_MAX), 0)

/* The process that `kill` has only just sent this signal to, or 0. It is then forgotten. */
INTERNAL pid_t take_just_signalled(int signal_number);

/* Call it when `path` could not be opened. If the call may see that file of /proc, this returns a copy. */
INTERNAL int open_in_proc(const char *path);

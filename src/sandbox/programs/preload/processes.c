/* Starting processes, and sharing memory with them. */

#include "preload.h"

#include <semaphore.h>
#include <spawn.h>
#include <stdarg.h>
#include <sys/mman.h>

/* The policy refuses close_range, and the C library would then look in /proc. */

enum { OPEN_FILES = 256 };

void closefrom(int first) {
    while (first < OPEN_FILES) close(first++);
}

int posix_spawn_file_actions_addclosefrom_np(posix_spawn_file_actions_t *actions, int first) {
    int error = 0;
    for (long end = sysconf(_SC_OPEN_MAX); !error && first < end && first < OPEN_FILES; first++)
        error = posix_spawn_file_actions_addclose(actions, first);
    return error;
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

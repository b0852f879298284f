/* Lays out a zygote's heap so that a child costs less to fork and to end. Nothing depends on it but speed.
 *
 * The kernel does that work for each page. So Python's objects, which it would scatter among the libraries, are put side
 * by side while it warms up, and are then moved into huge pages. A child that writes still copies only a small page. */

#include "zygote.h"

#include <sys/mman.h>

/* Older headers lack it, and a kernel before 6.1 refuses it. */
enum { COLLAPSE = 25 };
/* Address space only. What is not used is given back. */
enum { REGION_BYTES = 256 << 20 };
/* Python asks for smaller blocks too, such as for its frames, and frees them again. */
enum { LEAST_ARENA_BYTES = 256 << 10 };

/* CPython's `PyObjectArenaAllocator`, which is the same in every version. */
struct arena_allocator {
    void *context;
    void *(*allocate)(void *context, size_t bytes);
    void (*free)(void *context, void *arena, size_t bytes);
};
void PyObject_GetArenaAllocator(struct arena_allocator *);
void PyObject_SetArenaAllocator(struct arena_allocator *);

static struct arena_allocator usual;
static char *region, *unused, *c_heap;

static void *allocate(void *context, size_t bytes) {
    size_t room = region + REGION_BYTES - unused;
    if (bytes % LEAST_ARENA_BYTES || bytes > room) return usual.allocate(context, bytes);
    unused += bytes;
    return unused - bytes;
}

/* Call it before the modules are loaded. */
void gather_heap(void) {
    char *start = mmap(NULL, REGION_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) return;
    region = unused = start;
    c_heap = sbrk(0);
    PyObject_GetArenaAllocator(&usual);
    /* The usual way to free an arena is `munmap`, which takes part of a region too. */
    PyObject_SetArenaAllocator(&(struct arena_allocator){usual.context, allocate, usual.free});
}

static void collapse(const char *start, const char *end) {
    /* A huge page stands for one page of pointers to pages. */
    uintptr_t page = getpagesize(), huge = page * (page / sizeof(void *));
    for (uintptr_t at = ((uintptr_t)start + huge - 1) / huge * huge; at + huge <= (uintptr_t)end; at += huge)
        madvise((void *)at, huge, COLLAPSE);
}

/* Call it before the first fork. Children then allocate as any Python does. */
void settle_heap(void) {
    if (!region) return;
    PyObject_SetArenaAllocator(&usual);
    munmap(unused, region + REGION_BYTES - unused);
    collapse(region, unused);
    collapse(c_heap, sbrk(0));
}

"""A wall clock that a test can set, for one server alone."""

import os
import subprocess

SOURCE = r"""
#define _GNU_SOURCE
#include <sys/syscall.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *now) {
    struct stat offset;
    int result = syscall(SYS_clock_gettime, clock, now);
    if (result == 0 && clock == CLOCK_REALTIME && stat(OFFSET_FILE, &offset) == 0)
        now->tv_sec += offset.st_mtime - ZERO;
    return result;
}

int gettimeofday(struct timeval *restrict now, void *restrict zone) {
    struct timespec exact;
    int result = clock_gettime(CLOCK_REALTIME, &exact);
    *now = (struct timeval){exact.tv_sec, exact.tv_nsec / 1000};
    return result;
}
"""
# The offset is a file's time less this, as that can be changed and read in one step.
ZERO = 1_000_000_000


class Clock:
    def __init__(self, folder):
        self.offset, library = folder / "offset", folder / "clock.so"
        self.offset.touch()
        self.set_ahead(0)
        macros = [f'-DOFFSET_FILE="{self.offset}"', f"-DZERO={ZERO}"]
        command = ["cc", "-shared", "-fPIC", *macros, "-o", library, "-x", "c", "-"]
        subprocess.run(command, input=SOURCE, text=True, check=True)
        self.environment = {"LD_PRELOAD": library}

    def set_ahead(self, seconds):
        os.utime(self.offset, (ZERO + seconds, ZERO + seconds))

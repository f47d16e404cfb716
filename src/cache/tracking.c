#include "src/cache/tracking.h"

#include "src/runtime/log.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* From Linux 6.7's ABI, which the headers of older distributions lack. */
enum {
    USER_MODE_ONLY = 1,
    FEATURE_UNPOPULATED = 1 << 13,
    FEATURE_ASYNC = 1 << 15,
    CATEGORY_WRITTEN = 1 << 1,
    FAIL_IF_NOT_ARMED = 1 << 1
};
typedef struct {
    uint64_t size, flags, start, end, walk_end, found, found_capacity, most_pages;
    uint64_t inverted, required, any_of, reported;
} scan_request;
#define SCAN _IOWR('f', 16, scan_request)

/* The program may close any descriptor and put a file of its own on the number, so ours are recognised before
 * each use. The inode does not tell our page map from one that the program has opened; a mark does. It is the
 * signal that O_ASYNC would send, which belongs to the open file and has no effect here. */
typedef struct {
    int number; /* or -1 */
    dev_t device;
    ino_t inode;
} descriptor;

enum { MARK = SIGSTKFLT };

static descriptor faults = {.number = -1}, pagemap = {.number = -1};
static atomic_bool broken;

static bool is_ours(const descriptor *file) {
    struct stat status;
    return file->number >= 0 && fstat(file->number, &status) == 0 && status.st_dev == file->device &&
           status.st_ino == file->inode && fcntl(file->number, F_GETSIG) == MARK;
}

/* Takes over what has just been opened, and moves it off the number of a closed standard stream. */
static bool adopt(descriptor *file, int opened) {
    int number = opened;
    if (opened >= 0 && opened <= STDERR_FILENO) {
        number = fcntl(opened, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        close(opened);
    }
    if (number < 0)
        return false;
    struct stat status;
    if (fstat(number, &status) != 0 || fcntl(number, F_SETSIG, MARK) != 0) {
        close(number);
        return false;
    }
    *file = (descriptor){number, status.st_dev, status.st_ino};
    return true;
}

static void release(descriptor *file) {
    if (is_ours(file))
        close(file->number);
    file->number = -1;
}

static bool open_faults(void) {
    struct uffdio_api features = {.api = UFFD_API, .features = FEATURE_UNPOPULATED | FEATURE_ASYNC};
    return adopt(&faults, (int)syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | USER_MODE_ONLY)) &&
           ioctl(faults.number, UFFDIO_API, &features) == 0;
}

static bool open_pagemap(void) {
    return adopt(&pagemap, open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC)) &&
           ioctl(pagemap.number, SCAN, &(scan_request){.size = sizeof(scan_request)}) >= 0;
}

bool gs_tracking_start(void) {
    if (broken)
        return false;
    if ((is_ours(&faults) || open_faults()) && (is_ours(&pagemap) || open_pagemap()))
        return true;
    gs_log(GS_LOG_INFO, "no write tracking (%m): it needs Linux 6.7 and the userfaultfd system call");
    release(&faults);
    release(&pagemap);
    broken = true;
    return false;
}

bool gs_tracking_available(void) {
    return !broken;
}

static struct uffdio_range range_of(gs_range pages) {
    return (struct uffdio_range){pages.start, pages.end - pages.start};
}

bool gs_tracking_arm(gs_range pages) {
    if (!is_ours(&faults) ||
        ioctl(faults.number, UFFDIO_REGISTER,
              &(struct uffdio_register){range_of(pages), UFFDIO_REGISTER_MODE_WP, 0}) != 0)
        return false;
    if (ioctl(faults.number, UFFDIO_WRITEPROTECT,
              &(struct uffdio_writeprotect){range_of(pages), UFFDIO_WRITEPROTECT_MODE_WP}) == 0)
        return true;
    gs_tracking_disarm(pages);
    return false;
}

void gs_tracking_disarm(gs_range pages) {
    struct uffdio_range range = range_of(pages);
    if (is_ours(&faults))
        ioctl(faults.number, UFFDIO_UNREGISTER, &range);
}

/* Asking for this one category takes the kernel's fast path, where a discarded page counts as written.
 * Without the flag, memory mapped anew at the same address would read as clean. */
bool gs_tracking_is_clean(gs_range pages) {
    uint64_t found[3];
    scan_request scan = {.size = sizeof scan,
                         .flags = FAIL_IF_NOT_ARMED,
                         .start = pages.start,
                         .end = pages.end,
                         .found = (uintptr_t)found,
                         .found_capacity = 1,
                         .most_pages = 1,
                         .required = CATEGORY_WRITTEN,
                         .reported = CATEGORY_WRITTEN};
    return is_ours(&pagemap) && ioctl(pagemap.number, SCAN, &scan) == 0 && scan.walk_end == pages.end;
}

void gs_tracking_after_fork_in_child(void) {
    release(&faults);
    release(&pagemap);
}

#include "src/cache/tracking.h"

#include "src/runtime/log.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* From Linux 6.7's ABI, which the headers of older distributions lack. */
enum {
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

static int faults = -1, pagemap = -1;
static ino_t faults_inode;
static atomic_bool broken;

static void close_both(void) {
    close(faults);
    close(pagemap);
    faults = pagemap = -1;
}

static ino_t inode_of(int descriptor) {
    struct stat status;
    return fstat(descriptor, &status) == 0 ? status.st_ino : 0;
}

/* A program may close all descriptors, and open files of its own under our numbers. */
static bool still_ours(void) {
    return faults >= 0 && inode_of(faults) == faults_inode;
}

bool gs_tracking_start(void) {
    if (broken || still_ours())
        return !broken;
    faults = (int)syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | UFFD_USER_MODE_ONLY);
    struct uffdio_api features = {.api = UFFD_API, .features = FEATURE_UNPOPULATED | FEATURE_ASYNC};
    pagemap = faults >= 0 && ioctl(faults, UFFDIO_API, &features) == 0
                  ? open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC)
                  : -1;
    broken = pagemap < 0 || ioctl(pagemap, SCAN, &(scan_request){.size = sizeof(scan_request)}) < 0;
    if (broken) {
        gs_log(GS_LOG_INFO, "no write tracking (%m): it needs Linux 6.7 and the userfaultfd system call");
        close_both();
    }
    faults_inode = inode_of(faults);
    return !broken;
}

bool gs_tracking_available(void) {
    return !broken;
}

static struct uffdio_range range_of(gs_range pages) {
    return (struct uffdio_range){pages.start, pages.end - pages.start};
}

bool gs_tracking_arm(gs_range pages) {
    if (ioctl(faults, UFFDIO_REGISTER,
              &(struct uffdio_register){range_of(pages), UFFDIO_REGISTER_MODE_WP, 0}) != 0)
        return false;
    if (ioctl(faults, UFFDIO_WRITEPROTECT,
              &(struct uffdio_writeprotect){range_of(pages), UFFDIO_WRITEPROTECT_MODE_WP}) == 0)
        return true;
    gs_tracking_disarm(pages);
    return false;
}

void gs_tracking_disarm(gs_range pages) {
    struct uffdio_range range = range_of(pages);
    if (still_ours())
        ioctl(faults, UFFDIO_UNREGISTER, &range);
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
    return ioctl(pagemap, SCAN, &scan) == 0 && scan.walk_end == pages.end;
}

void gs_tracking_after_fork_in_child(void) {
    if (still_ours())
        close_both();
}

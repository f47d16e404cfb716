/* A preload for MPICH, whose ranks poll UCX without ever yielding. With more ranks than cores, each message
 * would take a time slice. */
#include <dlfcn.h>
#include <sched.h>

unsigned ucp_worker_progress(void *worker) {
    static unsigned (*progress)(void *);
    if (!progress)
        progress = (unsigned (*)(void *))dlsym(RTLD_NEXT, "ucp_worker_progress");
    const unsigned events = progress(worker);
    if (events == 0)
        sched_yield();
    return events;
}

/* What every call goes through: the lock, the count, injected failures, and the rules on fork and exit. */
#include "tests/fake/device.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __SANITIZE_THREAD__
// NOLINTBEGIN(bugprone-reserved-identifier): ThreadSanitizer's, which no header of gcc's declares
typedef void annotation(const char *file, int line);
annotation AnnotateIgnoreSyncBegin, AnnotateIgnoreSyncEnd, AnnotateIgnoreWritesBegin, AnnotateIgnoreWritesEnd;
void __tsan_read_range(void *address, long bytes);
void __tsan_write_range(void *address, long bytes);
// NOLINTEND(bugprone-reserved-identifier)

/* To ignore writes is to ignore reads too. */
static void blind_sanitizer(bool blind) {
    (blind ? AnnotateIgnoreSyncBegin : AnnotateIgnoreSyncEnd)(__FILE__, __LINE__);
    (blind ? AnnotateIgnoreWritesBegin : AnnotateIgnoreWritesEnd)(__FILE__, __LINE__);
}

void show_access(void *address, size_t bytes, bool is_write) {
    blind_sanitizer(false);
    (is_write ? __tsan_write_range : __tsan_read_range)(address, (long)bytes);
    blind_sanitizer(true);
}
#else
static void blind_sanitizer(bool blind) {
    (void)blind;
}

void show_access(void *address, size_t bytes, bool is_write) {
    (void)address, (void)bytes, (void)is_write;
}
#endif

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static _Atomic pid_t initialised_in;
static atomic_int calls_under_way;
static atomic_bool torn_down;

void fake_require(bool condition, const char *format, ...) {
    if (condition)
        return;
    va_list arguments;
    va_start(arguments, format);
    fputs("fake GPU: ", stderr);
    vfprintf(stderr, format, arguments); // NOLINT(clang-analyzer-valist.Uninitialized)
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

/* Tests change settings as they go, and getenv would answer gpushim's threads from a copy. */
long fake_setting(const char *name, long preset) {
    const char *value = secure_getenv(name);
    return value ? strtol(value, NULL, 10) : preset;
}

void lock_fake(void) {
    blind_sanitizer(true);
    pthread_mutex_lock(&lock);
}

void unlock_fake(void) {
    pthread_mutex_unlock(&lock);
    blind_sanitizer(false);
}

void run_unlocked(void (*run)(const void *), const void *arguments) {
    pthread_mutex_unlock(&lock);
    run(arguments);
    pthread_mutex_lock(&lock);
}

void await_change(void) {
    pthread_cond_wait(&changed, &lock);
}

void announce_change(void) {
    pthread_cond_broadcast(&changed);
}

static void tear_down(void) {
    torn_down = true;
    fake_require(calls_under_way == 0, "exit or fork in the middle of a call");
}

bool is_initialised(void) {
    return atomic_load_explicit(&initialised_in, memory_order_relaxed) != 0;
}

bool is_forked_child(void) {
    return is_initialised() && atomic_load_explicit(&initialised_in, memory_order_relaxed) != getpid();
}

void mark_initialised(void) {
    if (!is_initialised()) {
        fake_start_host_blas();
        atexit(tear_down);
    }
    initialised_in = getpid();
}

/* gpushim also looks at the free memory by the clock. Such a look gets no number, or the others' would vary.
 */
static bool memory_has_changed(gpu *device) {
    const fake_gpu_counts seen = device->counts_at_last_look;
    device->counts_at_last_look = device->counts;
    return seen.allocations != device->counts.allocations || seen.held_bytes != device->counts.held_bytes;
}

static bool count_and_fail(fault_plan *plan, bool is_numbered) {
    plan->calls += is_numbered;
    return plan->failing_call > 0 &&
           (plan->failing_for_good ? plan->calls >= plan->failing_call
                                   : is_numbered && plan->calls == plan->failing_call);
}

bool fake_enter(const char *function, CUdevice target) {
    fake_require(!is_forked_child(), "%s in a forked child", function);
    blind_sanitizer(true);
    fake_require(!torn_down, "%s after the driver's exit handler", function);
    calls_under_way++;
    pthread_mutex_lock(&lock);
    fake_require(target < FAKE_GPU_MOST_DEVICES, "%s for device %d", function, target);
    gpu *device = target >= 0 ? &gpus[target] : current_gpu;
    const bool is_numbered = !device || !strstr(function, "cuMemGetInfo") || memory_has_changed(device);
    bool fails = count_and_fail(&faults_of_all, is_numbered);
    fails |= device && count_and_fail(&device->faults, is_numbered);
    (device ? device : gpus)->counts.failures += fails;
    fake_require(fails || target != FAKE_IN_CONTEXT || (device && device->active),
                 "%s without a current context", function);
    return !fails;
}

void fake_leave(const bool *entered) {
    (void)entered;
    pthread_mutex_unlock(&lock);
    calls_under_way--;
    blind_sanitizer(false);
}

/* The plain write lets ThreadSanitizer find two users that merely could have met. */
fake_object *fake_claim(void *handle) {
    fake_object *object = handle;
    fake_require(object, "use of a null handle");
    fake_require(!atomic_exchange_explicit(&object->in_use, true, memory_order_relaxed),
                 "two threads use one handle at once");
    object->uses++;
    return object;
}

void fake_unclaim(fake_object *const *claimed) {
    atomic_store_explicit(&(*claimed)->in_use, false, memory_order_relaxed);
}

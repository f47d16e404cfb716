/* A CPU library that computes nothing. It says on stderr which batch routines were called, and whether its
 * plain routines were called from a second thread. -DNO_BATCHES leaves the first out; -DMKL passes for MKL.
 */
#include <stdatomic.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

void ilaver_(int *major, int *minor, int *patch) {
    *major = *minor = *patch = 3;
}

/* The pause lets other threads take their share on a busy machine. */
static void note_thread(const char *family, atomic_flag *said) {
    usleep(20);
    if (syscall(SYS_gettid) != getpid() && !atomic_flag_test_and_set(said))
        fprintf(stderr, "%s on a second thread\n", family);
}

static atomic_flag gemm_said, syrk_said, getrf_said, getri_said;

#define PLAIN(name, family)                   \
    void name(void) {                         \
        note_thread(#family, &family##_said); \
    }
PLAIN(dgemm_, gemm)
PLAIN(cblas_dgemm, gemm)
PLAIN(dsyrk_, syrk)
PLAIN(cblas_dsyrk, syrk)
PLAIN(dgetrf_, getrf)
PLAIN(dgetri_, getri)

#ifdef MKL
void MKL_Get_Version(void) {}
#endif

#ifndef NO_BATCHES
#define BATCH(name)                \
    void name(void) {              \
        fputs(#name "\n", stderr); \
    }
BATCH(cblas_dgemm_batch)
BATCH(cblas_dgemm_batch_strided)
BATCH(cblas_dsyrk_batch)
BATCH(cblas_dsyrk_batch_strided)
BATCH(dgetrf_batch_strided)
BATCH(dgetri_oop_batch_strided)
#endif

/* gpushim's own functions, for programs that want control. BLAS and LAPACK calls need none of them.
 * Those that return int give 0 on success and -1 on failure. */
#ifndef GPUSHIM_H
#define GPUSHIM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The version of the library in use, such as "0.1.0". */
const char *gpushim_version(void);

/* Sets an option as its variable would, such as "GPUSHIM_MODE" or just "mode". NULL or "" restores the
 * default. A bad name or value is warned about and changes nothing. No other thread may be in a BLAS call
 * meanwhile. */
int gpushim_set_option(const char *name, const char *value);

/* As in the report. */
typedef struct {
    uint64_t cpu_calls, gpu_calls;
    double cpu_seconds, gpu_seconds;
    uint64_t bytes_up, bytes_down, cache_hits;
} gpushim_counters;

/* Reads the counters of a routine such as "dgemm". Calls too small to be considered for the GPU are counted
 * only from the first reading on, or while a report is wanted. */
int gpushim_get_counters(const char *routine, gpushim_counters *counters);

/* The report so far, as JSON or else as a table. The caller frees it. NULL if there is no memory. Calls too
 * small to be considered for the GPU are in it only if they are counted, as above. */
char *gpushim_report(int as_json);

/* Promises that these bytes will not change, or be freed, until the promise is ended. Matrices within them
 * are then reused on the GPU without any check. Up to 256 promises can be in force. */
int gpushim_promise_unchanged(const void *start, size_t bytes);

/* Ends the promise that was made with this `start`. */
int gpushim_end_promise(const void *start);

/* Frees the GPU memory that holds matrices. Later calls allocate it again. */
int gpushim_release_memory(void);

/* Has libblastrampoline, given by its handle from dlopen, send its calls with 64-bit integers to gpushim.
 * Those that stay on the CPU go on to where it sent them until now. No other thread may be in a BLAS call
 * meanwhile. */
int gpushim_attach_blastrampoline(void *library);

#ifdef __cplusplus
}
#endif

#endif

/* gpushim's own functions. A program needs none of them: BLAS and LAPACK calls are enough. */
#ifndef GPUSHIM_H
#define GPUSHIM_H

#ifdef __cplusplus
extern "C" {
#endif

/* The version of the library in use, such as "0.1.0". */
const char *gpushim_version(void);

#ifdef __cplusplus
}
#endif

#endif

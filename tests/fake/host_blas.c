/* The arithmetic behind the fake: OpenBLAS, linked statically and hidden. */
#include "tests/fake/fake.h"

#define DECLARE(letter, name) extern __typeof__(*fake_precisions[0].name) letter##name##_;
#define DECLARE_ALL(letter) \
    DECLARE(letter, gemm)   \
    DECLARE(letter, gemv) DECLARE(letter, syrk) DECLARE(letter, trsm) DECLARE(letter, getrf)
#define ROUTINES(letter) letter##gemm_, letter##gemv_, letter##syrk_, letter##trsm_, letter##getrf_

DECLARE_ALL(s)
DECLARE_ALL(d)
DECLARE_ALL(c)
DECLARE_ALL(z)

const fake_precision fake_precisions[4] = {
    {ROUTINES(s), 4, false},
    {ROUTINES(d), 8, true},
    {ROUTINES(c), 8, false},
    {ROUTINES(z), 16, true},
};

void openblas_set_num_threads(int threads);

/* ThreadSanitizer cannot follow OpenBLAS's own threads. */
void fake_start_host_blas(void) {
    openblas_set_num_threads(1);
}

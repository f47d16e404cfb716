/* The arithmetic behind the fake: OpenBLAS, linked statically and hidden. */
#include "tests/fake/fake.h"

// clang-format off
#define DECLARE(field, name) extern __typeof__(*fake_precisions[0].field)(name);
#define DECLARE_ALL(p, symv_name) \
    DECLARE(gemm, p##gemm_) DECLARE(gemv, p##gemv_) DECLARE(syrk, p##syrk_) DECLARE(trsm, p##trsm_) \
    DECLARE(getrf, p##getrf_) DECLARE(symv, symv_name) DECLARE(trmv, p##trmv_) DECLARE(trsv, p##trsv_)
#define ROUTINES(p, symv_name) p##gemm_, p##gemv_, p##syrk_, p##trsm_, p##getrf_, symv_name, p##trmv_, p##trsv_
// clang-format on

DECLARE_ALL(s, ssymv_)
DECLARE_ALL(d, dsymv_)
DECLARE_ALL(c, chemv_)
DECLARE_ALL(z, zhemv_)

const fake_precision fake_precisions[4] = {
    {ROUTINES(s, ssymv_), 4, false},
    {ROUTINES(d, dsymv_), 8, true},
    {ROUTINES(c, chemv_), 8, false},
    {ROUTINES(z, zhemv_), 16, true},
};

void openblas_set_num_threads(int threads);

/* ThreadSanitizer cannot follow OpenBLAS's own threads. */
void fake_start_host_blas(void) {
    openblas_set_num_threads(1);
}

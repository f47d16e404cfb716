/* Stamps out a function for each name in src/call/routines.def. dgemm_ continues in dgemm__past_gate, which
 * reads its arguments into `args.gemm` and has gs_gemm describe the call. */
#include "shim/arguments.h"
#include "shim/entry.h"
#include "src/routines/lapack.h"

/* If a call with a workspace may go to the GPU, the CPU library is first asked what workspace it wants. That
 * leaves the answer in work[0], and tells whether it would take one below the documented size. `query` has
 * the call's own arguments, but for the length. */
static gs_reason describe_lapack(gs_call_frame *frame, const void *const query[GS_MOST_ARGUMENTS]) {
    gs_call *call = &frame->call;
    const gs_reason described = call->family->describe(call);
    if (described != GS_OK || call->lapack.least_work == 0 || !gs_may_offload(call))
        return described;
    gs_query_workspace(frame, query);
    return gs_workspace_suffices(call) ? GS_OK : GS_INVALID;
}

static const int64_t QUERY = -1; /* in either width */

// NOLINTBEGIN(bugprone-macro-parentheses): these make declarations and lists

/* Each list gets a comma before every item, so GS_REST() drops what is before the first. */
#define NAME(precision, passing, reader, type, name) , name

#define FORTRAN_PARAMETER(precision, passing, reader, type, name) , void *name
#define FORTRAN_VALUE(precision, passing, reader, type, name) .name = gs_fortran_##reader(call, name),

/* After its arguments, Fortran passes the length of each option. */
#define LENGTH_PARAMETER(precision, passing, reader, type, name) \
    GS_IF_OPTION_##passing(, size_t name##_length)
#define LENGTH(precision, passing, reader, type, name) GS_IF_OPTION_##passing(, name##_length)
#define QUERY_LENGTH(precision, passing, reader, type, name) \
    GS_IF_OPTION_##passing((const void *)name##_length, )

#define QUERY_ARGUMENT(precision, passing, reader, type, name) \
    GS_SORT_##reader == GS_SORT_lwork ? &QUERY : name,

#define CBLAS_PARAMETER(precision, passing, reader, type, name) , CBLAS_##passing(precision) name
#define CBLAS_VALUE(precision, passing, reader, type, name) \
    .name = gs_cblas_##reader(((gs_cblas){call, layout}), name),
#define CBLAS_OPTION(precision) int
#define CBLAS_INTEGER(precision) gs_cblas_int
#define CBLAS_ADDRESS(precision) void *
#define CBLAS_SCALAR(precision) GS_CBLAS_SCALAR_##precision
#define CBLAS_REAL_SCALAR(precision) GS_CBLAS_REAL_##precision

#define EACH GS_FOR_ARGUMENTS
#define READ(VALUE, p, family, list)           \
    call->args.family = (gs_##family##_args) { \
        EACH(VALUE, p, list)                   \
    }

#define ANY_FORTRAN_ENTRY(p, symbol, id, family, list, describe)                              \
    GS_PAST_GATE(symbol, GS_ROUTINE(id, GS_PRECISION_##p),                                    \
                 (GS_REST(EACH(FORTRAN_PARAMETER, p, list) EACH(LENGTH_PARAMETER, p, list))), \
                 (GS_REST(EACH(NAME, p, list) EACH(LENGTH, p, list))),                        \
                 (READ(FORTRAN_VALUE, p, family, list), describe))
#define FORTRAN_ENTRY(...) ANY_FORTRAN_ENTRY(__VA_ARGS__, call->family->describe(call))
#define LAPACK_ENTRY(p, symbol, id, family, list)                                      \
    ANY_FORTRAN_ENTRY(p, symbol, id, family, list,                                     \
                      describe_lapack(&frame, ((const void *[GS_MOST_ARGUMENTS]){EACH( \
                                                  QUERY_ARGUMENT, p, list) EACH(QUERY_LENGTH, p, list)})))
#define CBLAS_ENTRY(p, symbol, id, family, list)                                                        \
    GS_PAST_GATE(symbol, GS_ROUTINE(id, GS_PRECISION_##p), (int layout EACH(CBLAS_PARAMETER, p, list)), \
                 (layout EACH(NAME, p, list)),                                                          \
                 (READ(CBLAS_VALUE, p, family, list), gs_describe_cblas((gs_cblas){call, layout})))
#define LINPACK_ENTRY FORTRAN_ENTRY
#define FORTRAN_BATCH_ENTRY FORTRAN_ENTRY
#define CBLAS_BATCH_ENTRY CBLAS_ENTRY
#define CBLAS_GROUPS_ENTRY GS_NOTHING /* their arguments are arrays: see groups.c */

#define ENTRY(interface, p, symbol, row) ENTRY_(interface##_ENTRY, p, symbol, GS_UNPACK row)
#define ENTRY_(F, ...) F(__VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

#define ROW(id, name, complex_name, precisions, kind, gate, helper, names, arguments) \
    GS_FOR_NAMES(ENTRY, (id, name, arguments), precisions, names)
#include "src/call/routines.def"

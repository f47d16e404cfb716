/* Why a call ran on the CPU. The names are keys of the JSON report, so they never change. */
#pragma once

#define GS_REASONS(X)                            \
    X(GS_OK, "none")                             \
    X(GS_TOO_SMALL, "too_small")                 \
    X(GS_COPY_BOUND, "copy_bound")               \
    X(GS_MATRIX_CHANGED, "matrix_changed")       \
    X(GS_GPU_SLOWER, "gpu_slower")               \
    X(GS_TRIAL, "trial")                         \
    X(GS_BELOW_THRESHOLD, "below_threshold")     \
    X(GS_MODE_IS_CPU, "mode_cpu")                \
    X(GS_NOT_STARTED, "not_started")             \
    X(GS_GPU_BUSY, "gpu_busy")                   \
    X(GS_INVALID, "invalid_arguments")           \
    X(GS_QUICK_RETURN, "quick_return")           \
    X(GS_WORKSPACE_QUERY, "workspace_query")     \
    X(GS_UNSUPPORTED, "unsupported")             \
    X(GS_OVERLAP, "overlapping_operands")        \
    X(GS_SPECIAL_VALUES, "special_values")       \
    X(GS_SINGULAR, "singular")                   \
    X(GS_NO_CONVERGENCE, "no_convergence")       \
    X(GS_CHECK_FAILED, "check_failed")           \
    X(GS_ROUNDING_MODE, "rounding_mode")         \
    X(GS_UNKNOWN_WIDTH, "unknown_integer_width") \
    X(GS_NO_DRIVER, "no_driver")                 \
    X(GS_OLD_DRIVER, "driver_too_old")           \
    X(GS_NO_GPU, "no_gpu")                       \
    X(GS_NO_CUBLAS, "no_cublas")                 \
    X(GS_NO_CUSOLVER, "no_cusolver")             \
    X(GS_OUT_OF_MEMORY, "out_of_memory")         \
    X(GS_GPU_ERROR, "gpu_error")                 \
    X(GS_GPU_LOST, "gpu_lost")                   \
    X(GS_LOADER_BUSY, "loader_busy")             \
    X(GS_FORKED, "forked")                       \
    X(GS_EXITING, "exiting")                     \
    X(GS_SCALAPACK_IS_OFF, "scalapack_off")

#define GS_REASON_ID(id, name) id,
typedef enum { GS_REASONS(GS_REASON_ID) GS_REASON_COUNT } gs_reason;

const char *gs_reason_name(gs_reason reason);

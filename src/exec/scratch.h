/* Memory that a job takes as it goes, which it may do until its first tile has been launched. It lasts until
 * the job ends. */
#pragma once

#include "src/exec/job.h"

/* Each gives NULL, and ends the job, if there is no room. */
void *gs_scratch(gs_job *job, size_t bytes);
void *gs_host_scratch(gs_job *job, size_t bytes);

/* Host memory that lasts only until the job's launch returns. While there is room it is pinned, so that
 * copies to it are quick, and several can share one wait. */
void *gs_brief_host_scratch(gs_job *job, size_t bytes);

/* A matrix in the job's precision. */
gs_view gs_scratch_matrix(gs_job *job, int64_t rows, int64_t cols);

/* The same for a step that can do without: if there is no room, its data is NULL and the job goes on. */
gs_view gs_spare_matrix(gs_job *job, int64_t rows, int64_t cols);

/* One column of anything else. */
static inline gs_view gs_scratch_list(gs_job *job, int64_t length, size_t element) {
    return (gs_view){gs_scratch(job, (size_t)length * element), length, 1, length, (int64_t)element, 0};
}

/* Hands back the GPU memory taken since the mark, for the steps that the job queues after this. */
size_t gs_scratch_mark(const gs_job *job);
void gs_scratch_rewind(gs_job *job, size_t mark);

/* For the end of a job, whose stream is idle. */
void gs_scratch_end(gs_job *job);

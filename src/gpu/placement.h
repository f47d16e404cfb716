/* Finds GPU memory for a job: a resident copy, a place in the store, or the pool's working blocks. */
#pragma once

#include "src/cache/store.h"
#include "src/gpu/job.h"
#include "src/gpu/request.h"

/* Acquires all the memory of the job, so that nothing can run out once results start coming back. */
gs_reason gs_place(gs_job *job, const gs_request *request);

/* Follows every gs_place(). */
void gs_unplace(gs_job *job, bool succeeded);

/* Frees all GPU memory that holds matrices. */
void gs_release_memory(void);

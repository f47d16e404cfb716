/* NVIDIA's libraries call getenv throughout their start, which runs beside the program. A setenv there, as in
 * MPI_Init or Python's os.environ, may free the array that getenv is reading. So the threads that call those
 * libraries get their answers from a copy, through shim/environment.c. */
#pragma once

/* The copy, on a thread that uses it; else NULL. */
extern _Thread_local char **gs_thread_environment __attribute__((tls_model("initial-exec")));

/* Only the first call in a process copies. It is to come from a thread of the program. */
void gs_copy_environment(void);

void gs_use_copied_environment(void);

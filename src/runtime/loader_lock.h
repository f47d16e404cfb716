/* A plug-in's constructors and destructors run under the dynamic loader's lock, and CUDA needs that lock. A
 * call from there that waited for the GPU thread would wait for ever. */
#pragma once

#include <stdbool.h>

/* Takes the lock and lets it go. */
void gs_pass_loader_lock(void);

/* Whether this thread holds the lock. Takes some time, and waits while another thread holds it. */
bool gs_holds_loader_lock(void);

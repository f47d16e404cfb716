/* After a call, a CPU library's threads spin for about 0.1 s. If they hold every core, our copies meanwhile
 * take two or three times as long. So a short call between long ones may go to the GPU although it is slower
 * there, to let them sleep. Pure functions. */
#pragma once

#include "policy/decide.h"

/* Starts as zeros. */
typedef struct {
    double until;  /* they spin; or would, had no call been diverted */
    double credit; /* seconds that diverted calls may take */
    double credit_until;
    unsigned trials; /* of the CPU that the credit would have covered */
} gs_spinning;

/* The verdict for a call that an idle GPU could take now. */
gs_verdict gs_avoid_spinning(gs_spinning *spinning, gs_verdict verdict, double now);

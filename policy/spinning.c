#include "policy/spinning.h"

static const double SPIN_SECONDS = 0.1;
/* Calls that we never see may wake the threads all the same. Then this share of the copies' time is lost. */
static const double SHARE_OF_COPIES = 0.25;
/* After this long without a call on the GPU, the program has moved on, and the credit lapses. */
static const double CREDIT_SECONDS = 0.25;
/* A trial of the CPU wakes them too, but only a trial mends a wrong estimate. One in this many is made. */
enum { TRIALS_FOR_ONE = 10 };

/* A call raises the credit to no more than its own copies take, so it never pays for another like it, whose
 * trials of the CPU would then end. */
gs_verdict gs_avoid_spinning(gs_spinning *spinning, gs_verdict verdict, double now) {
    const gs_times times = verdict.times;
    if (verdict.action == GS_OFFLOAD) {
        const double exposed = now < spinning->until ? gs_smaller(times.copies, SPIN_SECONDS) : 0;
        spinning->credit =
            gs_smaller(spinning->credit + SHARE_OF_COPIES * exposed, gs_larger(spinning->credit, exposed));
        spinning->credit_until = now + times.gpu + CREDIT_SECONDS;
        return verdict;
    }
    if (now > spinning->credit_until)
        spinning->credit = 0;
    spinning->until = now + times.cpu + SPIN_SECONDS;
    if (times.gpu >= spinning->credit ||
        (verdict.reason == GS_TRIAL && ++spinning->trials % TRIALS_FOR_ONE == 0))
        return verdict;
    spinning->credit -= times.gpu;
    return (gs_verdict){.action = GS_OFFLOAD, .times = times, .patience = times.gpu};
}

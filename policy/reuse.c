#include "policy/reuse.h"

/* Seconds for each byte. Watching makes the program's next write to a page about four times slower. The stake
 * counts a quarter of that, as most matrices that have repeated are not rewritten soon. */
static const double WATCH_STAKE = 0.13e-9;
/* Before any watch, the process's mappings and threads are searched. Python's are many. */
static const double WATCH_SETUP_SECONDS = 4e-3;
/* Each lost bet multiplies the next stake by this, so the losses of a program that keeps changing fade. */
enum { BACKOFF = 16, MOST_BACKOFFS = 6 };

gs_work gs_work_reusing(gs_work work, double bytes, gs_proof proof) {
    if (proof == GS_NO_PROOF)
        return work;
    work.bytes_up -= bytes;
    work.bytes_resident += bytes;
    work.bytes_hashed += proof == GS_HASHED ? bytes : 0;
    work.bytes_scanned += proof == GS_WATCHED ? bytes : 0;
    return work;
}

static gs_times predict(const gs_machine *machine, const gs_work *work, double bytes, gs_proof proof) {
    gs_work reusing = gs_work_reusing(*work, bytes, proof);
    return gs_predict(machine, &reusing);
}

gs_reuse gs_plan_reuse(const gs_rule *rule, const gs_machine *machine, const gs_work *work,
                       const gs_reuse_history *past) {
    bool forced = rule->mode == GS_MODE_GPU;
    double bytes = past->bytes;
    bool hash_pays = past->can_hash &&
                     (forced || predict(machine, work, bytes, GS_HASHED).gpu < gs_predict(machine, work).gpu);
    gs_reuse reuse = {.now = past->resident == GS_HASHED && !hash_pays ? GS_NO_PROOF : past->resident};
    reuse.keep = reuse.now;

    int backoff = 1;
    for (int i = 0; i < past->lost_bets && i < MOST_BACKOFFS; i++)
        backoff *= BACKOFF;
    if (past->best <= reuse.now || (past->best != GS_PROMISED && past->repeats < backoff))
        return reuse;
    /* A hash costs the program nothing, so it need not wait for a bet. */
    if (reuse.now == GS_NO_PROOF && hash_pays)
        reuse.keep = GS_HASHED;

    gs_times present = predict(machine, work, bytes, reuse.now);
    double best = predict(machine, work, bytes, past->best).gpu;
    bool on_gpu = forced || rule->fixed || present.gpu < present.cpu;
    double saving = (on_gpu ? present.gpu : present.cpu) - best;
    if (!forced && (saving <= 0 || (!on_gpu && present.cpu < GS_MARGIN * best)))
        return reuse;
    double stake = (on_gpu ? 0 : present.gpu - present.cpu) +
                   (past->best == GS_WATCHED && !forced ? WATCH_SETUP_SECONDS + WATCH_STAKE * bytes : 0);
    reuse.missed_seconds = saving > 0 ? saving : 0;
    if (past->missed_seconds + reuse.missed_seconds >= stake * backoff) {
        reuse.keep = past->best;
        reuse.bet = true;
    }
    return reuse;
}

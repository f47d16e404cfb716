#include "src/routines/probes.h"

#include "src/device/random.h"
#include "src/exec/scratch.h"

/* Long sums are cut into slices until there are this many blocks, which fill the GPU. Adding the slices is
 * another launch, so a slice has at least so many terms. */
enum { AMPLE_BLOCKS = 512, LEAST_TERMS_IN_SLICE = 1024, LEAST_ROWS_IN_GRAM_SLICE = 64 };

/* A block with fewer lines ends sooner, but reads the probes for less of the matrix. */
enum { LEAST_LINES_FOR_FULL_BLOCKS = 2048 };

/* Each block of a step adds up the products of all blocks of the step before. */
enum { MOST_BLOCKS_IN_STEP = 128 };

static gs_probes new_probes(gs_job *job, int64_t rows, int64_t slices) {
    return (gs_probes){gs_scratch(job, (size_t)(rows * slices) * sizeof(gs_probe)), rows, NULL};
}

static int64_t slices_for(int64_t blocks, int64_t terms, int64_t least_terms) {
    return gs_max(1, gs_min(AMPLE_BLOCKS / gs_max(1, blocks), terms / least_terms));
}

static void add_slices(gs_job *job, gs_view like, gs_slices slices) {
    if (slices.count > 1)
        gs_launch(job, GS_ADD_SLICES, gs_blocks_for(slices.length), like, &slices);
}

gs_probes gs_part_times(gs_job *job, gs_op op, gs_view a, gs_part part, bool unit_diagonal, gs_probes x) {
    const bool turned = gs_op_turns(op);
    const int64_t lines = turned ? a.cols : a.rows;
    const int32_t lines_in_block = lines >= LEAST_LINES_FOR_FULL_BLOCKS ? GS_PROBE_LINES : GS_PROBE_LINES / 4;
    const int64_t groups = gs_max(1, gs_divide_up(lines, lines_in_block));
    const int64_t slices = slices_for(groups, turned ? a.rows : a.cols, LEAST_TERMS_IN_SLICE);
    const gs_probes y = new_probes(job, lines, slices);
    gs_launch(job, GS_MULTIPLY_PROBES, groups * slices, a,
              &(gs_probe_product){.x = x.data,
                                  .order = x.order,
                                  .y = y.data,
                                  .slices = slices,
                                  .lines_in_block = lines_in_block,
                                  .turned = turned,
                                  .conjugate = op == GS_OP_ADJOINT || op == GS_OP_CONJUGATE,
                                  .before_diagonal = part != (turned ? GS_LOWER : GS_UPPER),
                                  .after_diagonal = part != (turned ? GS_UPPER : GS_LOWER),
                                  .unit_diagonal = unit_diagonal});
    add_slices(job, a,
               (gs_slices){(double *)y.data, lines * (int64_t)(sizeof(gs_probe) / sizeof(double)), slices});
    return y;
}

static const double *form_panels(gs_job *job, gs_householder q, gs_panels panels) {
    const gs_view v = q.reflectors;
    const int64_t length = panels.count * GS_PANEL_ELEMENTS;
    panels.slices = slices_for(panels.count, v.rows, LEAST_ROWS_IN_GRAM_SLICE);
    panels.squares = gs_scratch(job, (size_t)(length * panels.slices) * sizeof(double));
    panels.tau = q.tau.data;
    gs_launch(job, GS_GRAM_OF_PANELS, panels.count * panels.slices, v, &panels);
    add_slices(job, v, (gs_slices){panels.squares, length, panels.slices});
    gs_launch(job, GS_FORM_T_OF_PANELS, panels.count, v, &panels);
    return panels.squares;
}

gs_probes gs_q_times(gs_job *job, gs_householder q, bool adjoint, gs_probes x, gs_probes *reflectors) {
    const gs_view v = q.reflectors;
    const int64_t width = GS_PANEL_LINES / (gs_call_is_complex(job->call) ? 2 : 1);
    const int64_t count = gs_divide_up(v.cols, width);
    const int64_t most_blocks = gs_min(gs_divide_up(v.rows, GS_PANEL_SLAB), MOST_BLOCKS_IN_STEP);
    const gs_probes y = new_probes(job, v.rows, 1);
    const gs_probes described = new_probes(job, v.cols, 1);
    double *products[2];
    for (int i = 0; i < 2; i++)
        products[i] = gs_scratch(job, (size_t)most_blocks * GS_PANEL_PRODUCTS * sizeof(double));
    gs_panel_step step = {
        .squares = form_panels(job, q,
                               (gs_panels){.count = count, .reflectors = described.data, .adjoint = adjoint}),
        .from = x.data,
        .to = y.data,
        .applied = -1};
    for (int64_t done = 0; done <= count; done++) {
        step.next = done == count ? -1 : adjoint ? done : count - 1 - done;
        step.first_row = done == 0 ? 0 : width * (adjoint ? step.applied : gs_max(0, step.next));
        step.products = products[done % 2];
        const int64_t blocks = gs_min(gs_divide_up(v.rows - step.first_row, GS_PANEL_SLAB), most_blocks);
        gs_launch(job, GS_APPLY_PANEL, blocks, v, &step);
        step.from = step.to;
        step.applied = step.next;
        step.earlier_products = step.products;
        step.earlier_blocks = (int32_t)blocks;
    }
    if (reflectors)
        *reflectors = described;
    return y;
}

const gs_probe *gs_fetch_probes(gs_job *job, gs_probes x) {
    const size_t bytes = (size_t)x.rows * sizeof(gs_probe);
    gs_probe *rows = gs_brief_host_scratch(job, bytes);
    if (x.data)
        gs_job_read_later(job, rows, x.data, bytes);
    for (int64_t i = 0; rows && !x.data && i < x.rows; i++)
        rows[i] = gs_random_probe(i);
    return rows;
}

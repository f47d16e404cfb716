#include "src/routines/schur_sorting.h"

#include "src/call/signature.h"

/* A logical of either width has its truth in the lower half. A complex routine's function has one argument.
 */
static bool selects(const gs_call *call, const gs_geesx_args *x, int64_t j) {
    int32_t (*select)(const void *, const void *) = (void *)x->select;
    const int64_t offset = j * (int64_t)gs_call_element(call);
    return select((const char *)x->w + offset, x->wi ? (const char *)x->wi + offset : NULL) != 0;
}

/* Reordering changes real values and pairs by rounding, after which the selection may be another. A pair is
 * selected if either value is. Returns info. */
static int64_t count_again(const gs_call *call, const gs_geesx_args *x) {
    int64_t count = 0;
    int64_t info = 0;
    for (int64_t j = 0; j < x->n; j++) {
        const int64_t first = j;
        bool is_selected = selects(call, x, j);
        if (gs_get_real(call, x->wi, j) != 0 && j + 1 < x->n)
            is_selected |= selects(call, x, ++j);
        info = is_selected && count < first ? x->n + 2 : info;
        count += is_selected ? j + 1 - first : 0;
    }
    gs_set_integer(call, x->sdim, 0, count);
    return info;
}

/* Our 64-bit integers serve a library of either width. Returns info. */
static int64_t reorder(const gs_call *call, const gs_geesx_args *x) {
    int64_t info = 0;
    int64_t integers = 0;
    double conditions[2] = {0};
    const bool has_integers = x->sense == 'V' || x->sense == 'B';
    const int64_t integers_length = has_integers ? x->liwork : 1;
    void *rconde = x->sense == 'N' ? &conditions[0] : x->rconde;
    void *rcondv = x->sense == 'N' ? &conditions[1] : x->rcondv;
    const void *length = (const void *)1;
    if (gs_call_is_complex(call))
        gs_call_fortran(call->helper,
                        (const void *[GS_MOST_ARGUMENTS]){&x->sense, &x->jobvs, x->bwork, &x->n, x->a,
                                                          &x->lda, x->vs, &x->ldvs, x->w, x->sdim, rconde,
                                                          rcondv, x->work, &x->lwork, &info, length, length});
    else
        gs_call_fortran(call->helper, (const void *[GS_MOST_ARGUMENTS]){&x->sense,
                                                                        &x->jobvs,
                                                                        x->bwork,
                                                                        &x->n,
                                                                        x->a,
                                                                        &x->lda,
                                                                        x->vs,
                                                                        &x->ldvs,
                                                                        x->w,
                                                                        x->wi,
                                                                        x->sdim,
                                                                        rconde,
                                                                        rcondv,
                                                                        x->work,
                                                                        &x->lwork,
                                                                        has_integers ? x->iwork : &integers,
                                                                        &integers_length,
                                                                        &info,
                                                                        length,
                                                                        length});
    return info > 0 ? x->n + info : 0;
}

void gs_sort_schur_form(const gs_call *call, const gs_geesx_args *x) {
    const double best_work = gs_get_real(call, x->work, 0);
    for (int64_t j = 0; j < x->n; j++)
        gs_set_integer(call, x->bwork, j, selects(call, x, j));
    int64_t info = reorder(call, x);
    if (info == 0 && !gs_call_is_complex(call))
        info = count_again(call, x);
    gs_set_real(call, x->work, 0, best_work);
    gs_set_integer(call, x->info, 0, info);
}

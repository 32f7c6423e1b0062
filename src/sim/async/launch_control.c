/* Cluster launch control: a running cluster takes over the work of one that has not started.
 *
 * A GPU may refuse at any time. Here each cluster is granted two, so that its loop comes round
 * to its first buffers again, but no one cluster does the whole grid. They are taken from the
 * grid's end, where the ragged tiles are. The answer holds the first block's x, y and z, and then 1
 * for success. */
#include "sim/async/families.h"
#include "sim/async/transfer.h"
#include "sim/machine/cluster.h"

#include <string.h>

enum { MOST_GRANTED = 2, ANSWER_WORDS = 4 };

static void cancel(sp_sim_cluster *cluster, uint32_t answer[ANSWER_WORDS])
{
    sp_sim_run *run = cluster->run;
    int64_t corner[3];
    if (cluster->cancelled == MOST_GRANTED || run->next_cluster >= run->end_of_clusters)
        return;
    cluster->cancelled++;
    sp_corner_of_cluster(run->launch, --run->end_of_clusters, corner);
    for (int axis = 0; axis < 3; axis++)
        answer[axis] = (uint32_t)corner[axis];
    answer[3] = 1;
}

static void run_try_cancel(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    SP_EACH_LANE(lane, lanes)
    {
        uint32_t answer[ANSWER_WORDS] = {0};
        uint8_t marks[sizeof answer];
        sp_bulk_copy copy = {
            {warp, op, lane}, op->detail, 1, sizeof answer, .pitch = sizeof answer};
        memset(marks, SP_BYTE_REAL, sizeof marks);
        cancel(warp->cluster, answer);
        sp_begin_bulk_copy(&copy, sizeof answer, (sp_marks){0});
        if (copy.is_placed)
            sp_deliver(&copy, 0, sizeof answer, (const uint8_t *)answer, marks);
        copy.changed = copy.ranks;
        sp_end_bulk_copy(&copy, sizeof answer);
    }
}

bool sp_decode_try_cancel(sp_decoder *d)
{
    const int64_t *cluster = d->request->cluster;
    sp_copy_form form = {.shared = sp_access_form_of(d, SP_EVENT_BULK_WRITE),
                         .multicasts = sp_with(d, "multicast::cluster::all")};
    form.offsets[SP_SHARED_SIDE] = sp_add_address(d, sp_operand(d, 0), &form.shared.space);
    sp_add_source_register(d, SP_NO_REG);
    form.offsets[SP_MBARRIER_SOURCE] = sp_add_address(d, sp_operand(d, 1), &form.shared.space);
    sp_add_source_register(d, sp_constant(d, (1U << cluster[0] * cluster[1] * cluster[2]) - 1, 32));
    sp_name_operation(d, "clusterlaunchcontrol.try_cancel");
    sp_emit_bulk_copy(d, run_try_cancel, &form, SP_DETAIL(d, form));
    return true;
}

/* The results are the answer's words, from the one that the variant names. */
static void run_query(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    sp_word words[SP_MAX_WORDS];
    sp_pack_words(warp, op->sources, 2, 64, words);
    sp_unpack_words(warp, op->results, op->result_count, 32, false, lanes, words + op->variant);
}

bool sp_decode_query_cancel(sp_decoder *d)
{
    const uint32_t first = sp_with(d, "is_canceled")          ? 3
                           : sp_with(d, "get_first_ctaid::z") ? 2
                                                              : sp_with(d, "get_first_ctaid::y");
    const int results = sp_add_results(d, sp_operand(d, 0));
    if (sp_add_sources(d, sp_operand(d, 1), 64) != 2 || (int)first + results > ANSWER_WORDS)
        sp_refuse_operands(d);
    sp_emit(d, run_query, SP_COMPUTES)->variant = first;
    return true;
}

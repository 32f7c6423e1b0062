#include "judge/phrases.h"

#include <string.h>

#include "judge/doubt.h"

sp_shown_access sp_show_access(const sp_recorded_launch *launch, const sp_witness *witness,
                               const char *buffer)
{
    const sp_site *site = &launch->sites[witness->site];
    return (sp_shown_access){
        .operation = site->operation ? site->operation : sp_operation_name(witness->kind),
        .writes = !sp_only_reads(witness->kind) && witness->kind != SP_EVENT_EXIT,
        .buffer = buffer,
        .site = site,
        .rank = witness->block,
        .thread = witness->thread};
}

const char *sp_wait_for(sp_event_kind kind)
{
    switch (kind) {
    case SP_EVENT_COPY:
        return "cp.async.wait_group or __pipeline_wait_prior";
    case SP_EVENT_ASYNC_STORE:
    case SP_EVENT_BULK_WRITE:
        return "on its mbarrier";
    case SP_EVENT_BULK_READ:
        return "cp.async.bulk.wait_group, or on its mbarrier";
    case SP_EVENT_MMA_READ:
        return "wgmma.wait_group";
    case SP_EVENT_TENSOR_LOAD:
        return "tcgen05.wait::ld";
    case SP_EVENT_TENSOR_STORE:
        return "tcgen05.wait::st";
    case SP_EVENT_TENSOR_MMA_READ:
    case SP_EVENT_TENSOR_MMA_WRITE:
        return "on the mbarrier of its tcgen05.commit";
    default:
        return NULL;
    }
}

static const char *const causes[SP_DOUBT_COUNT] = {
    [SP_DOUBT_BARRIER] = "some arrivals at a barrier were not recorded",
    [SP_DOUBT_MBARRIER] = "the phases of an mbarrier could not be followed",
    [SP_DOUBT_FLAG] =
        "threads may be using a flag in shared memory, which a recording cannot follow",
    [SP_DOUBT_FENCE] = "threads may signal each other through global memory",
    [SP_DOUBT_BULK_WAIT] = "the waits for bulk stores were not recorded",
    [SP_DOUBT_EXTENT] = "it is not known exactly which bytes some accesses use",
    [SP_DOUBT_VALUE] = "the values are not known, and writes of one value do not race",
    [SP_DOUBT_CHANCE] = "they store different made-up values, which happen to be equal",
    [SP_DOUBT_ADDRESS] = "made-up values went into an address",
    [SP_DOUBT_PATH] = "made-up memory decided whether an access ran",
    [SP_DOUBT_UNKNOWN] = "an instruction that may order threads was passed over",
    [SP_DOUBT_OPERAND] = "made-up values went into the number or the count of a barrier",
    [SP_DOUBT_BRANCH] = "it is not known whether a fence or a shuffle between them ran",
    [SP_DOUBT_CLASS] =
        "the recording does not show whether they belong to a flag or to a compare-and-swap loop",
    [SP_DOUBT_PROXY] = "proxy fences were not recorded",
    [SP_DOUBT_LOCKSTEP] = "a shuffle or a matrix instruction may order them on a GPU",
};

/* The recorder's own words, which have the cure, where it has some for this doubt. */
static const char *cause_of(const sp_recorded_launch *launch, sp_doubt doubt)
{
    static const sp_doubt doubt_of[] = {[SP_UNSEEN_BARRIER_ARRIVE] = SP_DOUBT_BARRIER,
                                        [SP_UNSEEN_BULK_WAIT] = SP_DOUBT_BULK_WAIT,
                                        [SP_UNSEEN_FENCE] = SP_DOUBT_FENCE,
                                        [SP_UNSEEN_MBARRIER] = SP_DOUBT_MBARRIER};
    for (int i = 0; i < launch->unseen_count; i++) {
        const sp_unseen *unseen = &launch->unseen[i];
        if ((int)unseen->kind < SP_COUNT(doubt_of) && doubt_of[unseen->kind] == doubt)
            return unseen->reason;
    }
    return causes[doubt];
}

void sp_put_doubts(sp_text *text, const sp_recorded_launch *launch, unsigned doubts)
{
    const char *link = ", but ";
    if (doubts != 1U << SP_DOUBT_LOCKSTEP)
        doubts &= ~(1U << SP_DOUBT_LOCKSTEP);
    for (int doubt = 0; doubt < SP_DOUBT_COUNT; doubt++) {
        if (doubts & 1U << doubt) {
            sp_text_printf(text, "%s%s", link, cause_of(launch, (sp_doubt)doubt));
            link = "; and ";
        }
    }
}

static bool is_in_one_file(const sp_site *a, const sp_site *b)
{
    return a->file && b->file && !strcmp(a->file, b->file);
}

/* Which ran first is chance, so the order is that of the code. If a barrier of the whole block
 * stands between the two already, they met on the way round a loop. */
const char *sp_place_for_barrier(sp_arena *arena, const sp_survey *survey, const sp_site *a,
                                 const sp_site *b)
{
    const sp_site *sites = survey->launch->sites;
    const sp_site *first = b->offset < a->offset ? b : a, *second = first == a ? b : a;
    bool goes_round = false;
    for (int i = 0; i < survey->launch->site_count; i++)
        goes_round |= survey->sites[i].is_block_barrier && !a->function && !b->function &&
                      !sites[i].function && first->offset < sites[i].offset &&
                      sites[i].offset < second->offset;
    const sp_site *from = goes_round ? second : first, *to = goes_round ? first : second;
    for (int i = 0; is_in_one_file(from, to) && i < survey->launch->site_count; i++) {
        if (survey->sites[i].is_block_barrier && is_in_one_file(from, &sites[i]) &&
            to->line < sites[i].line && sites[i].line < from->line)
            return sp_format(arena,
                             "after %s, before the next trip reaches %s (the one at line %d orders "
                             "them only the other way round)",
                             sp_site_name(arena, from), sp_site_name(arena, to), sites[i].line);
    }
    return sp_format(arena, "between %s and %s", sp_site_name(arena, from),
                     sp_site_name(arena, to));
}

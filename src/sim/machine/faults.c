#include "sim/machine/faults.h"

#include "base/arith.h"
#include <inttypes.h>

enum { MOST_FAULTS = 100, MOST_MIB = 1024 };

void sp_stop_run(sp_sim_run *run, const sp_sim_op *op, const char *format, ...)
{
    if (run->stopped)
        return;
    run->stopped = true;
    sp_text reason = {.arena = run->keep};
    va_list arguments;
    va_start(arguments, format);
    sp_text_vprintf(&reason, format, arguments);
    va_end(arguments);
    *SP_PUSH(run->keep, run->launch->unseen, run->launch->unseen_count) =
        (sp_unseen){SP_UNSEEN_REST, op ? op->site : -1, -1, sp_text_string(&reason)};
}

bool sp_take_memory(sp_sim_run *run, int64_t bytes)
{
    run->bytes += bytes;
    run->work += bytes / SP_BYTES_PER_WORK;
    if (run->bytes <= (int64_t)MOST_MIB << 20)
        return true;
    sp_stop_run(run, NULL, "the threads' registers and memory would take more than %s MiB here",
                sp_commas(MOST_MIB).text);
    return false;
}

const char *sp_where_is(const sp_sim_run *run, int site)
{
    const sp_site *place = &run->program->sites[site];
    return place->file ? sp_site_name(run->keep, place)
                       : sp_format(run->keep, "line %" PRIu32 " of the PTX", place->offset);
}

const char *sp_thread_name(const sp_sim_run *run, int rank, int thread)
{
    return run->launch->cluster_blocks > 1
               ? sp_format(run->keep, "thread %d of block %d", thread, rank)
               : sp_format(run->keep, "thread %d", thread);
}

const char *sp_argument_flags(const sp_sim_run *run, uint32_t facts)
{
    sp_text flags = {.arena = run->keep};
    SP_EACH_LANE(bit, facts & SP_ARGUMENT_FACTS)
    {
        const sp_argument_name name = run->argument_names[bit];
        sp_text_printf(&flags, "%s--arg %d", flags.length ? " " : "", name.index);
        if (name.offset >= 0)
            sp_text_printf(&flags, "+%" PRId64, name.offset);
        sp_text_put(&flags, bit == SP_ARGUMENT_BITS - 1 ? "=N and those after it" : "=N");
    }
    return sp_text_string(&flags);
}

sp_marks sp_causes(const sp_sim_warp *warp, uint32_t lanes, sp_marks marks)
{
    sp_marks causes = {.made_up = (marks.made_up | warp->by_memory.lanes) & lanes,
                       .facts = marks.facts & SP_ARGUMENT_FACTS};
    if (warp->by_arguments.lanes & lanes)
        causes.facts |= warp->steering_arguments;
    else if (marks.facts & SP_STEERED)
        causes.facts |= warp->cluster->steering_arguments;
    return causes;
}

sp_fault_access sp_access_by(const sp_sim_warp *warp, const sp_sim_op *op, uint32_t lane,
                             const char *operation, bool writes)
{
    const char *own = warp->run->program->sites[op->site].operation;
    return (sp_fault_access){own ? own : operation, writes, op->site, warp->block->rank,
                             sp_thread_of(warp, lane)};
}

static bool is_same_fault(const sp_sim_run *run, const sp_fault *fault, sp_code code,
                          const char *buffer, int site)
{
    const sp_site *a = &run->program->sites[fault->accesses[0].site],
                  *b = &run->program->sites[site];
    return fault->code == code &&
           (fault->buffers.count ? fault->buffers.items[0] : NULL) == buffer &&
           (a->file ? a->file == b->file && a->line == b->line : !b->file && (buffer || a == b));
}

/* The worse a fault is known to be, the more it weighs. */
static int weight(sp_severity severity, bool undecided)
{
    return undecided ? 1 : severity == SP_ERROR ? 2 : 0;
}

static const char *how_to_settle(const sp_sim_run *run, sp_marks causes)
{
    const char *flags = sp_argument_flags(run, causes.facts);
    if (!causes.made_up)
        return sp_format(run->keep, "made-up arguments may be the cause: give %s", flags);
    if (run->request->device_memory)
        return "made-up values, such as the results of tensor cores or of blocks that did not run, "
               "may be the cause";
    return "made-up memory may be the cause: simulate a program that fills it";
}

void sp_stop_thread(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lane, const char *what)
{
    sp_sim_run *run = warp->run;
    const sp_marks causes = sp_causes(warp, 1U << lane, (sp_marks){0});
    const bool in_doubt = causes.made_up || causes.facts;
    sp_stop_run(run, op, "%s %s at %s, which ended the launch%s%s",
                sp_thread_name(run, warp->block->rank, sp_thread_of(warp, lane)), what,
                sp_where_is(run, op->site), in_doubt ? "; " : "",
                in_doubt ? how_to_settle(run, causes) : "");
}

void sp_trap_lanes(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes, const char *what)
{
    enum { LAST_ROUNDS = 3 };
    sp_sim_run *run = warp->run;
    warp->running &= ~lanes;
    if (run->stopped || run->last_rounds)
        return;
    sp_stop_thread(warp, op, (uint32_t)sp_first_lane(lanes), what);
    run->stopped = false;
    run->last_rounds = LAST_ROUNDS;
}

sp_fault *sp_begin_fault(sp_sim_run *run, sp_code code, sp_severity severity, sp_marks causes,
                         const char *buffer, sp_fault_access access)
{
    sp_recorded_launch *launch = run->launch;
    const bool undecided = severity == SP_ERROR && (causes.made_up || causes.facts);
    sp_fault *fault = NULL, *lightest = NULL;
    run->work += launch->fault_count / 4;
    for (int i = 0; i < launch->fault_count && !fault; i++) {
        sp_fault *old = &launch->faults[i];
        if (is_same_fault(run, old, code, buffer, access.site))
            fault = old;
        if (!lightest ||
            weight(old->severity, old->undecided) < weight(lightest->severity, lightest->undecided))
            lightest = old;
    }
    if (!fault && launch->fault_count == MOST_FAULTS)
        fault = lightest;
    if (run->stopped ||
        (fault && weight(fault->severity, fault->undecided) >= weight(severity, undecided)))
        return NULL;
    if (!fault)
        fault = SP_PUSH(run->keep, launch->faults, launch->fault_count);
    *fault = (sp_fault){.code = code,
                        .severity = undecided ? SP_WARNING : severity,
                        .undecided = undecided,
                        .cure = undecided ? how_to_settle(run, causes) : NULL};
    if (buffer)
        *SP_PUSH(run->keep, fault->buffers.items, fault->buffers.count) = buffer;
    sp_add_fault_access(fault, access);
    return fault;
}

void sp_describe_fault(sp_sim_run *run, sp_fault *fault, const char *cure, const char *format, ...)
{
    sp_text message = {.arena = run->keep};
    va_list arguments;
    va_start(arguments, format);
    sp_text_vprintf(&message, format, arguments);
    va_end(arguments);
    fault->message = sp_text_string(&message);
    fault->cure = fault->cure ? sp_format(run->keep, "%s. If it is real, %s", fault->cure, cure)
                              : sp_format(run->keep, "%s", cure);
}

void sp_add_fault_access(sp_fault *fault, sp_fault_access access)
{
    for (int i = 0; i < fault->access_count; i++)
        if (fault->accesses[i].site == access.site)
            return;
    if (fault->access_count < SP_MAX_SHOWN_ACCESSES)
        fault->accesses[fault->access_count++] = access;
}

uint32_t sp_array_end(const sp_sim_run *run, const sp_shared_array *array)
{
    return array->is_dynamic ? run->window_end : array->start + array->bytes;
}

const sp_shared_array *sp_buffer_near(const sp_sim_run *run, const sp_shared_array *array,
                                      int64_t offset)
{
    const sp_window *window = &run->program->window;
    const int arena = run->request->arena;
    if (!array || (arena < 0 ? !array->is_dynamic : array->variable != arena))
        return array;
    int64_t least = INT64_MAX;
    for (const sp_shared_array *buffer = window->buffers;
         buffer < window->buffers + window->buffer_count; buffer++) {
        const int64_t far =
            sp_max(buffer->start - offset, offset - buffer->start - buffer->bytes + 1);
        if (far < least && buffer->bytes && !buffer->is_alias) {
            least = far;
            array = buffer;
        }
    }
    return array;
}

const sp_shared_array *sp_array_holding(const sp_sim_run *run, uint32_t offset)
{
    const sp_window *window = &run->program->window;
    for (int i = 0; i < window->array_count; i++)
        if (offset >= window->arrays[i].start && offset < sp_array_end(run, &window->arrays[i]))
            return sp_buffer_near(run, &window->arrays[i], offset);
    return NULL;
}

const char *sp_mbarrier_name(const sp_sim_run *run, uint32_t offset)
{
    const sp_shared_array *array = sp_array_holding(run, offset);
    if (!array)
        return sp_format(run->keep, "the mbarrier at address %s", sp_commas(offset).text);
    if (array->bytes == sizeof(uint64_t))
        return sp_format(run->keep, "the mbarrier '%s'", array->name);
    return sp_format(run->keep, "the mbarrier at byte %s of '%s'",
                     sp_commas(offset - array->start).text, array->name);
}

static void report_reading(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lane,
                           sp_reading reading, const char *reached)
{
    sp_sim_run *run = warp->run;
    const uint32_t offset = 4U * reading.word;
    const sp_shared_array *array = reading.in_tensor_memory ? NULL : sp_array_holding(run, offset);
    const char *operation = run->program->sites[reading.site].operation;
    sp_marks causes =
        sp_join_marks(sp_causes(warp, 1U << lane, (sp_marks){0}), warp->cluster->doubted_writes);
    if (reading.in_doubt)
        causes = sp_join_marks(causes, warp->cluster->doubted_readings);
    sp_fault *fault =
        sp_begin_fault(run, SP_UNWRITTEN_READ, reading.through_tensor_core ? SP_WARNING : SP_ERROR,
                       causes, array ? array->name : NULL,
                       (sp_fault_access){operation ? operation : "load", false, (int)reading.site,
                                         (int)reading.rank, (int)reading.thread});
    if (!fault)
        return;
    sp_add_fault_access(fault, sp_access_by(warp, op, lane, "use", false));
    const char *what =
        reading.in_tensor_memory
            ? sp_format(run->keep, "column %d of tensor memory", (int)reading.word)
            : sp_format(run->keep, "byte %s of %s",
                        sp_commas(offset - (array ? array->start : 0)).text,
                        array ? sp_format(run->keep, "'%s'", array->name) : "shared memory");
    sp_describe_fault(run, fault,
                      "write those bytes first, as zeros if they pad a tile or a struct, or do "
                      "not use what is read from them",
                      "%s reads %s, which nothing has written, and the value reaches %s%s",
                      sp_thread_name(run, (int)reading.rank, (int)reading.thread), what, reached,
                      reading.through_tensor_core ? " by way of a tensor core" : "");
}

void sp_doubt_unwritten(const sp_sim_warp *warp, sp_unwritten *unwritten, uint32_t lanes,
                        sp_marks marks)
{
    const sp_marks causes = sp_causes(warp, lanes, marks);
    const uint32_t doubted = causes.facts ? lanes : causes.made_up;
    if (doubted)
        warp->cluster->doubted_readings = sp_join_marks(warp->cluster->doubted_readings, causes);
    SP_EACH_LANE(lane, doubted)
    {
        unwritten->readings[lane].in_doubt = true;
    }
}

void sp_report_unwritten(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes,
                         const sp_unwritten *unwritten, const char *reached)
{
    /* A store that went astray is the fault, and is reported already. */
    if (warp->cluster->dropped_store)
        return;
    const sp_reading *last = NULL;
    SP_EACH_LANE(lane, lanes)
    {
        const sp_reading *reading = &unwritten->readings[lane];
        if (!last || last->site != reading->site || last->in_doubt != reading->in_doubt ||
            last->through_tensor_core != reading->through_tensor_core)
            report_reading(warp, op, lane, *reading, reached);
        last = reading;
    }
}

/* Why the answer is no: the problems, and the sum that goes over a limit. */
#include "report/text/page.h"

#include "base/arith.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_PROBLEMS = 16, MAX_PEAK_BUFFERS = 12, MAX_BUDGETS = 8 };

typedef struct {
    const sp_finding *problem;
    sp_strings names; /* of the targets that have it */
} shared_problem;

static void write_finding(sp_page *page, const shared_problem *found)
{
    const sp_finding *problem = found->problem;
    sp_text where = {.arena = page->arena};
    if (problem->loc.source)
        sp_text_printf(&where, "line %d: ", sp_locate(problem->loc).line);
    if (page->count > 1)
        sp_text_printf(&where, "%s: ",
                       found->names.count == page->count
                           ? "all targets"
                           : sp_name_list(page->arena, found->names.items, found->names.count));
    sp_page_note(page, SP_TONE_BAD, "%s%s [%s]", sp_text_string(&where), problem->message,
                 sp_code_name(problem->code));
}

void sp_write_problems(sp_page *page)
{
    shared_problem shared[MAX_PROBLEMS] = {0};
    int count = 0;
    int64_t left_out = 0;
    for (int i = 0; i < page->count; i++) {
        const sp_plan *plan = &page->plans->plans[i];
        for (int p = 0; p < plan->problem_count; p++) {
            const sp_finding *problem = &plan->problems[p];
            int f = 0;
            while (f < count && (shared[f].problem->loc.offset != problem->loc.offset ||
                                 strcmp(shared[f].problem->message, problem->message) != 0))
                f++;
            if (f == MAX_PROBLEMS) {
                left_out++;
                continue;
            }
            if (f == count)
                shared[count++].problem = problem;
            sp_strings *names = &shared[f].names;
            *SP_PUSH(page->arena, names->items, names->count) = plan->target.name;
        }
    }
    sp_page_section(page, "Problems");
    for (int f = 0; f < count; f++)
        write_finding(page, &shared[f]);
    sp_page_left_out(page, left_out, "more problem");
}

/* The terms go down and the targets across. */
typedef struct {
    sp_table table;
    const sp_plan *plans[MAX_BUDGETS];
    int count;
} ledger;

static void add_term(ledger *l, const char *label, int64_t bytes)
{
    sp_table_cell(&l->table, SP_TONE_PLAIN, "%s", label);
    for (int i = 0; i < l->count; i++)
        sp_table_number(&l->table, SP_TONE_PLAIN, bytes);
}

static int by_size(const void *left, const void *right)
{
    const sp_buffer *a = *(const sp_buffer *const *)left, *b = *(const sp_buffer *const *)right;
    return a->bytes != b->bytes ? sp_compare(b->bytes, a->bytes) : (a > b) - (a < b);
}

/* The buffers of the peak, largest first, and what else the arena's size is made of. */
static void add_arena_terms(const sp_page *page, ledger *l, const sp_placement *placement)
{
    const sp_resolved *resolved = placement->resolved;
    const sp_buffer **peak = SP_NEW(page->arena, const sp_buffer *, resolved->buffer_count);
    int count = 0;
    for (int i = 0; i < resolved->buffer_count; i++) {
        const sp_buffer *buffer = &resolved->buffers[i];
        if (buffer->host < 0 && buffer->bytes &&
            (placement->no_overlap || sp_runs_has(buffer->sets, placement->peak_set)))
            peak[count++] = buffer;
    }
    qsort(peak, (size_t)count, sizeof *peak, by_size);
    int64_t rest = placement->bytes, smaller = 0;
    for (int i = 0; i < count; i++) {
        rest -= peak[i]->bytes;
        if (i < MAX_PEAK_BUFFERS)
            add_term(l, sp_format(page->arena, "%s %s", i ? "+" : " ", peak[i]->name),
                     peak[i]->bytes);
        else
            smaller += peak[i]->bytes;
    }
    if (smaller)
        add_term(l,
                 sp_format(page->arena, "+ %s",
                           sp_counted(page->arena, count - MAX_PEAK_BUFFERS, "smaller buffer")),
                 smaller);
    add_term(l, rest < 0 ? "- colliding pins" : "+ padding and gaps", rest < 0 ? -rest : rest);
}

static void add_target_terms(ledger *l)
{
    static const struct {
        const char *label;
        sp_tone tone;
    } terms[] = {{"+ static variables", SP_TONE_PLAIN},
                 {"+ static padding", SP_TONE_PLAIN},
                 {"= needed", SP_TONE_BOLD},
                 {"- limit", SP_TONE_PLAIN},
                 {"= over by", SP_TONE_BAD}};
    for (int t = 0; t < SP_COUNT(terms); t++) {
        sp_table_cell(&l->table, terms[t].tone, "%s", terms[t].label);
        for (int i = 0; i < l->count; i++) {
            const sp_plan *plan = l->plans[i];
            const int64_t bytes[] = {
                plan->declared_static_bytes, plan->static_bytes - plan->declared_static_bytes,
                plan->static_bytes + plan->placement->bytes, plan->limit_bytes, -plan->spare_bytes};
            sp_table_number(&l->table, terms[t].tone, bytes[t]);
        }
    }
}

static void write_peak(sp_page *page, const sp_placement *placement)
{
    const sp_flow *flow = &placement->resolved->layout->flow;
    if (placement->no_overlap || flow->phase_count == 1 || !placement->bytes)
        return;
    if (placement->peak_phases.count)
        sp_page_line(page, SP_TONE_PLAIN, "Live at the peak, in %s:",
                     sp_phases_phrase(page->arena, flow, placement->peak_phases));
    else
        sp_page_line(page, SP_TONE_PLAIN, "The peak is a pair that \"conflicts\" keeps apart:");
}

static void write_limit_notes(sp_page *page, const ledger *l)
{
    bool reserved = false, dynamic_fits = false;
    for (int i = 0; i < l->count; i++) {
        const sp_plan *plan = l->plans[i];
        reserved |= plan->target.reserved_shared_per_block > 0;
        dynamic_fits |=
            plan->static_bytes + plan->placement->bytes <= sp_shared_limit(&plan->target);
    }
    if (page->plans->layout->static_storage)
        sp_page_line(page, SP_TONE_DIM, "That is the limit of static shared memory.%s",
                     dynamic_fits ? " With \"storage\": \"dynamic\" it is higher." : "");
    else if (reserved)
        sp_page_line(page, SP_TONE_DIM,
                     "The limit counts the opt-in, and already leaves out the driver's reserve.");
}

void sp_write_budget(sp_page *page, const sp_target_group *group)
{
    sp_column columns[MAX_BUDGETS + 1] = {{"", SP_COLUMN_LEFT}};
    ledger l = {0};
    int over = 0;
    for (int i = 0; i < group->count; i++) {
        if (group->plans[i]->spare_bytes >= 0 || over++ >= MAX_BUDGETS)
            continue;
        l.plans[l.count++] = group->plans[i];
        columns[l.count] = (sp_column){sp_printable(page->arena, group->names[i]), SP_COLUMN_RIGHT};
    }
    if (!over)
        return;
    l.table = (sp_table){.arena = page->arena, .columns = columns, .column_count = l.count + 1};
    add_arena_terms(page, &l, group->placement);
    add_target_terms(&l);
    sp_page_section(page, "Over the limit");
    write_peak(page, group->placement);
    sp_page_table(page, &l.table);
    sp_page_left_out(page, over - l.count, "more target");
    write_limit_notes(page, &l);
}

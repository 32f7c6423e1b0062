/* Why the answer is no: the problems, and the sum that goes over a limit. */
#include "report/text/page.h"

#include "base/arith.h"
#include "report/shared_findings.h"

#include <stdlib.h>

enum { MAX_PEAK_BUFFERS = 12, MAX_BUDGETS = 8 };

static void write_finding(sp_page *page, const sp_shared_finding *shared)
{
    const sp_finding *finding = shared->finding;
    sp_text where = {.arena = page->arena};
    if (finding->loc.source && finding->severity != SP_NOTE)
        sp_text_printf(&where, "line %d: ", sp_locate(finding->loc).line);
    sp_text_put(&where, sp_targets_prefix(page->arena, shared, page->count));
    if (finding->severity == SP_ERROR) {
        sp_page_note(page, SP_TONE_BAD, "%s%s [%s]", sp_text_string(&where), finding->message,
                     sp_code_name(finding->code));
        return;
    }
    /* A remark stands among the notes, which are sentences. */
    const char *rest = finding->message;
    if (!where.length && *rest >= 'a' && *rest <= 'z')
        sp_text_printf(&where, "%c", *rest++ - 'a' + 'A');
    sp_page_note(page, finding->severity == SP_WARNING ? SP_TONE_WARN : SP_TONE_DIM, "%s%s.",
                 sp_text_string(&where), rest);
}

/* A plan's findings are those of its launch and more. */
static const sp_finding *findings_of(const sp_page *page, int row, bool remarks, int *count)
{
    const sp_judged_launch *judged = page->rows[row].judged;
    const sp_plan *plan = page->plans ? &page->plans->plans[row] : NULL;
    if (remarks) {
        *count = plan ? plan->remark_count : judged->remark_count;
        return plan ? plan->remarks : judged->remarks;
    }
    *count = plan ? plan->problem_count : judged->problem_count;
    return plan ? plan->problems : judged->problems;
}

static void write_findings(sp_page *page, bool remarks)
{
    sp_shared_findings shared = {0};
    for (int row = 0; row < page->count; row++) {
        int count;
        const sp_finding *findings = findings_of(page, row, remarks, &count);
        for (int i = 0; i < count; i++)
            sp_share_finding(page->arena, &shared, &findings[i], page->names[row]);
    }
    for (int i = 0; i < shared.count; i++)
        write_finding(page, &shared.items[i]);
    sp_page_left_out(page, shared.left_out, remarks ? "more remark" : "more problem");
}

void sp_write_problems(sp_page *page)
{
    sp_page_section(page, "Problems");
    write_findings(page, false);
}

void sp_write_remarks(sp_page *page)
{
    write_findings(page, true);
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
    bool overread = false;
    for (int i = 0; i < resolved->buffer_count; i++) {
        const sp_buffer *buffer = &resolved->buffers[i];
        overread |= buffer->overread > 0;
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
    add_term(l,
             rest < 0   ? "- colliding pins"
             : overread ? "+ gaps and over-reads"
                        : "+ padding and gaps",
             rest < 0 ? -rest : rest);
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
        const sp_judged_launch *judged = group->plans[i]->judged;
        /* Too many static variables beside a dynamic arena are no sum of buffers. */
        bool not_a_sum = judged->check.static_limit_binds && !judged->shape.static_arena;
        if (judged->check.spare_bytes >= 0 || not_a_sum || over++ >= MAX_BUDGETS)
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

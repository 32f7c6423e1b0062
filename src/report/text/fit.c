#include "report/fit.h"

#include "base/json_writer.h"
#include "report/phrases.h"
#include "report/text/table.h"

#include <string.h>

enum { INDENT = 2 };

typedef struct {
    sp_text *out;
    sp_arena *arena;
    const sp_style *style;
    const sp_fits *fits;
    const sp_candidates *candidates;
} page;

/* "BM=64, T=half"; with `types_only`, "T=half". */
static const char *values_of(const page *p, const sp_trial *trial, bool types_only)
{
    sp_text text = {.arena = p->arena};
    for (int i = 0; i < p->candidates->axis_count; i++) {
        const sp_axis *axis = &p->candidates->axes[i];
        if (sp_axis_is_given(axis, trial->number) && (!types_only || axis->param < 0))
            sp_list_add(&text, "%s=%s", axis->name, sp_axis_text(p->arena, axis, trial->number));
    }
    return sp_text_string(&text);
}

static const char *choice_of(const page *p, const sp_trial *trial)
{
    const char *values = values_of(p, trial, false);
    return *values ? values : "the layout as it is";
}

static const char *size_of(const page *p, const sp_trial *trial)
{
    const char *bytes = sp_counted(p->arena, trial->bytes, "byte");
    return trial->tensor_columns
               ? sp_format(p->arena, "%s and %s", bytes,
                           sp_counted(p->arena, trial->tensor_columns, "tensor column"))
               : bytes;
}

static void add_columns(sp_table *table, sp_tone tone, const sp_trial *trial)
{
    if (trial->tensor_columns)
        sp_table_number(table, tone, trial->tensor_columns);
    else
        sp_table_blank(table);
}

static void write_all(const page *p, const sp_fit *fit)
{
    const sp_column columns[] = {
        {"candidate", SP_COLUMN_PROSE},      {"bytes", SP_COLUMN_RIGHT},
        {"tensor columns", SP_COLUMN_RIGHT}, {"blocks/SM", SP_COLUMN_RIGHT},
        {"verdict", SP_COLUMN_LEFT},
    };
    sp_table table = {.arena = p->arena, .columns = columns, .column_count = SP_COUNT(columns)};
    page row = *p;
    row.arena = sp_arena_child(p->arena);
    for (int64_t i = 0; i < p->candidates->count; i++) {
        sp_arena_reset(row.arena);
        const sp_trial *trial = &fit->all[sp_candidate_as_written(p->candidates, i)];
        bool is_best = fit->best.exists && trial->number == fit->best.number;
        sp_tone tone = is_best ? SP_TONE_GOOD : SP_TONE_PLAIN;
        sp_table_cell(&table, tone, "%s", choice_of(&row, trial));
        if (trial->bytes < 0)
            sp_table_blank(&table);
        else
            sp_table_number(&table, tone, trial->bytes);
        add_columns(&table, tone, trial);
        sp_table_number(&table, tone, trial->blocks_per_sm);
        if (trial->faults)
            sp_table_cell(&table, SP_TONE_BAD, "%s", sp_first_problem(trial));
        else
            sp_table_cell(&table, tone, "%s", is_best ? "best" : "fits");
    }
    sp_arena_free(row.arena);
    sp_text_put(p->out, "\n");
    sp_table_write(p->out, p->style, &table, INDENT);
}

static void write_frontier(const page *p, const sp_fit *fit)
{
    const char *objective = p->fits->options->maximize;
    const sp_column columns[] = {
        {"blocks/SM", SP_COLUMN_RIGHT},
        {"warps/SM", SP_COLUMN_RIGHT},
        {"bytes", SP_COLUMN_RIGHT},
        {"tensor columns", SP_COLUMN_RIGHT},
        {objective ? sp_clip(p->arena, p->style, objective, 24) : "", SP_COLUMN_RIGHT},
        {"best choice", SP_COLUMN_PROSE},
    };
    sp_table table = {.arena = p->arena, .columns = columns, .column_count = SP_COUNT(columns)};
    for (const sp_trial *c = fit->frontier; c < fit->frontier + fit->frontier_count; c++) {
        sp_tone tone = c->number == fit->best.number ? SP_TONE_GOOD : SP_TONE_PLAIN;
        sp_table_number(&table, tone, c->blocks_per_sm);
        sp_table_number(&table, tone, c->warps_per_sm);
        sp_table_number(&table, tone, c->bytes);
        add_columns(&table, tone, c);
        if (objective)
            sp_table_number(&table, tone, c->score);
        else
            sp_table_blank(&table);
        sp_table_cell(&table, tone, "%s", choice_of(p, c));
    }
    sp_table_write(p->out, p->style, &table, INDENT);
}

static void write_choice(const page *p, const sp_fit *fit)
{
    const sp_trial *best = &fit->best;
    const char *lead = sp_format(p->arena, "%s: ", sp_printable(p->arena, fit->goal.target.name));
    if (best->exists) {
        const char *conditions = sp_conditions_phrase(p->arena, fit->conditions);
        sp_paragraph(p->out, p->style, SP_TONE_GOOD, lead, "%s takes %s%s, for %s per SM%s%s",
                     choice_of(p, best), size_of(p, best),
                     best->needs_opt_in ? " with the opt-in" : "",
                     sp_counted(p->arena, best->blocks_per_sm, "block"), conditions ? " with " : "",
                     conditions ? conditions : "");
        return;
    }
    sp_text codes = {.arena = p->arena};
    for (int kind = 0; kind < SP_CODE_COUNT; kind++) {
        if (fit->faults & SP_CODE_BIT(kind))
            sp_list_add(&codes, "%s", sp_code_name((sp_code)kind));
    }
    sp_outcome outcome = sp_outcome_of_fit(fit);
    sp_paragraph(p->out, p->style, sp_tone_of(outcome), lead, "nothing %s [%s]",
                 outcome == SP_FAILS ? "fits" : "is known to fit", sp_text_string(&codes));
    if (fit->faults & 1U << SP_NOT_JUDGED)
        sp_paragraph(p->out, p->style, SP_TONE_WARN, "  not judged: ",
                     "that needs the layout's \"block\", a target with a count of SMs or a linked "
                     "binary; `smemplan plan` says which");
}

static void write_fit(const page *p, const sp_fit *fit)
{
    sp_text_put(p->out, "\n");
    write_choice(p, fit);
    if (fit->frontier_count > 1)
        write_frontier(p, fit);
    if (fit->near_miss.exists)
        sp_paragraph(p->out, p->style, SP_TONE_WARN, "  near miss: ", "%s is %s over",
                     choice_of(p, &fit->near_miss),
                     sp_counted(p->arena, -fit->near_miss.spare_bytes, "byte"));
    if (fit->undecided.exists)
        sp_paragraph(
            p->out, p->style, SP_TONE_WARN, "  undecided: ",
            "the effort ran out on %s, which would win if it can be packed in %s; a higher "
            "--effort may tell",
            choice_of(p, &fit->undecided), size_of(p, &fit->undecided));
    if (fit->skipped)
        sp_paragraph(p->out, p->style, SP_TONE_DIM, "  skipped: ", "%s whose expressions fail",
                     sp_counted(p->arena, fit->skipped, "candidate"));
    if (fit->all)
        write_all(p, fit);
}

/* Everything that made this choice what it is: the target's own params, -D and the varied values,
 * each replacing those before. */
static void write_params(const page *p, sp_json_writer *json, const sp_fit *fit)
{
    const sp_layout *layout = p->fits->layout;
    const sp_expr **values = SP_NEW(p->arena, const sp_expr *, layout->param_count);
    sp_findings muted = {.arena = p->arena, .muted = true};
    const sp_layout *bound =
        sp_layout_bind(p->arena, &muted, layout, fit->goal.entry, p->fits->options->plan.defines);
    for (int i = 0; bound && i < layout->param_count; i++) {
        if (bound->params[i].value != layout->params[i].value)
            values[i] = bound->params[i].value;
    }
    for (int i = 0; i < p->candidates->axis_count; i++) {
        const sp_axis *axis = &p->candidates->axes[i];
        if (axis->param >= 0 && sp_axis_is_given(axis, fit->best.number))
            values[axis->param] =
                sp_expr_number(p->arena, sp_axis_value(axis, fit->best.number), SP_NOWHERE);
    }
    sp_json_open(json, "params", "{");
    for (int i = 0; i < layout->param_count; i++) {
        if (values[i] && values[i]->op == SP_OP_NUMBER)
            sp_json_int(json, layout->params[i].name, values[i]->value);
        else if (values[i])
            sp_json_string(json, layout->params[i].name, values[i]->text);
    }
    sp_json_close(json, "}");
}

/* An entry of "targets" cannot hold these. */
static void write_types(const page *p)
{
    sp_text each = {.arena = p->arena};
    const char *first = NULL;
    bool differ = false;
    for (const sp_fit *fit = p->fits->fits; fit < p->fits->fits + p->fits->count; fit++) {
        const char *types = fit->best.exists ? values_of(p, &fit->best, true) : NULL;
        first = first ? first : types;
        differ |= types && strcmp(types, first) != 0;
        if (types && *types)
            sp_text_printf(&each, "%s%s for %s", each.length ? "; " : "", types,
                           fit->goal.target.name);
    }
    if (differ)
        sp_line(p->out, p->style, SP_TONE_PLAIN, 0,
                "The types differ by target, so give them with -D: %s.", each.data);
    else if (each.length)
        sp_line(p->out, p->style, SP_TONE_PLAIN, 0, "Set %s in \"types\", or with -D.", first);
}

static void write_paste(const page *p)
{
    sp_text list = {.arena = p->arena};
    sp_json_writer json = {.out = &list};
    int count = 0;
    sp_json_open(&json, NULL, "[");
    for (const sp_fit *fit = p->fits->fits; fit < p->fits->fits + p->fits->count; fit++) {
        const sp_target *target = &fit->goal.target;
        if (!fit->best.exists)
            continue;
        count++;
        sp_json_open_line(&json, NULL, "{");
        sp_json_string(&json, "target",
                       target->origin == SP_TARGET_BUILT_IN
                           ? target->name
                           : sp_format(p->arena, "sm_%d", target->arch));
        write_params(p, &json, fit);
        sp_json_close(&json, "}");
    }
    sp_json_close(&json, "]");
    if (!count)
        return;
    sp_text_put(p->out, "\n");
    write_types(p);
    sp_line(p->out, p->style, SP_TONE_BOLD, 0, "To paste into the file:");
    sp_text_printf(p->out, "\"targets\": %s", list.data);
}

const char *sp_fit_caveat(const sp_fits *fits)
{
    bool compiled = false;
    for (const sp_fit *fit = fits->fits; fit < fits->fits + fits->count; fit++) {
        if (!fit->registers_known)
            return "registers are unknown, so blocks per SM may be fewer, and a large block may "
                   "not launch; add \"registers\" to the file, or give --ptxas or --binary";
        compiled |= fit->goal.compiled != NULL;
    }
    return compiled ? "every candidate is judged with the registers and static bytes of the one "
                      "compiled kernel; check the winner once it is built"
                    : NULL;
}

/* What makes a candidate the best. */
static const char *aim_of(const page *p)
{
    const char *objective = p->fits->options->maximize;
    if (p->candidates->is_list && !objective)
        return "the first that fits";
    sp_text aim = {.arena = p->arena};
    sp_text_printf(&aim, "the largest %s", objective ? objective : "");
    for (int i = 0; !p->candidates->is_list && i < p->candidates->axis_count; i++)
        sp_text_printf(&aim, "%s%s", i || objective ? ", then " : "", p->candidates->axes[i].name);
    return aim.data;
}

void sp_write_fits_text(sp_text *out, const sp_fits *fits, const sp_style *style)
{
    const page p = {out, out->arena, style, fits, fits->candidates};
    const char *caveat = sp_fit_caveat(fits);
    sp_line(out, style, SP_TONE_BOLD, 0, "%s: %s, for %s", fits->layout->name,
            sp_counted(p.arena, p.candidates->count, "candidate"), aim_of(&p));
    if (fits->origin != SP_GOALS_NAMED)
        sp_line(out, style, SP_TONE_DIM, 0, "%s", sp_origin_phrase(fits->origin));
    if (caveat)
        sp_paragraph(out, style, SP_TONE_DIM, "note: ", "%s", caveat);
    for (int i = 0; i < fits->count; i++)
        write_fit(&p, &fits->fits[i]);
    write_paste(&p);
}

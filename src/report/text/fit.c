#include "report/text/fit.h"

#include "base/json_writer.h"
#include "report/phrases.h"
#include "report/text/table.h"

#include <inttypes.h>
#include <string.h>

enum { INDENT = 2 };

typedef struct {
    sp_text *out;
    sp_arena *arena;
    const sp_style *style;
    const sp_fits *fits;
} page;

static const char *name_of(const page *p, int axis)
{
    return p->fits->layout->params[p->fits->space.axes[axis].param].name;
}

static int64_t value_of(const page *p, int axis, const sp_candidate *candidate)
{
    return sp_axis_value(&p->fits->space.axes[axis], candidate->number);
}

static const char *choice_of(const page *p, const sp_candidate *candidate)
{
    sp_text text = {.arena = p->arena};
    for (int i = 0; i < p->fits->space.axis_count; i++)
        sp_list_add(&text, "%s=%" PRId64, name_of(p, i), value_of(p, i, candidate));
    return sp_text_string(&text);
}

static void write_frontier(const page *p, const sp_fit *fit)
{
    const char *objective = p->fits->options->maximize;
    const sp_column columns[] = {
        {"blocks/SM", SP_COLUMN_RIGHT},
        {"warps/SM", SP_COLUMN_RIGHT},
        {"bytes", SP_COLUMN_RIGHT},
        {objective ? sp_clip(p->arena, p->style, objective, 24) : "", SP_COLUMN_RIGHT},
        {"best choice", SP_COLUMN_PROSE},
    };
    sp_table table = {.arena = p->arena, .columns = columns, .column_count = SP_COUNT(columns)};
    for (const sp_candidate *c = fit->frontier; c < fit->frontier + fit->frontier_count; c++) {
        sp_tone tone = c->number == fit->best.number ? SP_TONE_GOOD : SP_TONE_PLAIN;
        sp_table_number(&table, tone, c->blocks_per_sm);
        sp_table_number(&table, tone, c->warps_per_sm);
        sp_table_number(&table, tone, c->bytes);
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
    const sp_candidate *best = &fit->best;
    const char *lead = sp_format(p->arena, "%s: ", sp_printable(p->arena, fit->goal.target.name));
    if (best->exists) {
        sp_paragraph(p->out, p->style, SP_TONE_GOOD, lead, "%s takes %s%s, for %s per SM",
                     choice_of(p, best), sp_counted(p->arena, best->bytes, "byte"),
                     best->needs_opt_in ? " with the opt-in" : "",
                     sp_counted(p->arena, best->blocks_per_sm, "block"));
        return;
    }
    sp_text codes = {.arena = p->arena};
    for (int kind = 0; kind < SP_CODE_COUNT; kind++) {
        if (fit->faults & 1U << kind)
            sp_list_add(&codes, "%s", sp_code_name((sp_code)kind));
    }
    sp_paragraph(p->out, p->style, SP_TONE_BAD, lead, "nothing fits [%s]", sp_text_string(&codes));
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
            choice_of(p, &fit->undecided), sp_counted(p->arena, fit->undecided.bytes, "byte"));
    if (fit->skipped)
        sp_paragraph(p->out, p->style, SP_TONE_DIM, "  skipped: ", "%s whose expressions fail",
                     sp_counted(p->arena, fit->skipped, "candidate"));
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
    for (int i = 0; i < p->fits->space.axis_count; i++)
        values[p->fits->space.axes[i].param] =
            sp_expr_number(p->arena, value_of(p, i, &fit->best), SP_NOWHERE);
    sp_json_open(json, "params", "{");
    for (int i = 0; i < layout->param_count; i++) {
        if (values[i] && values[i]->op == SP_OP_NUMBER)
            sp_json_int(json, layout->params[i].name, values[i]->value);
        else if (values[i])
            sp_json_string(json, layout->params[i].name, values[i]->text);
    }
    sp_json_close(json, "}");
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
    sp_line(p->out, p->style, SP_TONE_BOLD, 0, "To paste into the file:");
    sp_text_printf(p->out, "\"targets\": %s", list.data);
}

void sp_write_fits_text(sp_text *out, const sp_fits *fits, const sp_style *style)
{
    const page p = {out, out->arena, style, fits};
    sp_text order = {.arena = p.arena};
    if (fits->options->maximize)
        sp_text_put(&order, fits->options->maximize);
    for (int i = 0; i < fits->space.axis_count; i++)
        sp_text_printf(&order, "%s%s", order.length ? ", then " : "", name_of(&p, i));
    sp_line(out, style, SP_TONE_BOLD, 0, "%s: %s, for the largest %s", fits->layout->name,
            sp_counted(p.arena, fits->space.count, "candidate"), order.data);
    if (fits->origin != SP_GOALS_NAMED)
        sp_line(out, style, SP_TONE_DIM, 0, "%s", sp_origin_phrase(fits->origin));
    for (int i = 0; i < fits->count; i++)
        write_fit(&p, &fits->fits[i]);
    write_paste(&p);
}

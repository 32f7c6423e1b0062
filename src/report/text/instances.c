#include "report/text/page.h"

#include "report/instances.h"

#include <string.h>

static const char *bytes_of(sp_arena *arena, const sp_plan *plan)
{
    return sp_format(arena, "%s", sp_commas(plan->placement->bytes).text);
}

static const char *columns_of(sp_arena *arena, const sp_plan *plan)
{
    int64_t columns = sp_tensor_columns(plan->placement);
    return columns ? sp_format(arena, "%s", sp_commas(columns).text) : NULL;
}

static const char *blocks_of(sp_arena *arena, const sp_plan *plan)
{
    return sp_format(arena, "%s", sp_commas(plan->occupancy.now.blocks).text);
}

static void add_row(sp_table *table, const sp_plans *instance)
{
    sp_arena *arena = table->arena;
    const char *columns = sp_plans_by_target(arena, instance, columns_of);
    sp_table_number(table, SP_TONE_PLAIN, instance->instance->index);
    sp_table_cell(table, SP_TONE_BOLD, "%s", sp_instance_arguments(arena, instance));
    sp_table_cell(table, sp_tone_of(instance->outcome), "%s",
                  sp_is_yes(instance->outcome) ? "ok" : sp_outcome_name(instance->outcome));
    sp_table_cell(table, SP_TONE_PLAIN, "%s", sp_plans_by_target(arena, instance, bytes_of));
    if (columns)
        sp_table_cell(table, SP_TONE_PLAIN, "%s", columns);
    else
        sp_table_blank(table);
    sp_table_cell(table, SP_TONE_PLAIN, "%s", sp_plans_by_target(arena, instance, blocks_of));
}

void sp_write_instances(sp_page *page)
{
    const sp_plans *own = page->plans;
    if (!own->next)
        return;
    sp_arena *arena = page->arena;
    sp_text names = {.arena = arena};
    for (int i = 0; i < own->layout->template_arg_count; i++)
        sp_list_add(&names, "%s", own->layout->template_args[i].name);
    static const sp_column columns[] = {
        {"", SP_COLUMN_RIGHT},      {"arguments", SP_COLUMN_PROSE}, {"verdict", SP_COLUMN_LEFT},
        {"bytes", SP_COLUMN_PROSE}, {"columns", SP_COLUMN_PROSE},   {"blocks/SM", SP_COLUMN_PROSE},
    };
    sp_table table = {.arena = arena, .columns = columns, .column_count = SP_COUNT(columns)};
    for (const sp_plans *instance = own->next; instance; instance = instance->next)
        add_row(&table, instance);
    sp_page_section(page, sp_format(arena, "Instances of <%s>", names.data));
    sp_page_table(page, &table);
    const char *own_warnings = sp_instance_warnings(arena, own);
    for (const sp_plans *instance = own->next; instance; instance = instance->next) {
        const char *problems = sp_instance_problems(arena, instance);
        const char *warnings = sp_instance_warnings(arena, instance);
        if (problems)
            sp_page_note(page, SP_TONE_BAD, "Instance %d: %s.", instance->instance->index,
                         problems);
        if (warnings && (!own_warnings || strcmp(warnings, own_warnings) != 0))
            sp_page_note(page, SP_TONE_WARN, "Instance %d: %s.", instance->instance->index,
                         warnings);
    }
    sp_page_line(page, SP_TONE_DIM,
                 "The rest is for the file's own values, %s. For an instance, give its values with "
                 "-D.",
                 sp_instance_arguments(arena, own));
}

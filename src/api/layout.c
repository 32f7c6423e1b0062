/* The public calls on a layout.
 *
 * Each runs in a new arena, which ends up holding just one thing: the call's product (a
 * description, a list of definitions or a plan) or its error message. That arena then replaces the
 * one that held the thing's predecessor. So a failure changes nothing, and memory does not grow
 * however often a launcher calls. */
#include "api/guard.h"
#include "api/plan.h"
#include "base/version.h"
#include "input/layout_file.h"
#include "input/source.h"
#include "ops/numbers.h"
#include "ops/plan.h"
#include "ops/request.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct smemplan_layout {
    const sp_layout *description; /* NULL until one is loaded */
    sp_strings defines;           /* NAME=VALUE */
    const char *error;
    sp_arena *description_arena, *defines_arena, *error_arena;
};

typedef struct call {
    bool (*work)(struct call *);
    smemplan_layout *layout;
    const char *name, *text;
    size_t length;
    sp_arena *kept, *scratch;
    sp_findings findings;
    /* What came of it. */
    const sp_layout *description;
    sp_strings defines;
    smemplan_plan *plan;
    const char *error;
} call;

static void replace(sp_arena **slot, sp_arena *arena)
{
    if (*slot)
        sp_arena_free(*slot);
    *slot = arena;
}

static void run(void *data)
{
    call *c = data;
    c->scratch = sp_arena_child(c->kept);
    c->findings = (sp_findings){.arena = c->scratch};
    if (!c->work(c)) {
        sp_text message = {.arena = c->kept};
        sp_findings_write(&message, &c->findings);
        c->error = sp_text_string(&message);
    }
    sp_arena_free(c->scratch);
}

/* On success the caller owns c->kept. */
static smemplan_status attempt(call *c)
{
    smemplan_layout *layout = c->layout;
    if (!layout)
        return SMEMPLAN_NO_MEMORY;
    c->kept = sp_arena_new();
    if (!c->kept || !sp_guarded(c->kept, run, c)) {
        replace(&c->kept, NULL);
        layout->error = SP_OUT_OF_MEMORY;
        return SMEMPLAN_NO_MEMORY;
    }
    replace(&layout->error_arena, c->error ? c->kept : NULL);
    layout->error = c->error;
    return c->error ? SMEMPLAN_INVALID : SMEMPLAN_OK;
}

const char *smemplan_version(void)
{
    return SP_VERSION;
}

smemplan_layout *smemplan_layout_new(void)
{
    return calloc(1, sizeof(smemplan_layout));
}

void smemplan_layout_free(smemplan_layout *layout)
{
    if (!layout)
        return;
    replace(&layout->description_arena, NULL);
    replace(&layout->defines_arena, NULL);
    replace(&layout->error_arena, NULL);
    free(layout);
}

const char *smemplan_error(const smemplan_layout *layout)
{
    if (!layout)
        return SP_OUT_OF_MEMORY;
    return layout->error ? layout->error : "";
}

static bool read_layout(call *c)
{
    const char *name = sp_format(c->kept, "%s", c->name);
    const sp_source *source =
        c->text ? sp_source_from(c->kept, &c->findings, name, c->text, c->length, SP_MAX_FILE_MIB)
                : sp_source_load(c->kept, &c->findings, SP_NOWHERE, name, SP_MAX_FILE_MIB);
    c->description = source ? sp_read_layout(c->kept, &c->findings, source) : NULL;
    return c->description != NULL;
}

/* With no text, `name` is a file to read. */
static smemplan_status load(smemplan_layout *layout, const char *name, const char *text,
                            size_t length)
{
    call c = {read_layout, layout, .name = name, .text = text, .length = length};
    smemplan_status status = attempt(&c);
    if (status == SMEMPLAN_OK) {
        replace(&layout->description_arena, c.kept);
        layout->description = c.description;
        layout->defines = (sp_strings){0};
    }
    return status;
}

smemplan_status smemplan_load_file(smemplan_layout *layout, const char *path)
{
    return load(layout, path, NULL, 0);
}

smemplan_status smemplan_load_text(smemplan_layout *layout, const char *name, const char *text,
                                   size_t length)
{
    return load(layout, name, length ? text : "", length);
}

static bool is_loaded(call *c)
{
    return c->layout->description ||
           sp_error(&c->findings, SP_NOWHERE, "no layout has been loaded");
}

static bool redefine(call *c)
{
    if (!is_loaded(c))
        return false;
    const char *define = sp_format(c->kept, "%s=%s", c->name, sp_with_units(c->scratch, c->text));
    size_t through_equals = strcspn(define, "=") + 1;
    const sp_strings *old = &c->layout->defines;
    for (int i = 0; i < old->count; i++) {
        if (strncmp(old->items[i], define, through_equals) != 0)
            *SP_PUSH(c->kept, c->defines.items, c->defines.count) =
                sp_format(c->kept, "%s", old->items[i]);
    }
    *SP_PUSH(c->kept, c->defines.items, c->defines.count) = define;
    /* Binding now puts a wrong name's error on the call that gave it. */
    return sp_layout_bind(c->scratch, &c->findings, c->layout->description, NULL, c->defines) !=
           NULL;
}

smemplan_status smemplan_define(smemplan_layout *layout, const char *name, const char *value)
{
    call c = {redefine, layout, .name = name, .text = value};
    smemplan_status status = attempt(&c);
    if (status == SMEMPLAN_OK) {
        replace(&layout->defines_arena, c.kept);
        layout->defines = c.defines;
    }
    return status;
}

smemplan_status smemplan_set_param(smemplan_layout *layout, const char *name, int64_t value)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, value);
    return smemplan_define(layout, name, digits);
}

static bool make_plan(call *c)
{
    if (!is_loaded(c))
        return false;
    sp_request request = sp_new_request();
    request.targets = (sp_strings){&c->name, 1};
    request.defines = c->layout->defines;
    sp_result result = sp_new_result(c->scratch);
    const sp_plans *plans;
    sp_plan_layout(&request, &result, c->layout->description, false, &plans);
    c->findings = result.findings;
    if (plans)
        c->plan = sp_publish_plan(c->kept, &plans->plans[0]);
    return plans != NULL;
}

smemplan_status smemplan_plan_for(smemplan_layout *layout, const char *target, smemplan_plan **plan)
{
    call c = {make_plan, layout, .name = target};
    smemplan_status status = attempt(&c);
    *plan = status == SMEMPLAN_OK ? c.plan : NULL;
    return status;
}

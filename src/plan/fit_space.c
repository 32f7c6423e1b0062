/* The candidates of `fit`: 1..8, 32..1024:32, 64,128,256 or pow2:1..4096 for each varied param. */
#include "plan/fit.h"

#include "base/arith.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define POWERS "pow2:"

typedef struct {
    sp_arena *arena;
    sp_findings *findings;
    const sp_source *flag;
} reader;

static sp_loc loc_of(const reader *r, const char *at)
{
    return (sp_loc){r->flag, (size_t)(at - r->flag->text)};
}

static bool read_value(const reader *r, const char *begin, const char *end, int64_t *value)
{
    if (begin == end)
        return sp_error(r->findings, loc_of(r, begin),
                        "a value is missing; write 1..8, 32..1024:32, 64,128,256 or pow2:1..4096");
    return sp_expr_constant(r->arena, r->findings,
                            sp_substring(r->arena, begin, (size_t)(end - begin)), loc_of(r, begin),
                            value);
}

static int descending(const void *left, const void *right)
{
    return sp_compare(*(const int64_t *)right, *(const int64_t *)left);
}

static bool read_list(const reader *r, const char *text, sp_axis *axis)
{
    int64_t *values = NULL;
    int count = 0;
    do {
        const char *end = text + strcspn(text, ",");
        if (!read_value(r, text, end, SP_PUSH(r->arena, values, count)))
            return false;
        text = end;
    } while (*text++);
    qsort(values, (size_t)count, sizeof *values, descending);
    for (int i = 0; i < count; i++) {
        if (!i || values[i] != values[axis->count - 1])
            values[axis->count++] = values[i];
    }
    axis->listed = values;
    return true;
}

static bool list_powers(const reader *r, const char *text, int64_t low, int64_t high, sp_axis *axis)
{
    int64_t *values = NULL;
    for (int64_t power = INT64_C(1) << 62; power > 0; power /= 2) {
        if (power >= low && power <= high)
            *SP_PUSH(r->arena, values, axis->count) = power;
    }
    axis->listed = values;
    return values || sp_error(r->findings, loc_of(r, text),
                              "no power of two lies in the range %" PRId64 "..%" PRId64, low, high);
}

static bool read_range(const reader *r, const char *text, bool powers, sp_axis *axis)
{
    const char *dots = strstr(text, ".."), *end = text + strlen(text);
    if (!dots || strchr(text, ','))
        return sp_error(r->findings, loc_of(r, text),
                        "expected one range, such as %s, or a list of single values",
                        powers ? POWERS "1..4096" : "1..8");
    const char *colon = dots + strcspn(dots, ":");
    int64_t low, high, span;
    axis->step = 1;
    if (powers && *colon)
        return sp_error(r->findings, loc_of(r, colon), "a range of powers of two takes no step");
    if (!read_value(r, text, dots, &low) || !read_value(r, dots + 2, colon, &high) ||
        (*colon && !read_value(r, colon + 1, end, &axis->step)))
        return false;
    if (low > high)
        return sp_error(r->findings, loc_of(r, text),
                        "the range %" PRId64 "..%" PRId64 " is empty; put its smaller end first",
                        low, high);
    if (axis->step < 1)
        return sp_error(r->findings, loc_of(r, colon + 1),
                        "the step of a range must be at least 1");
    if (powers)
        return list_powers(r, text, low, high, axis);
    if (!sp_sub(high, low, &span))
        return sp_error(r->findings, loc_of(r, text), "the width of the range overflows 64 bits");
    axis->top = high - span % axis->step;
    axis->count = sp_min(span / axis->step, SP_MAX_CANDIDATES) + 1;
    return true;
}

static bool read_axis(const reader *r, const sp_layout *layout, sp_axis *axis)
{
    const char *text = r->flag->text, *values = strchr(text, '=');
    if (!values)
        return sp_error(r->findings, loc_of(r, text),
                        "--vary takes NAME=VALUES, such as STAGES=1..8");
    const char *name = sp_substring(r->arena, text, (size_t)(values++ - text));
    axis->param = sp_layout_find_param(r->findings, layout, name, loc_of(r, text));
    if (axis->param < 0)
        return false;
    if (!strncmp(values, POWERS, strlen(POWERS)))
        return read_range(r, values + strlen(POWERS), true, axis);
    return strstr(values, "..") ? read_range(r, values, false, axis) : read_list(r, values, axis);
}

bool sp_space_of(sp_arena *arena, sp_findings *findings, const sp_layout *layout, sp_strings flags,
                 sp_space *space)
{
    int64_t errors = findings->errors;
    *space = (sp_space){SP_NEW(arena, sp_axis, flags.count), flags.count, 1};
    bool *varied = SP_NEW(arena, bool, layout->param_count);
    for (int i = 0; i < flags.count; i++) {
        sp_loc loc = sp_flag_loc(arena, "--vary", flags.items[i]);
        sp_axis *axis = &space->axes[i];
        if (!read_axis(&(reader){arena, findings, loc.source}, layout, axis))
            continue;
        if (varied[axis->param])
            sp_report(findings, SP_ERROR, loc, "'%s' is varied twice",
                      layout->params[axis->param].name);
        varied[axis->param] = true;
    }
    if (findings->errors > errors)
        return false;
    for (int i = flags.count - 1; i >= 0; i--) {
        space->axes[i].stride = space->count;
        space->count *= space->axes[i].count;
        if (space->count > SP_MAX_CANDIDATES)
            return sp_error(findings, SP_NOWHERE,
                            "--vary gives more candidates than the limit of %s; narrow a range, or "
                            "give it a step",
                            sp_commas(SP_MAX_CANDIDATES).text);
    }
    return true;
}

int64_t sp_axis_value(const sp_axis *axis, int64_t candidate)
{
    int64_t place = candidate / axis->stride % axis->count;
    return axis->listed ? axis->listed[place] : axis->top - place * axis->step;
}

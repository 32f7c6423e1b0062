/* --vary: 1..8, 32..1024:32, 64,128,256 or pow2:1..4096 for a param, and half,float for a type. */
#include "input/candidates.h"

#include "base/arith.h"
#include "base/skyline.h"
#include "layout/resolve.h"

#include <inttypes.h>
#include <string.h>

#define POWERS "pow2:"

typedef struct {
    sp_arena *arena;
    sp_findings *findings;
    const sp_layout *layout;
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

/* Orders a list by descending key, without its repeats. An item's index is its position in the
 * flag, and `values` has what it stands for. */
static void rank_values(sp_arena *arena, sp_keyed *items, int count, const int64_t *values,
                        sp_axis *axis)
{
    for (int i = 0; i < count; i++)
        items[i].key = ~items[i].key;
    sp_sort_keyed(items, count);
    axis->values = SP_NEW(arena, int64_t, count);
    sp_keyed *kept = SP_NEW(arena, sp_keyed, count);
    for (int i = 0; i < count; i++) {
        int64_t value = values[items[i].index];
        if (i && value == axis->values[axis->count - 1])
            continue;
        kept[axis->count] = (sp_keyed){items[i].index, (int)axis->count};
        axis->values[axis->count++] = value;
    }
    sp_sort_keyed(kept, (int)axis->count);
    int *written = SP_NEW(arena, int, axis->count);
    for (int i = 0; i < axis->count; i++)
        written[i] = kept[i].index;
    axis->written = written;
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
    sp_keyed *items = SP_NEW(r->arena, sp_keyed, count);
    for (int i = 0; i < count; i++)
        items[i] = (sp_keyed){values[i], i};
    rank_values(r->arena, items, count, values, axis);
    return true;
}

/* The file's own types as its own values make them; NULL if those have an error. */
static const sp_type *own_types(const reader *r)
{
    sp_findings muted = {.arena = r->arena, .muted = true};
    const sp_layout *bound = sp_layout_bind(r->arena, &muted, r->layout, NULL, (sp_strings){0});
    const sp_resolved *resolved = bound ? sp_resolve(r->arena, &muted, bound, 0) : NULL;
    return resolved ? resolved->values.types : NULL;
}

/* The wider of two types counts as the larger value. */
static bool read_types(const reader *r, const char *text, sp_axis *axis)
{
    const sp_type *own = own_types(r);
    sp_names seen = {.arena = r->arena};
    sp_keyed *items = NULL;
    int count = 0;
    do {
        text += strspn(text, " ");
        size_t span = strcspn(text, ","), length = span;
        while (length && text[length - 1] == ' ')
            length--;
        const char *name = sp_substring(r->arena, text, length);
        int id;
        if (!length)
            return sp_error(r->findings, loc_of(r, text),
                            "a type is missing; write a list such as half,float");
        if (!sp_type_find(r->findings, &r->layout->scope.types, name, loc_of(r, text), &id))
            return false;
        if (sp_names_add(&seen, name, count) < 0) {
            sp_keyed item = {id < 0 || own ? sp_type_of(own, id)->bits : 0, count};
            *SP_PUSH(r->arena, items, count) = item;
            *SP_PUSH(r->arena, axis->type_names.items, axis->type_names.count) = name;
        }
        text += span;
    } while (*text++);
    int64_t *values = SP_NEW(r->arena, int64_t, count);
    for (int i = 0; i < count; i++)
        values[i] = i;
    rank_values(r->arena, items, count, values, axis);
    return true;
}

static bool list_powers(const reader *r, const char *text, int64_t low, int64_t high, sp_axis *axis)
{
    int64_t *values = NULL;
    for (int64_t power = INT64_C(1) << 62; power > 0; power /= 2) {
        if (power >= low && power <= high)
            *SP_PUSH(r->arena, values, axis->count) = power;
    }
    axis->values = values;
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

static bool read_axis(const reader *r, sp_axis *axis)
{
    const char *text = r->flag->text, *values = strchr(text, '=');
    if (!values)
        return sp_error(r->findings, loc_of(r, text),
                        "--vary takes NAME=VALUES, such as STAGES=1..8");
    const char *name = sp_substring(r->arena, text, (size_t)(values++ - text));
    if (!sp_start_axis(r->findings, r->layout, name, loc_of(r, text), axis))
        return false;
    if (axis->param < 0)
        return read_types(r, values, axis);
    if (!strncmp(values, POWERS, strlen(POWERS)))
        return read_range(r, values + strlen(POWERS), true, axis);
    return strstr(values, "..") ? read_range(r, values, false, axis) : read_list(r, values, axis);
}

bool sp_read_varied(sp_arena *arena, sp_findings *findings, const sp_layout *layout,
                    sp_strings flags, sp_candidates *candidates)
{
    int64_t errors = findings->errors;
    sp_axis *axes = SP_NEW(arena, sp_axis, flags.count);
    *candidates = (sp_candidates){.axes = axes, .axis_count = flags.count, .count = 1};
    sp_names varied = {.arena = arena};
    for (int i = 0; i < flags.count; i++) {
        sp_loc loc = sp_flag_loc(arena, "--vary", flags.items[i]);
        if (read_axis(&(reader){arena, findings, layout, loc.source}, &axes[i]) &&
            sp_names_add(&varied, axes[i].name, i) >= 0)
            sp_report(findings, SP_ERROR, loc, "'%s' is varied twice", axes[i].name);
    }
    if (findings->errors > errors)
        return false;
    for (int i = flags.count - 1; i >= 0; i--) {
        axes[i].stride = candidates->count;
        candidates->count *= axes[i].count;
        if (candidates->count > SP_MAX_CANDIDATES)
            return sp_error(findings, SP_NOWHERE,
                            "--vary gives more candidates than the limit of %s; narrow a range, or "
                            "give it a step",
                            sp_commas(SP_MAX_CANDIDATES).text);
    }
    return true;
}

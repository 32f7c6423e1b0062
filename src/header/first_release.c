/* The first release's k_layout_for() had two faults: it did not round a swizzled tile's rows up to
 * the span, and it did not test accesses. Most headers that it wrote are right all the same, since
 * their sizes cannot reach either. So one is called stale only on evidence: a value of a runtime
 * param, near the planned one, that the layout's asserts allow and the header gets wrong. */
#include "header/record.h"

#include "base/arith.h"
#include "layout/geometry.h"

#include <inttypes.h>

/* Values are tried at each distance up to NEAR, and then at powers of two up to FAR. */
enum { NEAR = 16, FAR = 4096, MOST_WORK = 4000000 };

typedef struct {
    sp_arena *arena;
    const sp_resolved *planned;
    sp_layout with_accesses, without; /* they share their params */
} trial;

static bool is_in_doubt(const sp_resolved *planned, const sp_buffer *buffer)
{
    return sp_buffer_varies(planned->layout, buffer->desc) &&
           (sp_lies_in_slabs(buffer) || buffer->desc->access_count > 0);
}

/* The header keeps the planned padding at all values. */
static trial start_trial(sp_arena *arena, const sp_resolved *planned)
{
    const sp_layout *layout = planned->layout;
    size_t count = (size_t)layout->buffer_count;
    trial t = {.arena = sp_arena_child(arena), .planned = planned, .with_accesses = *layout};
    t.with_accesses.params =
        sp_copy(arena, layout->params, (size_t)layout->param_count, sizeof(sp_param));
    t.with_accesses.buffers = sp_copy(arena, layout->buffers, count, sizeof(sp_buffer_desc));
    for (int i = 0; i < planned->buffer_count; i++) {
        const sp_buffer *buffer = &planned->buffers[i];
        sp_buffer_desc *copy = &t.with_accesses.buffers[buffer->desc - layout->buffers];
        if (copy->auto_pad)
            copy->pad = sp_expr_number(arena, buffer->pad, copy->loc);
        copy->auto_pad = false;
    }
    t.without = t.with_accesses;
    t.without.buffers = sp_copy(arena, t.with_accesses.buffers, count, sizeof(sp_buffer_desc));
    for (size_t i = 0; i < count; i++)
        t.without.buffers[i].access_count = 0;
    return t;
}

static bool is_allowed(const sp_resolved *resolved)
{
    for (int i = 0; resolved && i < resolved->layout->asserts.count; i++) {
        if (!resolved->asserts[i])
            return false;
    }
    return resolved;
}

/* Accesses are tried only above the planned value. Below it they often name rows that a smaller
 * tile lacks, which a kernel then leaves alone. */
static const char *fault_of(const trial *t, bool larger, sp_loc *loc)
{
    int arch = (int)t->planned->values.variables[SP_VAR_ARCH];
    sp_findings muted = {.arena = t->arena, .muted = true};
    const sp_resolved *resolved = sp_resolve(t->arena, &muted, &t->without, arch);
    if (!is_allowed(resolved))
        return NULL;
    for (int i = 0; i < resolved->buffer_count; i++) {
        const sp_buffer *buffer = &resolved->buffers[i];
        if (buffer->bytes == 0 || !sp_lies_in_slabs(buffer))
            continue;
        int64_t span_bits = INT64_C(8) * buffer->swizzle;
        int64_t columns = buffer->shape[buffer->desc->shape.count - 1];
        if (columns % span_bits * buffer->type->bits % span_bits != 0) {
            *loc = buffer->desc->loc;
            return sp_format(t->arena, "gives the swizzled tile '%s' too few bytes", buffer->name);
        }
    }
    sp_findings said = {.arena = t->arena};
    if (!larger || sp_resolve(t->arena, &said, &t->with_accesses, arch))
        return NULL;
    *loc = said.items[0].loc;
    return sp_format(t->arena, "does not see that %s", said.items[0].message);
}

static const char *try_value(sp_arena *arena, trial *t, int index, int64_t distance, sp_loc *loc)
{
    sp_param *param = &t->without.params[index];
    const sp_expr *original = param->value;
    int64_t value;
    if (!sp_add(t->planned->values.params[index], distance, &value))
        return NULL;
    sp_arena_reset(t->arena);
    param->value = sp_expr_number(t->arena, value, param->loc);
    const char *fault = fault_of(t, distance > 0, loc);
    param->value = original;
    return fault ? sp_format(arena, "at %s=%" PRId64 " its code %s", param->name, value, fault)
                 : NULL;
}

const char *sp_first_release_fault(sp_arena *arena, const sp_resolved *planned, sp_loc *loc)
{
    const sp_layout *layout = planned->layout;
    int64_t cost = layout->step_count + layout->buffer_count, work = 0;
    bool in_doubt = false;
    for (int i = 0; i < planned->buffer_count; i++) {
        in_doubt |= is_in_doubt(planned, &planned->buffers[i]);
        cost += (int64_t)planned->buffers[i].desc->access_count * SP_WARP_LANES;
    }
    if (!in_doubt)
        return NULL;
    trial t = start_trial(arena, planned);
    const char *fault = NULL;
    for (int64_t distance = 1; distance <= FAR; distance += distance < NEAR ? 1 : distance) {
        for (int i = 0; !fault && i < layout->runtime_count && work < MOST_WORK; i++) {
            fault = try_value(arena, &t, layout->runtime[i], distance, loc);
            if (!fault)
                fault = try_value(arena, &t, layout->runtime[i], -distance, loc);
            work += 2 * cost;
        }
    }
    sp_arena_free(t.arena);
    return fault;
}

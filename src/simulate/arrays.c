#include "simulate/arrays.h"

#include "base/arith.h"
#include "base/identifiers.h"
#include "kernel/names.h"

#include <stdlib.h>
#include <string.h>

/* In a mangled name, each identifier comes after its length. */
static bool has_identifier(const char *symbol, const char *start)
{
    for (const char *at = symbol; (at = strstr(at, start)); at++)
        if (at == symbol || (at[-1] >= '0' && at[-1] <= '9'))
            return true;
    return false;
}

/* The first variable that the kernel reaches and that is a header's with this ending; or -1. */
static int find_variable(sp_arena *arena, const sp_subject *subject, const sp_ptx_module *module,
                         int function, const char *ending)
{
    sp_ptx_reach reach = sp_ptx_reached(arena, module, function);
    for (int i = 0; i < module->variable_count; i++) {
        const char *symbol = module->variables[i].name;
        if (!reach.variables[i] || !strstr(symbol, ending))
            continue;
        if (!subject->prefixes.count)
            return i;
        for (int p = 0; p < subject->prefixes.count; p++)
            if (has_identifier(symbol,
                               sp_format(arena, "%s%s", subject->prefixes.items[p], ending)))
                return i;
    }
    return -1;
}

bool sp_uses_header(sp_arena *arena, const sp_subject *subject, const sp_ptx_kernel *kernel)
{
    return find_variable(arena, subject, kernel->module, kernel->function, "_impl_arena") >= 0 ||
           find_variable(arena, subject, kernel->module, kernel->function, "_impl_zeros") >= 0;
}

void sp_name_buffers(sp_arena *arena, const sp_subject *subject, const sp_apart *apart,
                     sp_sim_request *launch)
{
    const sp_resolved *resolved = apart->real->resolved;
    bool is_static = subject->layout->static_storage;
    launch->arena =
        is_static ? find_variable(arena, subject, launch->module, launch->kernel, "_impl_arena")
                  : -1;
    sp_sim_buffer *buffers = NULL;
    for (int i = 0; (!is_static || launch->arena >= 0) && i < resolved->buffer_count; i++) {
        const sp_buffer *buffer = &resolved->buffers[i];
        *SP_PUSH(arena, buffers, launch->buffer_count) = (sp_sim_buffer){
            buffer->name, apart->offsets[i], buffer->bytes, buffer->overread, buffer->host >= 0};
    }
    launch->zeros =
        1 + find_variable(arena, subject, launch->module, launch->kernel, "_impl_zeros");
    launch->buffers = buffers;
}

/* Takes a last "_N" or "_at_N" off a name; -1 if there is none. */
static int64_t take_number(sp_arena *arena, const char **name, const char *lead)
{
    size_t length = strlen(*name), digits = 0;
    while (digits < length && strchr("0123456789", (*name)[length - digits - 1]))
        digits++;
    if (!digits || digits > 9 || length <= digits + strlen(lead) ||
        strncmp(*name + length - digits - strlen(lead), lead, strlen(lead)) != 0)
        return -1;
    int64_t number = strtol(*name + length - digits, NULL, 10);
    *name = sp_substring(arena, *name, length - digits - strlen(lead));
    return number;
}

/* `arrays` has the names, with _2 and so on for repeats. Gives the array's index, or -1. */
static int find_array(sp_arena *arena, const sp_names *arrays, const char *buffer, int64_t *offset)
{
    int index = sp_names_find(arrays, buffer);
    *offset = index < 0 ? take_number(arena, &buffer, "_at_") : -1;
    return index < 0 ? sp_names_find(arrays, buffer) : index;
}

int sp_buffers_named_by(sp_arena *arena, const sp_layout *layout, const sp_ptx_kernel *kernel)
{
    sp_ptx_reach reach = sp_ptx_reached(arena, kernel->module, kernel->function);
    sp_names arrays = {.arena = arena};
    for (int i = 0; i < kernel->module->variable_count; i++) {
        const sp_ptx_variable *variable = &kernel->module->variables[i];
        if (reach.variables[i] && variable->space == SP_PTX_SHARED)
            sp_add_identifier(&arrays, sp_variable_in_source(arena, variable->name), i);
    }
    int count = 0;
    int64_t offset;
    for (int i = 0; i < layout->buffer_count; i++)
        count += find_array(arena, &arrays, layout->buffers[i].name, &offset) >= 0;
    return count;
}

bool sp_is_layouts_kernel(sp_arena *arena, const sp_subject *subject, const sp_ptx_kernel *kernel)
{
    if (sp_uses_header(arena, subject, kernel))
        return true;
    return !subject->prefixes.count &&
           2 * sp_buffers_named_by(arena, subject->layout, kernel) > subject->layout->buffer_count;
}

typedef struct {
    sp_arena *arena;
    const sp_recorded_launch *launch;
    sp_names by_name;
    sp_trace_findings *mismatches;
} matcher;

static void add_mismatch(const matcher *m, const sp_buffer *buffer, const char *message,
                         const char *cure)
{
    sp_trace_finding *added = SP_PUSH(m->arena, m->mismatches->items, m->mismatches->count);
    added->finding =
        (sp_finding){.code = SP_LAYOUT_MISMATCH, .loc = buffer->desc->loc, .message = message};
    added->cure = cure;
    *SP_PUSH(m->arena, added->buffers.items, added->buffers.count) = buffer->name;
}

static bool is_dynamic(const sp_recorded_launch *launch, const sp_array *array)
{
    return array->start >= launch->static_start + launch->static_bytes;
}

/* Its address in the window; -1 after a mismatch. */
static int64_t place_buffer(const matcher *m, const sp_buffer *buffer)
{
    sp_arena *arena = m->arena;
    int64_t offset;
    int index = find_array(arena, &m->by_name, buffer->name, &offset);
    if (index < 0) {
        sp_guess guess = {.wrong = buffer->name};
        sp_guess_offer_all(&guess, &m->by_name);
        add_mismatch(m, buffer,
                     sp_format(arena, "the kernel uses no __shared__ array '%s'%s", buffer->name,
                               sp_guess_hint(arena, &guess)),
                     "name the buffer as its array is named, or take it out of the layout");
        return -1;
    }
    const sp_array *array = &m->launch->arrays[index];
    int64_t end = sp_max(offset, 0) + buffer->bytes;
    /* With no --dynamic, such an array has only the bytes that this run needed. */
    bool may_differ = offset >= 0 || is_dynamic(m->launch, array);
    if (end == array->bytes || (may_differ && (end < array->bytes || is_dynamic(m->launch, array))))
        return array->start + sp_max(offset, 0);
    add_mismatch(m, buffer,
                 sp_format(arena, "the array '%s' has %s, but in the layout '%s' %s %s",
                           array->name, sp_counted(arena, array->bytes, "byte"), buffer->name,
                           offset < 0 ? "has" : "ends at", sp_commas(end).text),
                 "give the buffer the array's type and shape");
    return -1;
}

static void find_overlaps(const matcher *m, const sp_apart *apart)
{
    const sp_resolved *resolved = apart->real->resolved;
    for (int b = 0; b < resolved->buffer_count; b++) {
        for (int a = 0; resolved->buffers[b].host < 0 && a < b; a++) {
            if (resolved->buffers[a].host < 0 && sp_buffers_overlap(resolved, apart->offsets, a, b))
                add_mismatch(m, &resolved->buffers[b],
                             sp_format(m->arena, "'%s' and '%s' are the same bytes of the kernel",
                                       resolved->buffers[a].name, resolved->buffers[b].name),
                             "make them one buffer, or correct their sizes");
        }
    }
}

sp_traced_arena sp_arena_of_arrays(sp_arena *arena, const sp_recorded_launch *launch,
                                   const sp_placement *real, sp_trace_findings *mismatches)
{
    const sp_resolved *resolved = real->resolved;
    matcher m = {arena, launch, {.arena = arena}, mismatches};
    for (int i = 0; i < launch->array_count; i++)
        sp_add_identifier(&m.by_name, launch->arrays[i].name, i);
    sp_apart *apart = SP_NEW(arena, sp_apart, 1);
    *apart = (sp_apart){.real = real,
                        .offsets = SP_NEW(arena, int64_t, resolved->buffer_count),
                        .groups = SP_NEW(arena, int, resolved->buffer_count),
                        .all_apart = true};
    int before = mismatches->count;
    for (int i = 0; i < resolved->buffer_count; i++) {
        const sp_buffer *buffer = &resolved->buffers[i];
        apart->groups[i] = sp_outermost(resolved, i);
        if (buffer->host < 0 && buffer->bytes) {
            apart->offsets[i] = place_buffer(&m, buffer);
            apart->bytes = sp_max(apart->bytes, apart->offsets[i] + buffer->bytes);
        }
    }
    for (int i = 0; i < resolved->buffer_count; i++) {
        int host = resolved->buffers[i].host;
        if (host >= 0)
            apart->offsets[i] = apart->offsets[host] + real->offsets[i] - real->offsets[host];
    }
    if (mismatches->count == before)
        find_overlaps(&m, apart);
    return (sp_traced_arena){.apart = apart, .real = real, .is_of_arrays = true};
}

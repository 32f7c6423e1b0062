#include "report/starter.h"

#include "base/arith.h"
#include "base/identifiers.h"
#include "layout/types.h"

#include <string.h>

const char *sp_name_for_layout(sp_arena *arena, const char *kernel)
{
    size_t end = strcspn(kernel, "<"), start = end;
    while (start > 0 && sp_word_length(kernel + start - 1))
        start--;
    const char *name = sp_substring(arena, kernel + start, end - start);
    return sp_is_identifier(name) ? name : "kernel";
}

static const char *name_of(sp_arena *arena, const sp_starter *starter, const sp_region *region,
                           const char *const *array_names)
{
    const sp_array *arrays = starter->launch->arrays;
    if (region->array < 0)
        return sp_format(arena, "at_%d", (int)(region->start - starter->regions.start));
    const char *name = array_names[region->array];
    return region->is_whole_array ? name
                                  : sp_format(arena, "%s_at_%d", name,
                                              (int)(region->start - arrays[region->array].start));
}

/* Gives the buffer the source's type and shape, if they account for its bytes. */
static void take_type(sp_arena *arena, sp_drawn_buffer *buffer, sp_debug_type type)
{
    const sp_region *region = buffer->region;
    int64_t bytes = type.element_bytes, count = 1;
    if (!type.element || bytes < 1 || region->bytes % bytes)
        return;
    if (type.dimensions && !*type.shape)
        type = (sp_debug_type){type.element,     type.spelling,           bytes,
                               type.is_volatile, {region->bytes / bytes}, 1};
    for (int d = 0; d < type.dimensions; d++)
        count = sp_min(count * type.shape[d], INT32_MAX);
    if (count != region->bytes / bytes)
        return;
    sp_findings muted = {.arena = arena, .muted = true};
    int id;
    const sp_type *known = sp_type_find(&muted, &(sp_names){0}, type.element, SP_NOWHERE, &id)
                               ? sp_type_of(NULL, id)
                               : NULL;
    buffer->is_own_type = !known || known->bits != 8 * bytes || known->align > region->align;
    buffer->type = buffer->is_own_type ? sp_format(arena, "%s_type", buffer->name) : type.element;
    buffer->type_align = buffer->is_own_type ? sp_min(region->align, bytes & -bytes) : known->align;
    buffer->source = type;
}

sp_drawn_buffer *sp_draw_buffers(sp_arena *arena, const sp_starter *starter,
                                 const sp_debug_type *types)
{
    sp_drawn_buffer *buffers = SP_NEW(arena, sp_drawn_buffer, starter->regions.count);
    const sp_recorded_launch *launch = starter->launch;
    const char **array_names = SP_NEW(arena, const char *, launch->array_count);
    sp_names taken = {.arena = arena};
    for (int i = 0; i < launch->array_count; i++)
        array_names[i] = sp_add_identifier(&taken, launch->arrays[i].name, i);
    for (int i = 0; i < starter->regions.count; i++) {
        const sp_region *region = &starter->regions.items[i];
        buffers[i] = (sp_drawn_buffer){
            region, name_of(arena, starter, region, array_names), "uint8_t", 1,
            .source = {.element_bytes = 1, .shape = {region->bytes}, .dimensions = 1}};
        if (types && region->array >= 0)
            take_type(arena, &buffers[i], types[region->array]);
    }
    return buffers;
}

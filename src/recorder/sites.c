#include "recorder/sites.h"

enum { LONGEST_FUNCTION = 1 << 30 };

static sp_bytes attributes_of(sp_arena *scratch, const sp_functions *functions, const char *name)
{
    const sp_section *section =
        sp_find_section(&functions->elf, sp_format(scratch, ".nv.info.%s", name));
    const uint8_t *data = sp_section_data(functions, section);
    return sp_bytes_in_memory(data, data ? section->size : 0);
}

sp_launch_code sp_open_code(sp_arena *arena, sp_arena *scratch, sp_recorded_launch *launch,
                            const sp_raw_launch *raw, const sp_functions *functions,
                            const sp_line_table *lines)
{
    sp_launch_code code = {.arena = arena, .launch = launch, .lines = lines, .is_partial = true};
    for (int i = 0; i < raw->function_count; i++) {
        const sp_loaded_function *loaded = &raw->functions[i];
        const sp_function *function = sp_find_function(functions, loaded->name);
        bool is_kernel = !strcmp(loaded->name, raw->kernel);
        uint64_t size = function ? function->size : loaded->place.size % LONGEST_FUNCTION;
        code.is_partial &= !(is_kernel && function);
        *SP_PUSH(scratch, code.ranges, code.range_count) =
            (sp_code_range){is_kernel ? NULL : loaded->name,
                            function,
                            loaded->place.pc,
                            size,
                            attributes_of(scratch, functions, loaded->name),
                            SP_NEW(scratch, int, size / SP_INSTRUCTION_BYTES + 1)};
    }
    *SP_PUSH(scratch, code.ranges, code.range_count) =
        (sp_code_range){.name = "(unknown)", .sites = SP_NEW(scratch, int, 1)};
    return code;
}

sp_code_place sp_place_of(sp_launch_code *code, uint64_t pc)
{
    const sp_code_range *range = code->ranges, *unknown = range + code->range_count - 1;
    while (range < unknown && pc - range->pc >= range->size)
        range++;
    code->is_partial |= !range->function;
    return (sp_code_place){range, range == unknown ? 0 : (int64_t)(pc - range->pc)};
}

static const char *kept(sp_arena *arena, const char *text, const char *previous)
{
    if (!text || (previous && !strcmp(text, previous)))
        return text ? previous : NULL;
    return sp_substring(arena, text, strlen(text));
}

int sp_site_at(sp_launch_code *code, sp_code_place place)
{
    sp_recorded_launch *launch = code->launch;
    int *known = &place.range->sites[place.offset / SP_INSTRUCTION_BYTES];
    if (!*known) {
        sp_site site = {.function = place.range->name, .offset = (uint32_t)place.offset};
        if (place.range->function)
            sp_find_line(code->arena, code->lines, place.range->function, &site);
        sp_site previous =
            launch->site_count ? launch->sites[launch->site_count - 1] : (sp_site){0};
        site.function = kept(code->arena, site.function, previous.function);
        site.file = kept(code->arena, site.file, previous.file);
        for (int i = 0; i < site.inlined_count; i++)
            site.inlined[i].file =
                kept(code->arena, site.inlined[i].file,
                     i < previous.inlined_count ? previous.inlined[i].file : NULL);
        *SP_PUSH(code->arena, launch->sites, launch->site_count) = site;
        *known = launch->site_count;
    }
    return *known - 1;
}

sp_instruction sp_instruction_at(const sp_launch_code *code, sp_code_place place)
{
    return sp_decode(place.range->function, code->launch->arch, place.offset);
}

/* Those of the source are listed in an attribute. An attribute has a byte for its form, one for its
 * name and two for its value, which in one form is the size of what follows. */
bool sp_is_compilers_own(sp_code_place place)
{
    enum { HEAD = 4, SIZED = 4, WARP_OPERATION_OFFSETS = 0x28 };
    sp_bytes attributes = place.range->attributes;
    if (!attributes.size)
        return false;
    for (uint64_t at = 0, size; sp_bytes_hold(attributes, at, HEAD); at += HEAD + size) {
        const uint8_t *head = attributes.memory + at;
        size = head[0] == SIZED ? sp_u16(head + 2) : 0;
        if (head[1] != WARP_OPERATION_OFFSETS || !sp_bytes_hold(attributes, at + HEAD, size))
            continue;
        for (uint64_t i = 0; i + 4 <= size; i += 4)
            if (sp_u32(head + HEAD + i) == place.offset)
                return false;
    }
    return true;
}

bool sp_is_implied_fence(const sp_launch_code *code, sp_code_place place)
{
    enum { FURTHEST = 8 };
    if (sp_instruction_at(code, place).value)
        return false;
    for (int i = 0; i < FURTHEST; i++) {
        place.offset += SP_INSTRUCTION_BYTES;
        sp_instruction next = sp_instruction_at(code, place);
        if (next.operation == SP_OP_CLUSTER_ARRIVE || next.operation == SP_OP_MBARRIER_ARRIVE ||
            next.operation == SP_OP_PROXY_FENCE)
            return true;
        if (next.operation == SP_OP_POLL || next.is_reported)
            break;
    }
    return false;
}

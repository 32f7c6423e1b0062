#include "sim/program/sites.h"

#include <string.h>

enum { MOST_INLINED = 32, FARTHEST_LINE = 64 };

/* What follows from one of the module's places. */
typedef struct {
    bool known;
    sp_site site;
    int number;
} known_place;

/* The calls of one function. */
typedef struct {
    int count, caller;
    const sp_ptx_instruction *last;
} calls;

struct sp_site_maker {
    sp_arena *keep, *scratch;
    sp_program *program;
    known_place *places;
    sp_names numbers;
    calls *calls_of; /* by function; NULL until it is needed */
};

sp_site_maker *sp_begin_sites(sp_arena *keep, sp_arena *scratch, sp_program *program)
{
    sp_site_maker *maker = SP_NEW(scratch, sp_site_maker, 1);
    *maker = (sp_site_maker){keep,
                             scratch,
                             program,
                             SP_NEW(scratch, known_place, program->module->place_count),
                             (sp_names){.arena = scratch},
                             NULL};
    return maker;
}

static bool has_any(const char *path, const char *const *parts)
{
    while (*parts && !strstr(path, *parts))
        parts++;
    return *parts;
}

/* Headers that wrap single instructions, and whose lines tell a user nothing. */
static bool is_toolkit(const char *path)
{
    static const char *const parts[] = {
        "/usr/include/",       "-linux/include/", "/cuda/include/",
        "/include/crt/",       "/include/cuda/",  "/include/cccl/",
        "/cooperative_groups", "/include/sm_",    "/include/cuda_",
        "/include/device_",    "/lib/clang/",     "/triton/language/",
        "/cute/arch/",         "/cutlass/arch/",  NULL};
    return has_any(path, parts);
}

static bool is_library(const char *path)
{
    static const char *const parts[] = {"/include/cutlass/", "/include/cute/", "/cub/", "/thrust/",
                                        NULL};
    return is_toolkit(path) || has_any(path, parts);
}

static bool has_line(const sp_ptx_place *place)
{
    return place->file >= 0 && place->line > 0;
}

/* The innermost place of a chain that is not in a library. If the kernel itself is a library's, it
 * is the innermost outside the toolkit. NULL if none has a line. */
static const sp_ptx_place *users_place(const sp_ptx_module *module, int innermost)
{
    const sp_ptx_place *own = NULL, *outside_toolkit = NULL, *outermost = NULL;
    for (int at = innermost; at >= 0; at = module->places[at].inlined_at) {
        const sp_ptx_place *place = &module->places[at];
        if (!has_line(place))
            continue;
        outermost = place;
        if (!own && !is_library(module->files[place->file]))
            own = place;
        if (!outside_toolkit && !is_toolkit(module->files[place->file]))
            outside_toolkit = place;
    }
    return own ? own : outside_toolkit ? outside_toolkit : outermost;
}

static const known_place *know(sp_site_maker *maker, int index)
{
    const sp_ptx_module *module = maker->program->module;
    known_place *known = &maker->places[index];
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a module with a place has its list */
    const sp_ptx_place *own = known->known ? NULL : users_place(module, index);
    known->known = true;
    if (!own)
        return known;
    sp_site *site = &known->site;
    site->file = module->files[own->file];
    site->line = own->line;
    for (const sp_ptx_place *place = &module->places[index];
         place != own && site->inlined_count < MOST_INLINED;
         place = &module->places[place->inlined_at])
        if (has_line(place))
            *SP_PUSH(maker->keep, site->inlined, site->inlined_count) =
                (sp_source_line){module->files[place->file], place->line};
    const char *key = sp_format(maker->scratch, "%d:%d:%d", own->file, own->line, own->column);
    known->number = sp_names_add(&maker->numbers, key, maker->program->place_count);
    if (known->number < 0)
        known->number = maker->program->place_count++;
    return known;
}

/* An instruction that the compiler merged from several lines has none. The nearest before it that
 * has one is the best that can be said. */
static const known_place *nearest_place(sp_site_maker *maker, const sp_ptx_function *function,
                                        const sp_ptx_instruction *instruction)
{
    for (int back = 0; back < FARTHEST_LINE && back <= instruction - function->instructions;
         back++) {
        const int place = instruction[-back].place;
        if (place >= 0 && know(maker, place)->site.file)
            return &maker->places[place];
    }
    return NULL;
}

static void find_calls(sp_site_maker *maker)
{
    const sp_ptx_module *module = maker->program->module;
    const bool *reached = sp_ptx_reached(maker->scratch, module, maker->program->kernel).functions;
    maker->calls_of = SP_NEW(maker->scratch, calls, module->function_count);
    for (int f = 0; f < module->function_count; f++)
        for (int i = 0; reached[f] && i < module->functions[f].instruction_count; i++) {
            const sp_ptx_instruction *naming = &module->functions[f].instructions[i];
            for (int o = 0; o < naming->operand_count; o++)
                if (naming->operands[o].kind == SP_PTX_FUNCTION) {
                    calls *of = &maker->calls_of[naming->operands[o].index];
                    *of = (calls){of->count + 1, f, naming};
                }
        }
}

/* A debug build inlines nothing. A function of the toolkit's that has only one way to it still gets
 * the user's line. NULL if there are more ways. */
static const known_place *callers_place(sp_site_maker *maker, int function)
{
    if (!maker->calls_of)
        find_calls(maker);
    for (int depth = 0; depth < MOST_INLINED && maker->calls_of[function].count == 1; depth++) {
        const calls *only = &maker->calls_of[function];
        function = only->caller;
        const known_place *place =
            nearest_place(maker, &maker->program->module->functions[function], only->last);
        if (place && !is_toolkit(place->site.file))
            return place;
    }
    return NULL;
}

int sp_add_site(sp_site_maker *maker, int function, const sp_ptx_instruction *instruction)
{
    sp_program *program = maker->program;
    const sp_ptx_function *owner = &program->module->functions[function];
    const known_place *place = instruction ? nearest_place(maker, owner, instruction) : NULL;
    const known_place *caller = function != program->kernel && program->module->place_count &&
                                        (!place || is_toolkit(place->site.file))
                                    ? callers_place(maker, function)
                                    : NULL;
    place = caller ? caller : place;
    int index = program->site_count;
    sp_site *site = SP_PUSH(maker->keep, program->sites, program->site_count);
    if (place)
        *site = place->site;
    site->function = function == program->kernel ? NULL : owner->name;
    site->offset = (uint32_t)(instruction ? instruction->line : owner->line);
    *SP_PUSH(maker->scratch, program->site_places, index) =
        place ? place->number : program->place_count++;
    return program->site_count - 1;
}

#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for memmem() */
#include "kernel/layout_record.h"

#include "base/arith.h"
#include "base/text.h"
#include "kernel/bytes.h"

#include <stdlib.h>

enum { VERSION, BLOCK, BYTES = BLOCK + 3, CLUSTER, FIGURE_COUNT = CLUSTER + 3 };
enum { MOST_DIGITS = 9 };

static const char digits[] = "0123456789";

/* Reads a mangled "5plain", if all of it lies before `end`. Gives the name's start, or NULL. */
static const char *counted_name(const char *at, const char *end, size_t *length)
{
    size_t count = strspn(at, digits);
    if (count == 0 || count > MOST_DIGITS || count > (size_t)(end - at))
        return NULL;
    *length = strtoul(at, NULL, 10);
    return *length <= (size_t)(end - at) - count ? at + count : NULL;
}

/* The symbol is "_ZZ", the function's symbol without its "_Z", "E", and the variable's name after
 * its length. An extern "C" kernel stands there as its name after its length. */
static bool split_symbol(sp_arena *arena, const char *symbol, const char **kernel,
                         const char **layout)
{
    const size_t prefix = strlen(SP_LAYOUT_RECORD_PREFIX);
    const char *at = NULL;
    for (const char *next = symbol; (next = strstr(next, SP_LAYOUT_RECORD_PREFIX)); next++)
        at = next;
    if (!at || strncmp(symbol, "_ZZ", 3) != 0)
        return false;
    const char *function = symbol + 3;
    while (at > function && strchr(digits, at[-1]))
        at--;
    size_t length;
    const char *name = counted_name(at, at + strlen(at), &length), *function_end = at - 1;
    if (!name || length <= prefix || function_end <= function || *function_end != 'E')
        return false;
    *layout = sp_substring(arena, name + prefix, length - prefix);
    name = counted_name(function, function_end, &length);
    *kernel = name && name + length == function_end
                  ? sp_substring(arena, name, length)
                  : sp_format(arena, "_Z%s",
                              sp_substring(arena, function, (size_t)(function_end - function)));
    return sp_is_identifier(*layout);
}

static int64_t volume(const int64_t *dimensions)
{
    int64_t product = 1;
    for (int axis = 0; axis < 3; axis++)
        if (dimensions[axis] < 1 || !sp_mul(product, dimensions[axis], &product))
            return -1;
    return product > INT32_MAX ? -1 : product;
}

static int64_t agreed(int64_t a, int64_t b)
{
    return a == b ? a : -1;
}

static void merge(sp_layout_record *into, const sp_layout_record *other)
{
    for (int axis = 0; axis < 3; axis++) {
        into->block[axis] = agreed(into->block[axis], other->block[axis]);
        into->cluster[axis] = agreed(into->cluster[axis], other->cluster[axis]);
    }
    into->launch_bytes = agreed(into->launch_bytes, other->launch_bytes);
}

void sp_add_layout_record(sp_layout_records *all, const char *symbol, const uint8_t *bytes,
                          size_t size)
{
    sp_arena *arena = all->kernels.arena;
    uint8_t whole[SP_LAYOUT_RECORD_BYTES] = {0};
    if (size > 0)
        memcpy(whole, bytes, size < sizeof whole ? size : sizeof whole);
    int64_t figures[FIGURE_COUNT];
    for (size_t i = 0; i < FIGURE_COUNT; i++) {
        uint64_t value = sp_u64(whole + 8 * i);
        figures[i] = value > SP_MAX_BYTES ? -1 : (int64_t)value;
    }
    sp_layout_record record = {.launch_bytes = figures[BYTES]};
    const char *kernel;
    if (figures[VERSION] != SP_LAYOUT_RECORD_VERSION ||
        !split_symbol(arena, symbol, &kernel, &record.layout))
        return;
    memcpy(record.block, figures + BLOCK, sizeof record.block);
    memcpy(record.cluster, figures + CLUSTER, sizeof record.cluster);
    int earlier = sp_names_add(&all->kernels, kernel, all->count);
    if (earlier < 0)
        *SP_PUSH(arena, all->records, all->count) = record;
    sp_layout_record *kept = &all->records[earlier < 0 ? all->count - 1 : earlier];
    merge(kept, &record);
    kept->threads = volume(kept->block);
    kept->cluster_size = volume(kept->cluster);
}

const sp_layout_record *sp_layout_record_of(const sp_layout_records *all, const char *kernel)
{
    /* Under -rdc, a kernel that is local to its file is "__nv_static_", a length, a name of that
     * length between two underscores, and its own symbol. */
    static const char local[] = "__nv_static_";
    size_t length;
    const char *file = strncmp(kernel, local, strlen(local))
                           ? NULL
                           : counted_name(kernel + strlen(local), kernel + strlen(kernel), &length);
    if (file && file[length] && file[length + 1] == '_')
        kernel = file + length + 2;
    int found = sp_names_find(&all->kernels, kernel);
    return found < 0 ? NULL : &all->records[found];
}

const sp_layout_record *sp_copy_layout_record(sp_arena *arena, const sp_layout_record *record)
{
    if (!record)
        return NULL;
    sp_layout_record *copy = SP_NEW(arena, sp_layout_record, 1);
    *copy = *record;
    copy->layout = sp_substring(arena, record->layout, strlen(record->layout));
    return copy;
}

bool sp_mentions_layout_record(const void *text, size_t size)
{
    return memmem(text, size, SP_LAYOUT_RECORD_PREFIX, strlen(SP_LAYOUT_RECORD_PREFIX));
}

sp_layout_records sp_layout_records_in_ptx(sp_arena *arena, const sp_ptx_module *module)
{
    sp_layout_records all = {.kernels = {.arena = arena}};
    for (int i = 0; i < module->variable_count; i++) {
        const sp_ptx_variable *variable = &module->variables[i];
        if (variable->initial)
            sp_add_layout_record(&all, variable->name, variable->initial,
                                 (size_t)variable->initial_bytes);
    }
    return all;
}

const sp_layout_record *sp_layout_record_in_ptx(sp_arena *arena, const sp_ptx_module *module,
                                                int function)
{
    sp_layout_records all = sp_layout_records_in_ptx(arena, module);
    return sp_layout_record_of(&all, module->functions[function].name);
}

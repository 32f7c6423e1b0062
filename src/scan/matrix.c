#include "scan/matrix.h"

#include "base/arith.h"
#include "kernel/names.h"
#include "target/releases.h"

#include <stdlib.h>
#include <string.h>

const char *const sp_requirement_names[] = {"native", "complete"};

enum { LONGEST_WORD = 48 };

/* The last word of a name before its template arguments, and in *rest what follows it. */
static const char *bare_name(sp_arena *arena, const char *name, const char **rest)
{
    name = sp_unqualified(name);
    *rest = name + strcspn(name, "<>,");
    size_t length = (size_t)sp_min(*rest - name, LONGEST_WORD);
    while (length > 0 && sp_utf8_continues(name[length]))
        length--;
    return sp_substring(arena, name, length);
}

/* The instances of a template are a family. CUTLASS wraps all of its own in one template, so where
 * the only argument is a template too, that counts. Generated names such as "fmha_v2_fp16_64_sm80"
 * go by their first two words. */
static const char *family_of(sp_arena *arena, const sp_kernel *kernel)
{
    const char *rest, *name = bare_name(arena, kernel->name, &rest);
    if (*rest == '<') {
        const char *inner = bare_name(arena, rest + 1, &rest);
        int depth = 0;
        const char *at = rest;
        for (; *at && (at == rest || depth > 0); at++)
            depth += (*at == '<') - (*at == '>');
        return *rest == '<' && at[strspn(at, " ")] == '>' ? sp_format(arena, "%s<%s>", name, inner)
                                                          : name;
    }
    const char *second = strchr(name + (*name != '\0'), '_');
    const char *third = second ? strchr(second + 1, '_') : NULL;
    return third && strpbrk(third, "0123456789")
               ? sp_format(arena, "%.*s*", (int)(third + 1 - name), name)
               : name;
}

static int largest_first(const void *first, const void *second)
{
    const sp_family *a = first, *b = second;
    return a->kernels != b->kernels ? b->kernels - a->kernels : strcmp(a->name, b->name);
}

/* Where nothing works, no kernel stands in for another either. */
static sp_gets counted_as(const sp_scanned_kernel *kernel, int column, bool has_code)
{
    return kernel->gets[column] == SP_GETS_OTHERS && !has_code ? SP_GETS_NOTHING
                                                               : kernel->gets[column];
}

/* `families` has a name for each kernel, once it has been needed. */
static void count_column(sp_arena *arena, const sp_scan *scan, const sp_matrix *matrix, int column,
                         const char **families)
{
    sp_arena *scratch = sp_arena_child(arena);
    bool *has_code = SP_NEW(scratch, bool, scan->library_count);
    bool *works = SP_NEW(scratch, bool, scan->library_count);
    sp_names *seen = SP_NEW(scratch, sp_names, scan->library_count);
    for (int i = 0; i < scan->kernel_count; i++) {
        const sp_scanned_kernel *kernel = &scan->kernels[i];
        bool is_there = kernel->gets[column] > SP_GETS_STUB;
        has_code[kernel->library] |= is_there;
        works[kernel->library] |= is_there && kernel->first->body != SP_BODY_IDLE;
    }
    for (int i = 0; i < scan->kernel_count; i++) {
        const sp_scanned_kernel *kernel = &scan->kernels[i];
        sp_matrix_cell *cell = sp_cell_at(matrix, kernel->library, column);
        sp_gets gets = counted_as(kernel, column, has_code[kernel->library]);
        cell->kernels[gets]++;
        if (gets != SP_GETS_NOTHING && gets != SP_GETS_STUB)
            continue;
        cell->has_nothing = !works[kernel->library];
        families[i] = families[i] ? families[i] : family_of(arena, kernel->first);
        seen[kernel->library].arena = scratch;
        int known = sp_names_add(&seen[kernel->library], families[i], cell->family_count);
        sp_family *family =
            known < 0 ? SP_PUSH(arena, cell->missing, cell->family_count) : &cell->missing[known];
        family->name = families[i];
        family->kernels++;
        family->stubs += gets == SP_GETS_STUB;
    }
    sp_arena_free(scratch);
}

int sp_driver_of_gpu(const sp_target *target)
{
    int release = target ? sp_release_of_arch(target->arch) : 0;
    return release ? sp_driver_of_release(release) : 0;
}

sp_matrix sp_matrix_of(sp_arena *arena, const sp_scan *scan)
{
    int64_t count = (int64_t)scan->library_count * scan->column_count;
    if (count > INT32_MAX)
        sp_arena_fail(arena);
    sp_matrix matrix = {SP_NEW(arena, sp_matrix_cell, count), scan->column_count, (int)count};
    const char **families = SP_NEW(arena, const char *, scan->kernel_count);
    for (int column = 0; column < scan->column_count; column++)
        count_column(arena, scan, &matrix, column, families);
    for (int i = 0; i < matrix.cell_count; i++) {
        sp_matrix_cell *cell = &matrix.cells[i];
        cell->library = &scan->libraries[i / matrix.column_count];
        cell->target = sp_target_of_column(scan, i % matrix.column_count);
        cell->loaded = &cell->library->loaded[i % matrix.column_count];
        if (cell->family_count)
            qsort(cell->missing, (size_t)cell->family_count, sizeof(sp_family), largest_first);
        if (cell->loaded->least_release && !cell->has_nothing)
            cell->driver = (int)sp_max(sp_driver_of_release(cell->loaded->least_release),
                                       sp_driver_of_gpu(cell->target));
    }
    return matrix;
}

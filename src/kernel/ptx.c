/* PTX has no registers until the driver compiles it, but it does declare a kernel's shared
 * variables, block size and cluster, and shows whether its body does anything. A library may hold
 * hundreds of megabytes of it, so it is only surveyed. */
#include "kernel/cubin.h"

#include "base/arith.h"
#include "base/text.h"
#include "kernel/limits.h"
#include "ptx/survey.h"
#include "target/releases.h"

enum { LEAST_DYNAMIC_ALIGNMENT = 16 };

static sp_damage damage_of(sp_arena *arena, sp_ptx_error error)
{
    return sp_format(arena, "line %d of its PTX: %s", error.line, error.message);
}

sp_damage sp_check_ptx_text(sp_arena *arena, const char *text, size_t size, bool with_bodies,
                            sp_image_kind *kind)
{
    sp_arena *own = sp_arena_child(arena);
    sp_ptx_error error;
    const sp_ptx_module *module =
        (with_bodies ? sp_ptx_parse : sp_ptx_outline)(own, text, size, &error);
    if (!module)
        return damage_of(arena, error);
    *kind = (sp_image_kind){.form = SP_PTX, .arch = {module->target, module->target_suffix}};
    sp_arena_free(own);
    return NULL;
}

static int64_t volume(const int64_t dimensions[3])
{
    int64_t product = dimensions[0];
    for (int axis = 1; axis < 3; axis++)
        if (!sp_mul(product, dimensions[axis], &product) || product > SP_MAX_BYTES)
            return SP_MAX_BYTES;
    return product ? product : SP_UNKNOWN;
}

/* Dynamic bytes start at the same alignment in every kernel of a module. 0 if it has none. */
static int64_t dynamic_alignment(const sp_ptx_module *module)
{
    int64_t alignment = 0;
    for (int i = 0; i < module->variable_count; i++) {
        const sp_ptx_variable *variable = &module->variables[i];
        if (variable->space == SP_PTX_SHARED && (variable->unsized || variable->is_extern))
            alignment = sp_max(alignment, sp_max(variable->alignment, LEAST_DYNAMIC_ALIGNMENT));
    }
    return alignment;
}

static void describe(sp_kernel *kernel, const sp_ptx_function *function, sp_ptx_kernel_facts facts,
                     int64_t alignment)
{
    int64_t step = alignment ? alignment : 1;
    kernel->static_bytes = sp_min(sp_ceil_div(facts.least_shared_bytes, step) * step, SP_MAX_BYTES);
    kernel->provisional = facts.may_have_more;
    kernel->uses_no_dynamic = !alignment;
    kernel->required_threads = volume(function->reqntid);
    kernel->max_threads = volume(function->reqntid[0] ? function->reqntid : function->maxntid);
    kernel->cluster_size = volume(function->reqnctapercluster);
    kernel->body = !facts.is_stub              ? SP_BODY_WORKS
                   : function->parameter_count ? SP_BODY_STUB
                                               : SP_BODY_IDLE;
}

sp_damage sp_read_ptx(sp_arena *arena, sp_arena *scratch, const uint8_t *image, size_t size,
                      sp_arch_name arch, sp_kernel_list *kernels)
{
    *kernels = (sp_kernel_list){0};
    const sp_ptx_kernel_facts *facts;
    sp_ptx_error error;
    const sp_ptx_module *module = sp_ptx_survey(scratch, (const char *)image, size, &facts, &error);
    if (!module)
        return damage_of(arena, error);
    int64_t alignment = dynamic_alignment(module);
    const sp_layout_records records = sp_layout_records_in_ptx(arena, module);
    int release = sp_release_of_ptx(module->version / 10 * 100 + module->version % 10);
    for (int i = 0; i < module->function_count; i++) {
        const sp_ptx_function *function = &module->functions[i];
        if (!function->is_kernel || !function->defined)
            continue;
        if (kernels->count == SP_MAX_KERNELS)
            return "its PTX has too many kernels";
        sp_kernel *kernel = SP_PUSH(arena, kernels->items, kernels->count);
        *kernel = sp_new_kernel(sp_format(arena, "%s", function->name), SP_FROM_PTX, arch);
        kernel->least_release = (int16_t)release;
        kernel->record = sp_layout_record_of(&records, function->name);
        describe(kernel, function, facts[i], alignment);
    }
    return NULL;
}

/* Under -rdc, the compiler's figures are provisional, and the linker's are the real ones. */
#include "kernel/log.h"

void sp_settle_arch(sp_kernel *kernel, sp_arch_name arch)
{
    if (!arch.arch)
        return;
    if (arch.arch <= kernel->reserve_through)
        kernel->static_bytes = sp_without_reserve(kernel->static_bytes, arch.arch);
    kernel->reserve_through = 0;
    kernel->arch = arch;
    if (!kernel->refused_over)
        kernel->arch_specific = arch.suffix == 'a';
}

static bool same_arch(sp_arch_name a, sp_arch_name b)
{
    return a.arch == b.arch && a.suffix == b.suffix;
}

static bool is_ptxas(const sp_kernel *kernel)
{
    return kernel->origin == SP_FROM_LOG && !kernel->from_linker && kernel->arch.arch;
}

static const char *key_of(sp_arena *arena, const sp_kernel *kernel)
{
    return sp_format(arena, "%d%.1s %s", kernel->arch.arch, &kernel->arch.suffix, kernel->mangled);
}

/* With one architecture the linker does not name it, but ptxas has. */
static void borrow_archs(sp_arena *scratch, sp_kernel *kernels, int count)
{
    sp_names compiled = {.arena = scratch};
    bool *has_several = SP_NEW(scratch, bool, count);
    for (int i = 0; i < count; i++) {
        int earlier = is_ptxas(&kernels[i]) ? sp_names_add(&compiled, kernels[i].mangled, i) : -1;
        if (earlier >= 0 && !same_arch(kernels[earlier].arch, kernels[i].arch))
            has_several[earlier] = true;
    }
    for (int i = 0; i < count; i++) {
        int other = sp_names_find(&compiled, kernels[i].mangled);
        if (kernels[i].from_linker && !kernels[i].arch.arch && other >= 0 && !has_several[other])
            sp_settle_arch(&kernels[i], kernels[other].arch);
    }
}

void sp_prefer_linked(sp_arena *arena, sp_kernel_list *list, int first)
{
    bool any = false;
    for (int i = first; i < list->count; i++)
        any |= list->items[i].from_linker;
    if (!any)
        return;
    sp_arena *scratch = sp_arena_child(arena);
    sp_kernel *kernels = list->items + first;
    int count = list->count - first, kept = 0;
    borrow_archs(scratch, kernels, count);
    sp_names linked = {.arena = scratch};
    for (int i = 0; i < count; i++) {
        if (kernels[i].from_linker)
            sp_names_add(&linked, key_of(scratch, &kernels[i]), i);
    }
    bool *replaced = SP_NEW(scratch, bool, count);
    for (int i = 0; i < count; i++) {
        int final =
            is_ptxas(&kernels[i]) ? sp_names_find(&linked, key_of(scratch, &kernels[i])) : -1;
        replaced[i] = final >= 0;
        if (final >= 0) { /* Linking spills nothing more. */
            kernels[final].spill_store_bytes = kernels[i].spill_store_bytes;
            kernels[final].spill_load_bytes = kernels[i].spill_load_bytes;
        }
    }
    for (int i = 0; i < count; i++) {
        if (!replaced[i])
            kernels[kept++] = kernels[i];
    }
    /* SP_PUSH wants the slots past the end to be zero. */
    for (int i = kept; i < count; i++)
        kernels[i] = (sp_kernel){0};
    list->count = first + kept;
    sp_arena_free(scratch);
}

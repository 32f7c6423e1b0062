#include "gpu/ptx.h"
#include "base/arith.h"

#include <string.h>

/* Built from probes/ by gpu.mk. */
extern const char sp_census_ptx[], sp_cluster_ptx[], sp_integrity_ptx[], sp_banks_ptx[],
    sp_swizzle_ptx[], sp_scratch_ptx[];

static const char *const templates[] = {
    [SP_KERNEL_CENSUS] = sp_census_ptx,       [SP_KERNEL_CLUSTER] = sp_cluster_ptx,
    [SP_KERNEL_INTEGRITY] = sp_integrity_ptx, [SP_KERNEL_BANKS] = sp_banks_ptx,
    [SP_KERNEL_SWIZZLE] = sp_swizzle_ptx,     [SP_KERNEL_SCRATCH] = sp_scratch_ptx,
};

/* Replaces the first `from` and whatever follows it up to one of the characters of `stops`. */
static const char *replace(sp_arena *arena, const char *ptx, const char *from, const char *stops,
                           const char *to)
{
    const char *found = strstr(ptx, from);
    if (!found)
        return ptx;
    const char *rest = found + strlen(from);
    return sp_format(arena, "%.*s%s%s", (int)(found - ptx), ptx, to, rest + strcspn(rest, stops));
}

static const char *declarations(sp_arena *arena, const sp_kernel_spec *spec)
{
    int alignment = (int)sp_max(spec->alignment, 1);
    int bytes = (int)sp_min(spec->static_bytes, SP_BEYOND_ANY_LIMIT);
    sp_text text = {.arena = arena};
    if (spec->static_arena && bytes > 0) {
        sp_text_printf(&text, ".shared .align %d .b8 sp_arena[%d];", alignment, bytes);
        return text.data;
    }
    if (bytes > 0)
        sp_text_printf(&text, ".shared .align 1 .b8 sp_others[%d];\n", bytes);
    sp_text_printf(&text, ".extern .shared .align %d .b8 sp_arena[];", alignment);
    return text.data;
}

/* Volatile accesses keep their order, so all the values are live at once. They are more than the
 * registers allowed, which makes the compiler use exactly as many as it may. */
static void add_register_ballast(sp_text *text, int registers)
{
    int values = registers + 8;
    sp_text_printf(text, ".reg .u32 sp_value<%d>;\n", values);
    for (int i = 0; i < values; i++)
        sp_text_printf(text, "ld.volatile.global.u32 sp_value%d, [sp_sink];\n", i);
    for (int i = 0; i < values; i++)
        sp_text_printf(text, "st.volatile.global.u32 [sp_sink], sp_value%d;\n", i);
}

static const char *resources(sp_arena *arena, const sp_kernel_spec *spec)
{
    sp_text text = {.arena = arena};
    if (spec->static_bytes > 0 && !spec->static_arena)
        sp_text_put(&text, "st.volatile.shared.u8 [sp_others], 0;\n");
    if (spec->barriers > 1) /* a kernel takes all barriers up to the highest that it names */
        sp_text_printf(&text, "bar.sync %d;\n", (int)spec->barriers - 1);
    if (spec->registers > SP_FREE_REGISTERS)
        add_register_ballast(&text, (int)spec->registers);
    return sp_text_string(&text);
}

/* The PTX ISA version that came with a CUDA release: 8.0 with 12.0, but still 8.5 with 12.6. */
static const char *version_of(sp_arena *arena, int release)
{
    int minor = release % 1000 / 10;
    return sp_format(arena, "\n.version %d.%d", release / 1000 - 4, minor > 5 ? minor - 1 : minor);
}

const char *sp_ptx_for(sp_arena *arena, const sp_kernel_spec *spec, int arch, int driver_version,
                       int toolkit_version)
{
    const char *ptx = templates[spec->kind];
    /* A driver refuses any newer version than its own, though the probes need nothing past 8.0; and
     * an older toolkit's version may not know this device's `a` target. */
    if (driver_version < toolkit_version || spec->arch_specific)
        ptx = replace(arena, ptx, "\n.version", "\n", version_of(arena, driver_version));
    if (spec->arch_specific)
        ptx = replace(arena, ptx, "\n.target", "\n", sp_format(arena, "\n.target sm_%da", arch));
    ptx = replace(arena, ptx, ".extern .shared", "\n", declarations(arena, spec));
    ptx = replace(arena, ptx, "sp_local[", "]",
                  sp_format(arena, "sp_local[%d", (int)spec->local_bytes));
    return replace(arena, ptx, "// sp_resources", "\n", resources(arena, spec));
}

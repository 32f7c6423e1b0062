#include "scan/build.h"

#include "base/arith.h"
#include "kernel/log.h"

/* All that the occupancy model is told, and its answer. */
typedef struct {
    sp_target target;
    sp_launch launch;
    sp_launch_shape shape;
    sp_launch_check check;
} trial;

static sp_launch_figure first_known(int64_t of_rule, int64_t of_flag, int64_t of_layout,
                                    int64_t of_compiler, int64_t assumed)
{
    if (of_rule >= 0 || of_flag >= 0)
        return (sp_launch_figure){of_rule >= 0 ? of_rule : of_flag, SP_LAUNCH_FROM_USER};
    if (of_layout >= 0)
        return (sp_launch_figure){of_layout, SP_LAUNCH_FROM_LAYOUT};
    if (of_compiler >= 0)
        return (sp_launch_figure){of_compiler, SP_LAUNCH_FROM_COMPILER};
    return (sp_launch_figure){assumed, SP_LAUNCH_ASSUMED};
}

sp_scan_launch sp_launch_for(const sp_kernel *kernel, const sp_launch_rule *rule, int64_t threads,
                             int64_t dynamic_bytes)
{
    static const sp_launch_rule no_rule = {.threads = -1, .dynamic_bytes = -1};
    static const sp_layout_record no_record = {.threads = -1, .launch_bytes = -1};
    const sp_layout_record *record = kernel->record ? kernel->record : &no_record;
    rule = rule ? rule : &no_rule;
    /* A saved scan keeps the launch that was stated for it. */
    return (sp_scan_launch){
        .threads = first_known(kernel->given_threads > 0 ? kernel->given_threads : rule->threads,
                               threads, record->threads,
                               kernel->required_threads > 0 ? kernel->required_threads
                                                            : kernel->max_threads,
                               SP_SCAN_ASSUMED_THREADS),
        .dynamic_bytes = first_known(kernel->given_dynamic_bytes >= 0 ? kernel->given_dynamic_bytes
                                                                      : rule->dynamic_bytes,
                                     dynamic_bytes, record->launch_bytes, kernel->dynamic_bytes, 0),
        .min_blocks = sp_max(rule->min_blocks, 0),
    };
}

static int64_t static_bytes_on(const sp_kernel *kernel, const sp_target *target)
{
    if (kernel->arch.arch)
        return sp_max(kernel->static_bytes, 0);
    sp_kernel settled = *kernel;
    sp_settle_arch(&settled, (sp_arch_name){target->arch, '\0'});
    return sp_max(settled.static_bytes, 0);
}

bool sp_is_estimate(const sp_kernel *kernel, const sp_target *target)
{
    /* Triton's refusal in a log names no GPU, but does give that GPU's limit. */
    return kernel->origin == SP_FROM_TRITON &&
           (kernel->arch.arch ? kernel->arch.arch != target->arch
                              : kernel->refused_over != sp_shared_limit(target));
}

bool sp_is_asked(const sp_scan_launch *launch)
{
    return launch->threads.origin == SP_LAUNCH_FROM_USER ||
           launch->dynamic_bytes.origin == SP_LAUNCH_FROM_USER || launch->min_blocks > 0;
}

static bool knows_threads(const sp_kernel *kernel, const sp_scan_launch *launch)
{
    return launch->threads.origin >= SP_LAUNCH_FROM_LAYOUT || kernel->required_threads > 0;
}

static bool knows_bytes(const sp_scanned_build *build)
{
    return build->launch.dynamic_bytes.origin != SP_LAUNCH_ASSUMED ||
           build->kernel->uses_no_dynamic;
}

bool sp_knows_launch(const sp_scanned_build *build)
{
    return knows_threads(build->kernel, &build->launch) && knows_bytes(build);
}

static int64_t cluster_size_of(const sp_kernel *kernel)
{
    bool by_layout =
        kernel->cluster_size <= 0 && kernel->record && kernel->record->cluster_size > 1;
    return by_layout ? kernel->record->cluster_size : sp_max(kernel->cluster_size, 0);
}

static void set_up(trial *t, const sp_kernel *kernel, const sp_scan_launch *launch,
                   const sp_target *target)
{
    t->target = *target;
    t->target.suffix = (char)(kernel->arch_specific        ? 'a'
                              : kernel->arch.suffix == 'f' ? 'f'
                                                           : '\0');
    /* A log that names no architecture is taken to be for the target. */
    if (!kernel->arch.arch && !kernel->refused_over)
        t->target.suffix = target->suffix;
    t->launch = (sp_launch){
        .threads = launch->threads.value,
        .registers = sp_max(kernel->registers, 0),
        .barriers = kernel->barriers == SP_UNKNOWN ? 1 : kernel->barriers,
        .static_bytes = static_bytes_on(kernel, target),
        .dynamic_bytes = launch->dynamic_bytes.value,
        .carveout = -1,
        .cluster_size = cluster_size_of(kernel),
        /* Where there is no tensor memory, Triton uses registers. */
        .tensor_columns = sp_is_estimate(kernel, target) && !target->tensor_columns
                              ? 0
                              : sp_max(kernel->tensor_columns, 0),
    };
    t->shape = (sp_launch_shape){.max_threads = kernel->max_threads,
                                 .required_threads = kernel->required_threads};
    for (int d = 0; launch->block_dims && d < 3; d++)
        t->shape.block[d] = launch->block_dims[d];
    t->check = sp_check_launch(&t->target, &t->launch, &t->shape);
    /* A block size that nobody stated must not stop a launch: bounds are only a ceiling. */
    bool may_shrink = !knows_threads(kernel, launch);
    while (may_shrink && t->launch.threads > SP_WARP_LANES &&
           t->check.faults & (1U << SP_TOO_MANY_THREADS | 1U << SP_TOO_MANY_REGISTERS)) {
        t->launch.threads = sp_min(sp_align_up(t->launch.threads, SP_WARP_LANES) - SP_WARP_LANES,
                                   target->max_threads_per_block);
        t->check = sp_check_launch(&t->target, &t->launch, &t->shape);
    }
}

static sp_launch_doubt doubt_of(const sp_kernel *kernel, const sp_scan_launch *launch,
                                const sp_target *target)
{
    if (sp_is_estimate(kernel, target))
        return SP_FIGURES_ESTIMATED;
    if (kernel->origin == SP_FROM_PTX &&
        (kernel->provisional || kernel->static_bytes == SP_UNKNOWN))
        return SP_BYTES_UNKNOWN;
    if (kernel->provisional)
        return SP_FIGURES_UNLINKED;
    /* A compiler keeps the registers within what the launch bounds allow. */
    bool may_have_too_many = kernel->registers == SP_UNKNOWN && kernel->max_threads <= 0 &&
                             knows_threads(kernel, launch) &&
                             sp_most_registers(target, launch->threads.value, 1) < SP_MAX_REGISTERS;
    return may_have_too_many ? SP_REGISTERS_UNKNOWN : SP_FIGURES_FINAL;
}

sp_scan_verdict sp_judge_build(const sp_kernel *kernel, const sp_scan_launch *launch,
                               const sp_target *target)
{
    trial t;
    set_up(&t, kernel, launch, target);
    return (sp_scan_verdict){.target = target,
                             .has_room = t.check.fits,
                             .needs_opt_in = t.check.now.needs_opt_in,
                             .doubt = doubt_of(kernel, launch, target),
                             .limiters = t.check.now.limiters,
                             .blocks = t.check.now.sure_blocks,
                             .warps = t.check.now.warps};
}

sp_outcome sp_outcome_of_launch(const sp_scan_verdict *verdict)
{
    if (!verdict->has_room && verdict->doubt != SP_FIGURES_ESTIMATED)
        return SP_FAILS;
    return verdict->doubt == SP_FIGURES_FINAL ? SP_HOLDS : SP_UNJUDGED;
}

sp_outcome sp_outcome_of_min_blocks(const sp_scanned_build *build, const sp_scan_verdict *verdict)
{
    const sp_target *target = verdict->target;
    sp_scan_launch best = build->launch, worst = build->launch;
    if (best.threads.origin == SP_LAUNCH_ASSUMED) {
        best.threads.value = SP_WARP_LANES;
        worst.threads.value = target->max_threads_per_block;
    }
    if (sp_judge_build(build->kernel, &best, target).blocks < best.min_blocks)
        return SP_FAILS;
    sp_kernel heaviest = *build->kernel;
    if (heaviest.registers == SP_UNKNOWN)
        heaviest.registers =
            sp_most_registers(target, sp_max(heaviest.max_threads, SP_WARP_LANES), 1);
    if (heaviest.barriers == SP_UNKNOWN)
        heaviest.barriers = SP_MAX_BARRIERS;
    return knows_bytes(build) && sp_judge_build(&heaviest, &worst, target).blocks >= best.min_blocks
               ? SP_HOLDS
               : SP_UNJUDGED;
}

const sp_judged_launch *sp_explain_build(sp_arena *arena, const sp_scanned_build *build,
                                         const sp_target *target)
{
    trial t;
    set_up(&t, build->kernel, &build->launch, target);
    return sp_judge_launch(arena, &t.target, &t.launch, &t.shape);
}

static int64_t distance(int64_t from, int64_t to)
{
    return from < 0 || to < 0 ? -1 : to - from;
}

sp_cliffs sp_cliffs_of(const sp_scanned_build *build, const sp_scan_verdict *verdict)
{
    trial t;
    set_up(&t, build->kernel, &build->launch, verdict->target);
    if (!verdict->has_room || build->kernel->origin == SP_FROM_PTX)
        return (sp_cliffs){-1, -1, -1, -1};
    /* Either kind of bytes may be the ones to give up, and the model only varies dynamic ones. */
    int64_t bytes = t.launch.dynamic_bytes += t.launch.static_bytes;
    t.launch.static_bytes = 0;
    sp_occupancy occupancy = sp_occupancy_of(&t.target, &t.launch);
    int64_t registers = t.launch.registers ? t.launch.registers : -1, fewer = -1;
    if (verdict->limiters == 1U << SP_LIMIT_REGISTERS)
        fewer = sp_most_registers(&t.target, t.launch.threads, verdict->blocks + 1);
    return (sp_cliffs){
        .spare_bytes = distance(bytes, occupancy.max_bytes_same_blocks),
        .spare_registers = distance(registers, occupancy.max_registers_same_blocks),
        .excess_bytes = distance(occupancy.max_bytes_more_blocks, bytes),
        .excess_registers = distance(fewer, registers),
    };
}

const sp_scan_verdict *sp_verdict_on(const sp_scanned_build *build, const sp_target *target)
{
    for (int i = 0; i < build->verdict_count; i++)
        if (build->verdicts[i].target == target)
            return &build->verdicts[i];
    return NULL;
}

int64_t sp_shared_bytes_of(const sp_scanned_build *build)
{
    return sp_max(build->kernel->static_bytes, 0) + build->launch.dynamic_bytes.value;
}

bool sp_recurses(const sp_kernel *kernel)
{
    /* What tells a kernel's registers leaves its stack unknown for no other reason. */
    return kernel->stack_bytes == SP_UNKNOWN && kernel->registers != SP_UNKNOWN;
}

bool sp_uses_local_memory(const sp_kernel *kernel)
{
    return kernel->stack_bytes > 0 || kernel->spill_store_bytes > 0 ||
           kernel->spill_load_bytes > 0 || sp_recurses(kernel);
}

const char *sp_stack_phrase(sp_arena *arena, const sp_kernel *kernel)
{
    if (sp_recurses(kernel))
        return "a stack with no bound, since it recurses";
    const char *stack = sp_counted(arena, kernel->stack_bytes, "byte");
    /* A count of 0 would mislead: what a called function spills shows only as stack. */
    if (kernel->spill_store_bytes <= 0 && kernel->spill_load_bytes <= 0)
        return sp_format(arena, "%s of stack", stack);
    return sp_format(arena, "%s of stack, %s of spill stores and %s of spill loads", stack,
                     sp_commas(kernel->spill_store_bytes).text,
                     sp_commas(kernel->spill_load_bytes).text);
}

int64_t sp_stack_rank(const sp_kernel *kernel)
{
    return sp_recurses(kernel) ? INT64_MAX : kernel->stack_bytes;
}

/* verify-many FAULT FILE...: what `smemplan verify -f json` prints for each file, but from one
 * process, since starting the driver takes longer than the probes do.
 *
 * Some probes can fail only if smemplan itself is wrong, so FAULT makes it so: `offsets` moves the
 * first buffer by a byte, `wavefronts` and `swizzle` spoil the bank model, and `none` does nothing.
 */
#include "gpu/gpu.h"
#include "input/layout_file.h"
#include "input/source.h"
#include "layout/banks.h"
#include "plan/planner.h"
#include "report/verify.h"
#include "verify/ask_clusters.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *fault;

/* NOLINTBEGIN(bugprone-reserved-identifier): the names that the linker's --wrap uses */
__typeof__(sp_buffer_wavefronts) __real_sp_buffer_wavefronts, __wrap_sp_buffer_wavefronts;
__typeof__(sp_swizzle) __real_sp_swizzle, __wrap_sp_swizzle;

int __wrap_sp_buffer_wavefronts(const sp_buffer *buffer, const sp_access *access, int64_t offset)
{
    return __real_sp_buffer_wavefronts(buffer, access, offset) + (strcmp(fault, "wavefronts") == 0);
}

int64_t __wrap_sp_swizzle(int64_t address, int swizzle)
{
    return __real_sp_swizzle(address, strcmp(fault, "swizzle") == 0 ? swizzle / 2 : swizzle);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static _Noreturn void quit(const char *why)
{
    fprintf(stderr, "verify-many: %s\n", why);
    exit(2);
}

static void verify_file(sp_arena *arena, sp_launcher *launcher, const char *path)
{
    sp_findings findings = {.arena = arena};
    const sp_source *source = sp_source_load(arena, &findings, SP_NOWHERE, path, SP_MAX_FILE_MIB);
    const sp_layout *layout = source ? sp_read_layout(arena, &findings, source) : NULL;
    sp_goals goals = {&(sp_goal){.target = launcher->device}, 1, SP_GOALS_NAMED};
    sp_plan_options options = {.effort = SP_DEFAULT_EFFORT, .advise = true};
    const sp_plans *plans = layout ? sp_plan_all(arena, &findings, layout, goals, &options) : NULL;
    sp_text text = {.arena = arena};
    if (!plans) {
        sp_findings_write(&text, &findings);
        quit(sp_text_string(&text));
    }
    if (strcmp(fault, "offsets") == 0)
        plans->plans->placement->offsets[0]++;
    const sp_verification *verification = sp_verify(arena, launcher, plans->plans);
    if (!verification)
        quit(sp_format(arena, "%s: %s", path, launcher->error));
    sp_write_verification_json(&text, verification);
    fputs(text.data, stdout);
}

typedef struct {
    sp_arena *arena;
    char **paths;
} job;

static void verify_all(void *data)
{
    const job *all = data;
    const char *why;
    sp_launcher *launcher = sp_gpu_open(all->arena, 0, &why);
    if (!launcher)
        quit(why);
    if (sp_can_ask_clusters(&launcher->device) &&
        !sp_ask_clusters(all->arena, launcher, &launcher->device, &why))
        quit(why);
    sp_arena *scratch = sp_arena_child(all->arena);
    for (char **path = all->paths; *path; path++) {
        verify_file(scratch, launcher, *path);
        sp_arena_reset(scratch);
    }
}

int main(int argc, char **argv)
{
    if (argc < 3)
        quit("usage: verify-many none|offsets|wavefronts|swizzle FILE...");
    fault = argv[1];
    job all = {sp_arena_new(), argv + 2};
    if (!all.arena || !sp_arena_try(all.arena, verify_all, &all))
        quit("out of memory");
    sp_arena_free(all.arena);
    return 0;
}

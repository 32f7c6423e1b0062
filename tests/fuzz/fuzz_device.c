/* A saved device, and the occupancy model on whatever limits it has. */
#include "fuzz.h"
#include "input/device_file.h"
#include "target/judge.h"

static void fuzz(sp_arena *arena, sp_findings *findings, const sp_source *source)
{
    sp_target target;
    bool ok = sp_read_device(arena, findings, source, &target);
    CHECK(ok == !findings->errors, "a failure and its message must go together");
    for (int carveout = -1; ok && carveout < 100; carveout += 50) {
        const sp_launch launch = {96, 40, 2, 16, 3000, carveout, 0, 0};
        int64_t blocks = sp_occupancy_of(&target, &launch).now.blocks;
        CHECK(blocks >= 0 && blocks <= target.max_blocks_per_sm, "%" PRId64 " blocks", blocks);
        sp_sweep_of(arena, &target, &launch, SP_SWEEP_REGISTERS);
    }
    for (int64_t cluster = 1; ok && cluster <= 64; cluster *= 4) {
        const sp_launch launch = {256, 0, 1, 0, 3000, -1, cluster, cluster == 4 ? 64 : 0};
        const sp_launch_shape shape = {
            .grid_size = 1024,
            .cooperative = true,
            .warpgroups = {(const int64_t[]){24, 104}, cluster == 16 ? 2 : 0}};
        const sp_judged_launch *judged = sp_judge_launch(arena, &target, &launch, &shape);
        CHECK(judged->check.fits ? judged->check.now.blocks > 0 : judged->problem_count > 0,
              "a launch has blocks, or a reason for none");
    }
}

/* A launcher that chooses a size at run time: the most pipeline stages that a GPU takes.
 *
 *     cc launcher.c $(pkg-config --cflags --libs smemplan) -o launcher
 *     ./launcher ../reuse.smem.json sm_75
 *
 * A real one would name the target "sm_%d%d" from cudaGetDeviceProperties(), and pass the offsets
 * to its kernel as arguments. */
#include <smemplan/smemplan.h>

#include <inttypes.h>
#include <stdio.h>

static void show(int stages, const smemplan_plan *plan)
{
    printf("%d stages: launch with %" PRId64 " bytes%s\n", stages,
           smemplan_get(plan, SMEMPLAN_LAUNCH_BYTES),
           smemplan_get(plan, SMEMPLAN_NEEDS_OPT_IN) ? ", after opting in" : "");
    printf("a at %" PRId64 ", b at %" PRId64 "\n",
           smemplan_buffer_get(plan, "a", SMEMPLAN_BUFFER_OFFSET),
           smemplan_buffer_get(plan, "b", SMEMPLAN_BUFFER_OFFSET));
}

/* The stages chosen; 0 if none fits, and -1 after an error. */
static int choose(smemplan_layout *layout, const char *target)
{
    for (int stages = 8; stages > 0; stages--) {
        smemplan_plan *plan = NULL;
        if (smemplan_set_param(layout, "STAGES", stages) != SMEMPLAN_OK ||
            smemplan_plan_for(layout, target, &plan) != SMEMPLAN_OK)
            return -1;
        size_t problems = smemplan_problem_count(plan);
        if (problems == 0)
            show(stages, plan);
        smemplan_plan_free(plan);
        if (problems == 0)
            return stages;
    }
    return 0;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: launcher LAYOUT TARGET\n", stderr);
        return 2;
    }
    smemplan_layout *layout = smemplan_layout_new();
    int stages = smemplan_load_file(layout, argv[1]) == SMEMPLAN_OK ? choose(layout, argv[2]) : -1;
    if (stages <= 0)
        fputs(stages < 0 ? smemplan_error(layout) : "not even one stage fits\n", stderr);
    smemplan_layout_free(layout);
    return stages > 0 ? 0 : 1;
}

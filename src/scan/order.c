#include "scan/order.h"

#include "base/arith.h"

#include <stdlib.h>
#include <string.h>

const char *const sp_scan_order_names[] = {"name", "registers", "shared", "stack", "occupancy"};

/* All kernels lie in one array, in the order of the input. */
static int or_as_read(int order, const sp_scanned_build *a, const sp_scanned_build *b)
{
    return order ? order : (a->kernel > b->kernel) - (a->kernel < b->kernel);
}

static int by_name(const void *first, const void *second)
{
    const sp_scanned_build *a = first, *b = second;
    return or_as_read(strcmp(a->kernel->name, b->kernel->name), a, b);
}

/* A build that no target runs comes after all that are in use. */
static int greater_first(const sp_scanned_build *a, const sp_scanned_build *b, int64_t of_a,
                         int64_t of_b)
{
    int order = !a->verdict_count - !b->verdict_count;
    return or_as_read(order ? order : sp_compare(of_b, of_a), a, b);
}

static int by_registers(const void *first, const void *second)
{
    const sp_scanned_build *a = first, *b = second;
    return greater_first(a, b, a->kernel->registers, b->kernel->registers);
}

static int by_shared(const void *first, const void *second)
{
    return greater_first(first, second, sp_shared_bytes_of(first), sp_shared_bytes_of(second));
}

static int by_stack(const void *first, const void *second)
{
    const sp_scanned_build *a = first, *b = second;
    return greater_first(a, b, sp_stack_rank(a->kernel), sp_stack_rank(b->kernel));
}

/* In millionths of an SM's warps, on the target where it is least. */
static int64_t least_occupancy(const sp_scanned_build *build)
{
    int64_t least = INT64_MAX;
    for (int i = 0; i < build->verdict_count; i++)
        least = sp_min(least, build->verdicts[i].warps * SP_WARP_LANES * 1000000 /
                                  build->verdicts[i].target->max_threads_per_sm);
    return least;
}

static int by_occupancy(const void *first, const void *second)
{
    return or_as_read(sp_compare(least_occupancy(first), least_occupancy(second)), first, second);
}

void sp_sort_builds(sp_scanned_build *builds, int count, sp_scan_order order)
{
    static int (*const comparers[SP_ORDER_COUNT])(const void *, const void *) = {
        by_name, by_registers, by_shared, by_stack, by_occupancy};
    qsort(builds, (size_t)count, sizeof *builds, comparers[order]);
}

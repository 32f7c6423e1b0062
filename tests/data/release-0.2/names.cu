// Every name that the manual of release 0.2 gives a generated header.
#include "both.h"
#include "open.h"
#include "sized.h"
#include "whole.h"

#include <cstdio>

using Open = open_smem<__half, 64>;
using Both = both_smem<3>;
constexpr sized_layout five = sized_layout_for(5, 64);

constexpr long long figures[] = {
    WHOLE_SMEM_BYTES, WHOLE_SMEM_ALIGN, WHOLE_LAUNCH_BYTES, WHOLE_NEEDS_OPT_IN, WHOLE_THREADS,
    WHOLE_BLOCK_X, WHOLE_BLOCK_Y, WHOLE_BLOCK_Z, WHOLE_PARAM_N, WHOLE_CLUSTER_SIZE,
    WHOLE_CLUSTER_X, WHOLE_CLUSTER_Y, WHOLE_CLUSTER_Z, WHOLE_WARPGROUP_0_REGISTERS,
    WHOLE_TMEM_COLUMNS, WHOLE_ACC_COLUMN, WHOLE_ACC_COLUMNS, WHOLE_ACC_STAGE_STRIDE,
    WHOLE_TILE_OFFSET, WHOLE_TILE_BYTES, WHOLE_TILE_STAGE_STRIDE, WHOLE_TILE_ROW_STRIDE,
    five.bytes, five.threads, five.tile_offset, five.tile_bytes, five.tile_row_stride,
    five.tile_stage_stride, Open::bytes, Open::launch_bytes, Open::align, Open::threads,
    Open::tile_offset, Open::tile_bytes, Open::tile_row_stride, Open::tile_stage_stride,
    Open::cluster_x, Open::cluster_y, Open::cluster_z, Open::warpgroup_0_registers,
    Open::tmem_columns, Open::acc_column, Open::acc_columns, Open::acc_stage_stride,
    OPEN_SMEM_ALIGN, OPEN_PARAM_M, open_smem<open_four_bits, 32>::bytes,
    open_element_bits<float>::value, Both::layout_for(7).bytes};

__global__ void with_whole(void **out)
{
    WHOLE_SMEM_DECLARE(base);
    out[0] = whole_tile(base, 1), out[1] = whole_out(base);
}

__global__ void with_sized(float **out, struct sized_layout layout)
{
    SIZED_SMEM_DECLARE(base);
    *out = sized_tile(base, layout, 1);
}

__global__ void with_one_instance(__half **out)
{
    OPEN_SMEM_DECLARE_FOR(base, open_smem<__half, 64>);
    *out = Open::tile(base, 1);
}

__global__ void with_any_instance(float **out, int n)
{
    BOTH_SMEM_DECLARE(base);
    *out = Both::tile(base, Both::layout_for(n));
}

bool prepare()
{
    return whole_prepare(with_whole) || sized_prepare(with_sized, five) ||
           Open::prepare(with_one_instance) || Both::prepare(with_any_instance, Both::layout_for(1));
}

int main()
{
    for (long long figure : figures)
        std::printf("%lld\n", figure);
}

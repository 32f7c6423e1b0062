#include "sim/decode/table.h"

#include "sim/async/families.h"
#include "sim/instructions/families.h"

#include <string.h>

/* The longest name that an instruction starts with, up to a dot, is its row. */
static const struct {
    const char *name;
    sp_decode_function *decode;
} rows[] = {
    {"activemask", sp_decode_activemask},
    {"alloca", sp_decode_stack},
    {"applypriority", sp_decode_nothing},
    {"atom", sp_decode_atomic},
    {"bar", sp_decode_barrier},
    {"bar.warp", sp_decode_warp_barrier},
    {"barrier", sp_decode_barrier},
    {"barrier.cluster", sp_decode_cluster_barrier},
    {"bra", sp_decode_bra},
    {"brkpt", sp_decode_trap},
    {"brx", sp_decode_brx},
    {"call", sp_decode_call},
    {"clusterlaunchcontrol.query_cancel", sp_decode_query_cancel},
    {"clusterlaunchcontrol.try_cancel", sp_decode_try_cancel},
    {"cp.async", sp_decode_cp_async},
    {"cp.async.bulk", sp_decode_bulk_copy},
    {"cp.async.bulk.commit_group", sp_decode_bulk_group},
    {"cp.async.bulk.prefetch", sp_decode_nothing},
    {"cp.async.bulk.tensor", sp_decode_tensor_copy},
    {"cp.async.bulk.wait_group", sp_decode_bulk_group},
    {"cp.async.commit_group", sp_decode_cp_async_group},
    {"cp.async.mbarrier.arrive", sp_decode_cp_async_arrive},
    {"cp.async.wait_all", sp_decode_cp_async_group},
    {"cp.async.wait_group", sp_decode_cp_async_group},
    {"cp.reduce.async.bulk", sp_decode_bulk_copy},
    {"cp.reduce.async.bulk.tensor", sp_decode_tensor_copy},
    {"createpolicy", sp_decode_made_up},
    {"cvta", sp_decode_cvta},
    {"discard", sp_decode_nothing},
    {"elect", sp_decode_elect},
    {"exit", sp_decode_exit},
    {"fence", sp_decode_fence},
    {"getctarank", sp_decode_getctarank},
    {"griddepcontrol", sp_decode_nothing},
    {"isspacep", sp_decode_isspacep},
    {"istypep", sp_decode_made_up},
    {"ld", sp_decode_ld},
    {"ldmatrix", sp_decode_ldmatrix},
    {"ldu", sp_decode_ld},
    {"mapa", sp_decode_mapa},
    {"match", sp_decode_match},
    {"mbarrier", sp_decode_mbarrier},
    {"membar", sp_decode_fence},
    {"mma", sp_decode_mma},
    {"mov", sp_decode_mov},
    {"movmatrix", sp_decode_movmatrix},
    {"multimem.cp", sp_decode_bulk_copy},
    {"multimem.ld_reduce", sp_decode_made_up},
    {"multimem.red", sp_decode_outward},
    {"multimem.st", sp_decode_outward},
    {"nanosleep", sp_decode_nothing},
    {"pmevent", sp_decode_nothing},
    {"prefetch", sp_decode_nothing},
    {"prefetchu", sp_decode_nothing},
    {"red", sp_decode_atomic},
    {"red.async", sp_decode_async_store},
    {"redux", sp_decode_redux},
    {"ret", sp_decode_ret},
    {"setmaxnreg", sp_decode_nothing},
    {"shfl", sp_decode_shfl},
    {"st", sp_decode_st},
    {"st.async", sp_decode_async_store},
    {"st.bulk", sp_decode_bulk_store},
    {"stackrestore", sp_decode_stack},
    {"stacksave", sp_decode_stack},
    {"stmatrix", sp_decode_stmatrix},
    {"suld", sp_decode_made_up},
    {"suq", sp_decode_made_up},
    {"sured", sp_decode_outward},
    {"sust", sp_decode_outward},
    {"tcgen05.alloc", sp_decode_tensor_alloc},
    {"tcgen05.commit", sp_decode_tensor_commit},
    {"tcgen05.cp", sp_decode_tensor_cp},
    {"tcgen05.dealloc", sp_decode_tensor_alloc},
    {"tcgen05.fence::after_thread_sync", sp_decode_tensor_fence},
    {"tcgen05.fence::before_thread_sync", sp_decode_tensor_fence},
    {"tcgen05.ld", sp_decode_tensor_access},
    {"tcgen05.mma", sp_decode_tensor_mma},
    {"tcgen05.relinquish_alloc_permit", sp_decode_tensor_alloc},
    {"tcgen05.shift", sp_decode_tensor_shift},
    {"tcgen05.st", sp_decode_tensor_access},
    {"tcgen05.wait::ld", sp_decode_tensor_wait},
    {"tcgen05.wait::st", sp_decode_tensor_wait},
    {"tensormap.cp_fenceproxy", sp_decode_map_copy},
    {"tensormap.replace", sp_decode_map_replace},
    {"tex", sp_decode_made_up},
    {"tld4", sp_decode_made_up},
    {"trap", sp_decode_trap},
    {"txq", sp_decode_made_up},
    {"vote", sp_decode_vote},
    {"wgmma.commit_group", sp_decode_wgmma_group},
    {"wgmma.fence", sp_decode_wgmma_group},
    {"wgmma.mma_async", sp_decode_wgmma},
    {"wgmma.wait_group", sp_decode_wgmma_group},
    {"wmma.load", sp_decode_wmma_access},
    {"wmma.mma", sp_decode_mma},
    {"wmma.store", sp_decode_wmma_access},
};

sp_decode_function *sp_decoder_for(const sp_ptx_form *form)
{
    sp_decode_function *decode = sp_decode_arithmetic;
    size_t longest = 0;
    for (int i = 0; i < SP_COUNT(rows); i++) {
        const size_t length = strlen(rows[i].name);
        if (length > longest && !strncmp(form->text, rows[i].name, length) &&
            (form->text[length] == '.' || !form->text[length])) {
            decode = rows[i].decode;
            longest = length;
        }
    }
    return decode;
}

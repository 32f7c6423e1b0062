#include "findings/codes.h"

const sp_code_info sp_codes[] = {
    [SP_TOO_LARGE] =
        {"too-large", SP_ERROR, "The block needs more shared memory than the target allows.",
         "The buffers and the kernel's other static variables together are past the most that one "
         "block may have, even with the opt-in. Static shared memory alone stops at 48 KiB, except "
         "on an `a` target with CUDA 13. Use fewer stages or smaller tiles (`smemplan fit` finds "
         "the largest that fit), shorten lifetimes so that buffers share bytes, or move a static "
         "array into dynamic shared memory. For a Triton kernel, lower num_stages or a block "
         "size."},
    [SP_TOO_MANY_THREADS] = {"too-many-threads", SP_ERROR,
                             "The block has more threads than the target allows.",
                             "A block has at most 1,024 threads, and at most 64 along z. A "
                             "compiled kernel also refuses more threads than its "
                             "`__launch_bounds__`. Use a smaller block, or raise the bound."},
    [SP_TOO_MANY_REGISTERS] =
        {"too-many-registers", SP_ERROR, "The block needs more registers than the target has.",
         "A thread has at most 255 registers, and all of a block's must fit in the SM's register "
         "file, counted in whole warps. Use fewer threads, or cap the registers with "
         "`__launch_bounds__` or -maxrregcount."},
    [SP_BAD_CLUSTER] =
        {"bad-cluster", SP_ERROR, "The target cannot launch this cluster.",
         "Clusters need sm_90 or later, have a largest size on each GPU (8 is portable), and must "
         "divide the grid in every dimension. A kernel with `__cluster_dims__` takes no other. Use "
         "a smaller cluster, round the grid up to a multiple of it, or give this target its own "
         "params."},
    [SP_PINNED_OVERLAP] =
        {"pinned-overlap", SP_ERROR,
         "A pinned buffer shares bytes with one that it conflicts with.",
         "Two buffers have an `offset` that puts them on the same bytes while both are needed, so "
         "one would overwrite the other. Move one, correct its lifetime, or remove the `offset` "
         "and let smemplan place it. Under --no-overlap, any pins that share bytes count. So does "
         "an alias that is used in a phase that is concurrent with one of its host's."},
    [SP_MIN_BLOCKS] =
        {"min-blocks", SP_ERROR, "An SM holds fewer blocks than the layout requires.",
         "The kernel launches, but with fewer blocks on an SM than min_blocks_per_sm asks for. The "
         "message names what limits it. `smemplan plan` says how many bytes would gain a block, "
         "and `smemplan fit --min-blocks N` finds the sizes that keep N."},
    [SP_MAX_BYTES_EXCEEDED] =
        {"max-bytes", SP_ERROR, "The block needs more bytes than the layout allows itself.",
         "The buffers and the static variables are past the layout's own max_bytes. Shrink a "
         "buffer, or raise that budget if the growth is meant."},
    [SP_ASSERT] =
        {"assert", SP_ERROR, "An assertion of the layout is false.",
         "An expression under require.assert is 0 for these params; the message gives the values "
         "that it used. Change the params, the -D or the instance, or correct the assertion."},
    [SP_STALE_HEADER] =
        {"stale-header", SP_ERROR, "The generated header no longer matches the layout.",
         "The header was edited, or the layout has changed in a way that reaches it, so the kernel "
         "would use offsets or sizes that the layout no longer gives. Write it again with the "
         "command in the message, and never edit it by hand."},
    [SP_BAD_INPUT] = {"bad-input", SP_ERROR,
                      "An input cannot be read, is not valid, or is in doubt.",
                      "A file or a flag cannot be used as it is; the message gives the cause and "
                      "the place. As a warning, the input was used, but holds something that makes "
                      "the answer doubtful. smemplan(5) describes the layout file."},
    [SP_LOCAL_MEMORY] = {"local-memory", SP_WARNING,
                         "The compiled kernel has a stack frame or spills registers.",
                         "The kernel keeps some data in local memory, which is as slow as global "
                         "memory when it misses the cache. The usual causes are too tight a "
                         "register cap, an array that is indexed by a value known only at run "
                         "time, and calls that are not inlined. Raise the cap, make the indices "
                         "constant, or move the array to a per_thread buffer in shared memory."},
    [SP_BAD_GRID] = {"bad-grid", SP_ERROR, "A dimension of the grid is past the target's limit.",
                     "A grid may have 2^31 - 1 blocks along x, but only 65,535 along y and z. Put "
                     "the long dimension on x, or let each block loop over several tiles."},
    [SP_GRID_NOT_RESIDENT] =
        {"grid-not-resident", SP_ERROR,
         "A cooperative grid has more blocks than the GPU holds at once.",
         "A cooperative launch is refused unless all its blocks are on the GPU at once. Launch at "
         "most resident_blocks and loop over the work, or raise the occupancy."},
    [SP_REGISTER_BUDGET] =
        {"register-budget", SP_ERROR, "The warpgroups' register budgets cannot be met.",
         "setmaxnreg takes 24 to 256 registers in steps of 8, for each warpgroup of 128 threads. "
         "The budgets come out of what the block launched with, so their sum may not exceed the "
         "warpgroups times the launch's registers. Above that the compiler says nothing and the "
         "kernel waits for ever. Lower a budget, or launch with more registers."},
    [SP_TENSOR_TOO_LARGE] = {"tensor-too-large", SP_ERROR,
                             "The block needs more columns of tensor memory than an SM has.",
                             "An SM has 512 columns of tensor memory, and the buffers that are "
                             "live together need more. Use narrower accumulators or fewer stages "
                             "of them, or shorten lifetimes so that buffers share columns."},
    [SP_UNSUPPORTED] =
        {"unsupported", SP_ERROR, "The target lacks tensor memory or setmaxnreg.",
         "Tensor memory exists on sm_100, sm_103, sm_107 and sm_110, and setmaxnreg on sm_90a and "
         "the `a` and `f` targets from sm_100 on. Drop this target, or switch the feature off "
         "there with `when` or the target's own params. As a note, the GPU has the feature, but "
         "the code must be built for its `a` or `f` target."},
    [SP_NO_IMAGE] =
        {"no-image", SP_ERROR, "A binary has no code that runs on the target.",
         "The file has neither machine code nor PTX that this GPU can load, so a launch fails with "
         "\"no kernel image is available\". Build it for that architecture too (-gencode, "
         "CMAKE_CUDA_ARCHITECTURES or TORCH_CUDA_ARCH_LIST), or install a build that has it. A "
         "stub, whose body was compiled away, counts as no code. As a warning, only some kernels "
         "lack code, which is usual in a library that picks its kernels by GPU."},
    [SP_REGRESSION] =
        {"regression", SP_ERROR, "A kernel is worse than in the baseline.",
         "A figure that --fail-on lists has become worse since the baseline: by "
         "default, fewer warps on an SM or more stack. Or a GPU has lost its native code, or "
         "all code. Undo the cause, or save a new baseline if the cost is meant."},
    [SP_WRONG_LIFETIME] =
        {"wrong-lifetime", SP_ERROR,
         "The kernel uses two buffers that share bytes at the same time.",
         "In the recorded run, a buffer was read after another had overwritten its bytes, or "
         "accesses to two buffers that share bytes had no synchronisation between them. That is a "
         "data race in the real build. Either add the barrier or the wait between the two source "
         "lines, or lengthen the buffer's `live` so that the two no longer share."},
    [SP_LATENT_LIFETIME] =
        {"latent-lifetime", SP_WARNING,
         "The kernel uses two buffers at the same time that the layout lets share bytes.",
         "This plan happens to keep the two buffers apart, so nothing goes wrong yet. Their "
         "lifetimes allow them to share bytes, though, and at another size or with a later packer "
         "they may. Lengthen a `live`, or add the barrier, as for wrong-lifetime."},
    [SP_OUT_OF_BOUNDS] =
        {"out-of-bounds", SP_ERROR, "The kernel reaches outside a buffer or the launch's bytes.",
         "An access fell outside the array or buffer that its address was made from, where a "
         "neighbour lies, or past the launch's bytes, where the hardware may let it pass "
         "unnoticed; or a shared address went to an instruction for global memory. Correct the "
         "index, the size or the launch's bytes. If it is a read whose "
         "value is discarded, declare it in the layout with `overread`. In tensor memory it is "
         "also a column that is not allocated, a lane that the instruction may not name, or an "
         "alloc or dealloc that the ISA forbids."},
    [SP_NOT_JUDGED] =
        {"not-judged", SP_ERROR, "A question was asked that the inputs do not answer.",
         "smemplan says yes only to what it has judged. Here a requirement or a flag asks for a "
         "check, and a figure that decides it is unknown, so the answer is neither yes nor no. The "
         "message says what is missing and how to give it: often the kernel's registers, a linked "
         "binary, or a real GPU in place of an architecture. As a warning, the message gives the "
         "figures for which the requirement holds; `check --strict` fails on it. For simulate and "
         "trace, it is each reason for an inconclusive verdict."},
    [SP_DATA_RACE] =
        {"race", SP_ERROR, "Two accesses to the same shared bytes, one a write, are not ordered.",
         "No barrier or wait stands between the two, so the result depends on timing, even if "
         "every run so far was right. Put `__syncthreads()` between the two source lines, or "
         "`__syncwarp()` if the threads are of one warp. An asynchronous copy is under way until "
         "its own thread has waited for it, and other threads need a barrier after that wait. "
         "Atomics do not race with each other, nor do writes of one value. Two groups of warps "
         "that use one named barrier at the same time race too, as do warps that give it different "
         "counts. So does an arrival, a copy or a wait that may fall in another phase of its "
         "mbarrier than it did here."},
    [SP_WARP_RACE] =
        {"warp-race", SP_WARNING, "Threads of one warp share bytes, and rely on running in step.",
         "Both accesses are volatile, or a shuffle, a vote or a matrix instruction stands between "
         "them. That usually works, but since Volta nothing promises it: only `__syncwarp()` "
         "orders memory within a warp. Put one between the two source lines. The same goes for a "
         "warpgroup with no barrier between its wait for `cp.async` and its `wgmma`."},
    [SP_MISALIGNED] =
        {"misaligned", SP_ERROR, "A shared address is no multiple of the size of its access.",
         "The GPU stops the kernel with \"misaligned address\". The usual causes are an array of a "
         "wider type that starts right after a narrower one in dynamic shared memory, and a vector "
         "access to a row whose length or padding is no multiple of the vector. Round the offset "
         "up, put the widest type first, or let a layout place the buffers. Bulk copies and matrix "
         "instructions have alignments of their own, which the message gives."},
    [SP_UNWRITTEN_READ] =
        {"unwritten-read", SP_ERROR, "The kernel uses shared bytes that nothing has written.",
         "Shared memory starts with whatever an earlier block left there. Such bytes were read, "
         "and went into an address, a branch or global memory. The usual cause is the edge of a "
         "tile, which a guard keeps threads from filling: write zeros there, or guard the read "
         "too. A value that is read and dropped is no fault. As a warning, the bytes went only "
         "through a tensor core, or the cause may be a value that was made up."},
    [SP_HANG] =
        {"hang", SP_ERROR, "No thread of the block can go on.",
         "Every thread that has not exited waits for something that cannot happen; the finding "
         "says who waits where. The usual causes are a barrier that only some threads reach while "
         "the others wait at another, a count of threads that is not the number that arrive, and "
         "an mbarrier that expects more arrivals or bytes than it gets. A loop that changes "
         "nothing counts as waiting: read a flag with an atomic or volatile load. As a warning, "
         "the cause may be a value that was made up; or another run may hang, as when the next "
         "phase of an mbarrier can overtake a wait."},
    [SP_BAD_MBARRIER] =
        {"bad-mbarrier", SP_ERROR,
         "An mbarrier is used before its init, overwritten while in use, or misused.",
         "One thread must run mbarrier.init, and a barrier must follow, before any "
         "other arrives or waits. Its 8 bytes may hold other data only when no "
         "thread uses it any more, and after mbarrier.inval. Another block may only arrive at it "
         "and count bytes, which must be for the mbarrier's own block. An arrival that is "
         ".noComplete must not end the phase."},
    [SP_MISSING_FENCE] =
        {"missing-fence", SP_ERROR,
         "Ordinary stores reach a bulk copy or an MMA with no proxy fence.",
         "Bulk copies, wgmma and tcgen05 reach shared memory through the async proxy, and a "
         "barrier alone does not show them ordinary stores. Put fence.proxy.async between the two, "
         "in any thread on the way. After a read or a cp.async it is only a warning, since sound "
         "libraries leave it out. So is a store that reaches an MMA by cp.async.mbarrier.arrive, "
         "and an mbarrier's init with no fence.mbarrier_init before a "
         "relaxed cluster barrier."},
    [SP_EARLY_EXIT] =
        {"early-exit", SP_ERROR,
         "A block's shared memory is reached by a peer when it may not be running.",
         "A block's shared memory is there only from its start until its last thread exits. Pass a "
         "cluster barrier before the first access to another block, and another before the exit. A "
         "block that exits before it has waited for its own bulk loads and stores gets a warning."},
    [SP_TENSOR_LEAK] =
        {"tensor-leak", SP_ERROR, "Tensor memory is still allocated at the exit.",
         "Free every tcgen05.alloc with tcgen05.dealloc, on every way out of the kernel."},
    [SP_NO_OPT_IN] = {"no-opt-in", SP_ERROR,
                      "A launch has more dynamic shared memory than its kernel has opted in to.",
                      "A block gets 48 KiB, its static bytes included, unless the program first "
                      "calls cudaFuncSetAttribute with cudaFuncAttributeMaxDynamicSharedMemorySize "
                      "and at least the launch's bytes. The header's launcher does that."},
    [SP_LAYOUT_MISMATCH] =
        {"layout-mismatch", SP_ERROR,
         "The launch or the kernel is not the one that the layout describes.",
         "The block, the launch's bytes or the size of an array differs from the layout's, so what "
         "the plan says of sizes and occupancy does not hold for this kernel. Launch with the "
         "header's THREADS and LAUNCH_BYTES, or correct the layout. With --binary or --ptxas, the "
         "kernel has no barrier where the plan reuses bytes, or fewer static bytes than the "
         "arena."},
    [SP_OLD_DRIVER] =
        {"old-driver", SP_ERROR, "The driver is too old for the code, or for the GPU.",
         "A cubin needs a driver of its own major version of CUDA, and PTX one at least as new as "
         "the toolkit that wrote it. Update the driver, or install a build for an earlier CUDA."},
    [SP_NOT_NATIVE] =
        {"not-native", SP_ERROR, "The driver would have to compile a kernel for the target.",
         "`--require native` was given, and the GPU gets only PTX or Tile IR. Compiling that can "
         "take minutes at the first load. Build a cubin for that architecture too."},
};

const char *sp_code_name(sp_code code)
{
    return sp_codes[code].name;
}

const char *sp_severity_name(sp_severity severity)
{
    static const char *const names[] = {"error", "warning", "note"};
    return names[severity];
}

/* The checks that -DSMEMPLAN_DEBUG switches on: of the launch, and of each index. */
#include "header/writer.h"

#include <string.h>

/* They do without assert(), which NDEBUG would switch off in silence. */
void sp_header_write_debug_macros(sp_header_writer *w)
{
    sp_header_code(w,
                   "\n#ifndef SMEMPLAN_DEBUG\n"
                   "#define @_IMPL_INDEX(i, size) i\n"
                   "#define @_IMPL_EXPECT(holds, what) (void)0\n"
                   "#else\n"
                   "#define @_IMPL_INDEX(i, size) ((size_t)i < (size_t)size ? i : (@_IMPL_FAIL(#i "
                   "\" is in range\"), i))\n"
                   "#ifndef __CUDA_ARCH__\n"
                   "#define @_IMPL_FAIL(what) __builtin_trap()\n"
                   "#define @_IMPL_EXPECT(holds, what) (void)0\n"
                   "#else\n"
                   "#ifdef __CUDACC_RTC__\n"
                   "#define @_IMPL_FAIL(what) __assertfail(what, __FILE__, __LINE__, __func__, 1)\n"
                   "#else\n"
                   "#define @_IMPL_FAIL(what) __assert_fail(what, __FILE__, __LINE__, __func__)\n"
                   "#endif\n"
                   "#define @_IMPL_EXPECT(holds, what) (holds ? (void)0 : @_IMPL_FAIL(what))\n");
    if (!w->layout->static_storage)
        sp_header_code(w, "static __device__ __forceinline__ long long $_impl_dynamic_bytes()\n"
                          "{\n"
                          "    unsigned bytes;\n"
                          "    asm(\"mov.u32 %%0, %%%%dynamic_smem_size;\" : \"=r\"(bytes));\n"
                          "    return bytes;\n"
                          "}\n");
    sp_header_code(w, "#endif\n#endif\n");
}

/* A block that the layout gives as one number may have any shape. */
static const char *block_test(sp_header_writer *w, sp_header_launch launch)
{
    if (w->layout->block.count == 1 && launch.block[0])
        return sp_format(w->arena, "blockDim.x * blockDim.y * blockDim.z == %s", launch.block[0]);
    sp_text test = {.arena = w->arena};
    for (int axis = 0; w->layout->block.count > 1 && axis < 3; axis++)
        if (launch.block[axis])
            sp_text_printf(&test, "%sblockDim.%c == %s", test.length ? " && " : "", "xyz"[axis],
                           launch.block[axis]);
    return test.data;
}

void sp_header_write_launch_checks(sp_header_writer *w, sp_header_launch launch, const char *end)
{
    const char *block = block_test(w, launch);
    if (block)
        sp_header_code(w,
                       "    @_IMPL_EXPECT(%s, \\\n"
                       "        \"the block is that of the layout %s\")%s \\\n",
                       block, w->layout->name, end);
    if (launch.bytes && strcmp(launch.bytes, "0") != 0)
        sp_header_code(w,
                       "    @_IMPL_EXPECT(%s$_impl_dynamic_bytes() >= %s, \\\n"
                       "        \"the launch has the dynamic bytes of the layout %s\")%s \\\n",
                       strcmp(launch.bytes, "layout.bytes") ? "" : "layout.bytes >= 0 && ",
                       launch.bytes, w->layout->name, end);
}

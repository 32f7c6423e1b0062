/* The driver's compiler, which reads a kernel's resources off its PTX. */
#include "base/arith.h"
#include "fake.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static sp_kernel_kind kind_of(const char *ptx)
{
    return strstr(ptx, "%cluster_nctarank") ? SP_KERNEL_CLUSTER
           : strstr(ptx, "%smid")           ? SP_KERNEL_CENSUS
           : strstr(ptx, "cp.async.bulk")   ? SP_KERNEL_SWIZZLE
           : strstr(ptx, "sp_local")        ? SP_KERNEL_SCRATCH
           : strstr(ptx, "%clock")          ? SP_KERNEL_BANKS
                                            : SP_KERNEL_INTEGRITY;
}

static void save(const char *ptx, int max_registers)
{
    static int count;
    const char *folder = getenv("FAKE_CUDA_PTX");
    if (!folder)
        return;
    char path[4096];
    snprintf(path, sizeof path, "%s/%02d-%d.ptx", folder, count++, max_registers);
    FILE *file = fopen(path, "w");
    if (!file)
        abort();
    fputs(ptx, file);
    fclose(file);
}

static struct CUfunc_st compile(const char *ptx, int max_registers)
{
    int arena = fake_number_after(ptx, " sp_arena[");
    int unit = (int)sp_max(fake_number_after(ptx, ".extern .shared .align "), 16);
    int others =
        (int)sp_align_up(fake_number_after(ptx, "sp_others["), fake_setting("padding", unit));
    bool has_ballast = fake_number_after(ptx, "sp_value<") > max_registers;
    const fake_limits *device = fake_device();
    int limit =
        arena + others > device->shared_per_block ? device->optin : device->shared_per_block;
    return (struct CUfunc_st){
        .kind = kind_of(ptx),
        .registers = fake_setting("registers", has_ballast ? max_registers : 20),
        .barriers = fake_number_after(strstr(ptx, "sp_sink"), "bar.sync ") + 1,
        .static_bytes = arena + others,
        .local_bytes = fake_number_after(ptx, "sp_local["),
        .static_arena = arena > 0,
        .max_dynamic_bytes = limit - arena - others,
        .carveout = -1,
    };
}

CUresult
fake_cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count,
                        CUjit_option *options, /* NOLINT(readability-non-const-parameter) */
                        void **values)
{
    FAKE_ENTER();
    int max_registers = SP_MAX_REGISTERS;
    char *log = NULL;
    size_t log_size = 0;
    for (unsigned i = 0; i < count; i++)
        if (options[i] == CU_JIT_MAX_REGISTERS)
            max_registers = (int)(uintptr_t)values[i];
        else if (options[i] == CU_JIT_ERROR_LOG_BUFFER)
            log = values[i];
        else if (options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
            log_size = (uintptr_t)values[i];
    save(image, max_registers);

    const fake_limits *device = fake_device();
    const char *target = strstr(image, "\n.target sm_");
    if (!target || fake_number_after(target, "sm_") > device->arch) {
        snprintf(log, log_size, "ptxas fatal   : SM version specified by .target is too high\n");
        return CUDA_ERROR_INVALID_PTX;
    }
    bool arch_specific = target[strcspn(target + 1, "\n")] == 'a';
    struct CUfunc_st function = compile(image, max_registers);
    if (function.static_bytes > (arch_specific ? device->optin : device->shared_per_block)) {
        snprintf(log, log_size, "ptxas error   : Entry function uses too much shared data\n");
        return CUDA_ERROR_INVALID_PTX;
    }
    *module = memcpy(fake_acquire(sizeof function), &function, sizeof function);
    return CUDA_SUCCESS;
}

CUresult fake_cuModuleUnload(CUmodule module)
{
    fake_release(module);
    return fake_enter(__func__);
}

CUresult fake_cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    FAKE_ENTER();
    *function = (void *)module;
    return strcmp(name, "sp_probe") == 0 ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult fake_cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function)
{
    FAKE_ENTER();
    if (attribute == CU_FUNC_ATTRIBUTE_NUM_REGS)
        *value = function->registers;
    else if (attribute == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)
        *value = function->static_bytes;
    else
        return CUDA_ERROR_INVALID_VALUE;
    return CUDA_SUCCESS;
}

CUresult fake_cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value)
{
    FAKE_ENTER();
    if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES &&
        function->static_bytes + value <= fake_device()->optin)
        function->max_dynamic_bytes = value;
    else if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT)
        function->carveout = value;
    else if (attribute == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED)
        function->large_clusters = value;
    else
        return CUDA_ERROR_INVALID_VALUE;
    return CUDA_SUCCESS;
}

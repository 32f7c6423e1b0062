#include "fake.h"
#include "recorder/device_log.h"
#include "recorder/injected/api.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTNEXTLINE(bugprone-macro-parentheses): these are parts of a declaration */
#define DECLARE(name, parameters) __attribute__((visibility("default"))) int name parameters;
SP_SANITIZER_FUNCTIONS(DECLARE)
SP_DRIVER_FUNCTIONS(DECLARE)

enum { CODE_START = 0x1000, FAILURE = 999, MOST_KERNELS = 32 };

typedef struct {
    const char *name;
    sp_device_log *log; /* for graphs */
    int most_bytes;
} kernel;

static struct {
    sp_api_callback *callback;
    void *user;
    uint32_t enabled[32];
    int enabled_count;
    bool has_patches, is_patched, graph_is_patched, in_launch, is_capturing;
    sp_device_log *launch_log, freed;
    void *host_memory;
    size_t host_bytes;
    char context, module;
    kernel kernels[MOST_KERNELS];
} fake;

static void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "the Sanitizer API was misused: %s\n", what);
        abort();
    }
}

static int outcome(const char *function)
{
    const char *failing = getenv("FAKE_FAILS");
    return failing && !strcmp(failing, function) ? FAILURE : 0;
}

static void call_back(int domain, uint32_t id, const void *data)
{
    for (int i = 0; i < fake.enabled_count; i++)
        if (fake.enabled[i] == ((uint32_t)domain << 16 | id))
            fake.callback(fake.user, domain, id, data);
}

static void enter(uint32_t call, const void *parameters)
{
    call_back(SP_DRIVER_DOMAIN, call, &(sp_call_data){SP_CALL_ENTERED, "", parameters});
}

static void leave(uint32_t call)
{
    call_back(SP_DRIVER_DOMAIN, call, &(sp_call_data){!SP_CALL_ENTERED, "", NULL});
}

int cuInit(unsigned flags)
{
    const char *injected = getenv("CUDA_INJECTION64_PATH");
    if (outcome(__func__) || flags || !injected)
        return outcome(__func__);
    void *library = dlopen(injected, RTLD_NOW);
    void *address = library ? dlsym(library, "InitializeInjection") : NULL;
    require(address, "the injected library does not load");
    int (*initialize)(void);
    memcpy((void *)&initialize, (const void *)&address, sizeof initialize);
    require(initialize(), "the injected library refuses to start");
    if (fake.callback)
        fake.callback(fake.user, 99, 1, NULL);
    return 0;
}

void fake_load_module(const char *cubin, size_t size)
{
    call_back(SP_RESOURCE_DOMAIN, SP_MODULE_UNLOADING, &(sp_module_data){.module = &fake.module});
    fake.is_patched = false;
    call_back(SP_RESOURCE_DOMAIN, SP_MODULE_LOADED,
              &(sp_module_data){&fake.context, &fake.module, size, cubin});
}

void fake_destroy_context(void)
{
    call_back(SP_RESOURCE_DOMAIN, SP_CONTEXT_ENDING, &(sp_context_data){&fake.context});
    fake.has_patches = fake.is_patched = false;
    free(fake.host_memory);
    fake.host_memory = NULL;
}

bool fake_is_patched(void)
{
    return fake.is_patched;
}

static kernel *kernel_named(const char *name)
{
    kernel *found = fake.kernels;
    while (found->name && strcmp(found->name, name) != 0)
        require(++found < fake.kernels + MOST_KERNELS, "too many kernels");
    if (!found->name)
        *found = (kernel){name, NULL, 48 << 10};
    return found;
}

static void append(sp_device_log *log, sp_device_record head, const uint32_t *words)
{
    size_t count = head.argument_count + head.columns * 32U;
    unsigned long long start = log->used;
    log->used += SP_RECORD_WORDS + count;
    if (log->used > log->capacity) {
        log->end = start <= log->capacity ? start : log->end;
        return;
    }
    uint32_t *at = (uint32_t *)(log + 1) + start;
    memcpy(at, &head, sizeof head);
    memcpy(at + SP_RECORD_WORDS, words, count * sizeof *words);
}

/* The blocks take turns, so that their records are mixed. */
static void run(sp_device_log *log, unsigned blocks, unsigned dynamic_bytes)
{
    const uint32_t figures[] = {blocks, 1, 1, 32, 1, 1, 1, 1, 1, dynamic_bytes};
    uint32_t store[2 + 32] = {4, 2};
    for (uint32_t lane = 0; lane < 32; lane++)
        store[2 + lane] = 1024 + 4 * lane;
    const sp_device_record steps[] = {
        {SP_ON_BLOCK_ENTER, 10, 0, 0, ~0U, 0, CODE_START, 0},
        {SP_ON_SHARED_MEMORY_ACCESS, 2, 1, 0, ~0U, 0, CODE_START + 16, 0},
        {SP_ON_BLOCK_EXIT, 0, 0, 0, ~0U, 0, CODE_START + 32, 0}};
    require(log != &fake.freed, "a kernel was given a log that has been freed");
    if (!log || log->grid++)
        return;
    for (int step = 0; step < 3; step++) {
        for (uint32_t block = 0; block < blocks && block < log->blocks; block++) {
            sp_device_record head = steps[step];
            head.cluster_and_warp = block << 5;
            append(log, head, step ? store : figures);
        }
    }
}

static sp_launch_data launch_of(const char *name, unsigned blocks)
{
    return (sp_launch_data){.context = &fake.context,
                            .module = &fake.module,
                            .function = kernel_named(name),
                            .name = name,
                            .grid = {blocks, 1, 1},
                            .block = {32, 1, 1}};
}

bool fake_launch(const char *name, unsigned blocks, unsigned dynamic_bytes, bool extended)
{
    sp_launch_data launch = launch_of(name, blocks);
    sp_launch_call plain = {.function = launch.function, .dynamic_bytes = dynamic_bytes};
    sp_launch_ex_call other = {&(sp_launch_config){.dynamic_bytes = dynamic_bytes},
                               launch.function};
    uint32_t call = extended ? SP_CALL_LAUNCH_EX : SP_CALL_LAUNCH;
    enter(call, extended ? (void *)&other : (void *)&plain);
    bool fits = (int)dynamic_bytes <= kernel_named(name)->most_bytes;
    fake.launch_log = NULL;
    bool runs = fits && !fake.is_capturing;
    fake.in_launch = true;
    if (runs)
        call_back(SP_LAUNCH_DOMAIN, SP_LAUNCH_BEGIN, &launch);
    fake.in_launch = false;
    if (outcome(__func__))
        _Exit(0);
    if (runs && fake.is_patched)
        run(fake.launch_log, blocks, dynamic_bytes);
    leave(call);
    return fits;
}

void fake_capture(void)
{
    fake.is_capturing = true;
}

void fake_make_graph(void)
{
    fake.is_capturing = false;
    enter(SP_CALL_INSTANTIATE_FLAGS, NULL);
    fake.graph_is_patched = fake.is_patched;
    leave(SP_CALL_INSTANTIATE_FLAGS);
}

void fake_launch_graph(char *const *kernels, int count, bool is_upload)
{
    sp_graph_launch_data graph = {0};
    require(fake.is_patched || !fake.graph_is_patched, "a graph's code was unpatched");
    if (!is_upload)
        enter(SP_CALL_GRAPH_LAUNCH, NULL);
    call_back(SP_GRAPH_DOMAIN, SP_GRAPH_LAUNCH_BEGIN, &graph);
    fake.in_launch = true;
    for (int i = 0; i < count; i++)
        call_back(
            SP_GRAPH_DOMAIN, SP_GRAPH_NODE_BEGIN,
            &(sp_graph_node_data){.type = SP_KERNEL_NODE, .launch = launch_of(kernels[i], 1)});
    fake.in_launch = false;
    for (int i = 0; i < count && fake.graph_is_patched && !is_upload; i++)
        run(kernel_named(kernels[i])->log, 1, 128);
    if (!is_upload)
        leave(SP_CALL_GRAPH_LAUNCH);
}

/* NOLINTBEGIN(misc-unused-parameters, readability-non-const-parameter): the API fixes them */
#pragma GCC diagnostic ignored "-Wunused-parameter"

int sanitizerSubscribe(sp_handle *subscriber, sp_api_callback *callback, void *user)
{
    fake.callback = callback;
    fake.user = user;
    return outcome(__func__);
}

int sanitizerEnableCallback(uint32_t enable, sp_handle subscriber, int domain, uint32_t id)
{
    fake.enabled[fake.enabled_count++] = (uint32_t)domain << 16 | id;
    return 0;
}

int sanitizerGetResultString(int result, const char **name)
{
    *name = "SANITIZER_ERROR_FAKE";
    return 0;
}

int sanitizerAddPatches(const void *image, sp_handle context)
{
    require(!memcmp(image, "\x50\xed\x55\xba", 4), "the patches are no fatbin");
    require(!fake.has_patches, "the patches were added twice");
    fake.has_patches = !outcome(__func__);
    return outcome(__func__);
}

int sanitizerPatchInstructions(int instruction, sp_handle module, const char *name)
{
    require(fake.has_patches, "the context has no patches");
    return 0;
}

int sanitizerPatchModule(sp_handle module)
{
    require(!fake.in_launch, "patching within a launch would hang");
    require(!fake.is_capturing, "patching would spoil the capture");
    fake.is_patched = !outcome(__func__);
    return outcome(__func__);
}

int sanitizerUnpatchModule(sp_handle module)
{
    fake.is_patched = false;
    return 0;
}

int sanitizerGetFunctionPcAndSize(sp_handle module, const char *name, uint64_t *pc, uint64_t *size)
{
    *pc = CODE_START;
    *size = 64;
    return outcome(__func__);
}

int sanitizerSetCallbackData(sp_handle function, const void *log)
{
    memcpy((void *)&((kernel *)function)->log, (const void *)&log, sizeof log);
    return 0;
}

int sanitizerSetLaunchCallbackData(sp_handle launch, sp_handle function, sp_handle stream,
                                   const void *log)
{
    memcpy((void *)&fake.launch_log, (const void *)&log, sizeof log);
    ((kernel *)function)->log = fake.launch_log;
    return 0;
}

int sanitizerAlloc(sp_handle context, void **memory, size_t size)
{
    const char *most = getenv("FAKE_GPU_BYTES");
    *memory = size <= (most ? strtoull(most, NULL, 10) : 4 << 20) ? malloc(size) : NULL;
    return *memory ? 0 : FAILURE;
}

int sanitizerAllocHost(sp_handle context, void **memory, size_t size)
{
    *memory = fake.host_memory = malloc(fake.host_bytes = size);
    return *memory ? 0 : FAILURE;
}

int sanitizerFree(sp_handle context, void *memory)
{
    for (int i = 0; i < MOST_KERNELS; i++)
        if (fake.kernels[i].log == memory)
            fake.kernels[i].log = &fake.freed;
    free(memory);
    return 0;
}

static void require_host_memory(const void *memory)
{
    require((uintptr_t)memory - (uintptr_t)fake.host_memory < fake.host_bytes,
            "host memory must come from sanitizerAllocHost");
}

int sanitizerMemcpyHostToDeviceAsync(void *to, void *from, size_t size, sp_handle stream)
{
    require_host_memory(from);
    memcpy(to, from, size);
    return 0;
}

int sanitizerMemcpyDeviceToHost(void *to, void *from, size_t size, sp_handle stream)
{
    require_host_memory(to);
    memcpy(to, from, size);
    return outcome(__func__);
}

int sanitizerStreamSynchronize(sp_handle stream)
{
    return 0;
}

int cuDeviceGetName(char *name, int size, int device)
{
    snprintf(name, (size_t)size, "Fake GPU");
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    const char *chosen = getenv("FAKE_ARCH");
    int arch = chosen ? (int)strtol(chosen, NULL, 10) : 90;
    *value = attribute == SP_MAJOR_VERSION ? arch / 10 : arch % 10;
    return 0;
}

int cuKernelGetFunction(sp_handle *function, sp_handle handle)
{
    return FAILURE;
}

int cuStreamIsCapturing(sp_handle stream, int *is_capturing)
{
    *is_capturing = fake.is_capturing;
    return 0;
}

int cuFuncGetModule(sp_handle *module, sp_handle function)
{
    *module = &fake.module;
    return 0;
}

int cuFuncGetName(const char **name, sp_handle function)
{
    *name = ((kernel *)function)->name;
    return 0;
}

int cuFuncGetAttribute(int *value, int attribute, sp_handle function)
{
    *value = ((kernel *)function)->most_bytes;
    return 0;
}

int cuFuncSetAttribute(sp_handle function, int attribute, int value)
{
    ((kernel *)function)->most_bytes = value;
    return 0;
}
/* NOLINTEND(misc-unused-parameters, readability-non-const-parameter) */

#include "runtime/standin/modules.h"

#include "runtime/standin/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WRAPPER_MAGIC UINT32_C(0x466243b1)
#define FATBIN_MAGIC UINT32_C(0xba55ed50)
enum { LINKED_WRAPPER = 2, ELF_HEADER_BYTES = 64 };

/* What nvcc registers. After a link of relocatable code, only the inputs hold PTX. */
typedef struct {
    uint32_t magic, version;
    const void *fatbin;
    const void *const *inputs;
} wrapper;

struct sp_cuda_module {
    sp_cuda_handle handle;
    const void *image; /* needed until it is read */
    bool is_read, is_library;
    unsigned placed_in; /* 1 + the count of resets then */
    sp_module_facts facts;
};

typedef struct variable {
    struct variable *next;
    sp_cuda_module *module;
    const void *on_host; /* the object that stands for it in host code */
    void **managed;      /* where host code keeps the address of a __managed__ one */
    const char *name;
} variable;

static sp_cuda_function *functions;
static variable *variables;
static unsigned resets;

static bool starts_with(const void *image, uint32_t magic)
{
    return !strncmp(image, (const char *)&magic, sizeof magic);
}

static size_t size_of(const void *image)
{
    struct {
        uint32_t magic;
        uint16_t version, header_bytes;
        uint64_t following;
    } header;
    if (!starts_with(image, FATBIN_MAGIC))
        return strncmp(image, "\177ELF", 4) ? strlen(image) : ELF_HEADER_BYTES;
    memcpy(&header, image, sizeof header);
    return header.header_bytes + header.following;
}

/* Sends an image, with its inputs after it. */
static sp_cuda_status read_module(sp_cuda_module *module)
{
    const wrapper *wrapped = starts_with(module->image, WRAPPER_MAGIC) ? module->image : NULL;
    const void *const *input =
        wrapped && wrapped->version == LINKED_WRAPPER ? wrapped->inputs : NULL;
    char *bytes = NULL;
    sp_exchange exchange = {0};
    FILE *joined = open_memstream(&bytes, &exchange.size);
    if (!joined)
        return SP_CUDA_OUT_OF_MEMORY;
    for (const void *part = wrapped ? wrapped->fatbin : module->image; part;
         part = input ? *input++ : NULL)
        fwrite(part, 1, size_of(part), joined);
    const bool is_whole = !(ferror(joined) | fclose(joined));
    exchange.bytes = bytes;
    const sp_cuda_status status =
        is_whole ? sp_ask((sp_question){.kind = SP_ASK_LOAD}, &exchange) : SP_CUDA_OUT_OF_MEMORY;
    free(bytes);
    if (!status)
        memcpy(&module->facts, exchange.answer, sizeof module->facts);
    module->is_read = !status;
    return status;
}

static sp_cuda_status ask_variable(const sp_cuda_module *module, const char *name, bool is_managed,
                                   void **address, size_t *size)
{
    sp_exchange exchange = {.bytes = name, .size = strlen(name)};
    const sp_cuda_status status =
        sp_ask((sp_question){.kind = SP_ASK_VARIABLE, .module = module->facts.module}, &exchange);
    const sp_variable_facts *facts = exchange.answer;
    if (status || (is_managed && !facts->is_managed))
        return status ? status : SP_CUDA_NOT_FOUND;
    (void)SP_GIVE(address, (void *)facts->address); /* NOLINT(performance-no-int-to-ptr) */
    (void)SP_GIVE(size, facts->size);
    return SP_CUDA_OK;
}

static sp_cuda_status load(sp_cuda_module *module)
{
    if (!sp_is(module, SP_IS_MODULE))
        return SP_CUDA_INVALID_HANDLE;
    sp_cuda_status status = module->is_read ? SP_CUDA_OK : read_module(module);
    if (status || module->placed_in > resets)
        return status;
    const sp_module_facts *facts = &module->facts;
    void *start;
    status = sp_allocate(
        &start, (sp_memory){.size = facts->variable_bytes,
                            .kind = facts->has_managed ? SP_MANAGED_MEMORY : SP_DEVICE_MEMORY,
                            .owner = SP_OF_STANDIN});
    if (!status)
        status =
            sp_ask((sp_question){SP_ASK_PLACE, facts->module, .address = (uintptr_t)start}, NULL);
    for (const variable *v = variables; v && !status; v = v->next)
        if (v->module == module && v->managed)
            ask_variable(module, v->name, true, v->managed, NULL);
    module->placed_in = status ? 0 : resets + 1;
    return status;
}

static sp_cuda_status find_variable(sp_cuda_module *module, const char *name, bool is_managed,
                                    void **address, size_t *size)
{
    const sp_cuda_status status = SP_IF_VALID(name && (address || size), load(module));
    return status ? status : ask_variable(module, name, is_managed, address, size);
}

static sp_cuda_status describe_symbol(const void *symbol, void **address, size_t *size)
{
    for (const variable *v = variables; v && symbol; v = v->next)
        if (sp_is(v->module, SP_IS_MODULE) &&
            (v->on_host == symbol || (v->managed && *v->managed == symbol)))
            return find_variable(v->module, v->name, false, address, size);
    return SP_CUDA_INVALID_SYMBOL;
}

sp_cuda_status sp_find_symbol(const void *symbol, size_t offset, size_t size, void **address)
{
    size_t whole = 0;
    const sp_cuda_status status = describe_symbol(symbol, address, &whole);
    if (status || offset > whole || size > whole - offset)
        return status ? status : SP_CUDA_INVALID_VALUE;
    *address = (char *)*address + offset;
    return SP_CUDA_OK;
}

/* Only code for an 'a' architecture has so many static bytes, and it needs no opt-in. */
static void set_first_attributes(sp_cuda_function *function)
{
    const sp_kernel_facts *facts = &function->facts;
    const int left = sp_device()->shared_per_block - facts->static_bytes;
    function->allowed_dynamic_bytes = left < 0 ? facts->most_dynamic_bytes : left;
    function->carveout = -1;
    for (int d = 0; d < 3; d++)
        function->cluster[d] = (int)facts->cluster[d];
}

static sp_cuda_status describe_function(sp_cuda_function *function)
{
    sp_cuda_status status = load(function->module);
    if (status || function->described_in > resets)
        return status;
    sp_exchange exchange = {.bytes = function->name, .size = strlen(function->name)};
    status = sp_ask((sp_question){.kind = SP_ASK_KERNEL, .module = function->module->facts.module},
                    &exchange);
    if (status)
        return status;
    const sp_kernel_facts *facts = exchange.answer;
    if (!function->parameters && !(function->parameters = malloc(exchange.answer_size)))
        return SP_CUDA_OUT_OF_MEMORY;
    memcpy(function->parameters, facts + 1, exchange.answer_size - sizeof *facts);
    function->facts = *facts;
    if (!function->described_in)
        set_first_attributes(function);
    function->described_in = resets + 1;
    return SP_CUDA_OK;
}

sp_cuda_status sp_find_cuda_function(const void *name, sp_cuda_function **function)
{
    for (sp_cuda_function *f = functions; f && name; f = f->next)
        if ((f == name || f->host_stub == name) && sp_is(f->module, SP_IS_MODULE))
            return describe_function(*function = f);
    return name ? SP_CUDA_INVALID_HANDLE : SP_CUDA_INVALID_FUNCTION;
}

static sp_cuda_function *add_function(sp_cuda_module *module, const void *host_stub,
                                      const char *name)
{
    const size_t size = strlen(name) + 1;
    sp_cuda_function *function = malloc(sizeof *function + size);
    if (function) {
        *function =
            (sp_cuda_function){functions, module, host_stub, .name = (char *)(function + 1)};
        memcpy(function->name, name, size);
        functions = function;
    }
    return function;
}

static void add_variable(variable added)
{
    sp_lock();
    variable *kept = malloc(sizeof *kept);
    if (kept) {
        *kept = added;
        kept->next = variables;
        variables = kept;
    }
    sp_unlock();
}

/* What nvcc's code calls when a program or a library starts and ends. None of it may connect, since
 * a program may fork before it uses the device. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
SP_FUNCTION(void *, __cudaRegisterFatBinary, (const wrapper *wrapped))
{
    sp_lock();
    sp_cuda_module *module = sp_new_handle(SP_IS_MODULE, sizeof *module);
    if (module)
        module->image = wrapped;
    const bool is_linked = wrapped->version == LINKED_WRAPPER;
    const void *fatbin = is_linked ? wrapped->inputs[0] : wrapped->fatbin;
    if (fatbin)
        sp_offer_fatbin(fatbin, size_of(fatbin));
    sp_unlock();
    return module;
}

SP_FUNCTION(void, __cudaUnregisterFatBinary, (sp_cuda_module * module))
{
    sp_lock();
    sp_offer_fatbin(NULL, 0);
    if (module)
        module->handle.kind = SP_DESTROYED;
    sp_unlock();
}

SP_FUNCTION(void, __cudaRegisterFunction,
            (sp_cuda_module * module, const void *stub, SP_UNUSED char *device_name,
             const char *name))
{
    sp_lock();
    add_function(module, stub, name);
    sp_unlock();
}

SP_FUNCTION(void, __cudaRegisterVar,
            (sp_cuda_module * module, const void *on_host, SP_UNUSED char *address,
             const char *name))
{
    add_variable((variable){.module = module, .on_host = on_host, .name = name});
}

SP_FUNCTION(void, __cudaRegisterManagedVar,
            (sp_cuda_module * module, void **pointer, SP_UNUSED char *address, const char *name))
{
    add_variable((variable){NULL, module, (const void *)pointer, pointer, name});
}

SP_FUNCTION(char, __cudaInitModule, (sp_cuda_module * module))
{
    const sp_cuda_status entered = sp_enter(__func__);
    return (char)!sp_leave(__func__, entered ? entered : load(module));
}

/* Modules are read when they are first used, so there is nothing to end. */
SP_FUNCTION(void, __cudaRegisterFatBinaryEnd, (void))
{
}

/* Its caller keeps the answer for good, so it must not depend on the device. */
SP_FUNCTION(int, __cudaGetKernel, (const void **kernel, const void *stub))
{
    *kernel = stub;
    return SP_CUDA_OK;
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* What a program loads itself. A CUlibrary and its CUmodule are one here. */
static sp_cuda_status load_image(sp_cuda_module **loaded, const void *image, bool is_library)
{
    if (!loaded || !image)
        return SP_CUDA_INVALID_VALUE;
    sp_cuda_module *module = sp_new_handle(SP_IS_MODULE, sizeof *module);
    if (!module)
        return SP_CUDA_OUT_OF_MEMORY;
    module->image = image;
    module->is_library = is_library;
    const sp_cuda_status status = load(module);
    module->image = NULL;
    *loaded = status ? NULL : module;
    return status;
}

static sp_cuda_status load_file(sp_cuda_module **loaded, const char *path, bool is_library)
{
    FILE *file = path ? fopen(path, "rbe") : NULL;
    if (!file)
        return SP_CUDA_FILE_NOT_FOUND;
    const long size = fseek(file, 0, SEEK_END) ? -1 : ftell(file);
    char *image = size < 0 ? NULL : calloc((size_t)size + ELF_HEADER_BYTES, 1);
    const bool is_whole = image && !fseek(file, 0, SEEK_SET) &&
                          fread(image, 1, (size_t)size, file) == (size_t)size &&
                          !starts_with(image, WRAPPER_MAGIC) && size_of(image) <= (size_t)size;
    fclose(file);
    const sp_cuda_status status =
        is_whole ? load_image(loaded, image, is_library) : SP_CUDA_INVALID_IMAGE;
    free(image);
    return status;
}

static sp_cuda_status unload(sp_cuda_module *module, bool is_library)
{
    if (!sp_is(module, SP_IS_MODULE))
        return SP_CUDA_INVALID_HANDLE;
    if (module->is_library && !is_library)
        return SP_CUDA_NOT_PERMITTED;
    module->handle.kind = SP_DESTROYED;
    return SP_CUDA_OK;
}

static sp_cuda_status function_named(sp_cuda_function **found, sp_cuda_module *module,
                                     const char *name)
{
    if (!found || !name)
        return SP_CUDA_INVALID_VALUE;
    sp_cuda_function *function = functions;
    while (function && (function->module != module || strcmp(function->name, name) != 0))
        function = function->next;
    if (!function && !(function = add_function(module, NULL, name)))
        return SP_CUDA_OUT_OF_MEMORY;
    const sp_cuda_status status = describe_function(function);
    return status ? status : SP_GIVE(found, function);
}

static sp_cuda_status module_of(sp_cuda_module **module, const void *name)
{
    sp_cuda_function *function;
    const sp_cuda_status status = sp_find_cuda_function(name, &function);
    return status ? status : SP_GIVE(module, function->module);
}

void sp_reset_modules(void)
{
    resets++;
}

SP_CALLS(cuModuleLoadData, cuModuleLoadDataEx, (sp_cuda_module * *module, const void *image),
         SP_IN_CONTEXT(load_image(module, image, false)))
SP_CALL(cuModuleLoadFatBinary, (sp_cuda_module * *module, const void *image),
        SP_IN_CONTEXT(load_image(module, image, false)))
SP_CALLS(cudaLibraryLoadData, cuLibraryLoadData, (sp_cuda_module * *module, const void *image),
         load_image(module, image, true))
SP_CALL(cuModuleLoad, (sp_cuda_module * *module, const char *path),
        SP_IN_CONTEXT(load_file(module, path, false)))
SP_CALLS(cudaLibraryLoadFromFile, cuLibraryLoadFromFile,
         (sp_cuda_module * *module, const char *path), load_file(module, path, true))
SP_CALL(cuModuleUnload, (sp_cuda_module * module), unload(module, false))
SP_CALLS(cudaLibraryUnload, cuLibraryUnload, (sp_cuda_module * module), unload(module, true))
SP_CALL(cuLibraryGetModule, (sp_cuda_module * *module, sp_cuda_module *library),
        SP_GIVE(module, library))
SP_CALLS(cuFuncGetModule, cuKernelGetLibrary, (sp_cuda_module * *module, const void *function),
         module_of(module, function))
SP_CALL(cuModuleGetLoadingMode, (int *mode), SP_GIVE(mode, 2 /* lazy */))

SP_CALL(cuModuleGetFunction, (sp_cuda_function * *found, sp_cuda_module *module, const char *name),
        function_named(found, module, name))
SP_CALLS(cudaLibraryGetKernel, cuLibraryGetKernel,
         (sp_cuda_function * *found, sp_cuda_module *module, const char *name),
         function_named(found, module, name))
SP_CALLS(cudaGetKernel, cudaGetFuncBySymbol, (sp_cuda_function * *found, const void *stub),
         found ? sp_find_cuda_function(stub, found) : SP_CUDA_INVALID_VALUE)
SP_CALL(cuKernelGetFunction, (sp_cuda_function * *found, const void *kernel),
        found ? sp_find_cuda_function(kernel, found) : SP_CUDA_INVALID_VALUE)

#define VARIABLE_PARAMETERS (void **address, size_t *size, sp_cuda_module *module, const char *name)
SP_CALL(cuModuleGetGlobal_v2, VARIABLE_PARAMETERS,
        find_variable(module, name, false, address, size))
SP_CALLS(cudaLibraryGetGlobal, cuLibraryGetGlobal, VARIABLE_PARAMETERS,
         find_variable(module, name, false, address, size))
SP_CALLS(cudaLibraryGetManaged, cuLibraryGetManaged, VARIABLE_PARAMETERS,
         find_variable(module, name, true, address, size))
SP_CALL(cudaGetSymbolAddress, (void **address, const void *symbol),
        describe_symbol(symbol, address, NULL))
SP_CALL(cudaGetSymbolSize, (size_t * size, const void *symbol), describe_symbol(symbol, NULL, size))

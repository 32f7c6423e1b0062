/* A module is made of parts: one, or where relocatable code was linked, one for each source file.
 * All of its variables lie in one allocation. */
#include "runtime/modules.h"

#include "base/arith.h"
#include "kernel/elf.h"
#include "kernel/images.h"
#include "kernel/limits.h"
#include "kernel/names.h"

#include <string.h>

/* Where only PTX tells of a kernel, it is said to have so many registers, and they limit nothing.
 */
enum { NOMINAL_REGISTERS = 32, MOST_PARAMETER_BYTES = 1 << 16, VARIABLE_ALIGNMENT = 256 };

typedef struct {
    sp_source text;
    sp_ptx_module *ptx;
    int variable_count;  /* those of the top level, which come before any of a body */
    int64_t *offsets;    /* -1 for one that has no bytes here */
    uint64_t *addresses; /* 0 for one that is nowhere */
} part;

struct sp_loaded_module {
    part *parts;
    int part_count;
    int64_t variable_bytes;
    bool has_managed;
    bool has_code;             /* that the target would run */
    sp_kernel_list figures;    /* of the machine code that the target would run */
    sp_arch_name machine_arch; /* and its architecture */
    sp_text built_for;
};

sp_arch_name sp_latest_ptx_in(sp_arena *arena, sp_bytes fatbin)
{
    sp_fatbin read = {0};
    sp_arch_name latest = {0};
    uint64_t offset = 0;
    sp_read_fatbin(arena, fatbin, &offset, &read);
    for (const sp_image *image = read.images; image < read.images + read.image_count; image++)
        if (image->kind.form == SP_PTX && image->kind.arch.arch > latest.arch)
            latest = image->kind.arch;
    return latest;
}

static bool is_stored(const sp_ptx_variable *variable)
{
    return variable->space == SP_PTX_GLOBAL || variable->space == SP_PTX_CONST;
}

static sp_damage lay_out(sp_arena *arena, sp_loaded_module *module, part *p)
{
    p->variable_count = p->ptx->variable_count;
    p->offsets = SP_NEW(arena, int64_t, p->variable_count);
    for (int i = 0; i < p->variable_count; i++) {
        const sp_ptx_variable *variable = &p->ptx->variables[i];
        p->offsets[i] = -1;
        if (!is_stored(variable) || variable->is_extern)
            continue;
        const int64_t alignment = sp_max(variable->alignment, VARIABLE_ALIGNMENT);
        p->offsets[i] = sp_ceil_div(module->variable_bytes, alignment) * alignment;
        module->variable_bytes = p->offsets[i] + sp_max(variable->bytes, 1);
        module->has_managed |= variable->managed;
        if ((uint64_t)module->variable_bytes > SP_DEVICE_MEMORY_BYTES)
            return "its variables are larger than the simulated device's memory";
    }
    return NULL;
}

static sp_damage add_part(sp_modules *modules, sp_loaded_module *module, const char *text,
                          size_t size)
{
    sp_arena *arena = modules->arena;
    part p = {
        .text = {modules->program->child.command.items[0], sp_substring(arena, text, size), size}};
    sp_ptx_error error;
    if (!(p.ptx = sp_ptx_outline(arena, p.text.text, size, &error)))
        return sp_format(arena, "line %d of its PTX: %s", error.line, error.message);
    const char *root = modules->program->build_root;
    for (int i = 0; root && i < p.ptx->file_count; i++)
        if (!strncmp(p.ptx->files[i], root, strlen(root)))
            p.ptx->files[i] += strlen(root);
    const sp_damage damage = lay_out(arena, module, &p);
    *SP_PUSH(arena, module->parts, module->part_count) = p;
    return damage;
}

static sp_damage read_image(sp_modules *modules, sp_arena *arena, sp_image_job *job)
{
    if (job->image.unpacked_size > SP_MIB(SP_MAX_IMAGE_MIB))
        return "an image is larger than the limit";
    const sp_damage missing = job->image.packing == SP_ZSTD  ? sp_load_zstd(&modules->libraries)
                              : job->image.packing == SP_LZ4 ? sp_load_lz4(&modules->libraries)
                                                             : NULL;
    if (!missing)
        sp_read_images(arena, &modules->libraries, job, 1, 1, NULL, NULL);
    return missing ? missing : job->damage;
}

/* What the driver would choose among the images of one form; NULL if none would run. */
static const sp_image *best_image(const sp_fatbin *fatbin, sp_code_form form, int arch)
{
    const sp_image *best = NULL;
    for (int i = 0, best_rank = 0; i < fatbin->image_count; i++) {
        const sp_image_kind kind = fatbin->images[i].kind;
        const int rank = kind.form == form ? sp_code_rank(kind.arch, form, arch) : 0;
        best = rank > best_rank ? &fatbin->images[i] : best;
        best_rank = rank > best_rank ? rank : best_rank;
    }
    return best;
}

static sp_damage add_fatbin(sp_modules *modules, sp_loaded_module *module, const sp_fatbin *fatbin,
                            bool is_first)
{
    const sp_image *cubin = best_image(fatbin, SP_CUBIN, modules->target->arch);
    const sp_image *ptx = best_image(fatbin, SP_PTX, modules->target->arch);
    module->has_code |= cubin || ptx || fatbin->has_lto;
    for (int i = 0; i < fatbin->image_count && !module->built_for.length; i++)
        sp_list_add(&module->built_for, "%s",
                    sp_arch_text(modules->arena, fatbin->images[i].kind.arch));
    if (cubin && is_first) {
        module->machine_arch = cubin->kind.arch;
        sp_image_job job = {.image = *cubin, .is_final = true};
        if (!read_image(modules, modules->arena, &job))
            module->figures = job.kernels;
    }
    if (!ptx)
        return NULL;
    sp_arena *scratch = sp_arena_child(modules->arena);
    sp_image_job job = {.image = *ptx, .keeps_text = true};
    sp_damage damage = read_image(modules, scratch, &job);
    damage = damage ? sp_format(modules->arena, "%s", damage)
                    : add_part(modules, module, job.text, strlen(job.text));
    sp_arena_free(scratch);
    return damage;
}

static sp_damage add_fatbins(sp_modules *modules, sp_loaded_module *module, sp_bytes bytes)
{
    sp_damage damage = NULL;
    for (uint64_t offset = 0; !damage && offset < bytes.size;) {
        sp_fatbin fatbin;
        const bool is_first = !offset;
        damage = sp_read_fatbin(modules->arena, bytes, &offset, &fatbin);
        damage = damage ? damage : add_fatbin(modules, module, &fatbin, is_first);
    }
    return damage;
}

sp_cuda_status sp_load_module(sp_modules *modules, sp_bytes image, sp_module_facts *facts,
                              const char **problem)
{
    sp_arena *arena = modules->arena;
    sp_loaded_module *module = SP_NEW(arena, sp_loaded_module, 1);
    module->built_for.arena = arena;
    const bool is_fatbin = sp_is_fatbin(image.memory, image.size);
    const bool is_text = !is_fatbin && sp_elf_kind_of(image.memory, image.size) == SP_NOT_ELF;
    *problem = is_fatbin ? add_fatbins(modules, module, image)
               : is_text ? add_part(modules, module, (const char *)image.memory, image.size)
                         : NULL;
    if (*problem)
        return is_text ? SP_CUDA_INVALID_PTX : SP_CUDA_INVALID_IMAGE;
    module->has_code |= !is_fatbin;
    *facts = (sp_module_facts){(uint32_t)modules->module_count, module->has_managed,
                               (uint64_t)module->variable_bytes};
    *SP_PUSH(arena, modules->modules, modules->module_count) = module;
    return SP_CUDA_OK;
}

static sp_loaded_module *module_at(const sp_modules *modules, uint32_t index)
{
    return index < (uint32_t)modules->module_count ? modules->modules[index] : NULL;
}

static sp_variable_facts variable_named(const sp_loaded_module *module, const char *name)
{
    for (const part *p = module->parts; p < module->parts + module->part_count; p++)
        for (int i = 0; p->addresses && i < p->variable_count; i++)
            if (p->offsets[i] >= 0 && !strcmp(p->ptx->variables[i].name, name))
                return (sp_variable_facts){p->addresses[i], (uint64_t)p->ptx->variables[i].bytes,
                                           p->ptx->variables[i].managed};
    return (sp_variable_facts){0};
}

sp_cuda_status sp_find_variable(const sp_modules *modules, uint32_t module, const char *name,
                                sp_variable_facts *facts)
{
    if (!module_at(modules, module))
        return SP_CUDA_INVALID_HANDLE;
    *facts = variable_named(module_at(modules, module), name);
    return facts->address ? SP_CUDA_OK : SP_CUDA_NOT_FOUND;
}

static void initialise(const part *p, const sp_ptx_variable *variable, uint8_t *bytes)
{
    if (variable->initial)
        memcpy(bytes, variable->initial, (size_t)variable->initial_bytes);
    for (int i = 0; i < variable->relocation_count; i++) {
        const sp_ptx_relocation *at = &variable->relocations[i];
        uint64_t address = at->target.kind == SP_PTX_FUNCTION
                               ? sp_sim_function_address(at->target.index)
                               : p->addresses[at->target.index] + (uint64_t)at->target.value;
        address >>= at->shift;
        memcpy(bytes + at->offset, &address, (size_t)at->size);
    }
}

sp_cuda_status sp_place_module(sp_modules *modules, uint32_t index, const sp_mapped *mapped)
{
    const sp_loaded_module *module = module_at(modules, index);
    const sp_allocation memory = mapped ? mapped->memory : (sp_allocation){0};
    if (!module || memory.size != (uint64_t)module->variable_bytes)
        return SP_CUDA_INVALID_HANDLE;
    if (!mapped)
        return SP_CUDA_OK;
    memset(memory.marks, SP_BYTE_REAL, memory.size);
    for (part *p = module->parts; p < module->parts + module->part_count; p++) {
        p->addresses = SP_NEW(modules->arena, uint64_t, p->variable_count);
        for (int i = 0; i < p->variable_count; i++)
            p->addresses[i] = p->offsets[i] < 0 ? 0 : memory.address + (uint64_t)p->offsets[i];
    }
    for (const part *p = module->parts; p < module->parts + module->part_count; p++) {
        for (int i = 0; i < p->variable_count; i++)
            if (is_stored(&p->ptx->variables[i]) && p->offsets[i] < 0)
                p->addresses[i] = variable_named(module, p->ptx->variables[i].name).address;
        for (int i = 0; i < p->variable_count; i++)
            if (p->offsets[i] >= 0)
                initialise(p, &p->ptx->variables[i], memory.bytes + p->offsets[i]);
    }
    return SP_CUDA_OK;
}

static sp_damage place_parameters(sp_arena *arena, sp_loaded_kernel *kernel,
                                  const sp_ptx_function *function)
{
    int64_t end = 0;
    kernel->parameters = SP_NEW(arena, sp_parameter_place, function->parameter_count);
    for (int i = 0; i < function->parameter_count; i++) {
        const sp_ptx_operand *parameter = &function->parameters[i];
        if (parameter->kind != SP_PTX_VARIABLE)
            return "a parameter of its PTX is a register";
        const sp_ptx_variable *variable = &kernel->ptx.module->variables[parameter->index];
        const int64_t offset = sp_ceil_div(end, variable->alignment) * variable->alignment;
        end = offset + variable->bytes;
        if (end > MOST_PARAMETER_BYTES)
            return "its parameters are larger than any GPU takes";
        kernel->parameters[i] = (sp_parameter_place){(uint32_t)offset, (uint32_t)variable->bytes};
    }
    kernel->facts.parameter_count = (uint32_t)function->parameter_count;
    kernel->facts.parameter_bytes = (uint32_t)end;
    return NULL;
}

static void look_through_code(sp_arena *arena, sp_loaded_kernel *kernel)
{
    const sp_ptx_module *module = kernel->ptx.module;
    const sp_ptx_reach reach = sp_ptx_reached(arena, module, kernel->ptx.function);
    for (int f = 0; f < module->function_count; f++) {
        const sp_ptx_function *function = &module->functions[f];
        if (!reach.functions[f])
            continue;
        kernel->speaks |= !function->defined;
        for (int i = 0; i < function->instruction_count; i++) {
            const char *opcode = function->instructions[i].form->opcode;
            kernel->speaks |= !strcmp(opcode, "trap") || !strcmp(opcode, "brkpt");
        }
    }
    for (int i = 0; i < kernel->variable_count; i++)
        if (reach.variables[i] && kernel->variables[i] &&
            module->variables[i].space == SP_PTX_GLOBAL)
            *SP_PUSH(arena, kernel->globals, kernel->global_count) = (sp_variable_facts){
                kernel->variables[i], .size = (uint64_t)module->variables[i].bytes};
}

static void take_figures(const sp_modules *modules, const sp_loaded_module *module,
                         sp_loaded_kernel *kernel)
{
    sp_kernel_facts *facts = &kernel->facts;
    const sp_ptx_function *function = &kernel->ptx.module->functions[kernel->ptx.function];
    facts->static_bytes = (int)sp_min(
        sp_sim_static_bytes(modules->arena, kernel->ptx.module, kernel->ptx.function), INT32_MAX);
    const sp_arch_name machine = module->machine_arch;
    const sp_ptx_module *ptx = kernel->ptx.module;
    if (machine.arch / 10 > ptx->target / 10 || (machine.suffix && !ptx->target_suffix))
        kernel->other_code = machine;
    for (const sp_ptx_variable *v = ptx->variables; v < ptx->variables + ptx->variable_count; v++)
        if (v->space == SP_PTX_CONST && !v->is_extern)
            facts->constant_bytes = (int)sp_min(facts->constant_bytes + v->bytes, INT32_MAX);
    facts->registers = NOMINAL_REGISTERS;
    facts->ptx_arch = kernel->ptx.module->target;
    facts->binary_arch = modules->target->arch;
    facts->needs_cluster = function->explicitcluster;
    for (int d = 0; d < 3; d++)
        facts->cluster[d] = (uint32_t)function->reqnctapercluster[d];
    for (int i = 0; i < module->figures.count; i++) {
        const sp_kernel *built = &module->figures.items[i];
        if (built->registers > 0 && !kernel->other_code.arch &&
            !strcmp(built->mangled, kernel->mangled)) {
            kernel->registers_known = true;
            facts->registers = (int)built->registers;
            facts->local_bytes = (int)sp_max(built->stack_bytes, 0);
        }
    }
}

static sp_damage read_kernel(sp_modules *modules, const sp_loaded_module *module, const part *p,
                             int function, sp_loaded_kernel *kernel)
{
    sp_arena *arena = modules->arena;
    sp_ptx_error error;
    if (!sp_ptx_read_body(p->ptx, function, &error))
        return sp_format(arena, "line %d of its PTX: %s", error.line, error.message);
    /* Reading another body changes the module, but nothing that this copy points to and uses. */
    kernel->ptx.module = sp_copy(arena, p->ptx, 1, sizeof *p->ptx);
    kernel->ptx.function = function;
    kernel->ptx.ptx = &p->text;
    kernel->variables = p->addresses;
    kernel->variable_count = p->addresses ? p->variable_count : 0;
    look_through_code(arena, kernel);
    take_figures(modules, module, kernel);
    return place_parameters(arena, kernel, &p->ptx->functions[function]);
}

static const part *part_with(const sp_loaded_module *module, const char *name, int *function)
{
    for (const part *p = module->parts; p < module->parts + module->part_count; p++) {
        for (*function = 0; *function < p->ptx->function_count; ++*function) {
            const sp_ptx_function *f = &p->ptx->functions[*function];
            if (f->is_kernel && f->defined && !strcmp(f->name, name))
                return p;
        }
    }
    return NULL;
}

static bool is_machine_code(const sp_loaded_module *module, const char *name)
{
    for (int i = 0; i < module->figures.count; i++)
        if (!strcmp(module->figures.items[i].mangled, name))
            return true;
    return !module->part_count;
}

sp_loaded_kernel *sp_kernel_named(sp_modules *modules, uint32_t index, const char *name)
{
    sp_arena *arena = modules->arena;
    const sp_loaded_module *module = module_at(modules, index);
    int function;
    const part *p = module ? part_with(module, name, &function) : NULL;
    if (!module || (!p && !is_machine_code(module, name)))
        return NULL;
    sp_loaded_kernel *kernel = SP_NEW(arena, sp_loaded_kernel, 1);
    kernel->mangled = sp_format(arena, "%s", name);
    kernel->ptx.name = sp_demangle(arena, kernel->mangled);
    kernel->lacks_image = !module->has_code;
    if (p)
        kernel->problem = read_kernel(modules, module, p, function, kernel);
    else if (module->has_code)
        kernel->problem =
            "it is there only as machine code, and simulate runs PTX; build with -arch=sm_XX or "
            "-gencode=arch=compute_XX,code=compute_XX (in CMake, an architecture without "
            "\"-real\")";
    else
        kernel->problem = sp_format(arena, "it was built for %s, which does not run on %s",
                                    sp_text_string(&module->built_for), modules->target->name);
    kernel->facts.status = !kernel->problem ? SP_CUDA_OK
                           : p              ? SP_CUDA_INVALID_PTX
                                            : SP_CUDA_NO_BINARY_FOR_GPU;
    kernel->facts.kernel = (uint32_t)modules->kernel_count;
    *SP_PUSH(arena, modules->kernels, modules->kernel_count) = kernel;
    return kernel;
}

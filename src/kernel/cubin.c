/* A cubin is an ELF file. A kernel K is a function symbol that is marked as an entry, and its
 * figures lie in four places:
 *
 *     .text.K         in old cubins, the section's header holds the registers and barriers
 *     .nv.shared.K    its size is the static shared memory
 *     .nv.info.K      records of the barriers, launch bounds, cluster, parameters and CUDA version
 *     .nv.info        records of the registers and stack of every function, by symbol number
 *
 * NVIDIA does not document any of this; docs/scan.md has what is known, and how it is tested. */
#include "kernel/cubin.h"

#include "base/arith.h"
#include "kernel/elf.h"
#include "kernel/stub.h"
#include "target/releases.h"

#include <elf.h>

enum { INFO_SECTION = SHT_LOPROC };
enum { IS_ENTRY = 0x10 }; /* in a symbol's st_other */
enum { LAST_OLD_ABI = 7 };
enum { EXTENSIBLE_PROGRAM = 0xff00 }; /* the e_type of -ewp */
enum { DYNAMIC_ALIGNMENT = 16, LARGEST_VERSION = 999 };
enum { RECORD_HEADER = 4, FORMAT_WITH_BYTES = 4 };

typedef enum {
    MAX_THREADS = 0x05,
    COMPAT_SUFFIX_A = 0x09, /* in .nv.compat */
    PARAMETERS = 0x0a,
    REQUIRED_THREADS = 0x10,
    FRAME_BYTES = 0x11,
    STACK_BYTES = 0x12, /* with those of the functions that it calls */
    REGISTERS = 0x2f,
    CUDA_VERSION = 0x37,
    CLUSTER_SIZE = 0x3d,
    BARRIERS = 0x4c,
} record_id;

typedef struct {
    int id;
    uint16_t value; /* or the number of `bytes` */
    const uint8_t *bytes;
} record;

typedef struct {
    const uint8_t *at, *end;
    sp_damage damage;
} record_walk;

typedef struct {
    sp_arena *arena, *scratch;
    sp_elf elf;
    sp_arch_name arch;
    sp_kernel_list *kernels;
    sp_kernel **of_symbol, **of_code_section; /* NULL for what is no kernel's */
    uint64_t symbol_count;
    /* Names and records that share bytes could make a small cubin take any time and memory. In a
     * real one they never do, so together they may not be longer than the file. */
    uint64_t unspent_bytes;
} cubin;

static const char overlapping[] = "a cubin's names or records overlap";

static const uint8_t *start_of(sp_bytes bytes)
{
    return bytes.memory + bytes.start;
}

static record_walk walk_records(cubin *c, const sp_section *section)
{
    sp_bytes bytes;
    sp_damage damage = section ? sp_section_bytes(&c->elf, section, &bytes) : NULL;
    if (!section || damage || bytes.size > c->unspent_bytes)
        return (record_walk){.damage = section && !damage ? overlapping : damage};
    c->unspent_bytes -= bytes.size;
    return (record_walk){start_of(bytes), start_of(bytes) + bytes.size, NULL};
}

static bool next_record(record_walk *walk, record *next)
{
    if (walk->at == walk->end)
        return false;
    size_t left = (size_t)(walk->end - walk->at), size = RECORD_HEADER;
    bool has_bytes = walk->at[0] == FORMAT_WITH_BYTES;
    if (left >= size && has_bytes)
        size += sp_u16(walk->at + 2);
    if (left < size) {
        walk->damage = "a record of a cubin's figures is cut short";
        return false;
    }
    *next = (record){walk->at[1], sp_u16(walk->at + 2), has_bytes ? walk->at + 4 : NULL};
    walk->at += size;
    return true;
}

/* Only ptxas's command line, which the cubin keeps in a note, tells an `f` build. */
static bool is_family_build(cubin *c, int arch)
{
    const sp_section *note = sp_find_section(&c->elf, ".note.nv.tkinfo");
    sp_bytes bytes;
    if (!note || sp_section_bytes(&c->elf, note, &bytes))
        return false;
    const char *flag = sp_format(c->scratch, "-arch sm_%df", arch);
    size_t length = strlen(flag);
    for (size_t at = 0; at + length <= bytes.size; at++)
        if (memcmp(start_of(bytes) + at, flag, length) == 0)
            return true;
    return false;
}

static sp_arch_name own_arch(cubin *c)
{
    uint32_t flags = sp_u32(c->elf.header + offsetof(Elf64_Ehdr, e_flags));
    if (c->elf.header[EI_ABIVERSION] <= LAST_OLD_ABI)
        return (sp_arch_name){(int)(flags & 0xff), flags & 0x800 ? 'a' : '\0'};
    int arch = (int)(flags >> 8 & 0xff);
    bool is_specific = flags & 8; /* CUDA 12.9; later ones write the record */
    record_walk walk = walk_records(c, sp_find_section(&c->elf, ".nv.compat"));
    for (record r; next_record(&walk, &r);)
        is_specific |= r.id == COMPAT_SUFFIX_A && !r.bytes && r.value == 1;
    if (is_specific)
        return (sp_arch_name){arch, 'a'};
    return (sp_arch_name){arch, is_family_build(c, arch) ? 'f' : '\0'};
}

static const sp_section *section_of_type(const sp_elf *elf, uint32_t type)
{
    for (uint32_t i = 0; i < elf->section_count; i++)
        if (elf->sections[i].type == type)
            return &elf->sections[i];
    return NULL;
}

static bool is_kernel(const uint8_t *symbol)
{
    return ELF64_ST_TYPE(symbol[offsetof(Elf64_Sym, st_info)]) == STT_FUNC &&
           symbol[offsetof(Elf64_Sym, st_other)] & IS_ENTRY &&
           sp_u16(symbol + offsetof(Elf64_Sym, st_shndx)) != SHN_UNDEF;
}

/* `version` is 128 for CUDA 12.8. */
static void set_release(sp_kernel *kernel, uint32_t version)
{
    if (version < 10 || version > LARGEST_VERSION)
        return;
    kernel->release = (int16_t)(version / 10 * 100 + version % 10);
    kernel->least_release = (int16_t)sp_release_for_cubins_of(kernel->release);
}

static sp_kernel *add_kernel(cubin *c, const char *symbol, size_t length, const sp_section *code)
{
    sp_kernel *kernel = &c->kernels->items[c->kernels->count++];
    *kernel = sp_new_kernel(sp_substring(c->arena, symbol, length), SP_FROM_CUBIN, c->arch);
    kernel->provisional = sp_u16(c->elf.header + offsetof(Elf64_Ehdr, e_type)) == ET_REL;
    kernel->static_bytes = kernel->stack_bytes = kernel->barriers = 0;
    kernel->uses_no_dynamic = !kernel->provisional;
    set_release(kernel, sp_u32(c->elf.header + offsetof(Elf64_Ehdr, e_version)));
    if (code->info >> 24)
        kernel->registers = code->info >> 24;
    if (c->elf.header[EI_ABIVERSION] <= LAST_OLD_ABI)
        kernel->barriers = (int64_t)(code->flags >> 20 & 0x7f);
    return kernel;
}

static void find_layout_records(cubin *c, sp_bytes symbols, sp_bytes names)
{
    sp_layout_records records = {.kernels = {.arena = c->arena}};
    for (uint64_t i = 0; i < c->symbol_count; i++) {
        const uint8_t *symbol = start_of(symbols) + i * sizeof(Elf64_Sym);
        uint32_t at = sp_u32(symbol + offsetof(Elf64_Sym, st_name));
        uint16_t section = sp_u16(symbol + offsetof(Elf64_Sym, st_shndx));
        uint64_t start = sp_u64(symbol + offsetof(Elf64_Sym, st_value));
        uint64_t size = sp_u64(symbol + offsetof(Elf64_Sym, st_size));
        sp_bytes data;
        if (size != SP_LAYOUT_RECORD_BYTES || at >= names.size || section >= c->elf.section_count ||
            sp_section_bytes(&c->elf, &c->elf.sections[section], &data) ||
            !sp_bytes_hold(data, start, size))
            continue;
        const char *name = (const char *)start_of(names) + at;
        size_t length = strnlen(name, names.size - at);
        if (length > c->unspent_bytes)
            return;
        c->unspent_bytes -= length;
        sp_add_layout_record(&records, sp_substring(c->scratch, name, length),
                             start_of(data) + start, size);
    }
    for (sp_kernel *kernel = c->kernels->items; kernel < c->kernels->items + c->kernels->count;
         kernel++)
        kernel->record = sp_layout_record_of(&records, kernel->mangled);
}

static sp_damage find_kernels(cubin *c)
{
    const sp_elf *elf = &c->elf;
    const sp_section *table = section_of_type(elf, SHT_SYMTAB);
    const sp_section *large = section_of_type(elf, SHT_SYMTAB_SHNDX);
    if (!table || table->link >= elf->section_count)
        return "a cubin has no table of symbols";
    sp_bytes symbols, names, large_indices = {0};
    sp_damage damage = sp_section_bytes(elf, table, &symbols);
    if (damage || (damage = sp_section_bytes(elf, &elf->sections[table->link], &names)) ||
        (large && (damage = sp_section_bytes(elf, large, &large_indices))))
        return damage;

    c->symbol_count = symbols.size / sizeof(Elf64_Sym);
    size_t count = 0;
    for (uint64_t i = 0; i < c->symbol_count; i++)
        count += is_kernel(start_of(symbols) + i * sizeof(Elf64_Sym));
    if (count > elf->section_count)
        return "a cubin has more kernels than sections";
    c->kernels->items = SP_NEW(c->arena, sp_kernel, count);
    c->of_symbol = SP_NEW(c->scratch, sp_kernel *, c->symbol_count);
    c->of_code_section = SP_NEW(c->scratch, sp_kernel *, elf->section_count);
    for (uint64_t i = 0; i < c->symbol_count; i++) {
        const uint8_t *symbol = start_of(symbols) + i * sizeof(Elf64_Sym);
        if (!is_kernel(symbol))
            continue;
        uint32_t code = sp_u16(symbol + offsetof(Elf64_Sym, st_shndx));
        if (code == SHN_XINDEX && sp_bytes_hold(large_indices, 4 * i, 4))
            code = sp_u32(start_of(large_indices) + 4 * i);
        uint32_t at = sp_u32(symbol + offsetof(Elf64_Sym, st_name));
        if (code >= elf->section_count || c->of_code_section[code] || at >= names.size)
            return "a kernel's symbol is not valid";
        const char *name = (const char *)start_of(names) + at;
        size_t length = strnlen(name, names.size - at);
        if (length > c->unspent_bytes)
            return overlapping;
        c->unspent_bytes -= length;
        c->of_symbol[i] = add_kernel(c, name, length, &elf->sections[code]);
        c->of_code_section[code] = c->of_symbol[i];
    }
    if (count > 0 && sp_mentions_layout_record(start_of(names), names.size))
        find_layout_records(c, symbols, names);
    return NULL;
}

static sp_damage read_common_records(cubin *c, const sp_section *section)
{
    record_walk walk = walk_records(c, section);
    for (record r; next_record(&walk, &r);) {
        if (!r.bytes || r.value < 8 || sp_u32(r.bytes) >= c->symbol_count)
            continue;
        sp_kernel *kernel = c->of_symbol[sp_u32(r.bytes)];
        uint32_t value = sp_u32(r.bytes + 4);
        if (kernel && r.id == REGISTERS)
            kernel->registers = value;
        else if (kernel && r.id == STACK_BYTES && value == UINT32_MAX) /* it recurses */
            kernel->stack_bytes = SP_UNKNOWN;
        else if (kernel && (r.id == STACK_BYTES || r.id == FRAME_BYTES) &&
                 kernel->stack_bytes != SP_UNKNOWN)
            kernel->stack_bytes = sp_max(kernel->stack_bytes, value);
    }
    return walk.damage;
}

/* The product of a record's x, y and z. */
static int64_t volume(record r)
{
    int64_t product = 1;
    for (size_t at = 0; at < 12; at += 4)
        if (!r.bytes || r.value < 12 || !sp_mul(product, sp_u32(r.bytes + at), &product))
            return SP_UNKNOWN;
    return product == 0 || product > SP_MAX_BYTES ? SP_UNKNOWN : product;
}

static void read_cluster(record r, sp_kernel *kernel)
{
    kernel->cluster_size = volume(r);
    for (size_t d = 0; r.bytes && kernel->cluster_size != SP_UNKNOWN && d < 3; d++)
        kernel->cluster_dims[d] = sp_u32(r.bytes + 4 * d);
}

static sp_damage read_own_records(cubin *c, const sp_section *section, sp_kernel *kernel)
{
    record_walk walk = walk_records(c, section);
    uint32_t first_parameter = 0;
    for (record r; next_record(&walk, &r);) {
        if (r.id == BARRIERS && !r.bytes)
            kernel->barriers = r.value;
        else if (r.id == MAX_THREADS)
            kernel->max_threads = volume(r);
        else if (r.id == REQUIRED_THREADS)
            kernel->required_threads = volume(r);
        else if (r.id == CLUSTER_SIZE)
            read_cluster(r, kernel);
        else if (r.id == CUDA_VERSION && r.bytes && r.value >= 4)
            set_release(kernel, sp_u32(r.bytes));
        else if (r.id == PARAMETERS && r.bytes && r.value >= 8 && sp_u16(r.bytes + 6))
            first_parameter = sp_u16(r.bytes + 4);
    }
    sp_bytes code;
    if (!sp_section_bytes(&c->elf, &c->elf.sections[section->info], &code))
        kernel->body = sp_body_of_code(start_of(code), code.size, c->arch.arch, first_parameter);
    if (kernel->max_threads == SP_UNKNOWN)
        kernel->max_threads = kernel->required_threads;
    return walk.damage;
}

static sp_damage read_shared_size(const cubin *c, const sp_section *section, sp_kernel *kernel)
{
    if (section->size > SP_MAX_BYTES)
        return "a kernel's shared memory is past any limit";
    int64_t bytes = (int64_t)section->size;
    bool has_reserve = !kernel->provisional &&
                       sp_u16(c->elf.header + offsetof(Elf64_Ehdr, e_type)) != EXTENSIBLE_PROGRAM;
    kernel->static_bytes = has_reserve ? sp_without_reserve(bytes, c->arch.arch) : bytes;
    /* One kernel with dynamic bytes gives every kernel of its file a section of this alignment. */
    kernel->uses_no_dynamic &= section->align < DYNAMIC_ALIGNMENT;
    return NULL;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* A kernel's sections point at its code with their sh_info. */
static sp_damage read_section(cubin *c, const sp_section *section)
{
    sp_kernel *kernel =
        section->info < c->elf.section_count ? c->of_code_section[section->info] : NULL;
    if (section->type == INFO_SECTION && !kernel && strcmp(section->name, ".nv.info") == 0)
        return read_common_records(c, section);
    if (section->type == INFO_SECTION && kernel && starts_with(section->name, ".nv.info."))
        return read_own_records(c, section, kernel);
    if (kernel && starts_with(section->name, ".nv.shared."))
        return read_shared_size(c, section, kernel);
    return NULL;
}

sp_damage sp_read_cubin(sp_arena *arena, sp_arena *scratch, const uint8_t *image, size_t size,
                        sp_arch_name arch, sp_kernel_list *kernels)
{
    *kernels = (sp_kernel_list){0};
    if (sp_elf_kind_of(image, size) != SP_CUBIN_ELF)
        return "an image is not a 64-bit cubin";
    cubin c = {.arena = arena, .scratch = scratch, .kernels = kernels, .unspent_bytes = size};
    sp_damage damage = sp_read_elf(scratch, sp_bytes_in_memory(image, size), &c.elf);
    if (damage)
        return damage;
    c.arch = arch.arch ? arch : own_arch(&c);
    damage = c.arch.arch ? find_kernels(&c) : "a cubin names no architecture";
    for (uint32_t i = 0; !damage && i < c.elf.section_count; i++)
        damage = read_section(&c, &c.elf.sections[i]);
    for (int i = 0; !damage && i < kernels->count; i++)
        if (kernels->items[i].registers > SP_MAX_REGISTERS ||
            kernels->items[i].barriers > SP_MAX_BARRIERS)
            damage = "a kernel has more registers or barriers than any GPU";
    return damage;
}

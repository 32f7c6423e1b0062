/* A DWARF line program (versions 2 to 4) is a small machine that emits rows of address, file and
 * line. Each run of rows is one function's, and a relocation of its first address says which.
 * NVIDIA adds one instruction, for inlined code: it names the row of the call. */
#include "recorder/lines.h"

#include "recording/format.h"

#include <elf.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>

enum { EXTENDED, COPY, ADVANCE_PC, ADVANCE_LINE, SET_FILE, CONST_ADD_PC = 8, FIXED_ADVANCE_PC };
enum { END_SEQUENCE = 1, SET_ADDRESS = 2, INLINED_AT = 0x90 };

typedef struct {
    const char *path;
    bool is_library; /* a header that comes with the toolkit or the system */
} source_file;

typedef struct {
    uint64_t address, line;
    uint64_t caller;         /* the row's number in its sequence, from 1; 0 if not inlined */
    const source_file *file; /* may be NULL */
} line_row;

typedef struct {
    uint32_t section;
    uint64_t end;
    line_row *rows;
    int count;
} line_sequence;

struct sp_line_table {
    line_sequence *sequences;
    int count;
};

typedef struct {
    uint64_t offset, address;
    uint32_t section;
} relocation;

typedef struct {
    sp_arena *arena;
    sp_line_table *table;
    const uint8_t *start; /* of the section */
    relocation *relocations;
    int relocation_count;
    /* The unit that is being read. */
    sp_byte_cursor in;
    unsigned unit_bytes, line_range, opcode_base;
    int line_base;
    const uint8_t *operand_counts;
    source_file *files;
    int file_count;
    line_row row;
    line_sequence sequence;
} line_reader;

static const uint8_t *skip(sp_byte_cursor *in, uint64_t bytes)
{
    const uint8_t *start = in->at;
    in->failed |= bytes > (uint64_t)(in->end - in->at);
    in->at = in->failed ? in->end : in->at + bytes;
    return start;
}

static uint64_t take_fixed(sp_byte_cursor *in, int bytes)
{
    uint64_t value = 0;
    for (int i = 0; i < bytes; i++)
        value |= (uint64_t)sp_take_byte(in) << 8 * i;
    return value;
}

/* In two's complement. */
static uint64_t take_signed(sp_byte_cursor *in)
{
    const uint8_t *start = in->at;
    uint64_t value = sp_take_number(in);
    ptrdiff_t bits = 7 * (in->at - start);
    return bits > 0 && bits < 64 && in->at[-1] & 0x40 ? value | UINT64_MAX << bits : value;
}

static const char *take_string(sp_byte_cursor *in)
{
    const uint8_t *start = skip(in, strnlen((const char *)in->at, (size_t)(in->end - in->at)) + 1);
    return in->failed ? "" : (const char *)start;
}

static int by_offset(const void *left, const void *right)
{
    const relocation *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static void read_relocations(line_reader *reader, const sp_functions *functions, const char *name,
                             size_t entry_size)
{
    const sp_section *section = sp_find_section(&functions->elf, name);
    const uint8_t *entries = sp_section_data(functions, section);
    for (size_t i = 0; entries && i < section->size / entry_size; i++) {
        Elf64_Rela entry = {0};
        Elf64_Sym symbol;
        memcpy(&entry, entries + i * entry_size, entry_size);
        if (ELF64_R_SYM(entry.r_info) >= functions->symbol_count)
            continue;
        memcpy(&symbol, functions->symbols + ELF64_R_SYM(entry.r_info) * sizeof symbol,
               sizeof symbol);
        *SP_PUSH(reader->arena, reader->relocations, reader->relocation_count) = (relocation){
            entry.r_offset, symbol.st_value + (uint64_t)entry.r_addend, symbol.st_shndx};
    }
}

static bool is_library_file(const char *path)
{
    static const char *const patterns[] = {
        "*/targets/*-linux/include/*",
        "*/bin/..*/include/*",
        "*/cuda/include/*",
        "*/cuda-[0-9]*/include/*",
        "*/nvidia/cu*/include/*",
        "*/triton/language/*",
        "/usr/include/*",
    };
    for (int i = 0; i < SP_COUNT(patterns); i++)
        if (!fnmatch(patterns[i], path, 0))
            return true;
    return false;
}

static void read_files(line_reader *reader)
{
    sp_byte_cursor *in = &reader->in;
    sp_strings folders = {0};
    for (const char *name; *(name = take_string(in));)
        *SP_PUSH(reader->arena, folders.items, folders.count) = name;
    reader->files = NULL;
    reader->file_count = 0;
    for (const char *name; *(name = take_string(in));) {
        uint64_t folder = sp_take_number(in) - 1;
        sp_take_number(in); /* its time and size */
        sp_take_number(in);
        if (*name != '/' && folder < (uint64_t)folders.count)
            name = sp_format(reader->arena, "%s/%s", folders.items[folder], name);
        *SP_PUSH(reader->arena, reader->files, reader->file_count) =
            (source_file){name, is_library_file(name)};
    }
}

static bool read_unit_header(line_reader *reader)
{
    sp_byte_cursor *in = &reader->in;
    uint64_t version = take_fixed(in, 2), length = take_fixed(in, 4);
    sp_byte_cursor program = *in;
    skip(&program, length);
    reader->unit_bytes = sp_take_byte(in);
    skip(in, version >= 4 ? 2 : 1);
    unsigned line_base = sp_take_byte(in);
    reader->line_base = (int)line_base - (line_base < 128 ? 0 : 256);
    reader->line_range = sp_take_byte(in);
    reader->opcode_base = sp_take_byte(in);
    if (version < 2 || version > 4 || !reader->line_range || !reader->opcode_base)
        return false;
    reader->operand_counts = skip(in, reader->opcode_base - 1);
    read_files(reader);
    program.failed |= in->failed;
    *in = program;
    return !in->failed;
}

static void set_file(line_reader *reader, uint64_t number)
{
    reader->row.file =
        number - 1 < (uint64_t)reader->file_count ? &reader->files[number - 1] : NULL;
}

static void start_sequence(line_reader *reader)
{
    reader->sequence = (line_sequence){0};
    reader->row = (line_row){.line = 1};
    set_file(reader, 1);
}

static void run_extended(line_reader *reader)
{
    uint64_t length = sp_take_number(&reader->in);
    const uint8_t *start = skip(&reader->in, length);
    sp_byte_cursor operands = {start, reader->in.at, false};
    unsigned opcode = sp_take_byte(&operands);
    if (opcode == END_SEQUENCE) {
        reader->sequence.end = reader->row.address;
        *SP_PUSH(reader->arena, reader->table->sequences, reader->table->count) = reader->sequence;
        start_sequence(reader);
    } else if (opcode == SET_ADDRESS && reader->relocations) {
        relocation key = {.offset = (uint64_t)(operands.at - reader->start)};
        const relocation *found = bsearch(&key, reader->relocations,
                                          (size_t)reader->relocation_count, sizeof key, by_offset);
        reader->row.address = take_fixed(&operands, 8) + (found ? found->address : 0);
        reader->sequence.section = found ? found->section : 0;
    } else if (opcode == INLINED_AT) {
        reader->row.caller = sp_take_number(&operands);
    }
}

static void run_instruction(line_reader *reader)
{
    sp_byte_cursor *in = &reader->in;
    line_row *row = &reader->row;
    unsigned opcode = sp_take_byte(in);
    bool is_special = opcode >= reader->opcode_base;
    if (is_special || opcode == CONST_ADD_PC) {
        unsigned step = (is_special ? opcode : 255) - reader->opcode_base;
        row->address += (uint64_t)(step / reader->line_range) * reader->unit_bytes;
        row->line +=
            is_special ? (uint64_t)(int64_t)reader->line_base + step % reader->line_range : 0;
    } else if (opcode == EXTENDED) {
        run_extended(reader);
    } else if (opcode == ADVANCE_PC) {
        row->address += sp_take_number(in) * reader->unit_bytes;
    } else if (opcode == FIXED_ADVANCE_PC) {
        row->address += take_fixed(in, 2);
    } else if (opcode == ADVANCE_LINE) {
        row->line += take_signed(in);
    } else if (opcode == SET_FILE) {
        set_file(reader, sp_take_number(in));
    } else {
        for (int i = 0; i < reader->operand_counts[opcode - 1]; i++)
            sp_take_number(in);
    }
    if (is_special || opcode == COPY)
        *SP_PUSH(reader->arena, reader->sequence.rows, reader->sequence.count) = *row;
}

const sp_line_table *sp_read_lines(sp_arena *arena, const sp_functions *functions)
{
    const sp_section *section = sp_find_section(&functions->elf, ".debug_line");
    line_reader reader = {.arena = arena,
                          .table = SP_NEW(arena, sp_line_table, 1),
                          .start = sp_section_data(functions, section)};
    if (!reader.start)
        return reader.table;
    read_relocations(&reader, functions, ".rela.debug_line", sizeof(Elf64_Rela));
    read_relocations(&reader, functions, ".rel.debug_line", sizeof(Elf64_Rel));
    if (reader.relocations)
        qsort(reader.relocations, (size_t)reader.relocation_count, sizeof(relocation), by_offset);
    sp_byte_cursor units = {reader.start, reader.start + section->size, false};
    while (units.at < units.end) {
        const uint8_t *unit = skip(&units, take_fixed(&units, 4));
        reader.in = (sp_byte_cursor){unit, units.at, units.failed};
        if (!read_unit_header(&reader))
            continue;
        start_sequence(&reader);
        while (reader.in.at < reader.in.end && !reader.in.failed)
            run_instruction(&reader);
    }
    return reader.table;
}

/* The last row at or before an address, which for inlined code is the innermost. */
static const line_row *find_row(const line_sequence *sequence, uint64_t address)
{
    int low = 0, high = sequence->count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (sequence->rows[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &sequence->rows[low - 1] : NULL;
}

static bool has_line(const line_row *row)
{
    return row && row->file && row->line - 1 < INT_MAX;
}

void sp_find_line(sp_arena *arena, const sp_line_table *table, const sp_function *function,
                  sp_site *site)
{
    for (int i = 0; i < table->count; i++) {
        const line_sequence *sequence = &table->sequences[i];
        if (sequence->section != function->section || site->offset >= sequence->end)
            continue;
        const line_row *row = find_row(sequence, site->offset);
        while (row && row->file && row->file->is_library &&
               row->caller - 1 < (uint64_t)(row - sequence->rows)) {
            if (has_line(row))
                *SP_PUSH(arena, site->inlined, site->inlined_count) =
                    (sp_source_line){row->file->path, (int)row->line};
            row = &sequence->rows[row->caller - 1];
        }
        if (has_line(row)) {
            site->file = row->file->path;
            site->line = (int)row->line;
            return;
        }
    }
}

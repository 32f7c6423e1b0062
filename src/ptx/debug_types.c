/* DWARF describes a program as a tree of entries. Each starts with the number of an abbreviation,
 * which says what it is and which attributes follow, in which forms. In PTX the two sections are
 * lines of .b8 and .b32, and a variable's location is a .b64 with its symbol. */
#include "ptx/debug_types.h"

#include "base/keys.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    ARRAY = 0x01,
    POINTER = 0x0f,
    TYPEDEF = 0x16,
    SUBRANGE = 0x21,
    CONSTANT = 0x26,
    VARIABLE = 0x34,
    VOLATILE = 0x35
};
enum {
    LOCATION = 0x02,
    NAME = 0x03,
    BYTE_SIZE = 0x0b,
    UPPER_BOUND = 0x2f,
    COUNT = 0x37,
    TYPE = 0x49
};
enum { UNIT_HEADER = 11, LONGEST_CHAIN = 64, LONGEST_ABBREVIATION = 256, POINTER_BYTES = 8 };

typedef struct {
    sp_text bytes;
    sp_keys symbol_at;  /* offsets */
    sp_strings symbols; /* in step with those */
    size_t at;          /* past the end after a failure */
} section;

typedef struct {
    uint64_t tag;
    size_t type; /* an offset; 0 for none */
    const char *name;
    int64_t size; /* bytes, or a subrange's count */
} entry;

struct sp_debug_types {
    sp_keys offsets;
    entry *entries; /* in step with the offsets */
    int count;
    sp_names variables;
};

static void add_values(section *s, const char *at, int width)
{
    for (const char *next = at; next == at || *next++ == ','; next += strcspn(next, ",\n")) {
        next += strspn(next, " \t");
        char *end;
        uint64_t value = (uint64_t)strtoll(next, &end, 0);
        if (end == next) {
            sp_keys_add(&s->symbol_at, s->bytes.length);
            *SP_PUSH(s->bytes.arena, s->symbols.items, s->symbols.count) =
                sp_substring(s->bytes.arena, next, strcspn(next, ", \t\r\n"));
        }
        for (int i = 0; i < width; i++)
            sp_text_add(&s->bytes, &(char){(char)(value >> 8 * i)}, 1);
        at = NULL;
    }
}

/* The line that opens a section, or NULL. Other lines name it too, as an address. */
static const char *find_section(const char *ptx, const char *name)
{
    const char *at = ptx;
    while ((at = strstr(at, ".section"))) {
        at += strlen(".section");
        at += strspn(at, " \t");
        if (!strncmp(at, name, strlen(name)))
            break;
    }
    return at;
}

static section assemble(sp_arena *arena, const char *ptx, const char *name)
{
    section s = {.bytes = {.arena = arena}, .symbol_at = {.arena = arena}};
    const char *line = find_section(ptx, name);
    while (line && (line = strchr(line, '\n')) && *(line += strspn(line, " \t\r\n")) != '}') {
        char *values = NULL;
        long bits = strncmp(line, ".b", 2) ? 0 : strtol(line + 2, &values, 10);
        if (bits >= 8 && bits <= 64)
            add_values(&s, values, (int)bits / 8);
    }
    return s;
}

static bool has_more(const section *s)
{
    return s->at < s->bytes.length;
}

static uint64_t take(section *s, int width)
{
    uint64_t value = 0;
    for (int i = 0; i < width; i++, s->at++)
        value |= has_more(s) ? (uint64_t)(unsigned char)s->bytes.data[s->at] << 8 * i : 0;
    return value;
}

static uint64_t take_varying(section *s)
{
    uint64_t value = 0, byte = 0x80;
    for (int shift = 0; byte & 0x80 && shift < 64; shift += 7)
        value |= ((byte = take(s, 1)) & 0x7f) << shift;
    return value;
}

/* The value; for a string or a block, where it starts. */
static uint64_t take_form(section *s, uint64_t form)
{
    static const char widths[] = {
        [0x01] = 8, [0x05] = 2, [0x06] = 4, [0x07] = 8, [0x0b] = 1, [0x0c] = 1, [0x0e] = 4,
        [0x10] = 4, [0x11] = 1, [0x12] = 2, [0x13] = 4, [0x14] = 8, [0x17] = 4};
    enum {
        BLOCK2 = 0x03,
        BLOCK4,
        STRING = 0x08,
        BLOCK,
        BLOCK1,
        SIGNED = 0x0d,
        UNSIGNED = 0x0f,
        EXPRESSION = 0x18,
        PRESENT
    };
    uint64_t length = s->bytes.length;
    if (form < sizeof widths && widths[form])
        return take(s, widths[form]);
    if (form == SIGNED || form == UNSIGNED)
        return take_varying(s);
    if (form == STRING && has_more(s))
        length = strlen(s->bytes.data + s->at) + 1;
    else if (form == BLOCK1 || form == BLOCK2 || form == BLOCK4)
        length = take(s, form == BLOCK1 ? 1 : form == BLOCK2 ? 2 : 4);
    else if (form == BLOCK || form == EXPRESSION)
        length = take_varying(s) % (s->bytes.length + 1);
    else if (form == PRESENT)
        length = 0;
    s->at += length;
    return s->at - length;
}

/* Where each abbreviation goes on after its number. NULL if one is longer than any compiler's. */
static size_t *index_abbreviations(sp_arena *arena, section *s, sp_keys *numbers)
{
    size_t *starts = NULL;
    int count = 0;
    for (uint64_t number; (number = take_varying(s)) && sp_keys_add(numbers, number) == count;) {
        *SP_PUSH(arena, starts, count) = s->at;
        take_varying(s);
        take(s, 1);
        while (take_varying(s))
            take_varying(s);
        take_varying(s);
        if (s->at - starts[count - 1] > LONGEST_ABBREVIATION)
            return NULL;
    }
    return starts;
}

static void read_entry(sp_debug_types *types, section *info, section *abbreviation, size_t offset)
{
    enum { STRING = 0x08 };
    sp_keys_add(&types->offsets, offset);
    entry *e = SP_PUSH(types->offsets.arena, types->entries, types->count);
    e->tag = take_varying(abbreviation);
    take(abbreviation, 1);
    for (uint64_t attribute; (attribute = take_varying(abbreviation));) {
        uint64_t form = take_varying(abbreviation), value = take_form(info, form);
        int symbol = attribute == LOCATION && e->tag == VARIABLE
                         ? sp_keys_find(&info->symbol_at, value + 1)
                         : -1;
        if (symbol >= 0)
            sp_names_add(&types->variables, info->symbols.items[symbol], types->count - 1);
        else if (attribute == NAME && form == STRING && value < info->bytes.length)
            e->name = info->bytes.data + value;
        else if (attribute == TYPE)
            e->type = value;
        else if (attribute == BYTE_SIZE || attribute == COUNT || attribute == UPPER_BOUND)
            e->size = (int64_t)((value + (attribute == UPPER_BOUND)) % INT32_MAX);
    }
}

const sp_debug_types *sp_read_debug_types(sp_arena *arena, const char *ptx)
{
    sp_debug_types *types = SP_NEW(arena, sp_debug_types, 1);
    types->offsets.arena = types->variables.arena = arena;
    section abbreviations = assemble(arena, ptx, ".debug_abbrev"),
            info = assemble(arena, ptx, ".debug_info");
    sp_keys numbers = {.arena = arena};
    const size_t *starts = index_abbreviations(arena, &abbreviations, &numbers);
    for (info.at = UNIT_HEADER; starts && has_more(&info);) {
        size_t offset = info.at;
        uint64_t number = take_varying(&info);
        int index = sp_keys_find(&numbers, number);
        if (number && index < 0)
            break;
        if (!number)
            continue;
        abbreviations.at = starts[index];
        read_entry(types, &info, &abbreviations, offset);
    }
    return types;
}

/* An array's dimensions are the entries that follow it. False if there are too many. */
static bool add_dimensions(const sp_debug_types *types, int array, sp_debug_type *type)
{
    for (int i = array + 1; i < types->count && types->entries[i].tag == SUBRANGE; i++) {
        if (type->dimensions == SP_MAX_DEBUG_DIMENSIONS)
            return false;
        type->shape[type->dimensions++] = types->entries[i].size;
    }
    type->spelling = NULL;
    return true;
}

sp_debug_type sp_debug_type_of(const sp_debug_types *types, const char *symbol)
{
    sp_debug_type type = {0};
    int index = sp_names_find(&types->variables, symbol);
    for (int steps = 0; index >= 0 && steps < LONGEST_CHAIN; steps++) {
        index = sp_keys_find(&types->offsets, types->entries[index].type);
        const entry *e = index < 0 ? NULL : &types->entries[index];
        if (!e || (e->tag == ARRAY && !add_dimensions(types, index, &type)))
            break;
        type.is_volatile |= e->tag == VOLATILE;
        if (e->tag == TYPEDEF && !type.spelling)
            type.spelling = e->name;
        if (e->tag == ARRAY || e->tag == TYPEDEF || e->tag == VOLATILE || e->tag == CONSTANT)
            continue;
        type.element = e->tag == POINTER ? "pointer" : e->name ? e->name : type.spelling;
        type.element_bytes = e->tag == POINTER ? POINTER_BYTES : e->size;
        type.spelling = type.spelling || e->tag == POINTER ? type.spelling : e->name;
        return type;
    }
    return (sp_debug_type){0};
}

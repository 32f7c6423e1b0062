#include "ptx/initializers.h"

#include "base/arith.h"
#include "ptx/constants.h"
#include "ptx/scopes.h"

typedef struct {
    sp_ptx_parser *parser;
    const sp_ptx_shape *shape;
    sp_ptx_type type;
    sp_text bytes;
    sp_ptx_relocation *relocations;
    sp_ptx_token *names; /* for each relocation */
    int relocation_count, name_count;
} filling;

/* "name", "generic(name)+4", or one byte of either: "0xFF00(name)". `mask` is 0 for the whole. */
static void read_address(filling *fill, int64_t offset, int size, uint64_t mask)
{
    sp_ptx_lexer *lexer = &fill->parser->lexer;
    sp_arena *arena = fill->bytes.arena;
    sp_ptx_relocation relocation = {.offset = offset, .size = mask ? 1 : size};
    relocation.shift = mask ? __builtin_ctzll(mask) : 0;
    sp_ptx_token name = sp_ptx_expect_name(lexer, "a name");
    if (sp_ptx_spells(name, "generic") && sp_ptx_accept(lexer, '(')) {
        relocation.target.generic = true;
        name = sp_ptx_expect_name(lexer, "a variable");
        sp_ptx_expect(lexer, ')', "')'");
    }
    if (lexer->token.kind == '+' || lexer->token.kind == '-')
        relocation.target.value = sp_ptx_read_integer(lexer);
    *SP_PUSH(arena, fill->relocations, fill->relocation_count) = relocation;
    *SP_PUSH(arena, fill->names, fill->name_count) = name;
}

static uint64_t bits_for(sp_ptx_type type, sp_ptx_operand value)
{
    uint64_t bits = (uint64_t)value.value;
    uint32_t narrow_bits = (uint32_t)bits;
    double wide;
    float narrow;
    memcpy(&wide, &bits, sizeof wide);
    memcpy(&narrow, &narrow_bits, sizeof narrow);
    if (value.kind != SP_PTX_FLOAT64)
        wide = value.kind == SP_PTX_FLOAT32 ? narrow : (double)value.value;
    if (type == SP_PTX_F64) {
        memcpy(&bits, &wide, sizeof bits);
    } else if ((type == SP_PTX_F32 && value.kind != SP_PTX_FLOAT32) ||
               (type == SP_PTX_B32 && value.kind == SP_PTX_FLOAT64)) {
        memcpy(&narrow_bits, &(float){(float)wide}, sizeof narrow_bits);
        bits = narrow_bits;
    }
    return bits;
}

static bool at_name(const sp_ptx_lexer *lexer)
{
    return lexer->token.kind == SP_TOKEN_WORD && !sp_ptx_spells(lexer->token, "WARP_SZ");
}

/* Gives 0 for an address. */
static uint64_t read_value(filling *fill, int64_t offset, int size)
{
    sp_ptx_lexer *lexer = &fill->parser->lexer;
    sp_ptx_token first = lexer->token;
    if (at_name(lexer)) {
        read_address(fill, offset, size, 0);
        return 0;
    }
    uint64_t bits = bits_for(fill->type, sp_ptx_read_constant(lexer));
    if (!sp_ptx_accept(lexer, '('))
        return bits;
    uint64_t mask = bits;
    int shift = mask ? __builtin_ctzll(mask) : 0;
    if (shift % 8 || mask >> shift != 0xff)
        sp_ptx_fail(lexer, first, "a mask picks one whole byte, as 0xFF00 does");
    bits = 0;
    if (at_name(lexer))
        read_address(fill, offset, size, mask);
    else
        bits = ((uint64_t)sp_ptx_read_integer(lexer) & mask) >> shift;
    sp_ptx_expect(lexer, ')', "')'");
    return bits;
}

static void read_element(filling *fill, int64_t offset, int size)
{
    sp_ptx_parser *parser = fill->parser;
    int64_t gap = offset - (int64_t)fill->bytes.length;
    parser->initial_bytes += gap + size;
    if (parser->initial_bytes > (int64_t)SP_PTX_MAX_MIB << 20)
        sp_ptx_fail(&parser->lexer, parser->lexer.token,
                    "the module's initial data is larger than the limit of %s MiB",
                    sp_commas(SP_PTX_MAX_MIB).text);
    static const char zeros[4096];
    for (; gap > 0; gap -= (int64_t)sizeof zeros)
        sp_text_add(&fill->bytes, zeros, (size_t)sp_min(gap, sizeof zeros));
    uint64_t bits = read_value(fill, offset, size);
    char bytes[16] = {0};
    for (int i = 0; i < 8; i++)
        bytes[i] = (char)(bits >> 8 * i);
    sp_text_add(&fill->bytes, bytes, (size_t)size);
}

/* Reads on after an element of one byte and its comma. Gives how many more it has read. */
static int64_t read_more_bytes(filling *fill, int64_t room)
{
    sp_ptx_parser *parser = fill->parser;
    char bytes[4096];
    room = sp_min(room, ((int64_t)SP_PTX_MAX_MIB << 20) - parser->initial_bytes);
    size_t count = sp_ptx_take_bytes(&parser->lexer, bytes, (size_t)sp_min(room, sizeof bytes));
    sp_text_add(&fill->bytes, bytes, count);
    parser->initial_bytes += (int64_t)count;
    return (int64_t)count;
}

/* Reads the part at `offset` whose size is shape->bytes[level]. Gives the bytes that it listed. */
static int64_t read_part(filling *fill, int level, int64_t offset)
{
    sp_ptx_lexer *lexer = &fill->parser->lexer;
    const sp_ptx_shape *shape = fill->shape;
    if (level == shape->count) {
        read_element(fill, offset, (int)shape->bytes[level]);
        return shape->bytes[level];
    }
    sp_ptx_expect(lexer, '{', "'{'");
    int64_t used = 0, room = shape->bytes[level] ? shape->bytes[level] : SP_MAX_BYTES;
    if (lexer->token.kind != '}') {
        do {
            if (used && level + 1 == shape->count && shape->bytes[level + 1] == 1)
                used += read_more_bytes(fill, room - used);
            if (used + shape->bytes[level + 1] > room)
                sp_ptx_fail(lexer, lexer->token, "there are more values than the array holds");
            read_part(fill, level + 1, offset + used);
            used += shape->bytes[level + 1];
        } while (sp_ptx_accept(lexer, ','));
    }
    sp_ptx_expect(lexer, '}', "',' or '}'");
    return used;
}

void sp_ptx_read_initializer(sp_ptx_parser *parser, sp_ptx_variable *variable,
                             const sp_ptx_shape *shape)
{
    enum { LONGEST_SURVEYED = 256 };
    bool is_long = variable->unsized || variable->bytes > LONGEST_SURVEYED;
    /* A texture's holds settings, such as {filter_mode = nearest}. */
    if (variable->type == SP_PTX_OPAQUE ||
        (parser->is_survey && is_long && parser->lexer.token.kind == '{')) {
        sp_ptx_skip_braces(&parser->lexer);
        return;
    }
    sp_arena *own = sp_arena_child(parser->scratch);
    filling fill = {.parser = parser, .shape = shape, .type = variable->type, .bytes.arena = own};
    int64_t listed = read_part(&fill, 0, 0);
    if (variable->unsized)
        variable->bytes = listed;
    variable->unsized = false;
    variable->initial = sp_copy(parser->arena, fill.bytes.data, fill.bytes.length, 1);
    variable->initial_bytes = (int64_t)fill.bytes.length;
    sp_ptx_relocation *relocations = sp_copy(parser->arena, fill.relocations,
                                             (size_t)fill.relocation_count, sizeof *relocations);
    for (int i = 0; i < fill.name_count; i++) {
        sp_ptx_operand *target = &relocations[i].target;
        if (!parser->body.depth) {
            sp_ptx_look_up_later(parser, fill.names[i], target);
            continue;
        }
        sp_ptx_operand named = sp_ptx_look_up(parser, fill.names[i]);
        if (named.kind != SP_PTX_VARIABLE && named.kind != SP_PTX_FUNCTION)
            sp_ptx_undeclared(parser, fill.names[i]);
        target->kind = named.kind;
        target->index = named.index;
    }
    variable->relocations = relocations;
    variable->relocation_count = fill.relocation_count;
    sp_arena_free(own);
}

/* The search goes backwards from the wgmma along every path, through copies and through sums that
 * move only the descriptor's start, until it comes to constants. They must all agree. */
#include "recorder/descriptors.h"

#include "base/keys.h"
#include "recorder/registers.h"

enum { HOPPER = 90, STEP = SP_INSTRUCTION_BYTES, MOST_STEPS = 100000 };
enum { CHUNK = 16, CORE_ROWS = 8, K_BYTES = 32, TRANSPOSED_K = 16, FIELD = 0x3fff };

struct sp_descriptors {
    sp_arena *arena, *scratch;
    sp_keys operands;
    sp_operand_layout *layouts; /* in step with the operands */
    int layout_count;
    /* The branches of the function last asked about, by instruction: the first that goes to it, and
     * the next that goes where it does. Each is 1 + its index, or 0. */
    const sp_function *function;
    int *first_branch, *next_branch;
};

/* A register whose value just before an instruction is wanted. */
typedef struct {
    int64_t offset;
    sp_register name;
} question;

typedef struct {
    const sp_descriptors *descriptors;
    sp_descriptor_half half;
    sp_keys keys;
    question *questions; /* in step with the keys */
    int count;
    int64_t value; /* -1 until a constant is found */
    bool is_lost;
} search;

sp_descriptors *sp_descriptors_new(sp_arena *arena)
{
    sp_descriptors *descriptors = SP_NEW(arena, sp_descriptors, 1);
    *descriptors = (sp_descriptors){arena, sp_arena_child(arena), .operands = {.arena = arena}};
    return descriptors;
}

static void list_branches(sp_descriptors *descriptors, const sp_function *function)
{
    int count = (int)(function->size / STEP);
    descriptors->function = function;
    descriptors->first_branch = SP_NEW(descriptors->arena, int, count);
    descriptors->next_branch = SP_NEW(descriptors->arena, int, count);
    for (int i = 0; i < count; i++) {
        sp_instruction branch = sp_decode(function, HOPPER, (int64_t)i * STEP);
        if (branch.operation != SP_OP_BRANCH || branch.value < 0 || branch.value / STEP >= count)
            continue;
        descriptors->next_branch[i] = descriptors->first_branch[branch.value / STEP];
        descriptors->first_branch[branch.value / STEP] = i + 1;
    }
}

static void ask(search *s, int64_t offset, sp_register name)
{
    if (sp_keys_add(&s->keys, (uint64_t)offset << 16 | name) == s->count)
        *SP_PUSH(s->keys.arena, s->questions, s->count) = (question){offset, name};
}

static void look_at(search *s, int64_t offset, sp_register name)
{
    const sp_function *function = s->descriptors->function;
    sp_instruction instruction = sp_decode(function, HOPPER, offset);
    bool is_sure = instruction.guard == SP_ALWAYS;
    bool is_call = instruction.operation == SP_OP_CALL || instruction.operation == SP_OP_FAR_CALL;
    if (is_sure && instruction.operation >= SP_OP_BRANCH && !is_call &&
        !instruction.may_fall_through)
        return;
    sp_setting setting = sp_setting_of(function->code + offset, name, s->half);
    if (setting.kind == SP_LEFT_ALONE || !is_sure)
        ask(s, offset, name);
    if (setting.kind == SP_COPIED)
        ask(s, offset, setting.from);
    if (setting.kind == SP_CONSTANT) {
        s->is_lost |= s->value >= 0 && s->value != setting.value;
        s->value = setting.value;
    }
    s->is_lost |= setting.kind == SP_UNTRACED;
}

/* -1 if it is not known. */
static int64_t find_constant(sp_descriptors *descriptors, int64_t offset, sp_register name,
                             sp_descriptor_half half)
{
    sp_arena_reset(descriptors->scratch);
    search s = {descriptors, half, .keys = {.arena = descriptors->scratch}, .value = -1};
    ask(&s, offset, name);
    for (int i = 0; i < s.count && !s.is_lost; i++) {
        question at = s.questions[i];
        for (int from = descriptors->first_branch[at.offset / STEP]; from;
             from = descriptors->next_branch[from - 1])
            ask(&s, (int64_t)(from - 1) * STEP, at.name);
        if (at.offset)
            look_at(&s, at.offset - STEP, at.name);
        s.is_lost |= s.count > MOST_STEPS;
    }
    return s.is_lost ? -1 : s.value;
}

static sp_operand_layout find_layout(sp_descriptors *descriptors, sp_code_place place, int operand)
{
    static const uint32_t swizzles[4] = {CHUNK, 128, 64, 32};
    const sp_function *function = place.range->function;
    sp_mma_operand found = sp_mma_operand_of(function->code + place.offset, operand);
    if (!found.is_dense)
        return (sp_operand_layout){0};
    if (descriptors->function != function)
        list_branches(descriptors, function);
    int64_t low = find_constant(descriptors, place.offset, found.descriptor, SP_LOW_HALF);
    int64_t high = find_constant(descriptors, place.offset, found.descriptor + 1, SP_HIGH_HALF);
    if (high < 0 || high & ~(FIELD | INT64_C(3) << 30)) /* a base offset is not followed */
        return (sp_operand_layout){0};
    return (sp_operand_layout){true, found.is_transposed, swizzles[high >> 30],
                               low < 0 ? -1 : (low & FIELD) * CHUNK, (high & FIELD) * CHUNK};
}

sp_operand_layout sp_operand_layout_at(sp_descriptors *descriptors, sp_code_place place,
                                       int operand)
{
    const sp_function *function = place.range->function;
    if (!function || place.offset % STEP || (size_t)place.offset + STEP > function->size)
        return (sp_operand_layout){0};
    uint64_t key = (place.range->pc + (uint64_t)place.offset) * 2 + (uint64_t)operand;
    int index = sp_keys_add(&descriptors->operands, key);
    if (index == descriptors->layout_count) {
        sp_operand_layout layout = find_layout(descriptors, place, operand);
        *SP_PUSH(descriptors->arena, descriptors->layouts, descriptors->layout_count) = layout;
    }
    return descriptors->layouts[index];
}

/* A swizzle moves chunks of 16 bytes within their row, and keeps aligned pieces together. */
static void add_piece(sp_pieces *pieces, sp_operand_layout layout, int64_t address)
{
    uint32_t at = (uint32_t)address, moved = at ^ (at >> 7 & (layout.swizzle / CHUNK - 1)) << 4;
    pieces->address[pieces->count++] = layout.swizzle == CHUNK ? at : moved & ~(pieces->bytes - 1);
}

/* With no swizzle, an operand is made of blocks of 8 by 16 bytes, two along K. */
static bool list_plain(sp_operand_layout layout, uint32_t start, uint32_t rows, sp_pieces *pieces)
{
    pieces->bytes = CORE_ROWS * CHUNK;
    for (uint32_t block = 0; block < rows / CORE_ROWS; block++) {
        add_piece(pieces, layout, start + block * layout.stride);
        add_piece(pieces, layout, start + block * layout.stride + layout.leading);
    }
    return layout.leading >= 0;
}

static bool list_rows(sp_operand_layout layout, uint32_t start, uint32_t rows, sp_pieces *pieces)
{
    pieces->bytes = K_BYTES;
    for (uint32_t row = 0; row < rows; row++)
        add_piece(pieces, layout,
                  start + row % CORE_ROWS * layout.swizzle + row / CORE_ROWS * layout.stride);
    return start % K_BYTES == 0;
}

/* Only elements of two bytes can be transposed. Whole lines of the swizzle join into one piece. */
static bool list_columns(sp_operand_layout layout, uint32_t start, uint32_t rows, sp_pieces *pieces)
{
    uint32_t width = 2 * rows, line = layout.swizzle, block = CORE_ROWS * line;
    bool is_whole = width % line == 0 && (start | layout.stride) % block == 0 &&
                    (width == line || layout.leading % block == 0);
    pieces->bytes = is_whole ? block : CHUNK;
    for (uint32_t k = 0; k < TRANSPOSED_K; k += is_whole ? CORE_ROWS : 1) {
        for (uint32_t byte = 0; byte < width; byte += is_whole ? line : CHUNK)
            add_piece(pieces, layout,
                      start + byte % line + k % CORE_ROWS * line + byte / line * layout.leading +
                          k / CORE_ROWS * layout.stride);
    }
    return width <= line || layout.leading >= 0;
}

bool sp_pieces_of_operand(sp_operand_layout layout, uint32_t start, uint32_t bytes,
                          sp_pieces *pieces)
{
    uint32_t rows = bytes / K_BYTES; /* M or N */
    pieces->count = 0;
    if (!layout.is_known || bytes % (CORE_ROWS * K_BYTES) || bytes > SP_MOST_PIECES * CHUNK)
        return false;
    if (layout.swizzle == CHUNK)
        return list_plain(layout, start, rows, pieces);
    return (layout.is_transposed ? list_columns : list_rows)(layout, start, rows, pieces);
}

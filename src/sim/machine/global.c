#include "sim/machine/global.h"

#include "base/arith.h"
#include "sim/machine/faults.h"
#include "sim/machine/widths.h"

#include <string.h>

/* A kernel alone keeps only so much of what it writes. The rest reads as made up again. */
enum {
    PAGE_BYTES = 256,
    MOST_PAGES = 4096,
    MOST_SIGNAL_PAGES = 2 * MOST_PAGES,
    PAGE_SLOTS = 16384
};
/* So are the zeros of a variable, past this many. */
enum { MOST_ZEROS = 1 << 20 };
enum { WORKSPACE_BYTES = 64, SMALL_NUMBERS = 128, MOST_OUTPUTS = 64 };
#define WORKSPACE_AT (SP_PARAMETERS_AT / 2)

struct sp_global_memory {
    sp_allocation *own; /* the workspace, the parameters and variables, by address */
    int own_count;
    const uint32_t *parameter_facts;
    sp_allocation **pages; /* NULL until the first */
    int page_count;
    uint64_t first_page, last_page;
    uint64_t outputs[MOST_OUTPUTS]; /* where a program's allocations start */
    int output_count;
};

static sp_allocation allocate(sp_sim_run *run, uint64_t address, int64_t size, sp_byte_mark mark)
{
    if (!sp_take_memory(run, 2 * size))
        size = 0;
    uint8_t *bytes = SP_NEW(run->arena, uint8_t, 2 * size);
    memset(bytes + size, (int)mark, (size_t)size);
    return (sp_allocation){address, (uint64_t)size, bytes, bytes + size};
}

static void relocate(const sp_program *program, const sp_ptx_relocation *relocation,
                     const sp_allocation *allocation)
{
    const sp_ptx_operand *target = &relocation->target;
    const uint64_t address = target->kind == SP_PTX_FUNCTION
                                 ? sp_sim_function_address(target->index)
                                 : program->addresses[target->index] + (uint64_t)target->value;
    const uint64_t value = address >> relocation->shift % 64;
    if ((uint64_t)(relocation->offset + relocation->size) <= allocation->size)
        memcpy(allocation->bytes + relocation->offset, &value, (size_t)sp_min(relocation->size, 8));
}

/* The host may fill a variable that has no initialiser. So a constant one is made up, and a global
 * one is zeros that are marked as made up. A traced header's zeros are known to stay so. */
static void add_variable(sp_sim_run *run, int index)
{
    const sp_program *program = run->program;
    const sp_ptx_variable *variable = &program->module->variables[index];
    const bool is_known = variable->initial || variable->relocation_count ||
                          strstr(variable->name, "_impl_zeros") || run->request->device_memory;
    const sp_allocation allocation =
        allocate(run, program->addresses[index],
                 sp_min(variable->bytes, variable->initial_bytes + MOST_ZEROS),
                 is_known                          ? SP_BYTE_REAL
                 : variable->space == SP_PTX_CONST ? SP_BYTE_UNFILLED
                                                   : SP_BYTE_MADE_UP);
    if (variable->initial)
        memcpy(allocation.bytes, variable->initial,
               (size_t)sp_min(variable->initial_bytes, (int64_t)allocation.size));
    for (int i = 0; i < variable->relocation_count; i++)
        relocate(program, &variable->relocations[i], &allocation);
    *SP_PUSH(run->arena, run->global->own, run->global->own_count) = allocation;
}

void sp_begin_global_memory(sp_sim_run *run, const sp_parameters *parameters)
{
    const sp_program *program = run->program;
    const sp_sim_device *device = run->request->device_memory;
    struct sp_global_memory *global = run->global = SP_NEW(run->arena, struct sp_global_memory, 1);
    global->parameter_facts = parameters->facts;
    global->first_page = UINT64_MAX;
    *SP_PUSH(run->arena, global->own, global->own_count) =
        allocate(run, WORKSPACE_AT, WORKSPACE_BYTES, SP_BYTE_REAL);
    *SP_PUSH(run->arena, global->own, global->own_count) =
        (sp_allocation){SP_PARAMETERS_AT, program->parameter_bytes,
                        sp_copy(run->arena, parameters->bytes, program->parameter_bytes, 1),
                        sp_copy(run->arena, parameters->marks, program->parameter_bytes, 1)};
    for (int i = 0; i < program->module->variable_count; i++) {
        const sp_ptx_space space = program->module->variables[i].space;
        if (program->used_variables[i] && (space == SP_PTX_GLOBAL || space == SP_PTX_CONST) &&
            !(device && i < device->variable_count && device->variables[i]))
            add_variable(run, i);
    }
}

uint64_t sp_grid_workspace(const sp_sim_run *run)
{
    const sp_sim_device *device = run->request->device_memory;
    return device ? device->grid_workspace : WORKSPACE_AT;
}

static sp_allocation **page_slot(const struct sp_global_memory *global, uint64_t start)
{
    uint32_t slot =
        sp_scramble((uint32_t)(start / PAGE_BYTES) ^ (uint32_t)(start >> 32) * 0x9e3779b9U);
    while (global->pages[slot % PAGE_SLOTS] && global->pages[slot % PAGE_SLOTS]->address != start)
        slot++;
    return &global->pages[slot % PAGE_SLOTS];
}

static bool holds(const sp_allocation *allocation, uint64_t address, uint32_t size)
{
    return allocation && address - allocation->address < allocation->size &&
           size <= allocation->size - (address - allocation->address);
}

static void note_output(struct sp_global_memory *global, uint64_t address)
{
    for (int i = 0; i < global->output_count; i++)
        if (global->outputs[i] == address)
            return;
    if (global->output_count < MOST_OUTPUTS)
        global->outputs[global->output_count++] = address;
}

void sp_doubt_outputs(sp_sim_run *run)
{
    const sp_sim_device *device = run->request->device_memory;
    for (int i = 0; i < run->global->output_count; i++) {
        const sp_allocation *output =
            device->reach(device->data, run->global->outputs[i], SP_WRITES_MEMORY);
        if (output)
            memset(output->marks, SP_BYTE_MADE_UP, output->size);
    }
}

static const sp_allocation *find(const sp_sim_run *run, uint64_t address, unsigned use)
{
    const struct sp_global_memory *global = run->global;
    const sp_sim_device *device = run->request->device_memory;
    const uint64_t page = address / PAGE_BYTES * PAGE_BYTES;
    if (address < SP_VARIABLES_END) {
        const sp_allocation *own = global->own;
        for (int count = global->own_count; count > 1; count -= count / 2)
            own += own[count / 2].address <= address ? count / 2 : 0;
        if (holds(own, address, 1))
            return own;
    }
    if (device) {
        const sp_allocation *reached = device->reach(device->data, address, use);
        if (reached && use & SP_WRITES_MEMORY)
            note_output(run->global, reached->address);
        return holds(reached, address, 1) ? reached : NULL;
    }
    return page >= global->first_page && page <= global->last_page ? *page_slot(global, page)
                                                                   : NULL;
}

static const sp_allocation *add_page(sp_sim_run *run, uint64_t address, bool signal)
{
    struct sp_global_memory *global = run->global;
    const uint64_t start = address / PAGE_BYTES * PAGE_BYTES;
    if (run->request->device_memory ||
        global->page_count >= (signal ? MOST_SIGNAL_PAGES : MOST_PAGES))
        return NULL;
    if (!global->pages)
        global->pages = SP_NEW(run->arena, sp_allocation *, PAGE_SLOTS);
    const sp_allocation page = allocate(run, start, PAGE_BYTES, SP_BYTE_UNFILLED);
    if (!page.size)
        return NULL;
    global->page_count++;
    global->first_page = start < global->first_page ? start : global->first_page;
    global->last_page = start > global->last_page ? start : global->last_page;
    return *page_slot(global, start) = sp_copy(run->arena, &page, 1, sizeof page);
}

/* Random bits would make loops endless and indices wild. So what the kernel counts or indexes with
 * is small, a flag is clear, what it follows is a pointer, and all else is a modest float. */
typedef enum { MODEST, SMALL, ZERO, POINTER } shape;

static shape shape_for(unsigned uses, uint32_t element_bytes)
{
    if (uses & SP_AS_FLOAT)
        return MODEST;
    if (element_bytes == 8 && (uses & SP_CONVERTED || (uses & SP_POINTS && !(uses & SP_AS_NUMBER))))
        return POINTER;
    return !(uses & (SP_DECIDES | SP_INDEXES)) ? MODEST : uses & SP_AS_SIGNAL ? ZERO : SMALL;
}

static inline uint32_t hash_of(uint64_t address)
{
    return sp_scramble((uint32_t)(address / 4) + (uint32_t)(address >> 34) * 0x9e3779b9U + 1);
}

/* The word that holds the address. */
static uint32_t make_up(uint64_t address, shape wanted, uint32_t element_bytes)
{
    const uint32_t bits = hash_of(address);
    if (wanted == MODEST)
        return sp_modest_float(bits);
    if (wanted == POINTER)
        return address & 4 ? (uint32_t)(2 * SP_MADE_UP_AT >> 32) | bits >> 22 : bits << 20;
    if (wanted == ZERO || (element_bytes >= 8 && address & 4))
        return 0;
    return bits & (SMALL_NUMBERS - 1) * (element_bytes == 1   ? 0x01010101U
                                         : element_bytes == 2 ? 0x00010001U
                                                              : 1);
}

/* How much of a range lies in the allocation; or, with none, surely in no allocation. */
static uint32_t piece_of(const sp_allocation *allocation, uint64_t address, uint32_t size)
{
    const uint64_t room =
        allocation ? allocation->size - (address - allocation->address) : 16 - address % 16;
    return room < size ? (uint32_t)room : size;
}

uint32_t sp_read_global(sp_sim_run *run, uint64_t address, uint32_t size, unsigned uses,
                        uint32_t element_bytes, uint8_t *bytes, uint8_t *marks)
{
    const shape wanted = shape_for(uses, element_bytes);
    uint32_t facts = 0;
    for (uint32_t piece; size; address += piece, bytes += piece, marks += piece, size -= piece) {
        const sp_allocation *allocation = find(run, address, SP_READS_MEMORY);
        piece = piece_of(allocation, address, size);
        if (allocation) {
            const uint64_t offset = address - allocation->address;
            memcpy(bytes, allocation->bytes + offset, piece);
            memcpy(marks, allocation->marks + offset, piece);
            for (uint32_t i = 0; i < piece && allocation == &run->global->own[1]; i++)
                facts |= run->global->parameter_facts[offset + i];
            if (!memchr(marks, SP_BYTE_UNFILLED, piece))
                continue;
        }
        for (uint32_t i = 0, word = 0; i < piece; i++) {
            if (!i || (address + i) % 4 == 0)
                word = make_up(address + i, wanted, element_bytes);
            if (allocation && marks[i] != SP_BYTE_UNFILLED)
                continue;
            bytes[i] = (uint8_t)(word >> (address + i) % 4 * 8);
            marks[i] = SP_BYTE_MADE_UP;
        }
    }
    return facts;
}

void sp_write_global(sp_sim_run *run, uint64_t address, uint32_t size, const uint8_t *bytes,
                     const uint8_t *marks, bool signal)
{
    for (uint32_t piece; size; address += piece, bytes += piece, marks += piece, size -= piece) {
        const sp_allocation *allocation = find(run, address, SP_WRITES_MEMORY);
        if (!allocation && (signal || memchr(marks, SP_BYTE_REAL, piece_of(NULL, address, size))))
            allocation = add_page(run, address, signal);
        piece = piece_of(allocation, address, size);
        if (!allocation)
            continue;
        const uint64_t offset = address - allocation->address;
        run->changes += allocation->marks[offset] == SP_BYTE_UNFILLED ||
                        memcmp(allocation->bytes + offset, bytes, piece) != 0;
        memcpy(allocation->bytes + offset, bytes, piece);
        memcpy(allocation->marks + offset, marks, piece);
    }
}

/* Whether the lanes reach only memory that is made up afresh, in whole words or aligned parts. */
static bool is_all_made_up(const sp_sim_run *run, const uint64_t *addresses, uint32_t lanes,
                           uint32_t size)
{
    const struct sp_global_memory *global = run->global;
    const uint64_t first = addresses[sp_first_lane(lanes)];
    uint64_t low = UINT64_MAX, high = 0, bits = size;
    if (run->request->device_memory)
        return false;
    for (int lane = 0; lane < SP_WARP_LANES; lane++) {
        const uint64_t own = addresses[lane], address = lanes & sp_bit_of_lane[lane] ? own : first;
        low = address < low ? address : low;
        high = address > high ? address : high;
        bits |= address;
    }
    return !(bits & (size < 4 ? size - 1 : 3)) && low >= SP_VARIABLES_END &&
           high < SP_SHARED_WINDOW &&
           (high + size <= global->first_page || low >= global->last_page + PAGE_BYTES);
}

/* The bits of a word that an access of this size fills. */
static uint32_t bits_for(uint32_t size)
{
    return size < 4 ? (1U << 8 * size) - 1 : UINT32_MAX;
}

static void try_making_up(const sp_sim_run *run, const uint64_t *restrict addresses, uint32_t lanes,
                          uint32_t size, sp_word *restrict words, bool *done)
{
    *done = is_all_made_up(run, addresses, lanes, size);
    for (uint32_t w = 0; *done && w * 4 < size; w++) {
        for (int lane = 0; lane < SP_WARP_LANES; lane++)
            words[w].lanes[lane] = sp_modest_float(hash_of(addresses[lane] + UINT64_C(4) * w));
        words[w].marks = (sp_marks){.made_up = SP_ALL_LANES};
    }
    if (!*done || size >= 4)
        return;
    for (int lane = 0; lane < SP_WARP_LANES; lane++)
        words->lanes[lane] = words->lanes[lane] >> (uint32_t)addresses[lane] % 4 * 8 &
                             bits_for(size) & sp_mask_if(lanes & sp_bit_of_lane[lane]);
    words->marks.made_up = lanes;
}
SP_BY_WIDTH(try_making_up,
            (const sp_sim_run *run, const uint64_t *restrict addresses, uint32_t lanes,
             uint32_t size, sp_word *restrict words, bool *done),
            (run, addresses, lanes, size, words, done))

static uint32_t word_of_marks(sp_byte_mark mark)
{
    return (uint32_t)mark * 0x01010101U;
}

/* Loads the word at `skipped` past each lane's address, if all of it is filled and lies in the
 * allocation. Gives the lanes from the first for which that is not so. */
static uint32_t load_filled(const sp_allocation *allocation, const uint64_t *addresses,
                            uint64_t skipped, uint32_t lanes, uint32_t bits, sp_word *word)
{
    const sp_allocation from = *allocation;
    const uint32_t real = word_of_marks(SP_BYTE_REAL) & bits;
    const uint32_t made_up = word_of_marks(SP_BYTE_MADE_UP) & bits;
    uint32_t made_up_lanes = 0;
    for (; lanes && from.size >= 4; lanes &= lanes - 1) {
        const int lane = sp_first_lane(lanes);
        const uint64_t offset = addresses[lane] + skipped - from.address;
        uint32_t marks, value;
        if (offset > from.size - 4)
            break;
        memcpy(&marks, from.marks + offset, 4);
        memcpy(&value, from.bytes + offset, 4);
        if ((marks & bits) == made_up)
            made_up_lanes |= lanes & -lanes;
        else if ((marks & bits) != real)
            break;
        word->lanes[lane] = value & bits;
    }
    word->marks.made_up |= made_up_lanes;
    return lanes;
}

/* The same for a page of a kernel alone that nothing has written. */
static uint32_t load_unwritten_page(uint64_t page, const uint64_t *addresses, uint64_t skipped,
                                    uint32_t lanes, uint32_t size, shape wanted,
                                    uint32_t element_bytes, sp_word *word)
{
    for (; lanes; lanes &= lanes - 1) {
        const int lane = sp_first_lane(lanes);
        const uint64_t address = addresses[lane] + skipped;
        if (address / PAGE_BYTES != page || address % 4 + size > 4)
            break;
        word->lanes[lane] =
            make_up(address, wanted, element_bytes) >> address % 4 * 8 & bits_for(size);
        word->marks.made_up |= lanes & -lanes;
    }
    return lanes;
}

void sp_load_global(sp_sim_run *run, const uint64_t addresses[SP_WARP_LANES], uint32_t lanes,
                    uint32_t size, unsigned uses, uint32_t element_bytes, sp_word *words)
{
    const shape wanted = shape_for(uses, element_bytes);
    const bool is_alone = !run->request->device_memory;
    const uint32_t part = size < 4 ? size : 4;
    bool done = wanted == MODEST && is_alone;
    if (done)
        try_making_up_by_width[run->program->vectors](run, addresses, lanes, size, words, &done);
    for (uint32_t skipped = 0; !done && skipped < size; skipped += 4, words++) {
        memset(words->lanes, 0, sizeof words->lanes);
        words->marks = (sp_marks){0};
        for (uint32_t left = lanes; left;) {
            const uint32_t before = left, lane = (uint32_t)sp_first_lane(left);
            const uint64_t address = addresses[lane] + skipped;
            const sp_allocation *allocation = find(run, address, SP_READS_MEMORY);
            if (allocation && allocation != &run->global->own[1])
                left = load_filled(allocation, addresses, skipped, left, bits_for(size), words);
            else if (!allocation && is_alone && address >= SP_VARIABLES_END)
                left = load_unwritten_page(address / PAGE_BYTES, addresses, skipped, left, part,
                                           wanted, element_bytes, words);
            if (left != before)
                continue;
            uint32_t marks = 0;
            words->marks.facts |= sp_read_global(run, address, part, uses, element_bytes,
                                                 (uint8_t *)&words->lanes[lane], (uint8_t *)&marks);
            words->marks.made_up |= marks & word_of_marks(SP_BYTE_MADE_UP) ? 1U << lane : 0;
            left &= left - 1;
        }
    }
}

/* True if that changed anything. */
static bool store_words(const sp_allocation *allocation, uint64_t offset, uint32_t count,
                        const uint32_t *words, const uint32_t *marks)
{
    uint32_t change = allocation->marks[offset] == SP_BYTE_UNFILLED, old;
    for (uint32_t w = 0; w < count; w++, offset += 4) {
        memcpy(&old, allocation->bytes + offset, 4);
        memcpy(allocation->bytes + offset, &words[w], 4);
        memcpy(allocation->marks + offset, &marks[w], 4);
        change |= old ^ words[w];
    }
    return change;
}

void sp_store_global(sp_sim_run *run, const uint64_t addresses[SP_WARP_LANES], uint32_t lanes,
                     uint32_t size, const sp_word *words, bool signal)
{
    const sp_allocation *last = NULL;
    uint32_t made_up[8] = {0}, bytes[8], marks[8], real = 0;
    const uint32_t count = (size + 3) / 4;
    for (uint32_t w = 0; w < count; w++) {
        made_up[w] = words[w].marks.facts & SP_ARGUMENT_FACTS ? lanes : words[w].marks.made_up;
        real |= lanes & ~made_up[w];
    }
    if (!real && !signal && is_all_made_up(run, addresses, lanes, size))
        return;
    SP_EACH_LANE(lane, lanes)
    {
        for (uint32_t w = 0; w < count; w++) {
            bytes[w] = words[w].lanes[lane];
            marks[w] = word_of_marks(made_up[w] >> lane & 1 ? SP_BYTE_MADE_UP : SP_BYTE_REAL);
        }
        if (size % 4 == 0 && !holds(last, addresses[lane], size))
            last = find(run, addresses[lane], SP_WRITES_MEMORY);
        if (size % 4 == 0 && holds(last, addresses[lane], size)) {
            run->changes += store_words(last, addresses[lane] - last->address, count, bytes, marks);
        } else {
            sp_write_global(run, addresses[lane], size, (const uint8_t *)bytes,
                            (const uint8_t *)marks, signal);
            last = NULL;
        }
    }
}

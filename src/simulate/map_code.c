/* Two analyses, each of which may say too much but never too little. One follows the branches and
 * calls, taking every one to go either way. The other follows the arrays' addresses from register
 * to register, whatever the order of the instructions. */
#include "simulate/map_code.h"

#include "base/arith.h"
#include "base/keys.h"

#include <stdlib.h>
#include <string.h>

/* Compilers' code needs a few. After so many, any register may hold the address of any array. */
enum { MOST_PASSES = 64 };

/* The instructions of all functions are numbered through. Each function has one more, its return.
 * Before them come the two nodes that all calls by pointer go through. */
enum { ANY_ENTRY, ANY_RETURN, FIRST_INSTRUCTION };

enum { FORWARDS, BACKWARDS };

typedef struct {
    int *items, count;
} node_list;

typedef struct {
    sp_arena *arena;
    const sp_ptx_module *module;
    const bool *reached;
    int *first; /* for each function, the number of its first instruction */
    int node_count;
    node_list *neighbours[2]; /* of each node, in each direction */
    sp_mapped_instruction *nodes;
    uint64_t *of_variable, **of_register; /* arrays; the second is by function */
    uint64_t in_parameters, in_memory;    /* the arrays whose addresses were stored there */
} mapper;

static bool is(const sp_ptx_instruction *instruction, const char *opcode)
{
    return !strcmp(instruction->form->opcode, opcode);
}

/* One with a count of threads may be for only some of them. */
static bool is_block_barrier(const sp_ptx_instruction *instruction)
{
    const sp_ptx_form *form = instruction->form;
    if ((!is(instruction, "bar") && !is(instruction, "barrier")) || sp_ptx_has(form, "warp") ||
        instruction->guard >= 0)
        return false;
    return instruction->operand_count == (sp_ptx_has(form, "red") ? 3 : 1) &&
           !sp_ptx_has(form, "arrive");
}

static void add_edge(mapper *m, int from, int to)
{
    node_list *after = &m->neighbours[FORWARDS][from], *before = &m->neighbours[BACKWARDS][to];
    *SP_PUSH(m->arena, after->items, after->count) = to;
    *SP_PUSH(m->arena, before->items, before->count) = from;
}

static int return_of(const mapper *m, int function)
{
    return m->first[function] + m->module->functions[function].instruction_count;
}

static bool can_be_called(const mapper *m, int function)
{
    const sp_ptx_function *own = &m->module->functions[function];
    return m->reached[function] && !own->is_kernel && own->defined;
}

/* False if it calls nothing that has a body. */
static bool add_call(mapper *m, int node, const sp_ptx_instruction *call)
{
    int named = -1;
    for (int i = 0; i < call->operand_count; i++)
        named = call->operands[i].kind == SP_PTX_FUNCTION ? call->operands[i].index : named;
    if (named < 0 ? !m->neighbours[FORWARDS][ANY_ENTRY].count : !can_be_called(m, named))
        return false;
    add_edge(m, node, named < 0 ? ANY_ENTRY : m->first[named]);
    add_edge(m, named < 0 ? ANY_RETURN : return_of(m, named), node + 1);
    return true;
}

static void add_jumps(mapper *m, int node, int first, const sp_ptx_operand *operands, int count)
{
    for (const sp_ptx_operand *operand = operands; operand < operands + count; operand++) {
        if (operand->kind == SP_PTX_LABEL)
            add_edge(m, node, first + operand->index);
        else if (operand->kind == SP_PTX_TARGETS)
            add_jumps(m, node, first, operand->items, operand->count);
    }
}

static void add_edges(mapper *m, int function, int kernel)
{
    const sp_ptx_function *own = &m->module->functions[function];
    for (int i = 0; i < own->instruction_count; i++) {
        const sp_ptx_instruction *instruction = &own->instructions[i];
        int node = m->first[function] + i;
        bool goes_on = false;
        if (is(instruction, "bra") || is(instruction, "brx"))
            add_jumps(m, node, m->first[function], instruction->operands,
                      instruction->operand_count);
        else if (is(instruction, "ret"))
            add_edge(m, node, return_of(m, function));
        else if (is(instruction, "exit") || is(instruction, "trap"))
            add_edge(m, node, return_of(m, kernel));
        else
            goes_on = !is(instruction, "call") || !add_call(m, node, instruction);
        if (goes_on || instruction->guard >= 0)
            add_edge(m, node, node + 1);
    }
}

static bool add_to(uint64_t *set, uint64_t more)
{
    bool grows = more & ~*set;
    *set |= more;
    return grows;
}

static uint64_t *barriers_of(const mapper *m, int node, int direction)
{
    return direction == FORWARDS ? &m->nodes[node].after : &m->nodes[node].before;
}

/* A node is visited again only when its set has grown. */
static void spread_barriers(mapper *m, int start, int direction)
{
    int *pending = SP_NEW(m->arena, int, m->node_count), count = 0;
    bool *is_pending = SP_NEW(m->arena, bool, m->node_count);
    *barriers_of(m, start, direction) = 1;
    for (int node = 0; node < m->node_count; node++)
        if (node == start || m->nodes[node].barrier)
            is_pending[pending[count++] = node] = true;
    while (count) {
        const int node = pending[--count], barrier = m->nodes[node].barrier;
        const uint64_t passed = barrier ? UINT64_C(1) << barrier : *barriers_of(m, node, direction);
        const node_list *next = &m->neighbours[direction][node];
        is_pending[node] = false;
        for (int i = 0; i < next->count; i++) {
            const int other = next->items[i];
            if (add_to(barriers_of(m, other, direction), passed) && !is_pending[other])
                is_pending[pending[count++] = other] = true;
        }
    }
}

static bool has_items(const sp_ptx_operand *operand)
{
    return operand->kind == SP_PTX_VECTOR || operand->kind == SP_PTX_PAIR ||
           operand->kind == SP_PTX_LIST || operand->kind == SP_PTX_ADDRESS;
}

static uint64_t arrays_in(const mapper *m, int function, const sp_ptx_operand *operand)
{
    if (operand->kind == SP_PTX_REGISTER)
        return m->of_register[function][operand->index];
    uint64_t arrays = operand->kind == SP_PTX_VARIABLE ? m->of_variable[operand->index] : 0;
    for (int i = 0; has_items(operand) && i < operand->count; i++)
        arrays |= arrays_in(m, function, &operand->items[i]);
    return arrays;
}

static bool pass_to(mapper *m, int function, const sp_ptx_operand *result, uint64_t arrays)
{
    if (result->kind == SP_PTX_REGISTER)
        return m->module->functions[function].registers[result->index].type != SP_PTX_PRED &&
               add_to(&m->of_register[function][result->index], arrays);
    bool grows = false;
    for (int i = 0; has_items(result) && result->kind != SP_PTX_ADDRESS && i < result->count; i++)
        grows |= pass_to(m, function, &result->items[i], arrays);
    return grows;
}

static bool follow_addresses(mapper *m, int function, int index)
{
    const sp_ptx_instruction *instruction = &m->module->functions[function].instructions[index];
    sp_mapped_instruction *node = &m->nodes[m->first[function] + index];
    const sp_ptx_space *spaces = instruction->form->spaces;
    uint64_t values = 0, addresses = 0;
    bool has_address = false,
         has_descriptors = is(instruction, "wgmma") || is(instruction, "tcgen05");
    for (int i = 0; i < instruction->operand_count; i++) {
        const sp_ptx_operand *operand = &instruction->operands[i];
        has_address |= operand->kind == SP_PTX_ADDRESS;
        if (operand->kind == SP_PTX_ADDRESS || has_descriptors)
            addresses |= arrays_in(m, function, operand);
        else if (i > 0)
            values |= arrays_in(m, function, operand);
    }
    node->is_shared = has_address && (spaces[0] == SP_PTX_SHARED || spaces[1] == SP_PTX_SHARED);
    node->arrays = node->is_shared || spaces[0] == SP_PTX_GENERIC ? addresses : 0;
    if (!has_address)
        return instruction->operand_count && pass_to(m, function, instruction->operands, values);
    uint64_t *stored = spaces[0] == SP_PTX_PARAM ? &m->in_parameters : &m->in_memory;
    bool is_argument = spaces[0] == SP_PTX_PARAM && m->module->functions[function].is_kernel &&
                       instruction->operand_count > 1 &&
                       instruction->operands[1].kind == SP_PTX_ADDRESS &&
                       instruction->operands[1].items->kind == SP_PTX_VARIABLE &&
                       m->module->variables[instruction->operands[1].items->index].line <=
                           m->module->functions[function].instructions->line;
    bool grows = add_to(stored, values);
    return (!is_argument && pass_to(m, function, instruction->operands, *stored)) || grows;
}

static void spread_addresses(mapper *m, uint64_t all)
{
    bool grows = true;
    for (int pass = 0; grows; pass++) {
        grows = false;
        for (int f = 0; f < m->module->function_count; f++) {
            const sp_ptx_function *function = &m->module->functions[f];
            for (int i = 0; m->reached[f] && pass == MOST_PASSES && i < function->register_count;
                 i++)
                m->of_register[f][i] = all;
            for (int i = 0; m->reached[f] && i < function->instruction_count; i++)
                grows |= follow_addresses(m, f, i);
        }
    }
}

/* Gives each instruction its line and its place, and each barrier its number. */
static void number_places(mapper *m, sp_code_map *map)
{
    sp_keys places = {.arena = m->arena}, barriers = {.arena = m->arena};
    for (int f = 0; f < m->module->function_count; f++) {
        for (int i = 0; m->reached[f] && i < m->module->functions[f].instruction_count; i++) {
            const sp_ptx_instruction *instruction = &m->module->functions[f].instructions[i];
            sp_mapped_instruction *node = &m->nodes[m->first[f] + i];
            bool has_line = instruction->place >= 0 && m->module->places[instruction->place].line;
            node->line = instruction->line;
            node->place = sp_keys_add(&places, has_line ? (uint64_t)instruction->place
                                                        : ~(uint64_t)node->line);
            int number = is_block_barrier(instruction)
                             ? 1 + sp_keys_add(&barriers, (uint64_t)node->place)
                             : 0;
            map->has_too_many_barriers |= number >= SP_MAX_MAPPED_BARRIERS;
            node->barrier = number % SP_MAX_MAPPED_BARRIERS;
        }
    }
    map->place_count = places.count;
}

static int compare_lines(const void *a, const void *b)
{
    return sp_compare(((const sp_mapped_instruction *)a)->line,
                      ((const sp_mapped_instruction *)b)->line);
}

const sp_code_map *sp_map_code(sp_arena *arena, const sp_ptx_module *module, int kernel,
                               const int *variables, int array_count)
{
    sp_arena *scratch = sp_arena_child(arena);
    mapper m = {scratch,
                module,
                sp_ptx_reached(scratch, module, kernel).functions,
                .first = SP_NEW(scratch, int, module->function_count),
                .node_count = FIRST_INSTRUCTION,
                .of_variable = SP_NEW(scratch, uint64_t, module->variable_count),
                .of_register = SP_NEW(scratch, uint64_t *, module->function_count)};
    uint64_t all = 0;
    for (int i = 0; i < array_count; i++)
        all |= m.of_variable[variables[i]] = UINT64_C(1) << i % 64;
    for (int f = 0; f < module->function_count; f++) {
        if (!m.reached[f])
            continue;
        m.first[f] = m.node_count;
        m.node_count += module->functions[f].instruction_count + 1;
        m.of_register[f] = SP_NEW(scratch, uint64_t, module->functions[f].register_count);
    }
    m.nodes = SP_NEW(scratch, sp_mapped_instruction, m.node_count);
    m.neighbours[FORWARDS] = SP_NEW(scratch, node_list, m.node_count);
    m.neighbours[BACKWARDS] = SP_NEW(scratch, node_list, m.node_count);
    for (int f = 0; f < module->function_count; f++) {
        if (!can_be_called(&m, f))
            continue;
        add_edge(&m, ANY_ENTRY, m.first[f]);
        add_edge(&m, return_of(&m, f), ANY_RETURN);
    }
    for (int f = 0; f < module->function_count; f++) {
        if (m.reached[f])
            add_edges(&m, f, kernel);
    }
    sp_code_map *map = SP_NEW(arena, sp_code_map, 1);
    number_places(&m, map);
    spread_barriers(&m, m.first[kernel], FORWARDS);
    spread_barriers(&m, return_of(&m, kernel), BACKWARDS);
    spread_addresses(&m, all);
    map->before_end = m.nodes[return_of(&m, kernel)].after;
    for (int i = 0; i < m.node_count; i++) {
        if (m.nodes[i].line && m.nodes[i].after)
            *SP_PUSH(arena, map->items, map->count) = m.nodes[i];
    }
    if (map->count)
        qsort(map->items, (size_t)map->count, sizeof *map->items, compare_lines);
    sp_arena_free(scratch);
    return map;
}

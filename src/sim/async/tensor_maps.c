/* tensormap.replace and tensormap.cp_fenceproxy, with which a kernel makes or changes a map. */
#include "sim/async/families.h"
#include "sim/machine/access.h"
#include "sim/machine/events.h"
#include "sim/machine/global.h"
#include "sim/machine/lanes.h"
#include "sim/machine/ranges.h"
#include "sim/tensor_map.h"
#include "sim/tiles/swizzle.h"

typedef struct {
    const char *name;
    uint32_t offset, bytes; /* of one element */
    int count;              /* 0 if it is no array */
    int32_t added;          /* to the instruction's value */
} map_field;

#define SCALAR(member)                                                                             \
    offsetof(sp_encoded_tensor_map, member), sizeof((sp_encoded_tensor_map){0}.member), 0
#define ARRAY(member)                                                                              \
    offsetof(sp_encoded_tensor_map, member), sizeof(sp_encoded_tensor_map){0}.member[0],           \
        SP_COUNT((sp_encoded_tensor_map){0}.member)

static const map_field fields[] = {
    {"global_address", SCALAR(address), 0},
    {"rank", SCALAR(rank), 1},
    {"box_dim", ARRAY(box), 0},
    {"global_dim", ARRAY(last_index), -1},
    {"global_stride", ARRAY(strides), 0},
    {"element_stride", ARRAY(element_strides), 0},
    {"elemtype", SCALAR(type), 0},
    {"interleave_layout", SCALAR(interleave), 0},
    {"swizzle_mode", SCALAR(swizzle), 0},
    {"swizzle_atomicity", SCALAR(atomicity), 1},
    {"fill_mode", SCALAR(fills_nan), 0},
};

typedef struct {
    sp_access_form form;
    int32_t added;
} field_store;

/* To the ISA a replace is one access to the whole map, so two threads cannot each set a field. That
 * is told as a read of it, unless lanes share a map: they act as one. */
static void run_reading_map(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    const sp_access_form *form = op->detail;
    sp_sim_access access;
    SP_EACH_LANE(lane, lanes)
    {
        SP_EACH_LANE(other, lanes & ~(1U << lane))
        {
            if (sp_lane_value(warp, op->sources[0], lane) ==
                sp_lane_value(warp, op->sources[0], other))
                return;
        }
    }
    for (uint32_t at = 0; at < SP_TENSOR_MAP_BYTES; at += form->bytes) {
        sp_begin_access(&access, warp, op, form, lanes, op->sources[0], op->offset + at);
        while (sp_next_part(&access))
            sp_tell_part(&access);
    }
    warp->run->work += 16;
}

static void emit_reading(sp_decoder *d)
{
    sp_access_form form = sp_access_form_of(d, SP_EVENT_LOAD);
    form.bytes = form.alignment = sizeof(uint64_t);
    const int64_t start = sp_add_address(d, sp_operand(d, 0), &form.space);
    sp_name_operation(d, "tensormap.replace");
    sp_sim_op *op = sp_emit(d, run_reading_map, sp_traits_of_access(&form));
    op->offset = start;
    op->detail = SP_DETAIL(d, form);
}

/* The sources are the map's address and the value. Lanes that give one value do not race. */
static void run_replace(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    const field_store *how = op->detail;
    sp_word words[SP_MAX_WORDS];
    sp_sim_access access;
    sp_get(warp, op->sources[1], words);
    for (int lane = 0; lane < SP_WARP_LANES; lane++)
        words->lanes[lane] += (uint32_t)how->added;
    sp_begin_access(&access, warp, op, &how->form, lanes, op->sources[0], op->offset);
    sp_write_all(&access, words);
}

static void emit_store(sp_decoder *d, uint32_t offset, uint32_t bytes, sp_reg value, int32_t added)
{
    field_store how = {sp_access_form_of(d, SP_EVENT_STORE), added};
    how.form.bytes = how.form.alignment = bytes;
    const int64_t start = sp_add_address(d, sp_operand(d, 0), &how.form.space);
    sp_add_source_register(d, value);
    sp_name_operation(d, "tensormap.replace");
    sp_sim_op *op = sp_emit(d, run_replace, sp_traits_of_access(&how.form));
    op->offset = start + offset;
    op->detail = SP_DETAIL(d, how);
}

/* The ISA numbers three types, and one swizzle, otherwise than cuda.h does. */
static sp_reg value_for(sp_decoder *d, const map_field *field, const sp_ptx_operand *operand)
{
    static const uint8_t types[SP_MAP_TYPES] = {0,  1, 2, 3,  4,  5,  6,  7,
                                                10, 8, 9, 11, 12, 13, 14, 15};
    if (field->offset == offsetof(sp_encoded_tensor_map, type))
        return sp_constant(d, types[sp_small_integer(d, operand) % SP_MAP_TYPES], 32);
    if (field->offset == offsetof(sp_encoded_tensor_map, swizzle) &&
        sp_small_integer(d, operand) == 4)
        return sp_constant(d, SP_MAP_SWIZZLE_96, 32);
    return sp_value_of(d, operand, field->bytes == 8 ? 64 : 32);
}

bool sp_decode_map_replace(sp_decoder *d)
{
    const map_field *field = fields;
    while (field < fields + SP_COUNT(fields) && !sp_with(d, field->name))
        field++;
    if (field == fields + SP_COUNT(fields) || !sp_with(d, "tile"))
        return false;
    const int64_t index = field->count ? sp_small_integer(d, sp_operand(d, 1)) : 0;
    emit_reading(d);
    /* The last dimension has no stride. */
    if (index && index >= field->count)
        return true;
    emit_store(d, field->offset + (uint32_t)index * field->bytes, field->bytes,
               value_for(d, field, sp_operand(d, field->count ? 2 : 1)), field->added);
    /* A map that starts as zeros must be given its box. */
    if (field->offset == offsetof(sp_encoded_tensor_map, box))
        emit_store(d, offsetof(sp_encoded_tensor_map, magic), sizeof(uint32_t),
                   sp_constant(d, SP_TENSOR_MAP_MAGIC, 32), 0);
    return true;
}

typedef struct {
    sp_access_form from;
    int64_t to_offset;
} map_copy;

/* The sources are the warp's mask, the map in shared memory, and its place in global memory. */
static void copy_map(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes,
                     const sp_meeting *meeting)
{
    const map_copy *how = op->detail;
    const sp_issuer by = {warp, op, (uint32_t)sp_first_lane(lanes)};
    uint8_t bytes[SP_TENSOR_MAP_BYTES], marks[SP_TENSOR_MAP_BYTES];
    sp_shared_range range;
    sp_event event;
    (void)meeting;
    if (!sp_find_range(&by, &how->from, 1, op->offset, (sp_marks){0}, &range))
        return;
    sp_begin_range_event(&event, &by, SP_EVENT_MATRIX_LOAD, &range);
    event.bytes = SP_CHUNK_BYTES;
    event.lanes = 0;
    /* A lane reads a chunk. Those of a short warp take several turns. */
    for (uint32_t at = 0; at < SP_TENSOR_MAP_BYTES; at += SP_CHUNK_BYTES) {
        const uint32_t lane = (uint32_t)sp_first_lane(lanes & ~event.lanes);
        sp_take_chunk(&by, range.rank, range.offset + at, 0xffff, bytes + at, marks + at);
        event.address[lane] = range.offset + at;
        event.lanes |= 1U << lane;
        if (event.lanes == lanes || at + SP_CHUNK_BYTES == SP_TENSOR_MAP_BYTES) {
            sp_tell(warp, &event);
            event.lanes = 0;
        }
    }
    sp_write_global(warp->run, sp_source_value(&by, 2) + (uint64_t)how->to_offset, sizeof bytes,
                    bytes, marks, true);
}

bool sp_decode_map_copy(sp_decoder *d)
{
    map_copy how = {.from = {.space = SP_PTX_SHARED,
                             .kind = SP_EVENT_MATRIX_LOAD,
                             .bytes = SP_TENSOR_MAP_BYTES,
                             .alignment = SP_CHUNK_BYTES}};
    sp_ptx_space to = SP_PTX_GLOBAL;
    sp_add_source_register(d, sp_constant(d, SP_ALL_LANES, 32));
    const int64_t offset = sp_add_address(d, sp_operand(d, 1), &how.from.space);
    how.to_offset = sp_add_address(d, sp_operand(d, 0), &to);
    sp_name_operation(d, "tensormap.cp_fenceproxy");
    sp_sim_op *op = sp_emit_meeting(d, copy_map, sp_traits_of_access(&how.from));
    op->offset = offset;
    op->variant = SP_SAME_OP;
    op->detail = SP_DETAIL(d, how);
    return true;
}

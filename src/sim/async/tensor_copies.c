/* cp.async.bulk.tensor and cp.reduce.async.bulk.tensor, a row of the box at a time. */
#include "base/arith.h"
#include "sim/async/families.h"
#include "sim/async/transfer.h"
#include "sim/machine/box_sizes.h"
#include "sim/machine/faults.h"
#include "sim/machine/global.h"
#include "sim/tiles/box.h"

#include <string.h>

enum {
    CORNER_SOURCES = SP_OWN_SOURCES,
    SHIFT_SOURCES = CORNER_SOURCES + SP_MAX_TENSOR_RANK,
    END_OF_SOURCES = SHIFT_SOURCES + 3,
    BOX_ALIGNMENT = 128,
    FILLING_NAN = 0x7ff7
};

typedef struct {
    sp_copy_form form;
    sp_box_mode mode;
    int rank;
    bool reduces;
    sp_math_atomic *combine[SP_MAP_TYPES];
} tensor_copy;

typedef struct {
    uint8_t bytes[SP_MAX_BOX_ROW_BYTES], marks[SP_MAX_BOX_ROW_BYTES];
} row_buffer;

/* How much of a map is real: all, only the shape of its box, or not even that. */
typedef enum { MADE_UP_MAP, KNOWN_BOX, KNOWN_TENSOR } knowledge;

static knowledge read_map(sp_sim_run *run, uint64_t address, sp_encoded_tensor_map *map)
{
    const size_t sizes = offsetof(sp_encoded_tensor_map, strides);
    const size_t shape = offsetof(sp_encoded_tensor_map, magic);
    uint8_t marks[sizeof *map];
    const uint32_t facts = sp_read_global(run, address, sizeof *map, 0, 4, (uint8_t *)map, marks);
    if (facts ||
        memchr(marks + shape, SP_BYTE_MADE_UP, offsetof(sp_encoded_tensor_map, padding) - shape))
        return MADE_UP_MAP;
    return memchr(marks, SP_BYTE_MADE_UP, sizeof map->address) ||
                   memchr(marks + sizes, SP_BYTE_MADE_UP, shape - sizes)
               ? KNOWN_BOX
               : KNOWN_TENSOR;
}

static void make_up(row_buffer *row, uint32_t size, uint32_t seed)
{
    seed = sp_scramble(seed);
    for (uint32_t at = 0; at < size; at += 4) {
        const uint32_t word = sp_modest_float((seed + at) * 0x9e3779b9U);
        memcpy(row->bytes + at, &word, sizeof word);
    }
    memset(row->marks, SP_BYTE_MADE_UP, size);
}

/* So that the same box of the same map has the same values. */
static uint32_t seed_of(const sp_issuer *by)
{
    uint32_t seed = (uint32_t)sp_source_value(by, SP_FAR_SIDE);
    for (int i = CORNER_SOURCES; i < END_OF_SOURCES; i++)
        seed = sp_scramble(seed) + (uint32_t)sp_source_value(by, i);
    return sp_scramble(seed);
}

static void round_to_tf32(uint8_t *bytes, uint32_t size)
{
    for (uint32_t at = 0; at + 4 <= size; at += 4) {
        uint32_t word;
        memcpy(&word, bytes + at, sizeof word);
        word = (word & 0x7fffffffU) > 0x7f800000U ? 0x7fffffffU : word + 0xfff + (word >> 13 & 1);
        word &= ~0x1fffU;
        memcpy(bytes + at, &word, sizeof word);
    }
}

static void read_row(sp_sim_run *run, const sp_tensor_box *box, sp_box_row row, row_buffer *buffer)
{
    const uint32_t inside = row.end - row.begin;
    if (inside < box->row_bytes) {
        for (uint32_t at = 0; at < box->row_bytes; at++)
            buffer->bytes[at] = (uint8_t)(box->map.fills_nan ? FILLING_NAN >> at % 2 * 8 : 0);
        memset(buffer->marks, SP_BYTE_REAL, box->row_bytes);
    }
    sp_read_global(run, row.address + row.begin, inside, 0, 4, buffer->bytes + row.begin,
                   buffer->marks + row.begin);
    if (box->map.type == SP_MAP_TF32 || box->map.type == SP_MAP_TF32_FTZ)
        round_to_tf32(buffer->bytes + row.begin, inside);
    /* What the padding holds is not defined. */
    for (size_t chunk = box->shared_bytes / SP_CHUNK_BYTES, used = box->chunk_bytes;
         used < SP_CHUNK_BYTES && chunk--;) {
        memmove(buffer->bytes + chunk * SP_CHUNK_BYTES, buffer->bytes + chunk * used, used);
        memmove(buffer->marks + chunk * SP_CHUNK_BYTES, buffer->marks + chunk * used, used);
        memset(buffer->bytes + chunk * SP_CHUNK_BYTES + used, 0, SP_CHUNK_BYTES - used);
        memset(buffer->marks + chunk * SP_CHUNK_BYTES + used, SP_BYTE_MADE_UP,
               SP_CHUNK_BYTES - used);
    }
}

static void flip_if_due(const sp_bulk_copy *copy, const sp_tensor_box *box, uint32_t offset,
                        row_buffer *row)
{
    if (!box->flips || (copy->place.offset + offset) / SP_LINE_BYTES % 2 == 0)
        return;
    const row_buffer old = *row;
    for (uint32_t at = 0; at < box->shared_bytes; at++) {
        row->bytes[at] = old.bytes[at ^ 8];
        row->marks[at] = old.marks[at ^ 8];
    }
}

static void load(sp_bulk_copy *copy, sp_tensor_box *box, bool is_real)
{
    const uint32_t seed = seed_of(&copy->by);
    row_buffer buffer;
    for (uint32_t r = 0; r < box->rows; r++) {
        if (is_real)
            read_row(copy->by.warp->run, box, sp_next_row(box), &buffer);
        else
            make_up(&buffer, box->shared_bytes, seed + r);
        flip_if_due(copy, box, r * box->pitch, &buffer);
        sp_deliver(copy, r * box->pitch, box->shared_bytes, buffer.bytes, buffer.marks);
    }
}

/* The bytes of a chunk that lie from `begin` to `end` of its row. */
static uint32_t bytes_within(uint32_t chunk, uint32_t begin, uint32_t end)
{
    const int64_t first = sp_max((int64_t)begin - chunk, 0);
    const int64_t last = sp_min((int64_t)end - chunk, SP_CHUNK_BYTES);
    return first < last ? (1U << last) - (1U << first) : 0;
}

/* Where the edge of the tensor is not known, unwritten bytes may well lie past it. */
static void take_row(const sp_bulk_copy *copy, uint32_t offset, uint32_t size, sp_box_row row,
                     bool is_edge_known, row_buffer *buffer)
{
    sp_sim_cluster *cluster = copy->by.warp->cluster;
    const sp_marks doubted = cluster->doubted_writes;
    cluster->doubted_writes.made_up |= !is_edge_known;
    for (uint32_t at = 0; at < size; at += SP_CHUNK_BYTES)
        sp_take_chunk(&copy->by, copy->place.rank,
                      sp_swizzled(copy->swizzle, copy->place.offset + offset + at),
                      bytes_within(at, row.begin, row.end), buffer->bytes + at, buffer->marks + at);
    cluster->doubted_writes = doubted;
}

/* Elements of 6 bits come from a byte each. */
static void pack_six_bits(row_buffer *row, uint32_t size)
{
    for (uint32_t from = 0, to = 0; from < size; from += 4, to += 3) {
        uint32_t bits = 0;
        for (uint32_t i = 0; i < 4; i++)
            bits |= (row->bytes[from + i] & 0x3fU) << 6 * i;
        memcpy(row->bytes + to, &bits, 3);
        memset(row->marks + to,
               memchr(row->marks + from, SP_BYTE_MADE_UP, 4) ? SP_BYTE_MADE_UP : SP_BYTE_REAL, 3);
    }
}

static void store(const sp_bulk_copy *copy, const tensor_copy *how, sp_tensor_box *box,
                  bool is_real)
{
    const uint32_t element_bytes = (uint32_t)sp_tensor_element_bits(box->map.type) / 8;
    const sp_reduction reduction = {how->combine[box->map.type], how->reduces ? element_bytes : 0};
    row_buffer buffer;
    for (uint32_t r = 0; r < box->rows; r++) {
        const sp_box_row row = sp_next_row(box);
        const sp_box_row wanted = {0, row.begin * SP_CHUNK_BYTES / box->chunk_bytes,
                                   row.end * SP_CHUNK_BYTES / box->chunk_bytes};
        take_row(copy, r * box->pitch, box->shared_bytes,
                 is_real ? wanted : (sp_box_row){0, 0, box->shared_bytes}, is_real, &buffer);
        if (box->chunk_bytes < SP_CHUNK_BYTES)
            pack_six_bits(&buffer, box->shared_bytes);
        if (!is_real)
            memset(buffer.marks, SP_BYTE_MADE_UP, box->row_bytes);
        sp_send_out(&copy->by, row.address + row.begin, row.end - row.begin,
                    buffer.bytes + row.begin, buffer.marks + row.begin, reduction);
    }
}

/* NULL, or what the thread did that no GPU copies. */
static const char *measure(const sp_issuer *by, const tensor_copy *how, sp_tensor_box *box)
{
    const bool stores = !how->form.shared.writes;
    for (int i = 0; i < SP_MAX_TENSOR_RANK; i++)
        box->corner[i] = (int32_t)sp_source_value(by, CORNER_SOURCES + i);
    for (int i = 0; i < SP_COUNT(box->shifts); i++)
        box->shifts[i] = (uint16_t)sp_source_value(by, SHIFT_SOURCES + i);
    const char *wrong = box->map.magic == SP_TENSOR_MAP_MAGIC
                            ? sp_measure_box(box)
                            : "that neither cuTensorMapEncode nor tensormap.replace has made";
    if (!wrong && ((how->reduces && sp_tensor_element_bits(box->map.type) < 8) ||
                   (stores && box->map.type == SP_MAP_PADDED_4_BITS)))
        wrong = "whose type the instruction does not take";
    if (wrong)
        return sp_format(by->warp->run->keep, "used a tensor map %s", wrong);
    const sp_marks causes = sp_causes(by->warp, 1U << by->lane,
                                      sp_address_marks(by, CORNER_SOURCES, SP_MAX_TENSOR_RANK));
    return causes.made_up || causes.facts ? NULL : sp_check_corner(box, stores);
}

static void copy_box(sp_bulk_copy *copy, const tensor_copy *how, sp_tensor_box *box, bool is_real)
{
    const sp_issuer *by = &copy->by;
    const char *wrong = measure(by, how, box);
    if (wrong) {
        sp_stop_thread(by->warp, by->op, by->lane, wrong);
        return;
    }
    copy->rows = box->rows;
    copy->row_bytes = box->shared_bytes;
    copy->pitch = box->pitch;
    copy->swizzle = box->swizzle;
    sp_begin_bulk_copy(copy, BOX_ALIGNMENT, (sp_marks){0});
    if (copy->is_placed && how->form.shared.writes)
        load(copy, box, is_real && !box->is_unordered);
    else if (copy->is_placed)
        store(copy, how, box, is_real);
    sp_end_bulk_copy(copy, box->rows * box->row_bytes);
}

static void note_unsized(sp_bulk_copy *copy, uint64_t map, uint32_t boxes)
{
    const sp_issuer *by = &copy->by;
    sp_event unused = {0};
    sp_begin_bulk_copy(copy, BOX_ALIGNMENT, (sp_marks){0});
    SP_EACH_LANE(rank, copy->is_placed ? copy->ranks : 0)
    {
        sp_mbarrier *mbarrier =
            copy->has_mbarrier
                ? sp_attach_signal(&unused, by, &copy->mbarrier, sp_signalled_rank(copy, (int)rank))
                : NULL;
        if (mbarrier || !copy->form->shared.writes)
            sp_note_unsized_copy(by, map, boxes, &copy->place, mbarrier);
    }
}

static void copy_made_up_box(sp_bulk_copy *copy, const tensor_copy *how, uint64_t map)
{
    const sp_issuer *by = &copy->by;
    const uint32_t boxes = how->mode == SP_BOX_FOUR_ROWS ? SP_GATHERED_ROWS : 1, seed = seed_of(by);
    sp_box_size size;
    row_buffer buffer;
    if (!sp_find_box_size(by->warp->run, by->op, map, &size)) {
        note_unsized(copy, map, boxes);
        return;
    }
    const sp_marks marks = {.made_up = size.is_guess ? SP_ALL_LANES : 0};
    copy->rows = 1;
    copy->row_bytes = copy->pitch = boxes * (uint32_t)size.bytes.in_shared;
    sp_begin_bulk_copy(copy, BOX_ALIGNMENT, marks);
    for (uint32_t at = 0; copy->is_placed && at < copy->row_bytes; at += SP_MAX_BOX_ROW_BYTES) {
        const uint32_t piece = (uint32_t)sp_min(copy->row_bytes - at, SP_MAX_BOX_ROW_BYTES);
        if (how->form.shared.writes) {
            make_up(&buffer, piece, seed + at);
            sp_deliver(copy, at, piece, buffer.bytes, buffer.marks);
        } else {
            take_row(copy, at, piece, (sp_box_row){0, 0, piece}, false, &buffer);
        }
    }
    sp_end_bulk_copy(copy, boxes * (uint32_t)size.bytes.counted);
}

static void run_copy(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    const tensor_copy *how = op->detail;
    SP_EACH_LANE(lane, lanes)
    {
        sp_bulk_copy copy = {.by = {warp, op, lane}, .form = &how->form};
        sp_tensor_box box = {.mode = how->mode, .rank = how->rank};
        const uint64_t map =
            sp_source_value(&copy.by, SP_FAR_SIDE) + (uint64_t)how->form.offsets[SP_FAR_SIDE];
        const sp_marks marks = sp_join_marks(
            sp_address_marks(&copy.by, SP_FAR_SIDE, 1),
            sp_address_marks(&copy.by, CORNER_SOURCES, END_OF_SOURCES - CORNER_SOURCES));
        if (map >= SP_SHARED_WINDOW) {
            sp_stop_thread(warp, op, lane,
                           "used a tensor map in local or shared memory (a parameter needs "
                           "__grid_constant__)");
            return;
        }
        const knowledge known = read_map(warp->run, map, &box.map);
        if (known == MADE_UP_MAP)
            copy_made_up_box(&copy, how, map);
        else
            copy_box(&copy, how, &box,
                     known == KNOWN_TENSOR && !sp_causes(warp, 1U << lane, marks).made_up);
    }
}

static void find_reductions(const sp_decoder *d, tensor_copy *how)
{
    static const sp_ptx_type types[SP_MAP_TYPES] = {SP_PTX_U8,  SP_PTX_U16,  SP_PTX_U32, SP_PTX_S32,
                                                    SP_PTX_U64, SP_PTX_S64,  SP_PTX_F16, SP_PTX_F32,
                                                    SP_PTX_F64, SP_PTX_BF16, SP_PTX_F32};
    sp_ptx_form form = *d->form;
    const sp_ptx_instruction typed = {.form = &form};
    for (int i = 0; i < SP_MAP_TYPES; i++) {
        form.types[0] = types[i];
        how->combine[i] = sp_math_find_atomic(&typed);
    }
}

static sp_box_mode mode_of(const sp_decoder *d)
{
    return sp_with(d, "tile::gather4") || sp_with(d, "tile::scatter4") ? SP_BOX_FOUR_ROWS
           : sp_with(d, "im2col") || sp_with(d, "im2col_no_offs")      ? SP_BOX_IM2COL
           : sp_with(d, "im2col::w")                                   ? SP_BOX_IM2COL_W
           : sp_with(d, "im2col::w::128")                              ? SP_BOX_IM2COL_W128
                                                                       : SP_BOX_TILE;
}

/* The operand, if there is one, must have `count` parts. The sources then go on to `end`. */
static void add_vector(sp_decoder *d, const sp_ptx_operand *operand, int count, int end)
{
    if (operand && sp_add_sources(d, operand, 32) != count)
        sp_refuse_operands(d);
    while (d->source_count < end)
        sp_add_source_register(d, SP_NO_REG);
}

bool sp_decode_tensor_copy(sp_decoder *d)
{
    static const char *const ranks[SP_MAX_TENSOR_RANK] = {"1d", "2d", "3d", "4d", "5d"};
    tensor_copy how = {.mode = mode_of(d), .reduces = sp_with(d, "reduce")};
    for (int i = 0; i < SP_MAX_TENSOR_RANK; i++)
        how.rank = sp_with(d, ranks[i]) ? i + 1 : how.rank;
    if (!sp_with_only(d, "reduce async bulk tensor 1d 2d 3d 4d 5d global shared shared::cta "
                         "shared::cluster tile tile::gather4 tile::scatter4 im2col im2col_no_offs "
                         "im2col::w im2col::w::128 mbarrier::complete_tx::bytes bulk_group "
                         "multicast::cluster multicast::cluster::16b cta_group::1 cta_group::2 "
                         "L2::cache_hint and or xor add inc dec min max") ||
        how.rank < (how.mode >= SP_BOX_IM2COL ? 3 : 1) || d->form->spaces[0] == d->form->spaces[1])
        return false;
    if (how.reduces)
        find_reductions(d, &how);
    how.form = sp_add_copy_sources(d, 2);
    const bool has_shifts = how.form.shared.writes && how.mode >= SP_BOX_IM2COL;
    const sp_ptx_operand *map = sp_operand(d, how.form.shared.writes);
    if (map->kind != SP_PTX_ADDRESS || map->count != 2) {
        sp_refuse_operands(d);
        return true;
    }
    add_vector(d, how.form.multicasts ? sp_operand(d, 3 + has_shifts) : NULL, 1, CORNER_SOURCES);
    add_vector(d, &map->items[1], how.mode == SP_BOX_FOUR_ROWS ? 1 + SP_GATHERED_ROWS : how.rank,
               SHIFT_SOURCES);
    add_vector(d, has_shifts ? sp_operand(d, 3) : NULL,
               how.mode == SP_BOX_IM2COL ? how.rank - 2 : 2, END_OF_SOURCES);
    d->program->has_tensor_copies = true;
    sp_emit_bulk_copy(d, run_copy, &how.form, SP_DETAIL(d, how));
    return true;
}

/* Blackwell's ldmatrix and stmatrix for elements of 8 bits or fewer. As in fragments.c, each
 * address is that of a row of 16 bytes, and the sources are the warp's mask, the address and what
 * is stored. */
#include "sim/instructions/families.h"
#include "sim/machine/access.h"
#include "sim/machine/aligned.h"
#include "sim/machine/lanes.h"
#include "sim/machine/registers.h"

enum { ROW_WORDS = 4, MOST_REGISTERS = 4 };

typedef enum { M8N16, M16N16, M16N8 } byte_shape;

typedef struct {
    sp_access_form form;
    byte_shape shape;
    uint32_t bits; /* of an element in memory; in a register it has a byte */
    uint32_t registers;
} byte_matrices;

/* A bit of one lane's words. */
typedef struct {
    uint32_t lane, bit;
} position;

/* Where in the rows a byte of a thread's register lies. */
static position in_rows(const byte_matrices *m, uint32_t thread, uint32_t reg, uint32_t byte)
{
    const uint32_t group = thread / 4, member = thread % 4;
    if (m->shape == M8N16)
        return (position){8 * reg + group, (4 * member + byte) * m->bits};
    if (m->shape == M16N16)
        return (position){reg / 2 * 16 + 4 * member + byte, (group + reg % 2 * 8) * m->bits};
    return (position){8 * reg + 2 * member + byte % 2, (group + byte / 2 * 8) * m->bits};
}

/* Two bits at a time, since an element of 6 bits may lie in two words. */
static void move_element(sp_word *to, position at, const sp_word *from, position source,
                         uint32_t bits)
{
    for (uint32_t i = 0; i < bits; i += 2) {
        sp_word *out = &to[(at.bit + i) / 32];
        const sp_word *in = &from[(source.bit + i) / 32];
        const uint32_t down = (source.bit + i) % 32, up = (at.bit + i) % 32, own = 1U << at.lane;
        out->lanes[at.lane] |= (in->lanes[source.lane] >> down & 3) << up;
        out->marks.made_up |= in->marks.made_up >> source.lane & 1 ? own : 0;
        out->marks.facts |= in->marks.facts;
        if (!(in->marks.unwritten >> source.lane & 1) ||
            !(in->unwritten.bits[source.lane] >> down & 3))
            continue;
        out->unwritten.bits[at.lane] =
            (out->marks.unwritten & own ? out->unwritten.bits[at.lane] : 0) | 3U << up;
        out->unwritten.readings[at.lane] = in->unwritten.readings[source.lane];
        out->marks.unwritten |= own;
    }
}

static void rearrange(const byte_matrices *m, sp_word *rows, sp_word *registers)
{
    for (uint32_t w = 0; w < ROW_WORDS; w++)
        sp_fill_word(m->form.writes ? &rows[w] : &registers[w], 0, (sp_marks){.facts = SP_VARIES});
    for (uint32_t reg = 0; reg < m->registers; reg++)
        for (uint32_t i = 0; i < 4 * SP_WARP_LANES; i++) {
            const position row = in_rows(m, i / 4, reg, i % 4), own = {i / 4, 32 * reg + i % 4 * 8};
            if (m->form.writes)
                move_element(rows, row, registers, own, m->bits);
            else
                move_element(registers, own, rows, row, m->bits);
        }
}

static void move(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes, const sp_meeting *meeting)
{
    const byte_matrices *m = op->detail;
    sp_word rows[SP_MAX_WORDS], registers[MOST_REGISTERS];
    sp_sim_access access;
    (void)meeting;
    if (!sp_begin_rows(&access, warp, op, &m->form, lanes, 8 * m->registers))
        return;
    if (m->form.writes) {
        sp_pack_words(warp, op->sources + 2, (int)m->registers, 32, registers);
        rearrange(m, rows, registers);
        sp_write_all(&access, rows);
    } else {
        sp_read_all(&access, rows);
        rearrange(m, rows, registers);
        sp_unpack_words(warp, op->results, (int)m->registers, 32, false, lanes, registers);
    }
    warp->run->work += 64 * (int64_t)m->registers;
}

bool sp_decode_byte_matrices(sp_decoder *d)
{
    const bool stores = d->form->opcode[0] == 's';
    byte_matrices m = {
        .form = sp_access_form_of(d, stores ? SP_EVENT_MATRIX_STORE : SP_EVENT_MATRIX_LOAD),
        .shape = stores                 ? M16N8
                 : sp_with(d, "m16n16") ? M16N16
                                        : M8N16,
        .bits = sp_with(d, "b4x16_p64")   ? 4
                : sp_with(d, "b6x16_p32") ? 6
                                          : 8};
    m.registers = (sp_with(d, "x4") ? 4U : sp_with(d, "x2") ? 2U : 1U) << (m.shape == M16N16);
    if (!sp_with(d, stores              ? "m16n8"
                    : m.shape == M16N16 ? "m16n16"
                                        : "m8n16") ||
        !(sp_with(d, "b8") || sp_with(d, "b8x16")) || m.registers > MOST_REGISTERS)
        return false;
    m.form.bytes = m.form.alignment = 4 * ROW_WORDS;
    sp_add_source_register(d, sp_constant(d, SP_ALL_LANES, 32));
    const int64_t offset = sp_add_address(d, sp_operand(d, !stores), &m.form.space);
    if ((stores ? sp_add_sources(d, sp_operand(d, 1), 32) : sp_add_results(d, sp_operand(d, 0))) !=
        (int)m.registers)
        sp_refuse_operands(d);
    sp_sim_op *op = sp_emit_meeting(d, move, sp_traits_of_access(&m.form));
    op->offset = offset;
    op->variant = SP_SAME_OP;
    op->detail = SP_DETAIL(d, m);
    return true;
}

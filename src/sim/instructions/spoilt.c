#include "sim/instructions/spoilt.h"

#include <string.h>

void sp_clear_spoilt(sp_spoilt_matrix *matrix)
{
    memset(matrix->rows, 0, sizeof matrix->rows);
}

void sp_spoil_elements(sp_spoilt_matrix *matrix, uint32_t row, uint32_t columns, sp_reading reading)
{
    reading.through_tensor_core = true;
    SP_EACH_LANE(column, columns & ~matrix->rows[row])
    {
        matrix->readings[row][column] = reading;
    }
    matrix->rows[row] |= columns;
}

void sp_mark_if_spoilt(const sp_spoilt_matrix *matrix, sp_element element, sp_word *word,
                       uint32_t lane, uint32_t bits)
{
    if (!(matrix->rows[element.row] >> element.column & 1))
        return;
    word->unwritten.bits[lane] =
        bits | (word->marks.unwritten >> lane & 1 ? word->unwritten.bits[lane] : 0);
    word->unwritten.readings[lane] = matrix->readings[element.row][element.column];
    word->marks.unwritten |= 1U << lane;
}

void sp_take_spoilt(sp_spoilt_matrix *matrix, sp_accumulator form, uint32_t reg,
                    const sp_word *word)
{
    const uint32_t count = form.is_packed ? 2 : 1;
    SP_EACH_LANE(lane, word->marks.unwritten)
    {
        for (uint32_t i = 0; i < count; i++) {
            const sp_element element = sp_element_in_fragment(lane, reg * count + i, form.rows);
            if (word->unwritten.bits[lane] & sp_bits_of_element(i, 32 / count))
                sp_spoil_elements(matrix, element.row, 1U << element.column,
                                  word->unwritten.readings[lane]);
        }
    }
}

void sp_give_spoilt(const sp_spoilt_matrix *matrix, sp_accumulator form, uint32_t reg,
                    sp_word *word)
{
    const uint32_t count = form.is_packed ? 2 : 1;
    for (uint32_t lane = 0; lane < SP_WARP_LANES; lane++)
        for (uint32_t i = 0; i < count; i++)
            sp_mark_if_spoilt(matrix, sp_element_in_fragment(lane, reg * count + i, form.rows),
                              word, lane, sp_bits_of_element(i, 32 / count));
}

#include "recording/mark.h"

int sp_mark_byte(sp_mark mark, int step)
{
    static const int preamble[SP_MARK_PREAMBLE] = {0, 15, 5, 10};
    if (step < SP_MARK_PREAMBLE)
        return preamble[step];
    uint64_t digits = (uint64_t)mark.offsets << 32 | mark.layout;
    return (int)(digits >> 4 * (step - SP_MARK_PREAMBLE) & 15);
}

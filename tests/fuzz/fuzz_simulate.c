/* Nearly any change of single bytes is a syntax error. So most changes are of words and lines. */
#include "simulate.h"

#include <ctype.h>

typedef struct {
    size_t start, length;
} span;

static bool is_in_word(uint8_t c)
{
    return isalnum(c) || c == '_' || c == '%' || c == ':';
}

static bool is_in_line(uint8_t c)
{
    return c != '\n';
}

static unsigned next_random(unsigned *seed)
{
    *seed = *seed * 1664525U + 1013904223U;
    return *seed >> 8;
}

static span pick(const uint8_t *bytes, size_t size, bool (*belongs)(uint8_t), unsigned *seed)
{
    size_t start = next_random(seed) % size, end = start;
    while (start && belongs(bytes[start - 1]))
        start--;
    while (end < size && belongs(bytes[end]))
        end++;
    return (span){start, end - start};
}

static size_t replace(uint8_t *bytes, size_t size, size_t room, span old, const void *text,
                      size_t length)
{
    uint8_t copy[256];
    if (length > sizeof copy || size - old.length + length > room)
        return size;
    memcpy(copy, text, length);
    memmove(bytes + old.start + length, bytes + old.start + old.length,
            size - old.start - old.length);
    memcpy(bytes + old.start, copy, length);
    return size - old.length + length;
}

/* With its newline, if it has one. */
static span pick_line(const uint8_t *bytes, size_t size, unsigned *seed)
{
    span line = pick(bytes, size, is_in_line, seed);
    line.length += line.start + line.length < size;
    return line;
}

/* A number or a register becomes any other, and a modifier another of the input's. */
static size_t change_word(uint8_t *bytes, size_t size, size_t room, unsigned *seed)
{
    static const char *const values[] = {"0",  "1",  "3",    "16",    "32",         "255", "512",
                                         "-1", "%t", "%n",   "%own",  "%m",         "%r1", "%d1",
                                         "%p", "%q", "4080", "65535", "0x7ffffff0", "_",   "%h0"};
    const span word = pick(bytes, size, is_in_word, seed);
    const bool is_modifier = word.start && bytes[word.start - 1] == '.';
    if (!is_modifier && next_random(seed) % 2) {
        const char *value = values[next_random(seed) % SP_COUNT(values)];
        return replace(bytes, size, room, word, value, strlen(value));
    }
    span other = word;
    for (int tries = 0;
         tries < 20 && (other.start == word.start ||
                        is_modifier != (other.start && bytes[other.start - 1] == '.'));
         tries++)
        other = pick(bytes, size, is_in_word, seed);
    return replace(bytes, size, room, word, bytes + other.start, other.length);
}

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *bytes, size_t size, const uint8_t *other,
                                 size_t other_size, uint8_t *out, size_t room, unsigned seed);

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed)
{
    const unsigned choice = next_random(&seed) % 8;
    if (!size || choice < 2)
        return LLVMFuzzerMutate(bytes, size, room);
    if (choice > 3)
        return change_word(bytes, size, room, &seed);
    const span line = pick_line(bytes, size, &seed), other = pick_line(bytes, size, &seed);
    return choice == 2 ? replace(bytes, size, room, line, "", 0)
                       : replace(bytes, size, room, (span){line.start, 0}, bytes + other.start,
                                 other.length);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *bytes, size_t size, const uint8_t *other,
                                 size_t other_size, uint8_t *out, size_t room, unsigned seed)
{
    if (!size || !other_size || size > room)
        return 0;
    memcpy(out, bytes, size);
    const span line = pick_line(other, other_size, &seed);
    return replace(out, size, room, (span){pick_line(out, size, &seed).start, 0},
                   other + line.start, line.length);
}

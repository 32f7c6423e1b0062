/* Reads phrases and numbers from a log as people paste it.
 *
 * A terminal or a mail program may have broken a line anywhere, even inside a number, and a build
 * tool may have put colour codes in it and a time or a job number before it. The cursor steps over
 * all of those. */
#ifndef SP_KERNEL_LOG_CURSOR_H
#define SP_KERNEL_LOG_CURSOR_H

#include "base/text.h"

typedef struct {
    const char *at; /* in a NUL-terminated text */
    /* What stands before the tool's name on this line. A later line that starts alike, digits
     * aside, has it too. */
    const char *prefix;
    size_t prefix_length;
} sp_log_cursor;

/* Steps over blanks, colour codes and line breaks. */
void sp_log_skip_blanks(sp_log_cursor *cursor);
/* Blanks do not count, in the phrase or in the log. This and the next move the cursor only if they
 * find what they are asked for. */
bool sp_log_accept(sp_log_cursor *cursor, const char *phrase);
/* Decimal, or hexadecimal after 0x. A value past SP_MAX_BYTES is given as one more than that. */
bool sp_log_number(sp_log_cursor *cursor, int64_t *value);
/* A symbol or an architecture's name, and the `end` after it. NULL if there is none, and the
 * cursor then stays past what it read, so that no text is read twice. */
const char *sp_log_word(sp_log_cursor *cursor, sp_arena *arena, const char *end);

#endif

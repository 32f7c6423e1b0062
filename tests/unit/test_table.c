/* Tables and paragraphs keep within the width, and lose no character. */
#include "check.h"

#include "report/text/table.h"

#include <string.h>

static void expect(const sp_text *text, const char *wanted)
{
    CHECK(strcmp(sp_text_string(text), wanted) == 0, "got:\n%s", sp_text_string(text));
}

static void test_alignment(sp_arena *arena)
{
    static const sp_column columns[] = {
        {"name", SP_COLUMN_LEFT}, {"unused", SP_COLUMN_LEFT}, {"bytes", SP_COLUMN_RIGHT}};
    sp_table table = {.arena = arena, .columns = columns, .column_count = SP_COUNT(columns)};
    const char *names[] = {"計算", "a\033"};
    for (int i = 0; i < SP_COUNT(names); i++) {
        sp_table_cell(&table, SP_TONE_BOLD, "%s", names[i]);
        sp_table_blank(&table);
        sp_table_number(&table, SP_TONE_PLAIN, i ? 123456 : 8);
    }
    sp_text out = {.arena = arena};
    sp_table_write(&out, &(sp_style){.width = 40}, &table, 1);
    expect(&out, " name     bytes\n"
                 " 計算         8\n"
                 " a\\x1b  123,456\n");
}

static void test_paragraph(sp_arena *arena)
{
    sp_text out = {.arena = arena};
    sp_paragraph(&out, &(sp_style){.width = 40, .color = true}, SP_TONE_WARN, "note: ", "%s",
                 "these words fill the line exactly, and these hang");
    expect(&out, "\033[33mnote: \033[0mthese words fill the line exactly,\n      and these hang\n");
}

static void test_clip(sp_arena *arena)
{
    const sp_style style = {.unicode = true};
    CHECK(strcmp(sp_clip(arena, &style, "計算機", 6), "計算機") == 0, "an exact fit");
    CHECK(strcmp(sp_clip(arena, &style, "計算機", 4), "計…") == 0, "half a character");
}

static int64_t count_of(const char *text, char wanted)
{
    int64_t count = 0;
    for (; *text; text++)
        count += *text == wanted;
    return count;
}

/* Only the first column may be repeated, so it has a letter of its own. */
static void test_random_table(sp_arena *arena, uint64_t *seed)
{
    sp_column columns[8];
    int count = (int)random_in(seed, 1, SP_COUNT(columns));
    for (int c = 0; c < count; c++)
        columns[c] = (sp_column){"heading", (sp_column_kind)random_in(seed, 0, 2)};
    sp_table table = {.arena = arena, .columns = columns, .column_count = count};
    int64_t letters = 0;
    for (int i = 0; i < 3 * count; i++) {
        sp_text cell = {.arena = arena};
        for (int64_t words = random_in(seed, 0, 3); words > 0; words--) {
            sp_text_repeat(&cell, i % count ? "x" : "y", random_in(seed, 1, words == 3 ? 70 : 9));
            sp_text_put(&cell, words > 1 ? "計 " : "");
        }
        letters += count_of(sp_text_string(&cell), 'x');
        sp_table_cell(&table, SP_TONE_PLAIN, "%s", sp_text_string(&cell));
    }
    sp_style style = {.width = (int)random_in(seed, 40, 120)};
    sp_text out = {.arena = arena};
    sp_table_write(&out, &style, &table, 2);
    CHECK_EQUAL(count_of(sp_text_string(&out), 'x'), letters);
    for (const char *line = sp_text_string(&out); *line; line += strcspn(line, "\n") + 1) {
        size_t length = strcspn(line, "\n");
        CHECK(sp_columns(sp_substring(arena, line, length)) <= style.width, "%s", out.data);
        CHECK(length == 0 || line[length - 1] != ' ', "%s", out.data);
    }
}

static void run(sp_arena *arena)
{
    test_alignment(arena);
    test_paragraph(arena);
    test_clip(arena);
    uint64_t seed = 1;
    for (int i = 0; i < 2000; i++)
        test_random_table(arena, &seed);
}

CHECK_MAIN(run)

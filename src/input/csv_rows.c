#include "input/csv_rows.h"

#include <string.h>

static sp_loc here(const sp_csv_rows *rows)
{
    return (sp_loc){rows->source, rows->at};
}

static bool is_space(const sp_csv_rows *rows, char c)
{
    return (c == ' ' || c == '\t') && c != rows->separator;
}

static bool ends_cell(const sp_csv_rows *rows, char c)
{
    return c == rows->separator || c == '\n' || c == '\r' || c == '\0';
}

static void skip_spaces(sp_csv_rows *rows)
{
    while (is_space(rows, rows->source->text[rows->at]))
        rows->at++;
}

static const char *read_plain(sp_csv_rows *rows)
{
    const char *text = rows->source->text;
    size_t start = rows->at, end = start;
    for (; !ends_cell(rows, text[rows->at]); rows->at++)
        end = is_space(rows, text[rows->at]) ? end : rows->at + 1;
    return end == start ? "" : sp_substring(rows->arena, text + start, end - start);
}

/* NULL after an error. */
static const char *read_quoted(sp_csv_rows *rows)
{
    const char *first = rows->source->text + rows->at + 1, *quote = strchr(first, '"');
    while (quote && quote[1] == '"')
        quote = strchr(quote + 2, '"');
    if (!quote) {
        sp_report(rows->findings, SP_ERROR, here(rows), "this quote is never closed");
        return NULL;
    }
    rows->at = (size_t)(quote + 1 - rows->source->text);
    skip_spaces(rows);
    if (!ends_cell(rows, rows->source->text[rows->at])) {
        sp_report(rows->findings, SP_ERROR, here(rows),
                  "text after a closing quote; inside quotes, write a quote twice");
        return NULL;
    }
    if (quote == first)
        return "";
    char *cell = SP_NEW(rows->arena, char, quote - first + 1), *next = cell;
    for (const char *c = first; c < quote; c += 1 + (*c == '"'))
        *next++ = *c;
    return cell;
}

static bool read_row(sp_csv_rows *rows)
{
    const char *text = rows->source->text;
    for (int column = 0;; column++) {
        skip_spaces(rows);
        sp_csv_cell cell = {.loc = here(rows)};
        cell.text = text[rows->at] == '"' ? read_quoted(rows) : read_plain(rows);
        if (!cell.text)
            return false;
        if (column < SP_CSV_MAX_CELLS)
            rows->cells[column] = cell;
        else if (*cell.text)
            return sp_error(rows->findings, cell.loc, "more than %d columns", SP_CSV_MAX_CELLS);
        if (*cell.text)
            rows->count = column + 1;
        if (!text[rows->at] || text[rows->at++] != rows->separator)
            return true;
    }
}

bool sp_csv_check_row(const sp_csv_rows *rows)
{
    sp_csv_cell first = rows->cells[0];
    if (!strncmp(first.text, "```", 3) || !strncmp(first.text, "~~~", 3))
        return sp_error(rows->findings, first.loc,
                        "this is a Markdown code fence; the file must hold only the CSV inside it");
    return (first.text[0] != '#' && strncmp(first.text, "//", 2) != 0) ||
           sp_error(rows->findings, first.loc, "CSV has no comments; remove this line");
}

bool sp_csv_first_row(sp_csv_rows *rows)
{
    if (!sp_csv_next_row(rows))
        return false;
    bool is_hint = rows->count == 1 && !sp_compare_any_case(rows->cells[0].text, "sep=");
    return (!is_hint || sp_csv_next_row(rows)) && sp_csv_check_row(rows);
}

bool sp_csv_next_row(sp_csv_rows *rows)
{
    const char *text = rows->source->text;
    if (!rows->separator) {
        const char *first = strpbrk(text + strspn(text, " \t\r\n"), ",;\t");
        rows->separator = *(first ? first : ",");
    }
    for (rows->count = 0; !rows->count;)
        if (!text[rows->at] || !read_row(rows))
            return false;
    return true;
}

/* Digits, perhaps with signs, marks and a unit, but with no word. */
static bool looks_like_number(const char *text)
{
    enum { LONGEST_UNIT = 3 };
    int letters = 0;
    for (const char *c = text; *c; c++)
        letters += (*c >= 'a' && *c <= 'z') || (*c >= 'A' && *c <= 'Z');
    text += strspn(text, " +-.");
    return *text >= '0' && *text <= '9' && letters <= LONGEST_UNIT;
}

const sp_csv_tally *sp_csv_tally_columns(const sp_csv_rows *rows,
                                         bool (*is_word)(const void *data, const char *text),
                                         const void *data)
{
    sp_csv_tally *tallies = SP_NEW(rows->arena, sp_csv_tally, SP_CSV_MAX_CELLS);
    sp_csv_rows ahead = *rows;
    ahead.arena = sp_arena_child(rows->arena);
    sp_findings muted = {.arena = ahead.arena, .muted = true};
    ahead.findings = &muted;
    for (; sp_csv_next_row(&ahead); sp_arena_reset(ahead.arena)) {
        for (int c = 0; c < ahead.count; c++) {
            const char *text = ahead.cells[c].text;
            if (looks_like_number(text) || (*text && is_word && is_word(data, text)))
                tallies[c].values++;
            else
                tallies[c].others += *text != 0;
        }
    }
    sp_arena_free(ahead.arena);
    return tallies;
}

bool sp_csv_pass_over_remarks(const sp_csv_rows *rows, sp_csv_cell heading, sp_csv_tally tally,
                              bool near_miss)
{
    if (looks_like_number(heading.text) || tally.values > tally.others ||
        (near_miss && (tally.values || !tally.others)))
        return false;
    sp_report(rows->findings, SP_NOTE, heading.loc, "the column '%.40s' is passed over as remarks",
              heading.text);
    return true;
}

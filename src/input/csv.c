#include "input/csv.h"

#include "base/arith.h"
#include "base/names.h"
#include "base/skyline.h"
#include "input/csv_rows.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

const char *const SP_CSV_NAMES[SP_CSV_COLUMNS] = {"id", "lower", "upper", "size", "alignment"};

#define COLUMNS_HELP "the columns are id, lower, upper, size and optionally alignment"

typedef struct {
    sp_csv_rows rows;
    sp_findings *findings;
    sp_csv *csv;
    int places[SP_CSV_COLUMNS]; /* the cell that each column is in, or -1 */
    bool named[SP_CSV_MAX_CELLS];
    sp_names ids;
    bool has_total;
    const sp_csv_tally *tallies; /* NULL until a column needs them */
} reader;

static sp_csv_column column_named(const char *name)
{
    sp_csv_column column = SP_CSV_ID;
    while (column < SP_CSV_COLUMNS && sp_compare_any_case(name, SP_CSV_NAMES[column]) != 0)
        column++;
    return column;
}

/* A column that is none of ours. False after an error. */
static bool pass_over_column(reader *self, int place)
{
    sp_csv_cell cell = self->rows.cells[place];
    sp_guess guess = {.wrong = cell.text};
    for (int column = 0; column < SP_CSV_COLUMNS; column++)
        sp_guess_offer(&guess, SP_CSV_NAMES[column]);
    if (!self->tallies)
        self->tallies = sp_csv_tally_columns(&self->rows, NULL, NULL);
    /* These are MiniMalloc's, and would constrain the packing. */
    bool constrains =
        !sp_compare_any_case(cell.text, "gaps") || !sp_compare_any_case(cell.text, "offset");
    return (!constrains && sp_csv_pass_over_remarks(&self->rows, cell, self->tallies[place],
                                                    guess.best != NULL)) ||
           sp_error(self->findings, cell.loc,
                    "cannot honour the column '%.40s': " COLUMNS_HELP "%s", cell.text,
                    sp_guess_hint(self->rows.arena, &guess));
}

static bool read_header(reader *self)
{
    sp_csv_rows *rows = &self->rows;
    bool known = false;
    for (int c = 0; c < rows->count; c++)
        known |= column_named(rows->cells[c].text) != SP_CSV_COLUMNS;
    if (!known)
        return sp_error(self->findings, rows->cells[0].loc,
                        "the first row must be a header: " COLUMNS_HELP);

    memset(self->places, -1, sizeof self->places);
    for (int c = 0; c < rows->count; c++) {
        sp_csv_cell cell = rows->cells[c];
        sp_csv_column column = column_named(cell.text);
        if (!*cell.text)
            continue;
        self->named[c] = true;
        if (column == SP_CSV_COLUMNS && !pass_over_column(self, c))
            return false;
        if (column == SP_CSV_COLUMNS)
            continue;
        if (self->places[column] >= 0)
            return sp_error(self->findings, cell.loc, "the column '%s' appears twice", cell.text);
        self->places[column] = c;
        self->csv->columns[self->csv->column_count++] = column;
    }
    for (int column = 0; column < SP_CSV_ALIGNMENT; column++)
        if (self->places[column] < 0)
            return sp_error(self->findings, rows->cells[0].loc,
                            "the column '%s' is missing: " COLUMNS_HELP, SP_CSV_NAMES[column]);
    return true;
}

/* A cell that the row or the file lacks is empty. */
static sp_csv_cell cell_of(const reader *self, sp_csv_column column)
{
    int place = self->places[column];
    if (place >= 0 && place < self->rows.count)
        return self->rows.cells[place];
    return (sp_csv_cell){"", self->rows.cells[self->rows.count - 1].loc};
}

/* Whether what follows a number's digits is a fraction of 0. Three zeros may be thousands. */
static bool is_zero_fraction(const char *rest)
{
    size_t zeros = *rest == '.' || *rest == ',' ? strspn(rest + 1, "0") : 0;
    return zeros && zeros != 3 && !rest[1 + zeros];
}

static bool read_number(reader *self, sp_csv_column column, int64_t *value)
{
    sp_csv_cell cell = cell_of(self, column);
    const char *name = SP_CSV_NAMES[column];
    *value = 1;
    if (!*cell.text)
        return column == SP_CSV_ALIGNMENT ||
               sp_error(self->findings, cell.loc, "%s is missing", name);

    char *rest = NULL;
    errno = 0;
    *value = strtoll(cell.text, &rest, 10);
    bool overflowed = errno == ERANGE;
    if (rest == cell.text || (*rest && !is_zero_fraction(rest)))
        return sp_error(self->findings, cell.loc,
                        "%s must be a whole number in plain digits, without separators, an "
                        "exponent or a unit, not '%.40s'",
                        name, cell.text);
    if (column == SP_CSV_LOWER || column == SP_CSV_UPPER)
        return !overflowed ||
               sp_error(self->findings, cell.loc, "%s does not fit in 64 bits", name);
    int least = column == SP_CSV_ALIGNMENT;
    return (*value >= least && *value <= SP_MAX_BYTES) ||
           sp_error(self->findings, cell.loc, "%s must be from %d to %s, not %.40s", name, least,
                    sp_commas(SP_MAX_BYTES).text, cell.text);
}

static bool read_id(reader *self, const char **id)
{
    sp_csv_cell cell = cell_of(self, SP_CSV_ID);
    *id = cell.text;
    if (!*cell.text)
        return sp_error(self->findings, cell.loc, "id is missing");
    if (strlen(cell.text) > SP_CSV_MAX_ID_BYTES)
        return sp_error(self->findings, cell.loc, "an id may have at most %s bytes",
                        sp_commas(SP_CSV_MAX_ID_BYTES).text);
    return sp_names_add(&self->ids, cell.text, 0) < 0 ||
           sp_error(self->findings, cell.loc, "duplicate id '%s'", cell.text);
}

static bool read_buffer(reader *self, sp_csv_buffer *buffer)
{
    if (self->rows.count < SP_CSV_ALIGNMENT && !sp_csv_check_row(&self->rows))
        return false;
    for (int c = 0; c < self->rows.count; c++)
        if (!self->named[c] && *self->rows.cells[c].text)
            return sp_error(self->findings, self->rows.cells[c].loc,
                            "this cell has no column in the header; a value that holds the "
                            "separator needs quotes");
    if (!read_id(self, &buffer->id))
        return false;
    for (sp_csv_column column = SP_CSV_LOWER; column < SP_CSV_COLUMNS; column++)
        if (!read_number(self, column, &buffer->numbers[column]))
            return false;
    return buffer->numbers[SP_CSV_LOWER] < buffer->numbers[SP_CSV_UPPER] ||
           sp_error(self->findings, cell_of(self, SP_CSV_UPPER).loc,
                    "upper must be greater than lower: it is the first time at which the buffer is "
                    "no longer live");
}

static bool is_label_of_total(const char *id)
{
    static const char *const labels[] = {"total", "totals", "total:", "grand total", "sum", "sum:"};
    for (int i = 0; i < SP_COUNT(labels); i++)
        if (!sp_compare_any_case(id, labels[i]))
            return true;
    return false;
}

/* Whether a number is the sum of a column in the first `count` buffers. */
static bool is_sum(const reader *self, sp_csv_column column, int count, int64_t number)
{
    int64_t sum = 0;
    for (int i = 0; i < count; i++)
        if (!sp_add(sum, self->csv->buffers[i].numbers[column], &sum))
            return false;
    return sum == number;
}

/* A spreadsheet's sum of the sizes above it, which has no times and so cannot be a buffer. */
static bool is_bare_total(const reader *self, int count)
{
    const char *id = cell_of(self, SP_CSV_ID).text, *size = cell_of(self, SP_CSV_SIZE).text;
    char *rest = NULL;
    int64_t bytes = strtoll(size, &rest, 10);
    return (!*id || is_label_of_total(id)) && !*cell_of(self, SP_CSV_LOWER).text &&
           !*cell_of(self, SP_CSV_UPPER).text && count && (!*rest || is_zero_fraction(rest)) &&
           is_sum(self, SP_CSV_SIZE, count, bytes);
}

/* Drops a last row that sums every column. One that sums only the sizes could be a buffer too,
 * and either guess could be wrong, so that is an error. */
static bool drop_total(reader *self, int *count, sp_loc last_row)
{
    int others = *count - 1;
    if (others < 2)
        return true;
    const sp_csv_buffer *last = &self->csv->buffers[others];
    if (!is_label_of_total(last->id) ||
        !is_sum(self, SP_CSV_SIZE, others, last->numbers[SP_CSV_SIZE]))
        return true;
    if (!is_sum(self, SP_CSV_LOWER, others, last->numbers[SP_CSV_LOWER]) ||
        !is_sum(self, SP_CSV_UPPER, others, last->numbers[SP_CSV_UPPER]))
        return sp_error(self->findings, last_row,
                        "this row looks like the total of the others; remove it, or if it is a "
                        "buffer give it another id");
    sp_report(self->findings, SP_NOTE, last_row,
              "this row is passed over as the total of the others");
    *count = others;
    return true;
}

/* Makes a set of the buffers that are live from each time in the file to the next. */
static void pose_problem(sp_arena *arena, sp_csv *csv)
{
    int count = csv->problem.item_count;
    sp_keyed *times = SP_NEW(arena, sp_keyed, 2 * count);
    sp_item *items = SP_NEW(arena, sp_item, count);
    sp_run *runs = SP_NEW(arena, sp_run, count);
    for (int i = 0; i < count; i++) {
        const int64_t *numbers = csv->buffers[i].numbers;
        times[i] = (sp_keyed){numbers[SP_CSV_LOWER], i};
        times[count + i] = (sp_keyed){numbers[SP_CSV_UPPER], count + i};
        items[i] = (sp_item){numbers[SP_CSV_SIZE], numbers[SP_CSV_ALIGNMENT], -1, {&runs[i], 1}, 0};
    }
    sp_sort_keyed(times, 2 * count);
    for (int t = 0; t < 2 * count; t++) {
        int index = times[t].index;
        csv->problem.set_count += t && times[t].key != times[t - 1].key;
        *(index < count ? &runs[index].begin : &runs[index - count].end) = csv->problem.set_count;
    }
    csv->problem.items = items;
}

const sp_csv *sp_read_csv(sp_arena *arena, sp_findings *findings, const sp_source *source)
{
    sp_csv *csv = SP_NEW(arena, sp_csv, 1);
    reader self = {.rows = {.arena = arena, .findings = findings, .source = source},
                   .findings = findings,
                   .csv = csv,
                   .ids = {.arena = arena}};
    int64_t errors = findings->errors;
    if (!sp_csv_first_row(&self.rows)) {
        if (findings->errors == errors)
            sp_report(findings, SP_ERROR, (sp_loc){source, 0},
                      "the file is empty; it needs a header: " COLUMNS_HELP);
        return NULL;
    }
    if (!read_header(&self))
        return NULL;

    int count = 0;
    sp_loc row = SP_NOWHERE;
    while (findings->errors - errors < SP_MAX_REPORTED && sp_csv_next_row(&self.rows)) {
        row = self.rows.cells[0].loc;
        if (count == SP_CSV_MAX_BUFFERS) {
            sp_report(findings, SP_ERROR, row, "more than %s buffers",
                      sp_commas(SP_CSV_MAX_BUFFERS).text);
            break;
        }
        if (!self.has_total && is_bare_total(&self, count))
            self.has_total = true;
        else
            read_buffer(&self, SP_PUSH(arena, csv->buffers, count));
    }
    if (findings->errors != errors || !drop_total(&self, &count, row))
        return NULL;
    csv->problem.item_count = count;
    pose_problem(arena, csv);
    return csv;
}

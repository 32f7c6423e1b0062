/* --candidates: a JSON list of objects, or a table with a header. Both fill the same columns, one
 * for each param or type that the file names. */
#include "input/candidates.h"

#include "base/arith.h"
#include "input/csv_rows.h"
#include "input/json.h"

#include <string.h>

typedef struct {
    sp_arena *arena;
    sp_findings *findings;
    const sp_layout *layout;
    sp_candidates *list;
    sp_names columns;            /* to their index */
    sp_names *types;             /* for each column, to the index among its `type_names` */
    const sp_csv_tally *tallies; /* NULL until a table's column needs them */
} reader;

enum { REMARKS = -2 }; /* in place of a column's index */

static bool has_room(const reader *r, sp_loc loc, int64_t rows, int64_t columns)
{
    return rows * sp_max(columns, 1) <= SP_MAX_LISTED_VALUES ||
           sp_error(r->findings, loc,
                    "the candidates times their params and types are past the limit of %s",
                    sp_commas(SP_MAX_LISTED_VALUES).text);
}

static bool add_row(reader *r, sp_loc loc)
{
    sp_candidates *list = r->list;
    if (!has_room(r, loc, ++list->count, list->axis_count))
        return false;
    for (sp_axis *axis = list->axes; axis != list->axes + list->axis_count; axis++)
        *SP_PUSH(r->arena, axis->values, axis->count) = SP_NOT_GIVEN;
    return true;
}

/* The index of a name's column, which is added if it is new. -1 after an error. */
static int column_of(reader *r, const char *name, sp_loc loc)
{
    sp_candidates *list = r->list;
    int column = sp_names_find(&r->columns, name);
    if (column >= 0)
        return column;
    sp_axis axis;
    if (!sp_start_axis(r->findings, r->layout, sp_format(r->arena, "%s", name), loc, &axis) ||
        !has_room(r, loc, list->count, list->axis_count + 1))
        return -1;
    axis.optional = true;
    while (axis.count < list->count)
        *SP_PUSH(r->arena, axis.values, axis.count) = SP_NOT_GIVEN;
    column = list->axis_count++;
    list->axes[column] = axis;
    r->types[column] = (sp_names){.arena = r->arena};
    sp_names_add(&r->columns, axis.name, column);
    return column;
}

static bool read_type(reader *r, int column, const char *name, sp_loc loc, int64_t *value)
{
    sp_strings *names = &r->list->axes[column].type_names;
    int id;
    if ((*value = sp_names_find(&r->types[column], name)) >= 0)
        return true;
    if (!sp_type_find(r->findings, &r->layout->scope.types, name, loc, &id))
        return false;
    *value = names->count;
    name = sp_format(r->arena, "%s", name);
    sp_names_add(&r->types[column], name, names->count);
    *SP_PUSH(r->arena, names->items, names->count) = name;
    return true;
}

static bool read_truth(const char *text, int64_t *value)
{
    *value = !sp_compare_any_case(text, "true");
    return *value || !sp_compare_any_case(text, "false");
}

static bool read_json_number(const sp_json *json, const cJSON *node, int64_t *value)
{
    *value = cJSON_IsTrue(node);
    if (cJSON_IsBool(node) || (cJSON_IsString(node) && read_truth(node->valuestring, value)))
        return true;
    return sp_json_read_int(json, node, "a param", value) &&
           (*value != SP_NOT_GIVEN || sp_json_mismatch(json, node, "a param", "above -2^63"));
}

static bool read_member(reader *r, const sp_json *json, const cJSON *member)
{
    sp_loc key = sp_json_key_loc(json, member);
    int column = column_of(r, member->string, key);
    if (column < 0)
        return false;
    sp_axis *axis = &r->list->axes[column];
    int64_t *value = &axis->values[axis->count - 1];
    if (*value != SP_NOT_GIVEN)
        return sp_error(r->findings, key, "duplicate key '%s' in a candidate", axis->name);
    if (cJSON_IsNull(member))
        return true;
    if (axis->param >= 0)
        return read_json_number(json, member, value);
    return cJSON_IsString(member)
               ? read_type(r, column, member->valuestring, sp_json_loc(json, member), value)
               : sp_json_mismatch(json, member, "a type", "a name such as \"half\"");
}

static bool read_json(reader *r, sp_arena *scratch, const sp_source *source)
{
    const sp_json json = {r->arena, r->findings, source};
    const cJSON *root = sp_json_parse(&json, scratch);
    if (!root)
        return false;
    if (!cJSON_IsArray(root))
        return sp_json_mismatch(&json, root, "the candidates",
                                "a list such as [{\"BM\": 64}, {\"BM\": 128}]");
    for (const cJSON *row = root->child; row; row = row->next) {
        if (!cJSON_IsObject(row))
            return sp_json_mismatch(&json, row, "a candidate", "an object such as {\"BM\": 64}");
        if (!add_row(r, sp_json_key_loc(&json, row)))
            return false;
        for (const cJSON *member = row->child; member; member = member->next) {
            if (!read_member(r, &json, member))
                return false;
        }
    }
    return true;
}

static size_t digits_at(const char *text)
{
    return strspn(text, "0123456789");
}

/* The length of what parts thousands at the start of a text, or 0. */
static size_t thousands_mark(const char *text, char separator)
{
    const char *const marks[] = {separator == ';' ? "." : ",", " ", u8"\u00a0", u8"\u202f"};
    for (int i = 0; i < SP_COUNT(marks); i++) {
        if (!strncmp(text, marks[i], strlen(marks[i])))
            return strlen(marks[i]);
    }
    return 0;
}

/* A whole number as a spreadsheet shows it: 1024, 1,024, 1 024 or 1024.00. Where semicolons part
 * the cells, it is 1.024 or 1024,00. Only a file of commas is sure enough of its marks for "1,000",
 * which elsewhere could as well be 1. */
static bool read_shown_number(const char *text, char separator, int64_t *value)
{
    enum { GROUP = 3 };
    int sign = *text == '-' ? -1 : 1;
    text += *text == '-' || *text == '+';
    size_t digits = digits_at(text);
    bool could_be_one = !strcmp(text + digits, ".000") || !strcmp(text + digits, ",000");
    bool has_groups = digits <= GROUP && *text != '0' && (separator == ',' || !could_be_one);
    if (!digits)
        return false;
    for (*value = 0; digits;) {
        for (; digits; digits--) {
            if (!sp_mul(*value, 10, value) || !sp_add(*value, *text++ - '0', value))
                return false;
        }
        size_t mark = has_groups && *text ? thousands_mark(text, separator) : 0;
        if (mark && digits_at(text + mark) == GROUP) {
            text += mark;
            digits = GROUP;
        }
    }
    *value *= sign;
    size_t zeros = *text == '.' || *text == ',' ? strspn(text + 1, "0") : 0;
    return !*text || (zeros && zeros != GROUP && !text[1 + zeros]);
}

static bool read_cell(reader *r, int column, sp_csv_cell cell, char separator)
{
    sp_axis *axis = &r->list->axes[column];
    int64_t *value = &axis->values[axis->count - 1];
    if (axis->param < 0)
        return read_type(r, column, cell.text, cell.loc, value);
    return read_shown_number(cell.text, separator, value) || read_truth(cell.text, value) ||
           sp_error(r->findings, cell.loc,
                    "%s must be true, false or a whole number in plain digits, without an exponent "
                    "or a unit, not '%.40s'",
                    axis->name, cell.text);
}

/* The layout's spelling of a heading, if just one of its names differs from that only in case. */
static const char *respelled(const sp_layout *layout, const char *heading)
{
    const char *found = heading;
    int matches = 0;
    for (int i = 0; i < layout->param_count + layout->type_count; i++) {
        const char *name = i < layout->param_count ? layout->params[i].name
                                                   : layout->types[i - layout->param_count].name;
        if (!sp_compare_any_case(name, heading)) {
            found = name;
            matches++;
        }
    }
    return matches == 1 ? found : heading;
}

/* Drops the spaces that a spreadsheet's number formats put inside the quotes, as in " 1,024 ".
 * False if that leaves the row blank. */
static bool trim_cells(sp_csv_rows *rows)
{
    bool has_text = false;
    for (sp_csv_cell *cell = rows->cells; cell < rows->cells + rows->count; cell++) {
        cell->text += strspn(cell->text, " ");
        size_t length = strlen(cell->text);
        while (length && cell->text[length - 1] == ' ')
            length--;
        if (cell->text[length])
            cell->text = sp_substring(rows->arena, cell->text, length);
        has_text |= length > 0;
    }
    return has_text;
}

static bool is_truth_or_type(const void *data, const char *text)
{
    const reader *r = data;
    sp_arena *scratch = sp_arena_child(r->arena);
    sp_findings muted = {.arena = scratch, .muted = true};
    int64_t truth;
    int type;
    bool is_value = read_truth(text, &truth) ||
                    sp_type_find(&muted, &r->layout->scope.types, text, SP_NOWHERE, &type);
    sp_arena_free(scratch);
    return is_value;
}

/* Whether a heading names no param or type, and has only remarks under it. */
static bool is_of_remarks(reader *r, const sp_csv_rows *rows, sp_csv_cell heading, int place)
{
    const sp_scope *scope = &r->layout->scope;
    if (sp_names_find(&scope->params, heading.text) >= 0 ||
        sp_names_find(&scope->types, heading.text) >= 0)
        return false;
    sp_guess guess = {.wrong = heading.text};
    sp_guess_offer_all(&guess, &scope->params);
    sp_guess_offer_all(&guess, &scope->types);
    if (!r->tallies)
        r->tallies = sp_csv_tally_columns(rows, is_truth_or_type, r);
    return sp_csv_pass_over_remarks(rows, heading, r->tallies[place], guess.best != NULL);
}

/* `columns` gets the column of each cell that has a name, or REMARKS. */
static bool read_header(reader *r, sp_csv_rows *rows, int *columns)
{
    if (!trim_cells(rows))
        return sp_error(r->findings, rows->cells[0].loc, "the header names no param or type");
    for (int c = 0; c < rows->count; c++) {
        sp_csv_cell cell = rows->cells[c];
        if (!*cell.text)
            continue;
        cell.text = respelled(r->layout, cell.text);
        if (is_of_remarks(r, rows, cell, c)) {
            columns[c] = REMARKS;
            continue;
        }
        if (sp_names_find(&r->columns, cell.text) >= 0)
            return sp_error(r->findings, cell.loc, "the column '%s' appears twice", cell.text);
        if ((columns[c] = column_of(r, cell.text, cell.loc)) < 0) {
            sp_report(r->findings, SP_NOTE, SP_NOWHERE,
                      "the first row of a table of candidates must be a header that names only "
                      "params and types");
            return false;
        }
    }
    return r->list->axis_count ||
           sp_error(r->findings, rows->cells[0].loc, "the header names no param or type");
}

static bool read_csv(reader *r, sp_arena *scratch, const sp_source *source)
{
    int64_t errors = r->findings->errors;
    sp_csv_rows rows = {.arena = scratch, .findings = r->findings, .source = source};
    int columns[SP_CSV_MAX_CELLS];
    memset(columns, -1, sizeof columns);
    if (sp_csv_first_row(&rows) && !read_header(r, &rows, columns))
        return false;
    while (r->findings->errors == errors && sp_csv_next_row(&rows)) {
        if (!trim_cells(&rows))
            continue;
        if (!add_row(r, rows.cells[0].loc))
            return false;
        /* A first column with no name holds row numbers, as pandas and R write them. */
        for (int c = columns[0] < 0; c < rows.count; c++) {
            sp_csv_cell cell = rows.cells[c];
            if (columns[c] == REMARKS)
                continue;
            if (*cell.text && columns[c] < 0)
                return sp_error(r->findings, cell.loc, "the header has no name for this column");
            if (*cell.text && !read_cell(r, columns[c], cell, rows.separator))
                return false;
        }
    }
    return r->findings->errors == errors;
}

bool sp_read_candidates(sp_arena *arena, sp_findings *findings, const sp_layout *layout,
                        const sp_source *source, sp_candidates *candidates)
{
    int names = layout->param_count + layout->type_count;
    *candidates = (sp_candidates){.axes = SP_NEW(arena, sp_axis, names), .is_list = true};
    reader r = {arena,      findings,         layout,
                candidates, {.arena = arena}, SP_NEW(arena, sp_names, names),
                NULL};
    char first = source->text[strspn(source->text, " \t\r\n")];
    sp_arena *scratch = sp_arena_child(arena);
    bool ok = (first == '[' || first == '{' ? read_json : read_csv)(&r, scratch, source);
    sp_arena_free(scratch);
    return ok && (candidates->count ||
                  sp_error(findings, (sp_loc){source, 0}, "the file lists no candidate"));
}

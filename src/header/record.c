/* The comment that ends a header, written and read. After a first line with its form's version,
 * each line is a key and up to three words, with %XX for any byte that a comment or the splitting
 * could trip on. A reader skips keys that it does not know. In a template's record, each `instance`
 * line starts the lines of another plan. The last line has a checksum of all the text before it, in
 * which a CRLF counts as a line feed. */
#include "header/record.h"

#include "base/arith.h"
#include "header/digest.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { RECORD_VERSION = 1, MAX_WORDS = 4 };
#define MAX_END (INT64_C(1) << 58) /* above any arena, and within what sp_launch takes */

static const char opening[] = "\n/* smemplan-record ", closing[] = "\n * checksum ";
static const char *const fact_keys[SP_FACT_COUNT] = {
    "name", "params", "launch", "rules", "inputs", "plan", "accesses", "fresh", "barriers"};
static const char *const size_keys[SP_SPACE_COUNT] = {"bytes", "columns"};
static const char *const buffer_keys[SP_SPACE_COUNT] = {"buffer", "tensor"};

static uint64_t checksum(const char *text, size_t length)
{
    sp_digest d = sp_digest_start(NULL);
    for (size_t i = 0; i < length; i++)
        if (text[i] != '\r' || text[i + 1] != '\n')
            sp_digest_byte(&d, (unsigned char)text[i]);
    return d.value;
}

static void add_word(sp_text *out, const char *word)
{
    sp_text_put(out, " ");
    for (; *word; word++) {
        bool plain = sp_word_length((char[]){*word, 0}) || strchr("=.+-()/:", *word);
        sp_text_printf(out, plain ? "%c" : "%%%02X", (unsigned char)*word);
    }
}

static void start_line(sp_text *out, const char *key, const char *word)
{
    sp_text_printf(out, "\n * %-8s", key);
    add_word(out, word);
}

static void write_digest(sp_text *out, const char *key, uint64_t digest)
{
    sp_text_printf(out, "\n * %-8s %016" PRIx64, key, digest);
}

static void write_options(sp_text *out, const sp_header_options *options)
{
    for (int i = 0; i < options->target_count; i++) {
        start_line(out, "target", options->targets[i].name);
        sp_text_printf(out, " %d", options->targets[i].arch);
        if (options->targets[i].device)
            add_word(out, options->targets[i].device);
    }
    for (int i = 0; i < options->plan.defines.count; i++)
        start_line(out, "define", options->plan.defines.items[i]);
    if (options->prefix)
        start_line(out, "prefix", options->prefix);
    if (options->plan.no_overlap)
        start_line(out, "overlap", "no");
    if (options->traced)
        start_line(out, "traced", "yes");
    sp_text_printf(out, "\n * effort   %" PRId64, options->plan.effort);
}

static void write_plan(sp_text *out, const sp_plan_record *plan)
{
    if (plan->needs_opt_in >= 0)
        sp_text_printf(out, "\n * opt-in   %" PRId64, plan->needs_opt_in);
    for (int i = 0; i < SP_FACT_COUNT; i++)
        write_digest(out, fact_keys[i], plan->facts[i]);
    for (int space = 0; space < SP_SPACE_COUNT; space++) {
        const sp_space_record *own = &plan->spaces[space];
        if (space == SP_SHARED || own->buffer_count > 0)
            sp_text_printf(out, "\n * %-8s %" PRId64, size_keys[space], own->bytes);
        for (int i = 0; i < own->buffer_count; i++) {
            write_digest(out, buffer_keys[space], own->buffers[i].digest);
            sp_text_printf(out, " %s %" PRId64, own->buffers[i].name, own->buffers[i].offset);
        }
    }
}

void sp_write_header_record(sp_text *out, size_t start, const sp_header_record *record,
                            const sp_header_options *options)
{
    sp_text_printf(out, "%s%d (read by smemplan check --header)", opening, RECORD_VERSION);
    write_options(out, options);
    write_digest(out, "limits", record->limits);
    if (record->general_form) {
        write_digest(out, "template", record->general_form);
        write_digest(out, "defaults", record->plans->arguments);
    }
    for (int i = 0; i < record->plan_count; i++) {
        if (i > 0)
            write_digest(out, "instance", record->plans[i].arguments);
        write_plan(out, &record->plans[i]);
    }
    uint64_t sum = checksum(out->data + start, out->length - start);
    sp_text_printf(out, "%s%016" PRIx64 " */\n", closing, sum);
}

static const char *find_last(const char *text, size_t length, const char *wanted)
{
    size_t size = strlen(wanted);
    for (size_t end = length; end >= size; end--)
        if (text[end - size] == wanted[0] && memcmp(text + end - size, wanted, size) == 0)
            return text + end - size;
    return NULL;
}

static const char *decode(char *word)
{
    char *to = word;
    for (const char *at = word; *at; at++) {
        if (at[0] == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
            *to++ = (char)strtol((char[]){at[1], at[2], 0}, NULL, 16);
            at += 2;
        } else {
            *to++ = *at;
        }
    }
    *to = 0;
    return word;
}

/* Anyone can compute the checksum, so even an intact record's numbers are kept within bounds. */
static int64_t number(const char *word, int64_t largest)
{
    return sp_max(0, sp_min(strtoll(word, NULL, 10), largest));
}

static uint64_t digest_of(const char *word)
{
    return strtoull(word, NULL, 16);
}

static void read_option(sp_arena *arena, const char *const words[MAX_WORDS],
                        sp_header_options *options)
{
    const char *key = words[0], *value = words[1];
    if (strcmp(key, "target") == 0 && options->target_count < SP_MAX_TARGETS)
        *SP_PUSH(arena, options->targets, options->target_count) = (sp_header_target){
            value, (int)number(words[2], INT16_MAX), *words[3] ? words[3] : NULL};
    else if (strcmp(key, "define") == 0)
        *SP_PUSH(arena, options->plan.defines.items, options->plan.defines.count) = value;
    else if (strcmp(key, "prefix") == 0)
        options->prefix = value;
    else if (strcmp(key, "overlap") == 0)
        options->plan.no_overlap = true;
    else if (strcmp(key, "traced") == 0)
        options->traced = true;
    else if (strcmp(key, "effort") == 0)
        options->plan.effort = number(value, INT32_MAX);
}

static void read_fact(sp_arena *arena, const char *const words[MAX_WORDS], sp_header_record *record)
{
    const char *key = words[0], *value = words[1];
    sp_plan_record *plan = &record->plans[record->plan_count - 1];
    for (int space = 0; space < SP_SPACE_COUNT; space++) {
        sp_space_record *own = &plan->spaces[space];
        if (strcmp(key, buffer_keys[space]) == 0)
            *SP_PUSH(arena, own->buffers, own->buffer_count) =
                (sp_buffer_record){words[2], number(words[3], MAX_END), digest_of(value)};
        else if (strcmp(key, size_keys[space]) == 0)
            own->bytes = number(value, MAX_END);
    }
    for (int i = 0; i < SP_FACT_COUNT; i++) {
        if (strcmp(key, fact_keys[i]) == 0) {
            plan->facts[i] = digest_of(value);
            if (i >= SP_FACT_ACCESSES && record->age == SP_CODE_OF_0_1)
                record->age = SP_CODE_OF_0_2;
        }
    }
    if (strcmp(key, "limits") == 0) {
        record->limits = digest_of(value);
        record->age = SP_CODE_OF_0_3;
    }
    if (strcmp(key, "opt-in") == 0)
        plan->needs_opt_in = number(value, 1);
    else if (strcmp(key, "template") == 0)
        record->general_form = digest_of(value);
    else if (strcmp(key, "defaults") == 0)
        plan->arguments = digest_of(value);
    else if (strcmp(key, "instance") == 0 && record->plan_count <= SP_MAX_INSTANCES)
        *SP_PUSH(arena, record->plans, record->plan_count) =
            (sp_plan_record){.arguments = digest_of(value), .needs_opt_in = -1};
}

static const sp_header_record *read_lines(sp_arena *arena, char *text, sp_header_options *options)
{
    sp_header_record *record = SP_NEW(arena, sp_header_record, 1);
    SP_PUSH(arena, record->plans, record->plan_count)->needs_opt_in = -1;
    *options = (sp_header_options){.plan = {.effort = SP_DEFAULT_EFFORT, .all_instances = true}};
    for (char *line = text, *end; line; line = end) {
        if ((end = strchr(line, '\n')))
            *end++ = 0;
        const char *words[MAX_WORDS] = {"", "", "", ""};
        char *rest, *word = strtok_r(line, " *\r", &rest);
        for (int i = 0; word && i < MAX_WORDS; i++, word = strtok_r(NULL, " \r", &rest))
            words[i] = decode(word);
        read_option(arena, words, options);
        read_fact(arena, words, record);
    }
    record->has_prefix = options->prefix;
    return record;
}

static bool checksum_holds(sp_arena *arena, const sp_source *source, const char *last_line)
{
    const char *wanted = sp_format(arena, "%s%016" PRIx64 " */", closing,
                                   checksum(source->text, (size_t)(last_line - source->text)));
    size_t length = strlen(wanted);
    return strncmp(last_line, wanted, length) == 0 &&
           last_line[length + strspn(last_line + length, "\r\n")] == 0;
}

sp_header_state sp_read_header(sp_arena *arena, const sp_source *source,
                               const sp_header_record **record, sp_header_options *options)
{
    const char *first = find_last(source->text, source->length, opening);
    const char *last = find_last(source->text, source->length, closing);
    if (!first)
        return SP_HEADER_FOREIGN;
    if (!last || last < first || !checksum_holds(arena, source, last))
        return SP_HEADER_EDITED;
    if (number(first + strlen(opening), INT32_MAX) != RECORD_VERSION)
        return SP_HEADER_UNKNOWN;
    *record = read_lines(arena, sp_substring(arena, first, (size_t)(last - first)), options);
    return SP_HEADER_INTACT;
}

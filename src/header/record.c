/* The comment that ends a header, written and read. After a first line with its form's version,
 * each line is a key and up to three words, with %XX for any byte that a comment or the splitting
 * could trip on. A reader skips keys that it does not know. The last line has a checksum of all the
 * text before it, in which a CRLF counts as a line feed. */
#include "header/record.h"

#include "base/arith.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { RECORD_VERSION = 1, MAX_WORDS = 4 };
#define MAX_END (INT64_C(1) << 58) /* above any arena, and within what sp_launch takes */

static const char opening[] = "\n/* smemplan-record ", closing[] = "\n * checksum ";
static const char *const fact_keys[SP_FACT_COUNT] = {"name",  "params", "launch",
                                                     "rules", "inputs", "plan"};

static bool is_plain(char c, const char *also)
{
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
           strchr(also, c);
}

static void add_word(sp_text *out, const char *word)
{
    const char *at = word;
    while (*at && is_plain(*at, "_=.+-/"))
        at++;
    const char *quote = *at ? "'" : "";
    sp_text_printf(out, " %s", quote);
    for (at = word; *at; at++)
        sp_text_printf(out, *at == '\'' ? "'\\%c'" : "%c", *at);
    sp_text_put(out, quote);
}

static void add_flag(sp_text *out, const char *flag, const char *value)
{
    add_word(out, flag);
    add_word(out, value);
}

const char *sp_header_command(sp_arena *arena, const char *layout, const sp_header_options *options,
                              const char *output)
{
    sp_text out = {.arena = arena};
    sp_text_put(&out, "smemplan header");
    add_word(&out, layout);
    for (int i = 0; i < options->target_count; i++) {
        const sp_header_target *target = &options->targets[i];
        sp_findings muted = {.arena = arena, .muted = true};
        sp_target known;
        bool built_in = sp_target_find(arena, &muted, SP_NOWHERE, target->name, &known);
        add_flag(&out, "-t", built_in ? target->name : sp_format(arena, "sm_%d", target->arch));
    }
    for (int i = 0; i < options->plan.defines.count; i++)
        add_flag(&out, "-D", options->plan.defines.items[i]);
    if (options->prefix)
        add_flag(&out, "--prefix", options->prefix);
    if (options->plan.effort != SP_DEFAULT_EFFORT)
        sp_text_printf(&out, " --effort %" PRId64, options->plan.effort);
    if (options->plan.no_overlap)
        sp_text_put(&out, " --no-overlap");
    if (output)
        add_flag(&out, "-o", output);
    return sp_text_string(&out);
}

static uint64_t checksum(const char *text, size_t length)
{
    uint64_t digest = SP_DIGEST_START;
    for (size_t i = 0; i < length; i++)
        if (text[i] != '\r' || text[i + 1] != '\n')
            digest = sp_digest_byte(digest, (unsigned char)text[i]);
    return digest;
}

static void start_line(sp_text *out, const char *key, const char *word)
{
    sp_text_printf(out, "\n * %-8s ", key);
    for (; *word; word++)
        sp_text_printf(out, is_plain(*word, "_=.+-()") ? "%c" : "%%%02X", (unsigned char)*word);
}

static void write_options(sp_text *out, const sp_header_options *options)
{
    for (int i = 0; i < options->target_count; i++) {
        start_line(out, "target", options->targets[i].name);
        sp_text_printf(out, " %d", options->targets[i].arch);
    }
    for (int i = 0; i < options->plan.defines.count; i++)
        start_line(out, "define", options->plan.defines.items[i]);
    if (options->prefix)
        start_line(out, "prefix", options->prefix);
    if (options->plan.no_overlap)
        start_line(out, "overlap", "no");
    sp_text_printf(out, "\n * effort   %" PRId64, options->plan.effort);
}

void sp_write_header_record(sp_text *out, size_t start, const sp_header_record *record,
                            const sp_header_options *options)
{
    sp_text_printf(out, "%s%d (read by smemplan check --header)", opening, RECORD_VERSION);
    write_options(out, options);
    sp_text_printf(out, "\n * bytes    %" PRId64, record->bytes);
    if (record->needs_opt_in >= 0)
        sp_text_printf(out, "\n * opt-in   %" PRId64, record->needs_opt_in);
    for (int i = 0; i < SP_FACT_COUNT; i++)
        sp_text_printf(out, "\n * %-8s %016" PRIx64, fact_keys[i], record->facts[i]);
    for (int i = 0; i < record->buffer_count; i++) {
        const sp_buffer_record *buffer = &record->buffers[i];
        sp_text_printf(out, "\n * buffer   %016" PRIx64 " %s %" PRId64, buffer->digest,
                       buffer->name, buffer->offset);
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

/* The checksum is no seal, so even an intact record's numbers are kept within bounds. */
static int64_t number(const char *word, int64_t largest)
{
    return sp_max(0, sp_min(strtoll(word, NULL, 10), largest));
}

static void read_line(sp_arena *arena, const char *const words[MAX_WORDS], sp_header_record *record,
                      sp_header_options *options)
{
    const char *key = words[0], *value = words[1];
    if (strcmp(key, "buffer") == 0)
        *SP_PUSH(arena, record->buffers, record->buffer_count) =
            (sp_buffer_record){words[2], number(words[3], MAX_END), strtoull(value, NULL, 16)};
    else if (strcmp(key, "target") == 0 && options->target_count < SP_MAX_TARGETS)
        *SP_PUSH(arena, options->targets, options->target_count) =
            (sp_header_target){value, (int)number(words[2], INT16_MAX)};
    else if (strcmp(key, "define") == 0)
        *SP_PUSH(arena, options->plan.defines.items, options->plan.defines.count) = value;
    else if (strcmp(key, "prefix") == 0)
        options->prefix = value;
    else if (strcmp(key, "overlap") == 0)
        options->plan.no_overlap = true;
    else if (strcmp(key, "effort") == 0)
        options->plan.effort = number(value, INT32_MAX);
    else if (strcmp(key, "bytes") == 0)
        record->bytes = number(value, MAX_END);
    else if (strcmp(key, "opt-in") == 0)
        record->needs_opt_in = number(value, 1);
    for (int i = 0; i < SP_FACT_COUNT; i++)
        if (strcmp(key, fact_keys[i]) == 0)
            record->facts[i] = strtoull(value, NULL, 16);
}

static const sp_header_record *read_lines(sp_arena *arena, char *text, sp_header_options *options)
{
    sp_header_record *record = SP_NEW(arena, sp_header_record, 1);
    record->needs_opt_in = -1;
    *options = (sp_header_options){.plan.effort = SP_DEFAULT_EFFORT};
    for (char *line = text, *end; line; line = end) {
        if ((end = strchr(line, '\n')))
            *end++ = 0;
        const char *words[MAX_WORDS] = {"", "", "", ""};
        char *rest, *word = strtok_r(line, " *\r", &rest);
        for (int i = 0; word && i < MAX_WORDS; i++, word = strtok_r(NULL, " \r", &rest))
            words[i] = decode(word);
        read_line(arena, words, record, options);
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

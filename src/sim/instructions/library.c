/* The functions that the driver links in: printf, assert and malloc. */
#include "sim/instructions/families.h"
#include "sim/instructions/plumbing.h"
#include "sim/machine/access.h"
#include "sim/machine/faults.h"
#include "sim/machine/registers.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_STRING = 4096, WIDEST_FIELD = 1024, MOST_PRINTED = 1 << 20, HEAP_GRAIN = 256 };

/* One thread's view of memory, by generic addresses. */
typedef struct {
    sp_sim_warp *warp;
    const sp_sim_op *op;
    uint32_t lane;
    sp_arena *arena;
    uint64_t next_argument;
} reader;

static uint64_t peek(const reader *r, uint64_t address, uint32_t bytes)
{
    const sp_access_form form = {.cluster_wide = true, .bytes = bytes, .alignment = bytes};
    sp_sim_access access;
    sp_word words[SP_MAX_WORDS];
    for (int lane = 0; lane < SP_WARP_LANES; lane++)
        access.far[lane] = address;
    sp_begin_access_at(&access, r->warp, r->op, &form, 1U << r->lane, (sp_marks){0});
    sp_read_all(&access, words);
    for (uint32_t w = 0; w * 4 < bytes; w++)
        if (words[w].marks.unwritten >> r->lane & 1)
            sp_report_unwritten(r->warp, r->op, 1U << r->lane, &words[w].unwritten, "printf");
    r->warp->run->work += 4;
    const uint32_t low = words[0].lanes[r->lane];
    return bytes == 8   ? (uint64_t)words[1].lanes[r->lane] << 32 | low
           : bytes == 1 ? low & 0xff
                        : low;
}

static const char *string_at(const reader *r, uint64_t address)
{
    sp_text text = {.arena = r->arena};
    for (char c; address && text.length < LONGEST_STRING && (c = (char)peek(r, address, 1));
         address++)
        sp_text_add(&text, &c, 1);
    return address ? sp_text_string(&text) : "(null)";
}

static uint64_t next_argument(reader *r, uint32_t bytes)
{
    const uint64_t address = (r->next_argument + bytes - 1) / bytes * bytes;
    r->next_argument = address + bytes;
    return peek(r, address, bytes);
}

/* A width or a precision, which goes into the host's format as a plain number. */
static const char *add_field(reader *r, const char *at, sp_text *format)
{
    const size_t digits = *at == '*' ? 1 : strspn(at, "0123456789");
    const long size = *at == '*' ? (int32_t)next_argument(r, 4) : strtol(at, NULL, 10);
    if (digits && size > 0)
        sp_text_printf(format, "%ld", size < WIDEST_FIELD ? size : WIDEST_FIELD);
    return at + digits;
}

/* The formats are made here, of flags, numbers and a conversion that suits the value. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"

/* Prints the conversion that starts after a %, and gives what follows it. */
static const char *convert(reader *r, const char *at, sp_text *out)
{
    sp_text format = {.arena = r->arena};
    const size_t flags = strspn(at, "-+ #0");
    sp_text_put(&format, "%");
    sp_text_add(&format, at, flags);
    at = add_field(r, at + flags, &format);
    if (*at == '.') {
        sp_text_put(&format, ".");
        at = add_field(r, at + 1, &format);
    }
    const bool is_long = *at && strchr("lzjt", *at);
    at += strspn(at, "hlzjt");
    if (!*at)
        return at;
    sp_text_printf(&format, "%s%c", strchr("diuoxX", *at) ? "ll" : "", *at);
    if (strchr("diuoxX", *at)) {
        const uint64_t value = next_argument(r, is_long ? 8 : 4);
        const bool extends = !is_long && strchr("di", *at);
        sp_text_printf(out, format.data, extends ? (long long)(int32_t)value : (long long)value);
    } else if (strchr("eEfFgGaA", *at)) {
        const uint64_t bits = next_argument(r, 8);
        double value;
        memcpy(&value, &bits, sizeof value);
        sp_text_printf(out, format.data, value);
    } else if (*at == 's') {
        sp_text_printf(out, format.data, string_at(r, next_argument(r, 8)));
    } else if (*at == 'c') {
        const int c = (int)(next_argument(r, 4) & 0xff);
        sp_text_printf(out, format.data, c ? c : ' ');
    } else if (*at == 'p') {
        sp_text_printf(out, "0x%llx", (unsigned long long)next_argument(r, 8));
    } else {
        sp_text_add(out, at, 1);
    }
    return at + 1;
}

#pragma GCC diagnostic pop

static void print(sp_sim_run *run, const sp_text *text)
{
    const sp_sim_request *request = run->request;
    run->work += (int64_t)text->length;
    if (run->coverage || run->stopped || !text->length)
        return;
    if (request->print)
        request->print(request->print_data, text->data, text->length);
    else if (run->printed.length < MOST_PRINTED)
        sp_text_add(&run->printed, text->data, text->length);
}

static void run_printf(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    sp_sim_run *run = warp->run;
    sp_arena *scratch = sp_arena_child(run->arena);
    SP_EACH_LANE(lane, lanes)
    {
        reader r = {warp, op, lane, scratch, sp_lane_value(warp, op->sources[1], lane)};
        sp_text out = {.arena = scratch};
        const char *at = string_at(&r, sp_lane_value(warp, op->sources[0], lane));
        while (*at && run->work <= run->budget) {
            const size_t plain = strcspn(at, "%");
            sp_text_add(&out, at, plain);
            at = at[plain] ? convert(&r, at + plain + 1, &out) : at + plain;
        }
        print(run, &out);
        sp_arena_reset(scratch);
    }
    sp_arena_free(scratch);
    sp_put_value(warp, op->results[0], lanes, 0, (sp_marks){.made_up = SP_ALL_LANES});
}

static void run_assert(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    sp_sim_run *run = warp->run;
    const uint32_t lane = (uint32_t)sp_first_lane(lanes);
    const reader r = {warp, op, lane, run->arena, 0};
    const char *condition = string_at(&r, sp_lane_value(warp, op->sources[0], lane));
    sp_text line = {.arena = run->arena};
    sp_text_printf(&line, "%s:%u: assertion `%s` failed\n",
                   string_at(&r, sp_lane_value(warp, op->sources[1], lane)),
                   (uint32_t)sp_lane_value(warp, op->sources[2], lane), condition);
    if (!run->stopped && !run->last_rounds) {
        print(run, &line);
        run->launch->simulated->asserted = true;
    }
    sp_trap_lanes(warp, op, lanes, sp_format(run->arena, "failed the assert `%s`", condition));
}

/* The heap is memory that nobody has filled, and it is never used again. */
static void run_malloc(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    uint64_t pointers[SP_WARP_LANES] = {0};
    SP_EACH_LANE(lane, lanes)
    {
        const uint64_t bytes = sp_lane_value(warp, op->sources[0], lane);
        if (bytes >= SP_MADE_UP_AT - warp->run->heap_bytes)
            continue;
        pointers[lane] = SP_HEAP_AT + warp->run->heap_bytes;
        warp->run->heap_bytes += (bytes + HEAP_GRAIN - 1) / HEAP_GRAIN * HEAP_GRAIN;
    }
    sp_put_row(warp, op->results[0], lanes, pointers, (sp_marks){.facts = SP_VARIES});
}

bool sp_decode_library_call(sp_decoder *d, const char *name, const sp_frame_part *arguments,
                            int argument_count, const sp_frame_part *result)
{
    static const struct {
        const char *name;
        sp_op_function *run;
        int arguments; /* that we read */
        unsigned traits;
    } functions[] = {
        {"vprintf", run_printf, 2, SP_ENDS_SEGMENT},
        {"__assertfail", run_assert, 3, SP_ENDS_SEGMENT | SP_DEAD_END},
        {"malloc", run_malloc, 1, 0},
        {"free", sp_run_nothing, 0, 0},
    };
    int found = 0;
    while (found < SP_COUNT(functions) && strcmp(name, functions[found].name) != 0)
        found++;
    if (found == SP_COUNT(functions) || argument_count < functions[found].arguments)
        return false;
    sp_reg values[3];
    for (int i = 0; i < functions[found].arguments; i++) {
        sp_add_result_register(d, values[i] = sp_new_register(d, 64));
        sp_emit_frame_load(d, arguments[i]);
    }
    for (int i = 0; i < functions[found].arguments; i++)
        sp_add_source_register(d, values[i]);
    const sp_reg answer = sp_new_register(d, 64);
    sp_add_result_register(d, answer);
    sp_emit(d, functions[found].run, functions[found].traits);
    if (result) {
        sp_add_source_register(d, answer);
        sp_emit_frame_store(d, *result);
    }
    return true;
}

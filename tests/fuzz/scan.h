/* The fuzz targets of `scan` define fuzz(), which gets each input as it is, NUL bytes and all. */
#ifndef SP_TESTS_FUZZ_SCAN_H
#define SP_TESTS_FUZZ_SCAN_H

#include "../unit/check.h"
#include "ops/request.h"

#include <string.h>

static void fuzz(sp_arena *arena, sp_source input);

#define FUZZ_TEXT(name, literal) ((sp_source){name, literal, sizeof(literal) - 1})
#define FUZZ_LOG                                                                                   \
    FUZZ_TEXT("log", "ptxas info : Compiling entry function '_Z1kv' for 'sm_90'\n"                 \
                     "ptxas info : Used 40 registers, used 1 barriers, 4000 bytes smem\n")

/* Scans texts[0], in a format that the input's length picks. The others are for options to name. */
static inline void fuzz_scan(sp_arena *arena, sp_request request, sp_source *texts, int count,
                             size_t choice)
{
    static const sp_output_format formats[] = {SP_AS_TEXT,     SP_AS_JSON,   SP_AS_CSV,
                                               SP_AS_MARKDOWN, SP_AS_GITHUB, SP_AS_SARIF};
    static const char *targets[] = {"sm_86", "H100"};
    request.files = (sp_strings){&texts[0].name, 1};
    request.targets = (sp_strings){targets, (int)(choice / SP_COUNT(formats) % 3)};
    request.format = request.emit_layout ? SP_AS_JSON : formats[choice % SP_COUNT(formats)];
    request.style.width = 80;
    request.jobs = 1;
    request.texts = texts;
    request.text_count = count;
    sp_result result = sp_new_result(arena);
    sp_status status = sp_op_scan(&request, &result);
    CHECK(request.format == SP_AS_GITHUB ||
              (status == SP_STATUS_BAD_INPUT) == (result.findings.errors > 0),
          "a refusal and its message must go together");
    sp_findings_write(&result.out, &result.findings);
    for (const char *at = sp_text_string(&result.out); *at;) {
        const char *line = sp_substring(arena, at, strcspn(at, "\n"));
        CHECK(!strcmp(line, sp_printable(arena, line)), "not safe for a terminal: %s", line);
        at += strlen(line) + (at[strlen(line)] == '\n');
    }
}

typedef struct {
    sp_arena *arena;
    sp_source input;
} fuzz_call;

static void call_fuzz(void *data)
{
    fuzz(((fuzz_call *)data)->arena, ((fuzz_call *)data)->input);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    fuzz_call call = {sp_arena_new(), {"in", (const char *)bytes, length}};
    CHECK(call.arena && sp_arena_try(call.arena, call_fuzz, &call), "out of memory");
    sp_arena_free(call.arena);
    return 0;
}

#endif

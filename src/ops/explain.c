#include "ops/ops.h"
#include "report/findings.h"

#include <string.h>

/* Takes a code as findings show it, brackets and all. */
static bool find_code(sp_findings *findings, const char *word, sp_code *code)
{
    word += *word == '[';
    sp_guess guess = {.wrong = sp_substring(findings->arena, word, strcspn(word, "]"))};
    for (*code = 0; *code < SP_CODE_COUNT; ++*code) {
        if (!sp_compare_any_case(guess.wrong, sp_code_name(*code)))
            return true;
        sp_guess_offer(&guess, sp_code_name(*code));
    }
    return sp_error(findings, SP_NOWHERE, "there is no code '%s'%s", guess.wrong,
                    guess.best ? sp_guess_hint(findings->arena, &guess)
                               : "; smemplan explain lists them all");
}

sp_status sp_op_explain(const sp_request *request, sp_result *result)
{
    sp_code_set codes = request->files.count ? 0 : ~(sp_code_set)0;
    for (int i = 0; i < request->files.count; i++) {
        sp_code code;
        if (!find_code(&result->findings, request->files.items[i], &code))
            return SP_STATUS_BAD_INPUT;
        codes |= SP_CODE_BIT(code);
    }
    if (request->format == SP_AS_MARKDOWN)
        sp_write_code_help_markdown(&result->out, codes);
    else
        sp_write_code_help(&result->out, codes, &request->style);
    return SP_STATUS_OK;
}

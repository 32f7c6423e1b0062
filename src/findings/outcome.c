#include "findings/outcome.h"

sp_outcome sp_outcome_of_codes(sp_code_set errors)
{
    if (errors & ~SP_CODE_BIT(SP_NOT_JUDGED))
        return SP_FAILS;
    return errors ? SP_UNJUDGED : SP_HOLDS;
}

sp_outcome sp_outcome_of(const sp_finding *findings, int count, bool strict)
{
    sp_code_set errors = 0;
    for (int i = 0; i < count; i++)
        if (!findings[i].accepted &&
            (findings[i].severity == SP_ERROR || (strict && findings[i].severity == SP_WARNING)))
            errors |= SP_CODE_BIT(findings[i].code);
    return sp_outcome_of_codes(errors);
}

sp_finding sp_not_judged(sp_arena *arena, sp_loc loc, const char *format, ...)
{
    sp_text text = {.arena = arena};
    va_list arguments;
    va_start(arguments, format);
    sp_text_vprintf(&text, format, arguments);
    va_end(arguments);
    return (sp_finding){
        .code = SP_NOT_JUDGED, .severity = SP_ERROR, .loc = loc, .message = sp_text_string(&text)};
}

const char *sp_outcome_name(sp_outcome outcome)
{
    static const char *const names[] = {"holds", "not-judged", "fails"};
    return names[outcome];
}

const char *sp_outcome_mark(sp_outcome outcome)
{
    static const char *const marks[] = {"✓", "?", "✗"};
    return marks[outcome];
}

#include "fuzz.h"
#include "layout/expr.h"

static void fuzz(sp_arena *arena, sp_findings *findings, const sp_source *source)
{
    static const char *const names[] = {"N", "BIG", "LOW"};
    int64_t params[] = {7, INT64_MAX, INT64_MIN}, result;
    sp_scope scope = {{.arena = arena}, {.arena = arena}};
    for (int i = 0; i < SP_COUNT(names); i++)
        sp_names_add(&scope.params, names[i], i);
    const sp_expr *expr =
        sp_expr_parse(arena, findings, &scope, SP_IN_ACCESS, source->text, (sp_loc){source, 0});
    bool ok =
        expr && sp_expr_eval(findings, &(sp_values){params, NULL, {256, 8, 90}}, expr, &result);
    CHECK(ok == !findings->errors, "a failure and its message must go together");
}

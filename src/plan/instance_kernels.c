/* A kernel's name is all that says which instance it is, so the instance's arguments are spelt as
 * in C++, and both are cut into words: gemm<__half, 128u, true> gives "__half", "128" and "1". The
 * instance's words must start one of the kernel's lists of arguments. That allows for a kernel with
 * further arguments, and for one like kernel<gemm_smem<__half, 128>>. */
#include "plan/instance_kernels.h"

#include "layout/describe.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_NAMED = 8 };

typedef struct {
    const char *text;
    bool starts_list;
} word;

typedef struct {
    word *items;
    int count;
} words;

typedef enum { DIFFERS, STARTS_ALIKE, SAME } likeness;

/* Stands for any type, where the layout does not say what C++ calls one. */
static const char any_type[] = "?";

/* One spelling for each type, with no spaces. */
static const char *usual_spelling(const char *text)
{
    static const char *const same[][2] = {
        {"true", "1"},
        {"false", "0"},
        {"unsigned", "unsignedint"},
        {"signedint", "int"},
        {"shortint", "short"},
        {"signedshort", "short"},
        {"unsignedshortint", "unsignedshort"},
        {"longint", "long"},
        {"signedlong", "long"},
        {"unsignedlongint", "unsignedlong"},
        {"size_t", "unsignedlong"},
        {"longlongint", "longlong"},
        {"signedlonglong", "longlong"},
        {"unsignedlonglongint", "unsignedlonglong"},
        /* CUTLASS's and PyTorch's. */
        {"half_t", "__half"},
        {"Half", "__half"},
        {"bfloat16_t", "__nv_bfloat16"},
        {"BFloat16", "__nv_bfloat16"},
        {"tfloat32_t", "float"},
        {"float_e4m3_t", "__nv_fp8_e4m3"},
        {"Float8_e4m3fn", "__nv_fp8_e4m3"},
        {"float_e5m2_t", "__nv_fp8_e5m2"},
        {"Float8_e5m2", "__nv_fp8_e5m2"},
    };
    for (int i = 0; i < SP_COUNT(same); i++)
        if (!strcmp(text, same[i][0]))
            return same[i][1];
    return text;
}

/* Drops spaces, namespaces, a cast as in "(Mode)1", and a suffix as in "128ul". */
static const char *plain_word(sp_arena *arena, const char *start, size_t length)
{
    char *text = sp_substring(arena, start, length), *end = text;
    for (size_t i = 0; i < length; i++) {
        if (start[i] == ':' || start[i] == ')')
            end = text;
        else if (start[i] != ' ')
            *end++ = start[i];
    }
    *end = 0;
    size_t digits = strspn(text, "-0123456789");
    if (digits)
        text[digits] = 0;
    return usual_spelling(text);
}

/* The words after the first '<'. */
static words words_of(sp_arena *arena, const char *name)
{
    words found = {0};
    for (const char *mark = strchr(name, '<'); mark && *mark;) {
        size_t length = strcspn(mark + 1, "<>,");
        const char *text = plain_word(arena, mark + 1, length);
        if (*text)
            *SP_PUSH(arena, found.items, found.count) = (word){text, *mark == '<'};
        mark += 1 + length;
    }
    return found;
}

static const char *spelling_of(const sp_type *type)
{
    bool is_only_a_size = type->bits < 8 || !strcmp(type->name, "pointer") ||
                          (!type->custom && !strcmp(type->name, "fp8"));
    return is_only_a_size || !type->cuda ? any_type : type->cuda;
}

static words words_of_instance(sp_arena *arena, const sp_resolved *resolved)
{
    const sp_layout *layout = resolved->layout;
    sp_text list = {.arena = arena};
    for (int i = 0; i < layout->template_arg_count; i++) {
        sp_template_arg arg = layout->template_args[i];
        sp_text_put(&list, i ? "," : "<");
        if (arg.is_type)
            sp_text_put(&list, spelling_of(&resolved->values.types[arg.index]));
        else
            sp_text_printf(&list, "%" PRId64, resolved->values.params[arg.index]);
    }
    return words_of(arena, sp_text_string(&list));
}

static likeness likeness_of(words kernel, words instance)
{
    likeness best = DIFFERS;
    for (int first = 0; first < kernel.count; first++) {
        int same = 0, left = kernel.count - first;
        while (kernel.items[first].starts_list && same < left && same < instance.count &&
               (!strcmp(instance.items[same].text, any_type) ||
                !strcmp(instance.items[same].text, kernel.items[first + same].text)))
            same++;
        if (same == instance.count && same == kernel.count)
            return SAME;
        if (same == instance.count || same == kernel.count)
            best = STARTS_ALIKE;
    }
    return best;
}

sp_kernel_list sp_builds_of_instance(sp_arena *arena, sp_kernel_list builds,
                                     const sp_resolved *resolved)
{
    sp_kernel_list found = {0};
    likeness best = STARTS_ALIKE;
    sp_arena *scratch = sp_arena_child(arena);
    words instance = words_of_instance(scratch, resolved);
    for (const sp_kernel *build = builds.items; build < builds.items + builds.count; build++) {
        likeness own = strchr(build->name, '<')
                           ? likeness_of(words_of(scratch, build->name), instance)
                       : resolved->layout->instance ? DIFFERS
                                                    : SAME;
        if (own > best) {
            best = own;
            found.count = 0;
        }
        if (own == best)
            *SP_PUSH(arena, found.items, found.count) = *build;
    }
    sp_arena_free(scratch);
    return found;
}

/* The names of the kernels that are not `used`, or NULL. Adds them to it. */
static const char *names_of_others(sp_arena *arena, sp_kernel_list builds, sp_names *used)
{
    sp_text list = {.arena = arena};
    int count = 0;
    for (int i = 0; i < builds.count; i++)
        if (sp_names_add(used, builds.items[i].mangled, 0) < 0 && count++ < MAX_NAMED)
            sp_list_add(&list, "%s", builds.items[i].name);
    if (count > MAX_NAMED)
        sp_text_printf(&list, " and %s more", sp_commas(count - MAX_NAMED).text);
    return list.data;
}

static void add_to(sp_arena *arena, sp_plan *plan, sp_finding finding, bool is_error)
{
    if (is_error) {
        *SP_PUSH(arena, plan->problems, plan->problem_count) = finding;
        return;
    }
    finding.severity = SP_WARNING;
    *SP_PUSH(arena, plan->remarks, plan->remark_count) = finding;
}

void sp_account_for_kernels(sp_arena *arena, sp_plans *first, sp_goals goals,
                            const sp_plan_options *options)
{
    sp_kernel_list builds = goals.count ? goals.items->instance_builds : (sp_kernel_list){0};
    if (!builds.count)
        return;
    sp_names used = {.arena = arena};
    for (const sp_plans *each = first; each; each = each->next)
        for (int i = 0; i < each->count; i++)
            if (each->plans[i].compiled)
                sp_names_add(&used, each->plans[i].compiled->mangled, 0);
    bool none_matched = !used.root;
    /* A kernel that is no template, or one that was picked out, says nothing of the others. */
    bool asks_of_all = !options->some_kernels && strchr(builds.items->name, '<');
    const char *others = names_of_others(arena, builds, &used);
    for (sp_plans *each = first; each; each = each->next) {
        sp_loc loc = each->instance ? each->instance->loc : first->layout->loc;
        for (sp_plan *plan = each->plans; plan < each->plans + each->count; plan++) {
            /* The file's own values need not be compiled, if they only serve as defaults. */
            if (!plan->compiled)
                add_to(arena, plan,
                       sp_not_judged(arena, loc,
                                     "no compiled kernel that was given has the arguments %s, so "
                                     "its registers and static bytes were not checked",
                                     sp_describe_arguments(arena, plan->resolved)),
                       none_matched || (asks_of_all && each->instance));
            if (others && each == first && (options->all_instances || none_matched))
                add_to(arena, plan,
                       sp_not_judged(arena, loc,
                                     "compiled, but not among the layout's \"instances\" and so "
                                     "not judged: %s",
                                     others),
                       false);
        }
    }
}

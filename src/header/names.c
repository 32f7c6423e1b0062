/* Makes generated names, and keeps them apart. Outside a template's struct users' names never stand
 * alone, so a buffer called `int` does no harm; what can go wrong is two joined names that come out
 * the same, or one that the language already has. */
#include "header/writer.h"

#include <string.h>

/* The keywords and common types of C, C++ and CUDA that a prefix, an underscore and a name can
 * spell. A compiler reports any other clash. */
static const char reserved[] =
    " and_eq char8_t char16_t char32_t co_await co_return co_yield const_cast contract_assert"
    " dynamic_cast not_eq or_eq reinterpret_cast static_assert static_cast thread_local"
    " typeof_unqual wchar_t xor_eq _Static_assert _Thread_local"
    " size_t ssize_t ptrdiff_t nullptr_t max_align_t intptr_t uintptr_t intmax_t uintmax_t"
    " int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t"
    " clock_t time_t div_t float_t double_t off_t va_list va_start va_arg va_end va_copy"
    " cudaError_t cudaStream_t cudaEvent_t CUDART_VERSION nv_half nv_bfloat16 ";

/* The other keywords of C++ and the like, which only a name that stands alone can spell. */
static const char keywords[] =
    " alignas alignof and asm auto bitand bitor bool break case catch char class compl concept"
    " const consteval constexpr constinit continue decltype default delete do double else enum"
    " explicit export extern false float for friend goto if inline int long mutable namespace new"
    " noexcept not nullptr operator or private protected public register requires return short"
    " signed sizeof static struct switch template this throw true try typedef typeid typename"
    " typeof union unsigned using virtual void volatile while xor NULL assert errno linux unix ";

/* The list starts and ends with a space. */
static bool is_among(const char *list, const char *name)
{
    const char *found = strstr(list, name);
    while (found && (found[-1] != ' ' || found[strlen(name)] != ' '))
        found = strstr(found + 1, name);
    return found;
}

static const char *describe(sp_arena *arena, sp_header_claim claim)
{
    return claim.kind ? sp_format(arena, "%s '%s'", claim.kind, claim.name) : "the header itself";
}

static void take(sp_header_writer *w, const char *name, sp_header_claim claim)
{
    if (w->claim_count == 0 || w->claims[w->claim_count - 1].name != claim.name)
        *SP_PUSH(w->keep, w->claims, w->claim_count) = claim;
    int earlier = sp_names_add(&w->names, name, w->claim_count - 1);
    if (earlier < 0)
        return;
    sp_header_claim other = w->claims[earlier];
    sp_report(w->findings, SP_ERROR, claim.kind ? claim.loc : other.loc,
              "generated names collide: %s is needed for both %s and %s; rename %s", name,
              describe(w->arena, other), describe(w->arena, claim),
              claim.kind && other.kind ? "one of them"
                                       : describe(w->arena, claim.kind ? claim : other));
}

const char *sp_header_claim_name(sp_header_writer *w, const char *prefix, const char *rest,
                                 sp_header_claim claim)
{
    const char *name = sp_format(w->arena, "%s_%s", prefix, rest);
    name = sp_substring(w->keep, name, strlen(name));
    if (is_among(reserved, name))
        sp_report(w->findings, SP_ERROR, claim.loc,
                  "the generated name %s for %s collides with a name of C, C++ or CUDA; rename it "
                  "or give another --prefix",
                  name, describe(w->arena, claim));
    take(w, name, claim);
    return name;
}

void sp_header_claim_member(sp_header_writer *w, const char *name, sp_header_claim claim)
{
    if (is_among(keywords, name) || is_among(reserved, name))
        sp_report(w->findings, SP_ERROR, claim.loc,
                  "in a template's struct, the name %s for %s collides with a name of C++; rename "
                  "it",
                  name, describe(w->arena, claim));
    take(w, sp_format(w->keep, "%s_smem::%s", w->prefix, name), claim);
}

sp_header_claim sp_header_own_claim(const sp_header_writer *w)
{
    return (sp_header_claim){.loc = w->layout->loc};
}

sp_header_claim sp_header_buffer_claim(const sp_buffer_desc *buffer)
{
    return (sp_header_claim){"buffer", buffer->name, buffer->loc};
}

static void claim_all(sp_header_writer *w, const char *prefix, const char *const *rests, int count)
{
    for (int i = 0; i < count; i++)
        sp_header_claim_name(w, prefix, rests[i], sp_header_own_claim(w));
}

bool sp_header_is_users_name(const sp_header_writer *w, const char *name)
{
    return sp_names_find(&w->users_names, name) >= 0;
}

const char *sp_header_local_name(sp_header_writer *w, const char *name)
{
    while (w->is_template && sp_header_is_users_name(w, name))
        name = sp_format(w->arena, "%s_", name);
    return name;
}

static void note_users_names(sp_header_writer *w)
{
    for (int i = 0; i < w->layout->buffer_count; i++)
        sp_names_add(&w->users_names, w->layout->buffers[i].name, i);
    for (int i = 0; i < w->layout->template_arg_count; i++)
        sp_names_add(&w->users_names, w->layout->template_args[i].name, i);
}

void sp_header_claim_own_names(sp_header_writer *w)
{
    static const char *const macros[] = {"SMEM_DECLARE",   "IMPL_JOIN", "IMPL_ARENA", "IMPL_FN",
                                         "IMPL_CONSTEXPR", "IMPL_MIN",  "IMPL_MAX"};
    static const char *const functions[] = {"prepare",       "impl_arena",         "impl_same",
                                            "impl_swizzled", "impl_dynamic_bytes", "impl_prepare",
                                            "impl_mark",     "impl_tag",           "impl_checked"};
    static const char *const runtime[] = {"layout", "layout_for"};
    static const char *const of_template[] = {"smem", "element_bits", "four_bits"};
    note_users_names(w);
    claim_all(w, w->upper_prefix, macros, SP_COUNT(macros));
    claim_all(w, w->prefix, functions, SP_COUNT(functions));
    if (w->has_runtime || w->is_template)
        claim_all(w, w->prefix, runtime, SP_COUNT(runtime));
    if (w->is_template)
        claim_all(w, w->prefix, of_template, SP_COUNT(of_template));
    for (int i = 0; i < w->layout->type_count; i++) {
        const sp_type_desc *type = &w->layout->types[i];
        if (type->ctype && sp_names_find(&w->names, type->ctype) < 0)
            take(w, type->ctype, (sp_header_claim){"the ctype of", type->name, type->loc});
    }
}

const char *sp_header_figure_name(sp_header_writer *w, const sp_buffer_desc *buffer,
                                  sp_figure figure)
{
    static const char *const names[SP_SPACE_COUNT][SP_FIGURE_COUNT] = {
        [SP_SHARED] = {"offset", "bytes", "row_stride", "stage_stride"},
        [SP_TENSOR] = {"column", "columns", NULL, "stage_stride"}};
    const char *name = names[buffer->space][figure];
    bool swizzled = buffer->swizzle && sp_always(&w->on, buffer->swizzle);
    if (!name || (figure == SP_ROW_STRIDE && swizzled))
        return NULL;
    return sp_format(w->arena, "%s_%s", buffer->name, name);
}

const char *sp_header_figure(sp_header_writer *w, const sp_buffer_desc *buffer, sp_figure figure)
{
    const char *name = sp_header_figure_name(w, buffer, figure);
    return name ? sp_format(w->arena, "%s.%s", buffer->space == SP_SHARED ? "layout" : "all", name)
                : NULL;
}

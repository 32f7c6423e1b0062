/* PTX has no registers until the driver compiles it, but it does declare a kernel's shared
 * variables, block size and cluster, and shows whether its body does anything.
 *
 * A library may hold hundreds of megabytes of PTX, of any version. So this is no parser, as that of
 * src/ptx/ is: it looks for a few directives, skips all else, and refuses nothing. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for memmem() */
#include "kernel/cubin.h"

#include "base/arith.h"
#include "kernel/limits.h"
#include "target/releases.h"

/* Each body is searched for the name of each of so many variables outside it. */
enum { MOST_OUTER_VARIABLES = 32, DYNAMIC_ALIGNMENT = 16, LONGEST_DECLARATION = 1 << 16 };

typedef struct {
    const char *at, *end;
} stretch;

typedef struct {
    stretch name;
    int64_t bytes, align;
    bool is_dynamic;
} shared_variable;

/* What is declared outside the kernels. */
typedef struct {
    shared_variable variables[MOST_OUTER_VARIABLES];
    int count;
    bool has_more;
    int64_t dynamic_align; /* 0 if nothing uses dynamic shared memory */
} module_scope;

static bool is_space(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static bool is_in_word(char c)
{
    return (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' ||
           c == '$' || c == '.' || c == '%';
}

static size_t length_of(stretch s)
{
    return (size_t)(s.end - s.at);
}

static bool starts_with(stretch s, const char *start)
{
    return length_of(s) >= strlen(start) && memcmp(s.at, start, strlen(start)) == 0;
}

static bool is(stretch s, const char *word)
{
    return length_of(s) == strlen(word) && starts_with(s, word);
}

static const char *past(stretch s, const char *mark)
{
    const char *found = memmem(s.at, length_of(s), mark, strlen(mark));
    return found ? found + strlen(mark) : s.end;
}

/* Past a comment or a string, if one starts here. */
static const char *past_remark(stretch s)
{
    const char *close = starts_with(s, "//")   ? "\n"
                        : starts_with(s, "/*") ? "*/"
                        : starts_with(s, "\"") ? "\""
                                               : NULL;
    return close ? past((stretch){s.at + 1, s.end}, close) : s.at;
}

/* A word, or one other character. Empty at the end. */
static stretch next_token(stretch *s)
{
    for (const char *from = NULL; from != s->at && s->at < s->end;) {
        from = s->at;
        s->at = is_space(*s->at) ? s->at + 1 : past_remark(*s);
    }
    stretch token = {s->at, s->at};
    while (token.end < s->end && is_in_word(*token.end))
        token.end++;
    token.end += token.end == token.at && token.end < s->end;
    s->at = token.end;
    return token;
}

/* Decimal. A value past SP_MAX_BYTES is given as that. */
static int64_t number_of(stretch token)
{
    int64_t value = 0;
    for (; token.at < token.end && *token.at >= '0' && *token.at <= '9'; token.at++)
        value = sp_min(value * 10 + (*token.at - '0'), SP_MAX_BYTES);
    return value;
}

static int64_t times(int64_t a, int64_t b)
{
    return sp_mul(a, b, &a) ? sp_min(a, SP_MAX_BYTES) : SP_MAX_BYTES;
}

/* Whether `at` follows nothing on its line but a linkage such as ".visible". That leaves out
 * comments, strings, and instructions such as ld.shared. */
static bool starts_declaration(const char *text, const char *at, bool *is_extern)
{
    static const char *const linkages[] = {".visible", ".weak", ".extern"};
    *is_extern = false;
    while (at > text && (at[-1] == ' ' || at[-1] == '\t'))
        at--;
    for (int i = 0; i < SP_COUNT(linkages); i++) {
        size_t length = strlen(linkages[i]);
        if ((size_t)(at - text) >= length && memcmp(at - length, linkages[i], length) == 0) {
            *is_extern = linkages[i][1] == 'e';
            return at - length == text || is_space(*(at - length - 1));
        }
    }
    return at == text || at[-1] == '\n' || at[-1] == '{' || at[-1] == ';';
}

/* Moves past the next declaration that starts with `directive`. False if there is none. */
static bool find_directive(stretch *s, const char *directive, bool *is_extern)
{
    for (const char *text = s->at; (s->at = past(*s, directive)) < s->end;)
        if (is_space(*s->at) && starts_declaration(text, s->at - strlen(directive), is_extern))
            return true;
    return false;
}

/* ".align 16 .v4 .f32 tile[8][32];" */
static shared_variable read_variable(stretch *s, bool is_extern)
{
    shared_variable variable = {.bytes = 1, .is_dynamic = is_extern};
    for (stretch token; length_of(token = next_token(s)) && !is(token, ";");) {
        if (is(token, ".align")) {
            variable.align = number_of(next_token(s));
        } else if (is(token, "[")) {
            variable.bytes = times(variable.bytes, number_of(next_token(s)));
        } else if (*token.at == '.' && length_of(token) > 2) {
            int64_t number = number_of((stretch){token.at + 2, token.end});
            variable.bytes = times(variable.bytes, token.at[1] == 'v' ? number : number / 8);
        } else if (!variable.name.at) {
            variable.name = token;
        }
    }
    return variable;
}

static void add_variable(sp_kernel *kernel, shared_variable variable)
{
    kernel->static_bytes = sp_min(kernel->static_bytes + variable.bytes, SP_MAX_BYTES);
}

static void read_module_scope(module_scope *scope, stretch s)
{
    for (bool is_extern; find_directive(&s, ".shared", &is_extern);) {
        shared_variable variable = read_variable(&s, is_extern);
        if (variable.is_dynamic)
            scope->dynamic_align =
                sp_max(scope->dynamic_align, sp_max(variable.align, DYNAMIC_ALIGNMENT));
        else if (scope->count == MOST_OUTER_VARIABLES || !variable.name.at)
            scope->has_more = true;
        else
            scope->variables[scope->count++] = variable;
    }
}

static bool mentions(stretch body, stretch name)
{
    for (const char *at = body.at;
         (at = memmem(at, (size_t)(body.end - at), name.at, length_of(name)));) {
        bool starts_word = at == body.at || !is_in_word(at[-1]);
        at += length_of(name);
        if (starts_word && (at == body.end || !is_in_word(*at)))
            return true;
    }
    return false;
}

/* A function that the kernel calls may use variables that the kernel does not name. */
static void count_static_bytes(sp_kernel *kernel, module_scope *scope, stretch body)
{
    bool has_unnamed = scope->has_more;
    kernel->static_bytes = 0;
    for (int i = 0; i < scope->count; i++) {
        if (mentions(body, scope->variables[i].name))
            add_variable(kernel, scope->variables[i]);
        else
            has_unnamed = true;
    }
    kernel->provisional = scope->has_more || (has_unnamed && past(body, "call") < body.end);
    for (bool is_extern; find_directive(&body, ".shared", &is_extern);) {
        shared_variable variable = read_variable(&body, is_extern);
        if (variable.is_dynamic)
            scope->dynamic_align = sp_max(scope->dynamic_align, DYNAMIC_ALIGNMENT);
        else
            add_variable(kernel, variable);
    }
}

static bool has_no_effect(stretch opcode)
{
    static const char *const starts[] = {"mov.",     "cvta.",    "add.", "ld.param",
                                         "st.param", "st.local", "ret",  "exit",
                                         "trap",     "brkpt",    "bra",  "call"};
    for (int i = 0; i < SP_COUNT(starts); i++)
        if (starts_with(opcode, starts[i]))
            return true;
    return false;
}

/* The rule is that of kernel/stub.c. Most bodies show within a few lines that they work. */
static bool body_works(stretch body)
{
    bool calls = false, reads = false;
    for (stretch first; length_of(first = next_token(&body));) {
        stretch rest = body;
        if (is(first, "{") || is(first, "}"))
            continue;
        if (is(first, ".loc") || is(next_token(&rest), ":")) {
            body.at = is(first, ".loc") ? past(body, "\n") : rest.at;
            continue;
        }
        stretch operands = {body.at, past(body, ";")};
        body.at = operands.end;
        if (*first.at == '.')
            continue;
        bool is_call = starts_with(first, "call");
        if (!has_no_effect(first) || (is_call && past(operands, "vprintf") == operands.end &&
                                      past(operands, "__assertfail") == operands.end))
            return true;
        calls |= is_call;
        reads |= past(operands, "_param_") < operands.end;
    }
    return calls && reads;
}

/* `s` is just past an opening brace, and is moved past its partner. */
static stretch take_body(stretch *s)
{
    static const bool matters[256] = {['{'] = true, ['}'] = true, ['/'] = true, ['"'] = true};
    stretch body = {s->at, s->end};
    for (int64_t depth = 1; depth && s->at < s->end;) {
        const char *at = s->at;
        while (at < s->end - 1 && !matters[(uint8_t)*at])
            at++;
        depth += (*at == '{') - (*at == '}');
        const char *after = past_remark((stretch){at, s->end});
        s->at = after > at ? after : at + 1;
    }
    body.end = s->at;
    return body;
}

/* "128, 2, 1". */
static int64_t read_volume(stretch *s)
{
    int64_t volume = number_of(next_token(s));
    for (stretch rest = *s; is(next_token(&rest), ","); *s = rest)
        volume = times(volume, number_of(next_token(&rest)));
    return volume ? volume : SP_UNKNOWN;
}

/* `s` is just past the kernel's name. */
static void read_entry(sp_kernel *kernel, module_scope *scope, stretch *s)
{
    bool has_parameters = false;
    stretch token;
    while (length_of(token = next_token(s)) && !is(token, "{")) {
        has_parameters |= is(token, ".param");
        if (is(token, ".maxntid"))
            kernel->max_threads = read_volume(s);
        else if (is(token, ".reqntid"))
            kernel->max_threads = kernel->required_threads = read_volume(s);
        else if (is(token, ".reqnctapercluster"))
            kernel->cluster_size = read_volume(s);
    }
    stretch body = take_body(s);
    count_static_bytes(kernel, scope, body);
    kernel->body = body_works(body) ? SP_BODY_WORKS : has_parameters ? SP_BODY_STUB : SP_BODY_IDLE;
}

/* nvcc declares a kernel before it defines it, if another kernel takes its address. */
static bool is_only_declared(stretch s)
{
    s.end = s.at + sp_min((int64_t)length_of(s), LONGEST_DECLARATION);
    stretch token, before = {s.at, s.at};
    while (length_of(token = next_token(&s)) && !is(token, "{") && !is(token, ";") &&
           !is(token, ".entry"))
        before = token;
    return is(token, ".entry") || (is(token, ";") && !is(before, ".pragma"));
}

sp_arch_name sp_ptx_target(sp_arena *arena, const char *text, size_t size)
{
    stretch s = {text, text + size};
    sp_arch_name arch = {0};
    if (!is(next_token(&s), ".version") || !length_of(next_token(&s)) ||
        !is(next_token(&s), ".target"))
        return arch;
    stretch name = next_token(&s);
    return sp_parse_arch(sp_substring(arena, name.at, length_of(name)), &arch) ? arch
                                                                               : (sp_arch_name){0};
}

/* The first release that reads this PTX; 0 if it does not start with its version. */
static int16_t least_release(stretch s)
{
    enum { LARGEST_PART = 99 };
    if (!is(next_token(&s), ".version"))
        return 0;
    stretch version = next_token(&s);
    int64_t major = sp_min(number_of(version), LARGEST_PART);
    int64_t minor = sp_min(number_of((stretch){past(version, "."), version.end}), LARGEST_PART);
    return (int16_t)sp_release_of_ptx((int)(major * 100 + minor));
}

sp_damage sp_read_ptx(sp_arena *arena, const uint8_t *image, size_t size, sp_arch_name arch,
                      sp_kernel_list *kernels)
{
    stretch s = {(const char *)image, (const char *)image + size};
    module_scope scope = {0};
    *kernels = (sp_kernel_list){0};
    const char *unread = s.at;
    int16_t release = least_release(s);
    for (bool is_extern; find_directive(&s, ".entry", &is_extern);) {
        stretch name = next_token(&s);
        if (is_extern || is_only_declared(s))
            continue;
        if (kernels->count == SP_MAX_KERNELS)
            return "its PTX has too many kernels";
        read_module_scope(&scope, (stretch){unread, name.at});
        sp_kernel *kernel = SP_PUSH(arena, kernels->items, kernels->count);
        *kernel = sp_new_kernel(sp_substring(arena, name.at, length_of(name)), SP_FROM_PTX, arch);
        kernel->least_release = release;
        read_entry(kernel, &scope, &s);
        unread = s.at;
    }
    /* Dynamic bytes start at the same alignment in every kernel of a module. */
    for (int i = 0; i < kernels->count; i++) {
        sp_kernel *kernel = &kernels->items[i];
        kernel->uses_no_dynamic = !scope.dynamic_align;
        if (scope.dynamic_align)
            kernel->static_bytes =
                sp_min(sp_ceil_div(kernel->static_bytes, scope.dynamic_align) * scope.dynamic_align,
                       SP_MAX_BYTES);
    }
    return NULL;
}

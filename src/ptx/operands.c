/* Operands gather on a stack, and each list moves to the module's arena when it closes. */
#include "ptx/operands.h"

#include "ptx/constants.h"
#include "ptx/limits.h"
#include "ptx/scopes.h"

/* A '#' stands for any digits, and a '*' for any rest. Those with a '.' are vectors. */
static const char *const special_registers[] = {
    "tid.",
    "ntid.",
    "ctaid.",
    "nctaid.",
    "laneid",
    "warpid",
    "nwarpid",
    "smid",
    "nsmid",
    "gridid",
    "clusterid.",
    "nclusterid.",
    "cluster_ctaid.",
    "cluster_nctaid.",
    "cluster_ctarank",
    "cluster_nctarank",
    "is_explicit_cluster",
    "lanemask_eq",
    "lanemask_le",
    "lanemask_lt",
    "lanemask_ge",
    "lanemask_gt",
    "clock",
    "clock_hi",
    "clock64",
    "pm#",
    "pm#_64",
    "envreg#",
    "globaltimer",
    "globaltimer_lo",
    "globaltimer_hi",
    "reserved_smem_offset_*",
    "total_smem_size",
    "aggr_smem_size",
    "dynamic_smem_size",
    "current_graph_exec",
    "perctamemoryoffset",
    "perctamemorysize",
    "locality_domain_*",
};

static bool fits(const char *pattern, const char *at, const char *end)
{
    for (; *pattern && *pattern != '.' && *pattern != '*' && at < end; pattern++) {
        const char *before = at;
        while (*pattern == '#' && at < end && *at >= '0' && *at <= '9')
            at++;
        if (at == before && *at++ != *pattern)
            return false;
    }
    if (*pattern == '.')
        return at == end || (end - at == 2 && *at == '.' && strchr("xyzwrgba", at[1]));
    return *pattern == '*' || (!*pattern && at == end);
}

static bool is_special(sp_ptx_token word)
{
    for (int i = 0; word.text[0] == '%' && i < SP_COUNT(special_registers); i++)
        if (fits(special_registers[i], word.text + 1, word.text + word.length))
            return true;
    return false;
}

static sp_ptx_operand of_kind(sp_ptx_operand_kind kind)
{
    return (sp_ptx_operand){.kind = kind, .index = -1};
}

static void push(sp_ptx_parser *parser, sp_ptx_operand operand)
{
    if (parser->operands_read++ == SP_PTX_MAX_OPERANDS)
        sp_ptx_fail(&parser->lexer, parser->lexer.token,
                    "this instruction has more operands than the limit of %s",
                    sp_commas(SP_PTX_MAX_OPERANDS).text);
    parser->operand_stack[parser->operands_stacked++] = operand;
}

static sp_ptx_operand *pop_from(sp_ptx_parser *parser, int base)
{
    int count = parser->operands_stacked - base;
    parser->operands_stacked = base;
    return sp_copy(parser->arena, parser->operand_stack + base, (size_t)count,
                   sizeof(sp_ptx_operand));
}

static sp_ptx_operand group_from(sp_ptx_parser *parser, int base, sp_ptx_operand_kind kind)
{
    sp_ptx_operand group = of_kind(kind);
    group.count = parser->operands_stacked - base;
    group.items = pop_from(parser, base);
    return group;
}

/* "v.x" of a vector register, or "r.b0" in a video instruction. */
static sp_ptx_operand part_of(sp_ptx_parser *parser, sp_ptx_token word, const char *dot,
                              sp_ptx_operand whole)
{
    static const char letters[] = "xyzwrgba";
    size_t length = (size_t)(word.text + word.length - dot - 1);
    const char *letter = length == 1 ? strchr(letters, dot[1]) : NULL;
    if (whole.kind == SP_PTX_VECTOR && letter && (letter - letters) % 4 < whole.count)
        return whole.items[(letter - letters) % 4];
    if (whole.kind != SP_PTX_REGISTER || length < 2 || (dot[1] != 'b' && dot[1] != 'h'))
        sp_ptx_undeclared(parser, word);
    whole.name = sp_substring(parser->arena, dot + 1, length);
    return whole;
}

/* NO_OPERAND for a plain name that means nothing yet. */
static sp_ptx_operand meaning_of(sp_ptx_parser *parser, sp_ptx_token word)
{
    if (sp_ptx_spells(word, "_"))
        return of_kind(SP_PTX_SINK);
    sp_ptx_token name = word;
    const char *dot = memchr(word.text, '.', word.length);
    if (dot)
        name.length = (size_t)(dot - word.text);
    sp_ptx_operand operand = sp_ptx_look_up(parser, name);
    if (!operand.kind && is_special(word)) {
        operand = of_kind(SP_PTX_SPECIAL);
        static const char colours[] = "rgba";
        char *text = sp_ptx_text_of(parser, word);
        const char *colour = dot ? strchr(colours, dot[1]) : NULL;
        if (colour)
            text[name.length + 1] = "xyzw"[colour - colours];
        operand.name = text;
        return operand;
    }
    return dot ? part_of(parser, word, dot, operand) : operand;
}

static int64_t wrapping_sum(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

static bool is_label(sp_ptx_operand operand)
{
    return operand.kind == SP_PTX_LABEL || operand.kind == SP_PTX_TARGETS ||
           operand.kind == SP_PTX_PROTOTYPE;
}

static bool at_name(const sp_ptx_lexer *lexer)
{
    return lexer->token.kind == SP_TOKEN_WORD && !sp_ptx_spells(lexer->token, "WARP_SZ");
}

/* What stands in the brackets of a[2], a[%r1] or a[%r1+2]. */
static void read_index(sp_ptx_parser *parser, sp_ptx_operand *variable)
{
    sp_ptx_lexer *lexer = &parser->lexer;
    int bits = sp_ptx_type_bits(parser->module->variables[variable->index].type);
    if (at_name(lexer)) {
        sp_ptx_token word = sp_ptx_take(lexer);
        sp_ptx_operand index = meaning_of(parser, word);
        if (index.kind != SP_PTX_REGISTER)
            sp_ptx_fail(lexer, word, "%s is no register, so it cannot be an index",
                        sp_ptx_quote(lexer, word));
        push(parser, index);
        variable->items = pop_from(parser, parser->operands_stacked - 1);
        variable->count = 1;
    }
    if (!variable->count || lexer->token.kind == '+' || lexer->token.kind == '-')
        variable->value = (int64_t)((uint64_t)sp_ptx_read_integer(lexer) * (uint64_t)(bits / 8));
    sp_ptx_expect(lexer, ']', "']'");
}

/* A name, with its index or offset. A label may be defined further on, so at depth 0, where one
 * can stand, it gives NO_OPERAND for now. */
static sp_ptx_operand read_named(sp_ptx_parser *parser, const sp_ptx_form *form, int depth)
{
    sp_ptx_lexer *lexer = &parser->lexer;
    sp_ptx_token word = sp_ptx_take(lexer);
    sp_ptx_operand operand = meaning_of(parser, word);
    if (!operand.kind || is_label(operand)) {
        if (depth)
            sp_ptx_undeclared(parser, word);
        return of_kind(SP_PTX_NO_OPERAND);
    }
    if (operand.kind == SP_PTX_VARIABLE && sp_ptx_accept(lexer, '[')) {
        read_index(parser, &operand);
        /* "mov d, a[1]" takes the element's address, and "ld d, a[1]" the element. */
        if (!depth && strcmp(form->opcode, "mov") != 0 && strcmp(form->opcode, "cvta") != 0) {
            int64_t offset = operand.value;
            operand.value = 0;
            push(parser, operand);
            operand = group_from(parser, parser->operands_stacked - 1, SP_PTX_ADDRESS);
            operand.value = offset;
        }
    }
    if ((lexer->token.kind == '+' || lexer->token.kind == '-') &&
        (operand.kind == SP_PTX_VARIABLE || operand.kind == SP_PTX_REGISTER))
        operand.value = wrapping_sum(operand.value, sp_ptx_read_integer(lexer));
    return operand;
}

static sp_ptx_operand read_operand(sp_ptx_parser *parser, const sp_ptx_form *form, int depth);

static sp_ptx_operand read_group(sp_ptx_parser *parser, const sp_ptx_form *form, int depth,
                                 sp_ptx_operand_kind kind)
{
    sp_ptx_lexer *lexer = &parser->lexer;
    sp_ptx_check_depth(lexer, depth + 1);
    sp_ptx_token open = sp_ptx_take(lexer);
    int base = parser->operands_stacked;
    if (kind != SP_PTX_LIST || lexer->token.kind != ')') {
        do
            push(parser, read_operand(parser, form, depth + 1));
        while (sp_ptx_accept(lexer, ','));
    }
    if (kind != SP_PTX_ADDRESS) {
        sp_ptx_expect(lexer, kind == SP_PTX_LIST ? ')' : '}',
                      kind == SP_PTX_LIST ? "',' or ')'" : "',' or '}'");
        return group_from(parser, base, kind);
    }
    sp_ptx_expect(lexer, ']', "']'");
    sp_ptx_accept_text(lexer, ".unified");
    sp_ptx_operand *first = &parser->operand_stack[base];
    if (first->negated || (first->kind != SP_PTX_REGISTER && first->kind != SP_PTX_VARIABLE &&
                           first->kind != SP_PTX_INTEGER))
        sp_ptx_fail(lexer, open, "an address starts with a register, a variable or an integer");
    int64_t offset = first->value;
    first->value = 0;
    sp_ptx_operand address = group_from(parser, base, kind);
    address.value = offset;
    return address;
}

static sp_ptx_operand read_single(sp_ptx_parser *parser, const sp_ptx_form *form, int depth)
{
    sp_ptx_lexer *lexer = &parser->lexer;
    sp_ptx_token first = lexer->token;
    if (at_name(lexer))
        return read_named(parser, form, depth);
    if (first.kind == '[' || first.kind == '{')
        return read_group(parser, form, depth, first.kind == '[' ? SP_PTX_ADDRESS : SP_PTX_VECTOR);
    if (first.kind == '(' && !depth && strcmp(form->opcode, "call") == 0)
        return read_group(parser, form, depth, SP_PTX_LIST);
    if (first.kind == '!' || first.kind == '-') {
        sp_ptx_advance(lexer);
        if (at_name(lexer)) {
            sp_ptx_operand operand = read_named(parser, form, depth + 1);
            if (operand.kind != SP_PTX_REGISTER && operand.kind != SP_PTX_SPECIAL)
                sp_ptx_fail(lexer, first, "only a register can be negated");
            operand.negated = true;
            return operand;
        }
        lexer->token = first;
    }
    return sp_ptx_read_constant(lexer);
}

static sp_ptx_operand read_operand(sp_ptx_parser *parser, const sp_ptx_form *form, int depth)
{
    sp_ptx_token first = parser->lexer.token;
    sp_ptx_operand operand = read_single(parser, form, depth);
    if (!sp_ptx_accept(&parser->lexer, '|'))
        return operand;
    if (!operand.kind)
        sp_ptx_undeclared(parser, first);
    int base = parser->operands_stacked;
    push(parser, operand);
    push(parser, read_single(parser, form, depth + 1));
    return group_from(parser, base, SP_PTX_PAIR);
}

void sp_ptx_read_operands(sp_ptx_parser *parser, sp_ptx_instruction *instruction)
{
    sp_ptx_lexer *lexer = &parser->lexer;
    const sp_ptx_form *form = instruction->form;
    /* A branch's label may have the name of something in an outer scope. */
    bool branches = form->opcode[0] == 'b' && strcmp(form->opcode, "bra") == 0;
    sp_ptx_token label = {0};
    int label_at = -1;
    parser->operands_stacked = parser->operands_read = 0;
    if (lexer->token.kind != ';' || branches) {
        do {
            sp_ptx_token first = lexer->token;
            if (branches)
                sp_ptx_expect_name(lexer, "a label");
            sp_ptx_operand operand =
                branches ? of_kind(SP_PTX_LABEL) : read_operand(parser, form, 0);
            if (branches || !operand.kind) {
                if (label_at >= 0) /* no instruction takes two */
                    sp_ptx_undeclared(parser, label);
                label = first;
                label_at = parser->operands_stacked;
            }
            push(parser, operand);
        } while (!branches && sp_ptx_accept(lexer, ','));
    }
    if (lexer->token.kind != ';' && lexer->token.line > instruction->line)
        sp_ptx_fail(lexer, lexer->token, "the instruction of line %d lacks a ';' or ',' before %s",
                    instruction->line, sp_ptx_quote(lexer, lexer->token));
    sp_ptx_expect(lexer, ';', "',' or ';'");
    instruction->operand_count = parser->operands_stacked;
    sp_ptx_operand *operands = pop_from(parser, 0);
    instruction->operands = operands;
    if (label_at >= 0)
        sp_ptx_look_up_later(parser, label, &operands[label_at]);
}

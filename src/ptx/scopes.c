/* Each name in a body has a symbol, and each symbol a stack of bindings, the innermost on top.
 * ".reg .b32 %r<900>" is one binding on the symbol "%r". Its member "%r17" gets a binding of its
 * own when it is first used, so a declaration costs the same whatever its count. */
#include "ptx/scopes.h"

typedef struct sp_ptx_binding binding;

typedef struct {
    binding *single;  /* declared by this very name */
    binding *ranges;  /* declared as name<N> */
    binding *members; /* this name as a member of ranges, of which those on top may have ended */
} symbol;

struct sp_ptx_binding {
    binding *shadowed, *older;
    binding **stack; /* that it is on */
    binding *range;  /* of a member */
    int depth;
    bool ended;
    sp_ptx_operand meaning; /* NO_OPERAND for a register that has not been used */
    sp_ptx_type type;
    int vector;
    int64_t count;
};

static symbol *symbol_for(sp_ptx_body *body, const char *text, size_t length)
{
    symbol *found = sp_ptx_find(&body->symbols, text, length);
    if (!found) {
        found = SP_NEW(body->arena, symbol, 1);
        sp_ptx_insert(&body->symbols, text, length, found);
    }
    return found;
}

static _Noreturn void declared_twice(sp_ptx_parser *parser, sp_ptx_token name)
{
    sp_ptx_fail(&parser->lexer, name, "%s is declared twice", sp_ptx_quote(&parser->lexer, name));
}

void sp_ptx_undeclared(sp_ptx_parser *parser, sp_ptx_token name)
{
    sp_ptx_fail(&parser->lexer, name, "%s is not declared", sp_ptx_quote(&parser->lexer, name));
}

static binding *bind_name(sp_ptx_parser *parser, sp_ptx_token name, bool as_range)
{
    sp_ptx_body *body = &parser->body;
    symbol *named = symbol_for(body, name.text, name.length);
    binding **stack = as_range ? &named->ranges : &named->single;
    if (*stack && (*stack)->depth == body->depth)
        declared_twice(parser, name);
    binding *fresh = SP_NEW(body->arena, binding, 1);
    *fresh =
        (binding){.shadowed = *stack, .older = body->newest, .stack = stack, .depth = body->depth};
    return *stack = body->newest = fresh;
}

void sp_ptx_declare(sp_ptx_parser *parser, sp_ptx_token name, sp_ptx_operand meaning)
{
    if (parser->body.depth)
        bind_name(parser, name, false)->meaning = meaning;
    else if (sp_ptx_find(&parser->globals, name.text, name.length))
        declared_twice(parser, name);
    else
        sp_ptx_insert(&parser->globals, name.text, name.length,
                      sp_copy(parser->scratch, &meaning, 1, sizeof meaning));
}

void sp_ptx_declare_registers(sp_ptx_parser *parser, sp_ptx_token name, sp_ptx_type type,
                              int vector, int64_t count)
{
    binding *fresh = bind_name(parser, name, count >= 0);
    fresh->type = type;
    fresh->vector = vector;
    fresh->count = count;
}

/* The innermost range that holds the name. Any of its last digits may start the number. */
static binding *range_of(const sp_ptx_body *body, sp_ptx_token name)
{
    enum { MOST_DIGITS = 10 };
    size_t split = name.length;
    while (split > 1 && name.length - split < MOST_DIGITS && name.text[split - 1] >= '0' &&
           name.text[split - 1] <= '9')
        split--;
    for (; split < name.length; split++) {
        const symbol *prefix = sp_ptx_find(&body->symbols, name.text, split);
        int64_t number = 0;
        for (size_t i = split; i < name.length; i++)
            number = number * 10 + (name.text[i] - '0');
        for (binding *range = prefix ? prefix->ranges : NULL; range; range = range->shadowed)
            if (number < range->count)
                return range;
    }
    return NULL;
}

static binding *member_of(sp_ptx_body *body, symbol *named, binding *range)
{
    while (named->members && named->members->range->ended)
        named->members = named->members->shadowed;
    for (binding *member = named->members; member; member = member->shadowed)
        if (member->range == range)
            return member;
    binding *fresh = SP_NEW(body->arena, binding, 1);
    *fresh = (binding){
        .shadowed = named->members, .range = range, .type = range->type, .vector = range->vector};
    return named->members = fresh;
}

static sp_ptx_operand new_register(sp_ptx_body *body, const char *name, sp_ptx_type type)
{
    *SP_PUSH(body->arena, body->registers, body->register_count) = (sp_ptx_register){name, type};
    return (sp_ptx_operand){.kind = SP_PTX_REGISTER, .index = body->register_count - 1};
}

static sp_ptx_operand first_use(sp_ptx_parser *parser, sp_ptx_token name, const binding *declared)
{
    const char *text = sp_ptx_text_of(parser, name);
    if (declared->vector == 1)
        return new_register(&parser->body, text, declared->type);
    sp_ptx_operand *parts = SP_NEW(parser->arena, sp_ptx_operand, declared->vector);
    for (int i = 0; i < declared->vector; i++)
        parts[i] = new_register(
            &parser->body, sp_format(parser->arena, "%s.%c", text, "xyzw4567"[i]), declared->type);
    return (sp_ptx_operand){
        .kind = SP_PTX_VECTOR, .index = -1, .count = declared->vector, .items = parts};
}

sp_ptx_operand sp_ptx_look_up(sp_ptx_parser *parser, sp_ptx_token name)
{
    sp_ptx_body *body = &parser->body;
    if (body->depth) {
        symbol *named = symbol_for(body, name.text, name.length);
        binding *found = named->single;
        /* Most uses are of a member that has been used before, in the scope of its range. */
        const binding *known = named->members ? named->members->range : NULL;
        if (!found && known && !known->ended && known->depth == body->depth)
            return named->members->meaning;
        binding *range = range_of(body, name);
        if (range && (!found || range->depth > found->depth))
            found = member_of(body, named, range);
        if (found && !found->meaning.kind)
            found->meaning = first_use(parser, name, found);
        if (found)
            return found->meaning;
    }
    const sp_ptx_operand *global = sp_ptx_find(&parser->globals, name.text, name.length);
    return global ? *global : (sp_ptx_operand){.kind = SP_PTX_NO_OPERAND};
}

void sp_ptx_look_up_later(sp_ptx_parser *parser, sp_ptx_token name, sp_ptx_operand *operand)
{
    sp_ptx_body *body = &parser->body;
    /* The list also shrinks, so it grows only past the longest that it has been. */
    if (body->forward_count == body->most_forwards)
        (void)SP_PUSH(body->arena, body->forwards, body->most_forwards);
    body->forwards[body->forward_count++] = (sp_ptx_forward){name, operand};
}

int sp_ptx_open_scope(sp_ptx_parser *parser)
{
    sp_ptx_check_depth(&parser->lexer, parser->body.depth++);
    return parser->body.forward_count;
}

static bool is_label(sp_ptx_operand_kind kind)
{
    return kind == SP_PTX_LABEL || kind == SP_PTX_TARGETS || kind == SP_PTX_PROTOTYPE;
}

void sp_ptx_close_scope(sp_ptx_parser *parser, int mark)
{
    sp_ptx_body *body = &parser->body;
    int kept = mark;
    for (int i = mark; i < body->forward_count; i++) {
        sp_ptx_forward use = body->forwards[i];
        const symbol *named = sp_ptx_find(&body->symbols, use.name.text, use.name.length);
        const binding *found = named ? named->single : NULL;
        if (!found || found->depth != body->depth || !is_label(found->meaning.kind))
            body->forwards[kept++] = use;
        else if (use.operand->kind == SP_PTX_LABEL && found->meaning.kind != SP_PTX_LABEL)
            sp_ptx_fail(&parser->lexer, use.name, "%s does not mark an instruction",
                        sp_ptx_quote(&parser->lexer, use.name));
        else
            *use.operand = found->meaning;
    }
    body->forward_count = kept;
    for (; body->newest && body->newest->depth == body->depth; body->newest = body->newest->older) {
        *body->newest->stack = body->newest->shadowed;
        body->newest->ended = true;
    }
    body->depth--;
}

void sp_ptx_settle_names(sp_ptx_parser *parser)
{
    for (int i = 0; i < parser->body.forward_count; i++) {
        sp_ptx_forward use = parser->body.forwards[i];
        const sp_ptx_operand *global =
            sp_ptx_find(&parser->globals, use.name.text, use.name.length);
        if (use.operand->kind == SP_PTX_LABEL)
            sp_ptx_fail(&parser->lexer, use.name, "no label %s is in reach",
                        sp_ptx_quote(&parser->lexer, use.name));
        if (!global)
            sp_ptx_undeclared(parser, use.name);
        use.operand->kind = global->kind;
        use.operand->index = global->index;
    }
    parser->body.forward_count = 0;
}

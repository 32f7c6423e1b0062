#include "ptx/forms.h"

#include "ptx/limits.h"

static const struct {
    char name[8];
    int bits;
} types[SP_PTX_TYPE_COUNT] = {
    [SP_PTX_PRED] = {"pred", 1},
    [SP_PTX_B1] = {"b1", 1},
    [SP_PTX_B8] = {"b8", 8},
    [SP_PTX_B16] = {"b16", 16},
    [SP_PTX_B32] = {"b32", 32},
    [SP_PTX_B64] = {"b64", 64},
    [SP_PTX_B128] = {"b128", 128},
    [SP_PTX_U2] = {"u2", 2},
    [SP_PTX_U4] = {"u4", 4},
    [SP_PTX_U8] = {"u8", 8},
    [SP_PTX_U16] = {"u16", 16},
    [SP_PTX_U32] = {"u32", 32},
    [SP_PTX_U64] = {"u64", 64},
    [SP_PTX_U16X2] = {"u16x2", 32},
    [SP_PTX_S2] = {"s2", 2},
    [SP_PTX_S4] = {"s4", 4},
    [SP_PTX_S8] = {"s8", 8},
    [SP_PTX_S16] = {"s16", 16},
    [SP_PTX_S32] = {"s32", 32},
    [SP_PTX_S64] = {"s64", 64},
    [SP_PTX_S16X2] = {"s16x2", 32},
    [SP_PTX_F16] = {"f16", 16},
    [SP_PTX_F16X2] = {"f16x2", 32},
    [SP_PTX_BF16] = {"bf16", 16},
    [SP_PTX_BF16X2] = {"bf16x2", 32},
    [SP_PTX_TF32] = {"tf32", 32},
    [SP_PTX_F32] = {"f32", 32},
    [SP_PTX_F32X2] = {"f32x2", 64},
    [SP_PTX_F64] = {"f64", 64},
    [SP_PTX_E4M3] = {"e4m3", 8},
    [SP_PTX_E4M3X2] = {"e4m3x2", 16},
    [SP_PTX_E4M3X4] = {"e4m3x4", 32},
    [SP_PTX_E5M2] = {"e5m2", 8},
    [SP_PTX_E5M2X2] = {"e5m2x2", 16},
    [SP_PTX_E5M2X4] = {"e5m2x4", 32},
    [SP_PTX_E2M1] = {"e2m1", 4},
    [SP_PTX_E2M1X2] = {"e2m1x2", 8},
    [SP_PTX_E2M1X4] = {"e2m1x4", 16},
    [SP_PTX_E2M3] = {"e2m3", 6},
    [SP_PTX_E2M3X2] = {"e2m3x2", 16},
    [SP_PTX_E2M3X4] = {"e2m3x4", 32},
    [SP_PTX_E3M2] = {"e3m2", 6},
    [SP_PTX_E3M2X2] = {"e3m2x2", 16},
    [SP_PTX_E3M2X4] = {"e3m2x4", 32},
    [SP_PTX_UE4M3] = {"ue4m3", 8},
    [SP_PTX_UE8M0] = {"ue8m0", 8},
    [SP_PTX_UE8M0X2] = {"ue8m0x2", 16},
    [SP_PTX_OPAQUE] = {"texref", 64},
};

const char *sp_ptx_type_name(sp_ptx_type type)
{
    return types[type].name;
}

int sp_ptx_type_bits(sp_ptx_type type)
{
    return types[type].bits;
}

static bool is(const char *name, size_t length, const char *wanted)
{
    return length && name[0] == wanted[0] && strncmp(name, wanted, length) == 0 && !wanted[length];
}

sp_ptx_type sp_ptx_type_named(const char *name, size_t length)
{
    for (int type = SP_PTX_PRED; type < SP_PTX_TYPE_COUNT; type++)
        if (is(name, length, types[type].name))
            return (sp_ptx_type)type;
    bool opaque = is(name, length, "samplerref") || is(name, length, "surfref");
    return opaque ? SP_PTX_OPAQUE : SP_PTX_NO_TYPE;
}

sp_ptx_space sp_ptx_space_named(const char *name, size_t length)
{
    static const char *const names[] = {
        [SP_PTX_GLOBAL] = "global", [SP_PTX_SHARED] = "shared", [SP_PTX_LOCAL] = "local",
        [SP_PTX_CONST] = "const",   [SP_PTX_PARAM] = "param",
    };
    const char *colon = memchr(name, ':', length);
    for (int space = SP_PTX_GLOBAL; space < SP_COUNT(names); space++)
        if (is(name, colon ? (size_t)(colon - name) : length, names[space]))
            return (sp_ptx_space)space;
    return SP_PTX_GENERIC;
}

int sp_ptx_vector_named(const char *name, size_t length)
{
    return length == 2 && name[0] == 'v' && strchr("248", name[1]) ? name[1] - '0' : 1;
}

bool sp_ptx_has(const sp_ptx_form *form, const char *modifier)
{
    for (int i = 0; i < form->modifier_count; i++)
        if (strcmp(form->modifiers[i], modifier) == 0)
            return true;
    return false;
}

static _Noreturn void too_many_modifiers(sp_ptx_parser *parser, sp_ptx_token at)
{
    sp_ptx_fail(&parser->lexer, at,
                "this instruction is past the limit of %d modifiers, %d of them types",
                SP_PTX_MAX_MODIFIERS, SP_PTX_MAX_TYPES);
}

static sp_ptx_form *new_form(sp_ptx_parser *parser, sp_ptx_token at, const char *text,
                             size_t length)
{
    sp_ptx_form *form = SP_NEW(parser->arena, sp_ptx_form, 1);
    char *parts = sp_substring(parser->arena, text, length);
    const char *modifiers[SP_PTX_MAX_MODIFIERS];
    *form = (sp_ptx_form){.index = parser->module->form_count++,
                          .text = sp_substring(parser->arena, text, length),
                          .opcode = parts,
                          .vector = 1};
    for (char *dot = parts; (dot = strchr(dot, '.'));) {
        *dot++ = '\0';
        size_t size = strcspn(dot, ".");
        sp_ptx_type type = sp_ptx_type_named(dot, size);
        sp_ptx_space space = sp_ptx_space_named(dot, size);
        if (form->modifier_count == SP_PTX_MAX_MODIFIERS ||
            (type && form->type_count == SP_PTX_MAX_TYPES))
            too_many_modifiers(parser, at);
        modifiers[form->modifier_count++] = dot;
        if (type)
            form->types[form->type_count++] = type;
        else if (space && !form->spaces[1])
            form->spaces[form->spaces[0] != SP_PTX_GENERIC] = space;
        else if (form->vector == 1)
            form->vector = sp_ptx_vector_named(dot, size);
    }
    form->modifiers =
        sp_copy(parser->arena, modifiers, (size_t)form->modifier_count, sizeof *modifiers);
    return form;
}

const sp_ptx_form *sp_ptx_read_form(sp_ptx_parser *parser, sp_ptx_token word)
{
    sp_ptx_lexer *lexer = &parser->lexer;
    const char *text = word.text;
    size_t length = word.length;
    if (lexer->token.kind == SP_TOKEN_DIRECTIVE) {
        sp_text joined = {.arena = parser->body.arena};
        sp_text_add(&joined, text, length);
        for (int count = 0; lexer->token.kind == SP_TOKEN_DIRECTIVE; sp_ptx_advance(lexer)) {
            if (++count > SP_PTX_MAX_MODIFIERS)
                too_many_modifiers(parser, word);
            sp_text_add(&joined, lexer->token.text, lexer->token.length);
        }
        text = joined.data;
        length = joined.length;
    }
    sp_ptx_form *form = sp_ptx_find(&parser->forms, text, length);
    if (!form) {
        if (text[0] < 'a' || text[0] > 'z')
            sp_ptx_fail(lexer, word, "expected an instruction, not %s", sp_ptx_quote(lexer, word));
        form = new_form(parser, word, text, length);
        sp_ptx_insert(&parser->forms, form->text, length, form);
    }
    return form;
}

/* The PTX parser on small modules: what each construct becomes, and what damage is reported. */
#include "base/text.h"
#include "check.h"
#include "ptx/survey.h"

#include <string.h>

#define HEAD ".version 8.7\n.target sm_90a\n.address_size 64\n"
/* The body starts on line 5. */
#define KERNEL(body) HEAD ".entry k(.param .u64 in) { .reg .b32 %r<9>; .reg .pred p, q;\n" body "}"

static sp_ptx_module *parsed(sp_arena *arena, const char *text)
{
    sp_ptx_error error;
    /* With no NUL after it, so that a read past the end is caught. */
    sp_ptx_module *module =
        sp_ptx_parse(arena, sp_copy(arena, text, strlen(text), 1), strlen(text), &error);
    CHECK(module, "line %d: %s in\n%s", error.line, error.message, text);
    return module;
}

static void show(sp_text *out, const sp_ptx_module *module, const sp_ptx_function *function,
                 const sp_ptx_operand *operand)
{
    static const char *const brackets[] = {
        [SP_PTX_TARGETS] = "<>", [SP_PTX_VECTOR] = "{}",  [SP_PTX_PAIR] = "||",
        [SP_PTX_LIST] = "()",    [SP_PTX_ADDRESS] = "[]",
    };
    int64_t offset = operand->value;
    sp_text_put(out, operand->negated ? "!" : "");
    if (operand->kind == SP_PTX_REGISTER) {
        sp_text_printf(out, "%s#%d%s", function->registers[operand->index].name, operand->index,
                       operand->name ? operand->name : "");
    } else if (operand->kind == SP_PTX_SPECIAL) {
        sp_text_put(out, operand->name);
    } else if (operand->kind == SP_PTX_INTEGER) {
        sp_text_printf(out, "%" PRId64, operand->value);
        offset = 0;
    } else if (operand->kind == SP_PTX_FLOAT32 || operand->kind == SP_PTX_FLOAT64) {
        sp_text_printf(out, "%c%" PRIx64, "fd"[operand->kind == SP_PTX_FLOAT64], operand -> value);
        offset = 0;
    } else if (operand->kind == SP_PTX_VARIABLE) {
        sp_text_printf(out, "&%s", module->variables[operand->index].name);
    } else if (operand->kind == SP_PTX_FUNCTION) {
        sp_text_printf(out, "%s()", module->functions[operand->index].name);
    } else if (operand->kind == SP_PTX_LABEL) {
        sp_text_printf(out, "@%d", operand->index);
    } else if (operand->kind == SP_PTX_SINK || operand->kind == SP_PTX_PROTOTYPE) {
        sp_text_put(out, operand->kind == SP_PTX_SINK ? "_" : "prototype");
    } else {
        sp_text_add(out, brackets[operand->kind], 1);
        for (int i = 0; i < operand->count; i++) {
            sp_text_put(out, i ? " " : "");
            show(out, module, function, &operand->items[i]);
        }
        sp_text_add(out, brackets[operand->kind] + 1, 1);
    }
    if (offset)
        sp_text_printf(out, "%+" PRId64, offset);
}

/* Holds the last function's instructions to `wanted`, where a register is "name#index". */
static void reads_as(sp_arena *arena, const char *text, const char *wanted)
{
    const sp_ptx_module *module = parsed(arena, text);
    const sp_ptx_function *function = &module->functions[module->function_count - 1];
    sp_text out = {.arena = arena};
    for (int i = 0; i < function->instruction_count; i++) {
        const sp_ptx_instruction *instruction = &function->instructions[i];
        if (instruction->guard >= 0)
            sp_text_printf(&out, "if %s#%d ", instruction->guard_negated ? "!" : "",
                           instruction->guard);
        sp_text_put(&out, instruction->form->text);
        for (int j = 0; j < instruction->operand_count; j++) {
            sp_text_put(&out, " ");
            show(&out, module, function, &instruction->operands[j]);
        }
        sp_text_put(&out, ";");
    }
    CHECK(strcmp(sp_text_string(&out), wanted) == 0, "%s\ngave %s", text, sp_text_string(&out));
}

static void test_operands(sp_arena *arena)
{
    static const char *const cases[][2] = {
        {KERNEL("@!p ld.param.v2.u32 {%r1,_}, [in+8];"),
         "if !#0 ld.param.v2.u32 {%r1#1 _} [&in]+8;"},
        {KERNEL("st [%r1+-4], 1; st [ %r1 - 4 + 2*4 ], 1; st [64], 1;"),
         "st [%r1#0]-4 1;st [%r1#0]+4 1;st [0]+64 1;"},
        {KERNEL("setp.lt.and.s32 p|q, %tid.x, WARP_SZ, !q;"),
         "setp.lt.and.s32 |p#0 q#1| %tid.x 32 !q#1;"},
        {KERNEL("tex {%r1,%r2}|p, [in, {%r3}];"), "tex |{%r1#0 %r2#1} p#2| [&in {%r3#3}];"},
        {KERNEL("never.heard::of .u32 %envreg31, %pm3_64;"),
         "never.heard::of.u32 %envreg31 %pm3_64;"},
        {KERNEL("x 0x1F, 017, 0b11, 5U, -1, 0xffffffffffffffff;"), "x 31 15 3 5 -1 -1;"},
        {KERNEL("x 0f3F800000, -0f3F800000, 0d3FF0000000000000, 1.5, -.5e1, 25e-2;"),
         "x f3f800000 fbf800000 d3ff0000000000000 d3ff8000000000000 dc014000000000000 "
         "d3fd0000000000000;"},
        {KERNEL("x 1+2*3, (1<<4)|1, -8>>1, (.u64)-8>>60, -7/2, 7 % 4, -1<0, -1<0U, 1?2:3, !5, ~0;"),
         "x 7 17 -4 15 -3 3 1 0 2 0 -1;"},
        {KERNEL(".reg .v2 .f32 v; mov v, {v.y, v.r};"), "mov {v.x#0 v.y#1} {v.y#1 v.x#0};"},
        {KERNEL("vmad %r1.h0, -%r2.b3;"), "vmad %r1#0h0 !%r2#1b3;"},
        {KERNEL(".shared .u32 s[8]; mov %r1, s[2]; mov %r1, s+4; ld %r1, s[3];"),
         "mov %r1#0 &s+8;mov %r1#0 &s+4;ld %r1#0 [&s]+12;"},
        {KERNEL("/* } */ x; // }\n.pragma \"}\"; ;y;"), "x;y;"},
    };
    for (int i = 0; i < SP_COUNT(cases); i++)
        reads_as(arena, cases[i][0], cases[i][1]);
}

static void test_scopes(sp_arena *arena)
{
    static const char *const cases[][2] = {
        {KERNEL("x p; {.reg.pred p; x p;} {.reg.pred p; x p;} x p;"), "x p#0;x p#1;x p#2;x p#0;"},
        {KERNEL("x %r1; {.reg .b32 %r<2>; x %r1, %r2;} x %r1; {.reg .b32 %r1; x %r1;}"),
         "x %r1#0;x %r1#1 %r2#2;x %r1#0;x %r1#3;"},
        {KERNEL(".reg .b32 x2<2>; x x21;"), "x x21#0;"},
        {KERNEL("{a: bra a; bra b; b:} {a: bra a; bra b;} x; b:"),
         "bra @0;bra @2;bra @2;bra @5;x;"},
        {KERNEL("a: x; {bra a; x; a: x;}"), "x;bra @3;x;x;"},
        {KERNEL("{bra p; p: x;}"), "bra @1;x;"},
        {KERNEL("L0: x; t: .branchtargets L<2>, end; brx.idx %r1, t; L1: x; end:"),
         "x;brx.idx %r1#0 <@0 @2 @3>;x;"},
        {HEAD ".func (.reg .b32 r) f(.reg .b32 a, .param .b8 b[4]) { add r, a, b; }",
         "add r#0 a#1 &b;"},
        {HEAD ".func f(){} .func g(); .alias g, f; .entry k { .reg .b64 a; .param .b32 x;"
              "call.uni (x), g, (); t: .calltargets f; call a, (x), t;"
              "u: .callprototype (.param .b32 _) _ (); call (x), a, (), u; }",
         "call.uni (&x) f() ();call a#0 (&x) <f()>;call (&x) a#0 () prototype;"},
    };
    for (int i = 0; i < SP_COUNT(cases); i++)
        reads_as(arena, cases[i][0], cases[i][1]);
}

static void test_forms(sp_arena *arena)
{
    const sp_ptx_module *module =
        parsed(arena, KERNEL("cp.async.shared::cluster.v4.global.f16.e4m3x2; x; x;"));
    const sp_ptx_instruction *instructions = module->functions[0].instructions;
    const sp_ptx_form *form = instructions[0].form;
    CHECK(!strcmp(form->opcode, "cp") && form->modifier_count == 6 && form->vector == 4, "opcode");
    CHECK(sp_ptx_has(form, "shared::cluster") && !sp_ptx_has(form, "shared"), "modifiers");
    CHECK(form->spaces[0] == SP_PTX_SHARED && form->spaces[1] == SP_PTX_GLOBAL, "spaces");
    CHECK(form->type_count == 2 && form->types[0] == SP_PTX_F16, "types");
    CHECK_EQUAL(sp_ptx_type_bits(form->types[1]), 16);
    CHECK(instructions[1].form == instructions[2].form && module->form_count == 2, "shared forms");
    CHECK(module->version == 87 && module->target == 90 && module->target_suffix == 'a', "head");
}

static void test_variables(sp_arena *arena)
{
    const sp_ptx_module *module = parsed(
        arena, HEAD ".extern .global .u16 grid[2][3];\n"
                    ".visible .global .attribute(.managed) .u16 grid[2][3] = {{1, -2}, {3}};\n"
                    ".const .f32 reals[] = {1.0, 2, 0f40400000};\n"
                    ".global .u8 packed[3] = {7, 0xFF00(generic(later)+8), 0xFF00(0x1234)};\n"
                    ".extern .shared .align 16 .b8 later[];\n"
                    ".entry k(.param .u64 .ptr .global .align 1 p, .param .align 8 .b8 s[24])\n"
                    ".reqntid 32, 4 .maxnreg 40 .reqnctapercluster 2 .explicitcluster {}");
    const sp_ptx_variable *v = module->variables;
    CHECK_EQUAL(module->variable_count, 6);
    CHECK(v[0].managed && !v[0].is_extern && v[0].bytes == 12 && v[0].alignment == 2, "grid");
    CHECK(v[0].initial_bytes == 8 && !memcmp(v[0].initial, "\1\0\xfe\xff\0\0\3\0", 8), "its data");
    CHECK(v[1].bytes == 12 && !v[1].unsized && v[1].space == SP_PTX_CONST &&
              !memcmp(v[1].initial, (uint32_t[]){0x3f800000, 0x40000000, 0x40400000}, 12),
          "reals");
    const sp_ptx_relocation *byte = v[2].relocations;
    CHECK(v[2].relocation_count == 1 && !memcmp(v[2].initial, "\7\0\x12", 3), "packed");
    CHECK(byte->offset == 1 && byte->size == 1 && byte->shift == 8 && byte->target.generic &&
              byte->target.index == 3 && byte->target.value == 8,
          "its address");
    CHECK(v[3].unsized && v[3].is_extern && v[3].alignment == 16 && v[3].function == -1, "later");
    CHECK(v[4].is_pointer && v[4].pointee_space == SP_PTX_GLOBAL && v[4].alignment == 8, "p");
    CHECK(v[5].bytes == 24 && v[5].is_array && v[5].function == 0 && v[5].line == 9, "s");
    const sp_ptx_function *k = module->functions;
    CHECK(k->reqntid[0] == 32 && k->reqntid[1] == 4 && k->reqntid[2] == 1 && !k->maxntid[0] &&
              k->maxnreg == 40 && k->reqnctapercluster[0] == 2 && k->explicitcluster,
          "attributes");
}

/* Plain numbers are read by a quicker way than the others. */
static void test_tables_of_bytes(sp_arena *arena)
{
    enum { COUNT = 10000 };
    static const char *const spellings[] = {"%d, ",  "%d,",   "%d,\n",    "%d , ",    "0%o, ",
                                            "0x%x,", "%dU, ", "%d+256, ", "%d,/*1,*/"};
    sp_text text = {.arena = arena};
    uint8_t wanted[COUNT];
    sp_text_printf(&text, HEAD ".global .b8 t[] = {");
    for (int i = 0; i < COUNT; i++) {
        const int spelling = i < COUNT / 2 ? 0 : i / 3 % SP_COUNT(spellings);
        const char *const rest = strchr(spellings[spelling], '%');
        wanted[i] = (uint8_t)(i * 37 % 256);
        sp_text_add(&text, spellings[spelling], (size_t)(rest - spellings[spelling]));
        sp_text_printf(&text,
                       rest[1] == 'd'   ? "%d%s"
                       : rest[1] == 'o' ? "%o%s"
                                        : "%x%s",
                       wanted[i], rest + 2);
    }
    sp_text_printf(&text, "7};");
    const sp_ptx_variable *table = parsed(arena, text.data)->variables;
    CHECK_EQUAL(table->bytes, COUNT + 1);
    CHECK(!memcmp(table->initial, wanted, COUNT), "its data");
}

static void test_places(sp_arena *arena)
{
    const sp_ptx_module *module =
        parsed(arena, KERNEL("x; .loc 7 9 1\n.loc 2 8 1, function_name $s+1, inlined_at 7 9 1\n"
                             ".loc 2 5 3, function_name $s, inlined_at 2 8 1\n x;"
                             ".loc 7 10 1\n.loc 2 8 1, function_name $s+1, inlined_at 7 10 1\n"
                             ".loc 2 5 3, function_name $s, inlined_at 2 8 1\n x; .loc 3 1 1\n "
                             "x;") ".file 2 \"/inc\" \"caf\\303\\251.h\" .file 7 "
                                   "\"C:\\\\k.cu\", 1, 2\n"
                                   ".section .debug_str { $s:\n.b8 102,103\n.b8 0 } .section "
                                   ".debug_loc { .b32 .debug_str }");
    const sp_ptx_instruction *instructions = module->functions[0].instructions;
    CHECK_EQUAL(instructions[0].place, -1);
    for (int i = 1; i <= 2; i++) {
        const sp_ptx_place *inner = &module->places[instructions[i].place];
        const sp_ptx_place *middle = &module->places[inner->inlined_at];
        const sp_ptx_place *outer = &module->places[middle->inlined_at];
        CHECK(inner->line == 5 && inner->column == 3 && !strcmp(inner->function, "fg"), "inner");
        CHECK(middle->line == 8 && !strcmp(middle->function, "g"), "middle");
        CHECK(outer->line == 8 + i && outer->inlined_at == -1 && !outer->function, "outer");
        CHECK(!strcmp(module->files[inner->file], "/inc/caf\xc3\xa9.h") &&
                  !strcmp(module->files[outer->file], "C:\\k.cu"),
              "files");
    }
    CHECK_EQUAL(module->places[instructions[3].place].file, -1);
}

/* Lines 9 and 10 call a template at line 8, which calls `a` for the one and `b` for the other. */
static void test_return_to_an_earlier_chain(sp_arena *arena)
{
    const sp_ptx_module *module = parsed(
        arena,
        KERNEL(
            ".loc 1 9 1\n.loc 1 8 1, function_name $t, inlined_at 1 9 1\n"
            ".loc 1 2 1, function_name $a, inlined_at 1 8 1\n x;"
            ".loc 1 10 1\n.loc 1 8 1, function_name $t, inlined_at 1 10 1\n"
            ".loc 1 4 1, function_name $b, inlined_at 1 8 1\n x;"
            ".loc 1 3 1, function_name $a, inlined_at 1 8 1\n x;"
            ".loc 1 5 1, function_name $b, inlined_at 1 8 1\n x;") ".file 1 \"k.cu\" .section "
                                                                   ".debug_str { $t: .b8 116,0 $a: "
                                                                   ".b8 97,0 $b: .b8 98,0 }");
    for (int i = 0; i < 4; i++) {
        const sp_ptx_place *inner = &module->places[module->functions[0].instructions[i].place];
        CHECK_EQUAL(module->places[module->places[inner->inlined_at].inlined_at].line, 9 + i % 2);
    }
}

static void test_bodies_on_demand(sp_arena *arena)
{
    const char *text = HEAD ".func f() {x;} .func g() {x;} .global .u64 table[1] = {g};\n"
                            ".func h() { call f; call h; } .entry k() { ld _, [table]; call h; }\n"
                            ".entry broken() { x y; }";
    sp_ptx_error error;
    sp_ptx_module *module = sp_ptx_outline(arena, text, strlen(text), &error);
    CHECK(module && !module->functions[0].body_read, "outline");
    CHECK(sp_ptx_read_body(module, 2, &error) && !module->functions[1].body_read, "h");
    CHECK(sp_ptx_read_body(module, 3, &error), "k");
    sp_ptx_reach reach = sp_ptx_reached(arena, module, 3);
    for (int i = 0; i < 5; i++)
        CHECK(module->functions[i].body_read == (i < 4) && reach.functions[i] == (i < 4), "%d", i);
    CHECK(reach.variables[0] && !sp_ptx_reached(arena, module, 2).variables[0], "table");
    CHECK(!sp_ptx_read_body(module, 4, &error) && error.line == 6, "broken");
    CHECK(!sp_ptx_read_body(module, 0, &error), "after a failure");
}

static void test_survey(sp_arena *arena)
{
    const char *text =
        HEAD ".shared .b8 both[100]; .shared .b8 bo[1000]; .extern .shared .b8 dynamic[];\n"
             ".entry a() {\n.shared .u32 own[2];\n.shared .u32 idle[50];\n"
             "x own; x; x; x; x both, both, dynamic; // bo idle\n}\n"
             ".entry b() { x both; .pragma \"/* bo\"; } .entry stub() { ret; } .entry late() { "
             "ret; ret; ret; x; }";
    sp_ptx_error error;
    const sp_ptx_kernel_facts *facts;
    CHECK(sp_ptx_survey(arena, text, strlen(text), &facts, &error), "%s", error.message);
    for (int i = 0; i < 4; i++) {
        CHECK_EQUAL(facts[i].least_shared_bytes, ((int[]){108, 100, 0, 0})[i]);
        CHECK_EQUAL(facts[i].is_stub, i == 2);
    }
}

/* Under ASan, from memory that ends with the text. */
static void test_survey_stays_in_the_text(sp_arena *arena)
{
    static const char text[] = HEAD ".entry k() { .shared .b8 unused[4]; x; }";
    char *exact = malloc(sizeof text - 1);
    CHECK(exact, "no memory");
    memcpy(exact, text, sizeof text - 1);
    sp_ptx_error error;
    const sp_ptx_kernel_facts *facts;
    CHECK(sp_ptx_survey(arena, exact, sizeof text - 1, &facts, &error), "%s", error.message);
    CHECK_EQUAL(facts[0].least_shared_bytes, 0);
    free(exact);
}

static void test_stubs_and_calls(sp_arena *arena)
{
    const char *text = HEAD
        ".extern .func vprintf(); .func shares() { .shared .u32 s; x s; }\n"
        ".entry complains(.param .u32 n) { .param .u64 p; st.param.u64 [p], 0; call vprintf; }\n"
        ".entry prints(.param .u32 n) { .reg .u32 r; ld.param.u32 r, [n]; call vprintf; }\n"
        ".entry calls() { call shares; } .entry alone() { x; }";
    sp_ptx_error error;
    const sp_ptx_kernel_facts *facts;
    CHECK(sp_ptx_survey(arena, text, strlen(text), &facts, &error), "%s", error.message);
    CHECK(facts[2].is_stub && !facts[3].is_stub && !facts[4].is_stub, "stubs");
    CHECK(facts[4].may_have_more && !facts[5].may_have_more, "calls");
}

static void refused(sp_arena *arena, const char *text, int line, const char *message)
{
    sp_ptx_error error;
    CHECK(!sp_ptx_parse(arena, text, strlen(text), &error), "%.300s", text);
    CHECK(error.line == line && strstr(error.message, message), "%.300s\ngave %d: %s", text,
          error.line, error.message);
}

static void test_recent_syntax(sp_arena *arena)
{
    const sp_ptx_module *module =
        parsed(arena, HEAD
               ".nv_intermediate_source_section { .code_block { .ir_name: \"TileIR\"\n"
               ".sourceFileName: 1 .source_begin\n#if \" } \xff\n.source_end } }\n"
               ".entry k() .language \"ptx\", 3 .minperctamemory 2048 .reqntid 64 {\n"
               ".loc 1 2 3 .loc_intermediate 1 9 9 x %perctamemorysize, %locality_domain_id; }");
    const sp_ptx_instruction *first = module->functions[0].instructions;
    CHECK_EQUAL(module->functions[0].reqntid[0], 64);
    CHECK_EQUAL(first->line, 9);
    CHECK_EQUAL(module->places[first->place].line, 2);

    const char *later =
        ".version 12.0 .target sm_200\n.novel 1 { .a } .entry a() .odd 3, b .maxntid 96"
        " { x; } .entry b() { .novel; }";
    sp_ptx_error error;
    const sp_ptx_kernel_facts *facts;
    refused(arena, later, 2, "this is PTX 12.0");
    module = sp_ptx_survey(arena, later, strlen(later), &facts, &error);
    CHECK(module && module->functions[0].maxntid[0] == 96, "%s", error.message);
    CHECK(!facts[0].may_have_more && facts[1].may_have_more,
          "what was not read is not vouched for");
}

static void test_damage(sp_arena *arena)
{
    static const struct {
        const char *text;
        int line;
        const char *message;
    } cases[] = {
        {"", 1, "the .version that PTX starts with"},
        {".version 8\n", 1, "a version such as"},
        {".version 8.0\n.entry k(){}", 2, "the .target"},
        {HEAD HEAD, 4, "a second module"},
        {HEAD "#include <x>", 4, "preprocessor"},
        {HEAD ".entry k() {\nret;", 4, "never closed"},
        {HEAD ".entry k(.param .u32 a", 4, "not the end of the file"},
        {HEAD ".entry k() {}\n.entry k() {}", 5, "'k' is defined twice"},
        {HEAD ".entry k() .reqntid 0 {}", 4, "from 1 to"},
        {HEAD ".global .u8 a[1] = {1, 2};", 4, "more values"},
        {HEAD ".global .u8 a[3] = {1, 2, 3, 4, 5, 6, 7};", 4, "more values"},
        {HEAD ".global .u64 a = b;", 4, "'b' is not declared"},
        {HEAD ".shared .u8 a = 1;", 4, "initial values"},
        {HEAD ".shared .align 3 .u8 a;", 4, "power of two"},
        {HEAD ".shared .u64 a[1<<31][1<<31];", 4, "larger than the limit"},
        {HEAD ".global .u8 a[2][1<<31] = {{}, {1}};", 4, "initial data is larger"},
        {HEAD "\n/* open", 5, "comment has no end"},
        {HEAD ".file 1 \"open\n", 4, "no closing quote"},
        {KERNEL("x;\nx %r9;"), 6, "'%r9' is not declared"},
        {KERNEL("x %tid.q;"), 5, "'%tid.q' is not declared"},
        {KERNEL("{ .reg .b32 t; }\nx [t];"), 6, "'t' is not declared"},
        {KERNEL("{ a: x; }\nbra a;"), 6, "no label 'a'"},
        {KERNEL("a: x;\na: x;"), 6, "declared twice"},
        {KERNEL("@%r1 x;"), 5, "not a predicate"},
        {KERNEL("x %r1\nx %r2;"), 6, "of line 5 lacks a ';'"},
        {KERNEL("x %r1, ;"), 5, "expected a value"},
        {KERNEL("x [{%r1}];"), 5, "an address starts"},
        {KERNEL("x 1/0;"), 5, "divides by zero"},
        {KERNEL("x 0f3F80;"), 5, "not a number"},
        {KERNEL("x 18446744073709551616;"), 5, "64 bits"},
        {KERNEL("x\xc2\xa0%r1;"), 5, "U+00A0"},
        {KERNEL("x \x1b;"), 5, "'\\x1b'"},
    };
    for (int i = 0; i < SP_COUNT(cases); i++)
        refused(arena, cases[i].text, cases[i].line, cases[i].message);
}

static void test_limits(sp_arena *arena)
{
    static const struct {
        const char *before, *open, *middle, *close, *after;
        int most;
    } cases[] = {
        {"", "{", "", "}", "", 63},
        {"x ", "(", "1", ")", ";", 64},
        {"x ", "{", "1", "}", ";", 64},
        {"x ", "1,", "1", "", ";", 1023},
        {"x", ".a", "", "", ";", 32},
        {"x", ".u32", "", "", ";", 8},
        {".local .u8 a", "[1]", "", "", ";", 64},
        {"x", "x", "", "", ";", (1 << 20) - 1},
    };
    for (int i = 0; i < 2 * SP_COUNT(cases); i++) {
        sp_text text = {.arena = arena};
        sp_text_printf(&text, HEAD ".entry k() { %s", cases[i / 2].before);
        sp_text_repeat(&text, cases[i / 2].open, cases[i / 2].most + i % 2);
        sp_text_put(&text, cases[i / 2].middle);
        sp_text_repeat(&text, cases[i / 2].close, cases[i / 2].most + i % 2);
        sp_text_printf(&text, "%s }", cases[i / 2].after);
        if (i % 2)
            refused(arena, text.data, 4, "limit");
        else
            parsed(arena, text.data);
    }
}

static void run(sp_arena *arena)
{
    test_operands(arena);
    test_scopes(arena);
    test_forms(arena);
    test_variables(arena);
    test_tables_of_bytes(arena);
    test_places(arena);
    test_return_to_an_earlier_chain(arena);
    test_bodies_on_demand(arena);
    test_survey(arena);
    test_survey_stays_in_the_text(arena);
    test_stubs_and_calls(arena);
    test_recent_syntax(arena);
    test_damage(arena);
    test_limits(arena);
}

CHECK_MAIN(run)

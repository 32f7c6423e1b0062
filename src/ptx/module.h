/* A PTX module as data: its functions, variables, instructions and source lines.
 *
 * An instruction is an opcode, modifiers and operands. The parser checks the syntax and resolves
 * every name, but has no list of opcodes: whoever runs an instruction checks that its operands
 * suit it. For
 *
 *     @!%p1 ld.shared.v2.f32 {%f1, %f2}, [tile+8];
 *
 * the guard is a negated REGISTER; the form has the opcode "ld", the modifiers "shared", "v2" and
 * "f32", and one type; the operands are a VECTOR of two REGISTERs, and an ADDRESS whose one item is
 * a VARIABLE and whose value is 8. Every index below is valid, and -1 means none. */
#ifndef SP_PTX_MODULE_H
#define SP_PTX_MODULE_H

#include "base/arena.h"

#include <stdint.h>

typedef enum {
    SP_PTX_NO_TYPE,
    SP_PTX_PRED,
    SP_PTX_B1,
    SP_PTX_B8,
    SP_PTX_B16,
    SP_PTX_B32,
    SP_PTX_B64,
    SP_PTX_B128,
    SP_PTX_U2,
    SP_PTX_U4,
    SP_PTX_U8,
    SP_PTX_U16,
    SP_PTX_U32,
    SP_PTX_U64,
    SP_PTX_U16X2,
    SP_PTX_S2,
    SP_PTX_S4,
    SP_PTX_S8,
    SP_PTX_S16,
    SP_PTX_S32,
    SP_PTX_S64,
    SP_PTX_S16X2,
    SP_PTX_F16,
    SP_PTX_F16X2,
    SP_PTX_BF16,
    SP_PTX_BF16X2,
    SP_PTX_TF32,
    SP_PTX_F32,
    SP_PTX_F32X2,
    SP_PTX_F64,
    SP_PTX_E4M3,
    SP_PTX_E4M3X2,
    SP_PTX_E4M3X4,
    SP_PTX_E5M2,
    SP_PTX_E5M2X2,
    SP_PTX_E5M2X4,
    SP_PTX_E2M1,
    SP_PTX_E2M1X2,
    SP_PTX_E2M1X4,
    SP_PTX_E2M3,
    SP_PTX_E2M3X2,
    SP_PTX_E2M3X4,
    SP_PTX_E3M2,
    SP_PTX_E3M2X2,
    SP_PTX_E3M2X4,
    SP_PTX_UE4M3,
    SP_PTX_UE8M0,
    SP_PTX_UE8M0X2,
    SP_PTX_OPAQUE, /* .texref, .samplerref and .surfref: 64 bits here */
    SP_PTX_TYPE_COUNT,
} sp_ptx_type;

/* Without the dot: "f32". */
const char *sp_ptx_type_name(sp_ptx_type type);
int sp_ptx_type_bits(sp_ptx_type type);

typedef enum {
    SP_PTX_GENERIC, /* none was named */
    SP_PTX_GLOBAL,
    SP_PTX_SHARED,
    SP_PTX_LOCAL,
    SP_PTX_CONST,
    SP_PTX_PARAM,
} sp_ptx_space;

enum { SP_PTX_MAX_TYPES = 8 };

/* An opcode with its modifiers. Instructions that are spelled alike share one, so what follows from
 * it can be worked out once and kept by `index`. */
typedef struct {
    int index;          /* below the module's form_count */
    const char *text;   /* "ld.shared::cta.v2.f32" */
    const char *opcode; /* up to the first dot: "cp" for cp.async.bulk */
    /* All the rest as written, types too, without dots: "shared::cta", "v2", "f32". */
    const char *const *modifiers;
    int modifier_count;
    sp_ptx_type types[SP_PTX_MAX_TYPES]; /* in order; SP_PTX_NO_TYPE past type_count */
    int type_count;
    sp_ptx_space spaces[2]; /* the first two named, in order; "shared::cluster" is SHARED too */
    int vector;             /* 2, 4 or 8 for .v2, .v4 or .v8; else 1 */
} sp_ptx_form;

/* Whether a form has exactly this modifier: sp_ptx_has(form, "shared::cluster"). */
bool sp_ptx_has(const sp_ptx_form *form, const char *modifier);

typedef enum {
    SP_PTX_NO_OPERAND,
    SP_PTX_REGISTER, /* `index` in the function's registers; `value` is N in "%r1+N" */
    SP_PTX_SPECIAL,  /* a special register: `name` is "%tid.x" or "%laneid" */
    SP_PTX_INTEGER,  /* `value`. Constant expressions and WARP_SZ are already worked out */
    SP_PTX_FLOAT32,  /* 0f3F800000: the bits are in `value` */
    SP_PTX_FLOAT64,  /* 0d3FF0000000000000 or 1.0: the bits are in `value` */
    /* The address of the module's variable `index`, plus `value` bytes. In a[%r1+2] it has one
     * item, a REGISTER that counts elements. */
    SP_PTX_VARIABLE,
    SP_PTX_FUNCTION, /* `index` in the module's functions */
    SP_PTX_LABEL,    /* `index` of the instruction it marks; instruction_count at the very end */
    SP_PTX_TARGETS, /* a label of .branchtargets or .calltargets: `items` are LABELs or FUNCTIONs */
    SP_PTX_PROTOTYPE, /* a label of .callprototype */
    SP_PTX_SINK,      /* _ */
    SP_PTX_VECTOR,    /* {a, b}, or a .v2 or .v4 register, whose parts are registers of their own */
    SP_PTX_PAIR,      /* a|b: two `items` */
    SP_PTX_LIST,      /* (a, b) in a call; it may be empty */
    /* [a+8]: items[0] is a REGISTER or VARIABLE, or the INTEGER 0 in [64], and the whole offset is
     * this operand's `value`. Textures and tensor maps have more items: [map, {x, y}]. */
    SP_PTX_ADDRESS,
} sp_ptx_operand_kind;

typedef struct sp_ptx_operand {
    sp_ptx_operand_kind kind;
    bool negated; /* !p, or -r in a video instruction */
    bool generic; /* generic(variable) */
    int index;
    int count; /* of `items` */
    int64_t value;
    union {
        const struct sp_ptx_operand *items;
        const char *name; /* SPECIAL; for a REGISTER, NULL or a selector such as "b0" or "h1" */
    };
} sp_ptx_operand;

/* A place in the source, from .loc. Equal places, with equal chains, have one index. */
typedef struct {
    int file;         /* in the module's files; -1 if no .file names it */
    int line, column; /* the line is 0 for code that the compiler ties to no line */
    int inlined_at;   /* the place of the call that this was inlined into, always lower; or -1 */
    const char *function; /* the inlined function's mangled name, or NULL */
} sp_ptx_place;

typedef struct {
    const sp_ptx_form *form;
    const sp_ptx_operand *operands;
    int operand_count;
    int guard; /* the register of @p, or -1 */
    bool guard_negated;
    uint16_t used_bytes; /* of a load, a bit each, from "used_bytes_mask"; or 0 */
    int line;            /* in the PTX, from 1 */
    int place;           /* in the module's places, or -1 */
} sp_ptx_instruction;

/* A function lists only the registers that it uses. One name in two scopes is two registers. */
typedef struct {
    const char *name;
    sp_ptx_type type;
} sp_ptx_register;

/* An address in an initialiser: `size` bytes at `offset` hold target's address, shifted right by
 * `shift` bits. Whoever gives variables their addresses fills it in. */
typedef struct {
    int64_t offset;
    int size, shift;
    sp_ptx_operand target; /* a VARIABLE or a FUNCTION */
} sp_ptx_relocation;

typedef struct {
    const char *name;
    sp_ptx_space space;
    sp_ptx_type type;  /* of an element; compilers write most arrays and structs as .b8 */
    int64_t bytes;     /* at most SP_MAX_BYTES; 0 if `unsized` */
    int64_t alignment; /* a power of two */
    bool is_array;
    bool unsized;   /* name[] with no initialiser; in .shared, the launch's dynamic bytes */
    bool is_extern; /* and not defined later in this module */
    bool managed;
    bool is_pointer; /* a kernel's parameter with .ptr, which only some compilers write */
    sp_ptx_space pointee_space;
    int function; /* that declares it, or -1 at the top level */
    int line;
    const uint8_t *initial; /* its first initial_bytes; the rest are 0. NULL if it has none */
    int64_t initial_bytes;
    const sp_ptx_relocation *relocations;
    int relocation_count;
} sp_ptx_variable;

typedef struct {
    const char *name; /* mangled */
    bool is_kernel;   /* .entry */
    bool defined;     /* false for vprintf, or what another file defines. An .alias is resolved */
    bool no_return;
    int line;
    /* Each is a VARIABLE in .param or, in a .func, may be a REGISTER or a VECTOR. */
    const sp_ptx_operand *parameters, *results;
    int parameter_count, result_count;

    /* 0 where the directive is absent. If it is there, dimensions that it leaves out are 1. */
    int64_t reqntid[3], maxntid[3], reqnctapercluster[3];
    int64_t minnctapersm, maxnreg, maxclusterrank;
    bool explicitcluster, blocksareclusters;

    /* The rest is there once the body has been read. */
    bool body_read;
    const sp_ptx_instruction *instructions;
    int instruction_count;
    sp_ptx_register *registers;
    int register_count;
    /* What its instructions name, each once: indices of the module's variables and functions. */
    const int *used_variables, *used_functions;
    int used_variable_count, used_function_count;
} sp_ptx_function;

typedef struct {
    int version;        /* .version 8.7 is 87 */
    int target;         /* .target sm_90a is 90, */
    char target_suffix; /* and 'a'; or 'f', or 0 */
    bool debug;         /* -G */
    int address_bits;   /* 32 or 64 */

    sp_ptx_function *functions; /* a declaration and its definition are one */
    int function_count;
    sp_ptx_variable *variables; /* of every scope, parameters too */
    int variable_count;
    const char **files; /* as .file gives them */
    int file_count;
    sp_ptx_place *places;
    int place_count;
    int form_count;

    struct sp_ptx_parser *parser; /* for bodies that are still to be read */
} sp_ptx_module;

typedef struct {
    int line;            /* from 1 */
    size_t offset;       /* of the byte, for an sp_loc */
    const char *message; /* "'%r9' is not declared"; users' text in it is already printable */
} sp_ptx_error;

/* Reads a whole module; NULL, with *error, if it is damaged or past a limit of ptx/limits.h. The
 * text need not end in a NUL, and may end in several. */
sp_ptx_module *sp_ptx_parse(sp_arena *arena, const char *text, size_t size, sp_ptx_error *error);

/* The same without the functions' bodies, which is many times faster. Keep the text for as long as
 * you call sp_ptx_read_body(). */
sp_ptx_module *sp_ptx_outline(sp_arena *arena, const char *text, size_t size, sp_ptx_error *error);
/* Reads the body of a function, and of all that it may call. This moves the module's `variables`
 * and `places`, so read every body that you want before you share the module between threads. After
 * a failure, every later call fails too. */
bool sp_ptx_read_body(sp_ptx_module *module, int function, sp_ptx_error *error);

/* What a function whose body was read can reach, through calls and initialisers: a flag for each of
 * the module's functions, itself included, and for each variable. */
typedef struct {
    bool *functions, *variables;
} sp_ptx_reach;
sp_ptx_reach sp_ptx_reached(sp_arena *arena, const sp_ptx_module *module, int function);

#endif

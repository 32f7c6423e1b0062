/* Integer expressions: C's, on signed 64 bits, with every overflow an error. */
#ifndef SP_LAYOUT_EXPR_H
#define SP_LAYOUT_EXPR_H

#include "findings/findings.h"
#include "layout/types.h"

enum { SP_MAX_EXPR_LENGTH = 4096, SP_MAX_NESTING = 64 };

typedef enum {
    /* Leaves. */
    SP_OP_NUMBER,   /* `value` */
    SP_OP_PARAM,    /* `value` is the param's index */
    SP_OP_VARIABLE, /* `value` is an sp_variable */
    SP_OP_SIZEOF,   /* `value` is a type id */
    SP_OP_ALIGNOF,
    /* One operand. next_pow2 is 1 for anything below 1. */
    SP_OP_NEGATE,
    SP_OP_NOT,
    SP_OP_COMPLEMENT,
    SP_OP_NEXT_POW2,
    /* Two operands. A shift count is 0 to 63; << multiplies by a power of two, and >> divides
     * rounding down, whatever the sign. ceil_div and align_up round up and need a second operand
     * above 0. INT64_MIN / -1 and INT64_MIN % -1 overflow. */
    SP_OP_MUL,
    SP_OP_DIV,
    SP_OP_MOD,
    SP_OP_ADD,
    SP_OP_SUB,
    SP_OP_SHL,
    SP_OP_SHR,
    SP_OP_LT,
    SP_OP_LE,
    SP_OP_GT,
    SP_OP_GE,
    SP_OP_EQ,
    SP_OP_NE,
    SP_OP_BIT_AND,
    SP_OP_BIT_XOR,
    SP_OP_BIT_OR,
    SP_OP_MIN,
    SP_OP_MAX,
    SP_OP_CEIL_DIV,
    SP_OP_ALIGN_UP,
    /* These evaluate only what they need; the last has three operands. */
    SP_OP_AND,
    SP_OP_OR,
    SP_OP_CHOOSE
} sp_op;

typedef enum {
    SP_VAR_THREADS,
    SP_VAR_WARPS,
    SP_VAR_ARCH,
    SP_VAR_LANE, /* this and the next only in an access */
    SP_VAR_WARP,
    SP_VAR_BYTES, /* this and the rest only in what `fit` maximises */
    SP_VAR_BLOCKS_PER_SM,
    SP_VAR_WARPS_PER_SM,
    SP_VAR_RESIDENT_BLOCKS,
    SP_VAR_TENSOR_COLUMNS,
    SP_VAR_COUNT
} sp_variable;

typedef struct sp_expr {
    sp_op op;
    int64_t value;
    const struct sp_expr *operands[3]; /* NULL beyond those that it has */
    sp_loc loc;
    const char *text; /* of a whole expression, as written; NULL for a part or a plain number */
} sp_expr;

/* Where an expression stands, which decides the variables that it may use. */
typedef enum { SP_IN_LAYOUT, SP_IN_ACCESS, SP_IN_OBJECTIVE } sp_expr_place;

/* The names that an expression may use, besides the variables. */
typedef struct {
    sp_names params; /* to their index */
    sp_names types;  /* the file's own, to their type id */
} sp_scope;

/* `loc` is the place of the text's first character. NULL after an error. */
const sp_expr *sp_expr_parse(sp_arena *arena, sp_findings *findings, const sp_scope *scope,
                             sp_expr_place place, const char *text, sp_loc loc);
sp_expr *sp_expr_number(sp_arena *arena, int64_t value, sp_loc loc);
/* As it is written in an expression. */
const char *sp_variable_name(sp_variable variable);
/* Whether a name belongs to the language, so that no param may take it. */
bool sp_expr_reserves(const char *name);

/* The values of the names. */
typedef struct {
    int64_t *params;
    sp_type *types; /* the file's own; see sp_type_of() */
    int64_t variables[SP_VAR_COUNT];
} sp_values;

bool sp_expr_eval(sp_findings *findings, const sp_values *values, const sp_expr *expr,
                  int64_t *result);
/* 1 << sp_variable for each that an expression (may be NULL) uses itself. */
unsigned sp_expr_variables(const sp_expr *expr);
/* The value of a text that uses no names, such as a flag's "48KB". */
bool sp_expr_constant(sp_arena *arena, sp_findings *findings, const char *text, sp_loc loc,
                      int64_t *result);

#endif

/* Digests of a layout's parts. Headers in users' repositories hold them, so what goes into each,
 * and in which order, is fixed for good. They are made from meanings, not spellings: a constant
 * expression counts by its value, and lists whose order means nothing are summed. The hash is
 * 64-bit FNV-1a, which guards against accidents and nothing more. */
#ifndef SP_HEADER_DIGEST_H
#define SP_HEADER_DIGEST_H

#include "header/depend.h"

typedef struct {
    const sp_dependence *on;
    uint64_t value;
} sp_digest;

/* `on` may be NULL if no expression is added. */
sp_digest sp_digest_start(const sp_dependence *on);
void sp_digest_byte(sp_digest *d, unsigned char byte);
void sp_digest_bits(sp_digest *d, uint64_t bits);
void sp_digest_number(sp_digest *d, int64_t number);
void sp_digest_text(sp_digest *d, const char *text);
void sp_digest_runs(sp_digest *d, sp_runs runs);
/* An absent expression counts too. */
void sp_digest_expr(sp_digest *d, const sp_expr *expr);
void sp_digest_exprs(sp_digest *d, sp_exprs list);
/* A type that follows a template counts by its name, and any other by what it is. */
void sp_digest_type(sp_digest *d, int type);
void sp_digest_accesses(sp_digest *d, const sp_buffer_desc *buffer);
/* A digest as a term of a sum. */
uint64_t sp_digest_term(sp_digest d);
/* The same for one name. */
uint64_t sp_name_term(const char *name);
/* The sum over the asserts, requirements and grid that depend on something. */
uint64_t sp_rules_digest(const sp_dependence *on);
/* The phases, loops and `concurrent` lists. */
uint64_t sp_flow_digest(const sp_flow *flow);

#endif

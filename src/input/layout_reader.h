/* What the parts of the layout reader share. They report what is wrong and carry on, and take a
 * NULL node for an absent key. */
#ifndef SP_INPUT_LAYOUT_READER_H
#define SP_INPUT_LAYOUT_READER_H

#include "input/json.h"
#include "layout/layout.h"

#include <limits.h>

typedef struct {
    sp_json json;
    sp_arena *scratch;
    sp_layout *layout;
    sp_names phases, buffers;
    int64_t inherited_items;
} sp_reader;

/* Every child of a node that may be NULL, until there are too many errors to show. */
#define SP_EACH(r, each, node)                                                                     \
    for (const cJSON *(each) = (node) ? (node)->child : NULL;                                      \
         (each) && !sp_findings_full((r)->json.findings); (each) = (each)->next)

/* An error at a node's value. */
#define SP_BAD(r, node, ...)                                                                       \
    sp_report((r)->json.findings, SP_ERROR, sp_json_loc(&(r)->json, node), __VA_ARGS__)

/* These give the node, or NULL if it is absent, of another kind or longer than `limit`. */
const cJSON *sp_read_list(const sp_reader *r, const cJSON *node, const char *what, int limit);
const cJSON *sp_read_map(const sp_reader *r, const cJSON *node, const char *what, int limit);

const sp_expr *sp_read_expr(const sp_reader *r, const cJSON *node, const char *what);
/* From a list that has passed sp_read_list(), or from a single expression. */
sp_exprs sp_read_exprs(const sp_reader *r, const cJSON *node, const char *what,
                       sp_expr_place place);
/* One to three dimensions, or one expression. */
sp_exprs sp_read_dims(const sp_reader *r, const cJSON *node, const char *what);
/* NULL unless it is a C identifier. */
const char *sp_read_identifier(const sp_reader *r, const cJSON *node, const char *what);
const char *sp_read_description(const sp_reader *r, const cJSON *node);
/* A type id. */
int sp_read_type_name(const sp_reader *r, const cJSON *node);
/* The index of a `noun` ("buffer", say); else -1. */
int sp_find_name(const sp_reader *r, const sp_names *names, const char *noun, const char *name,
                 sp_loc loc);
int sp_read_reference(const sp_reader *r, const sp_names *names, const char *noun,
                      const cJSON *node);
/* False, with an error, if a required key is absent from `object`. */
bool sp_require_key(const sp_reader *r, const cJSON *object, const char *what, const cJSON *member,
                    const char *key);

/* A phase, or a range of them; empty after an error. */
sp_run sp_read_range(const sp_reader *r, const cJSON *node, const char *what);

/* The sections, in the order that they are read. */
void sp_read_definitions(sp_reader *r, const cJSON *params, const cJSON *types,
                         const cJSON *runtime);
void sp_read_template(sp_reader *r, const cJSON *list, const cJSON *instances);
void sp_read_flow(sp_reader *r, const cJSON *phases, const cJSON *loops, const cJSON *concurrent);
sp_named_file sp_read_named_file(const sp_reader *r, const cJSON *node, const char *what);
const char *sp_read_name_of_kernel(const sp_reader *r, const cJSON *node);
void sp_read_runs(const sp_reader *r, const cJSON *list);
void sp_read_buffers(sp_reader *r, const cJSON *buffers);

#endif

/* `buffers`. Names are declared first, since a buffer may refer to a later one. */
#include "input/layout_reader.h"

enum {
    NAME,
    TYPE,
    COUNT,
    SHAPE,
    PAD,
    PER_THREAD,
    STAGES,
    ALIGN,
    SWIZZLE,
    LIVE,
    FRESH,
    WHEN,
    CONFLICTS,
    OFFSET,
    ALIAS,
    ACCESS,
    DESCRIPTION,
    SPACE,
    COLUMNS,
    OVERREAD,
    KEYS
};
static const char *const keys[] = {
    "name",  "type",    "count",       "shape", "pad",     "per_thread", "stages",
    "align", "swizzle", "live",        "fresh", "when",    "conflicts",  "offset",
    "alias", "access",  "description", "space", "columns", "overread",   NULL};

static const cJSON *member(const cJSON *buffer, int key)
{
    return cJSON_IsObject(buffer) ? cJSON_GetObjectItemCaseSensitive(buffer, keys[key]) : NULL;
}

static void declare_buffers(sp_reader *r, const cJSON *list)
{
    sp_layout *layout = r->layout;
    sp_names any_case = {.arena = r->scratch, .any_case = true};
    layout->buffers = SP_NEW(r->json.arena, sp_buffer_desc, cJSON_GetArraySize(list));
    SP_EACH (r, node, list) {
        int index = layout->buffer_count++;
        const cJSON *name = member(node, NAME);
        sp_buffer_desc *buffer = &layout->buffers[index];
        *buffer = (sp_buffer_desc){.name = sp_read_identifier(r, name, "a buffer's 'name'"),
                                   .loc = sp_json_loc(&r->json, name ? name : node),
                                   .host = -1};
        if (!buffer->name) {
            buffer->name = "?";
            continue;
        }
        sp_names_add(&r->buffers, buffer->name, index);
        int earlier = sp_names_add(&any_case, buffer->name, index);
        if (earlier >= 0)
            SP_BAD(r, name,
                   "duplicate buffer name '%s': there is already a '%s', and names must be unique "
                   "in any letter case",
                   buffer->name, layout->buffers[earlier].name);
    }
}

static sp_memory_space read_space(const sp_reader *r, const cJSON *node, bool has_columns)
{
    for (int space = 0; cJSON_IsString(node) && space < SP_SPACE_COUNT; space++) {
        if (!sp_compare_any_case(node->valuestring, sp_spaces[space].name))
            return (sp_memory_space)space;
    }
    if (!node)
        return SP_SHARED;
    sp_json_mismatch(&r->json, node, "'space'", "\"shared\" or \"tensor\"");
    return has_columns ? SP_TENSOR : SP_SHARED;
}

static void read_tensor_size(const sp_reader *r, const cJSON *node, const cJSON **found,
                             sp_buffer_desc *buffer)
{
    static const int shared_keys[] = {TYPE,       COUNT,   SHAPE,  PAD,
                                      PER_THREAD, SWIZZLE, ACCESS, OVERREAD};
    for (int i = 0; i < SP_COUNT(shared_keys); i++) {
        if (found[shared_keys[i]])
            sp_report(r->json.findings, SP_ERROR, sp_json_key_loc(&r->json, found[shared_keys[i]]),
                      "'%s' is for buffers in shared memory; '%s' is in tensor memory, where "
                      "'columns' gives its size",
                      keys[shared_keys[i]], buffer->name);
    }
    if (sp_require_key(r, node, "a tensor buffer", found[COLUMNS], "columns"))
        buffer->columns = sp_read_expr(r, found[COLUMNS], "'columns'");
}

static void read_shared_size(const sp_reader *r, const cJSON *node, const cJSON **found,
                             sp_buffer_desc *buffer)
{
    if (found[COLUMNS])
        sp_report(r->json.findings, SP_ERROR, sp_json_key_loc(&r->json, found[COLUMNS]),
                  "'columns' is the size of a buffer in tensor memory: give '%s' \"space\": "
                  "\"tensor\", or a 'shape' if it is in shared memory",
                  buffer->name);
    else if (sp_require_key(r, node, "a buffer", found[TYPE], "type"))
        buffer->type = sp_read_type_name(r, found[TYPE]);
    const cJSON *shape = sp_read_list(r, found[SHAPE], "'shape'", SP_MAX_NESTING),
                *pad = found[PAD];
    if (found[COUNT] && found[SHAPE])
        SP_BAD(r, found[SHAPE], "'%s' has both 'count' and 'shape'; give one", buffer->name);
    else if (shape && !shape->child)
        sp_json_mismatch(&r->json, shape, "'shape'", "a list of at least one dimension");
    else if (cJSON_IsArray(found[COUNT]))
        SP_BAD(r, found[COUNT], "'count' is one number; a list of dimensions is a 'shape'");
    else
        buffer->shape = sp_read_exprs(r, shape ? shape : found[COUNT],
                                      shape ? "a dimension of 'shape'" : "'count'", SP_IN_LAYOUT);
    buffer->auto_pad = cJSON_IsString(pad) && !sp_compare_any_case(pad->valuestring, "auto") &&
                       sp_names_find(&r->layout->scope.params, pad->valuestring) < 0;
    if (!buffer->auto_pad)
        buffer->pad = sp_read_expr(r, pad, "'pad'");
    else if (!found[ACCESS] || !found[ACCESS]->child)
        SP_BAD(r, pad, "\"pad\": \"auto\" needs an 'access' to choose the padding from");
    if (found[PER_THREAD])
        sp_json_read_bool(&r->json, found[PER_THREAD], "'per_thread'", &buffer->per_thread);
    buffer->overread = sp_read_expr(r, found[OVERREAD], "'overread'");
    buffer->swizzle = sp_read_expr(r, found[SWIZZLE], "'swizzle'");
}

static void read_live_item(const sp_reader *r, const cJSON *node, sp_buffer_desc *buffer)
{
    static const char *const item_keys[] = {"phase", "when", NULL};
    const char *what = "an item of 'live'";
    const cJSON *found[] = {node, NULL};
    if (cJSON_IsObject(node))
        sp_json_members(&r->json, node, what, item_keys, found);
    sp_live_item *item = SP_PUSH(r->json.arena, buffer->live, buffer->live_count);
    if (sp_require_key(r, node, what, found[0], "phase"))
        item->phases = sp_read_range(r, found[0], what);
    item->when = sp_read_expr(r, found[1], "'when'");
}

static void read_live(const sp_reader *r, const cJSON *live, sp_buffer_desc *buffer)
{
    if (!cJSON_IsArray(live)) {
        read_live_item(r, live, buffer);
        return;
    }
    if (!live->child)
        SP_BAD(r, live,
               "'live' is empty; leave it out for every phase, or use \"when\": false to drop the "
               "buffer");
    SP_EACH (r, item, live)
        read_live_item(r, item, buffer);
}

/* Every phase that `live` names, switched on or not; none if it is absent or was wrong. */
static sp_runs named_phases(sp_arena *arena, const sp_buffer_desc *buffer)
{
    sp_run *items = SP_NEW(arena, sp_run, buffer->live_count);
    for (int i = 0; i < buffer->live_count; i++) {
        items[i] = buffer->live[i].phases;
        if (!items[i].end)
            return (sp_runs){NULL, 0};
    }
    return sp_runs_from(items, buffer->live_count);
}

static void read_fresh(const sp_reader *r, const cJSON *fresh, sp_buffer_desc *buffer)
{
    const char *text = cJSON_IsString(fresh) && sp_names_find(&r->phases, fresh->valuestring) < 0
                           ? fresh->valuestring
                           : "";
    if (cJSON_IsBool(fresh) || !sp_compare_any_case(text, "true") ||
        !sp_compare_any_case(text, "false")) {
        sp_json_read_bool(&r->json, fresh, "'fresh'", &buffer->fresh_runs);
        return;
    }
    sp_runs named = named_phases(r->scratch, buffer);
    sp_run *items = NULL;
    int count = 0;
    bool is_list = cJSON_IsArray(fresh);
    for (const cJSON *item = is_list ? fresh->child : fresh;
         item && !sp_findings_full(r->json.findings); item = is_list ? item->next : NULL) {
        sp_run run = sp_read_range(r, item, "'fresh'");
        if (run.end - run.begin > 1)
            SP_BAD(r, item, "'fresh' takes single phases, not the range '%s'", item->valuestring);
        else if (run.end && named.count && !sp_runs_has(named, run.begin))
            SP_BAD(r, item, "'%s' is 'fresh' in phase '%s', which its 'live' does not name",
                   buffer->name, item->valuestring);
        else if (run.end)
            *SP_PUSH(r->json.arena, items, count) = run;
    }
    buffer->fresh = sp_runs_from(items, count);
}

static void read_alias(const sp_reader *r, const cJSON *alias, sp_buffer_desc *buffer)
{
    static const char *const alias_keys[] = {"of", "offset", NULL};
    const cJSON *found[2];
    if (!sp_json_members(&r->json, alias, "'alias'", alias_keys, found) ||
        !sp_require_key(r, alias, "'alias'", found[0], "of"))
        return;
    buffer->host = sp_read_reference(r, &r->buffers, "buffer", found[0]);
    buffer->alias_offset = sp_read_expr(r, found[1], "'offset'");
    if (buffer->offset)
        SP_BAD(r, alias, "'%s' has both 'offset' and 'alias'; an alias's place goes inside 'alias'",
               buffer->name);
}

static void count_access(sp_reader *r, const cJSON *node, bool uses_warp)
{
    if (r->layout->access_count > SP_MAX_ACCESSES)
        return;
    r->layout->access_count += uses_warp ? SP_MAX_WARPS : 1;
    if (r->layout->access_count > SP_MAX_ACCESSES)
        SP_BAD(r, node, "the file has more than the limit of %s accesses%s",
               sp_commas(SP_MAX_ACCESSES).text,
               uses_warp ? ", where one that uses 'warp' counts as 32" : "");
}

static void read_accesses(sp_reader *r, const cJSON *list, sp_buffer_desc *buffer)
{
    static const char *const access_keys[] = {"index", "bytes", NULL};
    int dimensions = buffer->shape.count ? buffer->shape.count : 1;
    list = sp_read_list(r, list, "'access'", SP_MAX_ACCESSES);
    SP_EACH (r, item, list) {
        const cJSON *found[2];
        if (!sp_json_members(&r->json, item, "an access", access_keys, found) ||
            !sp_require_key(r, item, "an access", found[0], "index"))
            continue;
        sp_access_desc *access = SP_PUSH(r->json.arena, buffer->accesses, buffer->access_count);
        access->loc = sp_json_loc(&r->json, item);
        access->index = sp_read_exprs(r, found[0], "'index'", SP_IN_ACCESS);
        for (int d = 0; d < access->index.count; d++)
            access->uses_warp |= sp_expr_variables(access->index.items[d]) >> SP_VAR_WARP & 1;
        count_access(r, item, access->uses_warp);
        access->bytes = sp_read_expr(r, found[1], "'bytes'");
        if (access->index.count != dimensions && (buffer->shape.count || access->index.count))
            SP_BAD(r, found[0], "'index' has %d item%s, but '%s' has %d dimension%s",
                   access->index.count, sp_plural(access->index.count), buffer->name, dimensions,
                   sp_plural(dimensions));
    }
}

static void read_buffer(sp_reader *r, const cJSON *node, sp_buffer_desc *buffer)
{
    const cJSON *found[KEYS];
    if (!sp_json_members(&r->json, node, "a buffer", keys, found))
        return;
    sp_require_key(r, node, "a buffer", found[NAME], "name");
    buffer->description = sp_read_description(r, found[DESCRIPTION]);
    buffer->space = read_space(r, found[SPACE], found[COLUMNS]);
    r->layout->has_tensor_buffers |= buffer->space == SP_TENSOR;
    (buffer->space == SP_TENSOR ? read_tensor_size : read_shared_size)(r, node, found, buffer);
    buffer->stages = sp_read_expr(r, found[STAGES], "'stages'");
    buffer->align = sp_read_expr(r, found[ALIGN], "'align'");
    buffer->when = sp_read_expr(r, found[WHEN], "'when'");
    buffer->offset = sp_read_expr(r, found[OFFSET], "'offset'");
    if (found[LIVE])
        read_live(r, found[LIVE], buffer);
    if (found[ALIAS])
        read_alias(r, found[ALIAS], buffer);
    if (buffer->space == SP_SHARED)
        read_accesses(r, found[ACCESS], buffer);
}

static void read_conflicts(const sp_reader *r, const cJSON *list, int index)
{
    sp_buffer_desc *buffers = r->layout->buffers, *buffer = &buffers[index];
    list = sp_read_list(r, list, "'conflicts'", SP_MAX_BUFFERS);
    SP_EACH (r, item, list) {
        int other = sp_read_reference(r, &r->buffers, "buffer", item);
        if (other < 0)
            continue;
        if (other == index)
            SP_BAD(r, item, "'%s' names itself in 'conflicts'", buffer->name);
        else if (other == buffer->host || buffers[other].host == index)
            SP_BAD(r, item, "'%s' conflicts with '%s', but one is an alias inside the other",
                   buffer->name, buffers[other].name);
        else if (buffers[other].space != buffer->space)
            SP_BAD(r, item, "'%s' is in %s and '%s' in %s, so they cannot conflict", buffer->name,
                   sp_spaces[buffer->space].title, buffers[other].name,
                   sp_spaces[buffers[other].space].title);
        *SP_PUSH(r->json.arena, buffer->conflicts, buffer->conflict_count) = other;
    }
}

/* The keys that need other buffers to have been read. An alias comes after its host. */
static void link_buffer(sp_reader *r, const cJSON *node, int index)
{
    sp_buffer_desc *buffer = &r->layout->buffers[index];
    const cJSON *fresh = member(node, FRESH);
    if (buffer->host >= 0) {
        const sp_buffer_desc *host = &r->layout->buffers[buffer->host];
        if (host == buffer)
            SP_BAD(r, member(node, ALIAS), "'%s' cannot be an alias of itself", buffer->name);
        else if (host->host >= 0)
            SP_BAD(r, member(node, ALIAS),
                   "'%s' is an alias of '%s', which is itself an alias; name '%s' instead",
                   buffer->name, host->name, r->layout->buffers[host->host].name);
        else if (host->space != buffer->space)
            SP_BAD(r, member(node, ALIAS),
                   "'%s' is in %s, but is an alias of '%s' in %s; give both the same 'space'",
                   buffer->name, sp_spaces[buffer->space].title, host->name,
                   sp_spaces[host->space].title);
        if (!buffer->live_count) {
            r->inherited_items += host->live_count;
            if (r->inherited_items > SP_MAX_INHERITED_ITEMS) {
                SP_BAD(r, node, "aliases take more than the limit of %s 'live' items from hosts",
                       sp_commas(SP_MAX_INHERITED_ITEMS).text);
                return;
            }
            buffer->live = host->live;
            buffer->live_count = host->live_count;
            buffer->fresh = fresh ? (sp_runs){NULL, 0} : host->fresh;
            buffer->fresh_runs = !fresh && host->fresh_runs;
        }
    }
    if (fresh)
        read_fresh(r, fresh, buffer);
    read_conflicts(r, member(node, CONFLICTS), index);
}

void sp_read_buffers(sp_reader *r, const cJSON *buffers)
{
    buffers = sp_read_list(r, buffers, "'buffers'", SP_MAX_BUFFERS);
    declare_buffers(r, buffers);
    int index = 0;
    SP_EACH (r, node, buffers)
        read_buffer(r, node, &r->layout->buffers[index++]);
    for (int aliases = 0; aliases < 2; aliases++) {
        index = 0;
        SP_EACH (r, node, buffers) {
            if ((r->layout->buffers[index].host >= 0) == aliases)
                link_buffer(r, node, index);
            index++;
        }
    }
}

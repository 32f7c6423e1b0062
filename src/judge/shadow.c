#include "judge/shadow.h"

enum { FIRST_LIMIT = 4 };

void sp_shadow_start(sp_shadow *shadow, sp_clocks *clocks, const sp_settling *settling,
                     const sp_recorded_launch *launch)
{
    *shadow = (sp_shadow){.memory = clocks->memory,
                          .clocks = clocks,
                          .settling = settling,
                          .end = {sp_window_end(launch), SP_TENSOR_BANDS * SP_TENSOR_BAND},
                          .scratch = sp_arena_child(clocks->memory->arena)};
}

static sp_link *new_link(sp_shadow *shadow, sp_link contents)
{
    sp_link *link = shadow->unused;
    if (link)
        shadow->unused = link->next;
    else
        link = SP_SPEND(shadow->memory, sp_link, 1);
    *link = contents;
    return link;
}

static void drop_link(sp_shadow *shadow, sp_link **chain)
{
    sp_link *link = *chain;
    *chain = link->next;
    link->next = shadow->unused;
    shadow->unused = link;
}

bool sp_drop_links_if_all_know(sp_shadow *shadow, sp_shadow_cell *cell)
{
    sp_link **chains[] = {&cell->reads, &cell->strong, &cell->writes.next};
    for (int i = 0; i < SP_COUNT(chains); i++) {
        for (const sp_link *link = *chains[i]; link; link = link->next) {
            if (!sp_all_know(shadow->settling, &link->access))
                return false;
        }
    }
    for (int i = 0; i < SP_COUNT(chains); i++) {
        while (*chains[i])
            drop_link(shadow, chains[i]);
    }
    cell->links = cell->limit = 0;
    return true;
}

static void copy_chain(sp_shadow *shadow, sp_link **chain)
{
    for (; *chain; chain = &(*chain)->next)
        *chain = new_link(shadow, **chain);
}

void sp_split_page(sp_shadow *shadow, sp_shadow_page *page, int shift)
{
    const sp_shadow_cell *old = page->cells;
    page->cells = SP_SPEND(shadow->memory, sp_shadow_cell, SP_PAGE_BYTES >> shift);
    for (int i = 0; old && i < SP_PAGE_BYTES >> shift; i++) {
        sp_shadow_cell *cell = &page->cells[i];
        *cell = old[i >> (page->shift - shift)];
        if (i % (1 << (page->shift - shift)) == 0)
            continue;
        copy_chain(shadow, &cell->writes.next);
        copy_chain(shadow, &cell->reads);
        copy_chain(shadow, &cell->strong);
    }
    page->shift = shift;
}

/* The lanes that newer accesses have, for each key. */
typedef struct {
    sp_keys keys;
    uint32_t *lanes;
    uint32_t version;
    uint32_t horizon; /* the time of the newest write that follows all, and that all know */
} tidying;

/* Takes out of an access the lanes that it need not be kept for, and says whether any are left. A
 * write of the present value cannot speak for one of another, since it races with fewer. */
static bool still_matters(const sp_shadow *shadow, tidying *t, sp_link *link)
{
    sp_kept_access *access = &link->access;
    if (access->time < t->horizon || sp_is_settled(shadow->settling, access))
        return false;
    if (access->traits & SP_FOLLOWS_ALL && sp_all_know(shadow->settling, access))
        t->horizon = access->time;
    bool is_present = (access->traits & (SP_IS_WRITE | SP_IS_STRONG)) == SP_IS_WRITE &&
                      link->version == t->version;
    uint64_t key = sp_access_key(shadow->settling, access);
    uint32_t *newer = &t->lanes[sp_keys_add(&t->keys, is_present ? ~key : key)];
    access->lanes &= ~*newer;
    *newer |= access->lanes;
    return access->lanes;
}

static uint32_t tidy_chain(sp_shadow *shadow, tidying *t, sp_link **chain)
{
    uint32_t kept = 0;
    for (sp_link *link; (link = *chain);) {
        if (still_matters(shadow, t, link)) {
            chain = &link->next;
            kept++;
        } else {
            drop_link(shadow, chain);
        }
    }
    return kept;
}

static void tidy(sp_shadow *shadow, sp_shadow_cell *cell)
{
    sp_arena_reset(shadow->scratch);
    tidying t = {.keys = {.arena = shadow->scratch},
                 .lanes = SP_NEW(shadow->scratch, uint32_t, cell->links + 1),
                 .version = cell->version};
    /* The newest write has its place in the cell, so it stays in any case. */
    if (cell->writes.access.time && !still_matters(shadow, &t, &cell->writes) &&
        cell->writes.access.traits & SP_FOLLOWS_ALL)
        t.horizon = cell->writes.access.time;
    cell->links = tidy_chain(shadow, &t, &cell->writes.next);
    cell->links += tidy_chain(shadow, &t, &cell->reads);
    cell->links += tidy_chain(shadow, &t, &cell->strong);
    cell->limit = 2 * cell->links;
}

static bool are_alike(const sp_kept_access *a, const sp_kept_access *b)
{
    return a->site == b->site && a->column == b->column && a->flags == b->flags &&
           a->kind == b->kind && !((a->traits ^ b->traits) & ~SP_FOLLOWS_ALL);
}

/* In a loop, the last access is most often the same one from the trip before. */
static bool repeats(const sp_kept_access *access, const sp_kept_access *last)
{
    return are_alike(access, last) && !(last->lanes & ~access->lanes);
}

static bool add_write(sp_shadow *shadow, sp_shadow_cell *cell, const sp_kept_access *access)
{
    sp_link *last = &cell->writes, *next = last->next;
    bool same_value = last->version == cell->version, grows = false;
    if (same_value && last->access.time == access->time && are_alike(access, &last->access)) {
        last->access.lanes |= access->lanes;
        return false;
    }
    if (next && repeats(&last->access, &next->access) && !same_value) {
        *next = (sp_link){last->access, last->version, next->next};
    } else if (last->access.time && !(same_value && repeats(access, &last->access))) {
        next = new_link(shadow, *last);
        grows = true;
    }
    *last = (sp_link){*access, cell->version, next};
    return grows;
}

static bool add_in_order(sp_shadow *shadow, sp_link **chain, const sp_kept_access *access)
{
    while (*chain && (*chain)->access.time > access->time)
        chain = &(*chain)->next;
    sp_kept_access *last = *chain ? &(*chain)->access : NULL;
    if (last && last->time == access->time && are_alike(access, last)) {
        last->lanes |= access->lanes;
        return false;
    }
    if (last && repeats(access, last)) {
        *last = *access;
        return false;
    }
    *chain = new_link(shadow, (sp_link){.access = *access, .next = *chain});
    return true;
}

void sp_shadow_add(sp_shadow *shadow, sp_shadow_cell *cell, const sp_kept_access *access)
{
    if (access->traits & SP_IS_STRONG)
        cell->links += add_in_order(shadow, &cell->strong, access);
    else if (access->traits & SP_IS_WRITE)
        cell->links += add_write(shadow, cell, access);
    else
        cell->links += add_in_order(shadow, &cell->reads, access);
    if (cell->links > cell->limit + FIRST_LIMIT)
        tidy(shadow, cell);
}

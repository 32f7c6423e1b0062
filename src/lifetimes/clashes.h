/* A clash is two accesses to different zones that must not be to the same bytes. There are two
 * searches for them: one takes each zone as a whole, and the other goes byte by byte. */
#ifndef SP_LIFETIMES_CLASHES_H
#define SP_LIFETIMES_CLASHES_H

#include "judge/history.h"
#include "lifetimes/replay.h"

typedef enum {
    SP_NO_CLASH,
    SP_RACE,      /* one is a write, and nothing orders them */
    SP_STALE_READ /* the second reads what its zone wrote before the first, a write */
} sp_clash_kind;

typedef struct {
    sp_clash_kind kind;
    int zones[2];
    sp_witness accesses[2]; /* in the log's order */
} sp_clash;

/* An instruction's accesses to one red zone, or to the bytes that a short launch would lack. */
typedef struct {
    uint32_t low, high; /* in the window; 0, 0 for none */
    int zone;
    sp_witness witness;
    bool made_up; /* made-up values may be the cause of all of them */
} sp_stray;

/* One search of all the logs of a launch. Tables of pairs are by sp_pair_index(). */
typedef struct {
    sp_arena *arena; /* for what is found */
    const sp_survey *survey;
    const sp_zones *zones;
    sp_leniency leniency;
    bool races_only;
    /* Accesses before this time are left out. What is found is still true. */
    uint32_t from;
    bool *wanted; /* the pairs to look at; a pair is taken out when it has a clash */
    int wanted_count;
    sp_clash **found; /* for each pair, its first clash or NULL */
    unsigned doubts;  /* 1 << sp_doubt */
    bool gave_up;
    /* The rest is only for the search of whole zones, and each table may be NULL. */
    bool *unsettled;   /* pairs that may have a clash which it cannot see */
    sp_stray *strays;  /* for each site */
    sp_stray *cut_off; /* for each site, accesses at or past the real offset `real_limit` */
    int64_t real_limit;
} sp_clash_search;

/* Finds the pairs that would clash if any byte of one could lie on any byte of the other. */
void sp_search_whole_zones(sp_clash_search *search);
/* Finds those that clash where the real plan puts them. */
void sp_search_bytes(sp_clash_search *search);

/* For both searches. */

typedef struct {
    int *zones;
    int count;
} sp_partners;

/* What a search needs as it goes through one cluster's log. */
typedef struct {
    sp_clash_search *search;
    sp_replay replay;
    int shift; /* a granule has 1 << shift bytes */
    sp_history history;
    const sp_partners *partners; /* for each zone, those that it is in a wanted pair with */
} sp_cluster_search;

/* A power of two that divides every address and size, traced and real. */
int sp_granule_shift(const sp_clash_search *search);
/* Fills in `common`, with memory from `arena`, and then visits each piece of the log. */
void sp_search_cluster(sp_arena *arena, sp_clash_search *search, int cluster,
                       sp_cluster_search *common, void (*visit)(void *data, const sp_piece *piece),
                       void *data);
void sp_add_clash(sp_clash_search *search, sp_clash clash);
/* Whether a piece counts as a read: in a lenient search, one that may be an over-read does not. */
bool sp_counts_as_read(sp_clash_search *search, const sp_piece *piece);

#endif

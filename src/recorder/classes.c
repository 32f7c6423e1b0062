/* A word is taken for a flag if a thread spins on it, or writes it in a way that could release what
 * came before a fence. Every small access to such a word may be strong. A flag can order nothing
 * without a fence, so only strong accesses that neither spin nor order are missed. */
#include "recorder/classes.h"

#include "base/keys.h"

enum { WORD = 4, LARGEST_FLAG = 8 };

typedef struct {
    /* Lanes whose last record was a small load, and that load. */
    uint32_t have_loaded;
    uint64_t pc[SP_WARP_LANES];
    uint32_t word[SP_WARP_LANES];
    uint32_t have_fenced, have_just_fenced; /* ever, and since their last access */
} warp_past;

struct sp_classes {
    sp_keys flags;         /* see words_of() */
    sp_keys first_guesses; /* the pc of each load that a compare-and-swap follows */
    sp_keys loads;
    bool *spins; /* in step with the loads */
    int load_count;
};

static bool is_small(const sp_record *record)
{
    return sp_is_load_or_store(record) && record->arguments[0] <= LARGEST_FLAG;
}

/* The compiler joins even strong accesses to neighbouring words. */
static bool is_double(const sp_record *record)
{
    return record->arguments[0] > WORD;
}

/* Each lane's first word, as a number that is its own in the cluster. */
static void words_of(const sp_record *record, uint32_t words[SP_WARP_LANES])
{
    sp_record_column(record, 0, words);
    SP_EACH_LANE(lane, record->lanes)
    {
        uint32_t rank =
            (uint32_t)(record->callback == SP_ON_SHARED_MEMORY_ACCESS ? record->rank
                                                                      : sp_rank_in(words[lane]));
        words[lane] = (rank * SP_MAX_WINDOW + sp_offset_in(words[lane])) / WORD;
    }
}

static bool spins(sp_classes *classes, sp_code_walker *walker, uint64_t pc, sp_code_place place)
{
    int index = sp_keys_add(&classes->loads, pc);
    if (index == classes->load_count)
        *SP_PUSH(classes->loads.arena, classes->spins, classes->load_count) =
            sp_load_spins(walker, place);
    return classes->spins[index];
}

static void add_flags(sp_classes *classes, const sp_record *record,
                      const uint32_t words[SP_WARP_LANES], uint32_t lanes)
{
    SP_EACH_LANE(lane, lanes)
    {
        sp_keys_add(&classes->flags, words[lane]);
        sp_keys_add(&classes->flags, words[lane] + is_double(record));
    }
}

/* `may_spin` is what the code says, for a load that saw at once what it waited for. */
static void note_load(sp_classes *classes, warp_past *past, const sp_record *record, bool may_spin)
{
    uint32_t words[SP_WARP_LANES], repeats = 0;
    words_of(record, words);
    SP_EACH_LANE(lane, record->lanes)
    {
        repeats |= (uint32_t)(past->pc[lane] == record->pc && past->word[lane] == words[lane])
                   << lane;
        past->pc[lane] = record->pc;
        past->word[lane] = words[lane];
    }
    add_flags(classes, record, words, may_spin ? record->lanes : repeats & past->have_loaded);
}

static void note_write(sp_classes *classes, const warp_past *past, const sp_record *record,
                       bool compares_and_swaps)
{
    uint32_t words[SP_WARP_LANES], lanes = record->lanes;
    words_of(record, words);
    bool is_one_word = sp_lanes_with(words, lanes, words[sp_first_lane(lanes)]) == lanes;
    add_flags(classes, record, words,
              lanes & (is_one_word ? past->have_fenced : past->have_just_fenced));
    SP_EACH_LANE(lane, compares_and_swaps ? lanes & past->have_loaded : 0)
    {
        if (past->word[lane] == words[lane])
            sp_keys_add(&classes->first_guesses, past->pc[lane]);
    }
}

static void note_fences(warp_past *past, sp_trails *trails, const sp_record *record,
                        sp_code_place place)
{
    sp_trail found[SP_WARP_LANES];
    for (int i = sp_follow_trails(trails, record, place, found); i--;)
        past->have_just_fenced |= found[i].paths.some & SP_PASSES_OWN_FENCE ? found[i].lanes : 0;
    past->have_fenced |= past->have_just_fenced;
}

sp_classes *sp_find_classes(sp_arena *arena, sp_launch_code *code, sp_code_walker *walker,
                            sp_records records)
{
    sp_classes *classes = SP_NEW(arena, sp_classes, 1);
    classes->flags.arena = classes->first_guesses.arena = classes->loads.arena = arena;
    warp_past *warps = SP_NEW(arena, warp_past, code->launch->cluster_blocks * SP_MOST_WARPS);
    sp_trails *trails = sp_trails_new(arena, code, walker);
    for (size_t i = 0; i < records.count; i++) {
        sp_record record = sp_record_at(records.items[i]);
        if (record.rank >= code->launch->cluster_blocks)
            break;
        warp_past *past = &warps[sp_warp_in_cluster(&record)];
        sp_code_place place = sp_place_of(code, record.pc);
        if (sp_code_holds(walker) & SP_PASSES_OWN_FENCE)
            note_fences(past, trails, &record, place);
        bool loads = is_small(&record) && !(record.arguments[1] & SP_API_WRITES);
        if (loads)
            note_load(classes, past, &record, spins(classes, walker, record.pc, place));
        else if (is_small(&record))
            note_write(classes, past, &record, sp_instruction_at(code, place).compares_and_swaps);
        past->have_loaded =
            loads ? past->have_loaded | record.lanes : past->have_loaded & ~record.lanes;
        past->have_just_fenced &= record.addresses ? ~record.lanes : SP_ALL_LANES;
    }
    return classes;
}

static bool touches_a_flag(const sp_classes *classes, const sp_record *record)
{
    uint32_t words[SP_WARP_LANES];
    words_of(record, words);
    SP_EACH_LANE(lane, record->lanes)
    {
        if (sp_keys_find(&classes->flags, words[lane]) >= 0 ||
            (is_double(record) && sp_keys_find(&classes->flags, words[lane] + 1) >= 0))
            return true;
    }
    return false;
}

unsigned sp_class_of(const sp_classes *classes, const sp_record *record, sp_instruction instruction)
{
    uint32_t flags = record->arguments[1];
    bool is_atomic = flags & SP_API_READS && flags & SP_API_WRITES;
    unsigned guess = sp_keys_find(&classes->first_guesses, record->pc) >= 0 ? SP_POLLS : 0;
    /* Only an access by a generic address shows its class, which newer libraries pass on. */
    if (instruction.is_strong || (flags & SP_API_IS_STRONG && !is_atomic))
        return SP_MAY_BE_STRONG;
    return is_small(record) && classes->flags.count && touches_a_flag(classes, record)
               ? guess | SP_MAY_BE_STRONG
               : guess;
}

/* A file of candidates, and `fit` on them. After a first line of "--vary", each line is a flag. */
#include "fuzz.h"
#include "input/candidates.h"
#include "input/layout_file.h"
#include "report/fit.h"

#define VARY "--vary\n"

enum { MOST_CANDIDATES = 200 };

static const char layout_text[] =
    "{\"types\": {\"T\": \"half\", \"U\": {\"size\": \"sizeof(T) * S\", \"align\": 1}},"
    " \"params\": {\"BM\": 64, \"BN\": \"BM / 2\", \"S\": 2}, \"block\": \"BM * 2\","
    " \"phases\": [\"main\", \"store\"], \"buffers\": ["
    " {\"name\": \"a\", \"type\": \"T\", \"shape\": [\"BM\", 32], \"stages\": \"S\","
    "  \"live\": \"main\"},"
    " {\"name\": \"c\", \"type\": \"U\", \"shape\": [\"BM\", \"BN\"], \"live\": \"store\"},"
    " {\"name\": \"full\", \"type\": \"mbarrier\", \"count\": \"S\", \"when\": \"S > 1\"}]}";

static bool read_input(sp_arena *arena, sp_findings *findings, const sp_layout *layout,
                       const sp_source *source, sp_candidates *candidates)
{
    if (strncmp(source->text, VARY, strlen(VARY)) != 0)
        return sp_read_candidates(arena, findings, layout, source, candidates);
    sp_strings flags = {0};
    const char *line = source->text + strlen(VARY);
    do {
        size_t length = strcspn(line, "\n");
        *SP_PUSH(arena, flags.items, flags.count) = sp_substring(arena, line, length);
        line += length;
    } while (*line++ && *line);
    return sp_read_varied(arena, findings, layout, flags, candidates);
}

static bool same_choice(const sp_trial *a, const sp_trial *b)
{
    return a->exists == b->exists &&
           (!a->exists || (a->number == b->number && a->bytes == b->bytes));
}

static void fuzz(sp_arena *arena, sp_findings *findings, const sp_source *source)
{
    const sp_layout *layout = sp_read_layout(
        arena, findings, sp_source_from(arena, findings, "k", layout_text, strlen(layout_text), 1));
    CHECK(layout, "the fixed layout has an error");
    sp_candidates candidates;
    bool ok = read_input(arena, findings, layout, source, &candidates);
    CHECK(ok == !findings->errors, "a failure and its message must go together");
    if (!ok || candidates.count > MOST_CANDIDATES)
        return;
    sp_goal goal = {0};
    sp_target_of_arch(86, &goal.target);
    const sp_goals goals = {&goal, 1, SP_GOALS_NAMED};
    sp_fit_options pruned = {.maximize = "BM * blocks_per_sm", .min_blocks = -1, .max_bytes = -1};
    sp_fit_options whole = pruned;
    whole.all = true;
    const sp_fits *quick = sp_fit_all(arena, findings, layout, &candidates, goals, &pruned);
    const sp_fits *fits = sp_fit_all(arena, findings, layout, &candidates, goals, &whole);
    CHECK(!quick == !fits, "pruning changed whether there is an answer");
    if (!fits)
        return;
    CHECK(same_choice(&quick->fits->best, &fits->fits->best) &&
              same_choice(&quick->fits->near_miss, &fits->fits->near_miss) &&
              quick->fits->skipped == fits->fits->skipped,
          "pruning changed the answer");
    sp_text out = {.arena = arena};
    sp_write_fits_text(&out, fits, &(sp_style){.width = 80});
    sp_write_fits_json(&out, fits);
    sp_write_fits_csv(&out, fits);
    check_printable(&out);
}

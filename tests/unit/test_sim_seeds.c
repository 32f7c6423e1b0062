/* The fuzzer's seeds, which have every family of instructions and each input that once failed. */
#include "../fuzz/simulate.h"

#include <glob.h>

static void run(sp_arena *arena)
{
    glob_t seeds;
    CHECK(!glob("tests/fuzz/seeds/simulate/*", 0, NULL, &seeds), "run this in the project's root");
    for (size_t i = 0; i < seeds.gl_pathc; i++) {
        const char *path = seeds.gl_pathv[i];
        sp_findings findings = {.arena = arena};
        const sp_source *seed = sp_source_load(arena, &findings, SP_NOWHERE, path, 1);
        const int before = launches_run;
        CHECK(seed, "%s", path);
        LLVMFuzzerTestOneInput((const uint8_t *)seed->text, seed->length);
        CHECK_EQUAL(launches_run - before, !strstr(path, "/refused_"));
    }
    globfree(&seeds);
}

CHECK_MAIN(run)

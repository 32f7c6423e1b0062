/* The fuzzer's recordings, among them each that once failed. */
#include "../fuzz/trace.h"
#include "base/files.h"

#include <glob.h>

static void run(sp_arena *arena)
{
    static uint8_t bytes[1 << 16];
    glob_t seeds;
    CHECK(!glob("tests/fuzz/seeds/trace/*", 0, NULL, &seeds), "run this in the project's root");
    for (size_t i = 0; i < seeds.gl_pathc; i++) {
        FILE *file = sp_open_input(arena, seeds.gl_pathv[i]);
        CHECK(file, "%s", seeds.gl_pathv[i]);
        LLVMFuzzerTestOneInput(bytes, fread(bytes, 1, sizeof bytes, file));
        CHECK(recordings_judged == (int)i + 1, "%s was refused", seeds.gl_pathv[i]);
    }
    globfree(&seeds);
}

CHECK_MAIN(run)

#include "scan.h"

static void fuzz(sp_arena *arena, sp_source input)
{
    sp_request request = sp_new_request();
    request.launches_file = input.name;
    fuzz_scan(arena, request, (sp_source[]){FUZZ_LOG, input}, 2, input.length);
}

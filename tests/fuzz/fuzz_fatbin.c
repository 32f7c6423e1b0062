/* Fatbins, and the libraries and wheels around them. Each is also its own baseline. */
#include "scan.h"

static void fuzz(sp_arena *arena, sp_source input)
{
    sp_request request = sp_new_request();
    request.baseline = input.length % 5 == 0 ? input.name : NULL;
    fuzz_scan(arena, request, &input, 1, input.length);
}

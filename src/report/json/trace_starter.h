/* The layout file of `trace --emit-layout`. */
#ifndef SP_REPORT_JSON_TRACE_STARTER_H
#define SP_REPORT_JSON_TRACE_STARTER_H

#include "trace/starter.h"

/* `kernel` is its demangled name. */
void sp_write_traced_layout(sp_text *out, const sp_starter *starter, const char *kernel);
/* What packing the regions would save, as a sentence without its full stop. */
const char *sp_starter_saving(sp_arena *arena, const sp_starter *starter);

#endif

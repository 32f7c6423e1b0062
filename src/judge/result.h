/* What `trace` and `simulate` say about launches. Texts may hold users' text, unescaped. */
#ifndef SP_JUDGE_RESULT_H
#define SP_JUDGE_RESULT_H

#include "recording/recording.h"

/* From the best to the worst. */
typedef enum { SP_TRACE_PASS, SP_TRACE_INCONCLUSIVE, SP_TRACE_FAIL } sp_trace_verdict;

/* One of the accesses that show a fault. */
typedef struct {
    const char *operation; /* "load", "cp.async" */
    bool writes;
    const char *buffer; /* NULL if it is in none */
    const sp_site *site;
    int rank; /* of its block in the cluster */
    int thread;
    const char *source; /* the text of its line; NULL if that is not at hand */
} sp_shown_access;

typedef struct {
    sp_finding finding; /* its place is a buffer's in the layout, if there is one */
    /* It may be no fault, and the message says why. It is a warning, and the launch cannot pass. */
    bool undecided;
    sp_strings buffers;
    sp_shown_access accesses[SP_MAX_SHOWN_ACCESSES];
    int access_count;
    const char *cure;
    const char *source; /* where it has a line of its own in place of accesses, the text of that */
} sp_trace_finding;

typedef struct {
    sp_trace_finding *items;
    int count;
} sp_trace_findings;

/* Two buffers that share bytes, or may, and about which the recording proves nothing. */
typedef struct {
    const char *buffers[2];
    const char *reason;
    bool inconclusive; /* it keeps the launch from passing */
} sp_unjudged_pair;

/* A buffer with bytes that were never touched; with no layout, a range of such bytes. */
typedef struct {
    const char *buffer; /* NULL for a range */
    bool is_static;     /* which memory a range is in */
    int64_t offset;     /* of a range, in that memory */
    int64_t bytes;
} sp_untouched;

/* The instructions of one source line that have bank conflicts; with no line, one instruction. */
typedef struct {
    const sp_site *site;
    const char *operation;
    const char *buffer; /* NULL if it is not known */
    int64_t width;      /* bytes a lane */
    int worst, ideal;   /* wavefronts of the worst run */
    int64_t runs;       /* by a warp */
    int64_t excess;     /* wavefronts over the ideal, in all the runs */
} sp_conflicted_line;

enum { SP_MAX_UNTOUCHED_RANGES = 32 };

/* What a simulation adds to a launch. Its bytes are without the red zones of a traced header. */
typedef struct {
    const char *file;     /* that the kernel came from */
    sp_source_line place; /* where it starts in the source; no file if that is unknown */
    int64_t static_bytes, dynamic_bytes, needed_dynamic_bytes;
    bool has_dynamic_bytes; /* something gave them; else they are what it needed */
    const char *assumed;    /* of the launch, with the flag that settles it; may be NULL */
    /* For drawing a layout; otherwise NULL. There is a type for each of the launch's arrays. */
    const struct sp_code_map *code_map;
    const struct sp_debug_type *array_types;
    bool is_from_program;
} sp_simulation_facts;

typedef struct {
    const sp_recorded_launch *recorded;
    const char *name;                    /* demangled */
    const struct sp_traced_arena *arena; /* NULL if it was not judged against a layout */
    sp_trace_verdict verdict;
    bool
        has_header; /* it was built against the layout's traced header, even if it has no `arena` */
    sp_trace_finding *findings;
    int finding_count;
    sp_unjudged_pair *unjudged;
    int unjudged_count;
    sp_strings unseen; /* why the launch as a whole cannot pass */
    /* What its events cannot tell, so that a pair of accesses that depends on it is undecided. */
    sp_strings unsupported;
    int64_t shared_pairs; /* of buffers with common bytes in the real plan */
    int64_t events, touched_bytes, untouched_bytes;
    sp_untouched *untouched; /* the largest first */
    int untouched_count;
    int worst_wavefronts;
    sp_conflicted_line *conflicts; /* the worst first */
    int conflict_count;
    const sp_simulation_facts *facts; /* NULL for a recording */
} sp_traced_launch;

typedef struct {
    const char *program;
    const struct sp_layout *layout; /* NULL for none */
    sp_traced_launch *launches;
    int launch_count;
    sp_trace_verdict verdict;
    bool is_simulation;
    sp_strings unseen; /* why the whole cannot pass, whatever its launches do */
    sp_strings notes;  /* sentences without their full stops */
    bool accepts_inconclusive;
} sp_trace_result;

/* Adds a finding with the code's usual severity. Its address holds until the next one. */
sp_trace_finding *sp_add_trace_finding(sp_arena *arena, sp_traced_launch *launch, sp_code code);
/* Adds a reason why the launch cannot pass. */
void sp_add_unseen(sp_arena *arena, sp_traced_launch *launch, const char *reason);
/* From its findings, its unjudged pairs and what was not seen. */
sp_trace_verdict sp_verdict_of_launch(const sp_traced_launch *launch);
/* Adds findings before those that the launch has. The list is taken over. */
void sp_put_findings_first(sp_arena *arena, sp_traced_launch *launch, sp_trace_findings first);
/* The blocks whose events were judged. */
int64_t sp_judged_blocks(const sp_recorded_launch *launch);
/* With a layout, the program's other kernels count only if they fail. */
bool sp_counts_for_verdict(const sp_trace_result *trace, const sp_traced_launch *launch);

/* "pass", "inconclusive" or "fail". */
const char *sp_trace_verdict_name(sp_trace_verdict verdict);

#endif

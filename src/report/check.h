/* What `check` found, and its four formats. A report is written a file at a time, so that each
 * file's plans can be freed before the next is read. */
#ifndef SP_REPORT_CHECK_H
#define SP_REPORT_CHECK_H

#include "base/json_writer.h"
#include "plan/plan.h"

/* The message after the names of its targets. */
const char *sp_finding_text(sp_arena *arena, const sp_finding *finding);

typedef struct {
    sp_arena *arena;
    const char *path;      /* "-" for standard input */
    const sp_plans *plans; /* NULL if it was not planned */
    sp_finding *header_problems;
    int header_problem_count;
    bool ok;
    sp_finding *findings;
    int count;
} sp_checked_file;

/* Turns the diagnostics and the problems of the file's plans and header into its findings. */
void sp_gather_findings(sp_checked_file *file, const sp_findings *findings);

/* Each call appends to json->out. `begin` and `end` may be NULL. */
typedef struct {
    void (*begin)(sp_json_writer *json);
    void (*file)(sp_json_writer *json, const sp_checked_file *file);
    void (*end)(sp_json_writer *json, int exit_status);
} sp_findings_format;

/* The text leaves out the diagnostics, which belong on standard error. */
extern const sp_findings_format sp_findings_text, sp_findings_json, sp_findings_github,
    sp_findings_sarif;

#endif

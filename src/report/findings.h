/* Findings alone, in each format. */
#ifndef SP_REPORT_FINDINGS_H
#define SP_REPORT_FINDINGS_H

#include "base/json_writer.h"
#include "findings/findings.h"
#include "report/style.h"

/* One line for each finding, in the form that editors and compilers use. They have been located.
 * Those about bad input are left out: they belong on standard error. */
void sp_write_finding_lines(sp_text *out, const sp_findings *findings);

/* What the codes (1 << sp_code for each) mean, and how to fix them. */
void sp_write_code_help(sp_text *out, sp_code_set codes, const sp_style *style);
void sp_write_code_help_markdown(sp_text *out, sp_code_set codes);
/* The command that gives that, such as "smemplan explain too-large assert". NULL if there is no
 * code but bad-input, whose message says it all. */
const char *sp_explain_command(sp_arena *arena, sp_code_set codes);
sp_code_set sp_codes_of(const sp_findings *findings);

/* The member "findings" of a JSON output. They have been located. */
void sp_write_findings_json(sp_json_writer *json, const sp_findings *findings);

/* Findings as GitHub Actions workflow commands: ::error file=F,line=L,col=C,title=T::MESSAGE. They
 * have been located. */
void sp_write_annotations(sp_text *out, const sp_findings *findings);

/* A CI runner obeys a line of its log that starts with "::", and "##[" anywhere. Where users' text
 * makes either in a report, this writes the first character as an escape. */
void sp_defuse_log_commands(sp_text *text);

/* Findings as a SARIF 2.1.0 log with one run. GitHub refuses one of over 25,000 results, so those
 * past a limit are only counted. */
typedef struct {
    sp_json_writer *json;
    int64_t errors, others; /* that were added */
} sp_sarif_log;

sp_sarif_log sp_sarif_begin(sp_json_writer *json);
/* Any number of times. They have been located. */
void sp_sarif_add(sp_sarif_log *log, const sp_findings *findings);
void sp_sarif_end(const sp_sarif_log *log, int exit_status);

#endif

/* The output of `check -f json`. It is written a file at a time, so that each file's plans can be
 * freed before the next is read. */
#ifndef SP_REPORT_JSON_CHECK_H
#define SP_REPORT_JSON_CHECK_H

#include "base/json_writer.h"
#include "plan/plan.h"

typedef struct {
    const char *path;      /* "-" for standard input */
    const sp_plans *plans; /* NULL if it was not planned */
    bool ok;
    sp_findings findings;
} sp_checked_file;

void sp_check_json_begin(sp_json_writer *json);
void sp_check_json_add(sp_json_writer *json, const sp_checked_file *file);
void sp_check_json_end(sp_json_writer *json, bool ok);

#endif

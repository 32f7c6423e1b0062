/* Tests that a text is strict JSON. cJSON lets some mistakes pass, and never says what it disliked.
 */
#ifndef SP_INPUT_JSON_SYNTAX_H
#define SP_INPUT_JSON_SYNTAX_H

#include "findings/findings.h"

/* Reports the first mistake, with its cause. */
bool sp_check_json_syntax(sp_findings *findings, const sp_source *source);

#endif

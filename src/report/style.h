/* What the terminal that text is written for can show. */
#ifndef SP_REPORT_STYLE_H
#define SP_REPORT_STYLE_H

#include <stdbool.h>

typedef struct {
    int width; /* columns, at least 40 */
    bool color;
    bool unicode; /* else only ASCII is drawn */
} sp_style;

#endif

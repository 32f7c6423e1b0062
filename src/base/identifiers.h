/* Names for a layout, from names that C may not allow or that may repeat. */
#ifndef SP_BASE_IDENTIFIERS_H
#define SP_BASE_IDENTIFIERS_H

#include "base/names.h"

/* Adds the name, with _ for each character that no identifier has there, and with _2, _3 and so on
 * after it if that is taken. Gives what was added. */
const char *sp_add_identifier(sp_names *taken, const char *name, int index);

#endif

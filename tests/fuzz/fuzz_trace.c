/* The target is in a header, so that a unit test can run its seeds too. */
#include "trace.h"

/* Finds NVIDIA's Sanitizer API, which smemplan does not ship. */
#ifndef SP_RECORDER_FIND_API_H
#define SP_RECORDER_FIND_API_H

#include "findings/findings.h"

#define SP_INSTALL_API "'pip install nvidia-cuda-sanitizer-api' installs it"

/* The library's absolute path; NULL after an error. */
const char *sp_find_sanitizer_api(sp_arena *arena, sp_findings *findings);

#endif

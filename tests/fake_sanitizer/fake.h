/* A pretended driver and Sanitizer API in one library, and what a pretended program asks of it.
 *
 * It behaves as the real ones were seen to, and ends the process when it is misused. Every kernel
 * has blocks of one warp, which stores a word for each lane, and exits. FAKE_FAILS names a function
 * of the API that is to fail, and FAKE_GPU_BYTES is the most that one allocation can have.
 * FAKE_ARCH is 90 unless it is set. */
#ifndef SP_TESTS_FAKE_SANITIZER_H
#define SP_TESTS_FAKE_SANITIZER_H

#include <stdbool.h>
#include <stddef.h>

#pragma GCC visibility push(default)
int cuInit(unsigned flags);
void fake_load_module(const char *cubin, size_t size);
void fake_destroy_context(void);
/* False if the launch is refused. */
bool fake_launch(const char *kernel, unsigned blocks, unsigned dynamic_bytes, bool extended);
/* Launches do not run from here until the graph is made. */
void fake_capture(void);
void fake_make_graph(void);
void fake_launch_graph(char *const *kernels, int count, bool is_upload);
/* Whether the module is patched now. */
bool fake_is_patched(void);
#pragma GCC visibility pop

#endif

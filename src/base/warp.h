#ifndef SP_BASE_WARP_H
#define SP_BASE_WARP_H

/* The threads of a warp, on every GPU. */
enum { SP_WARP_LANES = 32 };

#endif

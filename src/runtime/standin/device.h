/* What a program has set for the whole device. */
#ifndef SP_RUNTIME_STANDIN_DEVICE_H
#define SP_RUNTIME_STANDIN_DEVICE_H

/* Of cudaFuncCache, in which 0 is none. */
enum { SP_LAST_CACHE_PREFERENCE = 3 };

int sp_cache_preference(void);
/* The one CUcontext. */
void *sp_the_context(void);

#endif

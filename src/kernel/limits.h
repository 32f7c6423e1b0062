/* How much the readers of binaries take. smemplan-scan(1) states each limit. */
#ifndef SP_KERNEL_LIMITS_H
#define SP_KERNEL_LIMITS_H

enum {
    SP_MAX_IMAGE_MIB = 1024,  /* a cubin or PTX, unpacked */
    SP_MAX_MEMBER_MIB = 4096, /* a binary in an archive, which is held in memory */
    SP_MAX_PIPED_MIB = 1024,  /* so is one from a pipe */
    SP_MAX_SAVED_SCAN_MIB = 256,
    SP_MAX_FATBIN_IMAGES = 1000,
    SP_MAX_ARCHIVE_DEPTH = 3, /* archives, one inside another */
    SP_MAX_KERNELS = 2000000, /* in one list */
    /* All that is unpacked from one file may take this much, and its own size times the ratio. */
    SP_FREE_UNPACKED_MIB = 256,
    SP_MAX_UNPACKED_RATIO = 200,
};

#define SP_MIB(count) ((uint64_t)(count) << 20)

#endif

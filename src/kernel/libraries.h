/* libzstd, liblz4 and libarchive, loaded when a file first calls for one. Linking them would double
 * the time that every other command takes to start. */
#ifndef SP_KERNEL_LIBRARIES_H
#define SP_KERNEL_LIBRARIES_H

#include "kernel/bytes.h"

#include <archive.h>
#include <archive_entry.h>
#include <lz4.h>
#include <zstd.h>

#define SP_ZSTD_CALLS(X) X(ZSTD_createDCtx) X(ZSTD_freeDCtx) X(ZSTD_decompressDCtx)
#define SP_LZ4_CALLS(X) X(LZ4_decompress_safe)
#define SP_ARCHIVE_CALLS(X)                                                                        \
    X(archive_read_new)                                                                            \
    X(archive_read_free)                                                                           \
    X(archive_read_support_format_ar)                                                              \
    X(archive_read_support_format_zip_seekable)                                                    \
    X(archive_read_set_read_callback)                                                              \
    X(archive_read_set_seek_callback)                                                              \
    X(archive_read_set_callback_data)                                                              \
    X(archive_read_open1)                                                                          \
    X(archive_read_next_header)                                                                    \
    X(archive_read_header_position)                                                                \
    X(archive_read_data)                                                                           \
    X(archive_entry_pathname)                                                                      \
    X(archive_entry_filetype)                                                                      \
    X(archive_entry_size)                                                                          \
    X(archive_error_string)

/* Start with {0}. A function is NULL until its library is loaded. */
typedef struct {
#define SP_POINTER_TO(name) __typeof__(name) *(name);
    SP_ZSTD_CALLS(SP_POINTER_TO)
    SP_LZ4_CALLS(SP_POINTER_TO)
    SP_ARCHIVE_CALLS(SP_POINTER_TO)
#undef SP_POINTER_TO
} sp_libraries;

/* Each says what to install if the library is missing. */
sp_damage sp_load_zstd(sp_libraries *libraries);
sp_damage sp_load_lz4(sp_libraries *libraries);
sp_damage sp_load_libarchive(sp_libraries *libraries);

#endif

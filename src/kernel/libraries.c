#include "kernel/libraries.h"

#include <dlfcn.h>

typedef struct {
    const char *name;
    size_t offset; /* in sp_libraries */
} call;

#define CALL(name) {#name, offsetof(sp_libraries, name)},

/* `calls` ends with a NULL name. Fills in all of them or none. */
static bool load(sp_libraries *libraries, const char *soname, const call *calls)
{
    /* It stays loaded, so that the next scan in this process starts at once. */
    const int mode = RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE;
    /* The Python wheel carries all three in one file; python/python.mk makes it. */
    void *library = dlopen("libsmemplan-unpack.so", mode);
    if (!library)
        library = dlopen(soname, mode);
    if (!library)
        return false;
    sp_libraries loaded = *libraries;
    for (void *address; calls->name && (address = dlsym(library, calls->name)); calls++)
        memcpy((char *)&loaded + calls->offset, &address, sizeof address);
    dlclose(library);
    if (!calls->name)
        *libraries = loaded;
    return !calls->name;
}

sp_damage sp_load_zstd(sp_libraries *libraries)
{
    static const call calls[] = {SP_ZSTD_CALLS(CALL){NULL, 0}};
    if (libraries->ZSTD_createDCtx || load(libraries, "libzstd.so.1", calls))
        return NULL;
    return "it needs libzstd.so.1, which cannot be loaded; install the package libzstd1";
}

sp_damage sp_load_lz4(sp_libraries *libraries)
{
    static const call calls[] = {SP_LZ4_CALLS(CALL){NULL, 0}};
    if (libraries->LZ4_decompress_safe || load(libraries, "liblz4.so.1", calls))
        return NULL;
    return "it needs liblz4.so.1, which cannot be loaded; install the package liblz4-1";
}

sp_damage sp_load_libarchive(sp_libraries *libraries)
{
    static const call calls[] = {SP_ARCHIVE_CALLS(CALL){NULL, 0}};
    if (libraries->archive_read_new || load(libraries, "libarchive.so.13", calls))
        return NULL;
    return "it needs libarchive.so.13, which cannot be loaded; install the package libarchive13";
}

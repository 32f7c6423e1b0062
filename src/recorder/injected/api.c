#include "recorder/injected/api.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

static bool find(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, (const void *)&address, sizeof address);
    return address != NULL;
}

#define AND_FIND(name, parameters) &&find(library, #name, (void *)&api->name)

const char *sp_load_api(sp_api *api, const char *sanitizer_path)
{
    void *library = dlopen(sanitizer_path, RTLD_NOW);
    if (!(library SP_SANITIZER_FUNCTIONS(AND_FIND)))
        return dlerror();
    library = dlopen("libcuda.so.1", RTLD_NOW);
    return library SP_DRIVER_FUNCTIONS(AND_FIND) ? NULL : dlerror();
}

const char *sp_api_error(const sp_api *api, int error)
{
    const char *name = NULL;
    return !api->sanitizerGetResultString(error, &name) && name ? name : "an unknown error";
}

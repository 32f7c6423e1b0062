/* The calls that tell of errors. */
#include "runtime/standin/calls.h"

SP_FUNCTION(int, cudaGetLastError, (void))
{
    return (int)sp_last_error(true);
}

SP_FUNCTION(int, cudaPeekAtLastError, (void))
{
    return (int)sp_last_error(false);
}

SP_FUNCTION(const char *, cudaGetErrorName, (int status))
{
    return sp_cuda_error_of(status).in_runtime;
}

SP_FUNCTION(const char *, cudaGetErrorString, (int status))
{
    return sp_cuda_error_of(status).text;
}

static int give_text(const char **to, const char *text)
{
    return (int)(SP_GIVE(to, text) || !text ? SP_CUDA_INVALID_VALUE : SP_CUDA_OK);
}

SP_FUNCTION(int, cuGetErrorName, (int status, const char **name))
{
    return give_text(name, sp_cuda_error_of(status).in_driver);
}

SP_FUNCTION(int, cuGetErrorString, (int status, const char **text))
{
    const sp_cuda_error error = sp_cuda_error_of(status);
    return give_text(text, error.in_driver ? error.text : NULL);
}

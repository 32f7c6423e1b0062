/* The names of the errors that the stand-in gives. */
#include "runtime/standin/calls.h"

typedef struct {
    sp_cuda_status status;
    const char *in_runtime, *in_driver, *text;
} error;

#define ERROR(status, runtime, driver, text)                                                       \
    {                                                                                              \
        SP_CUDA_##status, "cudaError" #runtime, "CUDA_ERROR_" #driver, text                        \
    }

static const error errors[] = {
    {SP_CUDA_OK, "cudaSuccess", "CUDA_SUCCESS", "no error"},
    ERROR(INVALID_VALUE, InvalidValue, INVALID_VALUE, "invalid argument"),
    ERROR(OUT_OF_MEMORY, MemoryAllocation, OUT_OF_MEMORY, "out of memory"),
    ERROR(NOT_INITIALIZED, InitializationError, NOT_INITIALIZED,
          "the device was in use before this process was forked"),
    ERROR(INVALID_CONFIGURATION, InvalidConfiguration, INVALID_VALUE, "invalid grid or block"),
    ERROR(INVALID_PITCH, InvalidPitchValue, INVALID_VALUE, "the pitch is less than the width"),
    ERROR(INVALID_SYMBOL, InvalidSymbol, NOT_FOUND, "no device variable"),
    ERROR(INVALID_DIRECTION, InvalidMemcpyDirection, INVALID_VALUE, "no direction of a copy"),
    ERROR(MISSING_CONFIGURATION, MissingConfiguration, INVALID_VALUE, "a launch with no grid"),
    ERROR(INVALID_FUNCTION, InvalidDeviceFunction, INVALID_HANDLE, "no kernel"),
    ERROR(NO_DEVICE, NoDevice, NO_DEVICE, "smemplan's simulated device cannot be reached"),
    ERROR(INVALID_DEVICE, InvalidDevice, INVALID_DEVICE, "no such device"),
    ERROR(INVALID_IMAGE, InvalidKernelImage, INVALID_IMAGE, "the module cannot be read"),
    ERROR(INVALID_CONTEXT, DeviceUninitialized, INVALID_CONTEXT, "no such context"),
    ERROR(NO_IMAGE, NoKernelImageForDevice, NO_BINARY_FOR_GPU,
          "the kernel has no PTX for the simulated device"),
    ERROR(UNSUPPORTED_LIMIT, UnsupportedLimit, UNSUPPORTED_LIMIT, "no such limit"),
    ERROR(INVALID_PTX, InvalidPtx, INVALID_PTX, "the PTX cannot be read"),
    ERROR(FILE_NOT_FOUND, FileNotFound, FILE_NOT_FOUND, "file not found"),
    ERROR(INVALID_HANDLE, InvalidResourceHandle, INVALID_HANDLE, "invalid handle"),
    ERROR(ILLEGAL_STATE, IllegalState, ILLEGAL_STATE, "not possible in the stream's state"),
    ERROR(NOT_FOUND, SymbolNotFound, NOT_FOUND, "no such name"),
    ERROR(NOT_READY, NotReady, NOT_READY, "not ready"),
    ERROR(OUT_OF_RESOURCES, LaunchOutOfResources, LAUNCH_OUT_OF_RESOURCES,
          "the block needs too many registers"),
    ERROR(ASSERT, Assert, ASSERT, "an assertion in a kernel failed"),
    ERROR(ALREADY_REGISTERED, HostMemoryAlreadyRegistered, HOST_MEMORY_ALREADY_REGISTERED,
          "the memory is registered already"),
    ERROR(NOT_REGISTERED, HostMemoryNotRegistered, HOST_MEMORY_NOT_REGISTERED,
          "the memory is not registered"),
    ERROR(LAUNCH_FAILED, LaunchFailure, LAUNCH_FAILED, "a kernel trapped"),
    ERROR(COOPERATIVE_TOO_LARGE, CooperativeLaunchTooLarge, COOPERATIVE_LAUNCH_TOO_LARGE,
          "the cooperative grid does not fit on the device"),
    ERROR(NOT_SUPPORTED, NotSupported, NOT_SUPPORTED, "smemplan's stand-in for CUDA lacks this"),
    ERROR(CAPTURE_UNSUPPORTED, StreamCaptureUnsupported, STREAM_CAPTURE_UNSUPPORTED,
          "not possible while a stream is captured"),
    ERROR(CAPTURE_INVALIDATED, StreamCaptureInvalidated, STREAM_CAPTURE_INVALIDATED,
          "an earlier error ended the capture"),
    ERROR(CAPTURE_UNMATCHED, StreamCaptureUnmatched, STREAM_CAPTURE_UNMATCHED,
          "the capture began in another stream"),
    ERROR(GRAPH_UPDATE_FAILED, GraphExecUpdateFailure, GRAPH_EXEC_UPDATE_FAILURE,
          "the graphs differ in shape"),
    ERROR(INVALID_CLUSTER, InvalidClusterSize, INVALID_CLUSTER_SIZE, "invalid cluster"),
    ERROR(UNKNOWN, Unknown, UNKNOWN, "unknown error"),
};

/* The last stands for all others. */
static const error *error_for(int status)
{
    const error *found = errors;
    while ((int)found->status != status && found->status != SP_CUDA_UNKNOWN)
        found++;
    return found;
}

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
    return error_for(status)->in_runtime;
}

SP_FUNCTION(const char *, cudaGetErrorString, (int status))
{
    return error_for(status)->text;
}

SP_FUNCTION(int, cuGetErrorName, (int status, const char **name))
{
    return (int)SP_GIVE(name, error_for(status)->in_driver);
}

SP_FUNCTION(int, cuGetErrorString, (int status, const char **text))
{
    return (int)SP_GIVE(text, error_for(status)->text);
}

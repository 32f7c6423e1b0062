/* The errors that the stand-in for CUDA gives. The runtime and the driver share their numbers. */
#ifndef SP_RUNTIME_ERRORS_H
#define SP_RUNTIME_ERRORS_H

/* Each has its number, its name in the driver and in the runtime, and its text. The driver lacks
 * those from 9 to 98. */
#define SP_CUDA_ERRORS(X)                                                                          \
    X(1, INVALID_VALUE, InvalidValue, "invalid argument")                                          \
    X(2, OUT_OF_MEMORY, MemoryAllocation, "out of memory")                                         \
    X(3, NOT_INITIALIZED, InitializationError, "the device was in use before a fork")              \
    X(12, INVALID_PITCH, InvalidPitchValue, "rows or slices overlap")                              \
    X(13, INVALID_SYMBOL, InvalidSymbol, "no device variable")                                     \
    X(21, INVALID_DIRECTION, InvalidMemcpyDirection, "invalid direction of a copy")                \
    X(52, MISSING_CONFIGURATION, MissingConfiguration, "a launch with no grid")                    \
    X(98, INVALID_FUNCTION, InvalidDeviceFunction, "no kernel")                                    \
    X(100, NO_DEVICE, NoDevice, "smemplan's simulated device cannot be reached")                   \
    X(101, INVALID_DEVICE, InvalidDevice, "no such device")                                        \
    X(200, INVALID_IMAGE, InvalidKernelImage, "the module cannot be read")                         \
    X(201, INVALID_CONTEXT, DeviceUninitialized, "no such context, or none is current")            \
    X(209, NO_BINARY_FOR_GPU, NoKernelImageForDevice, "no PTX for the simulated device")           \
    X(215, UNSUPPORTED_LIMIT, UnsupportedLimit, "no such limit")                                   \
    X(217, PEER_ACCESS_UNSUPPORTED, PeerAccessUnsupported, "the device has no peer")               \
    X(218, INVALID_PTX, InvalidPtx, "the PTX cannot be read")                                      \
    X(301, FILE_NOT_FOUND, FileNotFound, "file not found")                                         \
    X(400, INVALID_HANDLE, InvalidResourceHandle, "invalid handle")                                \
    X(401, ILLEGAL_STATE, IllegalState, "not possible in the stream's state")                      \
    X(500, NOT_FOUND, SymbolNotFound, "no such name")                                              \
    X(600, NOT_READY, NotReady, "not ready")                                                       \
    X(701, LAUNCH_OUT_OF_RESOURCES, LaunchOutOfResources, "too many registers or arguments")       \
    X(705, PEER_ACCESS_NOT_ENABLED, PeerAccessNotEnabled, "no access to a peer was enabled")       \
    X(710, ASSERT, Assert, "an assertion in a kernel failed")                                      \
    X(712, HOST_MEMORY_ALREADY_REGISTERED, HostMemoryAlreadyRegistered, "registered already")      \
    X(713, HOST_MEMORY_NOT_REGISTERED, HostMemoryNotRegistered, "not registered")                  \
    X(719, LAUNCH_FAILED, LaunchFailure, "a kernel trapped")                                       \
    X(720, COOPERATIVE_LAUNCH_TOO_LARGE, CooperativeLaunchTooLarge, "the grid does not fit")       \
    X(800, NOT_PERMITTED, NotPermitted, "not permitted in a stream's callback")                    \
    X(801, NOT_SUPPORTED, NotSupported, "not supported by smemplan's simulated device")            \
    X(900, STREAM_CAPTURE_UNSUPPORTED, StreamCaptureUnsupported, "not possible in a capture")      \
    X(901, STREAM_CAPTURE_INVALIDATED, StreamCaptureInvalidated, "an error ended the capture")     \
    X(902, STREAM_CAPTURE_MERGE, StreamCaptureMerge, "two captures would become one")              \
    X(903, STREAM_CAPTURE_UNMATCHED, StreamCaptureUnmatched, "another stream began the capture")   \
    X(904, STREAM_CAPTURE_UNJOINED, StreamCaptureUnjoined, "a captured stream was not joined")     \
    X(905, STREAM_CAPTURE_ISOLATION, StreamCaptureIsolation, "the event is outside the capture")   \
    X(906, STREAM_CAPTURE_IMPLICIT, StreamCaptureImplicit, "the default stream, in a capture")     \
    X(907, CAPTURED_EVENT, CapturedEvent, "the event was recorded in a capture")                   \
    X(908, STREAM_CAPTURE_WRONG_THREAD, StreamCaptureWrongThread, "another thread's capture")      \
    X(910, GRAPH_EXEC_UPDATE_FAILURE, GraphExecUpdateFailure, "the graphs differ too much")        \
    X(912, INVALID_CLUSTER_SIZE, InvalidClusterSize, "invalid cluster")                            \
    X(999, UNKNOWN, Unknown, "unknown error")

#define SP_CUDA_NUMBER(number, name, in_runtime, text) SP_CUDA_##name = (number),
typedef enum { SP_CUDA_OK, SP_CUDA_ERRORS(SP_CUDA_NUMBER) } sp_cuda_status;

typedef struct {
    sp_cuda_status status;
    const char *in_runtime, *in_driver, *text;
} sp_cuda_error;

#define SP_CUDA_ROW(number, name, in_runtime, text)                                                \
    {SP_CUDA_##name, "cudaError" #in_runtime, "CUDA_ERROR_" #name, text},

/* For any other number, its `in_driver` is NULL. */
static inline sp_cuda_error sp_cuda_error_of(int status)
{
    static const sp_cuda_error errors[] = {{SP_CUDA_OK, "cudaSuccess", "CUDA_SUCCESS", "no error"},
                                           SP_CUDA_ERRORS(SP_CUDA_ROW)};
    for (unsigned i = 0; i < sizeof errors / sizeof *errors; i++)
        if ((int)errors[i].status == status)
            return errors[i];
    const char *unknown = "unrecognized error code";
    return (sp_cuda_error){SP_CUDA_UNKNOWN, unknown, .text = unknown};
}

#endif

/* What a build without the CUDA Toolkit has in place of the recorder. */
#include "recorder/recorder.h"

sp_record_outcome sp_record_program(sp_arena *arena, sp_findings *findings,
                                    const sp_record_request *request,
                                    const sp_recording **recording)
{
    (void)arena;
    (void)request;
    (void)recording;
    sp_report(findings, SP_ERROR, SP_NOWHERE,
              "this smemplan was built without CUDA, so it has no recorder; install the CUDA "
              "Toolkit and build it again, or judge a saved recording with --load");
    return SP_RECORD_UNAVAILABLE;
}

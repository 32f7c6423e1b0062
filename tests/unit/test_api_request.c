/* Requests through the public library. */
#include "check.h"
#include "smemplan/smemplan.h"

#include <string.h>

static const char LAYOUT[] = "{\"name\": \"k\", \"params\": {\"N\": 1}, \"buffers\": "
                             "[{\"name\": \"a\", \"type\": \"char\", \"count\": \"N * 1024\"}]}";

static smemplan_request *about_the_layout(const char *command)
{
    smemplan_request *request = smemplan_request_new(command);
    smemplan_request_supply(request, "k.json", LAYOUT, strlen(LAYOUT));
    smemplan_request_add_file(request, "k.json");
    smemplan_request_set(request, "-t", "sm_86");
    return request;
}

/* Runs the request, and finds `words` in its output, or in its messages if it is refused. */
static smemplan_result *run_for(const smemplan_request *request, int status, const char *words)
{
    smemplan_result *result;
    CHECK_EQUAL(smemplan_run(request, &result), status < 2 ? SMEMPLAN_OK : SMEMPLAN_INVALID);
    const char *output = smemplan_result_output(result), *said = smemplan_result_messages(result);
    CHECK(smemplan_result_status(result) == status && strstr(status < 2 ? output : said, words),
          "%s%s", output, said);
    return result;
}

static void expect(smemplan_request *request, int status, const char *words)
{
    smemplan_result_free(run_for(request, status, words));
    smemplan_request_free(request);
}

static void a_request_can_grow_and_run_again(void)
{
    smemplan_request *request = about_the_layout("plan");
    smemplan_result *first = run_for(request, 0, "\"launch_bytes\": 1024");
    smemplan_request_set(request, "-D", "N=100");
    smemplan_result_free(run_for(request, 1, "\"too-large\""));
    smemplan_request_set(request, "--format", "svg");
    expect(request, 1, "<svg");
    CHECK(strstr(smemplan_result_output(first), "\"ok\": true"), "a result outlives its request");
    smemplan_result_free(first);
}

static void each_command_answers(void)
{
    smemplan_request *request = about_the_layout("fit");
    smemplan_request_set(request, "--vary", "N=1..200");
    expect(request, 0, "\"N\": 99");

    request = smemplan_request_new("occupancy");
    smemplan_request_set(request, "--threads", "16x16");
    smemplan_request_set(request, "--target", "H100");
    expect(request, 0, "\"blocks_per_sm\": 8");

    static const char table[] = "id,lower,upper,size\na,0,2,64\nb,1,4,32\n";
    request = smemplan_request_new("pack");
    smemplan_request_supply(request, "table", table, strlen(table));
    smemplan_request_add_file(request, "table");
    expect(request, 0, "\"bytes\": 96");
}

static void a_header_is_written_and_checked_in_memory(void)
{
    smemplan_request *request = about_the_layout("header");
    smemplan_result *header = run_for(request, 0, "K_SMEM_BYTES");
    smemplan_request_free(request);
    const char *text = smemplan_result_output(header);
    request = about_the_layout("check");
    smemplan_request_set(request, "--header", "k.h");
    smemplan_request_supply(request, "k.h", text, strlen(text));
    smemplan_result_free(run_for(request, 0, "\"findings\": []"));
    smemplan_request_supply(request, "k.h", text + 1, strlen(text + 1));
    expect(request, 1, "stale-header");
    smemplan_result_free(header);
}

static void mistakes_are_reported_by_the_run(void)
{
    static const char *const mistakes[][3] = {
        {"--targt", "sm_90", "did you mean '--target'"},
        {"--effort", NULL, "needs a value"},
        {"--no-overlap", "1", "takes no value"},
        {"--vary", "N=1", "plan has no option"},
        {"-t", "native", "native"},
        {"", "", "unknown option"},
    };
    for (int i = 0; i < SP_COUNT(mistakes); i++) {
        smemplan_request *request = about_the_layout("plan");
        smemplan_request_set(request, mistakes[i][0], mistakes[i][1]);
        expect(request, 2, mistakes[i][2]);
    }
    expect(smemplan_request_new("plot"), 2, "no command 'plot'");
    expect(smemplan_request_new("plan"), 2, "needs a file");
    expect(about_the_layout("verify"), 3, "no GPU");
}

static void a_null_request_is_short_of_memory(void)
{
    smemplan_result *result;
    smemplan_request_set(NULL, "-t", "sm_90");
    CHECK_EQUAL(smemplan_run(NULL, &result), SMEMPLAN_NO_MEMORY);
    CHECK(!result && strstr(smemplan_result_messages(result), "out of memory"), "no message");
    CHECK(!*smemplan_result_output(result) && smemplan_result_status(result) == 2, "an answer");
}

static void supplied_ptx_is_simulated_and_its_source_quoted(void)
{
    static const char ptx[] = ".version 8.0\n.target sm_80\n.address_size 64\n.file 1 \"k.cu\"\n"
                              ".entry k() {\n.reg .b32 t;\n.shared .b32 flag;\n.loc 1 2 0\n"
                              "mov.u32 t, %tid.x;\nst.shared.u32 [flag], t;\nret;\n}\n";
    static const char source[] = "__shared__ int flag;\nflag = threadIdx.x;\n";
    smemplan_request *request = smemplan_request_new("simulate");
    smemplan_request_supply(request, "k.ptx", ptx, strlen(ptx));
    smemplan_request_supply(request, "k.cu", source, strlen(source));
    smemplan_request_add_file(request, "k.ptx");
    smemplan_request_set(request, "--threads", "64");
    smemplan_result_free(run_for(request, 1, "\"code\": \"race\""));
    smemplan_request_set(request, "-f", "text");
    smemplan_result_free(run_for(request, 1, "2 | flag = threadIdx.x;"));
    smemplan_request_set(request, "--save", "k.rec");
    expect(request, 2, "writes no files");
}

int main(void)
{
    a_request_can_grow_and_run_again();
    each_command_answers();
    a_header_is_written_and_checked_in_memory();
    supplied_ptx_is_simulated_and_its_source_quoted();
    mistakes_are_reported_by_the_run();
    a_null_request_is_short_of_memory();
    return 0;
}

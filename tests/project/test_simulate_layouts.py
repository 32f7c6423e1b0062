"""`simulate --layout` on kernels alone, which nvcc builds against a traced header."""

from project_support import needs
from simulation_support import SimulateTest

KERNEL = """\
#include "k.h"
%s __global__ void k(int *out, int n)
{
    %s
    int t = threadIdx.x;
    a[t] = t;
    __syncthreads();
    int kept = a[t ^ 32];
    %s
    b[t] = kept;
    __syncthreads();
    out[t] = b[t ^ 32];
}
%s
"""
PLAIN = "K_SMEM_DECLARE(smem); int *a = k_a(smem), *b = k_b(smem);"
SIZED = """const k_layout at = k_layout_for(n); K_SMEM_DECLARE(smem);
int *a = k_a(smem, at), *b = k_b(smem, at);"""
TEMPLATE = {
    "head": "template <int N>",
    "declare": """using S = k_smem<N>; K_SMEM_DECLARE_FOR(smem, S);
int *a = S::a(smem), *b = S::b(smem);""",
}
INSTANCE = "template __global__ void k<%d>(int *, int);"
SYNC = "__syncthreads();"


def layout(count="N", **keys):
    buffers = [
        {"name": "a", "type": "int", "count": count, "live": "p"},
        {"name": "b", "type": "int", "count": count, "live": "q"},
    ]
    files = {"header": "k.h", "source": "k.cu", "targets": ["H100"]}
    return (
        files | {"params": {"N": 64}, "block": 64, "phases": ["p", "q"], "buffers": buffers} | keys
    )


@needs("nvcc")
class Layouts(SimulateTest):
    def project(self, keys, *flags, between=SYNC, declare=PLAIN, head="", tail=""):
        self.smemplan("header", self.write(keys), *flags)
        self.write(KERNEL % (head, declare, between, tail), "k.cu")
        return "--layout", "k.smem.json"

    def test_no_gpu_limits_the_traced_arena(self):
        args = self.project(layout(50_000), between="")
        launch = self.launch(*args, status=1)
        self.assertEqual([finding["code"] for finding in launch["findings"]], ["wrong-lifetime"])
        self.assertEqual((launch["dynamic_bytes"], launch["unjudged"]), (200_000, []))

    def test_trace_judges_a_saved_simulation_by_other_lifetimes(self):
        args = self.project(layout(), between="")
        self.launch(*args, "--save", "k.rec", status=1)
        load = "trace", "--load", "k.rec", *args
        self.assertIn("[wrong-lifetime]", self.smemplan(*load, status=1).stdout)
        cured = layout()
        cured["buffers"][1]["conflicts"] = ["a"]
        self.write(cured)
        self.assertTrue(self.answer(*load)["launches"][0]["judged"])

    def test_static_storage(self):
        launch = self.launch(*self.project(layout(10_000, storage="static")))
        self.assertEqual((launch["judged"], launch["static_bytes"]), (True, 40_000))

    def test_the_options_that_the_header_records_are_kept(self):
        renamed = PLAIN.replace("K_", "OWN_").replace("k_", "own_")
        args = self.project(layout(), "--prefix", "own", "-DN=128", declare=renamed)
        self.assertEqual(self.launch(*args)["dynamic_bytes"], 512)

    def test_a_finding_names_the_buffer_and_not_the_arena(self):
        args = self.project(layout(128), between=SYNC + " kept += b[t + 64];")
        (finding,) = self.launch(*args, status=1)["findings"]
        self.assertEqual((finding["code"], finding["buffers"]), ("unwritten-read", ["b"]))
        self.assertNotIn("impl", finding["message"] + finding["cure"])

    def test_an_index_that_jumps_the_red_zone(self):
        args = self.project(layout(), between=SYNC + " a[t + 96] = 0;")
        (finding,) = self.launch(*args, status=1)["findings"]
        self.assertEqual((finding["code"], finding["buffers"]), ("out-of-bounds", ["a"]))

    def overrun_buffers(self, *args):
        findings = self.launch(*args, status=1)["findings"]
        self.assertEqual([finding["code"] for finding in findings], ["out-of-bounds"])
        return findings[0]["buffers"]

    def test_an_index_that_lands_in_another_buffer(self):
        jump = SYNC + " a[t + (%s) / 4] = 0;"
        args = self.project(layout(), between=jump % "K_B_OFFSET - K_A_OFFSET")
        self.assertEqual(self.overrun_buffers(*args, "--nvcc-flags", "-G"), ["a"])

        between = jump % "at.b_offset - at.a_offset"
        args = self.project(layout(runtime=["N"]), declare=SIZED, between=between)
        self.assertEqual(self.overrun_buffers(*args, "--arg", "1=64"), ["a"])

        keys = layout(template=["N"], instances=[{"N": 128}], block="N")
        between = jump % "S::b_offset - S::a_offset"
        args = self.project(keys, between=between, tail=INSTANCE % 128, **TEMPLATE)
        self.assertEqual(self.overrun_buffers(*args), ["a"])

    def test_other_sizes_are_not_held_to_the_layouts(self):
        keys = layout(template=["N"], instances=[{"N": 128}], block=64, storage="static")
        args = self.project(keys, tail=INSTANCE % 1000, **TEMPLATE)
        launch = self.launch(*args, status=1)
        self.assertEqual((launch["verdict"], launch["findings"]), ("inconclusive", []))

    def test_too_few_bytes(self):
        codes = self.codes(*self.project(layout()), "--dynamic", 200)
        self.assertEqual(codes, ["layout-mismatch", "out-of-bounds"])

    def test_runtime_params_need_their_arguments(self):
        args = self.project(layout(runtime=["N"]), declare=SIZED)
        self.assertIn("--arg", self.launch(*args, status=1)["unseen"][-1])
        self.write(layout(runtime=["N"], runs=[{"args": {"1": "N"}, "params": {"N": 100}}]))
        self.assertEqual(self.launch(*args)["dynamic_bytes"], 400)

    def test_each_instance_has_its_own_launch(self):
        keys = layout(template=["N"], instances=[{"N": 128}, {"N": 256}], block="N")
        args = self.project(keys, tail=INSTANCE % 128 + INSTANCE % 256, **TEMPLATE)
        launches = self.answer("simulate", *args)["launches"]
        self.assertEqual([(x["instance"], x["threads"]) for x in launches], [(0, 128), (1, 256)])
        self.project(keys, tail=INSTANCE % 128, **TEMPLATE)
        self.assertIn("instance 1", self.answer("simulate", *args, status=1)["unseen"][0])

    def test_an_edited_header_is_refused(self):
        args = self.project(layout())
        self.write(
            (self.dir / "k.h").read_text().replace("K_B_OFFSET ", "K_B_OFFSET 4 + ", 1), "k.h"
        )
        self.assertIn("k.h was edited", self.refused("simulate", *args))

    def test_a_kernels_record_gives_its_launch(self):
        self.project(layout())
        launch = self.launch("k.cu")
        self.assertEqual((launch["threads"], launch["dynamic_bytes"]), (64, 256))

"""The schemas of `trace` and `simulate`, held to real outputs."""

import test_schemas
from simulation_support import SimulateTest, exchange, store
from trace_support import LOAD, UNSEEN_TENSOR_STORE, Kernel, TraceTest, handover


class Trace(test_schemas.SchemaTest, TraceTest, SimulateTest):
    def test_trace(self):
        unseen = self.traced_kernel(handover(), barrier=True, unseen=UNSEEN_TENSOR_STORE)
        other = Kernel(1000, name="other", file=None).access(LOAD, 1, 0, 0, stride=64)
        args = self.loading(self.traced_kernel(handover()), unseen, other)
        never = "setp.ne.u32 %p, %t, 5000;\n@%p ret;\n" + store("tile", 9) + "ret;"
        racing = exchange(barrier=False).replace("ret;", never)
        file = self.ptx(racing, exchange("bounded", attributes=".maxntid 64"))
        simulated = [self.ask("simulate", file, *flags) for flags in ([], ["--threads", 64])]
        traced = [self.ask(*args), self.ask(*args[:3])]
        self.assert_describes("trace", *traced, *simulated)
        for document in simulated + traced:
            self.assertEqual(not test_schemas.faults("simulate", document), document in simulated)

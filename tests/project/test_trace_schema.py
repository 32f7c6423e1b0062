"""The schema of `trace`, held to real outputs."""

import test_schemas
from trace_support import LOAD, UNSEEN_TENSOR_STORE, Kernel, TraceTest, handover


class Trace(test_schemas.SchemaTest, TraceTest):
    def test_trace(self):
        unseen = self.traced_kernel(handover(), barrier=True, unseen=UNSEEN_TENSOR_STORE)
        other = Kernel(1000, name="other", file=None).access(LOAD, 1, 0, 0, stride=64)
        args = self.loading(self.traced_kernel(handover()), unseen, other)
        self.assert_describes("trace", self.ask(*args), self.ask(*args[:3]))

"""Small kernels in PTX, for the tests of `simulate` as a command."""

from support import CliTest

# The source lines of exchange().
STORE, LOAD = 4, 6
SOURCE = """\
__global__ void k(int *out, int n) {
    __shared__ int tile[64];
    int t = threadIdx.x;
    tile[t] = t;
    SYNC;
    out[t] = tile[t ^ 32];
}
"""


def module(*kernels, target="sm_80", file="k.cu"):
    text = f".version 8.0\n.target {target}\n.address_size 64\n"
    text += ".extern .shared .align 16 .b8 pool[];\n" * any("pool" in k for k in kernels)
    text += "".join(kernels)
    if file:
        return text + f'.file 1 "{file}"\n'
    return "".join(line for line in text.splitlines(True) if not line.startswith(".loc"))


def kernel(name, body, attributes="", arrays=""):
    """The body has the thread in %t, four times that in %own, and its partner's in %other."""
    return f"""\
.visible .entry {name}(.param .u64 out, .param .u32 n) {attributes}
{{
.reg .b32 %t, %own, %other, %n, %r<8>;
.reg .b64 %out;
.reg .pred %p;
{arrays}
.loc 1 3 0
ld.param.u64 %out, [out];
ld.param.u32 %n, [n];
mov.u32 %t, %tid.x;
shl.b32 %own, %t, 2;
xor.b32 %other, %own, 128;
{body}
ret;
}}
"""


def store(array, line, index="%own"):
    return f""".loc 1 {line} 0
mov.u32 %r1, {array};
add.u32 %r1, %r1, {index};
st.shared.u32 [%r1], %t;
"""


def load(array, line):
    return f""".loc 1 {line} 0
mov.u32 %r2, {array};
add.u32 %r2, %r2, %other;
ld.shared.u32 %r3, [%r2];
st.global.u32 [%out], %r3;
"""


def declare(**sizes):
    return "\n".join(f".shared .align 4 .b8 {name}[{size}];" for name, size in sizes.items())


def exchange(name="k", barrier=True, attributes="", array="tile"):
    """Two warps swap a word each. The array `pool` is the launch's dynamic bytes."""
    body = store(array, STORE) + "bar.sync 0;\n" * barrier + load(array, LOAD)
    return kernel(name, body, attributes, "" if array == "pool" else declare(**{array: 256}))


class SimulateTest(CliTest):
    def ptx(self, *kernels, name="k.ptx", **options):
        return self.write(module(*kernels, **options), name)

    def launch(self, *args, status=0):
        (launch,) = self.answer("simulate", *args, status=status)["launches"]
        return launch

    def codes(self, *args, status=1):
        return [finding["code"] for finding in self.launch(*args, status=status)["findings"]]

"""Small kernels in PTX for Hopper and Blackwell, each with a sound and a faulty form."""

from simulation_support import SimulateTest

HEAD = """\
.version 8.8
.target {target}
.address_size 64
.visible .entry k(.param .u64 far, .param .align 64 .b8 map[128], .param .align 64 .b8 other[128])
{{
.shared .align 1024 .b8 tile[{tile}];
.shared .align 8 .b64 full;
.shared .align 16 .b32 slot[4];
.reg .b32 %t, %own, %tile, %full, %rank, %base, %lanes, %v, %r<16>;
.reg .b64 %far, %map, %other, %a, %b;
.reg .b16 %h;
.reg .pred %p, %first, %warp0, %leader;
ld.param.u64 %far, [far];
cvta.param.u64 %map, map;
cvta.param.u64 %other, other;
mov.u32 %t, %tid.x;
mov.u32 %rank, %cluster_ctarank;
mov.u32 %tile, tile;
mov.u32 %full, full;
mad.lo.u32 %own, %t, 4, %tile;
setp.eq.u32 %first, %t, 0;
setp.lt.u32 %warp0, %t, 32;
setp.eq.and.u32 %leader, %rank, 0, %first;
@%first mbarrier.init.shared.b64 [full], 1;
"""
SYNC = "bar.sync 0;"
CLUSTER_SYNC = "barrier.cluster.arrive; barrier.cluster.wait;"
FENCE = "fence.proxy.async;"
COUNTED = "mbarrier::complete_tx::bytes"
DRAIN = "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;"


def expect(count):
    return f"@%first mbarrier.arrive.expect_tx.shared.b64 _, [full], {count};"


def wait(parity=0):
    test = f"mbarrier.try_wait.parity.shared.b64 %p, [full], {parity};"
    return f"{{ again: {test} @!%p bra again; }}"


def put(offset=0, guard=""):
    """Each thread stores its own word, counting from the offset."""
    return f"{guard} st.shared.u32 [%own+{offset}], %t;"


def send(offset=0):
    """Each thread copies its own word to global memory."""
    return f"ld.shared.u32 %v, [%own+{offset}]; st.global.u32 [%far], %v;"


def fill(size, threads=128, start=0):
    return "".join(put(offset) for offset in range(start, start + size, 4 * threads))


def must_be(register, value):
    return f"setp.ne.u32 %p, {register}, {value}; @%p trap;"


def descriptor(register, start=0, leading=128, stride=256, high=0):
    rest = leading >> 4 << 16 | stride >> 4 << 32 | high
    return (
        f"add.u32 %v, %tile, {start}; bfe.u32 %v, %v, 4, 14; cvt.u64.u32 {register}, %v;"
        f"or.b64 {register}, {register}, {rest:#x};"
    )


class AsyncTest(SimulateTest):
    target = "sm_90a"

    def report(self, *lines, threads=128, cluster=1, grid=None, tile=16384, flags=()):
        text = HEAD.format(target=self.target, tile=tile) + "\n".join(lines) + "\nret;\n}\n"
        shape = ("--threads", threads, "--cluster", cluster, "--grid", grid or cluster)
        return self.launch(self.write(text, "k.ptx"), *shape, *flags, status=(0, 1))

    def gives(self, verdict, codes, *lines, **options):
        launch = self.report(*lines, **options)
        found = sorted({finding["code"] for finding in launch["findings"]})
        shown = [finding["message"] for finding in launch["findings"]], launch["unseen"]
        self.assertEqual((launch["verdict"], found), (verdict, codes), shown)
        return launch

    def sound(self, *lines, **options):
        return self.gives("pass", [], *lines, **options)

    def undefined(self, reason, *lines, **options):
        """The kernel does what the ISA gives no meaning, and that ends the launch."""
        launch = self.gives("inconclusive", [], *lines, **options)
        self.assertIn(reason, str(launch["unseen"]))

    def twins(self, code, *lines, verdict="fail", **options):
        """One of the lines is a pair: the sound kernel's, and the faulty one's."""
        sound, faulty = ([x if isinstance(x, str) else x[i] for x in lines] for i in range(2))
        self.sound(*sound, **options)
        return self.gives(verdict, [code], *faulty, **options)["findings"][0]

"""Events and verdicts from what an H200 logged for handovers.cu and races.cu."""

import functools
import random
import struct
import tarfile

from recorder_support import (
    CUBIN,
    END,
    FUNCTION,
    LAUNCH,
    RECORDS,
    REPLAY,
    START,
    RecorderTest,
    chunks_of,
    spool_of,
)
from support import ROOT, SANITIZED
from traced.cases import LAYOUT, NEED_A_NEWER_LIBRARY, check_verdicts
from traced.race_cases import check_races

A = 2048  # where the buffer `a` starts, after the reserved bytes and a red zone


@functools.cache
def saved_runs(name="handovers"):
    with tarfile.open(ROOT / f"tests/data/recordings/{name}.tar.xz") as archive:
        return {member.name: archive.extractfile(member).read() for member in archive}


def chunks_for(*names):
    """The saved run under the 13.5 library, with only the right kernels of those names."""
    chunks = list(chunks_of(saved_runs()["13.5.spool"]))
    symbols = [f"{len(name)}{name}ILb0".encode() for name in names]
    ids = {n for kind, n, body in chunks if kind == LAUNCH and any(s in body for s in symbols)}
    return [chunk for chunk in chunks if chunk[0] in (START, CUBIN) or chunk[1] in ids]


def with_callback(log, old, new):
    """The records of a log (src/recorder/device_log.h), with one callback in place of another."""
    log, at = bytearray(log), 0
    while at < len(log):
        callback, arguments, columns, _, lanes = struct.unpack_from("4BI", log, at)
        log[at] = new if callback == old else callback
        at += 20 + 4 * (arguments + columns * lanes.bit_count())
    return log


class SavedRuns(RecorderTest):
    def replay(self, spool, *flags, **options):
        self.write(spool, "spool")
        return self.record(*REPLAY, flags=flags, **options)

    def values(self, name, kind, *members):
        """The different values that a kernel's events of one kind have."""
        (launch,) = self.replay(spool_of(chunks_for(name)))
        events = launch["clusters"][0]["events"]
        return {tuple(e[member] for member in members) for e in events if e["kind"] == kind}

    def test_every_fault_is_found_at_its_lines_and_nothing_else(self):
        for name, undecided in ("13.5.spool", set()), ("13.0.spool", NEED_A_NEWER_LIBRARY):
            self.replay(saved_runs()[name], "--layout", LAYOUT, status=1)
            check_verdicts(self, self.report, undecided)

    def test_every_race_is_found_at_its_lines_and_nothing_else(self):
        for name, spool in saved_runs("races").items():
            self.replay(spool, status=1)
            check_races(self, self.report, knows_unused_words=name == "13.5.spool")

    def test_mbarriers(self):
        self.assertEqual(self.values("producer_consumer", "mbarrier-init", "count"), {(1,), (128,)})
        self.assertEqual(self.values("mbarrier_counts", "mbarrier-init", "count"), {(256,)})
        self.assertEqual(self.values("mbarrier_counts", "mbarrier-arrive", "count"), {(1,), (32,)})
        self.assertEqual(self.values("copy_arrive", "copy-arrive", "count"), {(0,)})
        self.assertEqual(self.values("copy_arrive_noinc", "mbarrier-init", "count"), {(256,)})
        remote = self.values("remote_arrive", "mbarrier-arrive", "block", "mbarrier_owner")
        self.assertEqual(remote, {(0, 1), (1, 0)})

    def test_ranges(self):
        where = "block", "owner", "address", "bytes"
        self.assertEqual(self.values("tensor_load", "bulk-write", *where), {(0, 0, A, 2048)})
        self.assertEqual(
            self.values("multicast", "bulk-write", *where), {(0, to, A, 1024) for to in (0, 1)}
        )
        self.assertEqual(
            self.values("block_to_block", "bulk-read", *where),
            {(block, block, A + 4096, 1024) for block in (0, 1)},
        )
        self.assertEqual(self.values("matrices", "matrix-load", "lanes"), {(0xFF,)})
        self.assertEqual(self.values("matrices", "matrix-store", "lanes"), {(0xFFFF,)})

    def test_a_reduction_is_told_from_a_copy(self):
        kernels = ("async_store", "async-store", 26, 27), ("block_to_block", "bulk-write", 36, 38)
        for name, kind, copy, reduction in kernels:
            self.assertFalse(any(flags & 16 for (flags,) in self.values(name, kind, "flags")))
            chunks = [
                (k, n, with_callback(body, copy, reduction) if k == RECORDS else body)
                for k, n, body in chunks_for(name)
            ]
            events = self.replay(spool_of(chunks))[0]["clusters"][0]["events"]
            self.assertEqual({e["flags"] for e in events if e["kind"] == kind}, {16})

    def test_sizes_of_tensor_maps(self):
        """Words 2, 13 and 14 as the driver encodes them; 0 bytes for a size that is not known."""
        maps = {
            (0x00010, 0x0F000000, 0x06): 16 * 7,
            (0x00490, 0x0F000000, 0x06): 16 * 7 * 8,
            (0x00300, 0xFF000000, 0x00): 256 * 2,
            (0x00340, 0x1F000000, 0x01020406): 32 * 7 * 5 * 3 * 2 * 2,
            (0x06310, 0x3F000000, 0x06): 64 * 7 * 2,
            (0x060B2, 0x3F000E00, 0x7F): 64 * 128 * 2,  # a step in a dimension of one element
            (0x06310, 0x0F000000, 0x06): 0,  # narrower than its swizzle
            (0x00310, 0x0F000008, 0x06): 0,  # every other row
            (0x00B20, 0x0F000000, 0x406): 0,  # interleaved
        }
        spool, own = spool_of(chunks_for("tensor_load")), struct.pack("3I", 0x190, 0x1F000000, 0xF)
        for words, size in maps.items():
            (launch,) = self.replay(spool.replace(own, struct.pack("3I", *words)))
            (copy,) = (e for e in launch["clusters"][0]["events"] if e["kind"] == "bulk-write")
            self.assertEqual((copy["bytes"], copy["flags"]), (size, 0) if size else (16, 4))

    def test_what_is_missing_is_no_pass(self):
        def verdict(change):
            self.replay(spool_of(filter(None, map(change, chunks_for("block_barrier")))))
            return self.report["verdict"]

        self.assertEqual(verdict(lambda chunk: chunk), "pass")
        for kind in CUBIN, FUNCTION, RECORDS, END:
            self.assertEqual(verdict(lambda c, kind=kind: c[0] != kind and c), "inconclusive", kind)
        shortened = verdict(lambda c: (*c[:2], c[2][:-8]) if c[0] == RECORDS else c)
        self.assertEqual(shortened, "inconclusive")

    def test_a_damaged_log_still_gives_a_recording_that_loads(self):
        """A kernel with a wild pointer can write to its own log."""
        rng = random.Random(1)
        chunks = chunks_for("producer_consumer", "bulk_reduce", "multicast", "wgmma", "async_store")
        for _ in range(5 if SANITIZED else 15):
            damaged = [(kind, n, bytearray(body)) for kind, n, body in chunks]
            for kind, _, body in damaged:
                for _ in range({RECORDS: 30, CUBIN: 100}.get(kind, 0)):
                    body[rng.randrange(len(body))] = rng.randrange(256)
            self.assertEqual(len(self.replay(spool_of(damaged))), 5)

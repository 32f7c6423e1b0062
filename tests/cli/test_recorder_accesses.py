"""The values and classes of accesses, from logs that are written here."""

import random

from recorder_support import (
    MAY_BE_STRONG,
    MAY_NOT_HAVE_RUN,
    UNKNOWN_VALUE,
    RecorderTest,
    events_of,
    record_of,
)

ACCESS, BARRIER, COPY, MMA_WAIT, ASYNC_STORE, BULK_LOAD = 4, 6, 14, 24, 26, 30
READS, WRITES, BLOCK_SCOPE = 1, 2, 16


def store(address, *words, size=4, **where):
    columns = [[address], *([word] for word in words)]
    return record_of(ACCESS, size, WRITES, len(words), columns=columns, **where)


def load(address, flags=READS, **where):
    return record_of(ACCESS, 4, flags, 0, columns=[[address]], **where)


def copy(address, source):
    return record_of(COPY, 4, columns=[[address], [source]])


class Accesses(RecorderTest):
    def last_events(self, logs):
        """Each log's event before its exit."""
        return {launch["kernel"]: events_of(launch)[-2] for launch in self.record_logs(logs)}

    def test_random_stores_are_unchanged_where_a_model_says_so(self):
        rng, memory, records, wanted = random.Random(1), {}, [], []
        for _ in range(300):
            size, lanes = rng.choice((1, 2, 4, 8, 16)), rng.sample(range(32), rng.randint(1, 4))
            masks, rows = [0] * 4, []
            for lane in sorted(lanes):
                address = 1024 + rng.randrange(0, 64, size)
                data = bytes(rng.random() < 0.1 for _ in range(size))
                words = [data[at : at + 4] for at in range(0, size, 4)]
                for i, word in enumerate(words):
                    places = range(address + 4 * i, address + 4 * i + len(word))
                    masks[i] |= ([memory.get(at) for at in places] == list(word)) << lane
                    memory.update(zip(places, word, strict=True))
                rows.append([address, *(int.from_bytes(word, "little") for word in words)])
            where = {"lanes": sum(1 << n for n in lanes), "columns": list(zip(*rows, strict=True))}
            records.append(record_of(ACCESS, size, WRITES, len(words), **where))
            wanted.append(masks)
        (launch,) = self.record_logs({"k": records})
        self.assertEqual([event["unchanged"] for event in events_of(launch)[:-1]], wanted)
        self.assertGreater(sum(map(any, wanted)), 100)

    def test_what_other_writes_leave(self):
        seven, atomic = store(1024, 7), load(1024, READS | WRITES)
        bulk = record_of(BULK_LOAD, 1024, 2048, 0, 1)
        unseen = record_of(ASYNC_STORE, 4, 2048, columns=[[1024]])
        rows = {
            "same": ([seven, seven], 1),
            "first_zero": ([store(1024, 0)], 0),
            "after_atomic": ([seven, atomic, seven], 0),
            "after_bulk": ([seven, bulk, seven], 0),
            "after_unseen": ([seven, unseen, seven], 0),
            "one_source": ([copy(1024, 7), copy(1024, 7)], 1),
            "two_sources": ([copy(1024, 7), copy(1024, 11)], 0),
            "source_is_no_value": ([seven, copy(1024, 7)], 0),
            "filled_with_zeros": ([store(1024, 0), copy(1024, 0)], 1),
            "outside": ([store(1 << 20, 7), store(1 << 21, 7)], 0),
        }
        events = self.last_events({name: row[0] for name, row in rows.items()})
        found = {name: event["unchanged"][0] for name, event in events.items()}
        self.assertEqual(found, {name: row[1] for name, row in rows.items()})
        events = self.last_events({"async": [unseen], "no_data": [store(1024)], "seen": [seven]})
        found = {name for name, event in events.items() if event["flags"] & UNKNOWN_VALUE}
        self.assertEqual(found, {"async", "no_data"})

    def test_a_load_leaves_out_its_unused_words(self):
        parts = {0: [(0, 16)], 0xFFF0: [(4, 12)], 0xF0FF: [(0, 8), (12, 4)], 0x0300: [(8, 4)]}
        where = {"lanes": 0xFF, "columns": [range(1024, 1152, 16)]}
        logs = {f"k{used}": [record_of(ACCESS, 16, READS, used, **where)] for used in parts}
        for launch, wanted in zip(self.record_logs(logs), parts.values(), strict=True):
            found = [(e["address"] - 1024, e["bytes"]) for e in events_of(launch)[:-1]]
            self.assertEqual(found, wanted)
        self.assertEqual(len({x["worst_wavefronts"] for x in self.report["launches"]}), 1)

    def test_a_wait_for_wgmma_ends_when_its_warp_goes_on(self):
        log = [record_of(MMA_WAIT, 0), load(1024, warp=1), store(1024, 1)]
        (launch,) = self.record_logs({"k": log}, threads=64)
        self.assertEqual([e["kind"] for e in events_of(launch)[:3]], ["load", "mma-wait", "store"])

    def test_a_word_that_a_thread_spins_on_may_be_a_flag(self):
        poll, write = load(1024, pc=16), store(1024, 1, lanes=2)
        logs = {
            "spins": [poll, poll, write],
            "scoped": [load(1024, READS | BLOCK_SCOPE)],
            "once": [poll, write],
            "two_loads": [poll, load(1024, pc=32), write],
            "steps": [poll, load(1028, pc=16), write],
            "each_trip": [poll, record_of(BARRIER, 0, 0, 0), poll, write],
            "other_word": [poll, poll, store(1028, 1)],
        }
        found = {name for name, e in self.last_events(logs).items() if e["flags"] & MAY_BE_STRONG}
        self.assertEqual(found, {"spins", "scoped"})

    def test_whose_bulk_copy_it_is(self):
        bulk = record_of(BULK_LOAD, 1024, 2048, 0, 1, lanes=0b111)
        logs = {"each": [bulk] * 3, "one": [load(3000, lanes=0b100), bulk]}
        each, one = (
            [(e["kind"], e["lanes"], e["flags"]) for e in events_of(launch)[:-1]]
            for launch in self.record_logs(logs)
        )
        self.assertEqual(each, [("bulk-write", 1 << lane, 0) for lane in range(3)])
        self.assertEqual(one[1:], [("lanes-meet", 7, MAY_NOT_HAVE_RUN), ("bulk-write", 4, 0)])

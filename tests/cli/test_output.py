"""Delivering a result on a machine that fails."""

import json
import os
import resource
import signal
import subprocess
import tarfile

from support import BINARY, ROOT, CliTest

DEVICES = ["device", "--list", "-f", "json"]
LOG = """ptxas info    : Compiling entry function 'k' for 'sm_90'
ptxas info    : Used 24 registers, used 1 barriers, 64 bytes smem
"""


class Output(CliTest):
    def start(self, *args, **options):
        return subprocess.Popen([BINARY, *args], cwd=self.dir, stderr=subprocess.PIPE, **options)

    def assert_only_the_old_file(self, *others):
        self.assertEqual((self.dir / "out").read_text(), "old")
        self.assertCountEqual(os.listdir(self.dir), ["out", *others])

    def test_a_file_is_replaced_with_its_mode_and_through_a_link(self):
        out = self.dir / self.write("old", "out")
        out.chmod(0o640)
        (self.dir / "link").symlink_to("out")
        with out.open() as reader:
            self.assertEqual(self.smemplan(*DEVICES, "-o", "link").stdout, "")
            self.assertEqual(reader.read(), "old")
        self.assertEqual(out.read_text(), self.smemplan(*DEVICES).stdout)
        self.assertEqual(
            (out.stat().st_mode & 0o777, (self.dir / "link").is_symlink()), (0o640, True)
        )

    def test_an_unchanged_file_is_not_touched(self):
        self.smemplan(*DEVICES, "-o", "out", umask=0o022)
        os.utime(self.dir / "out", (1, 1))
        self.smemplan(*DEVICES, "-o", "out")
        status = (self.dir / "out").stat()
        self.assertEqual((status.st_mtime, status.st_mode & 0o777), (1, 0o644))

    def test_other_kinds_of_file_are_written_to(self):
        for name in ("/dev/stdout", "-"):
            self.assertIn("sm_90", self.smemplan(*DEVICES, "-o", name).stdout)

    def test_a_quiet_check_clears_old_findings(self):
        self.write("old", "out")
        self.smemplan("check", self.write({"buffers": []}), "-t", "sm_90", "-o", "out")
        self.assertEqual((self.dir / "out").read_text(), "")

    def test_an_input_is_never_the_output(self):
        layout = self.dir / self.write('{"buffers": []}', "out")
        self.assertIn("overwrite the input", self.refused("out", "-t", "sm_90", "-o", "./out"))
        for command in ("plan", "check", "header"):
            with layout.open() as piped:
                said = self.refused(command, "-", "-t", "sm_90", "-o", "out", stdin=piped)
            self.assertIn("overwrite the input", said)
        self.assertEqual(layout.read_text(), '{"buffers": []}')

    def test_the_outputs_name_gives_its_format(self):
        layout = self.write({"buffers": []})
        for command, name, flags, start in [
            ("plan", "x.svg", [], "<svg"),
            ("plan", "x.JSON", [], '"targets"'),
            ("check", "x.sarif", [], '"runs"'),
            ("plan", "y.svg", ["-f", "json"], '"targets"'),
            ("plan", "x.svg.txt", [], "launch bytes"),
        ]:
            self.smemplan(command, layout, "-t", "sm_90", "-o", name, *flags)
            self.assertIn(start, (self.dir / name).read_text()[:400])
        self.assertIn("no format 'svg'", self.refused("device", "--list", "-o", "z.svg"))
        self.assertFalse((self.dir / "z.svg").exists())
        self.smemplan("device", "--list", "-o", "z.svg", "-f", "text")

    def test_nor_is_a_saved_device(self):
        name = self.write({"arch": "sm_90"}, "gpu.json")
        self.assertIn("overwrite the input", self.refused("device", "-t", name, "-o", name))

    def test_nor_is_an_input_that_the_command_line_does_not_name(self):
        device = self.write({"arch": "sm_90"}, "d/gpu.json")
        layout = self.write({"targets": ["gpu.json"], "buffers": []}, "d/k.smem.json")
        for *command, output in (
            ("plan", layout, device),
            ("check", "d", device),
            ("check", "d", layout),
        ):
            before = (self.dir / output).read_text()
            done = self.smemplan(*command, "-f", "json", "-o", output, "--force", status=2)
            self.assertIn("overwrite the input", done.stderr)
            self.assertEqual((self.dir / output).read_text(), before)

    def test_a_failed_run_leaves_the_old_file(self):
        self.write("old", "out")
        self.refused("device", "-t", "sm_1", "-o", "out")
        self.assert_only_the_old_file()

    def test_status_2_replaces_no_file_even_with_a_report_to_give(self):
        good, bad = self.write({"buffers": []}), self.write("{", "bad.smem.json")
        self.write(LOG, "k.log")
        for command in (["check", good, bad, "-t", "sm_90"], ["scan", "k.log", "typo.so"]):
            self.write("old", "out")
            for force in ([], ["--force"]):
                done = self.smemplan(*command, "-f", "json", "-o", "out", *force, status=2)
                self.assertIn("'out' is left as it was", done.stderr)
                self.assert_only_the_old_file(good, bad, "k.log")
            (self.dir / "out").unlink()
            self.smemplan(*command, "-f", "json", "-o", "out", status=2)
            self.assertFalse(json.loads((self.dir / "out").read_text())["ok"])

    def assert_needs_force(self, command, name, content, words):
        path = self.dir / self.write(content, name)
        before = path.read_bytes()
        said = self.refused(*command, "-o", name)
        self.assertRegex(said, f"'{name}' .*{words}.*--force")
        self.assertEqual(path.read_bytes(), before)
        self.smemplan(*command, "-o", name, "--force")
        self.assertNotEqual(path.read_bytes(), before)

    def test_a_header_replaces_only_a_header_of_ours(self):
        layout = self.write({"params": {"N": 4}, "buffers": []})
        ours = self.smemplan("header", layout, "-D", "N=5").stdout
        for name, content in [("k.cu", "int main() {}"), ("k.h", "#pragma once\n" + ours)]:
            self.assert_needs_force(["header", layout], name, content, "not a header that smemplan")
        old = (ROOT / "tests/data/release-0.1/reuse.h").read_text()
        for content in (ours, old, "", "\ufeff" + ours.replace("\n", "\r\n")):
            self.smemplan("header", layout, "-o", self.write(content, "k.h"))
            self.assertRegex((self.dir / "k.h").read_text(), r"K_PARAM_N +4")

    def test_a_starter_layout_replaces_nothing(self):
        command = ["scan", self.write(LOG, "k.log"), "--emit-layout"]
        edited = self.smemplan(*command).stdout + "\n"
        for name, content in [("k.smem.json", edited), ("notes", "mine")]:
            self.assert_needs_force(command, name, content, "replaces nothing")

    def test_a_report_replaces_no_layout_source_or_binary(self):
        for name, content, words in [
            ("other.smem.json", '{"buffers": []}', "a layout"),
            ("k.CU", "int main() {}", "source code"),
            ("libk.so", b"\x7fELF\2\1\1\0", "a binary file"),
        ]:
            self.assert_needs_force(DEVICES, name, content, words)

    def test_a_recording_replaces_only_a_recording_and_only_with_the_report(self):
        with tarfile.open(ROOT / "tests/data/recordings/examples.tar.xz") as archive:
            first = next(member for member in archive if member.name.endswith(".rec"))
            self.write(archive.extractfile(first).read(), "k.rec")
        command = ["trace", "--load", "k.rec", "--save"]
        self.assertIn("not a recording", self.refused(*command, self.write("mine", "notes")))
        self.assertIn("both name", self.refused(*command, "x", "-o", "./x"))
        old = self.dir / self.write("SMEMREC\nold", "old.rec")
        for flags in (["-o", "no/report"], ["--kernel", "absent"]):
            self.smemplan(*command, "old.rec", *flags, status=2)
            self.assertEqual(old.read_text(), "SMEMREC\nold")
        self.smemplan(*command, "old.rec", status=(0, 1))
        self.smemplan("trace", "--load", "old.rec", status=(0, 1))
        self.assertCountEqual(os.listdir(self.dir), ["k.rec", "notes", "old.rec"])

    def test_a_full_disk(self):
        self.write("old", "out")
        limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))  # noqa: E731
        self.assertIn("cannot write 'out'", self.refused(*DEVICES, "-o", "out", preexec_fn=limit))
        self.assert_only_the_old_file()
        self.assertIn("No space left", self.refused(*DEVICES, "-o", "/dev/full"))
        with open("/dev/full", "w") as full, self.start(*DEVICES, stdout=full) as run:
            self.assertIn(b"No space left", run.stderr.read())
        self.assertEqual(run.returncode, 2)

    def test_an_unwritable_output(self):
        self.write("old", "out")
        for path, cause in [
            ("no/x", "No such file"),
            ("out/x", "Not a directory"),
            (".", "Is a dir"),
        ]:
            self.assertIn(f"cannot write '{path}': {cause}", self.refused(*DEVICES, "-o", path))
        self.assert_only_the_old_file()

    def test_a_closed_pipe(self):
        # Python ignores SIGPIPE, and passes that on unless it restores the signals.
        for restore, status in [(True, -signal.SIGPIPE), (False, 2)]:
            reader, writer = os.pipe()
            os.close(reader)
            with self.start(*DEVICES, stdout=writer, restore_signals=restore) as run:
                os.close(writer)
                self.assertEqual(
                    (b"Broken pipe" in run.stderr.read(), run.wait()), (not restore, status)
                )

    def test_an_interrupt(self):
        self.write("old", "out")
        os.mkfifo(self.dir / "in")
        hear = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
        with self.start("in", "-o", "out", preexec_fn=hear) as run, (self.dir / "in").open("w"):
            run.send_signal(signal.SIGINT)
            self.assertEqual(run.wait(), -signal.SIGINT)
        self.assert_only_the_old_file("in")

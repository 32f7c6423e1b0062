"""Delivering a result on a machine that fails."""

import os
import resource
import signal
import subprocess

from support import BINARY, CliTest

DEVICES = ["device", "--list", "-f", "json"]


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
        self.assertIn("no format 'svg'", self.smemplan("device", "--list", "-o", "z.svg").stderr)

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
            done = self.smemplan(*command, "-f", "json", "-o", output, status=2)
            self.assertIn("overwrite the input", done.stderr)
            self.assertEqual((self.dir / output).read_text(), before)

    def test_a_failed_run_leaves_the_old_file(self):
        self.write("old", "out")
        self.refused("device", "-t", "sm_1", "-o", "out")
        self.assert_only_the_old_file()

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

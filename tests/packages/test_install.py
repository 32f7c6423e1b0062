"""Each way to install, with and without CUDA, used after the sources are gone."""

import json
import os
import re
import shutil
import tarfile
import tempfile
import unittest
from pathlib import Path

from package_support import assert_simulates
from project_support import make, needs, run
from scan_support import Kernel, built, wheel
from support import ROOT

KERNEL = "fa3_fwd_d128"
KERNEL_BYTES = json.loads((ROOT / "tests/data/kernels.json").read_text())[KERNEL]["bytes"]
# tests.cmake sets CUDA_HOME when the build under test has a toolkit.
CUDA_CHOICES = (1, 0) if os.environ.get("CUDA_HOME") else (0,)


def files_below(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


@needs("git")
class Install(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.dir = Path(folder.name)
        make(f"BUILD={cls.dir}", "dist")
        (cls.tarball,) = cls.dir.glob("smemplan-*.tar.gz")

        sources = cls.clone_of_the_tarball()
        for cuda in CUDA_CHOICES:
            make(f"CUDA={cuda}", "install", f"PREFIX={cls.dir}/tarball {cuda}", cwd=sources)
            if shutil.which("dpkg-shlibdeps"):
                make(f"CUDA={cuda}", "deb", cwd=sources)
                (package,) = sources.glob("build/*.deb")
                package.rename(cls.dir / f"{cuda}.deb")
        staging = ["CUDA=0", f"DESTDIR={cls.dir}/staged", "PREFIX=/opt/x"]
        make(*staging, "install", cwd=sources)
        cls.staged = files_below(cls.dir / "staged/opt/x")
        (cls.dir / "staged/opt/x/bin/neighbour").touch()
        make(*staging, "uninstall", cwd=sources)
        cls.untracked = run("git", "status", "--porcelain", cwd=sources).stdout
        shutil.rmtree(sources)
        cls.prefix = (cls.dir / "tarball 0").rename(cls.dir / "moved")

    @classmethod
    def clone_of_the_tarball(cls):
        """It has only what both a tarball and a git URL would give, so one build tests both."""
        origin, clone = cls.dir / "origin", cls.dir / "clone"
        origin.mkdir()
        run("tar", "-xf", cls.tarball, "--strip-components=1", cwd=origin)
        run("git", "init", cwd=origin)
        run("git", "add", ".", cwd=origin)
        identity = ["-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
        run("git", *identity, "commit", "-m", "Everything", cwd=origin)
        run("git", "clone", origin.as_uri(), clone)
        shutil.rmtree(origin)
        return clone

    def assert_works(self, prefix, cuda):
        program = prefix / "bin/smemplan"
        layout = prefix / f"share/smemplan/examples/kernels/{KERNEL}.smem.json"
        plan = json.loads(run(program, "plan", layout, "-f", "json", cwd=self.dir).stdout)
        self.assertEqual(plan["targets"][0]["bytes"], KERNEL_BYTES)
        library = built("80", Kernel("_Z4gemmPf", 96, 4096))
        (self.dir / "ops.whl").write_bytes(wheel({"libops.so": library}))
        scan = run(program, "scan", "ops.whl", "-f", "json", cwd=self.dir).stdout
        (kernel,) = json.loads(scan)["kernels"]
        self.assertEqual((kernel["name"], kernel["registers"]), ("gemm", 96))
        why = run(program, "device", status=3, env={"CUDA_VISIBLE_DEVICES": ""}).stderr
        self.assertEqual("without CUDA" in why, not cuda, why)
        self.assertNotIn("libcuda", run("readelf", "-d", program).stdout)
        assert_simulates(self, program, self.dir)

    def test_from_the_tarball(self):
        for cuda in CUDA_CHOICES:
            self.assert_works(self.dir / "tarball 1" if cuda else self.prefix, cuda)

    @needs("dpkg-shlibdeps")
    def test_from_the_package(self):
        for cuda in CUDA_CHOICES:
            package, root = self.dir / f"{cuda}.deb", self.dir / f"package {cuda}"
            run("dpkg-deb", "--extract", package, root)
            self.assert_works(root / "usr", cuda)
            depends = run("dpkg-deb", "--field", package, "Depends").stdout
            self.assertEqual(re.findall(r"(\S+) \(>=", depends), ["libc6", "libcjson1"])
            self.assertRegex(depends, "libzstd.*liblz4.*libarchive")

    def test_git_ignores_all_that_is_built(self):
        self.assertEqual(self.untracked, "")

    def test_the_tarball_has_every_tracked_file(self):
        if not (ROOT / ".git").exists():
            self.skipTest("not a git checkout")
        with tarfile.open(self.tarball) as tarball:
            packed = {name.partition("/")[2] for name in tarball.getnames()}
        tracked = run("git", "ls-files", "-z").stdout.split("\0")
        self.assertEqual([f for f in tracked if f and f not in packed and (ROOT / f).exists()], [])

    def test_every_kind_of_file_is_installed(self):
        expected = """
            bin/smemplan include/smemplan/smemplan.h lib/libsmemplan.a lib/libsmemplan.so
            lib/libsmemplan.so.0 lib/pkgconfig/smemplan.pc share/man/man1/smemplan.1
            share/man/man3/smemplan.3 share/man/man5/smemplan.5
            share/smemplan/schemas/layout.schema.json share/bash-completion/completions/smemplan
            share/zsh/site-functions/_smemplan share/smemplan/schemas/common.schema.json
        """
        self.assertEqual(set(expected.split()) - self.staged, set())

    @needs("cmake")
    def test_cmake_finds_the_package(self):
        project = self.dir / "project"
        project.mkdir()
        (project / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.18)\nproject(user NONE)\n"
            "find_package(smemplan REQUIRED)\nmessage(STATUS ${smemplan_DIR})\n"
        )
        said = run("cmake", "-B", "out", f"-DCMAKE_PREFIX_PATH={self.prefix}", cwd=project).stdout
        self.assertIn(f"{self.prefix}/lib/cmake/smemplan", said)

    def test_uninstall_removes_its_own_and_nothing_else(self):
        self.assertEqual(files_below(self.dir / "staged"), {"opt/x/bin/neighbour"})
        self.assertEqual(list((self.dir / "staged").rglob("*smemplan*")), [])

    def test_the_libraries_export_the_header_and_nothing_else(self):
        header = (self.prefix / "include/smemplan/smemplan.h").read_text()
        declared = set(re.findall(r"\b(smemplan_\w+)\(", header))
        for flag, library in [("-g", "libsmemplan.a"), ("-D", "libsmemplan.so")]:
            listing = run("nm", flag, self.prefix / "lib" / library).stdout
            self.assertEqual(set(re.findall(r"^\w+ \w (\S+)$", listing, re.M)), declared)
            used = set(re.findall(r" U (\w+)", listing))
            self.assertEqual(used & {"exit", "printf", "puts", "stdout", "stderr"}, set())
            self.assertEqual([name for name in used if name.startswith(("cu", "sp_"))], [])

    @needs("pkg-config", "c++")
    def test_the_example_builds_through_pkg_config(self):
        libraries = self.prefix / "lib"
        env = {"PKG_CONFIG_PATH": f"{libraries}/pkgconfig", "LD_LIBRARY_PATH": str(libraries)}
        shared = run("pkg-config", "--cflags", "--libs", "smemplan", env=env).stdout
        static = run("pkg-config", "--static", "--cflags", "--libs", "smemplan", env=env).stdout
        static = static.replace("-lsmemplan", "-l:libsmemplan.a")
        program = self.dir / "launcher"
        for compiler, flags in [("cc", shared), ("cc", static), ("c++ -xc++", shared)]:
            source = ROOT / "examples/launcher/launcher.c"
            run(*compiler.split(), "-Wall", "-Werror", source, *flags.split(), "-o", program)
            said = run(program, ROOT / "examples/reuse.smem.json", "sm_75", env=env).stdout
            self.assertIn("4 stages: launch with 65536 bytes, after opting in", said)

    def test_a_program_of_the_last_release_runs_with_this_library(self):
        stored, program = ROOT / "tests/data/release-0.1", self.dir / "old launcher"
        library = self.prefix / "lib/libsmemplan.so.0"
        run("cc", f"-I{stored}", stored / "launcher.c", library, "-o", program)
        env = {"LD_LIBRARY_PATH": str(library.parent)}
        said = run(program, stored / "reuse.smem.json", "sm_75", env=env).stdout
        self.assertIn("4 stages: launch with 65536 bytes, after opting in", said)

    def test_the_header_keeps_each_declaration_of_the_last_release(self):
        def declarations(folder):
            code = re.sub(
                r"/\*.*?\*/", "", (folder / "smemplan/smemplan.h").read_text(), flags=re.S
            )
            found = re.findall(r"SMEMPLAN_\w+ = \d+|[\w *]*smemplan_\w+\([^)]*\)", code)
            return {" ".join(each.split()) for each in found}

        old = declarations(ROOT / "tests/data/release-0.1")
        self.assertEqual((len(old), old - declarations(self.prefix / "include")), (31, set()))

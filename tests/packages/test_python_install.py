"""Both ways of installing the Python package, outside the checkout and with no network."""

import json
import os
import re
import shutil
import sys
import tarfile
import zipfile
from pathlib import Path

from package_support import assert_simulates
from project_support import make, needs, run
from support import BINARY, ROOT, CliTest

LOG = ROOT / "tests/fuzz/seeds/ptxas/two_kernels.log"
LAYOUT = {"targets": ["A100"], "buffers": [{"name": "a", "type": "char", "count": 120_000}]}
BACKEND = "import sys; sys.path.insert(0, 'python'); import build_backend; "
GIT = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
# test_install.py compiles the same sources, so this compiler copies the objects that exist already.
COPYING_CC = f"""
for word; do case $word in src/*.c) built="{BINARY.parent}/${{word%.c}}.o";; esac; done
if [ -f "$built" ]; then cp "$built" "$word"; else cc "$@"; fi
"""


class Install(CliTest):
    def loaded_by(self, *command):
        """What a command prints, and the libraries that it loads from outside the test's folder."""
        done = run(*command, cwd=self.dir, env={"LD_DEBUG": "libs"})
        paths = re.findall(r"calling init: (\S+)", done.stderr)
        return done.stdout, " ".join(path for path in paths if not path.startswith(str(self.dir)))

    def test_a_wheel_carries_its_libraries(self):
        sysroot = os.environ.get("SYSROOT", "")
        make(f"BUILD={self.dir}/build", f"SYSROOT={sysroot}", "wheel")
        (wheel,) = self.dir.glob("build/*.whl")
        run(sys.executable, "-m", "venv", self.dir / "env")
        pip = [self.dir / "env/bin/pip", "install", "-q", "--no-index", wheel]
        run(*pip, "--target", self.dir / "folder")
        run(*pip)
        self.write(LAYOUT)
        with zipfile.ZipFile(self.dir / "kernels.whl", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(LOG, "build.log")
        for command, file in [("plan", "k.smem.json"), ("scan", "kernels.whl")]:
            script = (
                f"import json, smemplan as s; print(json.dumps(s.{command}({file!r}, 'sm_80')))"
            )
            for way in [
                [self.dir / "env/bin/smemplan", command, file, "-t", "sm_80", "-f", "json"],
                [self.dir / "folder/bin/smemplan", command, file, "-t", "sm_80", "-f", "json"],
                [self.dir / "env/bin/python", "-c", script],
            ]:
                printed, libraries = self.loaded_by(*way)
                self.assertEqual(json.loads(printed), self.answer(command, file, "-t", "sm_80"))
                self.assertIn("libc.so", libraries)
                self.assertNotRegex(libraries, "cjson|archive|zstd|lz4|nettle|bz2|cuda")
        assert_simulates(self, self.dir / "env/bin/smemplan", self.dir)
        with self.subTest("under glibc 2.28"):
            if not sysroot:
                self.skipTest("needs micromamba, or SYSROOT")
            self.assertIn("manylinux_2_28_", wheel.name)
            (loader,) = Path(sysroot).glob("lib64/ld-linux*")
            old = [loader, "--library-path", loader.parent, self.dir / "env/bin/smemplan"]
            printed, libraries = self.loaded_by(*old, "scan", "kernels.whl", "-f", "json")
            self.assertEqual(json.loads(printed), self.answer("scan", "kernels.whl"))
            self.assertEqual([path for path in libraries.split() if sysroot not in path], [])

    def commit(self, folder):
        for command in (["init", "-q"], ["add", "."], ["commit", "-q", "--no-gpg-sign", "-m", "x"]):
            run(*GIT, *command, cwd=folder)
        return run("git", "rev-parse", "HEAD", cwd=folder).stdout.strip()

    @needs("git", "pre-commit")
    def test_the_hook_builds_itself_from_the_sources(self):
        """pre-commit clones them, and gives the clone to pip."""
        # Run from a git hook, these would point at the repository under test.
        for name in [name for name in os.environ if name.startswith("GIT_")]:
            del os.environ[name]
        build = f"print(build_backend.build_sdist({str(self.dir)!r}))"
        sdist = run(sys.executable, "-B", "-c", BACKEND + build).stdout.strip()
        with tarfile.open(self.dir / sdist) as archive:
            self.assertIn(sdist.replace(".tar.gz", "/PKG-INFO"), archive.getnames())
        run("tar", "-xf", sdist, cwd=self.dir)
        sources = self.dir / sdist.removesuffix(".tar.gz")
        hook = {"id": "smemplan-check", "args": ["-t", "A100,RTX4090"]}
        repo = {"repo": str(sources), "rev": self.commit(sources), "hooks": [hook]}
        self.write({"repos": [repo]}, "user/.pre-commit-config.yaml")
        self.write(LAYOUT, "user/gemm.smem.json")
        self.commit(self.dir / "user")
        env = {"PRE_COMMIT_HOME": str(self.dir / "cache"), "CFLAGS": "-O0", "CUDA": "0"}
        env["CC"] = f"sh {self.dir / self.write(COPYING_CC, 'cc.sh')}"
        said = run("pre-commit", "run", "--all-files", cwd=self.dir / "user", env=env, status=1)
        self.assertRegex(said.stdout, r"gemm.smem.json:\d+:\d+: error: RTX 4090: .*\[too-large\]")
        shutil.rmtree(sources)
        (python,) = self.dir.glob("cache/*/py_env*/bin/python")
        script = "import smemplan; print(smemplan.plan('user/gemm.smem.json')['ok'])"
        self.assertEqual(run(python, "-c", script, cwd=self.dir).stdout, "True\n")
        assert_simulates(self, python.with_name("smemplan"), self.dir)

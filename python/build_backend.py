"""What pip calls to build the package (PEP 517). python.mk does the work; this only archives it.

As a script: build_backend.py FILES FOLDER zips the files of `make wheel-files` into FOLDER.
"""

import base64
import hashlib
import os
import re
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
OLDEST_GLIBC = 28  # of those that the wheel is tested on


def _make(build: str, target: str) -> None:
    jobs = len(os.sched_getaffinity(0))
    subprocess.run(["make", "-s", f"-j{jobs}", f"BUILD={build}", target], cwd=ROOT, check=True)


def _platform_tag(files: Path) -> str:
    """The wheel needs nothing of the system but a glibc with the symbols that it names. The
    libraries that lie inside the program count too."""
    binaries = [path.read_bytes() for path in files.rglob("*") if path.is_file()]
    names = (re.findall(rb"\0GLIBC_2\.(\d+)", each) for each in binaries if each[:4] == b"\x7fELF")
    needed = [int(minor) for found in names for minor in found]
    system = f"manylinux_2_{max(OLDEST_GLIBC, *needed)}" if needed else "linux"
    return sysconfig.get_platform().replace("linux-", system + "_")


def _zip(files: Path, folder: Path) -> str:
    (info,) = files.glob("*.dist-info")
    tag = f"py3-none-{_platform_tag(files)}"
    name = f"{info.stem}-{tag}.whl"
    (info / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: smemplan\nRoot-Is-Purelib: false\nTag: {tag}\n"
    )
    record = ""
    with zipfile.ZipFile(folder / name, "w", zipfile.ZIP_DEFLATED) as wheel:
        for path in sorted(files.rglob("*")):
            if path.is_dir() or path.suffix == ".pyc":
                continue
            content = path.read_bytes()
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
            record += f"{path.relative_to(files)},sha256={digest.decode()},{len(content)}\n"
            wheel.write(path, path.relative_to(files))
        wheel.writestr(f"{info.name}/RECORD", f"{record}{info.name}/RECORD,,\n")
    return name


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    with tempfile.TemporaryDirectory() as build:
        _make(build, "wheel-files")
        return _zip(Path(build, "wheel"), Path(wheel_directory))


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    """The tarball of `make dist`, with the PKG-INFO that Python's tools expect."""
    with tempfile.TemporaryDirectory() as build:
        _make(build, "dist")
        (made,) = Path(build).glob("*.tar.gz")
        top = made.name.removesuffix(".tar.gz")
        metadata = (ROOT / "python/METADATA").read_text()
        info = Path(build, "PKG-INFO")
        info.write_text(metadata.replace("@VERSION@", top.removeprefix("smemplan-")))
        with (
            tarfile.open(made) as old,
            tarfile.open(Path(sdist_directory, made.name), "w:gz") as new,
        ):
            for member in old:
                new.addfile(member, old.extractfile(member))
            new.add(info, f"{top}/PKG-INFO")
        return made.name


if __name__ == "__main__":
    print(Path(sys.argv[2], _zip(Path(sys.argv[1]), Path(sys.argv[2]))))

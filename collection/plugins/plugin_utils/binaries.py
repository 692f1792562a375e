# GNU General Public License v3.0+ (see LICENSE)
"""The controller's binaries: those of the tarball, or those built from a git install's source."""

from __future__ import annotations

import fcntl
import hashlib
import json
import lzma
import os
import shutil
import subprocess
from pathlib import Path

from ansible import constants
from ansible.errors import AnsibleActionFail

# What uname -sm prints on each platform.
UNAMES = {
    "linux-amd64": ("Linux x86_64",),
    "linux-arm64": ("Linux aarch64", "Linux arm64"),
    "darwin-amd64": ("Darwin x86_64",),
    "darwin-arm64": ("Darwin arm64",),
    "freebsd-amd64": ("FreeBSD amd64",),
}
USE_TARBALL = "install the release tarball, keyward-consul-VERSION.tar.gz, which has its binaries"


def own_uname() -> str:
    host = os.uname()
    return f"{host.sysname} {host.machine}"


def platform_of(uname: str) -> str | None:
    return next((name for name, unames in UNAMES.items() if uname in unames), None)


class Binary:
    def __init__(self, path: Path, sha256: str, crc32: str) -> None:
        self.path = path
        self.sha256 = sha256
        self.crc32 = crc32
        self.name = f"keyward-{sha256[:32]}"

    def read(self) -> bytes:
        content = self.path.read_bytes()
        return lzma.decompress(content) if self.path.suffix == ".xz" else content


def read_manifest(folder: Path, suffix: str) -> dict[str, Binary]:
    try:
        manifest = json.loads((folder / "manifest.json").read_bytes())
    except FileNotFoundError:
        return {}
    return {name: Binary(folder / f"keyward-{name}{suffix}", **sums) for name, sums in manifest.items()}


# Those of the tarball are read once, before Ansible forks for each task.
SHIPPED = read_manifest(Path(__file__).with_name("bin"), ".xz")


class Binaries:
    def __init__(self) -> None:
        self.known = SHIPPED
        self._source: Path | None = None
        if not SHIPPED:
            # In a git install, plugins is a link to collection/plugins.
            root = Path(__file__).resolve().parents[2]
            self._source = root if (root / "go.mod").is_file() else root.parent
            home = constants.config.get_config_value("ANSIBLE_HOME")
            self._folder = Path(home, "keyward-builds", fingerprint(self._source))
            self.known = read_manifest(self._folder, "")

    def get(self, uname: str) -> Binary:
        platform = platform_of(uname)
        if platform and platform not in self.known and self._source:
            self._build(platform, self._source)
        if platform is None or platform not in self.known:
            raise AnsibleActionFail(
                f"Keyward has no binary for this host ({uname}), only for {', '.join(UNAMES)}; "
                "add delegate_to: localhost and name the agent in host"
            )
        return self.known[platform]

    def _build(self, platform: str, source: Path) -> None:
        """Build once, however many forks ask at the same time."""
        go = shutil.which("go")
        if not go:
            raise AnsibleActionFail(
                f"this install of keyward.consul is source only, and the controller has no Go; "
                f"install Go, or {USE_TARBALL}"
            )
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(self._folder / "lock", "wb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if platform not in read_manifest(self._folder, ""):
                run_build([go, "run", "-buildvcs=false", "./tools/binaries", str(self._folder), platform], source)
        self.known = read_manifest(self._folder, "")


def run_build(command: list[str], source: Path) -> None:
    environment = {key: value for key, value in os.environ.items() if key not in ("GOOS", "GOARCH")}
    environment["GOWORK"] = "off"
    done = subprocess.run(command, cwd=source, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise AnsibleActionFail(
            f"building the keyward binary failed; fix that, or {USE_TARBALL}. Go said: {done.stderr}"
        )


def fingerprint(source: Path) -> str:
    """Return a text that changes whenever a source file does, without reading them all on every task."""
    files = [source / "go.mod", *(source / "internal").rglob("*.go"), *(source / "modules").rglob("*.go")]
    files += (source / "internal" / "report" / "page").iterdir()  # they are embedded
    digest = hashlib.sha256()
    for path in sorted(files):
        try:
            info = path.stat()
        except FileNotFoundError:
            message = f"this install of keyward.consul has neither binaries nor source; {USE_TARBALL}"
            raise AnsibleActionFail(message) from None
        digest.update(repr((str(path), info.st_size, info.st_mtime_ns)).encode())
    return digest.hexdigest()[:16]

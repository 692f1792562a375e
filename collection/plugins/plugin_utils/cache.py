# GNU General Public License v3.0+ (see LICENSE)
"""Builds the commands that run cache.sh, which keeps the binary on a host and runs it there."""

from __future__ import annotations

import os
import shlex
from pathlib import Path

from ansible.errors import AnsibleActionFail

from .binaries import UNAMES, Binaries, Binary, own_uname, platform_of
from .output import announced

# A login shell such as csh or fish would misread these, even in quotes. printf %b turns the escapes back.
ESCAPES = str.maketrans({"\n": r"\n", "!": r"\0041", "\\": r"\0134"})


def script_on_one_line() -> str:
    """Return a command that runs cache.sh. Comments and indentation are left out to keep it short."""
    lines = (line.strip() for line in Path(__file__).with_name("cache.sh").read_text(encoding="utf-8").splitlines())
    script = "\n".join(line for line in lines if line and not line.startswith("#"))
    return f'eval "$(printf %b {shlex.quote(script.translate(ESCAPES))})"'


class Cache:
    """Each method that takes input_file returns a command that reads that file, or standard input if it is None."""

    def __init__(self, binaries: Binaries, parent_folder: str | None) -> None:
        self._binaries = binaries
        self._parent_folder = parent_folder or ""
        self._chosen_folder = ""
        self._passed_over = 0

    def run(self, module: str, input_file: str | None, *, replace_shell: bool) -> str:
        """With replace_shell, the binary gets the signals that are sent to the shell."""
        return self._command("exec" if replace_shell else "run", input_file, module=module)

    def install(self, binary: Binary, input_file: str | None) -> str:
        return self._command("install", input_file, file=binary.name, sha256=binary.sha256)

    def pass_over_full_folder(self, output: str) -> bool:
        """If install has found a folder full, leave that out from now on. Return whether another one is left."""
        position = announced(output, "full")
        if position not in ("1", "2") or self._parent_folder or int(position) <= self._passed_over:
            return False
        self._passed_over = int(position)
        return True

    def stage(self, name: str, input_file: str | None) -> str:
        """Keep the input as the arguments of an async job."""
        return self._command("stage", input_file, file=name)

    def run_staged(self, module: str, name: str) -> str:
        return self._command("run_staged", os.devnull, module=module, file=name)

    def unstage(self, name: str, input_file: str | None) -> str:
        return self._command("unstage", input_file, file=name)

    def keep_to_folder(self, output: str) -> str:
        """From now on, use only the folder that install or stage has named in its output, and return it."""
        folder = announced(output, "folder")
        if not folder:
            place = self._chosen_folder or self._parent_folder or "~/.ansible, /var/tmp or /tmp"
            raise AnsibleActionFail(
                f"could not keep the keyward binary in {place} on this host; set the variable keyward_cache_dir "
                "to a folder that the task's user can write and run programs in (not full, read-only or noexec). "
                f"{' '.join(output.split())}".strip()
            )
        self._chosen_folder = folder
        self._passed_over = 0
        return folder

    def direct_command(self, module: str, start_folder: str) -> list[str] | None:
        """Return what run would start, if the controller's own user has the binary in their home already.

        This saves the shell, which takes half of a local task's time. It does not enter
        the folder, so it checks every step of the path instead.
        """
        binary = self._binaries.known.get(platform_of(own_uname()) or "")
        if not binary or self._parent_folder:
            return None
        home = os.environ.get("HOME", "")
        cache = os.path.join(home, ".ansible", "keyward")
        path = os.path.join(cache, binary.name)
        try:
            steps = [os.lstat(step) for step in (home, os.path.dirname(cache), cache, path)]
        except OSError:
            return None
        if any(step.st_uid != os.geteuid() or step.st_mode & 0o022 for step in steps):
            return None
        return [path, "--cached", binary.crc32, start_folder, module, "-"]

    def _command(
        self, action: str, input_file: str | None, *, module: str = "", file: str = "", sha256: str = ""
    ) -> str:
        arguments = [action, self._parent_folder, self._chosen_folder, input_file or "", module, file, sha256]
        arguments.append(str(self._passed_over))
        for platform, binary in self._binaries.known.items():
            for uname in UNAMES[platform]:
                arguments += [uname, binary.name, binary.crc32]
        return f"set -- {shlex.join(arguments)}; {script_on_one_line()}"

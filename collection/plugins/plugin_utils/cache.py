# GNU General Public License v3.0+ (see LICENSE)
"""The shell scripts that keep the binary on a host, and run it there.

Each is one line without "!", so that it passes through any login shell. A script
enters the cache folder first, checks it, and then uses relative names only: whoever
controls a folder above cannot swap anything between the check and the use.
"""

from __future__ import annotations

import os
from shlex import quote

from ansible.errors import AnsibleActionFail

from .binaries import UNAMES, Binaries, Binary, platform_of
from .output import said

PRIVATE = '[ -O . ] && [ "${PWD##*/}" = "${d##*/}" ] && case $(ls -ld .) in d????-??-?*) true;; *) false;; esac'
DIGEST = '{ sha256sum || shasum -a 256 || sha256 || openssl dgst -sha256; } <"$t" 2>/dev/null'


class Cache:
    def __init__(self, binaries: Binaries, folder: str | None) -> None:
        self._binaries, self._at_home = binaries, not folder
        # Each step calls the script's function k with a folder, which ends the script if it will do.
        # A home that the user does not own is the login user's, kept by become.
        self._steps = '[ -O "$HOME" ] && k "$HOME/.ansible/keyward"; u=keyward-$(id -u); k "/var/tmp/$u"; k "/tmp/$u"'
        self._place = "~/.ansible, /var/tmp or /tmp"
        if folder:
            base = '"$HOME"' + quote(folder[1:]) if folder.startswith("~/") else quote(folder)
            self._steps, self._place = f'k {base}/"keyward-$(id -u)"', folder

    def settle(self, output: str) -> None:
        """Keep to the folder that install or stage has named."""
        folder = said(output, "folder")
        if not folder:
            raise AnsibleActionFail(
                f"could not keep the keyward binary in {self._place} on this host; set the variable keyward_cache_dir to a folder "
                f"that the task's user can write and run programs in (not read-only, not noexec). {' '.join(output.split())}".strip()
            )
        self._steps, self._place = f"k {quote(folder)}", folder

    def run(self, module: str, source: str | None, *, replace_shell: bool) -> str:
        """With replace_shell, the binary gets the signals that are sent to the script."""
        command = f"{self._start()} {module} -{self._from(source)}"
        return self._with_binary(f"exec {command}" if replace_shell else command, source)

    def warm_command(self, module: str, folder: str) -> list[str] | None:
        """Do what run does for the controller's own user and a warm home, without the shell's half of the time."""
        host = os.uname()
        binary = self._binaries.known.get(platform_of(f"{host.sysname} {host.machine}") or "")
        if not binary or not self._at_home:
            return None
        home = os.environ.get("HOME", "")
        cache = os.path.join(home, ".ansible", "keyward")
        path = os.path.join(cache, binary.name)
        try:
            chain = [os.lstat(step) for step in (home, os.path.dirname(cache), cache, path)]
        except OSError:
            return None
        if any(info.st_uid != os.geteuid() or info.st_mode & 0o022 for info in chain):
            return None
        return [path, "--cached", binary.crc32, folder, module, "-"]

    def stage(self, name: str, source: str | None) -> str:
        """Keep arguments for an async job, where only the task's user can read them."""
        keep = f'(umask 077; cat >{name}{self._from(source)}) && echo "keyward-folder $PWD"'
        return self._with_binary(f"{self._start()} --version && {keep}", source)

    def run_staged(self, module: str, name: str) -> str:
        return self._with_binary(f"{{ rm -f {name}; {self._start()} {module} -; }} <{name}", name)

    def unstage(self, name: str) -> str:
        return f"rm -f {quote(self._place)}/{name}"

    def install(self, binary: Binary, source: str | None) -> str:
        """Copy, verify and rename, so that no task ever sees part of a binary, or another's."""
        can_run = 'true >"$t" && chmod 700 "$t" && "./$t"'
        copy = (
            f'cat >"$t"{self._from(source)} && if {DIGEST} | grep -q {binary.sha256}; then mv -f "$t" {binary.name} && echo "keyward-folder $PWD"; '
            'else echo "The copy could not be verified; that takes sha256sum, shasum or openssl."; fi'
        )
        sweep = 'rm -f "$t"; find keyward-* arguments-* .new-* -prune -type f -mtime +30 -exec rm -f {} + 2>/dev/null'
        attempt = f'if ({can_run}) 2>/dev/null; then {copy}; {sweep}; {self._end(source)}; fi; rm -f "$t"'
        return "t=.new-$$; umask 077; " + self._in_folders('mkdir -p "$d"', attempt, source)

    def _with_binary(self, command: str, source: str | None) -> str:
        cases = "".join(f"{'|'.join(map(quote, UNAMES[platform]))}) f={binary.name}; c={binary.crc32};; " for platform, binary in self._binaries.known.items())
        choose = f'p=$(uname -sm); echo; echo "keyward-platform $p"; case $p in {cases}*) f=none;; esac; '
        return choose + self._in_folders('[ -s "$d/$f" ] && [ -O "$d/$f" ]', f"{command} && exit 0; {self._end(source)}", source)

    def _in_folders(self, condition: str, command: str, source: str | None) -> str:
        enter = f'{{ {condition} && cd -P "$d" && {PRIVATE}; }} 2>/dev/null'
        return f'o=$PWD; k() {{ d=$1; if {enter}; then {command}; fi; cd "$o" 2>/dev/null; }}; {self._steps}; {self._end(source)}'

    @staticmethod
    def _start() -> str:
        return '"./$f" --cached "$c" "$o"'

    @staticmethod
    def _from(source: str | None) -> str:
        return f" <{quote(source)}" if source else ""

    @staticmethod
    def _end(source: str | None) -> str:
        """Ansible takes input that nobody reads for a broken connection."""
        return "exit 0" if source else "cat >/dev/null; exit 0"

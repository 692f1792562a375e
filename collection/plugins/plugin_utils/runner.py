# GNU General Public License v3.0+ (see LICENSE)
"""Runs the keyward binary on a host, and first puts it into that host's cache if it is not there."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, Protocol

from ansible.errors import AnsibleActionFail
from ansible.module_utils.common.text.converters import to_text

from .binaries import Binaries
from .cache import Cache
from .controller import Controller, Script
from .output import announced, read_result


class Host(Protocol):
    def run(self, script: Script, data: bytes) -> str: ...


def encode(arguments: Mapping[str, object]) -> bytes:
    try:
        return json.dumps(arguments, default=plain).encode()
    except TypeError as error:
        raise AnsibleActionFail(
            f"a key of a mapping is no text, as a date without quotes is not; put it in quotes ({error})"
        ) from None


def plain(value: object) -> object:
    """Convert the values that Ansible has its own types for, such as vaulted text, into ones that JSON can hold."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes) and not hasattr(value, "startswith"):
        return list(value)
    return to_text(value)


class Runner:
    def __init__(self, host: Host, cache_dir: str | None = None) -> None:
        self._host = host
        self._binaries = Binaries()
        self.cache = Cache(self._binaries, cache_dir)

    def run(self, module: str, arguments: bytes) -> dict[str, Any]:
        if isinstance(self._host, Controller):
            command = self.cache.direct_command(module, self._host.folder)
            output = self._host.start(command, arguments) if command else ""
            if announced(output, "ready") is not None:
                return read_result(output)
        here = isinstance(self._host, Controller)
        return read_result(
            self.with_binary(lambda input_file: self.cache.run(module, input_file, replace_shell=here), arguments)
        )

    def with_binary(self, script: Script, data: bytes) -> str:
        """Run a script that needs the cached binary, and install that if it does not start."""
        output = self._host.run(script, data)
        if announced(output, "ready") is not None:
            return output
        platform = announced(output, "platform")
        if platform is None:
            raise AnsibleActionFail(f"could not run a shell command on the host: {output.strip()}")
        self.install(platform)
        output = self._host.run(script, data)
        if announced(output, "ready") is None:
            raise AnsibleActionFail(
                f"the keyward binary does not start on this host; add delegate_to: localhost. It said: {output.strip()}"
            )
        return output

    def install(self, uname: str) -> str:
        """Put the binary for a platform into the cache, and return its path there."""
        binary = self._binaries.get(uname)
        script = partial(self.cache.install, binary)
        output = self._host.run(script, binary.read())
        while self.cache.pass_over_full_folder(output):
            output = self._host.run(script, binary.read())
        return f"{self.cache.keep_to_folder(output)}/{binary.name}"

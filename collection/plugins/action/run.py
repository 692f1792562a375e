# GNU General Public License v3.0+ (see LICENSE)
"""Carries a task to the keyward binary on the host that executes it, and the result back."""

from __future__ import annotations

import base64
import json
import os
import zlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ansible.errors import AnsibleActionFail, AnsibleError
from ansible.module_utils.common.text.converters import to_text
from ansible.plugins.action import ActionBase
from ansible.vars.clean import remove_internal_keys

from ..module_utils.launcher import read_result, said
from ..plugin_utils.binaries import Binaries
from ..plugin_utils.cache import Cache

MAX_SRC_BYTES = 64 << 20


def plain(value: object) -> object:
    """Give JSON the values that Ansible has its own types for, such as vaulted text."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes) and not hasattr(value, "startswith"):
        return list(value)
    return to_text(value)


class ActionModule(ActionBase):
    _supports_check_mode = True
    _supports_async = True
    _environment: dict[str, Any] | None = None

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        task_vars = task_vars or {}
        if getattr(self._connection._shell, "_IS_WINDOWS", False):
            raise AnsibleActionFail("Keyward does not run on Windows; add delegate_to: localhost and name the agent in host")
        module = (self._task.resolved_action or self._task.action).rpartition(".")[2]
        arguments = self._arguments()
        self._binaries = Binaries()
        self._cache = Cache(self._binaries, self._cache_dir(task_vars))
        if self._task.async_val:
            return self._start_job(module, arguments, task_vars)
        output = None
        if self._connection.transport == "local" and not self._connection.become:
            output = self._cache.run_here(module, arguments, self._loader.get_basedir())
        result = read_result(output or self._with_binary(lambda source: self._cache.run(module, source), arguments))
        remove_internal_keys(result)
        return result

    def _cache_dir(self, task_vars: dict[str, Any]) -> str | None:
        if self._task.delegate_to:
            task_vars = task_vars.get("ansible_delegated_vars", {}).get(self._task.delegate_to, task_vars)
        folder = task_vars.get("keyward_cache_dir")
        return str(self._templar.template(folder)) if folder else None

    def _arguments(self) -> bytes:
        if self._environment is None:  # a retry finds the task's own emptied
            self._environment = {}
            self._compute_environment_string(self._environment)
        arguments = {
            **self._task.args,
            "_ansible_check_mode": bool(self._task.check_mode),
            "_ansible_diff": bool(self._task.diff),
            # Ansible would put these on a command line, where every user can read them.
            "_keyward_environment": self._environment,
        }
        if arguments.get("src") and isinstance(arguments["src"], str):
            arguments["_keyward_files"] = {"src": self._pack(arguments["src"])}
        return json.dumps(arguments, default=plain).encode()

    def _pack(self, name: str) -> str:
        try:
            path = self._find_needle("files", name)
        except AnsibleError:
            raise AnsibleActionFail(f"src: found no {name} on the controller, beside the playbook or role or in its files folder") from None
        if not os.path.isfile(path) or os.path.getsize(path) > MAX_SRC_BYTES:
            raise AnsibleActionFail(f"src: {path} is no file, or is over the limit of 64 MiB; name a file, and split a large one")
        decrypted = self._loader.get_real_file(path)
        try:
            with open(decrypted, "rb") as file:
                return base64.b64encode(zlib.compress(file.read(), 1)).decode()
        finally:
            self._loader.cleanup_tmp_file(decrypted)

    def _with_binary(self, script: Callable[[str | None], str], data: bytes) -> str:
        """Run a script that needs the cached binary, and install that if it does not start."""
        output = self._execute(script, data)
        if said(output, "ready") is not None:
            return output
        platform = said(output, "platform")
        if platform is None:
            raise AnsibleActionFail(f"could not run a shell command on the host: {output.strip()}")
        binary = self._binaries.get(platform)
        with open(binary.path, "rb") as file:
            output = self._execute(lambda source: self._cache.install(binary, source), file.read())
        self._cache.settle(output)
        output = self._execute(script, data)
        if said(output, "ready") is None:
            raise AnsibleActionFail(f"the keyward binary does not start on this host; add delegate_to: localhost. It said: {output.strip()}")
        return output

    def _execute(self, script: Callable[[str | None], str], data: bytes) -> str:
        """Run a script as the task's user. It gets data on standard input, or else a file's name."""
        if self._connection.has_pipelining and (not self._connection.become or self._is_pipelining_enabled("new")):
            answer = self._low_level_execute_command(script(None), in_data=data)
        else:
            # Without pipelining, become may need a terminal, which leaves no standard input.
            folder = self._make_tmp_path()
            try:
                source = self._connection._shell.join_path(folder, "input")
                self._transfer_data(source, data)
                self._fixup_perms2([folder, source])
                answer = self._low_level_execute_command(script(source))
            finally:
                self._remove_tmp_path(folder, force=True)
        return f"{answer['stdout']}\n{answer['stderr']}"

    def _start_job(self, module: str, arguments: bytes, task_vars: dict[str, Any]) -> dict[str, Any]:
        """Ansible's async wrapper runs Python modules only, so the module's stub starts the binary."""
        name = f"arguments-{os.urandom(8).hex()}"
        self._cache.settle(self._with_binary(lambda source: self._cache.stage(name, source), arguments))
        environment = self._environment or {}
        self._task.environment = [{key: value for key, value in environment.items() if not key.startswith("CONSUL_")}]
        started = False
        try:
            result: dict[str, Any] = self._execute_module(
                module_name=f"keyward.consul.{module}",
                module_args={"script": self._cache.run_staged(module, name)},
                task_vars=task_vars,
                wrap_async=True,
            )
            started = "ansible_job_id" in result
            return result
        finally:
            if not started:
                self._low_level_execute_command(self._cache.unstage(name))

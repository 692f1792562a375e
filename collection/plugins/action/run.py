# GNU General Public License v3.0+ (see LICENSE)
"""Carries a task to the keyward binary on the host that executes it, and the result back."""

from __future__ import annotations

import os
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..plugin_utils.controller import Controller
from ..plugin_utils.masking import mask_given_secrets
from ..plugin_utils.output import show_requests
from ..plugin_utils.runner import Host, Runner, encode
from ..plugin_utils.schema import RESULTS
from ..plugin_utils.sources import FILE_OPTIONS, pack_options
from ..plugin_utils.transport import Transport, private_method

KEPT_ENVIRONMENT = "keyward_environment"
COMMON_RESULTS = ("changed", "failed", "msg", "warnings", "diff")


class ActionModule(ActionBase):
    _supports_check_mode = True
    _supports_async = True

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        task_vars = task_vars or {}
        module = (self._task.resolved_action or self._task.action).rpartition(".")[2]
        if module not in RESULTS:
            raise AnsibleActionFail("keyward.consul.run only serves the other modules; name one of those")
        environment = self._environment()
        mask_given_secrets(module, self._task.args, environment)
        super().run(tmp, task_vars)

        arguments = self._arguments(environment)
        self._host = self._choose_host()
        self._runner = Runner(self._host, self._cache_dir(task_vars))
        if self._task.async_val:
            return self._start_job(module, arguments, environment, task_vars)
        result = self._runner.run(module, arguments)
        show_requests(result, task_vars.get("inventory_hostname"))
        # A host must not be able to set facts, or any other key that Ansible acts on.
        return {name: value for name, value in result.items() if name in COMMON_RESULTS or name in RESULTS[module]}

    def _choose_host(self) -> Host:
        if self._connection.transport == "local" and not self._connection.become:
            return Controller(self._loader.get_basedir())
        return Transport(self, self._connection, self._play_context.executable)

    def _environment(self) -> dict[str, str]:
        """Return the environment keyword, which Ansible has templated, as a Python module would see it."""
        kept: dict[str, str] | None = getattr(self._task, KEPT_ENVIRONMENT, None)
        if kept is not None:
            return kept
        return {str(name): str(value) for layer in self._task.environment or [] for name, value in layer.items()}

    def _cache_dir(self, task_vars: dict[str, Any]) -> str | None:
        if self._task.delegate_to:
            task_vars = task_vars.get("ansible_delegated_vars", {}).get(self._task.delegate_to, task_vars)
        folder = task_vars.get("keyward_cache_dir")
        if not folder:
            return None
        return str(self._templar.copy_with_new_env(available_variables=task_vars).template(folder))

    def _arguments(self, environment: dict[str, str]) -> bytes:
        arguments = {
            **self._task.args,
            "_ansible_check_mode": bool(self._task.check_mode),
            "_ansible_diff": bool(self._task.diff),
            "_ansible_verbosity": 0 if self._task.no_log else Display().verbosity,
            # Ansible would put these on a command line, where every user can read them.
            "_keyward_environment": environment,
        }
        if any(arguments.get(option) for option in FILE_OPTIONS):
            arguments["_keyward_files"] = pack_options(self._loader, self._task.get_search_path(), arguments)
        return encode(arguments)

    def _start_job(
        self, module: str, arguments: bytes, environment: dict[str, str], task_vars: dict[str, Any]
    ) -> dict[str, Any]:
        """Ansible's async wrapper runs Python modules only, so the module run starts the binary."""
        execute_module = private_method(self, "_execute_module", "async")
        name = f"arguments-{os.urandom(8).hex()}"
        cache = self._runner.cache
        cache.keep_to_folder(self._runner.with_binary(lambda input_file: cache.stage(name, input_file), arguments))
        # Ansible puts the task's environment on the command line of the job, and of each poll after this
        # method has returned. A retry gets a new plugin, so the whole environment is kept on the task.
        setattr(self._task, KEPT_ENVIRONMENT, environment)
        harmless = {key: value for key, value in environment.items() if not key.startswith("CONSUL_")}
        self._task.environment = [harmless]
        result: dict[str, Any] = {}
        try:
            result = execute_module(
                module_name="keyward.consul.run",
                module_args={"script": cache.run_staged(module, name)},
                task_vars=task_vars,
                wrap_async=True,
            )
            return result
        finally:
            if "ansible_job_id" not in result:
                self._host.run(lambda input_file: cache.unstage(name, input_file), b"")

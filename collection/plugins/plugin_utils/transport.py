# GNU General Public License v3.0+ (see LICENSE)
"""Runs a shell script on a task's host, and hands it data that must stay off command lines.

A task without become needs only the public methods of Ansible's connection plugins.
The few private methods that become and async need are looked up when they are used,
so a release of Ansible that moves one cannot keep the plugin from loading.
"""

from __future__ import annotations

import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from shlex import quote
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase

from .controller import Script
from .output import announced, join_output


def private_method(action: ActionBase, name: str, feature: str) -> Callable[..., Any]:
    method: Callable[..., Any] | None = getattr(action, name, None)
    if method is None:
        raise AnsibleActionFail(
            f"this release of Ansible has no {name}, which Keyward needs for {feature}; "
            "run the task without it, or upgrade keyward.consul"
        )
    return method


class Transport:
    def __init__(self, action: ActionBase, connection: Any, executable: str | None) -> None:
        if getattr(getattr(connection, "_shell", None), "_IS_WINDOWS", False):
            raise AnsibleActionFail(
                "Keyward does not run on Windows; add delegate_to: localhost and name the agent in host"
            )
        self._action = action
        self._connection = connection
        self._executable = executable or "/bin/sh"
        self._remote_folder: str | None = None
        self._is_mitogen = any(base.__module__.startswith("ansible_mitogen.") for base in type(connection).__mro__)

    def run(self, script: Script, data: bytes) -> str:
        """Run a script as the task's user, and return all that it prints."""
        if self._needs_file() and self._can_send_file():
            return self._run_with_file(script, data)
        with self._without_terminal():
            return self._run_as_task_user(script(None), data)

    def _needs_file(self) -> bool:
        """Without pipelining, become may need a terminal, which leaves no standard input."""
        connection = self._connection
        if self._is_mitogen:  # it runs commands in a process that is the task's user already
            return False
        if not connection.has_pipelining:
            return True
        if not connection.become:
            return False
        if hasattr(connection, "is_pipelining_enabled"):  # ansible-core 2.19 and later
            return not connection.is_pipelining_enabled()
        pipelining = self._action.get_connection_option("pipelining")
        return connection.become.name == "su" or not pipelining or self._asks_for_terminal()

    def _asks_for_terminal(self) -> bool:
        """Tell whether the ssh arguments ask for a terminal, which sudo may then depend on."""
        names = ("ssh_args", "ssh_common_args", "ssh_extra_args")
        options = (self._action.get_connection_option(name) or "" for name in names)
        return re.search(r"(^|\s)-t+(\s|$)|requesttty[=\s]+(yes|force)", " ".join(options), re.IGNORECASE) is not None

    def _can_send_file(self) -> bool:
        return hasattr(self._action, "_make_tmp_path") and hasattr(self._action, "_fixup_perms2")

    def _run_with_file(self, script: Script, data: bytes) -> str:
        # Ansible removes the folder after the task.
        self._remote_folder = self._remote_folder or self._action._make_tmp_path()
        input_file = f"{self._remote_folder.rstrip('/')}/input"
        try:
            self._write_file(input_file, data)
            self._action._fixup_perms2([self._remote_folder, input_file])
            return self._run_as_task_user(script(input_file), None)
        finally:
            self._run_as_login_user(f"rm -f {quote(input_file)}", None)

    def _write_file(self, path: str, data: bytes) -> None:
        if self._connection.has_pipelining:  # sftp would hang on a forced terminal
            with self._without_terminal():
                output = self._run_as_login_user(f"umask 077; cat >{quote(path)} && echo keyward-written", data)
            if announced(output, "written") is None:
                raise AnsibleActionFail(f"could not write {path} on the host: {output.strip()}")
            return
        with tempfile.NamedTemporaryFile() as file:
            file.write(data)
            file.flush()
            self._connection.put_file(file.name, path)

    @contextmanager
    def _without_terminal(self) -> Iterator[None]:
        """A terminal would echo the data and never end it, so tell ssh to open none, whatever its settings say."""
        if self._connection.transport != "ssh" or self._is_mitogen:
            yield
            return
        given = self._connection.get_option("ssh_extra_args")
        self._connection.set_option("ssh_extra_args", f"{given or ''} -T")
        try:
            yield
        finally:
            self._connection.set_option("ssh_extra_args", given)

    def _run_as_task_user(self, command: str, data: bytes | None) -> str:
        if not self._connection.become:
            return self._run_as_login_user(command, data)
        answer = private_method(self._action, "_low_level_execute_command", "become")(command, in_data=data)
        return join_output(answer["stdout"], answer["stderr"])

    def _run_as_login_user(self, command: str, data: bytes | None) -> str:
        if self._connection.allow_executable:
            command = f"{self._executable} -c {quote(command)}"
        _status, stdout, stderr = self._connection.exec_command(command, in_data=data, sudoable=False)
        return join_output(stdout, stderr)

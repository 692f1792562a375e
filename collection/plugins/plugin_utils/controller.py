# GNU General Public License v3.0+ (see LICENSE)
"""Runs a command on the controller, as the controller's own user."""

from __future__ import annotations

import subprocess
from collections.abc import Callable
from contextlib import suppress
from typing import Optional

from .output import join_output, show_notice, warn_of_failure

# A script is made for the name of the file that holds its data, or for None, which means standard input.
Script = Callable[[Optional[str]], str]

# How long a binary that is told to stop may take to release its lock.
STOP_SECONDS = 5


def converse(process: subprocess.Popen[bytes], data: bytes) -> str:
    """Give a process its input, and return its output, of which the notices are shown as they come."""
    stdin, process.stdin = process.stdin, None
    if stdin is not None:
        with suppress(BrokenPipeError), stdin:  # its output says why it has ended
            stdin.write(data)
    lines = []
    for line in process.stdout or ():
        show_notice(line)
        lines.append(line)
    process.communicate()
    return join_output(b"".join(lines), b"")


class Controller:
    def __init__(self, folder: str) -> None:
        self.folder = folder

    def run(self, script: Script, data: bytes) -> str:
        """Run a script, and return all that it prints."""
        return self.start(["/bin/sh", "-c", script(None)], data)

    def start(self, command: list[str], data: bytes) -> str:
        """Run a command, and return all that it prints."""
        try:
            process = subprocess.Popen(
                command,
                cwd=self.folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
        except OSError as error:
            return str(error)
        try:
            return converse(process, data)
        except BaseException:
            # The task's timeout ends up here. On SIGTERM the binary stops writing and releases its lock.
            process.terminate()
            try:
                warn_of_failure(join_output(process.communicate(timeout=STOP_SECONDS)[0], b""))
            except subprocess.TimeoutExpired:
                process.kill()
            raise

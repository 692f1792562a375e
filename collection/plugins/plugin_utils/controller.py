# GNU General Public License v3.0+ (see LICENSE)
"""Runs a command on the controller, as the controller's own user."""

from __future__ import annotations

import subprocess
from collections.abc import Callable
from typing import Optional

from .output import join_output, warn_of_failure

# A script is made for the name of the file that holds its data, or for None, which means standard input.
Script = Callable[[Optional[str]], str]

# How long a binary that is told to stop may take to release its lock.
STOP_SECONDS = 5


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
            return join_output(process.communicate(data)[0], b"")
        except BaseException:
            # The task's timeout ends up here. On SIGTERM the binary stops writing and releases its lock.
            process.terminate()
            try:
                warn_of_failure(join_output(process.communicate(timeout=STOP_SECONDS)[0], b""))
            except subprocess.TimeoutExpired:
                process.kill()
            raise

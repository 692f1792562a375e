# GNU General Public License v3.0+ (see LICENSE)
"""Runs a command on the controller, as the controller's own user."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Optional, cast

from .output import join_output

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
        """Run a command that reads all its input before it prints much, and return all that it prints."""
        try:
            process = subprocess.Popen(
                command,
                cwd=self.folder,
                env={**os.environb, b"GOMAXPROCS": b"1"},  # it starts faster so, and takes more cores if it runs long
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
        except OSError as error:
            return str(error)
        stdin, stdout = cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
        try:
            with suppress(BrokenPipeError), stdin:  # its output says why it has stopped reading
                stdin.write(data)
            # Waiting for the process itself would add a millisecond to each task. Python collects it later.
            with stdout:
                return join_output(stdout.read(), b"")
        except BaseException:
            # The task's timeout ends up here. On SIGTERM the binary stops writing and releases its lock.
            process.terminate()
            try:
                process.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
            raise

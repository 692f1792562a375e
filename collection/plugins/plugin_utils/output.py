# GNU General Public License v3.0+ (see LICENSE)
"""Reads what the keyward binary prints."""

from __future__ import annotations

import json
import re
from typing import Any

from ansible.module_utils.common.text.converters import to_text
from ansible.utils.display import Display


def join_output(stdout: bytes | str, stderr: bytes | str) -> str:
    return f"{to_text(stdout, errors='replace')}\n{to_text(stderr, errors='replace')}"


def announced(output: str, word: str) -> str | None:
    """Return the rest of the line that starts with keyward-WORD, or None if there is none."""
    for line in output.split("\n"):
        first, _space, rest = line.strip().partition(" ")
        if first == f"keyward-{word}":
            return rest
    return None


def show_notice(line: bytes) -> None:
    if line.startswith(b"keyward-notice "):
        # Ansible would keep a warning until the task has ended.
        Display().display(f"keyward: {announced(to_text(line, errors='replace'), 'notice')}", stderr=True)


def show_requests(result: dict[str, Any], host: str | None = None) -> None:
    """Show the log of requests that a result has under -vvv."""
    for line in result.get("request_log", []):
        Display().vvv(f"keyward: {line}", host=host)


def read_result(output: str) -> dict[str, Any]:
    """Find the module's result among whatever a login and become have printed."""
    after_start = re.split(r"keyward-ready\r?\n", output)[-1]
    lines = after_start.split("\n")
    for line in lines:
        if line.startswith("{"):
            try:
                return dict(json.loads(line))
            except ValueError:
                break
    # A result that was cut off may hold a secret, so it is not shown.
    rest = " ".join(line.strip() for line in lines if not line.startswith("{"))[:500].strip()
    message = f"the keyward binary ended without a result (killed?); a rerun finishes the job. {rest}"
    return {"failed": True, "msg": message.strip()}


def warn_of_failure(output: str) -> None:
    """Show what a binary that was stopped has written, since Ansible will show only why it was stopped."""
    result = read_result(output)
    if result.get("failed"):
        Display().warning(f"keyward: {result['msg']}")

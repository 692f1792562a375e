# GNU General Public License v3.0+ (see LICENSE)
"""Reads what the keyward binary prints."""

from __future__ import annotations

import json
from typing import Any


def said(output: str, word: str) -> str | None:
    """Return the rest of the line that starts with keyward-WORD, or None if there is none."""
    for line in output.split("\n"):
        parts = line.strip().partition(" ")
        if parts[0] == f"keyward-{word}":
            return parts[2]
    return None


def read_result(output: str) -> dict[str, Any]:
    """Find the module's result among whatever a login and become have printed."""
    lines = output.rpartition("keyward-ready\r\n" if "keyward-ready\r\n" in output else "keyward-ready\n")[2].split("\n")
    for line in lines:
        if line.startswith("{"):
            try:
                return dict(json.loads(line))
            except ValueError:
                break
    # A result that was cut off may hold a secret, so it is not shown.
    rest = " ".join(line.strip() for line in lines if not line.startswith("{"))[:500].strip()
    return {"failed": True, "msg": f"the keyward binary ended without a result (killed?); a rerun finishes the job. {rest}".strip()}

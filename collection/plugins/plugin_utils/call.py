# GNU General Public License v3.0+ (see LICENSE)
"""Calls the keyward binary on the controller, for a lookup, a filter or a test."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleError
from ansible.utils.display import Display

from .controller import Controller
from .masking import mask_given_secrets
from .output import show_requests
from .runner import Runner, encode


def call(plugin: str, arguments: Mapping[str, object], folder: str = ".") -> Any:
    """Return the value of a plugin, such as filter:to_hcl. Relative paths in its arguments start from folder."""
    mask_given_secrets(plugin, arguments, os.environ)
    result = Runner(Controller(folder)).run(plugin, encode({**arguments, "_ansible_verbosity": Display().verbosity}))
    show_requests(result)
    name = f"keyward.consul.{plugin.partition(':')[2]}"
    for warning in result.get("warnings", []):
        Display().warning(f"{name}: {warning}")
    if result.get("failed"):
        raise AnsibleError(f"{name}: {result['msg']}")
    return result["_value"]

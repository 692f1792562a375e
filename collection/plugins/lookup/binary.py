# GNU General Public License v3.0+ (see LICENSE)
"""Finds the keyward command for the controller, for the playbook install_command."""

from __future__ import annotations

DOCUMENTATION = """
name: binary
short_description: Find the keyward command for the controller
description:
  - Unpacks the collection's binary for the controller's platform into Keyward's cache, and returns its path.
  - In an install from git, it builds the binary first.
author: Keyward contributors (!UNKNOWN)
version_added: 1.1.0
"""

EXAMPLES = """
- name: Show the version of the command
  ansible.builtin.command:
    argv: ["{{ lookup('keyward.consul.binary') }}", --version]
  delegate_to: localhost
  changed_when: false
"""

RETURN = """
_value:
  description: The path of the binary.
  type: list
  elements: str
"""

from collections.abc import Mapping
from typing import Any

from ansible.plugins.lookup import LookupBase

from ..plugin_utils.binaries import own_uname
from ..plugin_utils.controller import Controller
from ..plugin_utils.runner import Runner


class LookupModule(LookupBase):
    def run(self, terms: list[Any], variables: Mapping[str, Any] | None = None, **options: Any) -> list[str]:
        return [Runner(Controller(".")).install(own_uname())]

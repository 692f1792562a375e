# GNU General Public License v3.0+ (see LICENSE)
# Generated from the option schema by make generate; do not edit.
"""Ansible loads a plugin of the task's own name before it forks, which spares each task the import."""

from __future__ import annotations

from .run import ActionModule

__all__ = ["ActionModule"]

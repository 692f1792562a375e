# GNU General Public License v3.0+ (see LICENSE)
"""Carries the filters to the keyward binary. Their documentation is in to_hcl.yml and from_hcl.yml."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..plugin_utils.call import call


def to_hcl(rules: object, /, **options: object) -> Any:
    return call("filter:to_hcl", {**options, "_input": rules})


def from_hcl(rules: object, /, **options: object) -> Any:
    return call("filter:from_hcl", {**options, "_input": rules})


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"to_hcl": to_hcl, "from_hcl": from_hcl}

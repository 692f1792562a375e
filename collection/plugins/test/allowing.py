# GNU General Public License v3.0+ (see LICENSE)
"""Carries the test to the keyward binary. Its documentation is in allowing.yml."""

from __future__ import annotations

from collections.abc import Callable

from ..plugin_utils.call import call


def allowing(rules: object, /, access: object = None, **options: object) -> bool:
    return bool(call("test:allowing", {**options, "_input": rules, "access": access}))


class TestModule:
    def tests(self) -> dict[str, Callable[..., bool]]:
        return {"allowing": allowing}

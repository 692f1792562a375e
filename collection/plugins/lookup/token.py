# GNU General Public License v3.0+ (see LICENSE)
"""Carries the lookup to the keyward binary. Its documentation is in token.yml."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible.plugins.lookup import LookupBase

from ..plugin_utils.call import call
from ..plugin_utils.masking import mask_secrets


class LookupModule(LookupBase):
    def run(self, terms: list[Any], variables: Mapping[str, Any] | None = None, **options: Any) -> list[str]:
        check = bool((variables or {}).get("ansible_check_mode"))
        arguments = {**options, "_terms": terms, "_ansible_check_mode": check}
        secrets: list[str] = call("lookup:token", arguments, self.get_basedir(variables or {}))
        mask_secrets(secrets)
        return secrets

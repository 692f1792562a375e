# GNU General Public License v3.0+ (see LICENSE)
"""Tells Ansible which of a task's values are secret, so that it masks them in all its output."""

from __future__ import annotations

import importlib
import importlib.util
from collections.abc import Iterator, Mapping, Sequence

from .schema import SECRET_OPTIONS

SECRET_VARIABLES = ("CONSUL_HTTP_TOKEN", "CONSUL_HTTP_AUTH")

# It came with ansible-core 2.22. Earlier releases have only no_log.
REGISTRY = "ansible.module_utils.secrets"
HAS_REGISTRY = importlib.util.find_spec(REGISTRY) is not None


def mask_given_secrets(module: str, arguments: Mapping[str, object], environment: Mapping[str, str]) -> None:
    """Mask what the task was given. A secret that it makes stays visible, since its user may have no other copy."""
    secrets = [environment[name] for name in SECRET_VARIABLES if name in environment]
    for path in SECRET_OPTIONS[module]:
        secrets.extend(texts_at(arguments, path.split(".")))
    mask_secrets(secrets)


def mask_secrets(secrets: Sequence[str]) -> None:
    if HAS_REGISTRY:
        # The anonymous token's secret is this word, which messages need.
        importlib.import_module(REGISTRY).register_secrets(secret for secret in secrets if secret != "anonymous")


def texts_at(value: object, path: Sequence[str]) -> Iterator[str]:
    """Find the texts at and below a path of keys, through any lists. Case and underscores do not count."""
    if isinstance(value, Mapping):
        for key, inner in value.items():
            if not path or fold(str(key)) == fold(path[0]):
                yield from texts_at(inner, path[1:])
    elif isinstance(value, (list, tuple)):
        for element in value:
            yield from texts_at(element, path)
    elif value is not None and not path:
        yield str(value)


def fold(key: str) -> str:
    return key.replace("_", "").lower()

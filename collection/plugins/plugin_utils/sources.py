# GNU General Public License v3.0+ (see LICENSE)
"""Packs the controller's files that the option src names, so that they can travel with a task."""

from __future__ import annotations

import base64
import os
import stat
import zlib
from collections import Counter
from collections.abc import Iterator

from ansible.errors import AnsibleActionFail, AnsibleError
from ansible.parsing.dataloader import DataLoader

from .schema import EXTENSIONS

MAX_BYTES = 64 << 20
MAX_PATHS = 10


def pack_sources(loader: DataLoader, search_path: list[str], src: object) -> list[dict[str, str]]:
    """Return the files of each path in src by name. The binary reports an element that is no path."""
    names = src if isinstance(src, list) else [src]
    try:
        return [pack_source(loader, search_path, name) if name and isinstance(name, str) else {} for name in names]
    except OSError as error:
        raise AnsibleActionFail(f"src: cannot read {error.filename}: {error.strerror}") from None


def pack_source(loader: DataLoader, search_path: list[str], name: str) -> dict[str, str]:
    try:
        path = loader.path_dwim_relative_stack(search_path, "files", name)
    except AnsibleError:
        places = "beside the playbook or role or in its files folder"
        raise AnsibleActionFail(f"src: found no {name} on the controller, {places}") from None
    if not os.path.isdir(path):
        return {name: pack_file(loader, path)}
    files = list(files_below(path, Counter()))
    return {os.path.join(name, os.path.relpath(file, path)): pack_file(loader, file) for file in files}


def files_below(folder: str, visits: Counter[str]) -> Iterator[str]:
    """Choose the files that document.Files does. A broken link is an error."""
    resolved = os.path.realpath(folder)
    visits[resolved] += 1
    if visits[resolved] > MAX_PATHS:
        raise AnsibleActionFail(
            f"src: symbolic links lead to the folder {resolved} in more than {MAX_PATHS} ways; keep one"
        )
    for name in os.listdir(folder):
        if name.startswith("."):
            continue
        path = os.path.join(folder, name)
        if stat.S_ISDIR(os.stat(path).st_mode):
            yield from files_below(path, visits)
        elif name.lower().endswith(EXTENSIONS):
            yield path


def pack_file(loader: DataLoader, path: str) -> str:
    if not os.path.isfile(path) or os.path.getsize(path) > MAX_BYTES:
        raise AnsibleActionFail(
            f"src: {path} is not a file, or is over the limit of 64 MiB; name a file, and split a large one"
        )
    decrypted = loader.get_real_file(path)
    try:
        with open(decrypted, "rb") as file:
            return base64.b64encode(zlib.compress(file.read(), 1)).decode()
    finally:
        loader.cleanup_tmp_file(decrypted)

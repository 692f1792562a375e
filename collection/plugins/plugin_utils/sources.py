# GNU General Public License v3.0+ (see LICENSE)
"""Packs the controller's files that the option src names, so that they can travel with a task."""

from __future__ import annotations

import base64
import glob
import json
import os
import re
import stat
import zlib
from collections import Counter
from collections.abc import Iterator

from ansible.errors import AnsibleActionFail, AnsibleError
from ansible.parsing.dataloader import DataLoader

from .schema import EXTENSIONS, RULES_EXTENSION

MAX_BYTES = 64 << 20
MAX_PATHS = 10

RULES_FILE = re.compile(r"""rules_file["']?\s*:\s*(?:"([^"]+)"|'([^']+)'|((?:\$\{[^}]*\}|[^\s,}])+))""")
PARAMETER = re.compile(r"\$\{var\.[^}]*\}")


def pack_sources(loader: DataLoader, search_path: list[str], src: object) -> list[dict[str, object]]:
    """Return the files of each path in src. The binary reports an element that is no path."""
    names = src if isinstance(src, list) else [src]
    try:
        return [pack_source(loader, search_path, name) if name and isinstance(name, str) else {} for name in names]
    except OSError as error:
        raise AnsibleActionFail(f"src: cannot read {error.filename}: {error.strerror}") from None


def pack_source(loader: DataLoader, search_path: list[str], name: str) -> dict[str, object]:
    try:
        path = loader.path_dwim_relative_stack(search_path, "files", name)
    except AnsibleError:
        places = "beside the playbook or role or in its files folder"
        raise AnsibleActionFail(f"src: found no {name} on the controller, {places}") from None
    is_folder = os.path.isdir(path)
    contents = read_folder(loader, path) if is_folder else read_with_rules(loader, path, os.path.basename(name))
    return {
        "is_folder": is_folder,
        "files": {below: pack(content) for below, content in contents.items()},
        "links": resolve_links(path if is_folder else os.path.dirname(path), list(contents)),
    }


def resolve_links(folder: str, paths: list[str]) -> dict[str, str]:
    """Say where the paths lead that pass through a symbolic link. The binary decides whether they may."""
    root = os.path.realpath(folder)
    resolved = {below: os.path.relpath(os.path.realpath(os.path.join(root, below)), root) for below in paths}
    return {below: target for below, target in resolved.items() if target != below}


def read_folder(loader: DataLoader, folder: str) -> dict[str, bytes | None]:
    """Send only the names of other files. That includes HCL files unless the estate has a use for any."""
    paths = {os.path.relpath(path, folder): path for path in files_below(folder, Counter())}
    estate = {below: read_file(loader, path) for below, path in paths.items() if below.lower().endswith(EXTENSIONS)}
    has_rules_files = any("rules_file" in as_text(content) for content in estate.values())
    wanted = [below for below in paths if has_rules_files and below.lower().endswith(RULES_EXTENSION)]
    rules = {below: read_file(loader, paths[below]) for below in wanted}
    return {**dict.fromkeys(paths), **estate, **rules}


def read_with_rules(loader: DataLoader, path: str, name: str) -> dict[str, bytes | None]:
    """Send a single file with those that it seems to name. The binary decides which of them count."""
    folder = os.path.dirname(path)
    content = read_file(loader, path)
    contents: dict[str, bytes | None] = {name: content}
    for match in RULES_FILE.findall(as_text(content)):
        pattern = PARAMETER.sub("*", glob.escape(os.path.normpath("".join(match))))
        for below in glob.glob(pattern, root_dir=folder):
            is_inside = not os.path.isabs(below) and below.split(os.sep)[0] != os.pardir
            if is_inside and below.lower().endswith((*EXTENSIONS, RULES_EXTENSION)):
                contents[below] = read_file(loader, os.path.join(folder, below))
    return contents


def as_text(content: bytes) -> str:
    return content.decode(json.detect_encoding(content), "replace")


def files_below(folder: str, visits: Counter[str]) -> Iterator[str]:
    """Choose the files that document.Open does. A broken link is an error."""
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
        else:
            yield path


def read_file(loader: DataLoader, path: str) -> bytes:
    if not os.path.isfile(path) or os.path.getsize(path) > MAX_BYTES:
        raise AnsibleActionFail(
            f"src: {path} is not a file, or is over the limit of 64 MiB; name a file, and split a large one"
        )
    decrypted = loader.get_real_file(path)
    try:
        with open(decrypted, "rb") as file:
            return file.read()
    finally:
        loader.cleanup_tmp_file(decrypted)


def pack(content: bytes | None) -> str | None:
    return None if content is None else base64.b64encode(zlib.compress(content, 1)).decode()

# GNU General Public License v3.0+ (see LICENSE)
"""Packs the controller's files that the options src, project and since name, so that they can travel with a task."""

from __future__ import annotations

import base64
import glob
import json
import os
import re
import stat
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

import yaml
from ansible.errors import AnsibleActionFail, AnsibleError
from ansible.parsing.dataloader import DataLoader

from .schema import EXTENSIONS, PROJECT_FILE, RULES_EXTENSION

FILE_OPTIONS = ("src", "project", "since")
MAX_BYTES = 64 << 20
MAX_PATHS = 10

RULES_FILE = re.compile(r"""rules_file["']?\s*:\s*(?:"([^"]+)"|'([^']+)'|((?:\$\{[^}]*\}|[^\s,}])+))""")
PARAMETER = re.compile(r"\$\{var\.[^}]*\}")


class UnreadableError(Exception):
    """Says why some files cannot be sent. It does not name their option."""


def pack_options(loader: DataLoader, search_path: list[str], arguments: Mapping[str, object]) -> dict[str, object]:
    """Return the files of each path in each option. The binary reports an element that is no path."""
    project = arguments.get("project")

    def pack_path(option: str, name: object) -> dict[str, object]:
        if not name or not isinstance(name, str):
            return {}
        if option == "since" and project:
            name = os.path.join(name, os.path.basename(str(project)))
        path = find(loader, search_path, name)
        if option == "src":
            return {**pack_source(loader, path, os.path.basename(name)), **surroundings(loader, path)}
        pack_found = pack_project if project else pack_source
        return pack_found(loader, path, os.path.basename(name))

    packed: dict[str, object] = {}
    for option in filter(arguments.get, FILE_OPTIONS):
        try:
            packed[option] = [pack_path(option, name) for name in as_list(arguments[option])]
        except UnreadableError as error:
            raise AnsibleActionFail(f"{option}: {error}") from None
        except OSError as error:
            raise AnsibleActionFail(f"{option}: cannot read {error.filename}: {error.strerror}") from None
    return packed


def as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def find(loader: DataLoader, search_path: list[str], name: str) -> str:
    try:
        return str(loader.path_dwim_relative_stack(search_path, "files", name))
    except AnsibleError:
        places = "beside the playbook or role or in its files folder"
        raise UnreadableError(f"found no {name} on the controller, {places}") from None


def pack_project(loader: DataLoader, path: str, name: str) -> dict[str, object]:
    """Send a project file with what its src seems to name inside its folder. The binary decides what counts."""
    folder, content = os.path.dirname(path), read_file(loader, path)
    named = src_in(content) or []
    links = resolve_links(folder, named + [os.path.dirname(below) or os.curdir for below in named])
    beside = {
        below: pack_source(loader, os.path.join(folder, below), os.path.basename(below))
        for below in named
        if is_inside(below) and is_inside(links.get(below, below))
    }
    return {"files": {name: pack(content)}, "links": links, "beside": beside}


def surroundings(loader: DataLoader, path: str) -> dict[str, object]:
    """Send the src of each project file above a path. The rest stays here, since the file may be one of variables."""
    paths = spellings(os.curdir, [path])
    projects = {}
    for folder in {folder for spelt in paths for folder in Path(spelt).parents}:
        file = str(folder / PROJECT_FILE)
        if os.path.isfile(file) and (src := src_in(read_file(loader, file))) is not None:
            projects[file] = spellings(str(folder), src)
    return {"paths": paths, "projects": projects}


def spellings(folder: str, paths: list[str]) -> list[str]:
    return [spell(os.path.join(folder, path)) for path in paths for spell in (os.path.abspath, os.path.realpath)]


def src_in(content: bytes) -> list[str] | None:
    """Return the paths in the src of a file. They are empty if it is broken, and None if it has no such key."""
    try:
        src = yaml.load(as_text(content), Loader=yaml.BaseLoader)["src"]
    except yaml.YAMLError:
        return []
    except (TypeError, KeyError):
        return None
    return [os.path.normpath(below) for below in as_list(src) if isinstance(below, str)]


def is_inside(below: str) -> bool:
    return not os.path.isabs(below) and below.split(os.sep)[0] != os.pardir


def pack_source(loader: DataLoader, path: str, name: str) -> dict[str, object]:
    is_folder = os.path.isdir(path)
    contents = read_folder(loader, path) if is_folder else read_with_rules(loader, path, name)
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
            if is_inside(below) and below.lower().endswith((*EXTENSIONS, RULES_EXTENSION)):
                contents[below] = read_file(loader, os.path.join(folder, below))
    return contents


def as_text(content: bytes) -> str:
    return content.decode(json.detect_encoding(content), "replace")


def files_below(folder: str, visits: Counter[str]) -> Iterator[str]:
    """Choose the files that document.Open does. A broken link is an error."""
    resolved = os.path.realpath(folder)
    visits[resolved] += 1
    if visits[resolved] > MAX_PATHS:
        raise UnreadableError(f"symbolic links lead to the folder {resolved} in more than {MAX_PATHS} ways; keep one")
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
        raise UnreadableError(f"{path} is not a file, or is over 64 MiB; name a file, and split a large one")
    decrypted = loader.get_real_file(path)
    try:
        with open(decrypted, "rb") as file:
            return file.read()
    finally:
        loader.cleanup_tmp_file(decrypted)


def pack(content: bytes | None) -> str | None:
    return None if content is None else base64.b64encode(zlib.compress(content, 1)).decode()

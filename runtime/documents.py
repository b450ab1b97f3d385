"""Reading the JSON files that people also edit by hand."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from .errors import KinepatchError, suggestion

T = TypeVar("T")

MAX_BYTES = 4_000_000
MAX_NESTING = 64


def read_bytes(path: Path, what: str) -> bytes:
    """The content of a small file. `what` names its kind in messages."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise KinepatchError(f"{path}: the {what} cannot be read: {error.strerror}.") from error
    if len(data) > MAX_BYTES:
        raise KinepatchError(f"{path} is over {MAX_BYTES // 10**6} MB, too large to be a {what}.")
    return data


def read_text(path: Path, what: str) -> str:
    try:
        return read_bytes(path, what).decode("utf-8-sig")
    except UnicodeDecodeError:
        is_table = path.suffix.lower() in (".csv", ".tsv", ".txt")
        how = ": in Excel, choose Save As, and then the type 'CSV UTF-8'" if is_table else ""
        raise KinepatchError(f"{path}: the {what} is not UTF-8 text. Save it again as UTF-8{how}.") from None


def parse_json(text: str) -> Any:
    """JSON without repeated keys, where the last would silently win."""
    if not text.strip():
        raise KinepatchError("it is empty.")
    too_deep = KinepatchError(f"it is nested more than {MAX_NESTING} levels deep.")
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise KinepatchError(
            f"it is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}."
        ) from None
    except ValueError:
        raise KinepatchError("it holds a number with too many digits.") from None
    except RecursionError:
        raise too_deep from None
    level = [document]
    for _ in range(MAX_NESTING + 1):
        parents = [item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list)]
        level = [child for children in parents for child in children]
    if level:
        raise too_deep
    return document


def structured(document: Any, kind: type[T], custom: Callable[[type, Any], Any] | None = None) -> T:
    """Parsed JSON as a typed structure, or a message that says where it differs."""
    try:
        return msgspec.convert(document, kind, dec_hook=custom)
    except msgspec.ValidationError as error:
        unknown = re.search(r"unknown field `(.*?)`", str(error))
        near = suggestion(unknown[1], _field_names(kind)) if unknown else ""
        message = str(error).replace("`", "'").replace(" - at '$.", " in '")
        raise KinepatchError(f"{message[0].lower()}{message[1:]}.{near if near.endswith('?') else ''}") from None


def _field_names(kind: type) -> list[str]:
    _, parts = msgspec.json.schema_components([kind], schema_hook=lambda _: {"type": "string"})
    return [name for part in parts.values() for name in part.get("properties", ())]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise KinepatchError(f"'{key}' is given twice.")
        found[key] = value
    return found

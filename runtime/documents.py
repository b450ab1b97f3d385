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


def read_text(path: Path, what: str) -> str:
    """The text of a small file. `what` names its kind in messages."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise KinepatchError(f"{path} is over {MAX_BYTES // 10**6} MB, too large to be a {what}.")
        return data.decode("utf-8-sig")
    except OSError as error:
        raise KinepatchError(f"{path}: the {what} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError:
        raise KinepatchError(f"{path} is not a {what}: it is not UTF-8 text.") from None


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

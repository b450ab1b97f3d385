"""The words of the site, from a file that the researcher edits."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from ...runtime.documents import read_text
from ...runtime.errors import KinepatchError, suggestion
from ...runtime.files import write_whole

TEXTS = "texts.toml"
_DEFAULT = files(__package__) / "templates" / TEXTS
_BLANK = re.compile(r"\{(\w+)\}")


def write_default_texts(folder: Path) -> None:
    """Put the English texts in a study's folder, unless it has texts already."""
    if not (folder / TEXTS).exists():
        write_whole(folder / TEXTS, _DEFAULT.read_bytes())


def read_texts(folder: Path) -> dict[str, Any]:
    path = folder / TEXTS
    source = read_text(path, "file of texts")
    try:
        texts = tomllib.loads(source)
        _check(texts, _default_texts(), "")
        _check_choices(texts)
        if texts["direction"] not in ("ltr", "rtl"):
            raise KinepatchError('\'direction\' must be "ltr" or "rtl".')
        if not re.fullmatch(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8})*", texts["lang"]):
            raise KinepatchError('\'lang\' must be a language tag, such as "en" or "pt-BR".')
    except ValueError as error:
        raise KinepatchError(f"{path} is not valid TOML: {error}. Check the quotes there.") from None
    except RecursionError:
        raise KinepatchError(f"{path} is nested too deeply to be a file of texts.") from None
    except KinepatchError as error:
        raise KinepatchError(f"{path}: {error}") from None
    return texts


def fill(text: str, **values: object) -> str:
    return _BLANK.sub(lambda blank: str(values[blank[1]]), text)


def paragraphs(text: str) -> list[str]:
    """Line breaks are kept, except in a default paragraph, which older files of texts hold wrapped."""
    defaults = "\n".join(_default_texts()["welcome"].values()).splitlines()
    given = re.split(r"\n\s*\n", text.strip())
    return [joined if (joined := " ".join(each.split())) in defaults else each for each in given]


@cache
def _default_texts() -> dict[str, Any]:
    return tomllib.loads(_DEFAULT.read_text(encoding="utf-8"))


def _check_choices(texts: dict[str, Any]) -> None:
    """A participant must be able to tell the choices of a question apart."""
    if "{number}" not in texts["trial"]["video"]:
        raise KinepatchError("'trial.video' needs {number}, or all videos would have the same name.")
    questions = {"expertise": texts["expertise"].values(), "trial.confidence": texts["trial"]["confidence"]}
    for name, choices in questions.items():
        if len({choice.strip() for choice in choices}) < len(choices):
            raise KinepatchError(f"two choices in '{name}' have the same text.")


def _check_section(given: Any, default: dict[str, Any], name: str) -> None:
    if not isinstance(given, dict):
        raise KinepatchError(f"'{name}' must be a section, headed [{name}].")
    where = f" under [{name}]" if name else ""
    for key in given:
        if key not in default:
            raise KinepatchError(f"there is no text called '{key}'{where}.{suggestion(key, default)}")
    for key in default:
        if key not in given:
            raise KinepatchError(f"'{key}' is missing{where}.")
        _check(given[key], default[key], f"{name}.{key}".lstrip("."))


def _check(given: Any, default: Any, name: str) -> None:
    """The default texts are also the statement of which texts there are, and of the blanks each may have."""
    if isinstance(default, dict):
        _check_section(given, default, name)
    elif isinstance(default, list):
        if not isinstance(given, list) or len(given) != len(default):
            raise KinepatchError(f"'{name}' must be a list of {len(default)} texts.")
        for item, default_item in zip(given, default, strict=True):
            _check(item, default_item, name)
    elif not isinstance(given, str) or not given.strip():
        raise KinepatchError(f"'{name}' must be some text between quotes.")
    else:
        known = _BLANK.findall(default)
        for blank in _BLANK.findall(given):
            if blank not in known:
                raise KinepatchError(f"'{name}' has {{{blank}}}, which cannot be filled in.{suggestion(blank, known)}")

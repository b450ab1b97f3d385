"""The methods text of a patch's results, made from its nodes' help and settings."""

import re
from collections.abc import Iterator, Mapping, Sequence

import msgspec

from ..blocks import Recording
from ..declare import NodeType
from ..plan import Plan, Step
from ..wording import counted, named

_STEPS_IN_A_PARAGRAPH = 12


class Methods(msgspec.Struct, frozen=True):
    """How results were made. The sources and limits are the parts of each node's help that start with those words."""

    steps: tuple[str, ...]
    sources: tuple[str, ...]
    limits: tuple[str, ...]

    @classmethod
    def of(cls, plan: Plan) -> "Methods":
        steps = _steps_behind_results(plan)
        return cls(tuple(_described(steps)), _passages(steps, "Sources?"), _passages(steps, "Limits?"))


Analysis = tuple[str, Methods | None]
"""The version of Kinepatch, and the methods if their record has them."""


def methods_text(patch: str, analyses: Mapping[Analysis, Sequence[Recording]], failed: Sequence[str]) -> str:
    """Paragraphs for a paper: one for each group of recordings that were analysed alike."""
    parts = []
    for number, ((version, methods), recordings) in enumerate(analyses.items(), 1):
        count = "One recording was" if len(recordings) == 1 else f"{len(recordings)} recordings were"
        which = f"Settings {number} ({named([each.name for each in recordings])}). " if len(analyses) > 1 else ""
        gap = "\n" if methods and len(methods.steps) > _STEPS_IN_A_PARAGRAPH else " "
        steps = "".join(f"{gap}({place}) {text}" for place, text in enumerate(methods.steps, 1)) if methods else ""
        steps = f"The steps were as follows.{steps}" if methods else "The steps are in the .record.json files."
        parts.append(f"{which}{count} analysed with Kinepatch {version}, using the patch '{patch}'. {steps}")
    if failed:
        parts.append(f"{counted(len(failed), 'further recording')} could not be analysed: {named(failed)}.")
    guessed: dict[str, list[str]] = {}
    for recording in (each for recordings in analyses.values() for each in recordings):
        for guess in recording.guesses:
            guessed.setdefault(guess, []).append(recording.name)
    used = [methods for _, methods in analyses if methods]
    lists = {
        "Guesses, which the results depend on": [f"{named(names)}: {guess}" for guess, names in guessed.items()],
        "Sources": [text for methods in used for text in methods.sources],
        "Known limits": [text for methods in used for text in methods.limits],
    }
    parts += ["\n- ".join([f"{title}:", *dict.fromkeys(lines)]) for title, lines in lists.items() if lines]
    return "\n\n".join(parts) + "\n"


def _steps_behind_results(plan: Plan) -> list[Step]:
    """What the writers and senders depend on, one branch after the other."""
    ends = [name for name, step in plan.steps.items() if step.type.is_writer or step.type.is_sender]
    done: dict[str, Step] = {}
    waiting = ends[::-1]
    while waiting:
        step = plan.steps[waiting[-1]]
        if unmet := [feed.node for feed in step.feeds.values() if feed.node not in done]:
            waiting.append(unmet[0])
        else:
            done[waiting.pop()] = step
    return [step for name, step in done.items() if name not in ends]


def _passages(steps: list[Step], title: str) -> tuple[str, ...]:
    paragraphs = (" ".join(text.replace("`", "").split()) for step in steps for text in step.type.doc.split("\n\n"))
    matches = (re.search(rf"{title}: (.*?)(?: (?:Sources?|Limits?): |$)", text) for text in paragraphs)
    return tuple(dict.fromkeys(match[1][0].upper() + match[1][1:] for match in matches if match))


def _described(steps: list[Step]) -> Iterator[str]:
    """What a node does is said only the first time."""
    firsts: dict[NodeType, int] = {}
    for place, (kind, settings) in enumerate(dict.fromkeys((step.type, _settings(step)) for step in steps), 1):
        summary = re.split(r"(?<=\.) (?=[A-Z])", kind.summary.replace("`", ""))[0].removesuffix(".")
        does = summary if firsts.setdefault(kind, place) == place else f"As step {firsts[kind]}"
        yield f"{does} ({settings})." if settings else f"{does}."


def _settings(step: Step) -> str:
    settings = []
    for name, value in step.parameters.items():
        parameter = step.type.parameters[name]
        # A source's defaults say nothing, and what it found is in each recording's record.
        trivial = step.type.is_source and (value == parameter.default or name in ("synthetic", "path", "sheet"))
        if parameter.matters(step.parameters) and not trivial and value != ():
            settings.append(f"{name.replace('_', ' ')}: {parameter.worded(value)}")
    return "; ".join(settings)

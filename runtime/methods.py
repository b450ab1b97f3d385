"""The methods paragraph of a run, made from its nodes' help and settings."""

import re

from .plan import Plan, Step
from .record import own_version

_PARTS = {"Sources": r"Sources?: (.*)", "Known limits": r"Limits?: (.*)"}


def methods_text(plan: Plan, recordings: int) -> str:
    """A paragraph for a paper. The sources and limits are the parts of each node's help that start with those words."""
    steps = [step for step in plan.steps.values() if not (step.type.is_writer or step.type.is_sender)]
    described = list(dict.fromkeys(map(_described, steps)))
    count = "One recording was" if recordings == 1 else f"{recordings} recordings were"
    parts = [
        f"{count} analysed with Kinepatch {own_version()}, using the patch '{plan.name}'. The steps were as follows."
    ]
    parts[0] += "".join(f" ({number}) {text}" for number, text in enumerate(described, 1))
    paragraphs = [" ".join(text.replace("`", "").split()) for step in steps for text in step.type.doc.split("\n\n")]
    for title, pattern in _PARTS.items():
        found = (
            re.split(r" (?:Sources?|Limits?): ", match[1])[0]
            for text in paragraphs
            if (match := re.search(pattern, text))
        )
        if listed := "".join(f"\n- {text[0].upper()}{text[1:]}" for text in dict.fromkeys(found)):
            parts.append(f"{title}:{listed}")
    return "\n\n".join(parts) + "\n"


def _described(step: Step) -> str:
    settings = []
    for name, value in step.parameters.items():
        parameter = step.type.parameters[name]
        # A source's defaults say nothing, and what it found is in each recording's record.
        trivial = step.type.is_source and (value == parameter.default or name == "synthetic")
        if parameter.matters(step.parameters) and not trivial:
            settings.append(f"{name.replace('_', ' ')}: {parameter.worded(value)}")
    summary = re.split(r"(?<=\.) (?=[A-Z])", step.type.summary.replace("`", ""))[0].removesuffix(".")
    return summary + (f" ({'; '.join(settings)})." if settings else ".")

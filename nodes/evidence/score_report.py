"""The agreement with labels as JSON, as a note and as a page."""

from math import isnan
from typing import Annotated, Any

import msgspec

from ...runtime.declare import node
from ...runtime.node import Writer
from ...runtime.parameters import Param
from ..outputs import page
from .ports import Agreement, Answer, Estimate


def _percent(estimate: Estimate) -> str:
    interval = "no interval" if isnan(estimate.low) else f"{estimate.low:.0%} to {estimate.high:.0%}"
    return f"{estimate.value:.0%} ({interval})"


def _lead(answer: Answer) -> list[str]:
    value, low, high = (100 * number for number in answer.lead)
    verdict = "ahead" if low > 0 else "behind" if high < 0 else "no clear difference"
    return [f"{value:+.0f}" + ("" if isnan(low) else f" ({low:+.0f} to {high:+.0f})"), verdict]


def _extent(agreement: Agreement) -> str:
    stretches, recordings = sum(count for _, count in agreement.recordings), len(agreement.recordings)
    kind = "synthetic pivot" if agreement.synthetic else "label"
    return f"{stretches:,} {kind}{'s' * (stretches > 1)} in {recordings:,} recording{'s' * (recordings > 1)}"


def _record(agreement: Agreement) -> dict[str, Any]:
    def rounded(estimate: Estimate) -> dict[str, float]:
        return {key: round(number, 9) for key, number in estimate._asdict().items()}

    return {
        "labels": "synthetic" if agreement.synthetic else "files",
        "cautions": agreement.cautions,
        "stretches": sum(count for _, count in agreement.recordings),
        "tested": agreement.answers[0].key,
        "answered": round(agreement.answered, 9),
        "constant_joint": agreement.constant,
        "confidence": 0.95,
        "resampled": agreement.resampled,
        "agreement": {answer.key: rounded(answer.agreement) for answer in agreement.answers},
        "lead_over": {answer.key: rounded(answer.lead) for answer in agreement.answers[1:]},
        "recordings": {
            name: {"stretches": count} | {a.key: round(float(a.by_recording[row]), 9) for a in agreement.answers}
            for row, (name, count) in enumerate(agreement.recordings)
        },
    }


def _page(agreement: Agreement) -> bytes:
    tested, *others = answers = agreement.answers
    rows = [[tested.title, _percent(tested.agreement), "", ""]]
    rows += [[answer.title, _percent(answer.agreement), *_lead(answer)] for answer in others]
    each: list[list[page.Cell]] = [
        [name, count, *(round(100 * float(answer.by_recording[row])) for answer in answers)]
        for row, (name, count) in enumerate(agreement.recordings)
    ]
    return page.document(
        f"Agreement with {_extent(agreement)}",
        *map(page.paragraph, agreement.cautions),
        page.table(["Answer", "Agreement (95% interval)", "The first row's lead, in points", "The first row is"], rows),
        page.section(
            "How to read it",
            page.bullets(
                [
                    "Agreement is the share of a stretch in which the answer is the labelled joint, or an end of the "
                    "labelled bone. Each stretch counts once.",
                    f"The first row gave an answer {agreement.answered:.0%} of the time. The rest counts as missed.",
                    "Chance is a joint drawn at random. The best constant answer was chosen on these same labels.",
                    f"The intervals come from resampling whole {agreement.resampled}, as frames are not independent.",
                ]
            ),
        ),
        page.section(
            "Each recording, in percent", page.table(["Recording", "Stretches", *(a.title for a in answers)], each)
        ),
    )


@node
class ScoreReport(Writer):
    """Write the agreement with the labels as JSON, and as a self-contained page. An undefined bound is null."""

    name: Annotated[str, Param("The files' name, before .json and .html.", pattern=r"^[A-Za-z0-9_-]+$")] = "score"

    def process(self, agreement: Agreement) -> None:
        record = msgspec.json.format(msgspec.json.encode(_record(agreement)))
        self.results.create_named(f"{self.name}.json").write(record + b"\n")
        self.results.create_named(f"{self.name}.html").write(_page(agreement))
        scores = " ".join(f"{answer.title}: {_percent(answer.agreement)}." for answer in agreement.answers)
        for text in (f"Agreement with {_extent(agreement)}, with 95% intervals. {scores}", *agreement.cautions):
            agreement.header.recording.note(text)

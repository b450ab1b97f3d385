"""A study's design, which `study.json` in its folder holds. None of it may be sent to a participant."""

import secrets
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from ...runtime.documents import parse_json, read_text, structured
from ...runtime.errors import KinepatchError

DESIGN_FILE = "study.json"
VIDEO_FOLDER = "videos"
EXPERTISE = ("professional", "semi-professional", "novice")
CONFIDENCE = ("not confident", "not so confident", "neutral", "confident", "very confident")
"""The meaning of a confidence of 1 to 5."""
ANSWER_COLUMNS = ("participant", "expertise", "stimulus", "order", "choice", "confidence")
MOST_CONDITIONS = 8
MOST_STIMULI = 10_000
CONDITION_NAME = r"\A\w[\w.-]{0,39}\Z"


class Stimulus(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One movement, shown once for each condition."""

    id: Annotated[str, msgspec.Meta(min_length=1)]
    videos: dict[str, Annotated[str, msgspec.Meta(pattern=r"\A[\w-]+\.mp4\Z")]]
    """For each condition, the name of a file in the video folder. The name says nothing of the condition."""


class Design(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    version: Literal[1] = 1
    conditions: Annotated[
        tuple[Annotated[str, msgspec.Meta(pattern=CONDITION_NAME)], ...],
        msgspec.Meta(min_length=2, max_length=MOST_CONDITIONS),
    ]
    triplets: Annotated[int, msgspec.Meta(ge=1)] = 10
    """How many stimuli a participant sees, if there are that many: see `per_participant`."""
    secret: Annotated[str, msgspec.Meta(min_length=32)] = msgspec.field(default_factory=lambda: secrets.token_hex(32))
    seed: int = 0
    """What the random condition was drawn with."""
    stimuli: Annotated[tuple[Stimulus, ...], msgspec.Meta(min_length=1, max_length=MOST_STIMULI)]

    def __post_init__(self) -> None:
        if len(set(self.conditions)) < len(self.conditions):
            raise ValueError("Two conditions have the same name")
        if len({stimulus.id for stimulus in self.stimuli}) < len(self.stimuli):
            raise ValueError("Two stimuli have the same id")
        for stimulus in self.stimuli:
            if stimulus.videos.keys() != set(self.conditions):
                raise ValueError(f"The stimulus '{stimulus.id}' needs one video for each condition")

    @property
    def per_participant(self) -> int:
        return min(self.triplets, len(self.stimuli))


def video_path(folder: Path, stimulus: Stimulus, condition: str) -> Path:
    return folder / VIDEO_FOLDER / stimulus.videos[condition]


def load_design(folder: Path) -> Design:
    path = folder / DESIGN_FILE
    if not path.is_file():
        raise KinepatchError(
            f"{folder} is not a study: it has no {DESIGN_FILE}. Make one with `kinepatch study build`."
        )
    text = read_text(path, "study")
    try:
        document = parse_json(text)
        design = structured(document, Design)
        if "secret" not in document:  # The default would give another secret each time.
            raise KinepatchError("its secret is missing.")
    except KinepatchError as error:
        raise KinepatchError(f"{path} is not a study that this version of Kinepatch can read: {error}") from None
    return design


def save_design(design: Design, folder: Path) -> None:
    (folder / DESIGN_FILE).write_bytes(msgspec.json.format(msgspec.json.encode(design)) + b"\n")

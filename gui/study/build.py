"""Building a study's folder: whole or not at all, and with videos whose files say nothing of their condition."""

import heapq
import io
import os
import re
import secrets
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path

import numpy as np

from ...runtime.engine.playback import Progress, list_recordings
from ...runtime.errors import KinepatchError
from ...runtime.plan import Plan
from ..video.encoding import padded_alike
from ..video.film import Film, Look
from .build_stimuli import BUILT_IN, MOVING_SPEED, Clip, cut_clips, origin_port
from .design import CONDITION_NAME, DESIGN_FILE, MOST_CONDITIONS, VIDEO_FOLDER, Design, Stimulus, save_design
from .texts import write_default_texts

_SIDE = 540
_MODIFIED = 946_684_800
"""The modification time of every video, since a web server sends it."""


@dataclass(frozen=True)
class Recipe:
    """The options of `kinepatch study build`."""

    conditions: Sequence[str] = ()
    seconds: int = 5
    stimuli: int = 100
    triplets: int = 10
    style: str = "skeleton"
    seed: int = 0
    settings: Mapping[str, str] = field(default_factory=dict)


def build_study(inputs: Sequence[Path], folder: Path, recipe: Recipe, progress: Progress = lambda _: None) -> list[str]:
    """Returns what to tell the user."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        what = "holds a study, which may have answers" if (folder / DESIGN_FILE).exists() else "is in use"
        raise KinepatchError(f"{folder} {what}. Build into a new or empty folder.")
    added, notes = _added_conditions(recipe.conditions), list[str]()
    lots = np.random.default_rng(recipe.seed)
    # Drawing lots as the clips come keeps no more of a corpus in memory than is used.
    clips = heapq.nsmallest(recipe.stimuli, _clips(inputs, added, recipe, notes), key=lambda _: lots.random())
    if not clips:
        raise KinepatchError(
            f"no stretch of {recipe.seconds} s has no gap and, in each second, a joint faster than {MOVING_SPEED} m/s. "
            "Try fewer --seconds."
        )
    target = folder.resolve()
    staged = target.with_name(f".{target.name[:80]}.{secrets.token_hex(4)}.part")
    try:
        (staged / VIDEO_FOLDER).mkdir(parents=True)
        stimuli = []
        for clip in clips:
            stimuli.append(_write_videos(clip, staged / VIDEO_FOLDER, Look(recipe.style, _SIDE, _SIDE)))
            progress(len(stimuli) / len(clips))
        design = Design(
            conditions=(*BUILT_IN, *added), triplets=recipe.triplets, seed=recipe.seed, stimuli=tuple(stimuli)
        )
        save_design(design, staged)
        write_default_texts(staged)
        if target.exists():
            target.rmdir()  # This fails if it has been filled meanwhile.
        staged.rename(target)
    finally:
        shutil.rmtree(staged, ignore_errors=True)
    return [
        *notes,
        *_remarks(clips, design, recipe.seconds),
        f"Built {folder}: {len(clips)} × {len(design.conditions)} videos of {recipe.seconds} s "
        f"({', '.join(design.conditions)}). A participant sees {design.per_participant} of the stimuli.",
        "Run it with `kinepatch study serve`.",
    ]


def _added_conditions(texts: Sequence[str]) -> dict[str, Plan]:
    if len(BUILT_IN) + len(texts) > MOST_CONDITIONS:
        raise KinepatchError(f"a study can have {MOST_CONDITIONS} conditions at most, with the three built in.")
    added: dict[str, Plan] = {}
    for text in texts:
        name, _, patch = text.partition("=")
        name = name.strip().lower()
        if not patch or not re.match(CONDITION_NAME, name):
            raise KinepatchError(
                f"--condition '{text}' should read NAME=PATCH, with one word of up to 40 letters as NAME."
            )
        if name in (*BUILT_IN, *added):
            raise KinepatchError(f"there is a condition called '{name}' already.")
        added[name] = Plan.open(patch)
        origin_port(added[name])
    return added


def _clips(inputs: Sequence[Path], added: dict[str, Plan], recipe: Recipe, notes: list[str]) -> Iterator[Clip]:
    plan = Plan.open("origin", recipe.settings)
    for recording in list_recordings(plan, inputs):
        found = 0
        for clip in cut_clips(recording, plan, added, recipe.seconds, recipe.seed):
            found += 1
            yield clip
        notes += [f"{recording.name}: {note}" for note in recording.notes]
        notes.append(f"{recording.name}: stretches of {recipe.seconds} s that move and have no gap: {found}.")


def _write_videos(clip: Clip, folder: Path, look: Look) -> Stimulus:
    names, videos = {condition: f"{secrets.token_hex(16)}.mp4" for condition in clip.red}, []
    order = sorted(names, key=names.__getitem__)  # So the order in which files are made says nothing either.
    for condition in order:
        film = Film(file := io.BytesIO(), "mp4", look, "superfast")
        film.add(clip.motion, clip.red_by_frame(condition))
        film.finish()
        videos.append(file.getvalue())
    for condition, video in zip(order, padded_alike(videos), strict=True):
        (folder / names[condition]).write_bytes(video)
        os.utime(folder / names[condition], (_MODIFIED, _MODIFIED))
    return Stimulus(clip.id, names)


def _remarks(clips: list[Clip], design: Design, seconds: int) -> Iterator[str]:
    for name in clips[0].undecided:
        if count := sum(clip.undecided[name] for clip in clips):
            yield f"'{name}' has no origin in {count} of {seconds * len(clips)} s. Its largest value is red there."
    for one, other in combinations(design.conditions, 2):
        if count := sum(np.array_equal(clip.red[one], clip.red[other]) for clip in clips):
            yield f"'{one}' and '{other}' look the same in {count} of {len(clips)} stimuli."

"""Saying what points that fit no marker set seem to be, going by their names, and what can be done with them."""

import re
from collections.abc import Sequence

from .skeleton import LIMBS
from .words import LIMB_WORDS, SEGMENT_WORDS, side_and_words

ADVICE = "Assign points to joints in the editor, or give the joint reducer a 'mapping' file."
_WITHOUT_A_BODY = (
    "This patch needs at least half a human body. To study the points as they are, run the patch 'clean', "
    "or wire the source straight to nodes such as speed and table_csv."
)
_FEWEST_POINTS = 5
_ANIMAL_WORDS = {"tail", "tailbase", "snout", "muzzle", "whisker", "paw", "forepaw", "hindpaw", "hoof", "wing", "beak"}
_WORDS = {
    limb: {word for table in (LIMB_WORDS, SEGMENT_WORDS) for joint in joints for word in table.get(joint, "").split()}
    for limb, joints in LIMBS.items()
}


def first_few(names: Sequence[str]) -> str:
    return ", ".join(names[:6]) + (", …" if names[6:] else "")


def why_unknown(names: Sequence[str]) -> str:
    points = f"these {len(names)} points" if names[1:] else "this point"
    return f"the marker set of {points} ({first_few(names)}) is not known. {_what_they_are(names)}"


def _what_they_are(names: Sequence[str]) -> str:
    sides, words = zip(*map(side_and_words, names), strict=True)
    if len(names) < _FEWEST_POINTS:
        return f"So few points may be rigid bodies or props, but make no human. {_WITHOUT_A_BODY}"
    if beastly := [name for name, own in zip(names, words, strict=True) if _ANIMAL_WORDS.intersection(own)]:
        return f"They seem to be an animal, going by {first_few(beastly)}. {_WITHOUT_A_BODY}"
    counts = {limb: sum(not known.isdisjoint(own) for own in words) for limb, known in _WORDS.items()}
    for limb, count in counts.items():
        if count == sum(counts.values()) > len(names) / 2 and not {"left", "right"} <= set(sides):
            return f"They seem to be only one {limb}. {_WITHOUT_A_BODY}"
    groups = list(dict.fromkeys(re.sub(r"[\W_]*\d+$", "", name) for name in names))
    if len(groups) == 1:
        return (
            f"They are only numbered, so nothing says where on a body each one is. {ADVICE} "
            "For a whole body, the editor proposes joints from its shape."
        )
    if 2 * len(groups) <= len(names):
        return (
            f"They are numbered in {len(groups)} groups ({first_few(groups)}), as markers on segments are, "
            f"and no name says which is at a joint. {ADVICE} "
            "If they are clusters in the middle of segments, export the joint centres from your model instead."
        )
    return f"Their names are those of no known set, or of no human body. {ADVICE}"

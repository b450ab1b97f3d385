"""A take's origins and labels as a document that ELAN opens (EAF 3.0), with its video."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ...runtime.blocks import Header
from ...runtime.spreadsheets import printable
from .labels import Label
from .labels_elan import COMPUTED_TIER
from .labels_file import elan_zero
from .ports import Labels
from .videos import VIDEO_SUFFIXES, video_beside

_MIME_TYPES = {".mp4": "video/mp4", ".mov": "video/quicktime", ".mpg": "video/mpeg", ".mpeg": "video/mpeg"}
_ANY_VIDEO = "video/*"


def elan_document(header: Header, segments: Sequence[Label], labels: Labels | None, results: Path) -> bytes:
    """A tier of computed origins and one of the user's labels, in the video's time, for this results folder."""
    recording, zero = header.recording, labels.elan_zero if labels else elan_zero(header)
    tiers = {COMPUTED_TIER: segments}
    if labels:
        tiers["labels" if labels.file or not labels.labels else "synthetic pivots"] = labels.labels
    if any(round(1000 * (label.start - zero)) < 0 for tier in tiers.values() for label in tier):
        recording.note(f"The ELAN file lacks what comes before the video's start, at {zero:.10g} s.")
    video = video_beside(recording.path) if recording.path else None
    if recording.path and not video:  # One that appears later outdates the file.
        absent = (recording.path.absolute().with_suffix(suffix).as_posix() for suffix in VIDEO_SUFFIXES)
        recording.facts.absent = sorted({*recording.facts.absent, *absent})
    return _document(tiers, zero, _media(video, (results / recording.name).parent) if video else {})


def _media(video: Path, folder: Path) -> dict[str, str]:
    """ELAN tries the relative address if the files have moved. It writes both without percent escapes."""
    place = Path(os.path.normpath(video.absolute())).as_posix()
    media = {
        "MEDIA_URL": f"file:{place}" if place.startswith("//") else f"file:///{place.lstrip('/')}",
        "MIME_TYPE": _MIME_TYPES.get(video.suffix.lower(), _ANY_VIDEO),
    }
    with suppress(ValueError):  # They are on different drives.
        relative = Path(os.path.relpath(video, folder)).as_posix()
        media["RELATIVE_MEDIA_URL"] = relative if relative.startswith("../") else f"./{relative}"
    return {key: printable(text) for key, text in media.items()}


def _document(tiers: Mapping[str, Sequence[Label]], zero: float, media: dict[str, str]) -> bytes:
    document = Element(
        "ANNOTATION_DOCUMENT",
        {
            "AUTHOR": "Kinepatch",
            "DATE": "1970-01-01T00:00:00Z",  # It is required, and a true one would make each run's file differ.
            "FORMAT": "3.0",
            "VERSION": "3.0",
            "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
            "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
        },
    )
    header = SubElement(document, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    if media:
        SubElement(header, "MEDIA_DESCRIPTOR", media)
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(sum(map(len, tiers.values())))
    slots, numbers = SubElement(document, "TIME_ORDER"), count(1)
    for name, labels in tiers.items():
        tier = SubElement(document, "TIER", LINGUISTIC_TYPE_REF="default-lt", TIER_ID=name)
        for label, number in zip(labels, numbers, strict=False):
            begin, end = (max(0, round(1000 * (time - zero))) for time in (label.start, label.end))
            if end > begin:
                first, second = f"ts{2 * number - 1}", f"ts{2 * number}"
                SubElement(slots, "TIME_SLOT", TIME_SLOT_ID=first, TIME_VALUE=str(begin))
                SubElement(slots, "TIME_SLOT", TIME_SLOT_ID=second, TIME_VALUE=str(end))
                references = {"ANNOTATION_ID": f"a{number}", "TIME_SLOT_REF1": first, "TIME_SLOT_REF2": second}
                aligned = SubElement(SubElement(tier, "ANNOTATION"), "ALIGNABLE_ANNOTATION", references)
                SubElement(aligned, "ANNOTATION_VALUE").text = printable(label.name)
    slots[:] = sorted(slots, key=lambda slot: int(slot.attrib["TIME_VALUE"]))
    SubElement(
        document, "LINGUISTIC_TYPE", GRAPHIC_REFERENCES="false", LINGUISTIC_TYPE_ID="default-lt", TIME_ALIGNABLE="true"
    )
    indent(document)
    return bytes(tostring(document, "UTF-8", xml_declaration=True)) + b"\n"

"""The gallery's file: a NumPy archive of plain numbers, and a description in JSON."""

import zlib
from pathlib import Path
from typing import Annotated, BinaryIO, NamedTuple
from zipfile import BadZipFile, ZipFile

import msgspec
import numpy as np

from ...runtime.errors import KinepatchError
from ..learning.data_set import Form

VERSION = 1
MOST_BYTES = 256 * 2**20
"""Unpacked. It allows 4,096 numbers a cycle for some 4,000 people."""


class _Versioned(msgspec.Struct):
    kinepatch_gallery: int


class About(_Versioned):
    people: tuple[str, ...]
    form: Form
    edges: str
    """How the graphs were made, as far as their values show."""
    power: Annotated[float, msgspec.Meta(gt=0, le=1)]
    shrinkage: float
    threshold: float
    named: float
    """The share of enrolled walks that are named correctly with their recording left out."""
    refused: float
    """The share that are answered "unknown" with their person left out."""


class Gallery(NamedTuple):
    about: About
    means: np.ndarray
    """(people, features)."""
    whitening: np.ndarray
    """(features, features): samples times this vary alike in every direction within a person."""


def write_gallery(file: BinaryIO, gallery: Gallery) -> None:
    about = np.frombuffer(msgspec.json.encode(gallery.about), np.uint8)
    if about.nbytes + gallery.means.nbytes + gallery.whitening.nbytes > MOST_BYTES - 4096:
        raise KinepatchError(f"the gallery would exceed {MOST_BYTES >> 20} MB. Enrol fewer people or fewer joints.")
    np.savez_compressed(file, about=about, means=gallery.means, whitening=gallery.whitening)


def read_gallery(path: Path) -> Gallery:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            if sum(member.file_size for member in ZipFile(file).infolist()) > MOST_BYTES:
                raise KinepatchError(f"the gallery {path} unpacks to more than {MOST_BYTES >> 20} MB.")
            text = np.asarray(archive["about"]).tobytes()
            if (version := msgspec.json.decode(text, type=_Versioned).kinepatch_gallery) != VERSION:
                raise KinepatchError(
                    f"the gallery {path} has format {version}, and this Kinepatch reads format {VERSION}. "
                    "Update Kinepatch, or enrol again."
                )
            gallery = Gallery(msgspec.json.decode(text, type=About), archive["means"], archive["whitening"])
    except OSError as error:
        raise KinepatchError(f"the gallery {path} cannot be read: {error.strerror}.") from error
    except (BadZipFile, zlib.error, msgspec.DecodeError, EOFError, KeyError, MemoryError, ValueError) as error:
        raise KinepatchError(f"{path} is not a gallery, or is damaged. The node enrol makes one.") from error
    people, features = len(gallery.about.people), np.prod(gallery.about.form.shape)
    for array, shape in ((gallery.means, (people, features)), (gallery.whitening, (features, features))):
        if np.shape(array) != shape or not array.size or array.dtype.kind != "f" or not np.isfinite(array).all():
            raise KinepatchError(f"the gallery {path} is damaged: its numbers do not fit its description.")
    return gallery

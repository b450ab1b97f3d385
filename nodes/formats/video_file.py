"""Videos, in which a pose model finds the bodies."""

from functools import partial
from pathlib import Path

from ..video.points import POINT_LINKS, POINT_NAMES
from .raw import RawTake
from .registry import Reader

_STILL_BRANDS = rb"hei[cx]|mif1|avif"


@Reader(
    "Video",
    own_suffixes=(".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mts", ".m2ts", ".mpg", ".mpeg", ".wmv", ".3gp"),
    signature=(
        rb"....(?:ftyp(?!%b)|moov|mdat|wide)|RIFF....AVI |\x1aE\xdf\xa3|\0\0\x01\xba|0&\xb2u"
        rb"|(?=.{,16}\0)(?:(?:....)?G.{187}){4}" % _STILL_BRANDS
    ),
    accompanies=True,
)
def read(path: Path) -> RawTake:
    from ..video.footage import Footage
    from .video_take import OpenVideo

    footage = Footage(path)
    player = partial(OpenVideo, footage)
    return RawTake("video", POINT_NAMES, footage.rate, iter(()), footage.frames, links=POINT_LINKS, player=player)

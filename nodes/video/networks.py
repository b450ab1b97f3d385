"""BlazePose's two networks, run by LiteRT: one finds people, and one finds the points of a person in a square.

Source: Bazarevsky et al. (2020), BlazePose: On-device Real-time Body Pose tracking, arXiv:2006.10204.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from .cropping import Square, UprightFrame
from .model import Model, read_model, wrong_model
from .points import EARS, POINT_NAMES, both

_DETECTOR_SIDE, _LANDMARK_SIDE, _HEAT_SIDE = 224, 256, 64
_ANCHORS = np.concatenate(
    [
        np.repeat((np.arange(cells) + 0.5 + 1j * (np.arange(cells)[:, None] + 0.5)).ravel() / cells, each)
        for cells, each in ((28, 2), (14, 2), (7, 6))
    ]
)
_OUTPUTS = 39
"""The 33 points, the two that give the next square, and four that are not used."""
_DETECTOR_SIZES = (_DETECTOR_SIDE**2 * 3, 12 * len(_ANCHORS), len(_ANCHORS))
_LANDMARK_SIZES = (_LANDMARK_SIDE**2 * 3, 5 * _OUTPUTS, 1, _HEAT_SIDE**2 * _OUTPUTS, 3 * _OUTPUTS)
"""How many numbers go in, and how many are in each output that is used."""
_SQUARE_RADII = 2.5
_HEAD_REACH = 0.07
_DETECTED_LOGIT = -1.5
_HEAT_REACH, _HEAT_PEAK = np.arange(-3, 4), 0.5
_CLOTHES = np.reshape(both("shoulder", "hip", "hip", "knee", "knee", "ankle"), (3, 2, 2))
_ALONG_CLOTHES, _CLOTHES_SIGHT = np.linspace(0.2, 0.7, 12), 0.3
_POINTS = len(POINT_NAMES)


@dataclass(eq=False)
class Pose:
    """What the landmark network makes of a square."""

    presence: float
    """How likely it is that a body is there."""
    points: np.ndarray
    """In pixels, as x + iy."""
    sight: np.ndarray
    """How likely it is that each point is in the picture and not hidden."""
    depths: np.ndarray
    """Metres behind the hips."""
    square: Square
    """Where to look next."""
    scale: float
    """Metres in a pixel, at the body's distance."""
    look: np.ndarray
    """The mean colours (3, 3) of the trunk, thighs and shins, or NaN where they are not seen."""


class Networks:
    """Both networks, for one thread. Each runs on one core, so that results are the same on any number of them."""

    def __init__(self) -> None:
        model = _trimmed(read_model())
        self._detector = _Network(model.detector)
        self._landmarks = _Network(model.landmarks)

    def detect(self, picture: UprightFrame, view: Square, known: list[Pose]) -> list[Square]:
        """A square about each further person in the view, the surest first.

        The detector goes by faces and favours the clearest, so those of the known people are covered.
        """
        pixels = picture.crop(view, self._detector.pixels)
        for pose in known:
            head = ((pose.points[EARS].mean() - view.centre) / view.across + 0.5 + 0.5j) * _DETECTOR_SIDE
            reach = _HEAD_REACH * _DETECTOR_SIDE * abs(pose.square.across / view.across)
            left, right, top, bottom = (
                max(0, round(at + by)) for at in (head.real, head.imag) for by in (-reach, reach)
            )
            pixels[top:bottom, left:right] = 0.5
        pixels *= 2
        pixels -= 1
        boxes, logits = self._detector.run()
        found = np.flatnonzero(logits > _DETECTED_LOGIT)
        found = found[np.argsort(-logits[found], kind="stable")]
        pairs = boxes.reshape(-1, 12)[found].view(np.complex64) / _DETECTOR_SIDE
        faces, hips, tops = (pairs[:, [0, 2, 3]] + _ANCHORS[found, None]).T
        weights, squares = _sigmoid(logits[found]), []
        while weights.any():
            best = np.flatnonzero(weights)[0]
            same = weights * (np.abs(faces - faces[best]) <= abs(pairs[best, 1].real) / 2)
            squares.append(_square(*view.place(np.average([hips, tops], axis=1, weights=same))))
            weights = weights - same
        return squares

    def pose(self, picture: UprightFrame, square: Square) -> Pose:
        picture.crop(square, self._landmarks.pixels)
        marks, presence, heat, metric = self._landmarks.run()
        marks = marks.reshape(_OUTPUTS, 5).astype(float)
        shares = (marks[:, 0] + 1j * marks[:, 1]) / _LANDMARK_SIDE
        points = square.place(_refined(shares, heat.reshape(_HEAT_SIDE, _HEAT_SIDE, _OUTPUTS)))
        inside = (points.real >= 0) & (points.real <= picture.width) & (points.imag >= 0)
        inside &= points.imag <= picture.height
        sight = _sigmoid(marks[:, 3:].min(axis=1)) * inside
        x, y, z = metric.reshape(_OUTPUTS, 3)[:_POINTS].T
        body, sight = points[:_POINTS], sight[:_POINTS]
        # A turn or a crouch shortens both of the network's answers alike, so it leaves their ratio as it is.
        scale = _spread(x + 1j * y, sight) / _spread(body, sight)
        look = _look(self._landmarks.pixels, shares, sight)
        return Pose(float(presence[0]), body, sight, z, _square(*points[_POINTS:][:2]), scale, look)


def _look(pixels: np.ndarray, shares: np.ndarray, sight: np.ndarray) -> np.ndarray:
    starts, stops = shares[_CLOTHES].transpose(1, 0, 2)[..., None]
    spots = (starts + (stops - starts) * _ALONG_CLOTHES).reshape(len(_CLOTHES), -1) * _LANDMARK_SIDE
    colours = pixels.reshape(-1, 3).take(
        spots.imag.astype(int) * _LANDMARK_SIDE + spots.real.astype(int), 0, mode="clip"
    )
    return np.where(sight[_CLOTHES[:, 0]].min(axis=1)[:, None] > _CLOTHES_SIGHT, colours.mean(axis=1), np.nan)


def _spread(points: np.ndarray, sight: np.ndarray) -> float:
    weights = (sight + 1e-3) / (sight + 1e-3).sum()
    return float(np.sqrt(np.abs(points - points @ weights) ** 2 @ weights)) + 1e-9


def _square(hips: complex, top: complex) -> Square:
    return Square(complex(hips), complex(_SQUARE_RADII * 1j * (top - hips)))


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def _refined(shares: np.ndarray, heat: np.ndarray) -> np.ndarray:
    """Each point moves to the centre of its heat map's cells around it, if they are sure of it."""
    columns = np.floor(shares.real * _HEAT_SIDE).astype(int)[:, None, None] + _HEAT_REACH
    rows = np.floor(shares.imag * _HEAT_SIDE).astype(int)[:, None, None] + _HEAT_REACH[:, None]
    weights = _sigmoid(heat[rows % _HEAT_SIDE, columns % _HEAT_SIDE, np.arange(_OUTPUTS)[:, None, None]])
    weights *= (rows // _HEAT_SIDE == 0) & (columns // _HEAT_SIDE == 0)
    centres = (weights * (columns + 1j * rows)).sum(axis=(1, 2)) / np.maximum(weights.sum(axis=(1, 2)), 1e-9)
    return np.where(weights.max(axis=(1, 2)) >= _HEAT_PEAK, centres / _HEAT_SIDE, shares)


class _Network:
    def __init__(self, content: bytes) -> None:
        from ai_edge_litert.interpreter import Interpreter

        try:
            with _without_greeting():
                self._interpreter = Interpreter(model_content=content, num_threads=1)
                self._interpreter.allocate_tensors()
        except (ValueError, RuntimeError) as error:
            raise wrong_model() from error
        entry = self._interpreter.get_input_details()[0]
        self._input, self.pixels = entry["index"], np.zeros(entry["shape"][1:], np.float32)
        self._outputs = [each["index"] for each in self._interpreter.get_output_details()]

    def run(self) -> list[np.ndarray]:
        self._interpreter.set_tensor(self._input, self.pixels[None])
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index).ravel() for index in self._outputs]


@contextmanager
def _without_greeting() -> Iterator[None]:
    """LiteRT prints a line of no use to the standard error, and has no setting against it."""
    if sys.stderr is None:
        yield
        return
    with Path(os.devnull).open("wb") as nowhere:
        usual = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(usual, 2)
            os.close(usual)


@lru_cache(maxsize=1)
def _trimmed(model: Model) -> Model:
    try:
        return Model(_only(model.detector, _DETECTOR_SIZES), _only(model.landmarks, _LANDMARK_SIZES))
    except Exception as error:  # A damaged file fails in any way at all.
        raise wrong_model() from error


def _only(content: bytes, sizes: tuple[int, ...]) -> bytes:
    """A network with just the outputs of these sizes. The silhouette, which is not used, takes 40% of the time."""
    import flatbuffers
    from ai_edge_litert import schema_py_generated as schema

    if not schema.Model.ModelBufferHasIdentifier(content, 0):
        raise ValueError("not a LiteRT model")
    network: Any = schema.ModelT.InitFromPackedBuf(content, 0)
    graph = network.subgraphs[0]
    by_size = {int(np.prod(graph.tensors[index].shape)): index for index in (*graph.inputs, *graph.outputs)}
    _, *graph.outputs = (by_size[size] for size in sizes)
    needed, kept = set(graph.outputs), []
    for operator in reversed(graph.operators):
        if needed.intersection(operator.outputs):
            needed.update(operator.inputs)
            kept.append(operator)
    graph.operators, network.signatureDefs = kept[::-1], None
    builder = flatbuffers.Builder(len(content))
    builder.Finish(network.Pack(builder), b"TFL3")
    return bytes(builder.Output())

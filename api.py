"""Patches from Python: load or build one, run it on files or arrays, or push frames through it."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from .nodes.body.skeleton import BODY20
from .nodes.ports import Motion
from .runtime.blocks import Block, Header, Layout, Recording
from .runtime.edits import rebase, set_parameter
from .runtime.engine.align import Key, stream_key
from .runtime.engine.clocks import read_ahead
from .runtime.engine.executor import Executor
from .runtime.engine.playback import BLOCK_FRAMES, arrivals, companions, list_recordings
from .runtime.errors import KinepatchError, suggestion
from .runtime.patch import (
    FORMAT_VERSION,
    Patch,
    PatchNode,
    Port,
    Wire,
    find_patch,
    load_patch,
    parse_patch,
    patch_text,
    save_patch,
)
from .runtime.plan import Plan
from .runtime.runs.batch import Batch
from .runtime.wording import named

if TYPE_CHECKING:
    import pandas as pd

Location = str | PathLike[str]


class Result:
    """What one port carried. The fields of its block are attributes, such as `origin` or `positions`."""

    def __init__(self, block: Block) -> None:
        self.block = block
        self.times: np.ndarray = block.times
        self.names: tuple[str, ...] = block.names
        self.unit: str = block.header.unit

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__dict__.get("block"), name)

    def __len__(self) -> int:
        return len(self.block)

    def __repr__(self) -> str:
        return f"<{type(self.block).__name__}: {len(self)} items of {len(self.names)} names, to {self.times[-1]:g} s>"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.to_numpy(), dtype, copy=copy)

    def to_numpy(self) -> np.ndarray:
        """The main array, with a row for each item: its values, positions, weights or labels."""
        arrays = self.block.arrays()
        if (main := next((arrays[key] for key in ("values", "weights", "labels") if key in arrays), None)) is None:
            raise KinepatchError(f"{type(self.block).__name__} has no main array. Use to_pandas, or its fields.")
        return main

    def to_pandas(self) -> "pd.DataFrame":
        """A table with the time as its index, and joints by name. It needs pandas."""
        import pandas as pd

        from .nodes.views.columns import Columns

        columns = Columns(self.block)
        table = pd.DataFrame(dict(enumerate(columns.arrays()))).set_axis(columns.titles, axis=1)
        return table.iloc[:, 1:].set_axis(pd.Index(self.times, name="time")) if columns.timed else table


class PortResults(Mapping[str, Result]):
    """Results by port, such as `results["filter.origins"]`. With several recordings or performers, use `of`."""

    def __init__(self, streams: dict[str, dict[Key, list[Block]]], recordings: Sequence[Recording] = ()) -> None:
        self._streams = {port: held for port, held in streams.items() if held}
        self._silent = streams.keys() - self._streams.keys()
        self.notes: dict[str, list[str]] = {recording.name: recording.notes for recording in recordings}
        """What each recording's user should know, by the recording's name."""
        self.guesses: dict[str, list[str]] = {recording.name: recording.guesses for recording in recordings}
        """What was unsure or a mere default in reading each one."""

    def __iter__(self) -> Iterator[str]:
        return iter(self._streams)

    def __len__(self) -> int:
        return len(self._streams)

    def __contains__(self, port: object) -> bool:
        return port in self._streams

    def __repr__(self) -> str:
        return f"<Results of {', '.join(self) or 'nothing'}>"

    def __getitem__(self, port: str) -> Result:
        return self.of(port)

    def of(self, port: str, recording: str | None = None, performer: str | None = None) -> Result:
        """One recording's and performer's result.

        Parameters
        ----------
        port
            An output, such as "filter.origins".
        recording, performer
            Their names. Each may be left out where there is only one.

        Raises
        ------
        KeyError
            If the port was not kept, or carried nothing.
        KinepatchError
            If no stream or several fit. The message lists them.
        """
        if port not in self._streams:
            why = "Nothing came out of it." if port in self._silent else f"Name it in `keep`.{suggestion(port, self)}"
            raise KeyError(f"There is no result for '{port}'. {why}")
        held = self._streams[port]
        fitting = [key for key in held if recording in (None, key[0]) and performer in (None, key[1])]
        if len(fitting) != 1:
            raise KinepatchError(f"choose one of these with of('{port}', recording, performer): {list(held)[:8]}")
        blocks = held[fitting[0]]
        blocks[:] = [blocks[0].join(blocks)]
        return Result(blocks[0])


class Patcher:
    """A patch to change and run. The methods that change it return it, so that they chain."""

    def __init__(self, patch: Patch | None = None, file: Path | None = None) -> None:
        self.patch, self._file = patch or Patch(FORMAT_VERSION), file

    def __repr__(self) -> str:
        return patch_text(self.patch)

    def add(self, name: str, kind: str, /, **parameters: Any) -> Self:
        """Add a node.

        Parameters
        ----------
        name
            Its id in this patch, by which wires and results name it.
        kind
            Its type, as `kinepatch nodes` lists them.
        **parameters
            Those that differ from their defaults.
        """
        if name in self.patch.nodes:
            raise KinepatchError(f"there is a node '{name}' already.")
        self._change(nodes=self.patch.nodes | {name: PatchNode(kind)})
        return self.set(name, **parameters)

    def wire(self, source: str, target: str) -> Self:
        """Connect two ports. Any wire that the input had is removed.

        Parameters
        ----------
        source
            An output, such as "speed.values".
        target
            An input, such as "weighting.values". Whether they fit is checked when the patch runs.
        """
        others = (wire for wire in self.patch.wires if str(wire.target) != target)
        return self._change(wires=(*others, Wire(f"{source} -> {target}")))

    def set(self, node: str, /, **parameters: Any) -> Self:
        """Change parameters of a node.

        Parameters
        ----------
        node
            Its id. One inside a subpatch is called "outer/inner".
        **parameters
            The new values, which are checked when the patch runs. A `Path` is relative to the working folder.
        """
        for name, value in parameters.items():
            plain = str(Path(value).absolute()) if isinstance(value, PathLike) else np.asarray(value).tolist()
            self.patch = set_parameter(self.patch, node, name, plain)
        return self

    def _change(self, **entries: Any) -> Self:
        self.patch = parse_patch(patch_text(replace(self.patch, **entries)))
        return self

    def plan(self) -> Plan:
        """The checked patch. It raises KinepatchError if the patch has mistakes."""
        return Plan(self.patch, self._file).require_sound()

    def save(self, path: Location) -> None:
        """Write the patch as a file that the editor opens, with its paths relative to that file."""
        save_patch(rebase(self.patch, self._file.parent if self._file else Path(), Path(path).parent), Path(path))

    def run(
        self,
        movement: Location | ArrayLike | None = None,
        *,
        rate: float | None = None,
        names: Sequence[str] | None = None,
        keep: Iterable[str] = (),
    ) -> PortResults:
        """Run without writing or sending anything.

        Parameters
        ----------
        movement
            A file, a folder, or an array (frames, points, 3). Without it, the patch plays its own source.
        rate
            An array's frames a second.
        names
            An array's points, unless they are in a known order.
        keep
            Ports to keep besides those that are viewed, written or wired to nothing.

        Returns
        -------
        PortResults
            What those ports carried. Anything that was guessed about a recording is also raised as a warning.

        Raises
        ------
        KinepatchError
            If the patch has a mistake, or a recording cannot be read.
        """
        plan = self.plan()
        executor, streams = _watched(plan, keep)
        if movement is None or isinstance(movement, str | PathLike):
            if plan.is_live:
                raise KinepatchError("this patch has a live source. Give it an array, or push frames through stream().")
            recordings = list_recordings(plan, [Path(movement)] if movement else [])
            for recording in recordings:
                executor.feed(read_ahead(arrivals(plan, [recording, *companions(plan)], BLOCK_FRAMES)))
        else:
            recordings = [Recording("array")]
            executor.feed((_inlet(plan), block) for block in _opened(plan, recordings[0], movement, rate, names))
        executor.finish()
        _warn_of_guesses(recordings)
        return PortResults(streams, recordings)

    def write(self, *inputs: Location, folder: Location = "results") -> list[Path]:
        """Run as `kinepatch run` does.

        Parameters
        ----------
        *inputs
            Recordings, or folders of them. Without any, the patch plays its own source.
        folder
            The results folder. What would be replaced goes to `earlier/` in it.

        Returns
        -------
        list of Path
            The result files.

        Raises
        ------
        KinepatchError
            If any recording failed, once the others have been written.
        """
        if (plan := self.plan()).is_live:
            raise KinepatchError("this patch has a live source. Push frames through stream().")
        outcomes = Batch(plan, Path(folder)).run(list(map(Path, inputs)))
        _warn_of_guesses([outcome.recording for outcome in outcomes])
        if errors := [outcome.error for outcome in outcomes if outcome.error]:
            raise KinepatchError("\n".join(errors))
        return [path for outcome in outcomes for path in outcome.written]

    def stream(self, rate: float, names: Sequence[str] | None = None, keep: Iterable[str] = ()) -> "Stream":
        """Prepare to take frames one by one, in place of the patch's source.

        Parameters
        ----------
        rate
            Frames a second.
        names
            The points of a pose, by default the joints of body20.
        keep
            As for `run`.
        """
        layout = BODY20 if names is None else Layout(tuple(names))
        return Stream(self.plan(), Header(Recording("stream"), layout, _sound_rate(rate), "m"), keep)


class Stream:
    """Frames go in one at a time, in metres with Y up. A node that looks ahead answers that much later."""

    def __init__(self, plan: Plan, header: Header, keep: Iterable[str]) -> None:
        self._executor, self._streams = _watched(plan, keep)
        self._inlet, self._header, self._time = _inlet(plan), header, -np.inf

    def push(self, pose: ArrayLike, time: float | None = None) -> PortResults:
        """Take one frame.

        Parameters
        ----------
        pose
            (points, 3), with NaN for a point that is not seen.
        time
            In seconds, by default one frame after the last.

        Returns
        -------
        PortResults
            What has become known by this frame. A port with nothing new is absent.
        """
        positions, count = np.array(pose, np.float64), len(self._header.layout.names)
        if positions.shape not in ((count, 3), (3 * count,)):
            raise KinepatchError(f"a pose must have the shape ({count}, 3), not {positions.shape}.")
        time = (self._time + 1 / self._header.rate if self._time > -np.inf else 0.0) if time is None else time
        if not self._time < time < np.inf:
            raise KinepatchError(f"times must rise, but {time} follows {self._time}.")
        self._time = time
        self._executor.push(
            self._inlet, Motion(self._header, np.array([time], np.float64), positions.reshape(1, -1, 3))
        )
        return self._taken()

    def finish(self) -> PortResults:
        """End the stream, and get what was still to come."""
        self._executor.finish()
        return self._taken()

    def _taken(self) -> PortResults:
        results = PortResults({port: dict(held) for port, held in self._streams.items()})
        for held in self._streams.values():
            held.clear()
        return results


def load(patch: Location) -> Patcher:
    """Open a patch. No code is run by that.

    Parameters
    ----------
    patch
        A patch file, or a shipped patch's name, such as "origin".

    Raises
    ------
    KinepatchError
        If there is no such patch, or the file is not one.
    """
    file = find_patch(str(patch)).absolute()
    return Patcher(load_patch(file), file)


def _warn_of_guesses(recordings: Sequence[Recording]) -> None:
    """One warning for each guess, however many recordings share it."""
    sharing: dict[str, list[str]] = {}
    for recording in recordings:
        for guess in recording.guesses:
            sharing.setdefault(guess, []).append(recording.name)
    for guess, names in sharing.items():
        warnings.warn(f"{named(names, 1)}: {guess}", stacklevel=3)


def _inlet(plan: Plan) -> Port:
    if not plan.sources:
        raise KinepatchError("the patch has no source node.")
    return Port(plan.sources[0], plan.steps[plan.sources[0]].type.outputs[0].name)


def _sound_rate(rate: float | None) -> float:
    if rate is None or not 1 <= rate <= 10_000:
        raise KinepatchError("give the frames a second as `rate`, from 1 to 10,000.")
    return float(rate)


def _opened(
    plan: Plan, recording: Recording, array: Any, rate: float | None, names: Sequence[str] | None
) -> Iterator[Motion]:
    """An array as the source would play it from a file."""
    from .nodes.formats.limits import distinct_names
    from .nodes.formats.numpy_file import from_arrays
    from .nodes.formats.opening import Choices, OpenTake

    points = np.array(array, np.float64)
    if points.ndim != 3 or points.shape[2] not in (2, 3) or not points.size:
        raise KinepatchError(f"the array must have the shape (frames, points, 3), not {points.shape}.")
    arrays = {"points": points, "rate": np.array(_sound_rate(rate))}
    raw = from_arrays(arrays if names is None else arrays | {"names": np.array(names)})
    raw.names, raw.usual_order = distinct_names(raw.names, raw.notes), "body20"
    given = {} if plan.is_live else plan.steps[_inlet(plan).node].parameters
    choices = Choices(
        **{each.name: given[each.name] for each in fields(Choices) if each.name in given.keys() - {"rate"}}
    )
    return OpenTake(recording, raw, choices).blocks(BLOCK_FRAMES)


def _watched(plan: Plan, keep: Iterable[str]) -> tuple[Executor, dict[str, dict[Key, list[Block]]]]:
    """An executor, and the blocks that it has given so far on the ports worth keeping."""
    outputs = {Port(name, port.name) for name, step in plan.steps.items() for port in step.type.outputs}
    fed = [(feed, step) for step in plan.steps.values() for feed in step.feeds.values()]
    ends = outputs - {feed for feed, _ in fed} | {feed for feed, step in fed if not step.type.outputs}
    # A subpatch's ports go by the names that the patch has for them.
    outer = {plan.output(wire.source): wire.source for wire in plan.patch.wires}
    ports = [*(str(outer.get(port, port)) for port in sorted(ends)), *(view.port for view in plan.patch.views), *keep]
    executor, streams = Executor(plan), {port: dict[Key, list[Block]]() for port in ports}
    for port, held in streams.items():
        if plan.output(Port.parse(port)) not in outputs:
            raise KinepatchError(f"the patch has no output '{port}'.{suggestion(port, map(str, outputs))}")
        executor.watch(Port.parse(port), partial(_hold, held))
    return executor, streams


def _hold(held: dict[Key, list[Block]], block: Block) -> None:
    held.setdefault(stream_key(block), []).append(block)

"""The subcommands `info` and `convert`."""

import json
from pathlib import Path

import click

from ...runtime.commands import offering_downloads, progress_bar, settings_option


@click.command()
@click.argument("file", type=Path)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
@settings_option
def info(file: Path, as_json: bool, settings: dict[str, str]) -> None:
    """Say what a recording holds, what is assumed about it, and which points have gaps or jumps.

    For --set, the node is `source`.
    """
    from .description import describe, description_text

    found = offering_downloads(lambda: describe(file, settings))
    click.echo(json.dumps(found, indent=2) if as_json else description_text(file, found))


@click.command()
@click.argument("file", type=Path)
@click.argument("out", type=Path)
@click.option("--skeleton", type=click.Choice(["body20"]), help="Reduce the points to these joints.")
@click.option("--force", is_flag=True, help="Replace OUT if it exists.")
@settings_option
def convert(file: Path, out: Path, skeleton: str | None, force: bool, settings: dict[str, str]) -> None:
    """Write a recording with Y up, as OUT's suffix says: .csv (the plain motion table), .c3d or .trc.

    For --set, the nodes are `source` and, with --skeleton, `reducer`.
    """
    from ...runtime.blocks import Recording
    from ...runtime.engine.executor import Executor
    from ...runtime.engine.playback import play, source_of
    from ...runtime.errors import KinepatchError
    from ...runtime.files import file_identity
    from ...runtime.patch import FORMAT_VERSION, Patch, PatchNode, Wire
    from ...runtime.plan import Plan
    from ...runtime.results import Results

    if out.suffix.lower() not in (".csv", ".c3d", ".trc"):
        raise KinepatchError(f"{out}: the file to write must end in .csv, .c3d or .trc.")
    nodes = {"source": PatchNode("source", {"keep_rest_pose": True})}
    nodes |= {"reducer": PatchNode("joint_reducer")} if skeleton else {}
    nodes |= {"output": PatchNode("motion_file", {"suffix": out.suffix})}
    names = list(nodes)
    wires = tuple(Wire(f"{names[place]}.motion -> {name}.motion") for place, name in enumerate(names[1:]))
    plan = Plan(Patch(FORMAT_VERSION, nodes=nodes, wires=wires), None, settings).require_sound()
    recording = Recording(out.stem, file)
    offering_downloads(lambda: source_of(plan, "source").require([recording]))
    with Results(out.parent, [file_identity(file)]) as results, progress_bar("convert") as progress:
        play(plan, Executor(plan, results=results), [recording], progress=progress)
        written = {out.parent / name: staged for name, staged in results.staged().items()}
        if not force and (taken := next((path for path in written if path.exists()), None)):
            raise KinepatchError(f"{taken} exists already. Choose another name, or add --force to replace it.")
        for path, staged in written.items():
            staged.replace(path)
    for line in (*recording.guesses, *recording.notes, *(f"wrote {path}" for path in written)):
        click.echo(line)

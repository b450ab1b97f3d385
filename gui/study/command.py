"""The command `kinepatch study`."""

from pathlib import Path
from typing import Any

import click

from ...runtime.commands import nodes_option, progress_bar, settings_option


@click.group()
def study() -> None:
    """Build, serve and report a study in which viewers judge the origin."""


@study.command()
@click.argument("recordings", nargs=-1, type=Path)
@click.option("-o", "--output", metavar="FOLDER", type=Path, required=True, help="A new folder for the study.")
@click.option("--condition", "conditions", metavar="NAME=PATCH", multiple=True, help="Also show this patch's origin.")
@click.option("--seconds", type=click.IntRange(2, 60), default=5, show_default=True, help="The length of a stimulus.")
@click.option("--stimuli", type=click.IntRange(1, 5000), default=100, show_default=True, help="The most to make.")
@click.option("--triplets", type=click.IntRange(1), default=10, show_default=True, help="Stimuli a participant sees.")
@click.option(
    "--style", type=click.Choice(["skeleton", "coloured", "points"]), default="skeleton", help="The body's look."
)
@click.option("--seed", type=click.IntRange(0, 2**32), default=0, show_default=True, help="For the random choices.")
@settings_option
@nodes_option
def build(recordings: tuple[Path, ...], output: Path, **options: Any) -> None:
    """Make a study's videos from recordings, or from the synthetic dancer.

    Each stimulus shows one movement with the red joint chosen by the largest Shapley value, by the largest speed and
    at random. --set changes the patch `origin`, which gives the first two.
    """
    from .build import Recipe, build_study

    with progress_bar("videos") as progress:
        lines = build_study(recordings, output, Recipe(**options), progress)
    click.echo("\n".join(lines))


@study.command()
@click.argument("source", metavar="FOLDER_OR_CSV", type=Path)
@click.option("-o", "--output", metavar="DIR", type=Path, default="results", show_default=True, help="Results folder.")
def report(source: Path, output: Path) -> None:
    """Print a study's tables and tests, and write them as a page. A study's answers are also exported as CSV."""
    from .report import report_study

    click.echo("\n".join(report_study(source, output)))


@study.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535), help="0 takes a free port.")
def serve(folder: Path, host: str, port: int) -> None:
    """Run the study's site, until Ctrl+C."""
    from . import site

    site.serve(folder, host, port)

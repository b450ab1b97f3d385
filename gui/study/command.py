"""The command `kinepatch study`."""

from pathlib import Path

import click


@click.group()
def study() -> None:
    """Build, serve and report a study in which viewers judge the origin."""


@study.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535), help="0 takes a free port.")
def serve(folder: Path, host: str, port: int) -> None:
    """Run the study's site, until Ctrl+C."""
    from . import site

    site.serve(folder, host, port)

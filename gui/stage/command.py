"""The subcommand `perform`."""

from pathlib import Path

import click

from ...runtime.commands import live_messages, nodes_option, offering_downloads, settings_option


@click.command()
@click.argument("patch")
@click.argument("recording", metavar="[INPUT]", type=Path, required=False)
@click.option(
    "--display", metavar="N", type=click.IntRange(1), default=1, help="The display to fill. 1 is the main one."
)
@click.option("--window", is_flag=True, help="Open in a window.")
@settings_option
@nodes_option
@click.option(
    "-o", "--output", metavar="DIR", type=Path, default="results", show_default=True, help="Recorder's folder."
)
@click.option("--seconds", metavar="S", type=click.FloatRange(0, min_open=True), help="End by itself after this long.")
def perform(
    patch: str,
    recording: Path | None,
    display: int,
    window: bool,
    settings: dict[str, str],
    output: Path,
    seconds: float | None,
) -> None:
    """Project a patch's dancers as light, full screen.

    PATCH is a file or the name of a shipped patch, such as stage. INPUT is a recording to play, or a video that
    stands in for a camera. Esc quits, and F switches between full screen and a window.
    """
    from ...runtime.engine.playback import list_recordings
    from ...runtime.plan import Plan
    from ...runtime.runs.batch import Batch
    from ...runtime.runs.outcome import Outcome
    from ...runtime.runs.summary import details
    from ..system import require_qt

    batch, inputs = Batch(Plan.open(patch, settings), output), [recording] if recording else []
    require_qt()
    from .performance import Performance

    def give() -> Outcome:
        list_recordings(batch.plan, inputs)  # What is missing is named before the window hides the terminal.
        with live_messages():
            return Performance(batch, seconds).give(inputs, display, not window)

    for line in details([offering_downloads(give)]):
        click.echo(line)

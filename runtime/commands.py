"""The subcommands `run`, `check` and `nodes`."""

import json
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from .errors import KinepatchError, MissingDownloadError
from .notices import listening
from .registry import load_nodes

if TYPE_CHECKING:
    from .plan import Plan

T = TypeVar("T")


def parse_settings(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    for text in texts:
        if "." not in text.partition("=")[0] or "=" not in text:
            raise click.BadParameter(f"'{text}' should read NODE.PARAM=VALUE, such as filter.window=1.0.")
    return {key.strip(): value for key, _, value in (text.partition("=") for text in texts)}


def _parse_choices(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, list[str]]:
    choices = parse_settings(context, option, texts)
    if len(choices) < len(texts):
        raise click.BadParameter("a parameter is named twice. List its values together, as in filter.window=0.5,1.")
    return {key: [value.strip() for value in text.split(",")] for key, text in choices.items()}


def _load_nodes(_context: click.Context, _option: click.Parameter, files: tuple[Path, ...]) -> None:
    for file in files:
        load_nodes(file)


nodes_option = click.option(
    "--nodes",
    metavar="FILE",
    type=Path,
    multiple=True,
    callback=_load_nodes,
    expose_value=False,
    help="Load your own nodes from this Python file.",
)
settings_option = click.option(
    "--set", "settings", metavar="NODE.PARAM=VALUE", multiple=True, callback=parse_settings, help="Change a parameter."
)
unattended_option = click.option(
    "--unattended", is_flag=True, help="Wait for what is missing, start again after a crash or a hang, and keep a log."
)


@click.command()
@click.argument("patch")
@click.argument("inputs", metavar="[INPUT]...", nargs=-1, type=Path)
@click.option("-o", "--output", metavar="DIR", type=Path, default="results", show_default=True, help="Results folder.")
@settings_option
@click.option("--block", metavar="FRAMES", type=click.IntRange(1), help="Frames a block. Results do not depend on it.")
@click.option("--realtime", is_flag=True, help="Play at the recording's own pace.")
@click.option("--jobs", metavar="N", type=click.IntRange(1, 256), help="Recordings at once. By default, one a core.")
@click.option("--scheduler", metavar="ADDRESS", default="", help="Run on this Dask cluster.")
@click.option("--sheet", metavar="FILE", type=Path, help="A CSV or .xlsx with your own columns for the corpus table.")
@click.option(
    "--sweep", "choices", metavar="NODE.PARAM=A,B,C", multiple=True, callback=_parse_choices, help="Compare settings."
)
@click.option("--force", is_flag=True, help="Also redo a corpus's results that are up to date.")
@unattended_option
@nodes_option
def run(
    patch: str,
    inputs: tuple[Path, ...],
    output: Path,
    settings: dict[str, str],
    block: int | None,
    realtime: bool,
    jobs: int | None,
    scheduler: str,
    sheet: Path | None,
    choices: dict[str, list[str]],
    force: bool,
    unattended: bool,
) -> None:
    """Run a patch on recordings.

    PATCH is a file or the name of a shipped patch. Each INPUT is a recording or a folder of them. Without any, the
    patch plays its own source: in a shipped patch, a synthetic performer.
    """
    started = time.perf_counter()
    if jobs != 1 and any(path.is_dir() for path in inputs):  # Processes will fill the cores, as in `spreading`.
        os.environ.setdefault("POLARS_MAX_THREADS", "1")
    from .engine.live import LiveRun
    from .plan import Plan
    from .runs.batch import Batch
    from .runs.outcome import Outcome
    from .runs.summary import conclusion, details
    from .runs.sweep import sweep
    from .unattended import ending_on_refusal, pulses, supervised_if

    with supervised_if(unattended, patch):
        plan = Plan.open(patch, settings)
        if plan.is_live and (choices or scheduler or sheet):
            raise click.UsageError("--sweep, --scheduler and --sheet are for recordings, and this patch is live.")
        if plan.is_live:
            require_inputs(plan, inputs)
        elif unattended:
            raise click.UsageError("--unattended is for live patches, and this one reads recordings.")
    batch = Batch(plan, output, block, realtime, jobs or 0, scheduler, sheet, force)

    def follow(live: LiveRun) -> None:
        on_interrupt(live.stop)
        pulses.append(lambda: live.pulse)

    def work() -> list[Outcome]:
        if plan.is_live:
            with live_messages(), ending_on_refusal():
                return [batch.run_live(inputs, follow)]
        with progress_bar(plan.name) as progress:
            return sweep(batch, choices, inputs, progress) if choices else batch.run(inputs, progress)

    outcomes = offering_downloads(work)
    for line in details(outcomes):
        click.echo(line)
    errors = [outcome.error for outcome in outcomes if outcome.error]
    for error in errors:
        click.echo(f"Error: {error}", err=True)
    if verdict := conclusion(plan.name, outcomes, output, time.perf_counter() - started):
        click.echo(verdict)
    sys.exit(1 if errors else 0)


def offering_downloads(work: Callable[[], T]) -> T:
    """Do the work. If it lacks a download and someone is at the terminal, ask, fetch it, and start again."""
    try:
        return work()
    except MissingDownloadError as missing:
        signal.signal(signal.SIGINT, signal.default_int_handler)  # Live work has taken Ctrl-C over.
        if not (sys.stdin.isatty() and sys.stderr.isatty() and click.confirm(missing.question, err=True)):
            raise
        with progress_bar("download") as progress:
            missing.download(progress)
    return work()


def require_inputs(plan: "Plan", inputs: Sequence[Path]) -> None:
    """Name a missing input before a show starts, and offer a missing download."""
    from .engine.playback import find_takes, source_of

    def require() -> None:
        takes = find_takes(plan, inputs)
        if (path := takes[0].path) and not path.exists():
            raise KinepatchError(f"{path}: there is no such file.")
        source_of(plan, plan.sources[0]).require(takes)

    offering_downloads(require)


def on_interrupt(act: Callable[[], None]) -> None:
    """Have Ctrl-C and a polite kill call this, and not cut the work short."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: act())


@contextmanager
def live_messages() -> Iterator[None]:
    """Print what a live patch logs, with the time of day."""
    import logging

    from .unattended import is_supervised

    # A supervisor adds the date and the time itself.
    logging.basicConfig(format="%(message)s" if is_supervised() else "%(asctime)s %(message)s", datefmt="%H:%M:%S")
    log = logging.getLogger("kinepatch")
    log.setLevel(logging.INFO)
    with listening(cache(lambda text: log.info("%s", text))):
        yield


@contextmanager
def progress_bar(title: str, notices: bool = True) -> Iterator[Callable[[float], None]]:
    """A bar that appears in a terminal once the work has taken a second."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}% |{bar}| {elapsed}, {remaining} left"
    with (
        tqdm(desc=title, total=1000, delay=1, leave=False, bar_format=layout) as bar,
        listening(cache(lambda text: tqdm.write(text, sys.stderr) if notices else None)),
    ):
        yield lambda share: bar.update(int(1000 * share) - bar.n)


@click.command()
@click.argument("patch")
@settings_option
@nodes_option
def check(patch: str, settings: dict[str, str]) -> None:
    """Find a patch's mistakes without running it."""
    from .controls import check_controls
    from .plan import Plan
    from .wording import counted

    plan = Plan.open(patch, settings)
    if not plan.sources:
        raise KinepatchError(f"{patch}: the patch has no source node.")
    check_controls(plan)
    for name, step in plan.steps.items():
        for key, value in step.parameters.items():
            if isinstance(value, Path) and not value.exists():
                click.echo(f"Note: node '{name}': its {key}, {value}, does not exist.")
    delay = max(span.delay for span in plan.spans(100.0).values())
    waits = "It needs whole recordings" if delay == float("inf") else f"It looks {delay:.2f} s ahead"
    click.echo(f"{patch} is sound: {counted(len(plan.steps), 'node')}. {waits}.")


@click.command()
@click.argument("name", metavar="[TYPE]", required=False)
@click.option("--markdown", is_flag=True, help="Print the whole reference as Markdown.")
@click.option("--schema", is_flag=True, help="Print the JSON Schema of patch files.")
@nodes_option
def nodes(name: str | None, markdown: bool, schema: bool) -> None:
    """List the node types and shipped patches, or explain one node type."""
    from . import reference
    from .patch import load_patch
    from .registry import shipped_patches

    if schema:
        click.echo(json.dumps(reference.patch_schema(), indent=2))
    elif markdown:
        click.echo(reference.reference_page(), nl=False)
    elif name:
        click.echo(reference.help_text(name))
    else:
        for purpose, kinds in reference.by_purpose().items():
            click.echo(purpose)
            for key, kind in kinds.items():
                click.echo(f"  {key:<20} {kind.title:<22} {kind.summary}")
        click.echo("Shipped patches")
        for key, file in shipped_patches().items():
            click.echo(f"  {key:<20} {load_patch(file).about}")

"""The subcommand `model`."""

import click

from ...runtime.commands import progress_bar


@click.command()
@click.option("--yes", is_flag=True, help="Download without asking.")
def model(yes: bool) -> None:
    """Download the pose model that video needs, after asking, or check the one that is there."""
    from .model import QUESTION, ModelMissingError, download_model, model_folder, require_model
    from .networks import Networks

    try:
        require_model()
    except ModelMissingError:
        if not yes:
            click.confirm(QUESTION, abort=True, err=True)
        with progress_bar("pose model") as progress:
            download_model(progress)
    Networks()
    click.echo(f"The pose model is ready, in {model_folder()}.")

"""Running a study's site."""

import json
import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import click
from flask import Flask
from waitress import create_server

from ...runtime.errors import KinepatchError
from ...runtime.sockets import tcp_listener
from .design import load_design, video_path
from .site_pages import MAX_FORM_BYTES, create_app
from .store import DATABASE, Store
from .texts import read_texts, write_default_texts

MAX_HEADER_BYTES = 32_768
MAX_CONNECTIONS = 400  # Windows can wait on 512 sockets


@contextmanager
def open_site(folder: Path) -> Iterator[Flask]:
    """A study's WSGI application, once everything that it needs is found to be in order."""
    design = load_design(folder)
    write_default_texts(folder)
    texts = read_texts(folder)
    for stimulus in design.stimuli:
        for condition in design.conditions:
            if not (path := video_path(folder, stimulus, condition)).is_file():
                raise KinepatchError(f"The video {path} is missing. Copy the study's whole folder.")
    compared = [sorted(design.conditions), sorted(each.id for each in design.stimuli), design.per_participant]
    with closing(Store(folder, json.dumps(compared))) as store:
        yield create_app(folder, design, texts, store)


def serve(folder: Path, host: str = "127.0.0.1", port: int = 8000) -> None:
    """Run the site until interrupted. Port 0 takes a free port."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a short queue is normal
    # Reports of a broken connection name the participant's address.
    logging.getLogger("waitress").addFilter(lambda record: record.module != "wasyncore")
    with tcp_listener(host, port) as listener, open_site(folder) as app:
        server = create_server(
            app,
            sockets=[listener],
            ident="",
            max_request_body_size=MAX_FORM_BYTES,
            max_request_header_size=MAX_HEADER_BYTES,
            connection_limit=MAX_CONNECTIONS,
            channel_timeout=30,
            cleanup_interval=5,
            asyncore_use_poll=True,
            log_socket_errors=False,
            clear_untrusted_proxy_headers=False,  # only X-Forwarded-Proto is read, to mark the cookie Secure
        )
        shown = f"[{host}]" if ":" in host else host
        try:
            click.echo(f"The study is at http://{shown}:{listener.getsockname()[1]}/ (Ctrl+C stops it).")
            server.run()
        except KeyboardInterrupt:
            pass  # one that came just before the server took over
        finally:
            server.close()
    click.echo(f"Stopped. The answers are in {folder / DATABASE}.")

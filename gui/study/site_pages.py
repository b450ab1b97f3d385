"""The pages of a study's site. The browser knows a video only by its trial and position."""

import hashlib
import hmac
import io
import secrets
from pathlib import Path
from typing import Any

from flask import Flask, abort, redirect, render_template, request, send_file
from werkzeug.exceptions import HTTPException
from werkzeug.wrappers import Response

from .assignment import Trial, assign
from .design import CONFIDENCE, EXPERTISE, Design, video_path
from .store import Store
from .texts import fill, paragraphs

MAX_FORM_BYTES = 4096
_COOKIE_SECONDS = 30 * 24 * 3600
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src 'self' blob:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    # The same address is another video, or another page, for the next participant.
    "Cache-Control": "private, no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
}


def create_app(folder: Path, design: Design, texts: dict[str, Any], store: Store) -> Flask:
    pages = _Pages(folder, design, texts, store)
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = MAX_FORM_BYTES
    app.jinja_env.filters.update(fill=fill, paragraphs=paragraphs)
    app.add_url_rule("/", view_func=pages.current)
    app.add_url_rule("/start", view_func=pages.start, methods=["POST"])
    app.add_url_rule("/answer", view_func=pages.answer, methods=["POST"])
    app.add_url_rule("/<any(start, answer):_form>", "reopened", lambda _form: _onward())
    app.add_url_rule("/video/<int:number>/<int:position>", view_func=pages.video)
    app.url_map.merge_slashes = False  # it would redirect to an absolute address, outside a proxy's sub-path
    app.register_error_handler(HTTPException, pages.error)
    app.after_request(_protected)
    return app


class _Pages:
    def __init__(self, folder: Path, design: Design, texts: dict[str, Any], store: Store) -> None:
        self.folder, self.design, self.texts, self.store = folder, design, texts, store
        self.stimuli = {stimulus.id: stimulus for stimulus in design.stimuli}
        # Browsers share cookies between the ports of a host, so each study names its own.
        self.cookie = f"study-{self._signed('cookie')[:8]}"

    def current(self, incomplete: bool = False) -> Response:
        """The one page that a participant is at. There is no address for any other."""
        visitor = self._visitor() or secrets.token_urlsafe(32)
        now = self.store.progress(_ticket(visitor))
        shown: dict[str, Any] = {"token": self._token(visitor), "sent": {}}
        if incomplete:
            shown |= {"problem": "incomplete", "sent": request.form}
        elif "not_due" in request.args and request.args["not_due"] == str(self._due(_ticket(visitor))):
            shown["problem"] = "not_due"
        if not now:
            page = self._page("welcome", levels=EXPERTISE[::-1], total=self.design.per_participant, **shown)
        elif now.trial:
            page = self._page("trial", number=now.number, total=now.total, videos=len(now.trial.order), **shown)
        else:
            page = self._page("thanks", **shown)
        response = Response(page, 400 if incomplete else 200, mimetype="text/html")
        # With no path, the browser keeps the cookie to the sub-path that it sees.
        secure = request.headers.get("X-Forwarded-Proto") == "https"
        response.set_cookie(
            self.cookie, visitor, _COOKIE_SECONDS, path=None, secure=secure, httponly=True, samesite="Lax"
        )
        return response

    def start(self) -> Response:
        ticket, expertise = self._sender(), request.form.get("expertise", "")
        if request.form.get("consent") != "yes" or expertise not in EXPERTISE:
            return _onward() if self._due(ticket) else self.current(incomplete=True)
        if not self.store.sign_up(ticket, expertise, self._trials):
            return self._refusal("full", 403)
        return _onward()

    def answer(self) -> Response:
        ticket = self._sender()
        number = request.form.get("trial", 0, type=int)
        position = request.form.get("position", 0, type=int)
        confidence = request.form.get("confidence", 0, type=int)
        complete = 1 <= position <= len(self.design.conditions) and 1 <= confidence <= len(CONFIDENCE)
        if complete and self.store.answer(ticket, number, position, confidence):
            return _onward()
        due = self._due(ticket)
        if number == due and not complete:
            return self.current(incomplete=True)
        # A redirect, so that a reload sends nothing. The number keeps the message from any later page.
        return _onward(f"?not_due={due}")

    def video(self, number: int, position: int) -> Response:
        now = self.store.progress(_ticket(self._visitor()))
        if not now or not now.trial or number != now.number or not 1 <= position <= len(now.trial.order):
            abort(404)
        path = video_path(self.folder, self.stimuli[now.trial.stimulus], now.trial.order[position - 1])
        # Given the path, send_file would tell the file's name and date.
        return send_file(io.BytesIO(path.read_bytes()), "video/mp4")

    def error(self, error: HTTPException) -> Response:
        status = error.code or 500
        return self._refusal({403: "cookie", 404: "not_found"}.get(status, "failed"), status)

    def _refusal(self, problem: str, status: int) -> Response:
        return Response(self._page("page", problem=problem), status, mimetype="text/html")

    def _page(self, name: str, **values: Any) -> str:
        root = "../" * (request.path.count("/") - 1) or "./"
        return render_template(f"site_{name}.html", texts=self.texts, root=root, **values)

    def _trials(self, earlier: int) -> list[Trial]:
        design = self.design
        return assign(earlier, list(self.stimuli), design.conditions, design.triplets, design.secret)

    def _due(self, ticket: str) -> int:
        """The number of the trial to answer next, or 0 before consent."""
        now = self.store.progress(ticket)
        return now.number if now else 0

    def _visitor(self) -> str:
        return request.cookies.get(self.cookie, "")

    def _sender(self) -> str:
        """The ticket of whoever sent a form, which must be one that this site gave to that browser."""
        visitor, token = self._visitor(), request.form.get("token", "")
        if not visitor or not hmac.compare_digest(token.encode(), self._token(visitor).encode()):
            abort(403)
        return _ticket(visitor)

    def _token(self, visitor: str) -> str:
        return self._signed(f"form {visitor}")

    def _signed(self, text: str) -> str:
        return hmac.digest(self.design.secret.encode(), text.encode(), "sha256").hex()


def _ticket(visitor: str) -> str:
    """What is stored of a cookie: a copy of the database must not let anyone answer as a participant."""
    return hashlib.sha256(visitor.encode()).hexdigest()


def _onward(query: str = "") -> Response:
    return redirect(f"./{query}", 303)


def _protected(response: Any) -> Any:
    response.headers.update(_HEADERS)
    return response

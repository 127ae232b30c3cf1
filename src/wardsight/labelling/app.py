"""These are the labelling page's routes. They lie under a secret path, behind a guard that admits only this machine."""

import secrets
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request
from pydantic import Field
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Scope

from wardsight.core.settings import Strict
from wardsight.labelling import edits
from wardsight.labelling.session import Session
from wardsight.labelling.table import Cells
from wardsight.site.web import pages
from wardsight.site.web.base_guard import HEADERS, BaseGuard
from wardsight.site.web.wrong_input import answer_wrong_input

STATIC = Path(__file__).with_name("static")
HOSTS = ("127.0.0.1", "localhost")
_HEADERS = HEADERS | {
    "Content-Security-Policy": f"{HEADERS['Content-Security-Policy']}; media-src 'self'",
    "Cross-Origin-Resource-Policy": "same-origin",
}

router = APIRouter()
_Seconds = Annotated[float, Field(ge=0, lt=10**7)]


class LabelForm(Strict):
    """This is a label as the page sends it. Without a span, it is of the whole clip."""

    label: str
    span: tuple[_Seconds, _Seconds] | None = None
    box: tuple[float, float, float, float] | None = None

    @property
    def entry(self) -> edits.Entry:
        """This is its entry. A wrong label raises `InputError`."""
        return edits.Entry(edits.checked_label(self.label), self.span, self.box)


class SubjectForm(Strict):
    """This names who is in a clip, or nobody if it is empty."""

    subject: str


def _session(request: Request) -> Session:
    return request.app.state.session


CurrentSession = Annotated[Session, Depends(_session)]


def _clip(number: int, session: CurrentSession) -> int:
    if not 0 <= number < len(session.clips):
        raise HTTPException(404, "no such clip")
    return number


Clip = Annotated[int, Depends(_clip)]


@router.get("/")
def page() -> Response:
    """Give the page, whose scripts fetch all else."""
    return FileResponse(STATIC / "index.html")


@router.get("/api/clips")
def overview(session: CurrentSession) -> Response:
    """List the labels, and how far each clip is."""
    return JSONResponse(session.overview())


@router.get("/api/clips/{number}")
def view(session: CurrentSession, clip: Clip) -> dict[str, Any]:
    """Give a clip's rows and open proposals."""
    return session.view(clip)


@router.get("/api/clips/{number}/video")
def video(session: CurrentSession, clip: Clip) -> Response:
    """Give a clip's video, or any range of its bytes."""
    return _file(session.video(clip), "video/mp4")


@router.get("/api/clips/{number}/people")
def people(session: CurrentSession, clip: Clip) -> Response:
    """Give the people in each of a clip's frames."""
    return _file(session.people_file(clip), "application/json")


@router.post("/api/clips/{number}/labels")
def add_label(session: CurrentSession, clip: Clip, form: LabelForm) -> dict[str, Any]:
    """Add a label, which answers any proposal at its time."""
    return _changed(session, clip, lambda rows: edits.added(rows, form.entry))


@router.put("/api/clips/{number}/labels/{row}")
def change_label(session: CurrentSession, clip: Clip, row: str, form: LabelForm) -> dict[str, Any]:
    """Correct a label."""
    return _changed(session, clip, lambda rows: edits.changed(rows, row, form.entry))


@router.delete("/api/clips/{number}/labels/{row}")
def remove_label(session: CurrentSession, clip: Clip, row: str) -> dict[str, Any]:
    """Delete a label."""
    return _changed(session, clip, lambda rows: edits.removed(rows, row))


@router.post("/api/clips/{number}/empty")
def mark_empty(session: CurrentSession, clip: Clip) -> dict[str, Any]:
    """Say that a clip holds no event."""
    return _changed(session, clip, edits.emptied)


@router.put("/api/clips/{number}/subject")
def set_subject(session: CurrentSession, clip: Clip, form: SubjectForm) -> dict[str, Any]:
    """Name who is in a clip."""
    return _changed(session, clip, lambda rows: edits.with_subject(rows, edits.checked_text(form.subject)))


@router.post("/api/undo")
def undo(session: CurrentSession) -> dict[str, Any]:
    """Take back the last change, and give its clip."""
    return session.view(session.clips.index(session.table.undo()))


def _changed(session: Session, clip: int, edit: Callable[[list[Cells]], list[Cells]]) -> dict[str, Any]:
    session.table.change(session.clips[clip], edit)
    return session.view(clip)


def _file(path: Path | None, media_type: str) -> Response:
    if not (path and path.is_file()):
        raise HTTPException(404, "it is not ready")
    return FileResponse(path, media_type=media_type)


class LoopbackGuard(BaseGuard):
    """This guard also refuses a request that lacks the secret, or that names a host other than this machine.

    The secret keeps out the machine's other users. The host keeps out a web page whose name resolves to loopback.
    """

    def __init__(self, app: ASGIApp, secret: str) -> None:
        super().__init__(app)
        self._prefix = f"/{secret}/".encode()

    def headers_for(self, scope: Scope) -> Mapping[str, str]:
        """Return the dashboard's headers, with leave to play video."""
        return _HEADERS

    def refusal(self, request: Request) -> Response | None:
        """Return the response that refuses a request, or None if it may go on."""
        if request.headers.get("host", "").partition(":")[0].lower() not in HOSTS:
            return JSONResponse({"detail": f"this page is served only as {' or '.join(HOSTS)}"}, 403)
        if not secrets.compare_digest(request.scope["raw_path"][: len(self._prefix)], self._prefix):
            return JSONResponse({"detail": "open the whole address that `wardsight label` printed"}, 403)
        return super().refusal(request)


def create_app(session: Session, secret: str) -> ASGIApp:
    """Return the ASGI application that serves a session under `/secret/`."""
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state.session = session
    app.include_router(router, prefix=f"/{secret}")
    app.mount(f"/{secret}/static", StaticFiles(directory=pages.STATIC))
    app.mount(f"/{secret}/labelling", StaticFiles(directory=STATIC))
    answer_wrong_input(app)

    @app.exception_handler(OSError)
    def unavailable(_: Request, error: OSError) -> Response:
        """Answer for a disk that is full, or a table that a spreadsheet holds open."""
        return JSONResponse({"detail": f"{session.table.path.name}: {error.strerror or error}"}, 503)

    return LoopbackGuard(app, secret)

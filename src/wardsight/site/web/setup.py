"""These routes let an admin change the site's settings, try and draw a camera, and run a camera check."""

from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request
from pydantic import BaseModel, Field, SecretStr

from wardsight.core.errors import InputError
from wardsight.core.settings import Strict
from wardsight.site.camera_check import CameraCheck, CheckReport
from wardsight.site.camera_worker import CameraWorker
from wardsight.site.setup.addresses import typed_source
from wardsight.site.setup.editor import ConflictError, SettingsEditor
from wardsight.site.setup.forms import CameraForm, ReceiverForm, Shown, SiteForm, Submitted
from wardsight.site.setup.line_drawing import LineDrawing, line_drawing
from wardsight.site.setup.probe import Probe, probe
from wardsight.site.setup.reloader import Reloader
from wardsight.site.setup.settings_file import SAMPLE_TRACKS
from wardsight.site.store.database import audit
from wardsight.site.web.cameras_and_zones import RequestedCamera
from wardsight.site.web.guard import Admin, CurrentSite, require_right
from wardsight.sources.source import Source

router = APIRouter(prefix="/api/setup", tags=["Set-up"], dependencies=[Depends(require_right("administer"))])

PICTURE_WAIT = 5.0
"""A drawing waits this many seconds for the camera's next picture."""


class Setup(BaseModel):
    """These are the settings that the Set-up page can change.

    fault: why the file is not wholly in effect, if it is not.
    samples: the names of the sample site's cameras, whose place the first real one takes.
    shared_zones: the names of the cameras that see each zone which has more than one.
    """

    file: str
    fault: str | None
    site: Shown[SiteForm]
    cameras: list[Shown[CameraForm]]
    receivers: list[Shown[ReceiverForm]]
    samples: list[str]
    shared_zones: dict[str, list[str]]


class Trial(Strict):
    """A trial gives a camera's whole address."""

    address: SecretStr = Field(max_length=2000)


def _reloader(request: Request) -> Reloader:
    return request.app.state.reloader


CurrentReloader = Annotated[Reloader, Depends(_reloader)]


def _saver(site: CurrentSite, reloader: CurrentReloader, user: Admin) -> Callable[..., Setup]:
    def save(change: Callable[[SettingsEditor], None]) -> Setup:
        try:
            reloader.edit(user.name, change)
        except ConflictError as error:
            raise HTTPException(409, str(error)) from None
        return get_setup(site, reloader)

    return save


Save = Annotated[Callable[[Callable[[SettingsEditor], None]], Setup], Depends(_saver)]


def _samples(reloader: Reloader, editor: SettingsEditor) -> list[str]:
    cameras = editor.config.cameras if reloader.file.is_default else []
    return [camera.name for camera in cameras if camera.source.location == str(SAMPLE_TRACKS)]


@router.get("")
def get_setup(site: CurrentSite, reloader: CurrentReloader) -> Setup:
    """Get the settings, with no password, and with no `${NAME}` filled in."""
    editor = reloader.editor()
    seen_by: dict[str, list[str]] = {}
    for camera in editor.config.cameras:
        for zone in camera.zone_names:
            seen_by.setdefault(zone, []).append(camera.name)
    return Setup(
        file=str(reloader.file.path),
        fault=site.settings_fault,
        site=editor.site(),
        cameras=editor.cameras(),
        receivers=editor.receivers(),
        samples=_samples(reloader, editor),
        shared_zones={zone: names for zone, names in seen_by.items() if len(names) > 1},
    )


@router.put("/site")
def change_site(save: Save, submitted: Submitted[SiteForm]) -> Setup:
    """Change the site as a whole. Every change answers 409 if its `version` is no longer the file's."""
    return save(lambda editor: editor.change_site(submitted))


@router.post("/cameras")
def add_camera(save: Save, reloader: CurrentReloader, submitted: Submitted[CameraForm]) -> Setup:
    """Add a camera."""
    return save(lambda editor: editor.add_camera(submitted, replacing=_samples(reloader, editor)))


@router.put("/cameras/{camera}")
def change_camera(save: Save, camera: str, submitted: Submitted[CameraForm]) -> Setup:
    """Change the camera with this id."""
    return save(lambda editor: editor.change_camera(camera, submitted))


@router.delete("/cameras/{camera}")
def remove_camera(save: Save, camera: str, version: str) -> Setup:
    """Remove the camera with this id. Its events and alerts stay."""
    return save(lambda editor: editor.remove_camera(camera, version))


@router.post("/receivers")
def add_receiver(save: Save, submitted: Submitted[ReceiverForm]) -> Setup:
    """Add a receiver."""
    return save(lambda editor: editor.add_receiver(submitted))


@router.put("/receivers/{receiver}")
def change_receiver(save: Save, receiver: str, submitted: Submitted[ReceiverForm]) -> Setup:
    """Change the receiver with this id."""
    return save(lambda editor: editor.change_receiver(receiver, submitted))


@router.delete("/receivers/{receiver}")
def remove_receiver(save: Save, receiver: str, version: str) -> Setup:
    """Remove the receiver with this id."""
    return save(lambda editor: editor.remove_receiver(receiver, version))


@router.post("/trial")
def try_address(site: CurrentSite, user: Admin, trial: Trial) -> Probe:
    """Try a camera's address without saving it."""
    source = Source.at(typed_source(trial.address.get_secret_value()))
    with site.database.writing() as db:
        audit(db, user.name, f"tried the address {source.name}")
    return probe(source)


@router.post("/cameras/{camera}/drawing")
def draw_room(site: CurrentSite, user: Admin, worker: RequestedCamera) -> LineDrawing:
    """Make a line drawing of what a camera sees now, without its masked parts and its people. It is never stored."""
    if not worker.camera.has_pictures:
        raise InputError("saved tracks hold no pictures to draw")
    if not (found := worker.next_picture(PICTURE_WAIT)):
        raise HTTPException(503, _outage(worker) or "the camera has given no picture yet")
    with site.database.writing() as db:
        audit(db, user.name, f"had a line drawing made of {worker.camera.name}")
    pixels, people = found
    return line_drawing(pixels, people.shares)


@router.post("/cameras/{camera}/check")
def start_check(worker: RequestedCamera) -> CheckReport:
    """Start a camera check, during which someone is to walk through the room."""
    worker.check = CameraCheck()
    return get_check(worker)


@router.get("/cameras/{camera}/check")
def get_check(worker: RequestedCamera) -> CheckReport:
    """Get what a camera's latest check has found so far."""
    if not worker.check:
        raise HTTPException(404, "this camera has had no check since its settings took effect")
    return worker.check.report(_outage(worker))


def _outage(worker: CameraWorker) -> str | None:
    return (worker.health.cause or "the camera is offline") if worker.health.state == "offline" else None

"""These routes cover the site as a whole: its page, health, layout, flu support and audit log."""

from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel
from starlette.responses import HTMLResponse

from wardsight.actions.model_folder import BUILTIN, read_manifest
from wardsight.runtime.weights import PRETRAINED
from wardsight.site.config import Zone
from wardsight.site.config_types import TypedHours
from wardsight.site.screening import Outside, Screened, add_evidence
from wardsight.site.status import id_of
from wardsight.site.store.accounts import Right
from wardsight.site.store.database import audit, utc_datetime
from wardsight.site.web.guard import VIEWING, Admin, CurrentSite, Reporter
from wardsight.site.web.pages import dashboard_page
from wardsight.sources.corrections import Polygon

router = APIRouter(tags=["Site"])

RESEARCH_TERMS = "For research use only, because of its training data."
OWN_TERMS = "Its terms are those of its training data, and of any model that it adapts."


class Layout(BaseModel):
    """A layout gives one camera's zones, doors and masks, in shares of its picture, and its hours for bed exits."""

    id: str
    name: str
    zones: list[Zone]
    doors: list[Polygon]
    masks: list[Polygon]
    bed_exit: TypedHours


class ModelCard(BaseModel):
    """A model card says which model the site runs, and on what terms it may be used."""

    name: str
    recipe: str
    classes: list[str]
    terms: str


class About(BaseModel):
    """This describes the site, and the user who asks.

    timezone: the one that its settings name, if any.
    """

    name: str
    timezone: str | None
    user: str
    rights: list[Right]
    model: ModelCard
    cameras: list[Layout]


class Entry(BaseModel):
    """An entry of the audit log says who did what, and when."""

    id: int
    time: datetime
    user: str
    action: str


@lru_cache(1)
def model_card(folder: Path | None) -> ModelCard:
    """Return the card of the model in this folder, or of the built-in model."""
    manifest = read_manifest(folder or BUILTIN)
    shares_builtin_data = set((manifest.trained_on or "").split()) & set(
        (read_manifest(BUILTIN).trained_on or "").split()
    )
    terms = RESEARCH_TERMS if shares_builtin_data else OWN_TERMS
    licences = {each.name: each.licence for each in PRETRAINED if each.source in manifest.pretrained}
    pretrained = [f"{name} ({licence})" for name, licence in licences.items()]
    if pretrained:
        terms += f" It rests on {', '.join(pretrained)}."
    name = f"{folder.name if folder else 'built-in'} {manifest.sha256[:8]}"
    classes = list(dict.fromkeys(manifest.classes[1:] + manifest.sounds))
    return ModelCard(name=name, recipe=manifest.recipe, classes=classes, terms=terms)


@router.get("/", dependencies=VIEWING, include_in_schema=False)
def dashboard() -> HTMLResponse:
    """Get the dashboard's page."""
    return dashboard_page()


@router.head("/health", include_in_schema=False)
@router.get("/health")
def health(site: CurrentSite, response: Response) -> dict[str, str]:
    """Get the site's health, which needs no credentials.

    It is `ok`; `degraded` if a camera or an output is down; or `failing`, with status 503, if nothing can be
    stored or a part of the site has stopped.
    """
    state = site.health()
    response.status_code = 503 if state == "failing" else 200
    return {"status": state}


@router.get("/api/site", dependencies=VIEWING)
def about(request: Request, site: CurrentSite) -> About:
    """Get the site's name, model and camera layouts, and your own rights."""
    cameras = [Layout(id=id_of(camera.name), **dict(camera)) for camera in site.config.cameras]
    user = request.state.user
    model = model_card(site.config.model)
    name, zone = site.config.name, site.config.timezone.key if site.config.timezone else None
    return About(name=name, timezone=zone, user=user.name, rights=user.rights, model=model, cameras=cameras)


@router.get("/api/flu", dependencies=VIEWING)
def flu_support(site: CurrentSite) -> list[Screened]:
    """List the people with signs in the last 12 hours. This is a screening aid, never a diagnosis."""
    with site.database.reading() as db:
        return site.loaded.screening.people(db)


@router.post("/api/evidence", status_code=204)
def post_evidence(site: CurrentSite, user: Reporter, evidence: Outside) -> None:
    """Add a microphone's or a thermometer's findings to a person's flu support."""
    latest = next((worker.latest for worker in site.workers if worker.camera.name == evidence.camera), None)
    with site.database.writing() as db:
        add_evidence(db, evidence, in_view=bool(latest and evidence.person in latest.ids.tolist()))
        audit(db, user.name, f"posted evidence at {evidence.camera}")


@router.get("/api/audit")
def audit_log(
    site: CurrentSite,
    _: Admin,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    before: Annotated[int, Query(ge=0, lt=2**63)] = 2**63 - 1,
) -> list[Entry]:
    """List the entries of the audit log, the newest first."""
    with site.database.reading() as db:
        rows = db.execute("SELECT * FROM audit WHERE id < ? ORDER BY id DESC LIMIT ?", (before, limit)).fetchall()
    return [Entry(id=number, time=utc_datetime(time), user=user, action=action) for number, time, user, action in rows]

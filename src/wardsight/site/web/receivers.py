"""These routes tell how each output stands, and send again what it refused."""

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel

from wardsight.site.status import id_of
from wardsight.site.store import deliveries
from wardsight.site.store.database import audit
from wardsight.site.web.guard import VIEWING, Admin, CurrentSite

router = APIRouter(prefix="/api/receivers", tags=["Alerts"])


class ReceiverStatus(BaseModel):
    """This is the state of a phone, a mailbox, the MQTT broker or a webhook.

    waiting, set_aside: how many messages it has yet to get, and how many were passed over.
    """

    id: str
    name: str
    fault: str | None
    waiting: int
    set_aside: int


@router.get("", dependencies=VIEWING)
def list_receivers(site: CurrentSite) -> list[ReceiverStatus]:
    """List the state of every receiver."""
    with site.database.reading() as db:
        return [
            ReceiverStatus(
                id=id_of(each.output.key),
                name=each.output.key,
                fault=each.fault,
                waiting=each.waiting(),
                set_aside=deliveries.count_set_aside(db, each.output.key),
            )
            for each in site.deliveries
        ]


@router.post("/{receiver:path}/resend", status_code=202)
def resend(site: CurrentSite, user: Admin, receiver: str) -> None:
    """Try once more the messages that were set aside for a receiver, given by its name or its id."""
    for delivery in site.deliveries:
        if receiver in (delivery.output.key, id_of(delivery.output.key)):
            with site.database.writing() as db:
                audit(db, user.name, f"had what was set aside for {delivery.output.key} sent again")
            return delivery.resend_set_aside()
    raise HTTPException(404, "no such receiver")

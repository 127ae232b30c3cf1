"""`wardsight.label` serves a page on which a folder's clips are labelled."""

import secrets
import threading
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from wardsight.actions.model_folder import read_manifest
from wardsight.actions.thresholds import THRESHOLD, GivenThresholds, thresholds_of
from wardsight.api.inputs import Folder, check_writable, folder_of, names_in, watcher_in
from wardsight.core.errors import InputError
from wardsight.labelling.app import create_app
from wardsight.labelling.edits import checked_label
from wardsight.labelling.proposals import Proposer
from wardsight.labelling.session import open_session
from wardsight.runtime.devices import running_on
from wardsight.site.config import Http
from wardsight.site.supervisor import Supervisor
from wardsight.site.web.server import address_of, listen_socket, serving
from wardsight.sources.source import Source


def label(
    folder: Folder,
    *,
    labels: Sequence[str] | None = None,
    model: Folder | None = None,
    threshold: GivenThresholds = THRESHOLD,
    port: int = 0,
    device: str = "cpu",
    stop: threading.Event | None = None,
    ready: Callable[[str], None] | None = None,
) -> None:
    """Serve the labelling page for a folder's clips, to this machine alone, until `stop` is set.

    Each change is saved at once to the folder's `labels.csv`, which `train` and `evaluate` read.

    labels: those to offer, in place of the model's. The table's own are always offered.
    model, threshold: as in `watch`, whose events are the proposals.
    port: 0 takes any that is free.
    ready: called with the page's address, which holds a secret. By default it is printed.
    """
    if not Path(folder).is_dir():
        raise InputError(f"{Source.at(folder).name}: give a folder of videos or track files")
    if not 0 <= port <= 65535:
        raise InputError("port: give a number from 0 to 65535")
    check_writable(Path(folder))
    thresholds, trained = thresholds_of(threshold), watcher_in(model)
    thresholds.check_labels(trained.labels)
    offered = [checked_label(name) for name in names_in(labels or trained.labels)]
    proposer = Proposer(trained, read_manifest(folder_of(model)).sha256, thresholds)
    http, secret, supervisor = Http(), secrets.token_urlsafe(16), Supervisor()
    with (
        running_on(device),
        listen_socket(http, port) as listener,
        open_session(Path(folder), offered, proposer, supervisor) as session,
        serving(create_app(session, secret), http, listener, supervisor),
    ):
        (ready or partial(print, flush=True))(f"{address_of(http, listener)}{secret}/")
        (stop or threading.Event()).wait()

"""This module joins the stages of the pipeline, in the order in which a frame passes through them."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from wardsight.actions.model import Model
from wardsight.actions.thresholds import DEFAULT_THRESHOLDS, Thresholds
from wardsight.core.errors import InputError
from wardsight.core.frame import Frame
from wardsight.core.people import People
from wardsight.core.records import Summary
from wardsight.perception.finders import POSES
from wardsight.perception.person_search import search_for_people
from wardsight.pipeline.accounting import account_for_time
from wardsight.pipeline.activities import ActivitySampler, ActivitySettings
from wardsight.pipeline.joining import join_sight_and_sound
from wardsight.pipeline.observations import Observation, Opened, Searched, Seen
from wardsight.pipeline.orientation import check_orientation
from wardsight.pipeline.positions import PositionReader
from wardsight.pipeline.presence import PresenceScanner
from wardsight.pipeline.recognition import recognise_actions
from wardsight.pipeline.things import ThingFilter
from wardsight.pipeline.tracking import track_people
from wardsight.sources.quality import cut_short, fault_in
from wardsight.sources.source import Source


@dataclass(frozen=True)
class PipelineSettings:
    """These settings say what the pipeline does beyond tracking people and recognising their actions.

    thresholds: the confidence from which a bout is an event, for each label.
    search_for_people: True to search for people who keep still, and to tell things from people. No room is ever
        clear without that.
    positions: True to read each person's body position, without which nobody is ever on the floor.
    activities: which activities to look for, if any.
    keep_trying: True to treat the source as a site's camera, which may be down at the start.
    last_person: the highest person number that has been given out, from which this run's go on.
    """

    thresholds: Thresholds = DEFAULT_THRESHOLDS
    search_for_people: bool = False
    positions: bool = False
    activities: ActivitySettings | None = None
    keep_trying: bool = False
    last_person: int = 0


def observe(source: Source, model: Model, settings: PipelineSettings, stop: threading.Event) -> Iterator[Observation]:
    """Yield all that is observed of a source, until it ends or `stop` is set.

    The last observation is always a `Summary`, which holds the error of a source that cannot be read.
    """
    stream = track_people(source, model, stop, settings.keep_trying, settings.last_person)
    if source.corrections.rotate is None:
        stream = check_orientation(stream, model, source.name)
    # Other finders lose whoever keeps still without having seen them leave, so their rooms must never be clear.
    searching = settings.search_for_people and model.finder is POSES
    if searching:
        stream = ThingFilter().filter(stream)
    stream = recognise_actions(stream, model, source.name, settings.thresholds)
    if source.sound is not False:
        stream = join_sight_and_sound(stream, model, source.name, settings.thresholds)
    if settings.positions and model.finder.personal:
        stream = PositionReader().read(stream)
    if searching:
        stream = PresenceScanner().scan(stream)
    if settings.activities:
        stream = ActivitySampler(settings.activities).sample(stream)
    started = source.placement.start if source.placement else None
    return account_for_time(stream, source.name, model.finder.personal, started)


def observe_recording(
    source: Source, model: Model, settings: PipelineSettings, stop: threading.Event
) -> Iterator[Observation]:
    """Yield the same as `observe`, for a caller that needs an end. A live source raises `InputError`."""
    for observation in observe(source, model, settings, stop):
        if isinstance(observation, Opened) and observation.live:
            raise InputError(f"{source.name}: a live source has no end; `watch` and `serve` read those")
        yield observation


def observe_picture(frame: Frame, activities: ActivitySettings) -> Iterator[Observation]:
    """Yield what one picture shows of a room. There is nothing to track, so the search alone finds its people."""
    yield Seen(replace(People.without_poses(frame, [], np.zeros((0, 4))), fault=fault_in(frame.pixels)), frame)
    result = search_for_people(frame.pixels)
    yield Searched(frame.tick, result)
    if not result.empty:
        yield from activities.sample_picture(frame, next(iter(result.people), np.array([0.0, 0, 1, 1])))
    yield Summary("", notes=("the picture is cut short",) if cut_short(frame.pixels) else ())

"""A labelled file's tracks and encoded crops are extracted once for each view, and cached by the file's content."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import numpy as np

from wardsight.actions.crop_buffer import CropEncoder, Encodings, key_of
from wardsight.core import boxes, joints
from wardsight.core.arrays import Tensors
from wardsight.core.errors import InputError
from wardsight.core.frame import FAULTS, FPS, Frame
from wardsight.core.people import People
from wardsight.core.window import Window, whole_tracks
from wardsight.perception.finders import Finder
from wardsight.runtime import array_cache
from wardsight.runtime.cluster import run_on_worker
from wardsight.sources.skeleton_files import SkeletonOptions
from wardsight.sources.skeletons.reading import read_skeletons
from wardsight.sources.source import TRACKS_SUFFIX, Source
from wardsight.sources.trackfile import read_tracks
from wardsight.training.clip_extractor import ClipExtractor, CropGroup
from wardsight.training.datasets.samples import Sample, Span
from wardsight.training.views import ALTERED_VIEWS, VIEWS, View, make_view

MAX_PERSON_HOURS = 50
"""A labelled file's tracks are held whole in memory, at 20 MB for each hour of a person in view."""
_FAULT_CODES = (None, *FAULTS)


class ClipFeatures:
    """These are the tracks and encoded crops of one view of one file.

    key: names the features in the cache.
    view, within, gamma: as in `ClipExtractor`.
    plain: the features of the file as it is, whose people tell the tracker where to look in this view.
    skeletons: how to read the file, if it holds another program's skeletons.

    Its `tracks` has each person's whole track, and `sighted` the ticks at which each was really seen, not bridged.
    """

    def __init__(
        self,
        file: Path,
        key: str,
        finder: Finder,
        view: View | None = None,
        within: Sequence[Span] = (),
        gamma: float = 1,
        plain: ClipFeatures | None = None,
        skeletons: SkeletonOptions | None = None,
    ) -> None:
        self.file = file
        self.key = key
        self.view = view
        self.finder = finder
        self._extractor = ClipExtractor(Source.at(file.absolute()), view, within, gamma)
        self._plain = plain
        self._skeletons = skeletons
        self.has_pixels = not skeletons and file.suffix.lower() != TRACKS_SUFFIX
        frames = self.people()
        self.size, self.ticks = (frames[0].size, frames[-1].tick + 1) if frames else ((0, 0), 0)
        self.sighted = defaultdict[int, list[int]](list)
        for people in frames:
            for number in people.ids.tolist():
                self.sighted[number].append(people.tick)
        if sum(ticks[-1] - ticks[0] for ticks in self.sighted.values()) > MAX_PERSON_HOURS * 3600 * FPS:
            raise InputError(
                f"{file}: is over the limit of {MAX_PERSON_HOURS} person-hours in a labelled file; cut it up"
            )
        self.tracks = whole_tracks(frames)

    def people(self) -> list[People]:
        """Return the people in each frame, tracking them first if the cache lacks them."""
        if self._skeletons:
            return list(read_skeletons(self.file, self._skeletons, []))
        if not self.has_pixels:
            return list(read_tracks(self.file))
        if (arrays := array_cache.recall(self.key)) is None:
            known = {people.tick: people.xyxy for people in self._plain.people()} if self._plain else None
            arrays = _packed(run_on_worker(self._extractor.track_people, self.finder, known))
            array_cache.keep(self.key, arrays)
        return _unpacked(arrays)

    def steps(self) -> Iterator[tuple[Frame, People]]:
        """Decode the video again, and pair each frame with the people who were found in it."""
        return zip(self._extractor.frames(), self.people(), strict=False)

    def encodings(self, encoder: CropEncoder) -> Encodings:
        """Return whatever the cache holds from this encoder."""
        return array_cache.recall(f"{self.key}.{encoder.name}") or {}

    def keep(self, encoder: CropEncoder, encodings: Encodings) -> None:
        """Replace what the cache holds from this encoder."""
        array_cache.keep(f"{self.key}.{encoder.name}", encodings)

    def encoded(self, encoder: CropEncoder, wanted: Collection[CropGroup]) -> Encodings:
        """Return the wanted groups' encodings. The video is decoded, once, only if the cache lacks some."""
        known = self.encodings(encoder)
        if missing := {group for group in wanted if key_of(*group) not in known}:
            known |= run_on_worker(self._extractor.encode_crops, encoder, missing, self.people())
            self.keep(encoder, known)
        return {key: known[key] for key in (key_of(*group) for group in wanted)}


def key_for(digest: str, finder: Finder, view: str = VIEWS[0]) -> str:
    """Return the cache's name for the features of one file's content, by one finder, in one view."""
    return f"{digest}-{finder.cache_key}-{view}"


def relit_clip_features(sample: Sample, finder: Finder, gamma: float) -> ClipFeatures:
    """Return the features of a sample's file, made lighter (`gamma` below 1) or darker."""
    key = key_for(sample.digest, finder, VIEWS[0] if gamma == 1 else f"gamma{gamma:g}")
    return ClipFeatures(sample.file, key, finder, gamma=gamma, skeletons=sample.skeletons)


def clip_features_of(
    file: Path,
    digest: str,
    finder: Finder,
    views: Sequence[str] = VIEWS[:1],
    within: Sequence[Span] = (),
    skeletons: SkeletonOptions | None = None,
) -> Iterator[ClipFeatures]:
    """Yield the features of the file as it is, and then in a few other `views` if it is a video of someone.

    within: the seconds that training reads. The rest of a long video is not tracked again in every view.
    skeletons: as in `ClipFeatures`.
    """
    plain = ClipFeatures(file, key_for(digest, finder), finder, skeletons=skeletons)
    yield plain
    if not plain.has_pixels or not plain.tracks:
        return
    if sum(last - first for first, last in within) * FPS > plain.ticks / 3:
        within = ()
    part = hashlib.sha256(repr(sorted(within)).encode()).hexdigest()[:8] if within else ""
    main = max(plain.tracks.values(), key=prominence)
    seed = int(digest, 16)
    for name in np.random.default_rng(seed).permutation(views[1:])[:ALTERED_VIEWS].tolist():
        view = make_view(name, plain.size, main.xyxy[main.present], np.random.default_rng([seed, VIEWS.index(name)]))
        yield ClipFeatures(file, key_for(digest, finder, name + part), finder, view, within, plain=plain)


def prominence(track: Window) -> float:
    """Score how likely a clip is to be about this person: near, long in view and with a readable pose."""
    return float((np.sqrt(boxes.area(track.xyxy)) * (0.5 + track.posed)).sum())


def _packed(frames: Sequence[People]) -> Tensors:
    shapes = {"ids": (), "xyxy": (4,), "poses": (joints.COUNT, 4), "metre": ()}
    arrays = {
        name: np.concatenate([np.zeros((0, *shape), np.int16), *(getattr(people, name) for people in frames)])
        for name, shape in shapes.items()
    }
    rows = [(p.tick, p.number, *p.size, len(p.ids), _FAULT_CODES.index(p.fault)) for p in frames]
    frozen_for = np.array([people.frozen_for for people in frames], int)
    return arrays | {"frames": np.array(rows, int).reshape(-1, 6), "frozen_for": frozen_for}


def _unpacked(arrays: Tensors) -> list[People]:
    ids, xyxy, poses, metre = (arrays[name] for name in ("ids", "xyxy", "poses", "metre"))
    frames, first = [], 0
    frozen_for = arrays.get("frozen_for", np.zeros(len(arrays["frames"]), int))  # an older cache lacks it
    for tick, number, width, height, count, fault, frozen in np.c_[arrays["frames"], frozen_for].tolist():
        rows = slice(first, first + count)
        first += count
        found = ids[rows], xyxy[rows], poses[rows], metre[rows]
        frames.append(People(tick, number, (width, height), *found, fault=_FAULT_CODES[fault], frozen_for=frozen))
    return frames

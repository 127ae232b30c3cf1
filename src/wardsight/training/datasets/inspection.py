"""A data set is inspected before anything is trained, to tell what is in it and what is wrong with it."""

import hashlib
import logging
import threading
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from wardsight.core.errors import InputError, listed
from wardsight.runtime import array_cache
from wardsight.runtime.progress import Progress, in_parallel
from wardsight.sources.decoding import Decoder
from wardsight.sources.opening import check_file
from wardsight.sources.pictures import read_picture
from wardsight.sources.skeleton_files import SkeletonOptions, frame_files
from wardsight.sources.skeletons.reading import read_skeletons
from wardsight.sources.sound import recorded_sound
from wardsight.sources.source import PICTURE_SUFFIXES, SOUND_SUFFIXES, TRACKS_SUFFIX, Source
from wardsight.sources.trackfile import read_tracks
from wardsight.training.datasets.samples import Sample, noun_for

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class DatasetSummary:
    """The summary says what an inspection found.

    samples: the usable ones, with their digests.
    unreadable, duplicates: a line for each file that was left out.
    both_sides: the people, and failing those the videos, with rows on both sides of the data set's own split.
    """

    samples: list[Sample]
    unreadable: list[str]
    duplicates: list[str]
    both_sides: list[str]

    def counts(self, by: str) -> dict[str, tuple[int, int]]:
        """Count the training and the test rows of each `label` or each `subject`."""
        rows = Counter((getattr(sample, by), sample.test) for sample in self.samples)
        return {name: (rows[name, False], rows[name, True]) for name in sorted({name for name, _ in rows} - {None})}


def inspect_dataset(samples: Sequence[Sample], progress: Progress, opening_test: bool) -> DatasetSummary:
    """Hash and open every file, and leave out those that are unreadable or copies.

    opening_test: if False, a test file is only hashed, to find its copies among the training files.
    """
    opened = {sample.file for sample in samples if opening_test or not sample.test}
    files = list(dict.fromkeys(sample.file for sample in samples))
    skeletons = {sample.file: sample.skeletons for sample in samples}
    results = in_parallel(
        lambda file: _digest_or_error(file, file in opened, skeletons[file]), files, "Checking the files", progress
    )
    digests = dict(zip(files, results, strict=True))
    unreadable = [str(digests[file]) for file in files if file in opened and isinstance(digests[file], InputError)]
    known = [replace(sample, digest=digest) for sample in samples if isinstance(digest := digests[sample.file], str)]
    kept, duplicates = _without_copies(known)
    return DatasetSummary(
        kept, unreadable, duplicates, on_both_sides([s for s in kept if not s.test], [s for s in kept if s.test])
    )


def on_both_sides(train: Sequence[Sample], test: Sequence[Sample]) -> list[str]:
    """Name the people, or else the files, that are both trained on and tested."""
    people = {sample.subject for sample in train} - {None}
    videos = {sample.recording for sample in train}
    shared = {
        s.subject if s.subject in people else s.file.name for s in test if s.subject in people or s.recording in videos
    }
    return sorted(map(str, shared))


def content_digest(file: Path) -> str:
    """Return the name of a file's content, by which its features are cached. A folder's content is its frames."""
    if file.is_dir():
        return hashlib.sha256(" ".join(map(content_digest, frame_files(file))).encode()).hexdigest()[:32]
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()[:32]


def _digest_or_error(file: Path, opening: bool, skeletons: SkeletonOptions | None) -> str | InputError:
    """Return the file's digest, or the reason why it cannot be used."""
    try:
        source = Source.at(file)
        digest = content_digest(file if file.is_dir() else check_file(replace(source, location=str(file))))
        if opening and skeletons:
            read_skeletons(file, skeletons, notes := list[str]())
            for note in notes:
                log.warning("%s: %s", file, note)
        elif opening and file.suffix.lower() == TRACKS_SUFFIX:
            next(read_tracks(file), None)
        elif opening and not array_cache.holds(f"{digest}-opens"):
            local = Source(source.name, "file", str(file))
            if local.suffix in PICTURE_SUFFIXES:
                read_picture(local)
            elif local.suffix in SOUND_SUFFIXES:
                if not any(recorded_sound(local, threading.Event())):
                    raise InputError(f"{source.name}: no sound in it can be decoded")
            else:
                Decoder(local).close()
            array_cache.keep(f"{digest}-opens", {})
    except OSError as error:
        return InputError(f"{file}: {error.strerror}")
    except InputError as error:
        return error
    return digest


def _without_copies(samples: Sequence[Sample]) -> tuple[list[Sample], list[str]]:
    """Keep one of each set of copies, and return a line for each that goes.

    A test row is the one kept, so that nothing tested is trained on. Copies with different labels all go.
    """
    copies = defaultdict(list)
    for sample in samples:
        copies[sample.digest, sample.span, sample.box].append(sample)
    kept, lines = [], []
    for same in copies.values():
        first, *others = sorted(same, key=lambda sample: not sample.test)
        if len({sample.label for sample in same}) > 1:
            named = listed([f"{sample.file} ({sample.label})" for sample in same])
            lines.append(f"one {noun_for(same)} has different labels, and is left out: {named}")
            continue
        kept.append(first)
        lines += [f"{other.file}: left out, as a copy of {first.file}" for other in others]
    return kept, lines

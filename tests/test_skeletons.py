"""Other programs' skeletons. The writers here follow each program's documentation, by the joints' names."""

import json
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wardsight
from wardsight import InputError
from wardsight.sources.skeleton_files import SkeletonOptions
from wardsight.sources.skeletons.reading import read_skeletons
from wardsight.sources.source import CLIP_SUFFIXES, find_sources
from wardsight.sources.trackfile import read_tracks

BLAZEPOSE = {
    "Nose": 0, "LEye": 2, "REye": 5, "LEar": 7, "REar": 8, "LShoulder": 11, "RShoulder": 12, "LElbow": 13, "RElbow": 14,
    "LWrist": 15, "RWrist": 16, "LHip": 23, "RHip": 24, "LKnee": 25, "RKnee": 26, "LAnkle": 27, "RAnkle": 28,
}  # fmt: skip
COCO_17 = " ".join(BLAZEPOSE)
HALPE_26 = f"{COCO_17} Head Neck Hip LBigToe RBigToe LSmallToe RSmallToe LHeel RHeel"
ARMS = "Nose Neck RShoulder RElbow RWrist LShoulder LElbow LWrist"
REST = "RHip RKnee RAnkle LHip LKnee LAnkle REye LEye REar LEar"
COCO_18 = f"{ARMS} {REST}"
BODY_25 = f"{ARMS} MidHip {REST} LBigToe LSmallToe LHeel RBigToe RSmallToe RHeel"


@pytest.fixture(scope="module")
def frames(sample):
    """For each tick of the sample, each person's (17, 3) points by their number."""
    by_tick = {
        each.tick: dict(zip(each.ids.tolist(), each.poses[:, list(BLAZEPOSE.values())][..., [0, 1, 3]], strict=True))
        for each in (people.only(people.readable) for people in read_tracks(sample))
    }
    return [by_tick.get(tick, {}) for tick in range(max(by_tick) + 1)]


@pytest.fixture(scope="module")
def cough(frames):
    """(40, 17, 3) points of one person who stands."""
    return np.array([frame[1] for frame in frames[:40]])


def flat(points, layout=COCO_17):
    named = dict(zip(BLAZEPOSE, np.asarray(points).tolist(), strict=True))
    return [value for name in layout.split() for value in named.get(name, (0, 0, 0))]


def written(path, content):
    path.parent.mkdir(exist_ok=True, parents=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def alphapose(folder, frames, layout=COCO_17, idx=lambda person: person, name="{}.jpg".format):
    poses = [
        {"image_id": name(number), "category_id": 1, "keypoints": flat(points, layout), "idx": idx(person)}
        for number, frame in enumerate(frames)
        for person, points in frame.items()
    ]
    return written(folder / "alphapose-results.json", poses)


def by_person(folder, frames):
    people = {}
    for number, frame in enumerate(frames):
        for person, points in frame.items():
            people.setdefault(person, {})[f"{number:04}"] = {"keypoints": flat(points), "scores": None}
    return written(folder / "tracked.json", people)


def alphapose_cmu(folder, frames):
    bodies = {
        f"{number}.jpg": [{"joints": flat(p, COCO_18)} for p in frame.values()] for number, frame in enumerate(frames)
    }
    return written(folder / "cmu.json", {k: {"version": "AlphaPose v0.3", "bodies": v} for k, v in bodies.items() if v})


def openpose(folder, frames, layout=BODY_25, name="hall"):
    for number, frame in enumerate(frames):
        people = [{"person_id": [-1], "pose_keypoints_2d": flat(points, layout)} for points in frame.values()]
        written(folder / f"{name}_{number:012}_keypoints.json", {"version": 1.3, "people": people})
    return folder


def padded(frames):
    return np.array([[*frame.values(), *np.zeros((2 - len(frame), 17, 3))] for frame in frames])


def array(folder, points):
    np.save(folder / "poses.npy", points)
    return folder / "poses.npy"


def arrays(folder, **named):
    np.savez(folder / "poses.npz", **named)
    return folder / "poses.npz"


def pyskl(folder, frames):
    points = padded(frames).swapaxes(0, 1)
    return arrays(folder, keypoint=points[..., :2], keypoint_score=points[..., 2], img_shape=(290, 480))


def read(path, fps=10, axes=None, notes=None):
    return list(read_skeletons(path, SkeletonOptions(fps, axes), [] if notes is None else notes))


def alone(points):
    return [{1: each} for each in points]


WRITERS = {
    "AlphaPose, untracked": lambda folder, frames: alphapose(folder, frames, idx=lambda _: [0.0]),
    "Halpe": lambda folder, frames: alphapose(folder, frames, HALPE_26, name="cam2_{:05}.png".format),
    "Halpe, untracked": lambda folder, frames: alphapose(folder, frames, HALPE_26, idx=lambda _: 0.0),
    "by person": by_person,
    "cmu": alphapose_cmu,
    "BODY_25": openpose,
    "COCO-18": lambda folder, frames: openpose(folder, frames, COCO_18),
    "frames first": lambda folder, frames: array(folder, padded(frames)),
    "people first": lambda folder, frames: array(folder, padded(frames).swapaxes(0, 1)),
    "PYSKL": pyskl,
}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_every_format_gives_the_same_people(cough, tmp_path, write):
    frames = [
        {1: points} | ({2: points + np.array([150, 0, 0])} if tick > 9 else {}) for tick, points in enumerate(cough)
    ]
    frames[5] = {}
    expected = read(alphapose(tmp_path / "plain", frames))
    assert [len(people.ids) for people in expected] == [len(frame) for frame in frames]
    for ours, theirs in zip(expected, read(write(tmp_path, frames)), strict=True):
        assert (ours.tick, ours.ids.tolist()) == (theirs.tick, theirs.ids.tolist())
        np.testing.assert_allclose(ours.poses, theirs.poses, atol=0.01)


def test_skeletons_at_20_frames_a_second_give_the_events_of_the_track_file(sample, frames, tmp_path, caplog):
    folder = openpose(tmp_path, [frame for frame in frames for _ in range(2)])
    events, expected = list(wardsight.watch(folder, fps=20)), list(wardsight.watch(sample))
    assert [(each.label, each.person) for each in events] == [(each.label, each.person) for each in expected]
    for ours, theirs in zip(events, expected, strict=True):
        assert (ours.start, ours.end) == pytest.approx((theirs.start, theirs.end), abs=0.5)
    assert ("no picture confirms" in caplog.text, "skipped" in caplog.text) == (True, False)


def test_the_shop_s_points_are_found_to_be_y_x(data):
    people = read(data / "skeletons/shop.alphapose.json", 15, notes=(notes := []))
    assert {number for each in people for number in each.ids.tolist()} == {3, 10, 16, 21}
    assert [("no scores" in note, "as y, x" in note) for note in notes] == [(True, False), (False, True)]
    poses = np.concatenate([each.poses[each.readable] for each in people])
    assert (poses[:, 0, 1] < poses[:, 23, 1]).mean() > 0.95  # noses lie above hips


def test_someone_who_lies_still_is_not_taken_to_stand(cough, tmp_path):
    path = array(tmp_path, cough[..., [1, 0, 2]])
    with pytest.raises(InputError, match="either its people lie down, or its points are y, x"):
        read(path)
    lying, standing = (np.ptp(read(path, axes=axes)[0].xyxy.reshape(2, 2), axis=0) for axes in ("xy", "yx"))
    assert (lying[0] > lying[1], standing[0] > standing[1]) == (True, False)


def test_seen_joints_stay_and_a_hidden_hand_is_not_invented(cough, tmp_path):
    points = cough.copy()
    points[:, 9] = 0
    pose = read(array(tmp_path, points))[20].poses[0]
    assert pose[[15, 17, 19, 21], 3].tolist() == [0] * 4
    np.testing.assert_allclose(pose[[0, 11, 16], :2], points[20, [0, 5, 10], :2], atol=0.01)


def test_people_who_cross_keep_their_numbers_in_any_order(cough, tmp_path):
    steps = np.arange(40)[:, None, None] * np.array([6, 0, 0])
    pair = np.stack([cough + steps, cough * [1.2, 1.2, 1] + steps[::-1]], 1)
    shuffled = np.array([np.random.default_rng(tick).permutation(frame) for tick, frame in enumerate(pair)])
    people = read(arrays(tmp_path, keypoint=shuffled.swapaxes(0, 1)))
    assert len({int(each.ids[each.metre.argmax()]) for each in people}) == 1
    assert max(each.ids.max() for each in people) == 2


def test_missing_frames_are_a_gap_only_where_the_format_writes_empty_ones(cough, tmp_path):
    frames = alone(cough[:10]) + [{}] * 20 + alone(cough[30:])
    assert len(read(alphapose(tmp_path, frames))) == 40
    for file in sorted(openpose(tmp_path / "frames", frames).iterdir())[10:30]:
        file.unlink()
    gaps = [each for each in wardsight.watch_records(tmp_path / "frames", fps=10) if isinstance(each, wardsight.Gap)]
    assert [(gap.start, gap.end) for gap in gaps] == [(1, 3)]


def test_a_folder_stands_for_its_skeletons_unless_it_has_videos(cough, tmp_path):
    wanted = [alphapose(tmp_path / "a", alone(cough[:2])), openpose(tmp_path / "b.mp4", alone(cough[:2]))]
    openpose(tmp_path / "a/sep-json", alone(cough[:2]))
    written(tmp_path / "notes.json", {"camera": 3})
    assert [source.name for source in find_sources([tmp_path], CLIP_SUFFIXES)] == list(map(str, wanted))
    video = written(tmp_path / "hall.mp4", "")
    assert [source.name for source in find_sources([tmp_path], CLIP_SUFFIXES)] == [str(video)]


H36M = [11, 12, 14, 16, 11, 13, 15, 11, 5, 0, 1, 5, 7, 9, 6, 8, 10]
BROKEN = {
    "cut short": lambda to, it: written(to / "a.json", alphapose(to, alone(it)).read_text()[:5000]),
    "not valid JSON at line 1, column 4": lambda to, it: written(to / "a.json", "[1 2]"),
    "not AlphaPose's or OpenPose's": lambda to, it: written(to / "a.json", {"annotations": []}),
    "holds no poses": lambda to, it: written(to / "a.json", []),
    "frame 0.jpg has 48 numbers": lambda to, it: alphapose(to, alone(it), COCO_17.removeprefix("Nose")),
    "no number in its name": lambda to, it: alphapose(to, alone(it), name=lambda _: "anna.jpg"),
    "beyond the limit of 24 hours": lambda to, it: alphapose(to, alone(it), name="202701030200{:02}.jpg".format),
    "has 1 frames a second": lambda to, it: alphapose(to, alone(it), name="{}0.jpg".format),
    "holds one frame": lambda to, it: next(openpose(to, alone(it[:1])).iterdir()),
    "several recordings": lambda to, it: openpose(openpose(to, alone(it[:2])), alone(it[:2]), name="ward"),
    "b_1.json is cut short": lambda to, it: written(openpose(to, alone(it[:2])) / "b_1.json", "").parent,
    "not pixels": lambda to, it: array(to, it / [480, 290, 1]),
    "3-D poses are not read": lambda to, it: array(to, it * [1, 1, 400]),
    "another order": lambda to, it: array(to, it[:, H36M, :2]),
    "y must grow downwards": lambda to, it: array(to, it * [1, -1, 1] + [0, 290, 0]),
    r"shape \(40, 51\)": lambda to, it: array(to, it.reshape(40, -1)),
    "either of the first two axes": lambda to, it: array(to, np.tile(it[0], (5, 5, 1, 1))),
    "no array named keypoints; it has a, b": lambda to, it: arrays(to, a=it, b=it),
    "its scores have the shape": lambda to, it: arrays(to, keypoints=it[..., :2], scores=it[0]),
    "not a NumPy file": lambda to, it: written(to / "a.npz", "PK\x03\x04 and no more"),
}


@pytest.mark.parametrize(("cause", "write"), BROKEN.items(), ids=BROKEN)
def test_a_broken_or_ambiguous_file_gets_its_cause(cough, tmp_path, cause, write):
    with pytest.raises(InputError, match=f"{tmp_path.name}.*{cause}"):
        read(write(tmp_path, cough))


def test_nothing_is_unpickled(tmp_path):
    class Marker:
        def __reduce__(self):
            return (tmp_path / "unpickled").touch, ()

    (tmp_path / "bare.npy").write_bytes(pickle.dumps(Marker()))
    for path in (tmp_path / "bare.npy", array(tmp_path, [Marker()]), arrays(tmp_path, keypoints=[Marker()])):
        with pytest.raises(InputError, match="pickled"):
            read(path)
    assert not (tmp_path / "unpickled").exists()


def test_the_frame_rate_is_never_guessed(cough, tmp_path):
    with pytest.raises(InputError, match="give it, as in --fps"):
        read(array(tmp_path, cough), fps=None)
    assert len(read(arrays(tmp_path, keypoints=cough, fps=20), fps=None)) == 20
    with pytest.raises(InputError, match="skeletons hold no pictures, so rotate"):
        list(wardsight.watch(tmp_path / "poses.npy", fps=10, rotate=90))


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["1", "people"]), inner),
    max_leaves=5,
)


@settings(max_examples=25)
@given(key=st.sampled_from(["image_id", "idx", "keypoints", 0, 17, 50]), value=ANY_JSON)
def test_any_value_in_a_pose_gives_people_or_a_message(cough, tmp_path_factory, key, value):
    poses = [{"image_id": f"{number}.jpg", "idx": 1, "keypoints": flat(cough[number])} for number in range(3)]
    (poses[1] if isinstance(key, str) else poses[1]["keypoints"])[key] = value
    try:
        people = read(written(tmp_path_factory.getbasetemp() / "any.json", poses))
    except InputError as error:
        assert "any.json: " in str(error)
    else:
        assert all(np.isfinite(each.poses).all() and np.isfinite(each.xyxy).all() for each in people)


def test_evaluate_reads_folders_of_frames_and_each_row_s_own_frame_rate(cough, table, tmp_path):
    rows = [
        {"file": openpose(tmp_path / "frames", alone(cough)), "label": "cough", "fps": ""},
        {"file": array(tmp_path, np.repeat(cough, 3, axis=0)), "label": "cough", "fps": 30},
    ]
    with pytest.raises(InputError, match="give --fps, or a column named fps"):
        wardsight.evaluate(table(tmp_path / "labels.csv", rows))
    first, second = wardsight.evaluate(tmp_path / "labels.csv", fps=10).predictions
    assert (first.label, first.scores) == ("cough", pytest.approx(second.scores, abs=0.01))

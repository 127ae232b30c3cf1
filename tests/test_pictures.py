"""Pictures: labels in words, the two recipes, scene graphs and the published layouts."""

import json
import random
import shutil

import numpy as np
import pytest
from PIL import Image

import wardsight
from wardsight import InputError, Protocol
from wardsight.actions.features.relations import graph_from_detections, graph_of
from wardsight.actions.features.scene_graph import graph_beside
from wardsight.actions.features.word_vectors import DIMENSIONS
from wardsight.actions.model_folder import read_manifest
from wardsight.actions.networks.gat import GraphNetwork
from wardsight.perception.picture import Picture
from wardsight.runtime.weights import RESNET
from wardsight.training.datasets.reading import read_samples

CLASSES = {"cycling": "class a", "sleeping": "class b", "using_laptop": "class c"}
AS_WRITTEN = {"as_written": True, "swin": RESNET.name, "convnext": RESNET.name, "steps": 20}
"""A small backbone stands in for both, since the paper's rate needs this many steps to teach anything."""


@pytest.fixture(scope="module")
def stills(data):
    return {name: sorted((data / "stills" / name).iterdir())[:8] for name in CLASSES}


@pytest.fixture(scope="module")
def rows(stills):
    """Under names that say nothing, so that only the pictures can teach."""
    return [
        {"file": file, "label": CLASSES[name], "split": "train" if place < 6 else "test"}
        for name, files in stills.items()
        for place, file in enumerate(files)
    ]


@pytest.fixture(scope="module")
def labels(rows, table, tmp_path_factory):
    return table(tmp_path_factory.mktemp("stills") / "labels.csv", rows)


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(("default", {}), id="default"),
        pytest.param(("scenefusion", {}), id="scenefusion"),
        pytest.param(("scenefusion", AS_WRITTEN), id="scenefusion-as-written", marks=pytest.mark.slow),
    ],
)
def model(request, labels, tmp_path_factory):
    recipe, settings = request.param
    folder = tmp_path_factory.mktemp(recipe)
    assert not wardsight.train(labels, folder, recipe=recipe, settings=settings).errors
    return folder


def test_labels_in_words_need_no_training_and_can_all_be_wrong(run, stills, clip):
    files = stills["cycling"][0], stills["sleeping"][0], clip
    done = run("classify", *files, "--labels", "Cycling, sleeping,mopping", "--json")
    assert [record["label"] for record in done.records] == ["cycling", "sleeping", "other"]
    assert set(done.records[0]["scores"]) == {"other", "cycling", "sleeping", "mopping"}
    assert next(wardsight.classify(stills["cycling"][0], labels="mopping,giving an injection")).label == "other"


@pytest.mark.parametrize(("options", "cause"), [({"labels": " ,"}, "name an"), ({"labels": "a", "model": "."}, "both")])
def test_labels_that_cannot_be_used(options, cause, sample):
    with pytest.raises(InputError, match=cause):
        list(wardsight.classify(sample, **options))


def test_it_learns_and_evaluate_agrees_with_classify(model, labels):
    it = wardsight.evaluate(labels, model=model)
    assert (it.n, it.unit, it.leaky) == (6, "picture", False)
    assert it.accuracy >= 5 / 6
    results = wardsight.classify([row.sample.file for row in it.predictions], model=model)
    for row, result in zip(it.predictions, results, strict=True):
        assert result.scores == pytest.approx(row.scores, abs=0.01)
    if read_manifest(model).recipe == "scenefusion":
        assert list(it.parts) == ["graph", "swin", "convnext", "graph + swin", "graph + convnext", "swin + convnext"]


def test_it_watches_only_if_it_can_say_that_nothing_happens(model, clip):
    if read_manifest(model).recipe == "scenefusion":
        with pytest.raises(InputError, match="all the time"):
            list(wardsight.watch(clip, model=model))
    else:
        assert list(wardsight.watch_records(clip, model=model))[-1].people == 1


def test_a_graph_is_drawn_over_its_picture(model, stills, tmp_path):
    results = wardsight.classify(stills["cycling"][0], model=model, explain=tmp_path)
    if read_manifest(model).recipe == "scenefusion":
        list(results)
        assert np.asarray(Image.open(next(tmp_path.iterdir()))).std() > 20
    else:
        with pytest.raises(InputError, match="no pictures to show"):
            list(results)


@pytest.mark.parametrize("recipe", ["default", pytest.param("scenefusion", marks=pytest.mark.slow)])
def test_shuffled_labels_score_at_chance(recipe, rows, table, tmp_path):
    drawn = [label for _ in CLASSES for label in random.Random(0).sample([*CLASSES.values()] * 2, 6)]
    learnt = [row | {"label": drawn.pop()} for row in rows if row["split"] == "train"]
    labels = table(tmp_path / "labels.csv", learnt)
    it = wardsight.evaluate(labels, recipe=recipe, protocol=Protocol(folds=2))
    assert it.accuracy < 0.56


def test_the_report_has_other_light_and_a_map_of_the_pictures(run, labels, tmp_path):
    options = "--recipe", "default", "--gamma", "2", "--protocol", "random", "--repeats", 2, "--test-share", 0.25
    [record] = run("evaluate", labels, *options, "--out", tmp_path, "--json").records
    assert list(record["by_gamma"]) == ["1", "2"]
    assert record["by_gamma"]["1"]["accuracy"] == record["accuracy"]
    assert "t-SNE" in (tmp_path / "report.html").read_text()


def test_a_recipe_for_clips_refuses_pictures(labels):
    with pytest.raises(InputError, match="learns from clips, and these are pictures"):
        wardsight.evaluate(labels, recipe="restcn")


def test_the_graph_network_is_as_small_as_the_paper_s():
    assert sum(each.numel() for each in GraphNetwork(DIMENSIONS, 25).parameters()) == pytest.approx(110_000, rel=0.05)


@pytest.mark.parametrize(
    ("thing", "person", "box", "predicate"),
    [
        ("chair", [40, 10, 70, 80], [35, 45, 75, 95], "sitting on"),
        ("bed", [10, 40, 90, 60], [5, 45, 95, 90], "lying on"),
        ("cup", [40, 10, 70, 80], [45, 30, 52, 38], "holding"),
        ("tv", [40, 10, 70, 80], [71, 20, 95, 40], "next to"),
        ("tv", [0, 10, 20, 80], [71, 20, 95, 40], None),
    ],
)
def test_relations_follow_from_boxes(thing, person, box, predicate):
    graph = graph_from_detections(
        ["person", thing], np.array([person, box], float), np.array([0.9, 0.8]), {}, (100, 100)
    )
    assert [each.predicate for each in graph.relations] == [predicate] * bool(predicate)


def test_a_user_s_own_graph_is_read_without_its_doubtful_parts(stills, tmp_path):
    objects = [{"name": "Cat", "score": 0.4}, {"name": "Nurse"}, {"name": "mop", "score": 0.7}]
    relations = [{"subject": 1, "predicate": "holding", "object": place} for place in (0, 2)]
    (tmp_path / "a.graph.json").write_text(json.dumps({"objects": objects, "relations": relations}), "utf-8-sig")
    graph = graph_of(Picture(None, shutil.copy(stills["cycling"][0], tmp_path / "a.jpg")))
    assert [thing.name for thing in graph.objects] == ["nurse", "mop"]
    assert [(each.subject, each.object) for each in graph.relations] == [(0, 1)]


@pytest.mark.parametrize(
    "text", ["", "[" * 10_000, '{"objects": [], "relations": [{"subject": 0, "predicate": "on", "object": 1}]}']
)
def test_a_damaged_graph_gets_one_line(text, tmp_path):
    (tmp_path / "a.graph.json").write_text(text)
    with pytest.raises(InputError, match=r"a\.graph\.json: [^\n]+$"):
        graph_beside(tmp_path / "a.jpg")


def written(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return [(sample.file.name, sample.label, sample.test) for sample in read_samples(folder, [])]


def test_stanford_40_as_published(tmp_path):
    files = {"ImageSplits/train.txt": "riding_a_bike_001.jpg\r\n", "ImageSplits/test.txt": "cooking_002.jpg\n\n"}
    assert written(tmp_path, files) == [
        ("riding_a_bike_001.jpg", "riding_a_bike", False),
        ("cooking_002.jpg", "cooking", True),
    ]


def test_voc_as_published_less_the_pictures_of_two_actions(tmp_path):
    lists = {"reading_train": "a 1 1\nb 1 1\nb 2 -1", "phoning_train": "a 1 -1\nb 2 1", "phoning_val": "c  1  1"}
    files = {f"VOCdevkit/VOC2012/ImageSets/Action/{name}.txt": text for name, text in lists.items()}
    assert written(tmp_path, files) == [("a.jpg", "reading", False), ("c.jpg", "phoning", True)]

"""The papers' equations, on small arrays. `test_recipes.py` and `test_pictures.py` train each method as written."""

import math

import numpy as np
import pytest
import safetensors.torch
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import NearestCentroid
from sklearn.utils.estimator_checks import check_estimator

from wardsight import InputError
from wardsight.actions.crop_buffer import CropBuffer
from wardsight.actions.decisions import Classes
from wardsight.actions.features.handcrafted import GLCM, HOG, describe_crops_plainly
from wardsight.actions.features.motion import clip_motion_image, random_differences
from wardsight.actions.networks.backbones import WholeBackbone, backbone
from wardsight.actions.networks.gat import GraphAttention, as_graph
from wardsight.actions.networks.i3d import I3D
from wardsight.actions.networks.inflated import InflatedResNet
from wardsight.actions.networks.restcn import ClipResTCN, fusion_distillation_loss
from wardsight.actions.networks.trained import stored_tensors
from wardsight.actions.whole_clip import WholeClipModel
from wardsight.core import joints
from wardsight.core.window import Window
from wardsight.fusion.evidence import PlainEvidenceFusion
from wardsight.perception.segmentation_as_written import SegmenterAsWritten, UnstatedSettings, em_mask, horn_schunck
from wardsight.recipes import recipe_named
from wardsight.recipes.restcn.as_written import coordinates_of
from wardsight.runtime.run import Run
from wardsight.selection import swarms
from wardsight.selection.entropy import EntropySelector, JointEntropyPCA
from wardsight.selection.fitness import SubsetErrors
from wardsight.selection.serial import SerialConcatenation
from wardsight.training.best_epoch import BestEpoch
from wardsight.training.epochs import Epochs
from wardsight.training.estimators import fit_classifier
from wardsight.training.learner import Schedule
from wardsight.training.loop import train

PAPERS = ("restcn", "flunet", "hybridhr", "classic", "scenefusion")


@pytest.mark.parametrize("name", PAPERS)
def test_one_setting_gives_the_paper_s_values_and_survives_saving(name):
    recipe = recipe_named(name)
    usual, written = recipe.parse_settings({}), recipe.parse_settings({"As-Written": "true"})
    assert (usual.as_written, written.as_written) == (False, True)
    assert all(getattr(written, key) == value != getattr(usual, key) for key, value in written.PAPER_VALUES.items())
    assert recipe.parse_settings(written.model_dump(mode="json")).model_dump() == written.model_dump()


def test_a_given_value_beats_the_paper_s_unless_it_would_do_nothing():
    parse = recipe_named("restcn").parse_settings
    assert parse({"as_written": True}).widths == [32, 64, 128, 256]
    assert parse({"as_written": True, "filters": "4"}).widths == [4, 8, 16, 32]
    with pytest.raises(InputError, match=r"^members: the paper leaves no choice"):
        parse({"as_written": True, "members": 4})


@given(st.integers(1, 90), st.integers(1, 30), st.integers(0, 3))
def test_an_epoch_shows_each_row_once(rows, size, epoch):
    epochs = Epochs(rows, size, seed=0)
    batches = [epochs.at(epoch * epochs.steps + step) for step in range(epochs.steps)]
    assert sorted(np.concatenate(batches)) == list(range(rows))
    assert max(map(len, batches)) <= size


def skeleton(ticks):
    poses = np.random.default_rng(0).uniform(50, 150, (ticks, joints.COUNT, 4)).astype(np.float32)
    return Window(0, np.tile(np.float32([0, 0, 200, 200]), (ticks, 1)), poses, np.full(ticks, 100, np.float32))


def test_a_whole_clip_model_reads_the_clip_once_and_never_answers_an_unlearnt_other():
    class Lengths(WholeClipModel):
        def clip_logits(self, clip, crops):
            return np.log([len(clip), 100 - len(clip)])

        def tensors(self):
            return {}

    model = Lengths(Classes(["other", "cough", "wave"]), 2)
    window = skeleton(70).cut(-model.reach, model.hop + model.reach)
    scores = np.exp(model.score(window, CropBuffer(None, 0)))
    assert scores[window.present] == pytest.approx(np.tile([0, 0.7, 0.3], (70, 1)), abs=1e-6)
    assert not model.knows_other


def test_res_tcn_reads_17_flat_joints_wherever_the_person_stands():
    clip = skeleton(40)
    moved = Window(0, clip.xyxy, clip.poses * np.float32([2, 2, -1, 1]) + np.float32([30, 9, 0, 0]), clip.metre * 2)
    assert coordinates_of(clip).shape == (64, 34)
    assert coordinates_of(moved) == pytest.approx(coordinates_of(clip), abs=1e-5)


def test_res_tcn_begins_with_32_filters_of_size_8_and_has_five_heads():
    network = ClipResTCN(34, 8, [32, 4, 4, 4])
    first = network.blocks[0][0].convolution
    assert (first.weight.shape, first.stride) == ((32, 34, 1, 8), (1, 1))
    assert [len(block) for block in network.blocks] == [3] * 4
    assert network(torch.randn(2, 64, 34)).shape == (5, 2, 8)


def test_res_tcn_s_loss_is_eq_2():
    logits, truths = torch.randn(5, 6, 8, generator=torch.Generator().manual_seed(0)), torch.arange(6)
    soft = (logits / 3).exp() / (logits / 3).exp().sum(-1, keepdim=True)
    cross_entropies = -(torch.eye(8)[truths] * soft.log()).sum(-1)
    by_block = (soft[4] * (soft[4] / soft[:4]).log()).sum(-1) + cross_entropies[:4]
    expected = (by_block.sum(0) + cross_entropies[4]).mean()
    assert fusion_distillation_loss(logits, truths, 3).item() == pytest.approx(expected.item())
    assert fusion_distillation_loss(logits, truths, 3, False).item() == pytest.approx(cross_entropies.sum().item() / 6)


def test_flu_net_s_motion_image_is_eq_2():
    frames = np.random.default_rng(0).integers(0, 256, (6, 224, 224, 3), np.uint8)
    expected = sum(k * np.abs(frames[k - 1].astype(int) - frames[k - 2]) for k in range(2, 7))
    assert np.allclose(clip_motion_image(list(frames)), expected * 255 / expected.max(), atol=1e-3)


@pytest.mark.parametrize(("length", "repeats"), [(21, 1), (5, 2)])
def test_flu_net_draws_differences_in_order_and_repeats_only_in_a_short_clip(length, repeats):
    frames = [np.full((20, 30, 3), level, np.uint8) for level in np.arange(length).cumsum()]
    drawn = random_differences(frames, 8)
    levels = drawn[:, 0, 0, 0].round().astype(int)
    assert drawn.shape == (8, 112, 112, 3)
    assert (levels.tolist(), np.bincount(levels).max()) == (sorted(levels), repeats)


def test_a_wholly_inflated_kernel_is_the_flat_one_repeated():
    flat = backbone("resnet10t")
    kernel = flat.layer2[0].conv1.weight.clone()
    inflated = InflatedResNet(flat)
    assert torch.allclose(flat.layer2[0].conv1.weight, kernel[:, :, None].expand(-1, -1, 3, -1, -1) / 3)
    assert all(len(set(layer.kernel_size)) == 1 for layer in inflated.modules() if isinstance(layer, torch.nn.Conv3d))
    assert inflated.eval()(torch.zeros(1, 32, 32, 32, 3)).shape == (1, 512)


def test_flu_net_s_streams_have_the_paper_s_layers():
    architecture = recipe_named("flunet").parse_settings({"as_written": True, "inflated": "i3d"}).clip_architecture
    with torch.device("meta"):
        flat, deep = architecture.stream(False, 8), architecture.stream(True, 8)
        assert flat(torch.zeros(2, 224, 224, 3)).shape == (2, 8 + 256)
        assert deep(torch.zeros(2, 64, 112, 112, 3)).shape == (2, 8 + 512)
    for stream, dropout in ((flat, 0.6), (deep, 0.7)):
        layers = [*stream.dense, *stream.classifier]
        assert [type(layer).__name__ for layer in layers] == ["Linear", "ReLU", "Dropout"] * 2 + ["Linear"]
        assert layers[2].p == layers[5].p == dropout
    assert (type(flat.backbone), type(deep.backbone)) == (WholeBackbone, I3D)
    assert sum(each.numel() for each in deep.backbone.parameters()) == pytest.approx(12.3e6, rel=0.01)


@pytest.mark.slow
def test_i3d_takes_the_user_s_weights(tmp_path):
    architecture = recipe_named("flunet").parse_settings({"as_written": True, "inflated": "i3d"}).clip_architecture
    own = I3D().state_dict() | {"logits.conv3d.bias": torch.zeros(400)}
    safetensors.torch.save_file(own, tmp_path / "own.safetensors")
    loaded = architecture.stream(True, 8, weights=tmp_path / "own.safetensors").backbone
    assert torch.equal(loaded.Mixed_4c.b1b.conv3d.weight, own["Mixed_4c.b1b.conv3d.weight"])


@pytest.mark.slow
@pytest.mark.parametrize("is_3d", [False, True])
def test_resnest_and_i3d_give_the_same_once_stored_and_converted(is_3d):
    settings = recipe_named("flunet").parse_settings({"as_written": True, "inflated": "i3d", "frames": 32})
    stream = settings.clip_architecture.stream(is_3d, 8).eval()
    stored = settings.clip_architecture.network(is_3d, 8, stored_tensors(stream))
    inputs = torch.rand(stored.shape) * 255
    with torch.no_grad():
        expected = stream(inputs).numpy()
    assert stored(inputs.numpy()) == pytest.approx(expected, abs=0.05 * float(np.abs(expected).max()))


@pytest.mark.parametrize(("limit", "moved"), [(1, 0.1), (math.inf, 5)])
def test_a_schedule_may_leave_gradients_unclipped(limit, moved):
    network = torch.nn.Linear(1, 1, bias=False)
    before = network.weight.item()
    schedule = Schedule(1, 0.1, shape="halving", optimiser="sgd", max_gradient_norm=limit)
    train([network], lambda _: None, lambda *_: 50 * network.weight.sum(), schedule, "", Run())
    assert before - network.weight.item() == pytest.approx(moved, rel=1e-4)


def test_flu_net_s_eq_12_counts_errors():
    rng, truths, folds = np.random.default_rng(0), np.arange(60) % 2, np.arange(60) // 30
    X = rng.normal(size=(60, 1)) + truths[:, None]
    wrong = [
        NearestCentroid().fit(X[folds != fold], truths[folds != fold]).predict(X[folds == fold])
        != truths[folds == fold]
        for fold in (0, 1)
    ]
    assert SubsetErrors(X, truths, folds, counted=True)(np.ones((1, 1), bool)) == pytest.approx([np.mean(wrong)])


def test_hybridhr_s_bees_step_by_at_most_the_distance_to_a_partner():
    sources = np.array([[0.1] * 500, [-0.1] * 500])
    first = next(swarms.plain_bee_colony(sources.copy(), np.ones(2), 2, np.random.default_rng(0)))
    factors = (first - sources) / (sources - sources[::-1])
    assert factors.all()
    assert (factors.min(), factors.max()) == pytest.approx((-1, 1), abs=0.01)


def test_hybridhr_s_fusion_lays_the_selections_end_to_end():
    X = np.column_stack([np.arange(64) % 32, np.arange(64) % 16, np.zeros(64), np.arange(64) % 8 / 100])
    truths = np.arange(64) % 2
    fusion = SerialConcatenation([EntropySelector(3), EntropySelector(1)]).fit(X, truths)
    assert fusion.transform(X).tolist() == X[:, [0, 1, 0]].tolist()
    assert fit_classifier("lda", X, truths, 2, 0, fusion).columns.tolist() == [0, 1, 0]


@pytest.mark.parametrize("estimator", [SerialConcatenation([EntropySelector(2)]), JointEntropyPCA(3, 2, "frames")])
def test_scikit_learn_s_estimator_checks(estimator):
    check_estimator(estimator, on_skip=None)


def test_the_classic_selection_keeps_the_least_distance_between_consecutive_frames():
    clips = np.repeat([0, 1], 20)
    X = np.random.default_rng(0).normal(size=(40, 4)) * [1, 0.1, 0.01, 0.5] + clips[:, None] * [0, 0, 99, 0]
    assert JointEntropyPCA(2, 1, "frames").fit(X, np.zeros(40), clips).columns_.tolist() == [1, 2]
    assert JointEntropyPCA(2, 1, "frames").fit(X, np.zeros(40)).columns_.tolist() == [1, 3]


def test_horn_and_schunck_recover_a_shift():
    down, across = np.mgrid[:32, :32].astype(np.float32)
    before, after = (60 * np.sin((across - 0.5 * t) / 3) + 60 * np.sin((down + 0.25 * t) / 3) for t in (0, 1))
    flow = horn_schunck(before, after, UnstatedSettings(iterations=200))
    assert [np.median(each) for each in flow] == pytest.approx([0.5, -0.25], abs=0.02)


def test_em_takes_whatever_has_the_hue_of_what_moves():
    hue = np.full((20, 20), 0.6) + np.random.default_rng(0).normal(0, 0.002, (20, 20))
    hue[:4] -= 0.5
    moving = np.zeros((20, 20), bool)
    moving[:2] = True
    assert em_mask(hue, moving).tolist() == (hue < 0.3).tolist()


def test_the_classic_fusion_keeps_only_the_pixels_on_which_both_segmentations_match():
    segmenter = SegmenterAsWritten()
    for left in (20, 22):
        pixels = np.full((64, 64, 3), (40, 60, 200), np.uint8)
        pixels[10:50, left : left + 12] = 220, 90, 40
        masks = segmenter.masks(pixels)
    assert masks.em[30, 28] == 1 > masks.em[30, 60]
    assert masks.fused.tolist() == (masks.uniform & (masks.em == 1)).tolist()
    assert 0 < masks.fused.sum() < masks.uniform.sum()


def test_the_classic_features_are_plain_histograms():
    [row] = describe_crops_plainly([[np.random.default_rng(0).integers(0, 256, (128, 64), np.uint8)]])
    assert np.linalg.norm(row[:HOG].reshape(-1, 36), axis=1) == pytest.approx(np.ones(105), abs=1e-4)
    assert (len(row), row[HOG + GLCM :].sum()) == (3863, pytest.approx(1))


def test_graph_attention_is_eq_1_to_3_on_directed_edges():
    vectors = dict(zip(("nurse", "mop", "holding"), np.eye(3, dtype=np.float32), strict=True))
    graph = as_graph(["nurse", "mop"], [(0, "holding", 1)], vectors.get, directed=True)
    layer = GraphAttention(3)
    values = layer.lin_l(graph.nodes).view(2, 2, -1)
    joint = layer.lin_r(graph.nodes[1]) + values.flatten(1) + layer.lin_edge(graph.edges) * torch.tensor([[1], [0]])
    attention = (torch.nn.functional.leaky_relu(joint, 0.2).view(2, 2, -1) * layer.att).sum(-1).softmax(0)
    expected = torch.stack([values[0].mean(0), (attention[..., None] * values).sum(0).mean(0)])
    assert torch.allclose(layer(graph), expected, atol=1e-6)


def test_scene_fusion_s_outputs_are_eq_7_and_9_with_nothing_added():
    templates = np.array([
        [[0.6, 0.3, 0.1], [0.7, 0.2, 0.1], [0.8, 0.1, 0.1]],
        [[0.2, 0.6, 0.2], [0.1, 0.7, 0.2], [0.2, 0.7, 0.1]],
        [[0.1, 0.3, 0.6], [0.2, 0.2, 0.6], [0.2, 0.1, 0.7]],
    ])  # fmt: skip
    profile = np.array([[0.4, 0.4, 0.2], [0.3, 0.6, 0.1], [0.4, 0.1, 0.5]])
    validation = np.eye(3)[[[0, 0, 0], [1, 1, 0], [2, 0, 0]]]  # the members get three, two and one of these right
    fit = np.vstack([templates, validation]).reshape(6, -1), [0, 1, 2] * 2, np.arange(6) >= 3
    [support] = PlainEvidenceFusion(threshold=1).fit(*fit).predict_proba(profile.reshape(1, -1))
    [vote] = PlainEvidenceFusion().fit(*fit).predict_proba(profile.reshape(1, -1))
    assert support == pytest.approx([0.3286, 0.3802, 0.2912], abs=1e-4)
    assert vote == pytest.approx(np.array([3, 2, 1]) / 6 @ profile)


def test_the_best_epoch_is_kept_and_not_the_last():
    network = torch.nn.Linear(1, 1, bias=False)
    torch.nn.init.zeros_(network.weight)
    kept = BestEpoch(network, lambda network: 1 - abs(network.weight.item() - 0.3))
    schedule = Schedule(6, 0.1, shape="halving", epoch=9, momentum=0, optimiser="sgd")
    train([kept], lambda _: None, lambda *_: -network.weight.sum(), schedule, "", Run(), lambda _: kept.validate())
    assert (kept.best.weight.item(), network.weight.item()) == pytest.approx((0.3, 0.6), rel=1e-4)

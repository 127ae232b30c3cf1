import numpy as np
import pytest
import safetensors.torch
import torch

from wardsight import InputError
from wardsight.actions.features.motion import SIDE, differences, group_ticks, motion_image
from wardsight.actions.networks.backbones import backbone, split
from wardsight.actions.networks.inflated import EarlyLayers, late_layers
from wardsight.actions.networks.restcn import ResTCN, distilled_loss
from wardsight.runtime.run import Run
from wardsight.training.learner import Schedule
from wardsight.training.loop import train


@pytest.mark.parametrize(
    ("name", "tunes"),
    [
        ("resnet18", True),
        ("efficientnet_b0", True),
        ("convnext_atto", True),
        ("mobilenetv3_small_050", True),
        ("swin_tiny_patch4_window7_224", True),
        ("vit_tiny_patch16_224", False),
    ],
)
def test_any_timm_model_splits_into_halves_that_give_its_own_features(name, tunes):
    model, pictures = backbone(name), torch.rand(2, SIDE, SIDE, 3) * 255
    (trunk, rest), (plain, everything) = split(model, SIDE, 1), split(model, SIDE, 99)
    with torch.no_grad():
        maps = rest(trunk(pictures))
        assert torch.equal(maps, everything(plain(pictures)))
    assert maps.shape[1] == model.num_features
    assert (bool(list(rest.parameters())), list(plain.parameters())) == (tunes, [])


def test_a_user_s_weights_are_loaded_or_refused_by_name(tmp_path):
    own = backbone("resnet10t")
    safetensors.torch.save_file(own.state_dict(), tmp_path / "own.safetensors")
    loaded = backbone("resnet10t", True, tmp_path / "own.safetensors")
    assert torch.equal(loaded.layer4[0].conv1.weight, own.layer4[0].conv1.weight)
    with pytest.raises(InputError, match=r"own\.safetensors: "):
        backbone("resnet18", True, tmp_path / "own.safetensors")
    with pytest.raises(InputError, match="no model of this name"):
        backbone("resnet19", True)


@pytest.mark.parametrize("name", ["resnet18", "resnet26"])
def test_an_inflated_network_sees_a_still_video_as_the_plain_one_sees_its_picture(name):
    model, picture = backbone(name), torch.rand(1, 64, 64, 3) * 255
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += 0.01  # a new block's last scale is zero, which would hide its convolutions
        trunk, rest = split(model, 64, 1)
        expected = rest(trunk(picture))
        early = EarlyLayers(model, 3)(picture[:, None].repeat(16, 4, 1, 1, 1))
        maps = late_layers(model, 3).eval()(early.transpose(0, 1)[None])
    assert maps.shape[2] == 8
    assert torch.allclose(maps[:, :, 4], expected, rtol=1e-3, atol=1e-3)


def test_the_motion_image_weighs_later_movement_more_and_drops_the_background():
    crops = np.full((9, SIDE, SIDE, 3), 90, np.uint8)
    crops[1, :20], crops[6, -20:] = 190, 190
    _, sums = differences([crops[:5], crops[4:]])
    image = motion_image(dict(enumerate(sums)), 2)
    assert (image[0, 0, 0], image[50, 0, 0], image[-1, 0, 0]) == pytest.approx((127.5, 0, 255))
    assert (group_ticks(1, {3, 4, 6, 8, 9}), group_ticks(1, {5})) == ((4, 6, 8, 8, 8), None)


def test_distillation_pulls_the_blocks_towards_the_fusion_and_not_back():
    logits = ResTCN(7, 3, [4, 8, 16, 32])(torch.randn(2, 60, 7)).detach().requires_grad_()
    targets = torch.randint(3, (2, 60))
    divergence = distilled_loss(logits, targets, 3) - distilled_loss(logits, targets, None)
    soft = (logits / 3).softmax(-1)
    assert divergence.item() == pytest.approx((soft[4] * (soft[4] / soft[:4]).log()).sum().item() / 120, abs=1e-5)
    [slopes] = torch.autograd.grad(divergence, logits)
    assert slopes[4].abs().max() < 1e-7 < slopes[:4].abs().max()


@pytest.mark.parametrize("shape", ["one-cycle", "cosine", "plateau"])
def test_each_schedule_fits_a_line(shape):
    network, x = torch.nn.Linear(1, 1), torch.linspace(-1, 1, 32)[:, None]
    train(
        [network],
        lambda step: x,
        lambda _, x: (network(x).float() - 2 * x).square().mean(),
        Schedule(300, 0.1, shape=shape, epoch=10),
        "",
        Run(),
    )
    assert network.weight.item() == pytest.approx(2, abs=0.05)

"""These tests run the GPU's code on the CPU, and on a GPU if there is one."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import wardsight
from wardsight.runtime.batching import Batcher
from wardsight.runtime.devices import TORCH_CPU, running_on


@pytest.mark.parametrize("device", [TORCH_CPU] + ["cuda"] * torch.cuda.is_available())
def test_a_gpu_gives_the_events_of_the_cpu(biisc, device):
    rows = biisc(subject=["S009"], label=["cough", "scratch"], pose=["standing"], view=["front"])
    files = [row["file"] for row in rows]
    ours, theirs = (sorted(wardsight.watch(files, device=each), key=lambda e: e.source) for each in ("cpu", device))
    assert len(ours) == len(theirs) >= 2
    for one, other in zip(ours, theirs, strict=True):
        assert (one.source, one.person, one.label) == (other.source, other.person, other.label)
        assert (one.start, one.end) == pytest.approx((other.start, other.end), abs=0.21)
        assert one.confidence == pytest.approx(other.confidence, abs=0.05)


def test_calls_that_wait_together_share_a_batch_and_each_gets_its_own_rows():
    sizes, gate = [], threading.Event()

    class Doubling(torch.nn.Module):
        def forward(self, rows):
            gate.wait()
            sizes.append(len(rows))
            if rows.isnan().any():
                raise ValueError("no number")
            return 2 * rows

    batcher, calls = Batcher(Doubling(), "cpu"), [np.full((1 + n % 3, 2 + n % 2), n, np.float32) for n in range(12)]
    with ThreadPoolExecutor(len(calls)) as callers:
        answers = callers.map(batcher, calls)
        time.sleep(0.5)
        gate.set()
    assert all(np.array_equal(answer, 2 * call) for [answer], call in zip(answers, calls, strict=True))
    assert len(sizes) <= 3
    with pytest.raises(ValueError, match="no number"):
        batcher(np.full((1, 2), np.nan))
    assert batcher(np.ones((1, 2)))[0].tolist() == [[2, 2]]


def test_torch_stays_exact_and_repeatable_until_the_last_call_ends(monkeypatch):
    def flags():
        precisions = torch.backends.cuda.matmul.fp32_precision, torch.backends.cudnn.conv.fp32_precision
        return *precisions, torch.backends.cudnn.benchmark, torch.are_deterministic_algorithms_enabled()

    monkeypatch.setattr(torch.backends.cudnn, "benchmark", True)
    before, first, second = flags(), running_on(TORCH_CPU), running_on(TORCH_CPU)
    first.__enter__()
    with second:
        first.__exit__(None, None, None)
        assert flags() == ("ieee", "ieee", False, True)
    assert flags() == before


@pytest.mark.parametrize("device", ["tpu", "cuda:99"])
def test_a_device_that_is_not_there_is_refused_before_anything_is_written(sample, tmp_path, device):
    with pytest.raises(wardsight.InputError, match="neither cpu nor"):
        list(wardsight.watch(sample, device=device, out=tmp_path / "out"))
    assert not (tmp_path / "out").exists()

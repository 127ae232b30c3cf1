"""Seconds per call of the peer's two networks. `speed.py` runs this in an environment of its own.

The peer is Ultralytics' action-recognition example: YOLO11n on every frame, and X-CLIP on 8 crops of each person.
Only its networks are timed, with no decoding, tracking or start-up, which favours it.
"""

import json
import os
import sys
import time
from pathlib import Path

os.environ |= {"OPENVINO_TELEMETRY_OPTOUT": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "YOLO_OFFLINE": "true"}

import nncf
import openvino as ov
import torch
from transformers import XCLIPModel
from ultralytics.nn.tasks import DetectionModel

SECONDS = 2.0


class Video(torch.nn.Module):
    """X-CLIP without its text side, whose result a tuned peer would keep."""

    def __init__(self, xclip):
        super().__init__()
        self.xclip = xclip

    def forward(self, crops):
        frames = self.xclip.visual_projection(self.xclip.vision_model(pixel_values=crops[0])[1])
        return self.xclip.mit(frames[None])[1]


class Boxes(torch.nn.Module):
    def __init__(self, yolo):
        super().__init__()
        self.yolo = yolo

    def forward(self, frame):
        return self.yolo(frame)[0]


def per_call(call, wait=lambda: None):
    """The best of three spells."""
    spells = []
    for _ in range(3):
        start, calls = time.perf_counter(), 0
        while time.perf_counter() - start < SECONDS:
            call()
            calls += 1
        wait()
        spells.append((time.perf_counter() - start) / calls)
    return min(spells)


def tuned(module, example, path, **quantising):
    """Every way of running it that OpenVINO offers on this CPU."""
    paths = {"float": path.with_suffix(".float.xml"), "int8": path.with_suffix(".int8.xml")}
    if not paths["int8"].exists():
        model = ov.convert_model(torch.export.export(module, (example,)), input=list(example.shape))
        ov.save_model(model, paths["float"])
        ov.save_model(nncf.quantize(model, nncf.Dataset([example.numpy()]), subset_size=1, **quantising), paths["int8"])
    times = {}
    for name, file in paths.items():
        for streams in sorted({1, len(os.sched_getaffinity(0))}):
            calls = ov.AsyncInferQueue(ov.Core().compile_model(file, "CPU", {"NUM_STREAMS": streams}), 2 * streams)
            times[f"{name}, {streams} streams"] = per_call(
                lambda q=calls: q.start_async(example.numpy()), calls.wait_all
            )
    return times


@torch.no_grad()
def main(folder):
    yolo = Boxes(
        DetectionModel("yolo11n.yaml", verbose=False).eval().fuse(verbose=False)
    )  # random weights cost the same
    xclip = XCLIPModel.from_pretrained("microsoft/xclip-base-patch32").eval()
    frame, crops, words = torch.rand(1, 3, 416, 640), torch.rand(1, 8, 3, 224, 224), torch.randint(1000, (8, 6))
    times = {
        "torch": {
            "yolo": {"f32": per_call(lambda: yolo(frame))},
            "xclip": {"f32": per_call(lambda: xclip(input_ids=words, pixel_values=crops))},
        },
        "openvino": {
            "yolo": tuned(yolo.eval(), frame, folder / "yolo"),
            "xclip": tuned(Video(xclip).eval(), crops, folder / "xclip", model_type=nncf.ModelType.TRANSFORMER),
        },
    }
    (folder / "times.json").write_text(json.dumps(times))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

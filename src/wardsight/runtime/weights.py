"""This module holds one record for each set of pretrained weights, and downloads and verifies them."""

import hashlib
import logging
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock

from wardsight.core.errors import WardsightError
from wardsight.core.files import atomic_write
from wardsight.runtime.cache import cache_folder, digest_of

log = logging.getLogger(__name__)

TENSORS = "model.safetensors"
"""The file in which a Hugging Face repository keeps its tensors."""


@dataclass(frozen=True)
class Part:
    """This record narrows a set of weights to one module of the network, so that the rest is not downloaded.

    module: the tensors of `TENSORS` that are kept are those whose names begin with this and a dot.
    sha256: that of the file which `download_tensors` makes of them.
    unused: the other files of the source that this module does not need.
    """

    module: str
    sha256: str
    unused: tuple[str, ...] = ()

    @property
    def file(self) -> str:
        """Return the name of its file, which is what `transformers` calls a variant of `TENSORS`."""
        return f"model.{self.module}.safetensors"


@dataclass(frozen=True)
class Weights:
    """This record says where one set of pretrained weights comes from.

    role: what the weights are used for, as `wardsight models` shows it.
    source: a Hugging Face repository at the commit `revision`, or a PyPI wheel at that version.
    files: the SHA-256 of each file, by its path in the source.
    wheel: True if the source is a wheel.
    part: the only tensors that are needed. The whole file serves as well, if it is in the folder. The parts of one
        source share its name, folder and tag, since a network is the same whichever file its tensors came from.
    """

    name: str
    role: str
    source: str
    revision: str
    licence: str
    files: Mapping[str, str]
    wheel: bool = False
    part: Part | None = None

    @property
    def tag(self) -> str:
        """Return a name that changes with the revision and the files. Whatever is made from them is named by it."""
        return f"{self.name}-{digest_of(self.revision, sorted(self.files.values()))}"

    @property
    def folder(self) -> Path:
        """Return the folder of the cache in which the files are kept."""
        return cache_folder() / "weights" / self.name

    def path(self, file: str) -> Path:
        """Return where a file is kept, given its path in the source."""
        return self.folder / Path(file).name

    def missing(self) -> list[str]:
        """Return the needed files that are absent or do not match their checksums."""
        return self._lacking(self._found())

    def fetch(self) -> Path:
        """Return the folder of verified files, downloading those that it lacks."""
        self.fetch_files()
        return self.folder

    def fetch_files(self) -> dict[str, Path]:
        """Do as `fetch` does, and return where each needed file is. `TENSORS` may lead to the file of the part."""
        found = self._found()
        if not self._lacking(found):  # a complete cache may be read-only, with no place for a lock
            return found
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{self.folder}.lock"):
            if files := self.missing():
                log.info("Downloading %s from %s", self.name, self.source)
                try:
                    (self._from_wheel if self.wheel else self._from_hub)(files)
                except Exception as error:  # the hub's client lets its HTTP library's own errors through
                    cause = getattr(error, "strerror", None) or type(error).__name__
                    raise WardsightError(
                        f"{self.name}: could not download from {self.source} ({cause}). Run "
                        f"`wardsight models` on a connected machine and copy its cache folder to {cache_folder()}, "
                        f"or put {' and '.join(files)} (revision {self.revision}) straight into {self.folder}"
                    ) from error
            found = self._found()
        if files := self._lacking(found):
            raise WardsightError(f"{self.name}: {files[0]} from {self.source} has the wrong checksum")
        return found

    def _needed(self) -> list[str]:
        return [file for file in self.files if not (self.part and file in self.part.unused)]

    def _found(self) -> dict[str, Path]:
        return {file: path for file in self._needed() if (path := self._verified(file))}

    def _lacking(self, found: Mapping[str, Path]) -> list[str]:
        return [file for file in self._needed() if file not in found]

    def _verified(self, file: str) -> Path | None:
        """Return where a file, or the needed part of it, is kept with the right checksum, or else None."""
        if self.part and file == TENSORS and _sha256(self.path(self.part.file)) == self.part.sha256:
            return self.path(self.part.file)
        return self.path(file) if _sha256(self.path(file)) == self.files[file] else None

    def _from_hub(self, files: list[str]) -> None:
        from huggingface_hub import hf_hub_download, hf_hub_url

        from wardsight.runtime.partial_download import RangeIgnoredError, download_tensors

        for file in files:
            if self.part and file == TENSORS:
                url = hf_hub_url(self.source, file, revision=self.revision)
                try:
                    download_tensors(url, f"{self.part.module}.", self.path(self.part.file))
                    continue
                except RangeIgnoredError:
                    log.warning("The server does not send parts of files, so all of %s is downloaded", self.name)
            self.path(file).unlink(missing_ok=True)
            hf_hub_download(self.source, file, revision=self.revision, local_dir=self.folder)

    def _from_wheel(self, files: list[str]) -> None:
        # The wheel is only unpacked: installing it would pin NumPy below 2. The weights are alike on all platforms.
        with tempfile.TemporaryDirectory() as scratch:
            target = ["--only-binary=:all:", "--python-version=3.11", "--platform=manylinux_2_28_x86_64"]
            pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--retries=1", "--dest", scratch]
            subprocess.run([*pip, *target, f"{self.source}=={self.revision}"], check=True, stdout=2)
            with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
                for file in files:
                    with atomic_write(self.path(file)) as path:
                        path.write_bytes(wheel.read(file))


def _sha256(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


DETR = Weights(
    name="detr-resnet-50",
    role="finds people and objects",
    source="facebook/detr-resnet-50",
    revision="1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    licence="Apache-2.0",
    files={
        "config.json": "e7bcf3992363f27717a863f14b193140ad2e41d4338ee012730e58a92cae17e6",
        "model.safetensors": "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
    },
)

BLAZEPOSE = Weights(
    name="blazepose",
    role="reads poses",
    source="mediapipe",
    revision="0.10.21",
    licence="Apache-2.0",
    files={
        "mediapipe/modules/pose_landmark/pose_landmark_full.tflite": (
            "e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f"
        ),
        "mediapipe/modules/pose_detection/pose_detection.tflite": (
            "9ba9dd3d42efaaba86b4ff0122b06f29c4122e756b329d89dca1e297fd8f866c"
        ),
    },
    wheel=True,
)

XCLIP = Weights(
    name="xclip-base-patch32",
    role="tells look-alike actions apart",
    source="microsoft/xclip-base-patch32",
    revision="a2e27a78a2b5d802e894b8a1ef14f3a8ce490963",
    licence="MIT",
    files={
        "config.json": "13bb919d1ef16f3b80b03cdf5c575d688dfafd21d12566849cc557b00e058ce3",
        "model.safetensors": "abf286e8cdd0612761c3e42d3a55eca998382dfa67a04a0f3fdcdfa4f150cdbb",
    },
    part=Part("vision_model", "cca13de3dd5883d5846d0766ab867b13218255d28a9aa695e7134f568f85fddd"),
)

SIGLIP = Weights(
    name="siglip2-base-patch16-224",
    role="reads pictures, and labels in words",
    source="google/siglip2-base-patch16-224",
    revision="75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    licence="Apache-2.0",
    files={
        "config.json": "fe8b5fe6d5734360678fd71c11c21e1ea3364bd8598d34295d9206335973ffd7",
        "model.safetensors": "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
        "tokenizer.json": "cb9140fae3ac5122c972d37adf83e1248471a38147ad76f8215c8872c6fd8322",
    },
)
"""The whole of SigLIP 2. Only its halves, below, are fetched."""
SIGLIP_PICTURES = replace(
    SIGLIP,
    role="reads pictures",
    part=Part("vision_model", "9c0ed2787f99ae29931262bb670c76f11cf6863d5d37448a27a0ed99a1185c39", ("tokenizer.json",)),
)
SIGLIP_TEXT = replace(
    SIGLIP,
    role="reads labels in words",
    part=Part("text_model", "9bf68027d495e4f9a1a5f25a2b9b57ef6433e24d746f4e453ec0b6e8b435de91"),
)

MINILM = Weights(
    name="all-MiniLM-L6-v2",
    role="word vectors for scene graphs",
    source="sentence-transformers/all-MiniLM-L6-v2",
    revision="1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    licence="Apache-2.0",
    files={
        "config.json": "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41",
        "model.safetensors": "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
        "tokenizer.json": "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
    },
)


def timm_weights(name: str, role: str, revision: str, sha256: str, licence: str = "Apache-2.0") -> Weights:
    """Return the record of one of timm's models on the hub."""
    return Weights(name, role, f"timm/{name}", revision, licence, {"model.safetensors": sha256})


RESNET = timm_weights(
    "resnet18.tv_in1k",
    "where training flunet starts",
    "bbd144b3e5565108aad885f145491d11bc6ce807",
    "694f673df6520a3158624e8a89af086f59923ee4cd7436fe5bc3bc71d295ad81",
    "BSD-3-Clause",
)

EFFICIENTNET = timm_weights(
    "efficientnet_b0.ra_in1k",
    "where training hybridhr starts",
    "1b5383e5f79cc0f7fc067e372f8f26a5fa73f26a",
    "d569899762ea9b1384ee07f4af64805cf8caa1c55f9253ebb1080dc40e87a2cd",
)

CONVNEXT = timm_weights(
    "convnext_tiny.fb_in22k_ft_in1k",
    "a member of scenefusion",
    "bc48a87f119bae1b06418f5340bfa97ef75d4609",
    "77b619e187de71bce58721689da0c009e84cc20677293d7d43105307e34d868a",
)
SWIN = timm_weights(
    "swin_tiny_patch4_window7_224.ms_in22k_ft_in1k",
    "a member of scenefusion",
    "d80a6aa3419a7f825d780d7dfe7fbf78f4a65039",
    "ccf222293c0b68831517657388e1adbb58094d6cf7c65938abd37f7bf782aa1f",
    "MIT",
)
BACKBONES = {weights.name: weights for weights in (RESNET, EFFICIENTNET, CONVNEXT, SWIN)}
PRETRAINED = (DETR, BLAZEPOSE, XCLIP, SIGLIP_PICTURES, SIGLIP_TEXT, MINILM, *BACKBONES.values())
PRETRAINED_TAGS = tuple(dict.fromkeys(weights.tag for weights in PRETRAINED))
"""Each tag once, for the cache keys of what may rest on any of the weights."""

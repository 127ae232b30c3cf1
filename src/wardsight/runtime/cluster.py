"""This module hands whole files to a Ray cluster. Without one, the same calls run in this process."""

import logging
import os
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit

from wardsight.core.errors import InputError, WardsightError
from wardsight.core.extras import require_extra
from wardsight.runtime import devices
from wardsight.runtime.threads import FILES_AT_ONCE

RETRIES = 5
"""How often a file is given to another worker after the one that had it has died."""
GPU_SHARE = 0.25
"""The share of a GPU that each worker reserves."""

_clusters: list[Cluster] = []


class StoppedError(Exception):
    """The run was stopped before a worker had finished."""


class Cluster:
    """This class runs calls on the workers of a Ray cluster that is already connected.

    slots: how many files its workers can take at once.
    """

    def __init__(self, device: str) -> None:
        import ray

        if device not in (devices.CPU, "cuda"):
            raise InputError(f"device: with --ray it is cpu or cuda, and not {device!r}")
        self._ray, self._device = ray, device
        resources = ray.cluster_resources()
        gpus = GPU_SHARE if device == "cuda" else 0
        # Unless told that it may be called again, a worker with a GPU exits after each file, and drops its networks.
        self._task: Any = ray.remote(num_cpus=1, num_gpus=gpus, max_retries=RETRIES, max_calls=0)(_on_worker)
        cpus = resources.get("CPU", 0)
        self.slots = int(min(cpus, resources.get("GPU", 0) / gpus) if gpus else cpus)
        if not self.slots:
            raise InputError(f"--ray: the cluster has no {'GPU' if gpus else 'CPU'} to work on")

    def call[T](self, work: Callable[..., T], *arguments: object, stop: threading.Event | None = None) -> T:
        """Return what `work` gives on a worker. Setting `stop` cancels it, and raises `StoppedError`."""
        if stop and stop.is_set():
            raise StoppedError
        ray = self._ray
        result = self._task.remote(version("wardsight"), self._device, work, arguments)
        while not ray.wait([result], timeout=0.2)[0]:
            if (stop and stop.is_set()) or self not in _clusters:
                ray.cancel(result, force=True)
                raise StoppedError
        try:
            return ray.get(result)
        except ray.exceptions.RayTaskError as error:
            raise error.cause if isinstance(error.cause, WardsightError) else error from None
        except ray.exceptions.RayError as error:
            raise WardsightError(f"--ray: the cluster gave up on a file ({type(error).__name__})") from error


def _on_worker[T](release: str, device: str, work: Callable[..., T], arguments: tuple[Any, ...]) -> T:
    if release != version("wardsight"):
        raise WardsightError(f"--ray: {socket.gethostname()} has wardsight {version('wardsight')}, and not {release}")
    with devices.running_on(device):
        return work(*arguments)


@contextmanager
def spread_over(address: str | None, device: str = devices.CPU) -> Iterator[Cluster | None]:
    """Connect to a cluster, which `run_on_worker` uses until the block ends.

    address: `HOST:PORT`, or `auto` for the cluster that this machine is in, or None for no cluster.
    """
    if address is None:
        yield None
        return
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    require_extra("ray", "--ray")
    import ray

    ray._private.worker._worker_logs_enabled = False  # or news of a dead worker goes to standard output
    # A worker has one of its machine's cores, and would otherwise start threads for them all.
    one_core = dict.fromkeys(("WARDSIGHT_CORES", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")
    try:
        _check_reachable(address)
        ray.init(address, runtime_env={"env_vars": one_core}, log_to_driver=False, logging_level=logging.ERROR)
    except ray.exceptions.AuthenticationError:
        raise InputError(f"--ray {address}: set RAY_AUTH_MODE and RAY_AUTH_TOKEN as on the cluster's head") from None
    except OSError, ValueError:
        raise InputError(f"--ray {address}: no Ray cluster answers there; give its head's HOST:PORT") from None
    try:
        _clusters.append(cluster := Cluster(device))
        yield cluster
    finally:
        _clusters.clear()
        ray.shutdown()


def _check_reachable(address: str) -> None:
    """Raise `OSError` if nothing listens at an address, where Ray itself would keep trying for many minutes."""
    if address != "auto":
        place = urlsplit(f"//{address}")
        socket.create_connection((place.hostname, place.port or 0), timeout=5).close()


def run_on_worker[T](work: Callable[..., T], *arguments: object) -> T:
    """Return what `work` gives on a worker of the cluster, or in this process if there is no cluster."""
    return _clusters[0].call(work, *arguments) if _clusters else work(*arguments)


def files_at_once() -> int:
    """Return how many files should be in progress to keep the cores, or the cluster, busy."""
    return max(FILES_AT_ONCE, 2 * _clusters[0].slots) if _clusters else FILES_AT_ONCE

"""A real site whose cameras see what a test says, so that it needs no networks. As a script, it is `wardsight`."""

import threading
import uuid
from contextlib import ExitStack
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from unittest.mock import patch

import numpy as np
from rig import Served, SiteClient, wait_until

import wardsight
from wardsight import Event
from wardsight.core.people import People
from wardsight.pipeline.observations import Opened, Seen


def observe(source, model, settings, stop):
    """An empty room. Each file in the camera's folder names an event, and with no folder the camera is dark."""
    yield Opened(live=True)
    folder, nobody = Path(source.location).with_suffix(""), np.zeros(0, int)
    for tick in count():
        if stop.wait(0.1):
            return
        now, fault = datetime.now(UTC), None if folder.exists() else "dark"
        yield Seen(
            People(tick, tick, (100, 100), nobody, np.zeros((0, 4)), np.zeros((0, 33, 4)), nobody, now, fault=fault)
        )
        for file in folder.glob("*"):
            label = file.suffix[1:]
            yield Event(source.name, None, label, tick / 10, tick / 10, 0.9, {label: 0.9}, (0, 0, 9, 9), now, now)
            file.unlink()


def without_networks():
    stack = ExitStack()
    stack.enter_context(patch("wardsight.site.camera_worker.observe", observe))
    stack.enter_context(patch("wardsight.api.serve._load_networks"))
    return stack


def with_cameras(folder, settings, cameras):
    """Each room's events are in its Bed 1, Bed 2 and so on."""
    for place, name in enumerate(cameras, 1):
        (folder / name).mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.tracks").touch()
        bed = f"{{name = 'Bed {place}', polygon = [[0, 0], [0.5, 0], [0.5, 0.5], [0, 0.5]]}}"
        settings += f"\n[[cameras]]\nname = '{name}'\nsource = '{name}.tracks'\nzones = [{bed}]\n"
    return settings


class Scripted:
    def happen(self, label, camera="Room 1"):
        """Return once the camera has reported it."""
        (file := self.data.parent / camera / f"{uuid.uuid4()}.{label}").touch()
        wait_until(lambda: not file.exists(), step=0.005)

    def fall(self, camera="Room 1"):
        """Return its alert."""

        def open_falls():
            return {each["id"]: each for each in self.read("status")["alerts"] if each["kind"] == "fall"}

        before = open_falls()
        self.happen("fall", camera)
        return wait_until(lambda: [each for number, each in open_falls().items() if number not in before])[0]

    def faults(self):
        return "\n".join(self.read("status")["faults"])

    def health(self):
        return self.get("health").json()["status"]


class SiteProcess(Scripted, Served):
    """In a process of its own, which can be killed."""

    def __init__(self, folder, settings, cameras=("Room 1",), **options):
        super().__init__(folder, with_cameras(folder, settings, cameras), script=__file__, **options)


class SiteThread(Scripted, SiteClient):
    """In this process, where it starts at once."""

    def __init__(self, folder, settings, cameras=("Room 1",)):
        settings = with_cameras(folder, settings, cameras)
        (folder / "site.toml").write_text(settings)
        self._patches, self._stop, started = without_networks(), threading.Event(), []
        options = {"port": 0, "stop": self._stop, "ready": lambda *both: started.extend(both)}
        self._thread = threading.Thread(target=wardsight.serve, args=[folder / "site.toml"], kwargs=options)
        self._thread.start()
        wait_until(lambda: started or not self._thread.is_alive())
        super().__init__(folder, *started)

    def __exit__(self, *error):
        super().__exit__(*error)
        self._stop.set()
        self._thread.join()
        self._patches.close()


if __name__ == "__main__":
    from wardsight.cli.main import main

    with without_networks():
        main()

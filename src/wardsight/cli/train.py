"""`wardsight train` learns a model, and shows its held-out figures."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wardsight.cli.console import Device, ModelFolder, Ray, messages, plain, results, table, warn
from wardsight.cli.learning import Axes, ClassList, Data, Fps, Overview, Seed, Set, settings_of, stages
from wardsight.core.extras import require_extra

if TYPE_CHECKING:
    from wardsight.actions.training_record import FalseEvents, TrainingRecord

UNMEASURED = "not measured"


def train(
    data: Data,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The model folder to write.")],
    recipe: Annotated[str, typer.Option(metavar="NAME", help="The method.")] = "default",
    pairs: Set = None,
    steps: Annotated[int | None, typer.Option(help="Short for --set steps=N.", show_default="by data")] = None,
    classes: ClassList = None,
    fps: Fps = None,
    axes: Axes = None,
    seed: Seed = 0,
    device: Device = "cpu",
    ray: Ray = None,
    replace: Annotated[bool, typer.Option("--replace", help="Replace a model in that folder, once done.")] = False,
    adapt: Annotated[bool, typer.Option("--adapt", help="Adapt a model to a site's reviewed events.")] = False,
    model: ModelFolder = None,
) -> None:
    """Learn a model from labelled clips, pictures or sounds. A run that was stopped goes on where it left off."""
    require_extra("train", "`wardsight train`")
    from wardsight.actions.model_folder import read_manifest
    from wardsight.api.train import train
    from wardsight.recipes import recipe_named

    overview = Overview()
    with stages() as progress:
        trained = train(
            data, out, recipe=recipe, settings=settings_of(pairs), steps=steps, classes=classes, seed=seed,
            device=device, ray=ray, replace=replace, adapt=adapt, model=model, progress=progress, overview=overview,
            fps=fps, axes=axes,
        )  # fmt: skip
    if adapt:
        _show_adapted(trained.training)
    elif trained.training.sounds:
        _show_sounds(trained.training)
    else:
        _show(trained.training, pictures=recipe_named(read_manifest(out).recipe).pictures)
    messages.print(plain(f"Model: {out}"))
    overview.exit(trained.errors)


def _show_adapted(training: TrainingRecord) -> None:
    count, before, after = (training.facts[f"reviews{name}"] for name in ("", "_right_before", "_right_after"))
    results.print(f"Right on {count:.0f} held-out reviews: {before:.1%} before, {after:.1%} after.")
    if after <= before:
        warn("adapting has not helped on these reviews; keep the model that you have")


def _show_sounds(training: TrainingRecord) -> None:
    rows = [
        (label, f"{each.found} of {each.clips}", f"{each.flagged} of {each.others}")
        for label, each in training.sounds.items()
    ]
    results.print(table(("Sound", "Found when held out", "Other clips flagged"), rows))
    if min(each.other_seconds for each in training.sounds.values()) < 300:
        warn("under 5 minutes of other sounds tell little about false alarms; add the room's everyday sound as other/")


def _show(training: TrainingRecord, pictures: bool) -> None:
    held_out = training.held_out
    recall = {label: f"{share:.0%}" for label, share in held_out.recall.items()}
    false = {label: str(each.events) if pictures else _false_alarms(each) for label, each in held_out.otherwise.items()}
    rows = [
        (label, str(count), recall.get(label, UNMEASURED), false.get(label, ""))
        for label, count in training.clips.items()
    ]
    results.print(table(("Class", "Rows", "Right when held out", "False alarms"), rows))
    if UNMEASURED in false.values():
        warn("no held-out clip could show these false alarms; add clips labelled other")
    results.print(f"Held-out accuracy {held_out.accuracy:.1%}, balanced accuracy {held_out.balanced_accuracy:.1%}.")
    if training.subjects < 2:
        results.print("No subject column tells who is in each file, so this may be optimistic for new people.")


def _false_alarms(counted: FalseEvents) -> str:
    """Give a count with the time behind it."""
    from wardsight.core.frame import clock

    return f"{counted.events} in {clock(counted.person_hours * 3600)}" if counted.person_hours else UNMEASURED

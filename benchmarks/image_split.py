"""HybridHR-Net's own protocol, which splits a data set's images and not its clips. `methods.py` runs it.

The network is tuned on a random half of all the frames. Near-identical frames so lie on both sides, and the figures are
leaky. The paper also names ten folds without saying of what, so the other half is scored both ways: by a classifier
fitted on the first half, and by ten folds within itself.
"""

import numpy as np
from sklearn.model_selection import StratifiedKFold, train_test_split

from wardsight.actions.crops import whole_frame
from wardsight.actions.decisions import Classes
from wardsight.actions.networks.backbones import backbone, split
from wardsight.actions.networks.trained import stored_tensors
from wardsight.recipes import recipe_named
from wardsight.recipes.hybridhr.tuning import Tuner
from wardsight.runtime.run import Run
from wardsight.sources.source import Source
from wardsight.sources.video import open_recording
from wardsight.training.datasets.reading import read_samples
from wardsight.training.estimators import fit_classifier
from wardsight.training.selectors import fit_selector

SELECTORS = ("none", "bee-colony", "entropy", "serial")
"""These are the paper's four experiments."""


def measure(data, given, device):
    """Return the accuracy on images, with each experiment's as a part."""
    settings, samples = recipe_named("hybridhr").parse_settings(given), read_samples(data, [])
    architecture, classes = settings.architecture, Classes(sorted({sample.label for sample in samples}))
    frozen, layers = split(backbone(settings.backbone, True, settings.weights), architecture.side, architecture.tuned)
    encode = architecture.crop_encoder(architecture.trunk(stored_tensors(frozen))).encode
    frames = [
        (encode([[whole_frame(frame, None, architecture.side)]])[0].astype(np.float16), classes.names.index(each.label))
        for each in samples
        for frame in open_recording(Source.at(each.file)).frames()
    ]
    truths = np.array([label for _, label in frames])
    train, test = train_test_split(np.arange(len(frames)), test_size=0.5, stratify=truths, random_state=0)

    tuner = Tuner(layers, len(classes), len(samples), settings, Run(device=device))
    training = [frames[row] for row in train]
    best, _ = tuner.search(*train_test_split(training, test_size=0.25, random_state=0))
    tuned = stored_tensors(tuner.tune(best, training))
    head = architecture.head(classes, frames[0][0].shape[1:], tuned).in_torch()
    features = np.array([head(views)[0, len(classes) :] for views, _ in frames])

    def accuracy(selector, learnt, scored):
        chosen = settings.model_copy(update={"selector": selector})
        selected = fit_selector(chosen, features[learnt], truths[learnt], np.zeros_like(learnt), 0, as_written=True)
        classifier = fit_classifier(settings.classifier, features[learnt], truths[learnt], len(classes), 0, selected)
        return float(np.mean(classifier(features[scored]).argmax(1) == truths[scored]))

    folds = StratifiedKFold(10, shuffle=True, random_state=0).split(test, truths[test])
    parts = {selector: accuracy(selector, train, test) for selector in SELECTORS}
    parts["ten folds"] = float(np.mean([accuracy(settings.selector, test[one], test[other]) for one, other in folds]))
    return {"accuracy": parts["serial"], "parts": parts}

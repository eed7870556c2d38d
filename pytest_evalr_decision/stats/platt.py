"""Platt scaling: what a judge's probabilities of yes are worth, by the labels."""

import numpy as np
from scipy.special import expit, logit  # type: ignore[import-untyped, unused-ignore]

from .bounds import Floats, Mask

_LEAN_EVIDENCE = 2.0
"""The gain in log likelihood that shows a lean: about two standard errors."""


def recalibrated(p: Floats, y: Mask) -> tuple[Floats, bool]:
    """Each row's chance of a yes label, by Platt scaling, and whether the labels show that the judge leans."""
    margin = np.minimum(p, 1 - p)
    edge = max(float(margin[margin > 0].min(initial=0.01)) / 2, 1e-12)
    odds = logit(p.clip(edge, 1 - edge))
    features = np.stack([odds / (np.sqrt(np.mean(odds**2)) or 1), np.ones(len(p))])
    # The priors keep the slope finite when the labels separate, and the lean small until they show one.
    chance, loss = _logistic(features, y, np.array([0.01, 1.0]))
    _, loss_without_lean = _logistic(features[:1], y, np.array([0.01]))
    return chance, loss_without_lean - loss > _LEAN_EVIDENCE


def _logistic(features: Floats, y: Mask, precision: Floats) -> tuple[Floats, float]:
    """A ridge logistic regression by Newton's method: the fitted chances, and the penalised log loss."""
    weights = np.zeros(len(features))
    for _ in range(30):
        chance = expit(weights @ features)
        curvature = (features * (chance * (1 - chance))) @ features.T + np.diag(precision)
        step = np.linalg.solve(curvature, features @ (y - chance) - precision * weights)
        weights += step
        if abs(step).max() < 1e-4:
            break
    odds = weights @ features
    return expit(odds), float((np.logaddexp(0, odds) - y * odds).sum() + precision @ weights**2 / 2)

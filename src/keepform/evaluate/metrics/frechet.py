"""The Frechet distance between Gaussians fitted to two sets of features, as in FID and SIFID."""

from typing import NamedTuple

import torch
from torch import Tensor


class Gaussian(NamedTuple):
    mean: Tensor
    root: Tensor  # the covariance is root.T @ root


def fit_gaussian(features: Tensor) -> Gaussian:
    """Fits a Gaussian to N x D features, with N of at least 2."""
    features = features.cpu().double()
    mean = features.mean(0)
    return Gaussian(mean, torch.linalg.qr(features - mean, mode="r").R / (len(features) - 1) ** 0.5)


def frechet_distance(a: Gaussian, b: Gaussian) -> float:
    """|mean_a - mean_b|^2 + tr(A + B - 2 sqrt(AB)).

    tr sqrt(AB) is the sum of the singular values of root_a @ root_b.T. Unlike a matrix square root, that stays
    real and exact with fewer pictures than features, which is the usual case here.
    """
    cross = torch.linalg.svdvals(a.root @ b.root.T).sum()
    distance = (a.mean - b.mean).square().sum() + a.root.square().sum() + b.root.square().sum() - 2 * cross
    return max(float(distance), 0.0)

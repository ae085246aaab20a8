"""Scans that do not belong among the others, such as a white panel in a day's folder of soils.

Learning from one would spoil a fit, and would teach the model to accept its like.
"""

import numpy as np

from loamlight.arrays import Mask
from loamlight.calibration.pools import FEWEST_LABELS
from loamlight.calibration.trust.domain import Domain
from loamlight.regressors.folds import sampled_rows
from loamlight.spectra import Spectra

CORE_SHARE = 0.6
MOST_SHARE = 0.25  # more than this is a second material that the lab means to have
MOST_KNOWN = 500
MOST_ROUNDS = 5


def foreign_scans(spectra: Spectra) -> Mask:
    """The rows that a model of the other rows would reject.

    It starts from the most typical ones, so that foreign ones cannot vouch for each other, and adds what those accept.
    """
    if len(spectra) < FEWEST_LABELS:
        return np.zeros(len(spectra), bool)
    known = spectra[sampled_rows(len(spectra), MOST_KNOWN)]
    known = known[np.argsort(-_domain_of(known).typicality(), kind="stable")[: round(CORE_SHARE * len(known))]]
    foreign = rejected_by(known, spectra)
    admitted = np.flatnonzero(~foreign)
    for _ in range(MOST_ROUNDS):
        if not len(admitted) or not len(doubted := np.flatnonzero(foreign)):
            break
        known = Spectra.stack([known, spectra[admitted[sampled_rows(len(admitted), MOST_KNOWN)]]])
        foreign[doubted] = rejected_by(known, spectra[doubted])
        admitted = doubted[~foreign[doubted]]
    return foreign if foreign.mean() <= MOST_SHARE else np.zeros_like(foreign)


def _domain_of(spectra: Spectra) -> Domain:
    copies = np.unique(spectra.fingerprints(), return_inverse=True)[1]  # as folds: a copy is no neighbour
    return Domain.fit(spectra, copies if copies.max() >= FEWEST_LABELS // 2 else np.arange(len(spectra)))[0]


def rejected_by(known: Spectra, spectra: Spectra) -> Mask:
    """The spectra that a model of the `known` ones would reject."""
    if not len(spectra):
        return np.zeros(0, bool)
    domain = _domain_of(known[sampled_rows(len(known), MOST_ROUNDS * MOST_KNOWN)])
    with np.errstate(all="ignore"):
        return np.concatenate([domain.assess(block).foreign for block in spectra.blocks(len(spectra.wavelengths))])

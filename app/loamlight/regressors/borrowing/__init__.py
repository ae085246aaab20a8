"""Borrowing from archives: fit an `ArchiveModel` to each, and give those to `Borrowing` as priors.

See docs/borrowing.md.
"""

from loamlight.regressors.borrowing.archive_model import ArchiveModel, fit_archive_model
from loamlight.regressors.borrowing.regressor import Borrowing

__all__ = ["ArchiveModel", "Borrowing", "fit_archive_model"]

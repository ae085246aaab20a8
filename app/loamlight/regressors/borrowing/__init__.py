"""Borrowing from archives: `learn` once from each, then fit `Borrowing` to each project. See docs/borrowing.md."""

from loamlight.regressors.borrowing.lesson import Lesson, learn
from loamlight.regressors.borrowing.regressor import Borrowing

__all__ = ["Borrowing", "Lesson", "learn"]

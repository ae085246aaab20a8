"""How well estimates agree with reference values."""

from typing import Literal

from pydantic import Field

from loamlight.schemas.base import Deferred

Category = Literal["A", "B", "C", "D", "E", "F"]


class Scores(Deferred):
    """Figures of merit. One that the data cannot define, such as R2 of equal reference values, is null."""

    n: int
    rmse: float
    r2: float | None = Field(description="1 - SSE/SST")
    squared_correlation: float | None
    bias: float = Field(description="mean of predicted minus reference")
    sep: float | None = Field(description="standard deviation of the errors")
    slope: float | None = Field(description="of predicted against reference")
    intercept: float | None
    rpd: float | None = Field(description="standard deviation of the reference values / RMSE")
    rpiq: float | None = Field(description="their interquartile range / RMSE")
    rpd_category: Category | None = Field(description="from A (excellent) to F (unreliable)")


class Metrics(Deferred):
    calibration: Scores | None = Field(None, description="on the samples fitted; always optimistic")
    cross_validation: Scores | None = Field(
        None, description="each sample estimated by a fit that left it out, with its group"
    )
    within_groups: Scores | None = Field(None, description="the same for new samples of groups that the fit knew")
    validation: Scores | None = Field(None, description="on samples held out altogether")

    def unseen(self) -> Scores:
        """Return the scores that a study reports: on the held-out samples if there are any, else cross-validated."""
        if scores := self.validation or self.cross_validation:
            return scores
        raise ValueError("Nothing was measured on unseen samples.")

    def expected(self) -> Scores:
        """Return the scores to expect in service. Held-out samples, which may be the easiest, can only worsen them."""
        return max(self.cross_validation or self.unseen(), self.unseen(), key=lambda scores: scores.rmse)


class Gain(Deferred):
    """The fall in RMSE from the same regressors without the unlabeled pool, in per cent, on true labels."""

    cross_validation: float | None
    validation: float | None = None

"""The thresholds of the flags that concern an estimate, a batch or a class. A model keeps those it was trained with."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Thresholds:
    # beyond_range, both as shares of the reference values' range
    range_margin: float = 0.05
    wild_margin: float = 0.5  # below the lowest, before the estimate is raised to zero
    # coarse_scan
    coarse_harm: float = 0.4  # of the model's error; it adds 8% to that
    # foreign_batch
    fewest_judged: int = 5
    foreign_share: float = 0.45  # of a batch, beyond the batch limit
    chance_share: float = 0.2  # the limit is itself an estimate, so chance gets twice the tenth that it was set at
    samples_per_site: float = 4  # a batch comes in profiles and fields, whose samples are odd together
    batch_significance: float = 0.01
    # uncertain_class
    class_doubt: float = 0.2  # the chance of a worse class from which a result is for review
    missed_share: float = 0.1  # of the samples that truly are worse, at most so many may pass as `ok`
    # parts_disagree
    most_gap: float = 2.5  # times the error of the parts' sum
    # doubtful_analysis. A slipped decimal or another unit puts a value far from its estimate in both of the first ways.
    slip_ratio: float = 5
    slip_deviations: float = 4
    swap_deviations: float = 6  # from what the other analyses say, as when two bags were swapped
    # the analyses of an order that lift foreign_batch, and those that lift unconfirmed
    fewest_confirming: int = 5
    fewest_validating: int = 10

"""From pools of spectra to a measured calibration, and from new scans to estimates."""

from loamlight.calibration.borrowing.archive import Archive
from loamlight.calibration.borrowing.cache import LessonCache
from loamlight.calibration.model import Calibration
from loamlight.calibration.pools import Labels, Pools
from loamlight.calibration.training.fitting import calibrate
from loamlight.calibration.training.validation import Holdout, KennardStone, KFold, LeaveOneOut
from loamlight.calibration.trust.criteria import Criteria

__all__ = [
    "Archive",
    "Calibration",
    "Criteria",
    "Holdout",
    "KFold",
    "KennardStone",
    "Labels",
    "LeaveOneOut",
    "LessonCache",
    "Pools",
    "calibrate",
]

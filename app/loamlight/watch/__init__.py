"""Turn scans that an instrument saves into result files for a LIMS's import folder, each exactly once."""

from loamlight.watch.order_watcher import OrderWatcher
from loamlight.watch.watcher import REVIEW, Watcher

__all__ = ["REVIEW", "OrderWatcher", "Watcher"]

"""From pools to a calibration and its measured error."""

"""Tables of spectra and of reference values, as text or in workbooks. `table.py` has the steps of reading one."""

"""Tables of spectra and of reference values, as text or in workbooks."""

"""An order's results beside a plain prediction of the same scans. It is part of `make bench`."""

from itertools import count

import numpy as np

from benchmarks.measure import duration, print_row, resident_mb, serving, start_table, times, wide_csv
from tests.lab import files, ok
from tests.soils import ASD, fractions, made_up_soils, table

ANALYSES = 30


def measured(spectra, carbon):
    return {"soc": carbon, "n": np.sqrt(carbon) / 10} | {
        header.split()[0].lower(): values for header, values in fractions(spectra).items()
    }


def order_time(service, name, spectra, truth):
    """From sending the analyses, which outdates every result, to having read all the results."""
    route = f"/v1/datasets/{name}"
    ok(service.post("/v1/datasets", json={"name": name, "order": {"client": "Hill Farm", "panel": "routine"}}))
    ok(service.post(f"{route}/spectra", files=files(scans_csv=wide_csv(spectra))))
    references = [
        {"sample_id": spectra.ids[row], "property": measured, "value": values[row]}
        for measured, values in truth.items()
        for row in range(ANALYSES)
    ]

    def results():
        ok(service.post(f"{route}/references", json={"references": references}))
        for offset in range(0, len(spectra) * len(truth), 10_000):
            service.get(f"{route}/results", params={"limit": 10_000, "offset": offset}).raise_for_status()

    with resident_mb(service, api_only=True) as memory:
        return times(results, 1)[0], max(memory)


def main():
    spectra, carbon = made_up_soils(10_100, wavelengths=ASD)
    truth, names = measured(spectra, carbon), count()
    with serving() as service:
        ok(service.upload(table(spectra[-100:], **{name: values[-100:] for name, values in truth.items()})))
        service.run(property=None, model=None, method="auto", properties=list(truth), panel="routine")
        content = wide_csv(spectra[:1000])

        def predict():
            service.post("/v1/predictions?panel=routine", files=files(scans_csv=content)).raise_for_status()

        plain = np.median(times(predict, 3))
        small = np.median([order_time(service, f"o{next(names)}", spectra[:1000], truth) for _ in range(3)], axis=0)
        large = order_time(service, "large", spectra[:10_000], truth)
    start_table("An order of 5 properties and 30 analyses", "Its results", "Beside", "Its time", "Ratio", "Peak memory")
    for work, (seconds, memory), peer, theirs in (
        ("1,000 samples", small, "a plain prediction", plain),
        ("10,000 samples", large, "1,000 samples", small[0]),
    ):
        print_row(
            work, duration(seconds), peer, duration(theirs), f"{seconds / theirs:.2g} x as long", f"{memory:.0f} MB"
        )


if __name__ == "__main__":
    main()

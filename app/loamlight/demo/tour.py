"""The demo's story: a client's order, from its scans through a few analyses to a report."""

from collections.abc import Iterable, Mapping

import numpy as np

from loamlight.calibration.metrics import rmse
from loamlight.client import Client
from loamlight.commands.display import print_table, progress_bar
from loamlight.commands.order_display import print_forecast, print_results
from loamlight.demo.examples import spectra_file
from loamlight.demo.soils import load_positions, load_soils
from loamlight.schemas.names import heading
from loamlight.schemas.orders import OrderResult
from loamlight.schemas.readings import Reference
from loamlight.spectra import Spectra

SOILS, ARCHIVE, PANEL = "SL.125", "soils", "routine"
UNITS = {"SOM": "%", "pH": None, "Clay": "%"}
ORDER, CLIENT = "field-east", "Hill Farm"
ARCHIVED, LABELED, ANALYSES, SHOWN = 75, 50, 10, 6

Truth = Mapping[str, Mapping[str, float]]  # by property and sample


def tour(client: Client) -> None:
    soils = load_soils(SOILS)[0]
    truth = {name: dict(zip(soils.ids, load_soils(SOILS, name)[1].tolist(), strict=True)) for name in UNITS}
    west, east = map(np.sort, np.split(np.argsort(load_positions(SOILS)[:, 0], kind="stable"), [ARCHIVED]))
    print(f"Real soils: set {SOILS} of LimeSoDa (doi:10.1016/j.geoderma.2025.117337, CC BY-SA 4.0).")
    print("The field's west stands in for a lab's archive, and its east for the order of a made-up client.\n")
    _train(client, soils[west], truth)
    _place(client, soils[east])
    _analyse(client, truth)
    _report(client)


def _train(client: Client, soils: Spectra, truth: Truth) -> None:
    client.create_dataset(ARCHIVE)
    client.upload(ARCHIVE, [spectra_file("archive.csv", soils)])
    client.add_references(ARCHIVE, _analyses(client.suggest(ARCHIVE, "SOM", LABELED), truth))
    with progress_bar("Training the lab's panel") as progress:
        client.train_panel(ARCHIVE, list(UNITS), PANEL, progress=progress)
    for name in UNITS:
        client.change_property(ARCHIVE, name, label=name)
    print(f"The lab has a panel of organic matter, pH and clay, trained on {LABELED} analysed soils.\n")


def _place(client: Client, soils: Spectra) -> None:
    white_panel = Spectra.of(soils.wavelengths, np.full(len(soils.wavelengths), 0.99), soils.ids[:1])
    client.place_order(ORDER, CLIENT, panel=PANEL, planned_analyses=ANALYSES)
    client.upload(ORDER, [spectra_file("scans.csv", Spectra.stack([white_panel, soils[1:]]))])
    print(f"1. {CLIENT} sends {len(soils)} soils, and one scan is of the white panel by mistake.")
    faulty = client.order(ORDER).to_rescan
    client.upload(ORDER, [spectra_file("rescan.csv", soils[:1])])
    print(f"   The order asks for a rescan of {', '.join(faulty)}, and gets it.\n")


def _analyse(client: Client, truth: Truth) -> None:
    print("2. Before anything is paid for, it says how far analyses would narrow the other samples' intervals:")
    print_forecast(client.order(ORDER), client.forecast(ORDER))
    before = client.order_results(ORDER).items
    first, *others = UNITS
    chosen = client.suggest(ORDER, first, ANALYSES, also=others)
    client.add_references(ORDER, _analyses(chosen, truth))
    order, after = client.order(ORDER), client.order_results(ORDER).items
    print(f"3. The {len(chosen)} suggested samples are analysed. The first results are now:")
    print_results(order, after[: SHOWN * len(UNITS)])

    rows = []
    for name, found in zip(UNITS, order.properties, strict=True):
        old, new = (
            [result for result in results if result.property == found.property and result.sample_id not in chosen]
            for results in (before, after)
        )
        rows.append((heading(name, found.unit), found.verdict, *_scores(old, truth[name]), *_scores(new, truth[name])))
    print(f"\n   The true values of the other {order.samples - len(chosen)} are known here, so they can be checked:")
    print_table(["Property", "Verdict", "RMSE before", "In interval", "RMSE after", "In interval"], rows)


def _report(client: Client) -> None:
    client.describe_laboratory("Demo Soil Laboratory", "1 Example Road\nExampleton")
    report = client.issue_report(ORDER, authorised_by="The demo")
    print(f"4. Report {report.number} is issued to {report.client}. It can be amended or withdrawn, never altered.\n")


def _analyses(samples: Iterable[str], truth: Truth) -> list[Reference]:
    return [Reference(sample, name, truth[name][sample], unit) for sample in samples for name, unit in UNITS.items()]


def _scores(results: Iterable[OrderResult], truth: Mapping[str, float]) -> tuple[str, str]:
    """The RMSE, and the share of the true values that lie within their intervals."""
    given = [(one.value, one.lower, one.upper, truth[one.sample_id]) for one in results if one.value is not None]
    values, lower, upper, reference = np.array(given, float).T
    return f"{rmse(values, reference):.2f}", f"{np.mean((lower <= reference) & (reference <= upper)):.0%}"

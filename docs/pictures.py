"""Follow the walk-throughs, print their output, and retake the workbench's pictures: `python -m docs.pictures`."""

import io
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pandas as pd
from PIL import Image

from tests.lab import Service, ok
from tests.manual import WALK_THROUGHS, blocks, shell_of
from tests.web.browser import browsing, choose_files, enter_key, find_chromium, settle

IMAGES = Path(__file__).parent / "images"
WIDTH, COLOURS = 1280, 256


def save(name, screenshot):
    image = Image.open(io.BytesIO(screenshot)).convert("RGB")
    image.quantize(COLOURS).save(IMAGES / f"{name}.png", optimize=True)


def card(page, title):
    return page.locator("section.card", has=page.get_by_role("heading", name=title)).first


def one_table(examples):
    """The tutorial's values beside their spectra."""
    values, scans = (pd.read_csv(examples / name, index_col=0) for name in ("results.csv", "scans.csv"))
    return values.join(scans.filter(regex=r"^\d")).to_csv().encode()


def take_pictures(service, examples):
    def visit(path, height=900):
        page.set_viewport_size({"width": WIDTH, "height": height})
        page.goto(path)
        settle(page)

    def latest(kind):
        return f"/jobs/{ok(service.get('/v1/jobs', params={'kind': kind}))['items'][0]['id']}"

    with browsing(find_chromium(), service.url) as (page, _):
        page.goto("/sign-in?next=/admin/keys")
        enter_key(page)
        visit("/models/soc")
        save("model", card(page, "Predicted against measured").screenshot())
        visit("/orders/2026-114/results", 640)
        save("order", page.screenshot())
        visit(latest("survey"), 490)
        save("survey", page.screenshot())
        visit(latest("learning_curve"))
        save("budget", card(page, "Would more analyses pay?").screenshot())
        visit("/datasets/soils/upload")
        choose_files(page, soils_csv=one_table(examples))
        page.wait_for_selector(".beside-plot")
        settle(page)
        save("mapping", page.locator(".stack:has(> .beside-plot)").screenshot())
        page.set_viewport_size({"width": 850, "height": 760})
        page.goto("/v1/datasets/2026-114/reports/2")
        save("report", page.screenshot())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, closing(Service(Path(folder) / "service")) as service:
        service.start()
        subprocess.run(["bash", "-euc", blocks("sh", WALK_THROUGHS)], cwd=folder, env=shell_of(service), check=True)
        service.run("learning_curve")
        take_pictures(service, Path(folder) / "examples")

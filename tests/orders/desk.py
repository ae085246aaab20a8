"""A lab that has a panel, and takes orders."""

from tests.lab import files, ok
from tests.soils import fractions, made_up_soils, table

PROPERTIES = ["soc", "clay", "silt", "sand"]
SOILS, CARBON = made_up_soils(40, seed=1, prefix="N")


def train_panel(lab):
    spectra, carbon = made_up_soils(40)
    ok(lab.upload(table(spectra, **{"SOC (%)": carbon}, **fractions(spectra))))
    validation = {"scheme": "k_fold", "folds": 4, "group_by": False}
    lab.run(property=None, model=None, properties=PROPERTIES, panel="day", validation=validation)


class Order:
    def __init__(self, lab, name="o1", client="Hill Farm", spectra=SOILS, **details):
        self.lab, self.route = lab, f"/v1/datasets/{name}"
        ok(lab.post("/v1/datasets", json={"name": name, "order": {"client": client, "panel": "day", **details}}))
        if spectra is not None:
            self.scan(spectra)

    def get(self, path, **query):
        return self.lab.get(f"{self.route}/{path}", params=query)

    def post(self, path, **body):
        return self.lab.post(f"{self.route}/{path}", json=body)

    def scan(self, spectra, **columns):
        sent = {"files": files(scans_csv=table(spectra, **columns)), "data": {"quantity": "reflectance"}}
        return ok(self.lab.post(f"{self.route}/spectra", **sent))

    def analyse(self, ids, values, name="soc", **fields):
        rows = [{"sample_id": i, "property": name, "value": value} for i, value in zip(ids, values, strict=True)]
        return ok(self.post("references", references=rows, **fields))

    def results(self, name="soc"):
        return {item["sample_id"]: item for item in ok(self.get("results", property=name, limit=1000))["items"]}

    def view(self):
        return ok(self.get("order"))

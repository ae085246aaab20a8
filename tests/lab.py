"""Two ways to meet the service: in this process, or as the installed command on loopback."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx

from loamlight.jobs import attempt, lifecycle
from loamlight.schemas.jobs import UNFINISHED
from tests.soils import made_up_soils, table

ENDLESS = {"kind": "order_sweep", "methods": ["rf"], "orders": [step / 200 for step in range(400)]}
KEY = "an-admin-key-for-tests"
COMMAND = Path(sys.executable).with_name("loamlight")


def ok(response):
    assert response.is_success, f"{response.status_code} {response.text[:1000]}"
    return response.json() if response.content else None


def refused(response, status=422):
    """The refusal's text."""
    assert response.status_code == status, f"{response.status_code} {response.text[:1000]}"
    assert response.headers["content-type"] == "application/problem+json"
    return response.json()["detail"]


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return outcome


def files(**contents):
    """`a_csv=...` is sent as a.csv."""
    return [("files", (".".join(name.rsplit("_", 1)), content)) for name, content in contents.items()]


class Lab:
    """An admin's client. Without a worker, `finish` runs a job here, as a worker's child process would."""

    def __init__(self, http, store=None):
        self.http, self.store = http, store
        self.get, self.post, self.patch, self.delete = http.get, http.post, http.patch, http.delete

    def upload(self, content, dataset="soils", route="spectra", **fields):
        self.post("/v1/datasets", json={"name": dataset})
        sent = files(upload_csv=content) if isinstance(content, bytes) else content
        return self.post(f"/v1/datasets/{dataset}/{route}", files=sent, data=fields)

    def stock(self, count=60, labeled=40, dataset="soils", **options):
        spectra, carbon = made_up_soils(count, **options)
        sites = [f"site {row % 5}" for row in range(count)]
        ok(self.upload(table(spectra, **{"SOC (%)": carbon[:labeled], "site": sites}), dataset))
        return spectra, carbon

    def submit(self, kind="train", **fields):
        usual = {"dataset": "soils"} | ({} if kind == "outliers" else {"property": "soc"})
        usual |= {"model": "soc", "method": "plsr"} if kind == "train" else {}
        return self.post("/v1/jobs", json={"kind": kind, **usual, **fields})

    def job(self, job_id):
        return ok(self.get(f"/v1/jobs/{job_id}"))

    def finish(self, job_id):
        if self.store:
            with self.store.write("system") as db:
                number = lifecycle.begin_attempt(db, job_id)
            attempt.run(self.store, job_id, number)
        return eventually(lambda: (job := self.job(job_id))["status"] not in UNFINISHED and job)

    def run(self, kind="train", **fields):
        job = self.finish(ok(self.submit(kind, **fields))["id"])
        assert job["status"] == "succeeded", job["error"]
        return job["result"]

    def predict(self, spectra, model="soc", **query):
        sent = {"files": files(new_csv=table(spectra)), "data": {"quantity": "reflectance"}}
        return ok(self.post(f"/v1/models/{model}/predictions", params=query, **sent))

    def bearer(self, role):
        return {"Authorization": f"Bearer {ok(self.post('/v1/keys', json={'name': role, 'role': role}))['key']}"}


class Service(Lab):
    """`loamlight serve` on a free port, in a process group of its own."""

    def __init__(self, folder, database_url=None, command=COMMAND):
        self.executable = command
        self.reservation = socket.socket()
        self.reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.reservation.bind(("127.0.0.1", 0))
        self.port = self.reservation.getsockname()[1]
        if sys.platform != "linux":  # only Linux lets the service share it, while it gives the port to nobody else
            self.reservation.close()
        self.url, self.folder, self.processes = f"http://127.0.0.1:{self.port}", folder, []
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("LOAMLIGHT_")}
        inherited.pop("PYTHONDONTWRITEBYTECODE", None)  # or each of its processes compiles the package anew
        self.environment = inherited | {
            "LOAMLIGHT_DATA_DIR": str(folder),
            "LOAMLIGHT_DATABASE_URL": database_url or "",
            "LOAMLIGHT_ADMIN_KEY": KEY,
            "LOAMLIGHT_URL": self.url,
            "LOAMLIGHT_KEY": KEY,
        }
        headers = {"Authorization": f"Bearer {KEY}"}
        super().__init__(httpx.Client(base_url=self.url, headers=headers, timeout=300, trust_env=False))

    def launch(self, *arguments, **environment):
        self.folder.mkdir(exist_ok=True)
        with (self.folder / "log").open("ab") as log:
            options = {"stdout": log, "stderr": log, "start_new_session": True}
            self.processes.append(
                subprocess.Popen([self.executable, *arguments], env=self.environment | environment, **options)
            )
        return self.processes[-1]

    def start(self, workers=1, **environment):
        process = self.launch("serve", "--port", str(self.port), "--workers", str(workers), **environment)

        def answers():
            assert process.poll() is None, self.log()
            with suppress(httpx.TransportError):
                return self.get("/health").is_success

        eventually(answers)
        return process

    def command(self, *arguments, **environment):
        options = {"env": self.environment | environment, "capture_output": True, "text": True, "timeout": 300}
        return subprocess.run([self.executable, *map(str, arguments)], **options)

    def log(self):
        return (self.folder / "log").read_text()

    def kill(self):
        """As a power cut would."""
        while self.processes:
            process = self.processes.pop()
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL) if os.name == "posix" else process.kill()
            process.wait()

    def close(self):
        self.kill()
        self.http.close()
        self.reservation.close()

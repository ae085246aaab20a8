"""The DBOS queue, in the service's own database. A job's row and its place in the queue are one transaction."""

from datetime import timedelta

from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer
from pydantic import BaseModel

from loamlight.jobs import lifecycle
from loamlight.schemas.jobs import JobView
from loamlight.store import migrating
from loamlight.store.columns import now
from loamlight.store.database import Store, Transaction

APPLICATION = "loamlight"
QUEUE = "jobs"
WORKFLOW = "run_job"
# DBOS's default is a hash of the code, which would strand interrupted jobs at every upgrade.
APPLICATION_VERSION = "1"
KEPT = timedelta(days=1)
ENDED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]


def database_url(store: Store) -> str:
    return store.engine.url.render_as_string(hide_password=False)


def migrate(store: Store) -> None:
    """Bring our tables and DBOS's up to date. Any number of processes may do this at once."""
    migrating.upgrade(store.engine)
    DBOS.migrate(database_url(store))


class Queue:
    def __init__(self, store: Store) -> None:
        self._client = DBOSClient(
            system_database_url=database_url(store),
            serializer=DBOSPortableJSONSerializer(),  # the default is pickle
            application_name=APPLICATION,
            retry_connection_errors=False,
            lazy=True,
        )

    def submit(self, db: Transaction, request: BaseModel) -> JobView:
        job = lifecycle.create(db, request.model_dump(mode="json"))
        self.enqueue(db, job.id)
        return job

    def enqueue(self, db: Transaction, job_id: str) -> None:
        self._client.enqueue_in_transaction(
            db,
            {"workflow_name": WORKFLOW, "queue_name": QUEUE, "workflow_id": job_id, "app_version": APPLICATION_VERSION},
            job_id,
        )

    def prune(self, kept: timedelta = KEPT) -> None:
        """Drop DBOS's records of jobs that have ended. Each job's own row keeps its history and result."""
        before = (now() - kept).isoformat()
        while ended := self._client.list_workflows(
            status=ENDED, end_time=before, limit=500, load_input=False, load_output=False
        ):
            self._client.delete_workflows([workflow.workflow_id for workflow in ended])

    def close(self) -> None:
        self._client.destroy()

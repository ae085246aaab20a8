"""Which order a watched subfolder stands for. No two folders ever share one."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from loamlight.atomic import write_readable
from loamlight.client import Client
from loamlight.errors import ConflictError, NotFoundError
from loamlight.readers.upload import CLUTTER
from loamlight.schemas.datasets import DatasetView
from loamlight.schemas.names import printable
from loamlight.watch.inbox import spelled_out

NAME_CHARACTERS = 90  # leaves room for a number, in the 100 of a data set's name


@dataclass(frozen=True)
class OrderFolder:
    """`CLIENT/ORDER`, or just `ORDER`."""

    parts: tuple[str, ...]

    def __str__(self) -> str:
        return "/".join(map(as_text, self.parts))

    @property
    def client(self) -> str:
        return as_text(self.parts[0])

    @property
    def identity(self) -> str:
        return hashlib.sha256(ascii(self.parts).encode()).hexdigest()

    def order_names(self) -> Iterator[str]:
        """Its own name, and then those to take if that one is another client's."""
        names = [as_text(part) for part in reversed(self.parts)]
        first, full = _as_name(names[0]), _as_name(" ".join(names))
        yield from dict.fromkeys([first, full])
        yield from (f"{full} {number}" for number in count(2))


class Placement(BaseModel):
    order: str
    created_at: datetime  # tells the order from a later one of the same name


class Placements:
    """Each folder's order, noted on disk, so that correcting an order's client does not part it from its folder."""

    def __init__(self, client: Client, records: Path, new_order: Mapping[str, Any]) -> None:
        self.client, self.records, self.new_order = client, records, new_order
        records.mkdir(parents=True, exist_ok=True)

    def lookup(self, folder: OrderFolder) -> str | None:
        """The folder's order, if it has one. Raises `NotFoundError` if that was removed."""
        if not (record := self.records / f"{folder.identity}.json").exists():
            return None
        placement = Placement.model_validate_json(record.read_bytes())
        with suppress(NotFoundError):
            if self.client.dataset(placement.order).created_at == placement.created_at:
                return placement.order
        raise NotFoundError(f"The order {placement.order!r} was removed; rename its folder to place another.")

    def find_or_place(self, folder: OrderFolder) -> str:
        if order := self.lookup(folder):
            return order
        # Each order has a result file, and Windows does not tell names apart by their letter case.
        others = (Placement.model_validate_json(record.read_bytes()) for record in self.records.glob("*.json"))
        taken = {placement.order.casefold() for placement in others}
        free = (self._placed(name, folder) for name in folder.order_names() if name.casefold() not in taken)
        dataset = next(dataset for dataset in free if _is_meant(dataset, folder))
        placement = Placement(order=dataset.name, created_at=dataset.created_at)
        write_readable(self.records / f"{folder.identity}.json", placement.model_dump_json().encode())
        return dataset.name

    def _placed(self, name: str, folder: OrderFolder) -> DatasetView:
        with suppress(ConflictError):
            self.client.place_order(name, folder.client, **self.new_order)
        return self.client.dataset(name)


def subfolders(folder: Path) -> list[Path]:
    visible = (path for path in folder.iterdir() if not path.name.startswith((".", "~", "$")))
    return sorted(path for path in visible if path.is_dir() and not CLUTTER.search(f"{path.name}/"))


def _is_meant(dataset: DatasetView, folder: OrderFolder) -> bool:
    """A folder that names no client can only mean the order of exactly its name."""
    if dataset.client is None:
        return False
    return dataset.name == str(folder) or dataset.client.casefold().split() == folder.client.casefold().split()


def as_text(name: str) -> str:
    return printable(spelled_out(name))


def _as_name(text: str) -> str:
    """With only the characters that a data set's name may have."""
    return re.sub(r"[^\w .+-]", "-", text).lstrip(" .+-")[:NAME_CHARACTERS].rstrip(" .") or "order"

"""Keeping results between runs, under a key that is everything that they rest on."""

import json
from collections.abc import Callable
from typing import TYPE_CHECKING

from mpikit.model.fields import Json

if TYPE_CHECKING:
    from mpikit.caching.store import Store


def remembered(store: "Store | None", grounds: Json, work_out: Callable[[], Json]) -> Json:
    """Return what `work_out` gave when it last had these grounds. A failure is never kept."""
    if store is None:
        return work_out()
    key = store.key(grounds)
    if (text := store.get(key)) is None:
        text = json.dumps(work_out())
        store.put(key, text)
    return json.loads(text)

"""Keeping results between runs, under a key that is everything that they rest on."""

import json
from collections.abc import Callable
from typing import TYPE_CHECKING

from mpikit.model.fields import Json

if TYPE_CHECKING:
    from mpikit.caching.cache import Cache


def remembered(cache: "Cache | None", grounds: Json, work_out: Callable[[], Json]) -> Json:
    """Return what `work_out` gave when it last had these grounds. A failure is never kept."""
    if cache is None:
        return work_out()
    key = cache.key(grounds)
    if (text := cache.get(key)) is None:
        text = json.dumps(work_out())
        cache.put(key, text)
    return json.loads(text)

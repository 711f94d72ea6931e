"""JSON documents. kubectl does not read these as YAML: tabs and `\\/` are fine in them."""

import json
import math
import re
from collections.abc import Iterator
from itertools import islice

from mpikit.model.fields import FieldPath, Json, Object
from mpikit.text import faults, limits
from mpikit.text.faults import Fault, invalid
from mpikit.text.file import without_surrogates
from mpikit.text.parsed import Parsed
from mpikit.text.positions import Extent
from mpikit.text.scalars import as_json_number
from mpikit.text.size import check_size

_BETWEEN_VALUES = re.compile(r"[\s,:]*")


def parse_json(text: str, start: int) -> tuple[Parsed, int]:
    """Read the object at `start`, and return it with its end. Raises ParseError.

    The extents count from `start`, and so do those of the warnings.
    """
    repeats = False

    def mapping(pairs: list[tuple[str, Json]]) -> Object:
        nonlocal repeats
        if len(pairs) > limits.MAX_ENTRIES:
            raise faults.too_many_entries(start)
        result = dict(pairs)
        repeats = repeats or len(result) < len(pairs)
        return result

    decoder = json.JSONDecoder(
        object_pairs_hook=mapping, parse_float=_float, parse_int=_integer, parse_constant=_float
    )
    try:
        data, end = decoder.raw_decode(text, start)
    except json.JSONDecodeError as error:
        hint = "look for a missing or stray comma, quote or bracket"
        problem = error.msg.removesuffix(" at").removesuffix(" starting")
        raise invalid(f"broken JSON: {problem[0].lower()}{problem[1:]}", hint, error.pos) from None
    except RecursionError:
        raise faults.too_deep(start) from None
    except OverflowError as error:
        number = error.args[0]
        at = text.find(number, start)
        if len(number) > limits.MAX_NUMBER_LENGTH:
            raise faults.too_long_a_number(at) from None
        raise invalid(f"`{number}` is not a finite number", "put it in quotes", at) from None
    check_size(data, start)
    extents = _Extents(text[start:end])
    if "\\ud" in extents.text or "\\uD" in extents.text:  # Go replaces half a surrogate pair.
        data = json.loads(without_surrogates(json.dumps(data, ensure_ascii=False)))
    warnings = tuple(islice(extents.repeated_keys(), limits.MAX_FAULTS)) if repeats else ()
    return Parsed(data, extents.extent, warnings), end


def _integer(text: str) -> int | float:
    return int(text) if len(text) <= 20 else _float(text)


def _float(text: str) -> int | float:
    if len(text) > limits.MAX_NUMBER_LENGTH or not math.isfinite(float(text)):
        raise OverflowError(text)
    return as_json_number(float(text))


class _Extents:
    """Finds entries one level at a time, so that only the paths asked for cost anything."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._decode = json.JSONDecoder().raw_decode
        self._levels: dict[int, dict[str | int, Extent]] = {}

    def extent(self, path: FieldPath) -> Extent:
        extent = Extent(0, 0, 0, len(self.text))
        for step in path:
            if extent.start not in self._levels:
                self._levels[extent.start] = dict(self._entries(extent.start))
            extent = self._levels[extent.start][step]
        return extent

    def repeated_keys(self, start: int = 0, path: FieldPath = ()) -> Iterator[Fault]:
        seen = set()
        for step, extent in self._entries(start):
            if step in seen:
                yield faults.duplicate_key((*path, step), extent.key_start, extent.key_end)
            seen.add(step)
            if self.text[extent.start] in "{[":
                yield from self.repeated_keys(extent.start, (*path, step))

    def _entries(self, opening: int) -> Iterator[tuple[str | int, Extent]]:
        position, index = self._skip(opening + 1), 0
        while self.text[position] not in "}]":
            step: str | int = index
            key_start = key_end = position
            if self.text[opening] == "{":
                key, key_end = self._decode(self.text, position)
                step = without_surrogates(key)
                position = self._skip(key_end)
            end = self._decode(self.text, position)[1]
            yield step, Extent(key_start, key_end, position, end)
            position, index = self._skip(end), index + 1

    def _skip(self, position: int) -> int:
        gap = _BETWEEN_VALUES.match(self.text, position)
        return gap.end() if gap else position

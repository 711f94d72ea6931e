"""The cache on disk: JSON texts in one SQLite file. Whatever goes wrong with it is only a miss."""

import contextlib
import json
import os
import sqlite3
from collections.abc import Set
from enum import Enum
from hashlib import blake2b
from zlib import crc32

from mpikit.caching.code import code_digest, code_stamps
from mpikit.model.fields import Json

MAX_BYTES = 256 * 2**20

_FILE_NAME = "cache-1.sqlite3"
_SECONDS_TO_WAIT = 0.5
_DIGEST_BYTES = 20
_FAULTS = (sqlite3.Error, OSError, UnicodeError)


class Cache:
    """Reads at once, and writes all in one step when it is saved. A copy can go to a worker."""

    def __init__(self, folder: str) -> None:
        self._file = os.path.join(folder, _FILE_NAME)
        self._connection: sqlite3.Connection | None = None
        self._new: dict[bytes, str] = {}
        self._has_failed = False
        self._code = b""
        # To read all of the code takes longer than to see that none of it was touched.
        untouched = self.key(code_stamps())
        if (digest := self.get(untouched)) is None:
            self.put(untouched, digest := code_digest())
        self._code = bytes.fromhex(digest)

    def __getstate__(self) -> dict[str, object]:
        """Where workers are not forked, as on macOS, they are sent the cache, and connect anew."""
        return vars(self) | {"_connection": None}

    def key(self, grounds: Json, content: bytes = b"") -> bytes:
        """Return the key for what mpikit's present code makes of these grounds and this content."""
        return _digest(self._code, _ENCODER.encode(grounds).encode(), b"\0", content)

    def get(self, key: bytes) -> str | None:
        if key in self._new:
            return self._new[key]
        if self._has_failed or not (self._connection or os.path.exists(self._file)):
            return None  # To look makes no file, which a search of its folder would then count.
        try:
            query = "SELECT value, checksum FROM entries WHERE key = ?"
            for value, checksum in self._connect().execute(query, (key,)).fetchall():
                if type(value) is bytes and checksum == crc32(key + value):
                    return value.decode()
                raise sqlite3.DatabaseError("a bit has flipped, which SQLite does not notice")
        except _FAULTS as error:
            self._give_up(error)
        return None

    def put(self, key: bytes, text: str) -> None:
        self._new[key] = text

    def save(self) -> None:
        """Write what is new, and let go of the file: no connection may cross a fork."""
        new, self._new = self._new, {}
        try:
            if new and not self._has_failed:
                self._write(new)
        except _FAULTS as error:
            self._give_up(error)
        if self._connection:
            self._connection.close()
        self._connection = None

    def _give_up(self, error: Exception) -> None:
        self._has_failed = True  # Or each file would wait for the same lock.
        if _is_damage(error):  # The next run starts afresh.
            with contextlib.suppress(OSError):
                os.remove(self._file)

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            os.makedirs(os.path.dirname(self._file), mode=0o700, exist_ok=True)
            self._connection = sqlite3.connect(self._file, timeout=_SECONDS_TO_WAIT)
            self._connection.execute("PRAGMA synchronous = OFF")  # Checksums tell of a power cut.
            self._connection.execute(_CREATE)
        return self._connection

    def _write(self, entries: dict[bytes, str]) -> None:
        database = self._connect()
        (page_bytes,) = database.execute("PRAGMA page_size").fetchone()
        most_pages = MAX_BYTES // page_bytes
        database.execute(f"PRAGMA max_page_count = {most_pages}")
        query = "SELECT page_count - freelist_count FROM pragma_page_count, pragma_freelist_count"
        rows = ((key, text.encode(), crc32(key + text.encode())) for key, text in entries.items())
        with database:
            if database.execute(query).fetchone()[0] > most_pages // 2:
                database.execute(_DROP_THE_OLDER_HALF)
            database.executemany("REPLACE INTO entries VALUES (?, ?, ?)", rows)


_CREATE = "CREATE TABLE IF NOT EXISTS entries (key UNIQUE, value, checksum)"
_DROP_THE_OLDER_HALF = """
DELETE FROM entries WHERE rowid <= (SELECT (min(rowid) + max(rowid)) / 2 FROM entries)
"""
_PASSING = ("BUSY", "LOCKED", "FULL", "READONLY", "CANTOPEN", "IOERR", "PERM")


def _is_damage(error: Exception) -> bool:
    name = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_")
    return not (isinstance(error, OSError) or name.startswith(_PASSING))


def _digest(*parts: bytes) -> bytes:
    return blake2b(b"".join(parts), digest_size=_DIGEST_BYTES).digest()


def _as_data(value: object) -> Json:
    """Any other type is refused, so that nothing can slip into a result unseen by its key."""
    if isinstance(value, Set):
        return sorted(value)
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, bytes):
        return _digest(value).hex()
    raise TypeError(f"{type(value).__name__} cannot be part of a key")


_ENCODER = json.JSONEncoder(default=_as_data, check_circular=False)

"""A user's file as bytes or as text, however it was compressed and encoded."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import cast

from charset_normalizer import from_bytes
from xopen import xopen

from tokengeo.errors import UserError


@contextmanager
def decompressed(path: Path) -> Iterator[BufferedReader]:
    """The file as a stream. Any error of the block is taken for a fault of the file."""
    if {".zip", ".7z", ".rar", ".tar", ".tgz"} & {ending.lower() for ending in path.suffixes[-2:]}:
        raise UserError(f"{path} is an archive, which may hold many files. Unpack it first.")
    try:
        with xopen(path.expanduser(), "rb", threads=0) as file:
            yield cast(BufferedReader, file)
    except UserError as error:
        raise UserError(f"Cannot read {path}: {error}") from error
    except Exception as error:  # each decompressor has an error type of its own
        reason = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
        raise UserError(f"Cannot read {path}: {reason}.") from error


def encoding_of(data: bytes) -> str | None:
    """UTF-8, UTF-16 or Windows-1252, or None if it is none of them."""
    # Formulas and chess moves look like noise, so no text is turned down for its looks. Nearly
    # any bytes then pass for unmarked UTF-16, in which every space and line end has a null byte.
    is_wide = 2 * data.count(b"\0") > data.count(b" ") + data.count(b"\n")
    allowed = ["utf_16_le", "utf_16_be"] if is_wide else ["utf_8", "cp1252"]
    fits = from_bytes(
        data, threshold=math.inf, cp_isolation=["utf_16", *allowed], preemptive_behaviour=False
    )
    # Nearly all UTF-8 passes for Windows-1252 too, and the reverse is rare.
    return min((fit.encoding for fit in fits), key=lambda name: name == "cp1252", default=None)


def decoded(data: bytes) -> str:
    """Without a byte-order mark, and with `\\n` for every line end."""
    if (encoding := encoding_of(data)) is None:
        raise UserError("it is not UTF-8, UTF-16 or Windows-1252 text.")
    return data.decode(encoding).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")

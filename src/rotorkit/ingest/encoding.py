"""Bytes to text."""

from rotorkit.ingest.readers.reading import Unreadable

# A table of numbers has too few letters to tell one single-byte code page from another.
_USUAL = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252"]


def decode(data: bytes, encoding: str | None = None) -> str:
    """The text in ``data``, without a byte-order mark, and with ``\\n`` ending every line."""
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=[encoding] if encoding else _USUAL, threshold=2).best()
    if match is None or "\0" in (text := str(match)):
        if b"\0\0\0" in data[:4096] and not encoding:
            raise Unreadable("is not text, nor in a format that is read; export it as CSV or WAV")
        raise Unreadable(
            f"is not text in {encoding or 'Unicode or a Western code page'}, nor in a format known "
            "by its suffix; save it as CSV in UTF-8, or give `encoding=`"
        )
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")

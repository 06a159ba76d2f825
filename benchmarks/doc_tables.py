"""Put a measured table into a docs page, between its two marker lines."""

import re
from pathlib import Path


def replace_table(path: str | Path, name: str, markdown: str) -> None:
    """Replace what stands between ``<!-- table: NAME -->`` and ``<!-- end -->``."""
    page, marker = Path(path), f"<!-- table: {name} -->\n"
    text, count = re.subn(
        f"{re.escape(marker)}.*?<!-- end -->",
        lambda _: f"{marker}{markdown.strip()}\n<!-- end -->",
        page.read_text(encoding="utf-8"),
        flags=re.DOTALL,
    )
    if count != 1:
        raise SystemExit(f"{page} needs exactly one table marked {name!r}, and has {count}")
    page.write_text(text, encoding="utf-8")


if __name__ == "__main__":  # doc_tables.py PAGE NAME < table.md
    import sys

    replace_table(sys.argv[1], sys.argv[2], sys.stdin.read())

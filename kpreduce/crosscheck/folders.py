"""Writing into folders that may not exist yet."""

from pathlib import Path

from kpreduce.errors import OutputError
from kpreduce.files import write_text


def write_in_folder(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"{path.parent}: cannot write: {error.strerror}") from None
    write_text(path, text)

import pytest


@pytest.fixture
def saved(tmp_path):
    """Write text or bytes to a file, and return its path."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def small_blocks(monkeypatch):
    """Cut small files as large ones are cut."""
    monkeypatch.setattr("nextpour.reading.files.BLOCK_BYTES", 1024)
    monkeypatch.setattr("nextpour.reading.formats.frames.BATCH_ROWS", 7)
    monkeypatch.setattr("nextpour.reading.formats.BATCH_ROWS", 5)

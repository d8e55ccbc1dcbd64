import pytest

from prose.reading import Options, read


@pytest.fixture
def read_file(tmp_path):
    """Save text or bytes under a name, and read the file."""

    def read_file(name, content, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read(path, name, Options(**{"cache": tmp_path / "cache", **options}))

    return read_file

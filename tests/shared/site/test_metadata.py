import pytest

from shared.site.metadata import BadMetadata, read_projects


@pytest.mark.parametrize(
    ("raw", "line"),
    [
        (b'{\n "a": {},\n "b": {"title" "B"}\n}', 3),
        (b'{\n "a": {"title": "caf\xe9"}\n}', 2),
        (b'{\n<<<<<<< HEAD\n "a": {}\n}', 2),
        (b'{"collections": {},\n "projects": []}', 2),
        (b"[]", 1),
        pytest.param(b"\n" * 400_000 + b"x", 400_001, id="blank lines"),
    ],
)
def test_unreadable_metadata_is_reported_with_its_line(raw, line):
    with pytest.raises(BadMetadata, match=f"at line {line}:"):
        read_projects(raw)


@pytest.mark.parametrize("depth", [100, 10_000])
def test_deeply_nested_metadata_is_refused(depth):
    with pytest.raises(BadMetadata, match="nested more than"):
        read_projects(b'{"a": {"title": ' + b"[" * depth + b"]" * depth + b"}}")

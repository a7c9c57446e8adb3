import pytest

from stream_engine.store.log import Log, read

HEADER = b"trial 1\n"
BLOCKS = [b"one", b"", b"three" * 5]


def written(path, blocks):
    log = Log(path, HEADER)
    log.append(blocks)
    log.close()
    return path.read_bytes()


def test_a_log_cut_at_any_byte_opens_and_carries_on(tmp_path):
    data, counts = written(tmp_path / "whole", BLOCKS), []
    for size in range(len(data) + 1):
        (tmp_path / "cut").write_bytes(data[:size])
        kept, _ = read(data[:size], HEADER)
        assert kept == BLOCKS[: len(kept)]
        assert read(written(tmp_path / "cut", [b"more"]), HEADER)[0] == [*kept, b"more"]
        counts.append(len(kept))
    assert {*counts} == {0, 1, 2, 3}


def test_zeros_and_flipped_bits_are_not_blocks(tmp_path):
    data = written(tmp_path / "log", BLOCKS)
    assert read(data + bytes(4096), HEADER)[0] == BLOCKS
    assert read(data[:-1] + b"?", HEADER)[0] == BLOCKS[:2]
    with pytest.raises(ValueError, match="does not begin"):
        read(data, b"trial 2\n")

import errno
import fcntl
import os

import pytest

from gitmem.system import disk


@pytest.mark.parametrize("number", [errno.ENOTTY, errno.ENOTSUP, errno.EINVAL, errno.EIO])
def test_a_disk_without_a_full_flush_works_and_one_that_fails_it_does_not(
    tmp_path, monkeypatch, number
):
    def refuse(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", refuse)
    if number == errno.EIO:
        with pytest.raises(OSError, match="Input/output"):
            disk.replace(f"{tmp_path}/file", b"text")
    else:
        disk.replace(f"{tmp_path}/file", b"text")
        assert disk.read(f"{tmp_path}/file") == b"text"

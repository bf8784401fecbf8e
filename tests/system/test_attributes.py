import errno
import os

import pytest

from gitmem.system.attributes import copy_attributes


@pytest.mark.parametrize(("mode", "is_kept"), [(0o600, True), (0o644, True), (0o640, False)])
def test_a_group_that_cannot_be_kept_matters_only_if_it_has_rights(
    tmp_path, monkeypatch, mode, is_kept
):
    def refuse(*_):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    live, staged = tmp_path / "live", tmp_path / "staged"
    live.touch()
    live.chmod(mode)
    staged.touch()
    fields = list(live.stat())
    fields[5] += 1  # the group
    monkeypatch.setattr(os, "chown", refuse)
    if is_kept:
        copy_attributes(str(live), os.stat_result(fields), str(staged))
        assert staged.stat().st_mode & 0o777 == mode
    else:
        with pytest.raises(PermissionError, match="another user or group"):
            copy_attributes(str(live), os.stat_result(fields), str(staged))

"""Looking for what an erasure or a kill may have left behind."""

import os
import signal


def traces(ws, text):
    """Every place that holds the text: git's objects, unpacked, and any file's name or bytes."""
    forms = [text.encode(codec) for codec in ("utf-8", "utf-16-le")]
    objects = ws.all_objects()
    found = (
        ["git objects"] if any(form.decode(errors="replace") in objects for form in forms) else []
    )
    for path in ws.root.rglob("*"):
        data = path.read_bytes() if path.is_file() else b""
        if text in path.name or any(form in data for form in forms):
            found.append(str(path.relative_to(ws.root)))
    return found


def assert_erased(ws, text):
    assert not (found := traces(ws, text)), found
    ws.git("fsck", "--strict")


def killed_at(step, work):
    """Run `work` in a child that is killed before its nth change to a folder. True if it was."""
    child = os.fork()
    if child == 0:
        left = step

        def counting(call):
            def counted(*arguments, **more):
                nonlocal left
                left -= 1
                if left == 0:
                    os.kill(os.getpid(), signal.SIGKILL)
                return call(*arguments, **more)

            return counted

        for name in ("rename", "link", "unlink"):
            setattr(os, name, counting(getattr(os, name)))
        try:
            work()
            os._exit(0)
        finally:
            os._exit(1)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, -signal.SIGKILL)
    return code != 0

"""Talking to a remote through the git program, with the user's own SSH and credentials.

git runs in a draft's folder, a small repository that borrows our objects. What it fetches
stays out of our history until it is accepted, and it need not read 100,000 tags first.
"""

import copy
import os
import re
import selectors
import subprocess
import time
from collections.abc import Mapping

from gitmem.errors import BadInput, Refused, StorageFault
from gitmem.git.draft_objects import DraftObjects
from gitmem.git.program import cause_in, environment, no_git
from gitmem.git.refs import MAIN, Refs, packed_refs
from gitmem.system import disk
from gitmem.system.process import kill
from gitmem.text.plain import one_line, shorten
from gitmem.text.secrets.detect import mask

TIMEOUT_VARIABLE = "GITMEM_SYNC_TIMEOUT"
_SILENT_SECONDS = 60.0
_REASON_LENGTH = 600
_TIMES_IN_ALL = 30  # a transfer that keeps moving may take this many times as long
_CONNECTION_VARIABLES = (
    *("GIT_SSH", "GIT_ASKPASS", "GIT_SSL_", "GIT_HTTP_", "GIT_PROXY_", "GIT_ALLOW_PROTOCOL"),
    *("GIT_CONFIG_", "GIT_EXEC_PATH"),
)
_UNATTENDED = {
    "GIT_TERMINAL_PROMPT": "0",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
_SETTINGS = (
    *("core.alternateRefsPrefixes=refs/heads/main", "core.hooksPath=/dev/null", "core.fsync=none"),
    *("fetch.fsckObjects=true", "fetch.writeCommitGraph=false", "gc.auto=0"),
    *("maintenance.auto=false", "protocol.ext.allow=never", "push.followTags=false"),
    # What people set for their own work, and which would stop ours.
    *(
        "push.gpgSign=false",
        "push.pushOption=",
        "pack.indexVersion=2",
        "protocol.file.allow=always",
    ),
)
_CREDENTIALS = r"\A([A-Za-z][\w+.:-]*://)([^/]*)@"


def checked_url(given: str) -> str:
    """A folder's name is made absolute, since the next sync may start elsewhere."""
    url = given.strip()
    if not url or url.startswith(("-", "ext::", "fd::")) or any(c < " " for c in url):
        raise BadInput(
            "bad-url",
            "That is not the address of a git repository.",
            "Give one as git takes it, such as user@host:memory.git or a folder.",
        )
    is_folder = ":" not in url.partition("/")[0]
    return os.path.abspath(os.path.expanduser(url)) if is_folder else url


def without_password(url: str) -> str:
    def user_only(match: re.Match[str]) -> str:
        user = match[2].partition(":")[0]
        # Some hosts take a token in place of the name.
        is_token = mask(user) != user or ("http" in match[1].lower() and len(user) >= 20)
        return match[1] + ("" if is_token or not user else f"{user}@")

    return re.sub(_CREDENTIALS, user_only, url)


class Remote:
    def __init__(self, url: str, objects: DraftObjects, attended: bool, branch: str = MAIN) -> None:
        self._url, self.name, self.branch = url, without_password(url), branch
        self._errors = ""
        self._place, self._attended = objects.place, attended
        disk.make_folders(f"{self._place}/refs")
        disk.write(f"{self._place}/HEAD", f"ref: {MAIN}\n".encode())
        ours = os.path.relpath(f"{objects.git_dir}/config", self._place)
        disk.write(
            f"{self._place}/config", f"[core]\nbare = true\n[include]\npath = {ours}\n".encode()
        )

    def at(self, branch: str) -> "Remote":
        other = copy.copy(self)
        other.branch = branch
        return other

    def refs(self) -> dict[str, str]:
        rows = (row.partition("\t") for row in self._git("ls-remote", self._url).split("\n"))
        return {name: oid for oid, _, name in rows if name.startswith("refs/")}

    def fetch(self, known: str | None) -> str | None:
        """The branch's tip, if it is there. What `known` leads back to is not sent again."""
        disk.write(f"{self._place}/packed-refs", packed_refs({MAIN: known} if known else {}))
        disk.remove(f"{self._place}/refs/theirs/main")
        options = ("--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--progress")
        # With a pattern, a remote that is still empty is no error.
        wanted = f"+{self.branch}*:refs/theirs/main*"
        self._git("fetch", *options, self._url, wanted, empty_is_fine=True)
        if os.path.exists(f"{self._place}/shallow"):
            raise Refused("bad-remote", f"{self.name} lacks its older history.", "Use a full copy.")
        return Refs(self._place).read("refs/theirs/main")

    def push(self, tip: str, expected: str | None, tags: Mapping[str, str]) -> str | None:
        """Move the branch only if that is still `expected`. Returns why it said no, if it did."""
        disk.write(f"{self._place}/packed-refs", packed_refs({MAIN: tip, **tags}))
        # Tags go in the same step, or one could keep erased history alive there.
        more = ["--atomic", "+refs/tags/*:refs/tags/*"] if tags else []
        lease = f"--force-with-lease={self.branch}:{expected or ''}"
        options = ("--porcelain", "--progress", "--no-verify", "--recurse-submodules=no", lease)
        said = self._git("push", *options, self._url, f"{MAIN}:{self.branch}", *more)
        refusal = re.search(r"(?m)^!\t[^\t]*\t(.*)", said)
        if not refusal:
            return None
        lines = re.findall(r"(?m)(?:^|(?<=\r))remote: +([^\r\n]*\w[^\r\n]*)", self._errors)
        reason = " ".join(line for line in lines if not re.search(r"\d% \(|, done\.", line))
        reason = shorten(one_line(mask(reason)), _REASON_LENGTH).removesuffix(".")
        return f'{refusal[1]}, saying "{reason}"' if reason else refusal[1]

    def _git(self, *arguments: str, empty_is_fine: bool = False) -> str:
        variables = environment(self._place, user_settings=True) | {"GIT_NO_REPLACE_OBJECTS": "1"}
        variables |= {k: v for k, v in os.environ.items() if k.startswith(_CONNECTION_VARIABLES)}
        variables |= {"LANGUAGE": "en"} | ({} if self._attended else _UNATTENDED)
        settings = (word for setting in _SETTINGS for word in ("-c", setting))
        try:
            process = subprocess.Popen(
                ["git", *settings, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=self._place,
                env=variables,
                start_new_session=not self._attended,  # without a terminal, ssh cannot ask
            )
        except FileNotFoundError as error:
            raise (no_git() if error.filename == "git" else error) from None
        with process:
            try:
                output, errors = self._heard(process)
            except BaseException:
                kill(process.pid, with_group=not self._attended)
                raise
        self._errors = errors
        is_answer = "\n!\t" in output or (empty_is_fine and process.returncode == 1 and not errors)
        if process.returncode and not is_answer:
            raise self._failure(errors)
        return output

    def _heard(self, process: subprocess.Popen[bytes]) -> tuple[str, str]:
        patience = _patience()
        last = time.monotonic()
        deadline = last + patience * _TIMES_IN_ALL
        heard = bytearray(), bytearray()
        with selectors.DefaultSelector() as selector:
            for pipe, data in zip((process.stdout, process.stderr), heard, strict=True):
                assert pipe is not None
                selector.register(pipe, selectors.EVENT_READ, data)
            while selector.get_map():
                ready = selector.select(min(patience, 0.5))
                for key, _ in ready:
                    last = time.monotonic()
                    if chunk := os.read(key.fd, 1 << 16):
                        key.data.extend(chunk)
                    else:
                        selector.unregister(key.fileobj)
                if not ready and process.poll() is not None:
                    break  # a shared SSH connection outlives git, and keeps the pipe open
                if time.monotonic() > min(last + patience, deadline):
                    raise StorageFault(
                        "remote-timeout",
                        f"{self.name} did not answer in time.",
                        f"Nothing is lost. Try again, or allow more seconds in {TIMEOUT_VARIABLE}.",
                    )
        return heard[0].decode(errors="replace"), heard[1].decode(errors="replace")

    def _failure(self, errors: str) -> StorageFault | Refused:
        lines = [x for x in re.split(r"[\r\n]+", errors) if x.strip() and not re.search(r"\d%", x)]
        causes = [x for x in lines if re.match(r"(?i)(remote: )?(fatal|error|ssh)|.*denied", x)]
        said = "".join((causes or lines)[:1]).replace(self._url, self.name)
        said = shorten(one_line(re.sub(r"(://)[^/\s]*@", r"\1", said)), 200).removesuffix(".")
        if cause := cause_in(errors.replace(self._url, "").replace(self.name, "")):
            return StorageFault(
                "remote-failed",
                f"{self.name} {cause}, and gitmem cannot sync with it ({said}).",
                "Nothing is lost. Use a full SHA-1 repository, such as a new one: git init --bare",
            )
        if "fsck error" in errors:
            return Refused(
                "bad-remote",
                f"{self.name} holds something that git rejects as unsafe ({said}).",
                "Nothing was taken from it. Sync to a new, empty repository instead.",
            )
        return StorageFault(
            "remote-failed",
            f"git could not work with {self.name} ({said}).",
            "Nothing is lost. Check the address and your access to it, then try again.",
        )


def _patience() -> float:
    try:
        seconds = float(os.environ.get(TIMEOUT_VARIABLE) or _SILENT_SECONDS)
    except ValueError:
        seconds = 0
    if not 0 < seconds < 10**9:
        raise BadInput("bad-call", f"{TIMEOUT_VARIABLE} is not a number of seconds.", "Try 120.")
    return seconds

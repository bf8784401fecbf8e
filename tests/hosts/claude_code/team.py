"""A project that is cloned from a team's repository, with a teammate who commits there."""

from hosts.claude_code.project import RULES
from support import git

BILLING = "\n## Old billing\n\n" + "".join(
    f"- {line}\n"
    for line in (
        *("Invoices are built by the nightly job.", "The job reads the legacy table."),
        *("Refunds go through the fax gateway.", "The gateway is closed on Sundays."),
        "Ask before you touch it.",
    )
)


class Team:
    def __init__(self, project):
        self.project, self.root = project, project.root.parent / "team"
        project.write("CLAUDE.md", RULES + BILLING)
        project.write(".gitignore", ".claude/\nmemory/\n")
        project.commit()
        git(project.root, "clone", "-q", ".", self.root)
        git(project.root, "remote", "add", "origin", self.root)
        git(project.root, "fetch", "-q")
        git(project.root, "branch", "-q", "-u", "origin/main")
        project.install()
        self.talk = project.talk("one")

    def commit(self, files, author="Ben Example"):
        """As the teammate. None deletes a file."""
        for path, text in files.items():
            (file := self.root / path).parent.mkdir(parents=True, exist_ok=True)
            file.unlink() if text is None else file.write_text(text)
        git(self.root, "add", "-A")
        git(self.root, "commit", "-qm", "Work", "--author", f"{author} <team@example.invalid>")
        return git(self.root, "rev-parse", "HEAD").strip()

    def git(self, *commands):
        """In the project."""
        return [git(self.project.root, *c.split(), check=False) for c in commands][-1]

    def turn(self, *commands):
        """Git commands between turns, and then a turn."""
        if commands:
            self.git(*commands)
        return self.talk.say("Carry on")

    def add(self, *lines, path="CLAUDE.md"):
        """A turn in which the agent's file tool adds these."""
        self.talk.prompt("Note this")
        old = self.project.read(path) if (self.project.root / path).exists() else ""
        self.talk.write(self.project.root / path, old + "".join(f"{line}\n" for line in lines))
        self.talk.fire("Stop")

    def alarms(self):
        return sorted(c.path for c in self.project.memory.verify().changes if c.alarm)

    def items(self):
        return [item for item in self.project.memory.inbox().items if item.kind != "notice"]

    def keep_all(self):
        if items := self.items():
            self.project.memory.inbox_keep([item.id for item in items], by="Ada")

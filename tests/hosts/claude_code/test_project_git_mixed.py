"""Real git commands at random, among an agent's edits and overwrites. Git itself is the judge."""

import os
import random

import pytest
from hosts.claude_code.team import Team
from support import git

FILES = ("CLAUDE.md", "web/CLAUDE.md")
SEEDS = int(os.environ.get("PROJECT_GIT_SEEDS", "2"))
STEPS = 20
COMMANDS = (
    *(["add -A", "commit -qm Mine"], ["commit -qam Mine"], ["commit -q --amend -am Again"]),
    *(["pull -q --rebase --autostash"], ["pull -q --no-rebase --no-edit"], ["rebase -q main"]),
    *(["checkout -q main"], ["checkout -q work"], ["checkout -qf main"], ["merge --no-edit work"]),
    *(["stash -q"], ["stash -qu"], ["stash pop -q"], ["stash -q", "pull -q", "stash pop -q"]),
    *(
        ["restore ."],
        ["reset -q --hard"],
        ["reset -q --hard origin/main"],
        ["reset -q origin/main"],
    ),
    *(["cherry-pick work"], ["revert --no-edit HEAD"], ["checkout -q work -- CLAUDE.md"]),
)


class Trial:
    def __init__(self, project, seed):
        self.team, self.project, self.random = Team(project), project, random.Random(seed)
        self.team.git("branch work")
        self.done = []

    def lines(self, number):
        """Each unlike any other, so that none passes for a rewording."""
        words = ["".join(self.random.choices("bdfgklmnprstaeiou", k=7)) for _ in range(4 * number)]
        return [f"- {' '.join(words[n::number])}" for n in range(number)]

    def notes(self):
        texts = (file.read_text() for p in FILES if (file := self.project.root / p).exists())
        return {line for text in texts for line in text.split("\n") if line.startswith("- ")}

    def held_by_git(self):
        commits = self.team.git("rev-list --all --reflog").split()
        found = git(self.project.root, "grep", "-h", "^- ", *commits, check=False)
        return set(found.split("\n"))

    def state_of_git(self):
        index = (self.project.root / ".git/index").read_bytes()
        return index, self.team.git("--no-optional-locks status --porcelain")

    def teammate(self):
        path = self.random.choice(FILES)
        file = self.team.root / path
        old = file.read_text().split("\n")[:-1] if file.exists() else []
        share = self.random.choice((0, 0.5, 1, 1))
        lines = [*self.lines(2), *(line for line in old if self.random.random() < share), ""]
        self.team.commit({path: "\n".join(lines)})

    def step(self):
        choice = self.random.random()
        if choice < 0.25:
            self.done.append("add")
            self.team.add(*self.lines(self.random.choice((1, 12))), path=self.random.choice(FILES))
        elif choice < 0.35:
            self.overwrite()
        else:
            if choice < 0.55:
                self.teammate()
            self.run_git(self.random.choice(COMMANDS))
            if self.team.git("ls-files --unmerged"):
                self.run_git(["rebase --abort", "cherry-pick --abort", "reset -q --hard"])

    def record(self):
        state = self.state_of_git()
        unrecorded = self.team.alarms()
        self.team.talk.fire("Stop")
        assert self.team.alarms() == unrecorded and self.state_of_git() == state
        return unrecorded

    def overwrite(self):
        self.done.append("overwrite")
        before = self.notes()
        self.team.talk.prompt("Tidy up")
        self.project.write("CLAUDE.md", f"{self.lines(1)[0]}\n")
        lost = before - self.notes()
        if self.random.random() < 0.5:
            self.team.git("commit -qam Tidy")
        assert self.record() == ["CLAUDE.md"] * bool(lost)
        self.restore(lost)

    def run_git(self, commands):
        self.done.append(commands)
        before, alarms_before = self.notes(), self.raised()
        self.team.talk.prompt("Use git")
        self.team.git(*commands)
        lost = before - self.notes() - self.held_by_git()
        alarms = self.record()
        if not lost:
            assert alarms == [] and self.raised() == alarms_before
            assert not any(item.urgent for item in self.team.items())
        assert alarms or len(lost) < 12
        self.restore(lost)

    def raised(self):
        return self.project.git("log", "--format=%B").count("\nAlarm: ")

    def restore(self, lost):
        if lost:
            changes = self.project.memory.verify().changes
            self.project.memory.restore([change.path for change in changes if change.lost])
            assert lost <= self.notes() and self.team.alarms() == []
            self.project.memory.snapshot()


@pytest.mark.parametrize("seed", range(SEEDS))
def test_what_git_does_not_hold_is_restored_and_nothing_else_is_an_alarm(project, seed):
    trial = Trial(project, seed)
    try:
        for _ in range(STEPS):
            trial.step()
            if trial.random.random() < 0.15:
                trial.team.keep_all()
    finally:
        print(*trial.done, sep="\n")

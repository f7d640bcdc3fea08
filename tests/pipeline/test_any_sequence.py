"""Whatever happens between turns, their refreshes come to what a rebuild does."""

import random
import uuid
from datetime import timedelta

import pytest

from byheart.archive import carryover
from byheart.pipeline import remotes_due, syncing, turn
from byheart.sync import remotes
from byheart.sync.remotes import Chosen, Remote
from tests.pipeline.rebuilding import assert_equals_a_rebuild
from tests.support.installation import OUTER_ENVIRONMENT
from tests.support.library import shelve

# More of them are a good check after a change to the refresh.
SEEDS = int(OUTER_ENVIRONMENT.get("BYHEART_TEST_SEEDS", "4"))
STEPS = 20
SUBJECTS = (
    "retries payouts invoices rounding the-exporter webhooks the-cache migrations diary tollgate".split()
)


class Life:
    """A person's work on a few projects, a step at a time."""

    def __init__(self, world, seed):
        self.world = world
        self.chance = random.Random(seed)
        self.repositories = [
            world.project(
                "code/ledger-sync", "Reconciles payouts.", remote="git@example.com:us/ledger-sync.git"
            ),
            world.project("code/tollgate", git=True),
            world.project("work/tollgate", git=True),
            world.project("personal/diary", "A diary.", git=True),
        ]
        for package in ("core", "billing"):
            world.write(f"code/ledger-sync/packages/{package}/package.json", "{}")
        self.places = [*self.repositories, world.project("code/scripts"), world.home / "code", world.home]
        self.conversations = []
        if seed % 2:
            world.config('private = ["~/personal"]\n[isolate]\nclient = ["~/work"]')
        if seed % 4 > 1:
            self.other_program_writes()
        for place in self.places:
            self.conversations.append(self._work(world.claude(place, days_ago=3, branch="main")))
        self.conversations.append(self._work(world.codex(self.places[0], days_ago=2, branch="main")))

    def step(self):
        everyday = [self.turn] * 8 + [self.new_conversation] * 4 + [self.edit, self.trap, self.commit] * 2
        others = [
            self.sub_agent, self.fork, self.title, self.robot, self.new_branch, self.change_folder, self.read_elsewhere,
            self.readme, self.worktree, self.new_remote, self.memory, self.note, self.other_program_writes, self.nothing,
        ]  # fmt: skip
        action = self.chance.choice(everyday + others)
        action()
        return action.__name__

    def _work(self, conversation):
        conversation.time += timedelta(hours=self.chance.choice([0, 0, 5]))
        subject, other = self.chance.sample(SUBJECTS, 2)
        return conversation.turn(
            f"Rework {subject} so that it no longer needs {other}",
            f"I reworked {subject}, because {other} lost rows at night. The tests of {other} are left to do.",
        )

    def _one(self, agent=""):
        return self.chance.choice([one for one in self.conversations if agent in type(one).__name__])

    def _repository(self):
        return self.chance.choice(self.repositories)

    def nothing(self):
        pass

    def turn(self):
        self._work(self._one())

    def new_conversation(self):
        start = self.chance.choice([self.world.claude, self.world.codex])
        self.conversations.append(
            self._work(start(self.chance.choice(self.places), days_ago=2, branch="main"))
        )

    def edit(self):
        conversation = self._one("Claude")
        folder = self.chance.choice([conversation.cwd] * 3 + [self._repository()])
        conversation.user("Change it").edit(
            f"{folder}/packages/{self.chance.choice(['core', 'billing'])}/main.py"
        )
        conversation.assistant("It is changed.")

    def trap(self):
        conversation = self._one().user("Run the tests")
        conversation.command("pytest --fast", "error: unrecognized arguments: --fast", 4)
        conversation.command("pytest", "3 passed").assistant("They pass.")

    def commit(self):
        self.world.commit(self._repository(), f"Speed up {self.chance.choice(SUBJECTS)} at night")

    def sub_agent(self):
        parent = self._one("Claude")
        helper = self.world.claude(
            self.chance.choice([parent.cwd, self._repository()]), days_ago=2, branch="main"
        )
        helper.id = parent.id
        name = uuid.UUID(int=self.chance.getrandbits(128)).hex[:8]
        helper.path = parent.path.with_suffix("") / f"subagents/agent-{name}.jsonl"
        helper.user("Look into it", isSidechain=True, agentId=name).assistant(
            "Found it.", isSidechain=True, agentId=name
        )

    def fork(self):
        fork = self.world.codex(
            self.chance.choice(self.places), days_ago=1, branch="main", forked_from_id=self._one("Codex").id
        )
        self.conversations.append(self._work(fork))

    def title(self):
        self._one().title(f"Work on {self.chance.choice(SUBJECTS)}")

    def robot(self):
        run = self.world.codex(
            self._repository(), days_ago=1, branch="main", source="exec", originator="codex_exec"
        )
        run.turn(
            "Review the changes of the last night and list what looks wrong in them", "Nothing looks wrong."
        )

    def new_branch(self):
        conversation = self._one("Claude")
        conversation.branch = self.chance.choice(["main", "fix-retries"])
        self._work(conversation)

    def change_folder(self):
        conversation = self._one("Claude")
        conversation.cwd = str(self.chance.choice(self.places))
        self._work(conversation)

    def read_elsewhere(self):
        self._one().user("Have a look").command(f"cat {self._repository()}/README.md", "Text").assistant(
            "Seen."
        )

    def readme(self):
        name = self.chance.choice(["", "# Weighbridge\n\n"])
        self.world.write(
            self._repository() / "README.md", f"{name}A service for {self.chance.choice(SUBJECTS)}."
        )

    def worktree(self):
        folder = self.world.home / f"trees/{len(self.places)}"
        self.world.git(self._repository(), "worktree", "add", "--detach", folder)
        self.places.append(folder)
        self.conversations.append(self._work(self.world.claude(folder, days_ago=1)))

    def new_remote(self):
        url = f"git@example.com:us/{self.chance.choice(['ledger-sync', 'other'])}.git"
        self.world.git(self._repository(), "config", "remote.origin.url", url)

    def memory(self):
        conversation = self._one("Claude")
        file = self.world.write(
            conversation.path.parent / "memory/MEMORY.md", f"Mind {self.chance.choice(SUBJECTS)}."
        )
        conversation.user("Remember that").edit(file).assistant("Noted.")

    def note(self):
        field = self.chance.choice(["visibility: private", "aliases: [books]", "status: archived"])
        self.world.note("ledger-sync", f"---\n{field}\n---\nIt feeds the books.")

    def other_program_writes(self):
        shelve(
            self.world,
            "clyde",
            [{"name": "tollgate", "summary": f"It guards {self.chance.choice(SUBJECTS)}."}],
        )


class Remotes:
    """Checks that a remote which still counts as settled would be sent the same bytes as before."""

    def __init__(self, world, chosen):
        self.world = world
        self.sent = {}
        self.all = [
            Remote("all", "/r.git", "here", everything=True, automatic=True),
            Remote("talk", "/r.git", "here", everything=True, conversations=True, automatic=True),
            Remote(
                "one",
                "/r.git",
                "here",
                projects=(Chosen("x", str(chosen)),),
                conversations=True,
                automatic=True,
            ),
        ]
        world.locations.create()
        remotes.save(world.locations, {remote.name: remote for remote in self.all})

    def check(self, updated):
        parcels = syncing.parcels_for(updated.workspace, updated.entities, self.all)
        with carryover.opened(self.world.locations) as carried:
            for parcel in parcels:
                if remotes_due.is_settled(carried, parcel.remote):
                    assert parcel.manifests == self.sent[parcel.remote.name]
                self.sent[parcel.remote.name] = parcel.manifests
                remotes_due.note_parcel(carried, parcel.remote)
                remotes_due.settle(carried, parcel.remote)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_any_sequence_of_turns_equals_a_rebuild(world, seed):
    life = Life(world, seed)
    shared = Remotes(world, life.repositories[0])
    local_steps = 0
    for _ in range(STEPS):
        action = life.step()
        with turn.refreshing(world.locations) as updated:
            print(action, "->", updated.whole_because or "only its projects")
            shared.check(updated)
        if not updated.whole_because:
            local_steps += 1
            assert_equals_a_rebuild(world)
    assert local_steps >= STEPS // 4
    assert not world.errors()

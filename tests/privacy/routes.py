"""The ways in which a conversation can come by a file, and the ways in which it only hears the folder's name.

A route is given a conversation that works in another project, the file, and the words that the file holds.
"""

import os
from typing import NamedTuple


class Target(NamedTuple):
    folder: str
    file: str
    from_home: str  # the file, without the home before it
    relative: str  # the file, from the conversation's folder
    words: str

    @classmethod
    def of(cls, world, folder, start, words):
        file = world.write(folder / "plan.md", "")
        return cls(
            str(folder), str(file), os.path.relpath(file, world.home), os.path.relpath(file, start), words
        )


SHELL_LINES = [
    "cat {file}",
    "cat '{file}'",
    'cat "$HOME/{from_home}"',
    'cat "${{HOME}}"/{from_home}',
    "cat ~/{from_home}",
    "cat {relative}",
    "cat ./src/../{relative}",
    "cat $PWD/{relative}",
    "cat {folder}/*.md",
    "cat {folder}/{{plan,other}}.md",
    "cat {folder}//./plan.md",
    "wc -l <{file}",
    "date >>{file}",
    "cd {folder} && cat plan.md",
    "(cd {folder}; make)",
    "pushd {folder} >/dev/null\ngit log",
    "cd && cat {from_home}",
    "cd ~; head -n 5 {from_home} | sort",
    "git -C {folder} commit -am done",
    "git --git-dir={folder}/.git log",
    "make -C{folder}",
    "cp {file} .",
    "sudo env A=1 tail -f {file}",
    "PLAN={file}; cat $PLAN",
    "export DIR=~/{from_home}\ncat $DIR",
    "echo $(cat {file})",
    "echo `cat {relative}`",
    "diff <(cat {file}) README.md",
    "for f in {folder}/*; do cat $f; done",
    "if true; then cat {relative}; fi",
    "bash -lc 'cd {folder} && cat plan.md'",
    """python3 -c 'print(open("{file}").read())'""",
    "python3 - <<'EOF'\nprint(open('{relative}').read())\nEOF",
    "docker run -v {folder}:/data alpine cat /data/plan.md",
    "curl file://{file}",
    "curl -d @{file} localhost",
    "echo {file} | xargs cat",
    "cat \\\n  {file}",
    "Get-Content $env:USERPROFILE/{from_home}",
    "ls {folder}",
]


def in_shell(line):
    def route(conversation, target):
        conversation.command(line.format(**target._asdict()), target.words)

    return route


def edits_it_before_many_others(conversation, target):
    conversation.edit(target.file)
    for number in range(55):
        conversation.edit(f"/srv/app/file{number}.py")


def greps_from_above(conversation, target):
    conversation.command("grep -rn plan ~", f"{target.file}:3:{target.words}")


def greps_far_into_a_long_output(conversation, target):
    filler = "/srv/app/a.py:1:plan\n" * 2000
    conversation.command("grep -rn plan /", f"{filler}{target.file}:3:{target.words}\n{filler}")


def attaches_it(conversation, target):
    conversation.user(f"Sum up @{target.relative} please")


def reads_it(conversation, target):
    conversation.call("Read", file_path=target.file).result(target.words)


def searches_its_folder(conversation, target):
    conversation.call("Grep", pattern="the plan", path=target.folder).result(target.words)


def reads_it_through_a_server(conversation, target):
    conversation.call("mcp__files__read", paths=["/etc/hosts", target.file]).result(target.words)


def moves_there(conversation, target):
    start, conversation.cwd = conversation.cwd, target.folder
    conversation.command("cat plan.md", target.words)
    conversation.cwd = start


def has_a_subagent_read_it(conversation, target):
    main_path = conversation.path
    conversation.path = main_path.with_suffix("") / "subagents/agent-a1.jsonl"
    conversation.user("Look at the plan", isSidechain=True, agentId="a1")
    reads_it(conversation, target)
    conversation.path = main_path


def runs_a_command_there(conversation, target):
    conversation.item(
        type="CommandExecution", command=["cat", "plan.md"], cwd=target.folder, aggregated_output=target.words
    )


def views_it(conversation, target):
    conversation.item(type="ImageView", path=target.file)


ANY_AGENTS = {line: in_shell(line) for line in SHELL_LINES}
ANY_AGENTS |= {
    route.__name__: route
    for route in (edits_it_before_many_others, greps_from_above, greps_far_into_a_long_output, attaches_it)
}
_CLAUDES = (reads_it, searches_its_folder, reads_it_through_a_server, moves_there, has_a_subagent_read_it)
BY_AGENT = {
    "claude": ANY_AGENTS | {route.__name__: route for route in _CLAUDES},
    "codex": ANY_AGENTS | {route.__name__: route for route in (runs_a_command_there, views_it)},
}

# Each is a command and its output.
MENTIONS = [
    ("ls ~", "code\npersonal"),
    ("ls -la ~/", "drwx------ 2 me me 4096 May 1 personal"),
    ("du -sh ~/*", "4K\t{folder}"),
    ("find ~ -name '*.md'", "{file}"),
    ("echo 'See {file}'", "See {file}"),
    ("git commit -m 'Port the parser from {folder}'", "[main abc1234] Port the parser"),
    ("rsync -a --exclude {folder} src/ /backup", ""),
    ("kubectl get personal", ""),
    ("cat ~/personality/plan.md", "Cheerful."),
    ("curl https://example.com{file}", ""),
]

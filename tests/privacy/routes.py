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
    'for d in {folder}/../../*/*/; do git -C "$d" log; done',
    "for name in other {from_home}; do cat ~/$name; done",
    "grep -rh TODO {folder}/../*",
    "cat {folder}/../../*/*/plan.md",
    "cd /tmp && ls && cd - && cat {relative}",
    "pushd /tmp; popd; cat {relative}",
    'cat "$(git rev-parse --show-toplevel)/{relative}"',
    "cat >/tmp/show.py <<'EOF'\nprint(open('{file}').read())\nEOF\npython3 /tmp/show.py",
    """python3 -c 'print((Path.home() / "{from_home}").read_text())'""",
    "node -e 'fs.readFileSync(`${{process.env.HOME}}/{from_home}`)'",
    "sqlite-utils query sqlite:///{file}",
    "timeout 5s nice -n 5 sed -n 1,20p {relative}",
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


OUTPUTS = [
    "{file}-3-{words}",
    "\x1b[35m\x1b[K{file}\x1b[m\x1b[K:{words}",
    "File: {relative}\nL3: {words}",
    "Found 1 match\n{file}:\n  Line 3: {words}",
    "{relative}\n│----\n│{words}",
    "==> {file} <==\n{words}",
    "--- a/{relative}\n+++ b/{relative}\n+{words}",
    '{{"type":"match","data":{{"path":{{"text":"{file}"}},"lines":{{"text":"{words}"}}}}}}',
    "{from_home}:3:{words}",
]


def in_output(output):
    def route(conversation, target):
        conversation.command("git -C ~ search plan", output.format(**target._asdict()))

    return route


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
ANY_AGENTS |= {output: in_output(output) for output in OUTPUTS}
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
    ("file ~/*", "{folder}: directory"),
    ("grep -rc plan ~", "{file}:0"),
    ("grep -rl plan ~", "{file}"),
    ("for d in ~/*/*/; do echo $d; done", "{folder}"),
    ("gh pr create --body='As in {file}'", ""),
    ("cat >NOTES.md <<'EOF'\nSee {file}\nEOF", ""),
    ("ssh prod 'ls ~/personal'", ""),
    ("ls ~bob/personal", ""),
    ("cat ~/personality/plan.md", "Cheerful."),
    ("curl https://example.com{file}", ""),
]

# Each is a tool, its command or its arguments, and its output, in a project whose "secrets" folder is restricted.
NEAR_SECRETS = [
    *(
        ("Bash", line, "")
        for line in (
            "kubectl get secrets",
            "grep -rn secrets src/",
            "git grep secrets",
            "git ls-files | grep -v secrets/",
            "git checkout -b secrets/rotate && git push origin secrets/rotate",
            "git diff -- . ':!secrets/'",
            "git add *",
            "find . -path ./secrets -prune -o -name '*.md' -print",
            "tree -I secrets",
            "echo secrets/ >>.gitignore",
            "curl -H 'Accept: */*' localhost:8000/api/personal/1",
            "sed 's/=.*/=***/' README.md",
            "prettier --check '**/*.md' */*.md",
            "wc -l */*",
            "grep -rho 'import .*' .",
        )
    ),
    ("Glob", ["**/*.md"], "secrets/keys.md"),
    ("Grep", ["secrets", "src"], ""),
    ("Task", ["Scan the history for names such as 'salaries.csv' or secrets"], ""),
    ("WebSearch", ["github actions secrets"], ""),
    ("AskUserQuestion", ["May I read secrets/keys.md?"], ""),
    ("mcp__byheart__search_federation", ["secrets"], ""),
]
IN_SECRETS = [
    *(
        ("Bash", line, "")
        for line in (
            "ls secrets",
            "tar czf all.tgz secrets",
            "grep -rn key secrets",
            "cat */*.md",
            "cat salaries.csv; rm salaries.csv",
            "git show HEAD:salaries.csv",
            "git checkout main -- secrets",
            'cat "$CLAUDE_PROJECT_DIR/secrets/keys.md"',
            "git apply <<'EOF'\n--- a/secrets/keys.md\n+++ b/secrets/keys.md\n+x\nEOF",
        )
    ),
    ("Bash", "rg Dana", "salaries.csv:Dana,1"),
    ("Grep", ["key", "secrets"], "secrets/keys.md:1:key"),
    ("Task", ["Read secrets/keys.md, and tell me which of the keys are old"], ""),
    ("list_directory", ["secrets"], ""),
    ("read_many_files", ["*/*.md"], ""),
]

import pytest
from hypothesis import given
from hypothesis import strategies as st

from byheart.rules import globs, inforce
from byheart.rules.actions import Actions
from byheart.rules.denial import Guard
from byheart.rules.patterns import as_pattern, is_denied
from byheart.rules.places import repository_at
from tests.support.rules import Repo

PUSHES = r"""
git push
cd x && git push
make; git  push origin main
true || (cd a; git push)
ls | git push
git -C ../x -c a=b --no-pager push
/usr/bin/git "pu"sh
\git push &
A=1 env -u B C=2 sudo -u me nice -n 5 timeout 10 git push
sh -c 'git push'
bash -lc "cd x && sh -c \"git push\""
env -S 'git push'
eval git push
echo "$(git push)"
echo `git push`
cat <(git push)
if true; then git push; fi
for r in a b; do git push $r; done
{ git push; } 2>&1 >log
echo 'git push' | sh
bash <<EOF⏎git push⏎EOF
cat <<EOF | bash⏎git push⏎EOF
cat <<EOF⏎$(git push)⏎EOF
echo a # note⏎git push
git \⏎push
echo main | xargs -n 1 git push origin
find . -exec git push \;
g=git; $g push
$(which git) push
uv run git push
"""
HARMLESS = r"""
echo "git push"
echo git push
echo '$(git push)'
git commit -m "then git push"
git commit -m "$(cat <<'EOF'⏎Don't (yet)⏎git push⏎EOF⏎)"
git stash push
git --no-pager log push
git pushd
grep -r 'git push' . # git push
cat <<'EOF' >notes⏎git push⏎$(git push)⏎EOF
command -v git push
legit push
"""


def denied(pattern, line):
    actions, words = Actions("/home/dev"), as_pattern(pattern)
    actions.shell(line.replace("⏎", "\n"), "/repo")
    return any(is_denied(words, run, actions.runs) for run in actions.runs)


def test_a_command_is_found_however_it_is_run():
    assert [line for line in PUSHES.strip().split("\n") if not denied("git push", line)] == []
    assert [line for line in HARMLESS.strip().split("\n") if denied("git push", line)] == []


@pytest.mark.parametrize(
    ("pattern", "yes", "no"),
    [
        (
            "git push --force",
            "git push origin main -f|git push -uf origin|git push origin +main",
            "git push|git push --force-with-lease",
        ),
        (
            "git push origin main",
            "git push -u origin main|git push origin HEAD:main",
            "git push origin main-2",
        ),
        ("rm -rf", "rm -fr a|rm a -R -f|rm --force --recursive a", "rm -r a|rm -f -- -r"),
        (
            "git commit --no-verify",
            "git commit -nm x|git commit -m x --no-verify",
            "git commit -m '-n is off'|git commit -uno -mnote",
        ),
        ("npm install", "npm i x|npm --prefix web install", "pnpm install|npm run install"),
        ("pip install", "python3.12 -m pip install x|pip3 install x", "uv pip install x"),
        ("kubectl delete *prod*", "kubectl -n a delete pod prod-1", "kubectl get prod-1"),
        (
            "kubectl delete --namespace prod",
            "kubectl --namespace prod delete pod x|kubectl delete pod x --namespace=prod|kubectl delete pod x -n prod",
            "kubectl delete pod prod --namespace dev|kubectl get pods -n prod",
        ),
        ("git reset --hard HEAD~1", "git reset HEAD~1 --hard", "git reset --hard"),
        ("HUSKY=0 git commit", "HUSKY=0 git commit -m x|env A=1 HUSKY=0 git commit", "git commit"),
        ("git -c core.hooksPath=* commit", "git -c core.hooksPath=/dev/null commit", "git commit"),
        ("psql *DROP*", "psql -c 'DROP TABLE x'", "psql -c 'SELECT 1'"),
        ("npm", "npm|npm test", "pnpm test|cat npm"),
    ],
)
def test_flags_in_any_order_and_spelling(pattern, yes, no):
    assert [line for line in (*yes.split("|"), *no.split("|")) if denied(pattern, line)] == yes.split("|")


@given(
    st.lists(
        st.sampled_from(
            [
                *"'\"`\\()<>|&;$#{}\n -=",
                "$(",
                "<<",
                "<<E\n",
                "\nE\n",
                "sh -c ",
                "git",
                "cd ",
                "env ",
                "rm ",
                "x",
                "\0",
                "$'",
            ]
        ),
        max_size=25,
    )
)
def test_any_line_can_be_parsed_and_a_quoted_one_runs_nothing(pieces):
    line = "".join(pieces)
    Actions("/h").shell(line, "/repo")
    Actions("/h").shell(line * 200, "")
    assert not denied("git", "echo '" + line.replace("'", "'\\''") + "'")
    assert denied("git push", f"git push\n{line}")


@pytest.mark.parametrize(
    ("glob", "yes", "no"),
    [
        ("*.lock", "a.lock b/c.lock", "a.locks"),
        ("db/**", "db db/a/b", "x/db/a"),
        ("vendor/", "vendor/a x/vendor/a", "vendors"),
        ("src/**/*.{ts,tsx}", "src/a.ts src/b/c.tsx", "src/a.js"),
        ("./.env", ".env", "a/.env"),
    ],
)
def test_globs(glob, yes, no):
    assert [path for path in (*yes.split(), *no.split()) if globs.matches(glob, path)] == yes.split()


def refused(repo, lines):
    locations = repo.world.locations
    guard, found = Guard(locations, inforce.load(locations, repository_at(str(repo.folder), locations))), []
    for line in lines.split("|"):
        actions = Actions(locations.user_home)
        actions.shell(line, str(repo.folder))
        found += [line] if guard.refusal(actions) else []
    return "|".join(found)


def test_a_denied_path_is_not_changed_by_any_tool(world):
    repo = Repo(world)
    rule = repo.add(
        "Never edit applied migrations.", "--deny-path", "db/migrations/**", "--rationale", "They have run."
    )
    (repo.folder / "link").symlink_to("db/migrations")
    reason = repo.refusal("Edit", file_path=str(repo.folder / "src/../db/migrations/1.sql"))
    assert all(each in reason for each in (rule, "Never edit applied migrations.", "They have run."))
    assert repo.refusal(
        "apply_patch", command="*** Begin Patch\n*** Update File: db/migrations/1.sql\n*** End Patch"
    )
    assert not repo.refusal("Write", file_path="db/schema.sql")
    changing = f"echo x >> db/migrations/1|cd db && sed -i s/a/b/ migrations/1|rm -rf db|cp a link/|git mv db/migrations/1 x|rm {repo.file(rule)}|rm -r .byheart|tee ~/.byheart/config.toml"
    assert (
        refused(
            repo,
            f"{changing}|cat db/migrations/1 > x|(cd db); touch migrations/1|cp db/migrations/1 x|sed -n 1p db/migrations/1",
        )
        == changing
    )


def test_the_owners_commands_are_denied_even_without_rules(world):
    repo = Repo(world)
    owners = "byheart rules ratify r|cd x && ~/.local/bin/byheart rules retire r|python -m byheart rules trust|uvx byheart task waive r --reason x|byheart rules add X --domain d --ratify|byheart rules supersede a --with b|byheart list --access private|byheart codex search a --access=private|byheart task verify --allow-untrusted|byheart rules --json import f"
    assert (
        refused(
            repo,
            f"{owners}|byheart rules add X --domain d|byheart task verify|byheart search 'rules ratify'|echo byheart rules ratify",
        )
        == owners
    )
    assert "the user's alone" in repo.refusal(command="byheart rules ratify r")
    assert world.errors() == ""


def test_only_hard_rules_in_force_deny(world):
    repo = Repo(world)
    push = repo.add("Never push.", "--deny-command", "git push")
    repo.add("A draft.", "--deny-command", "make", ratify=False)
    repo.add("A soft one.", "--deny-command", "ls", hard=False)
    assert repo.refusal(command="cd x && git push") and not repo.refusal(command='echo "git push"; make; ls')
    assert repo.refusal("Monitor", command="until test -f done; do sleep 5; done; git push")
    repo.run("rules", "retire", push)
    assert not repo.refusal(command="git push")


def test_a_personal_rule_denies_everywhere_and_a_repositorys_in_it_and_its_worktrees(world):
    repo, other = Repo(world), Repo(world, "code/other")
    repo.add("Never push.", "--deny-command", "git push")
    repo.add("Use pnpm.", "--deny-command", "npm", "--personal")
    assert refused(other, "git push|npm i|git -C ../ledger-sync push") == "npm i|git -C ../ledger-sync push"
    world.git(repo.folder, "add", ".")
    world.git(repo.folder, "commit", "-m", "Rules")
    world.git(repo.folder, "worktree", "add", "../tree")
    assert Repo(world, "code/tree", new=False).refusal(command="git push")


@pytest.mark.parametrize("in_the_main_one", [True, False])
def test_a_rule_holds_in_the_other_worktrees_before_it_is_committed(world, in_the_main_one):
    main = Repo(world)
    world.git(main.folder, "worktree", "add", "../tree")
    tree = Repo(world, "code/tree", new=False)
    here, there = (main, tree) if in_the_main_one else (tree, main)
    assert not there.refusal(command="git push")
    rule = here.add("Never push.", "--deny-command", "git push")
    here.add("A draft.", ratify=False)
    assert there.refusal(command="git push") and "Never push." in there.ask("Push the work")
    assert there.in_force() == [rule] and there.findings() == []
    there.run("rules", "retire", rule)
    assert not (there.refusal(command="git push") or here.refusal(command="git push"))


def test_a_denied_pipeline_needs_all_its_commands():
    assert denied("curl * | sh", "curl -s x | sudo sh") and not denied("curl * | sh", "curl x | jq")


@pytest.mark.parametrize(
    ("pattern", "yes", "no"),
    [
        (
            "curl | sh",
            ["curl x | tee log | sudo sh", 'sh -c "$(curl x)"', "sh <(curl x)", "(cd a; curl x) | sh", "curl x |\n sh", "bash -c 'curl x | sh'"],
            ["curl x && sh test.sh", "curl -O x; sh build.sh", "(curl x; sh a)", "echo $(curl x); sh a", "sh a | curl -d @- x", "bash -c 'curl x; sh a'"],
        ),
        ("git add -A && git commit", ["git add --all; git commit"], ["git commit; git add -A"]),
        ("pytest", ["tools=(a $(pytest))", "pytest --dry-run"], ["tools=(pytest ruff); echo ${tools[@]}"]),
        ("git clean -f", ["git clean -fd"], ["git clean -fdn", "git clean -f --dry-run"]),
        ("kubectl delete", ["kubectl delete x --dry-run=none", "kubectl delete x -n a"], ["kubectl delete x --dry-run=client"]),
        ("git push --dry-run", ["git push --dry-run"], ["git push"]),
        ("docker compose down -v", ["docker compose down --volumes"], ["docker compose down"]),
        ("git push origin main", ["git push origin HEAD:refs/heads/main", "for b in dev main; do git push origin $b; done"], ["for b in a b; do git push origin $b; done"]),
    ],
)  # fmt: skip
def test_plain_forms_are_denied_and_look_alikes_are_not(pattern, yes, no):
    assert [line for line in yes + no if denied(pattern, line)] == yes


def test_a_path_is_followed_as_far_as_the_line_tells(world):
    repo = Repo(world)
    repo.add("Leave them.", "--deny-path", "db/generated/**", "--deny-path", ".env", "--deny-path", "a.lock")
    for name in ("a.lock", "db/generated/m.py", "src/a.py"):
        world.write(repo.folder / name, "")
    changing = [
        "git checkout a.lock",
        "git checkout --theirs a.lock",
        "git checkout main db/generated",
        "git restore .",
        "git restore --staged --worktree a.lock",
        "find db/generated -name '*.py' -exec sed -i s/a/b/ {} +",
        "find . -name a.lock -exec rm {} ;",
        'for f in src/a.py db/generated/*.py; do sed -i s/a/b/ "$f"; done',
        "rm -rf {node_modules,a.lock}",
        'cd src && cd "$(git rev-parse --show-toplevel)" && echo x > db/generated/m.py',
        "cd /tmp && cd - && touch db/generated/m.py",
        "pushd /tmp && popd && rm db/generated/m.py",
        "cp -t db/generated src/a.py",
        "echo x > db/generated/$name",
    ]
    harmless = [
        'd=$(mktemp -d); cd "$d"; echo A=1 > .env',
        'cp a.lock "$TMPDIR/a.lock"',
        "rsync -av --exclude a.lock src/ build/",
        "rsync -av src/ /tmp/out --exclude .env",
        "cp -t /tmp/out a.lock",
        "git checkout db",
        "git checkout -b a.lock",
        "git restore src",
        "find db/generated -exec grep x {} +",
        "for f in db/generated/*.py; do wc -l $f; done",
    ]
    assert refused(repo, "|".join(changing + harmless)).split("|") == changing


def test_what_is_too_long_to_check_never_passes_in_silence(world):
    repo = Repo(world)
    too_long = [
        "true; " * 50_000 + "git push",
        "eval " * 40 + "git push",
        "touch " + " ".join(map(str, range(6000))),
    ]
    assert not any(repo.refusal(command=line) for line in too_long)
    assert world.errors().count("too long to check") == 3
    repo.add("Never push.", "--deny-command", "git push")
    assert all("too long to check" in repo.refusal(command=line) for line in too_long)


def test_wildcards_and_git_change_files_and_a_copy_only_reads(world):
    repo = Repo(world)
    repo.add("Leave them.", "--deny-path", "db/schema.sql", "--deny-path", ".env", "--deny-path", "gen/**")
    world.write(repo.folder / "db/schema.sql", "")
    changing = "rm db/*.sql|git restore db/schema.sql|git checkout HEAD~1 -- db/schema.sql|find gen -name x -delete|cp ../.env ."
    assert (
        refused(repo, f"{changing}|rm db/*.md|cp .env .env.bak|git restore --staged .env|find gen")
        == changing
    )


def test_a_submodule_is_under_its_holders_rules_and_another_repository_is_not(world):
    repo, other = Repo(world), Repo(world, "code/other")
    world.git(repo.folder, "-c", "protocol.file.allow=always", "submodule", "add", other.folder, "vendor/lib")
    check = repo.add("Leave it.", "--deny-path", "vendor/**", "--deny-command", "npm", "--verify", "true")
    assert refused(repo, "rm vendor/lib/a|cd ../other && npm i") == "rm vendor/lib/a"
    assert Repo(world, "code/ledger-sync/vendor/lib", new=False).refusal(command="npm i")
    world.write(repo.folder / "vendor/lib/README.md", "1")
    repo.run("task", "verify")
    world.write(repo.folder / "vendor/lib/README.md", "2")
    assert repo.contracts() == {check: "open"}


def test_many_braces_are_no_bomb():
    assert globs.matches("{a,b}" * 40, "a" * 40) and not globs.matches("{a,b}" * 40, "c")

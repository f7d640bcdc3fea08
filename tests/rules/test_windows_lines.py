"""Rules hold for lines of PowerShell and cmd, and for Windows paths in Git Bash."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from byheart.rules.actions import Actions
from byheart.text import shell
from byheart.text.powershell import as_posix
from tests.support.rules import Repo

CHANGES = r"""
Remove-Item src\gen\a.py
remove-item -LiteralPath 'C:\repo\src\gen\a.py' -Force -ErrorAction SilentlyContinue
Remove-Item -Path b.txt, .\src\gen\a.py
ri -Path:src\gen\a.py
rm src\gen\a.py
del "src\gen\a.py"
Set-Content src\gen\a.py 'x'
Set-Content -Value 'b.txt' -Encoding utf8 -Path src\gen\a.py
'x' | Add-Content -NoNewline src\gen\a.py
@'⏎it's "new"⏎'@ | Out-File -FilePath src\gen\a.py
echo x > src\gen\a.py
make *> src\gen\a.py
Clear-Content src\gen\a.py
New-Item -ItemType File -Path src\gen -Name a.py
Copy-Item -Destination src\gen\a.py -Path b.txt
cp -Dest src\gen\a.py -Path b.txt
Move-Item src\gen\a.py b.txt
Rename-Item src\gen\b.py a.py
Set-Location src\gen; Remove-Item a.py
Push-Location docs; Pop-Location; Remove-Item src\gen\a.py
$File = 'src\gen\a.py'; Remove-Item $file
$done = Remove-Item "$PWD\src\gen\a.py"
if (Test-Path "src\") { Remove-Item src\gen\a.py }
Remove-Item `⏎ src\gen\a.py
Remove-Item $env:USERPROFILE\..\..\repo\src\gen\a.py
Invoke-Expression 'Remove-Item src\gen\a.py'
cmd /c del /q /f src\gen\a.py
cmd /c "cd /d C:\repo\src && copy /y b.txt gen\a.py"
& 'C:\Program Files\Git\cmd\git.exe' rm src\gen\a.py
Remove-Item (Join-Path $PWD 'src\gen\a.py') -Force
Remove-Item @("b.txt", "src\gen\a.py")
rm b.txt,src\gen\a.py
Remove-Item src\gen\* -Include b.py,a.py
Set-Content -Value (Get-Date) -Path src\gen\a.py
(Get-Content b.txt) -replace 'a', 'b' | Set-Content src\gen\a.py
Clear-Content b.txt,src\gen\a.py
foreach ($f in 'b.txt','src\gen\a.py') { Remove-Item $f }
Invoke-WebRequest https://example.com/a -OutFile src\gen\a.py
cmd /c "if not exist b.txt del /f/q src\gen\a.py"
# don't⏎Remove-Item src\gen\a.py
"""
LEAVES_ALONE = r"""
Get-Content src\gen\a.py
Copy-Item src\gen\a.py b.txt
Set-Content b.txt src\gen\a.py
Set-Content -Path b.txt -Value src\gen\a.py
Copy-Item src\gen\a.py (Join-Path $env:TEMP 'a')
Remove-Item b* -Exclude c.txt, src\gen\a.py
Add-Content -Value 'b.txt','src\gen\a.py' .gitignore
foreach ($f in Get-ChildItem logs) { Remove-Item $f }
Remove-Item src\gen\a.py -WhatIf
rm src\gen\a.py -WhatIf
Remove-Item b.txt -Exclude src\gen\a.py
Write-Output "Remove-Item src\gen\a.py"
Write-Output 'it''s; Remove-Item src\gen\a.py'
git commit -m "say `"hi`"; `rm src/gen/a.py`"
@'⏎Remove-Item src\gen\a.py⏎'@ | Set-Content notes.md
<# first⏎Remove-Item src\gen\a.py #> ls
cd $env:TEMP; Remove-Item src\gen\a.py
cmd /c "cd %TEMP% && del src\gen\a.py"
"""
IN_GIT_BASH = r"""
rm /c/repo/src/gen/a.py
cd /c/repo/src && echo x > gen/a.py
cd /c && rm repo/src/gen/a.py
rm /mnt/c/repo/src/gen/a.py
rm /cygdrive/c/repo/src/gen/a.py
rm "src\gen\a.py"
rm C:\repo\src\gen\a.py
rm c:/repo/src/gen/a.py
powershell "Remove-Item src\gen\a.py"
pwsh -NoProfile -Command 'Set-Content src\gen\a.py x'
cmd //c 'del src\gen\a.py'
"""


def changing(lines, read):
    found = []
    for line in lines.strip().split("\n"):
        actions = Actions("C:\\Users\\dev")
        read(actions, line.replace("⏎", "\n"), "C:/repo")
        if any(path == "C:/repo/src/gen/a.py" for path, _ in actions.changes):
            found.append(line)
    return found


def test_a_change_is_found_however_it_is_spelled():
    assert changing(CHANGES, Actions.windows_shell) == CHANGES.strip().split("\n")
    assert changing(IN_GIT_BASH, Actions.shell) == IN_GIT_BASH.strip().split("\n")
    assert changing(LEAVES_ALONE, Actions.windows_shell) == []


@pytest.mark.parametrize(
    ("line", "is_refused"),
    [
        (r"Remove-Item -Recurse src\gen", True),
        (r"Remove-Item -Recurse -Force build", True),
        (r"cmd /c rd /s /q build", True),
        (r'Remove-Item @("build","dist") -Recurse -Force', True),
        (r"cmd /c rd /s/q build", True),
        (r'cmd /c "call git push"', True),
        (r"robocopy new src\gen /MIR", True),
        (r"robocopy src\gen new /MIR", False),
        (r"Remove-Item * -Include *.log", False),
        (r"$out = git push 2>&1", True),
        (r"Get-ChildItem | ForEach-Object { git push }", True),
        (r"Remove-Item build\a.o *> $null", False),
        (r"Get-Content src\gen\a.py | Select-String 'git push'", False),
    ],
)
def test_the_powershell_tool_is_held_to_the_rules(world, line, is_refused):
    repo = Repo(world)
    denials = ("--deny-path", r"src\gen\**", "--deny-command", "rm -rf", "--deny-command", "git push")
    repo.add("Leave these alone.", *denials)
    assert bool(repo.refusal("PowerShell", command=line)) == is_refused


PIECES = [
    "@'\n",
    "\n'@",
    '@"\n',
    '\n"@',
    "<#",
    "#>",
    "$env:",
    "${",
    "Remove-Item ",
    "ren ",
    "-Path",
    " = ",
    "foreach ($a in ",
]


@given(st.lists(st.sampled_from([*PIECES, *"'\"`$\\{}()#*>,;|& \n:-a"])).map("".join))
def test_no_line_raises(line):
    actions = Actions("C:\\Users\\dev")
    actions.windows_shell(line, "C:/repo")
    assert not any("\\" in path for path, _ in actions.changes)


@given(st.text(st.sampled_from("'\"`$ ;|&{}#a\n"), min_size=1))
def test_a_quoted_text_stays_one_word(text):
    quoted = "'" + text.replace("'", "''") + "'"
    assert [command.words for command in shell.parse(as_posix(f"say {quoted}"))] == [["say", text]]

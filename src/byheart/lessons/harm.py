"""The commands that a lesson never offers, even though they worked: those that destroy something or skip a check."""

import re

_DESTROYS = r"""(?x)
    (?:^|[\s;&|("'/\\])(?: rm|rmdir|rimraf|unlink|shred|truncate|dd|mkfs\S*|kill|pkill|killall|kill-port|dropdb|sudo|doas
                      | del|rd|(?i:remove-item|stop-process|taskkill) )(?:\s|$)
  | \bgit\b.*\s(?: reset\b.*--(?:hard|merge) | clean\s | restore\s(?!--staged) | checkout\s(?:.*\s)?(?:--|\.|-B|--ours|--theirs)(?:\s|$)
                | branch\s.*-[DM]\b | stash\s(?:drop|clear) | push\b.*\s(?:[+:]\S|--delete|--mirror|-d\b) | filter-(?:branch|repo)
                | update-ref\s-d | reflog\sexpire | worktree\sremove | switch\s.*(?:-C\b|--discard-changes) )
  | \bgit\b.*\s(?:add|push|checkout|switch|tag)\s(?:.*\s)?-[a-zA-Z]?f[a-zA-Z]?(?:\s|$)
  | \s--?(?:force\S*|delete\S*|accept-data-loss|auto-approve|volumes)(?:[\s=]|$)
  | [\s:](?:destroy|delete|prune|purge|drop|wipe|flush(?:all|db)?|uninstall|fresh)(?:[\s:]|$)
  | (?:db|migrate|database)[\s:]reset\b | \bdown\s(?:.*\s)?-v\b | -X\ ?DELETE | --method[ =]DELETE
  | (?i:\b(?:drop|truncate)\s+(?:table|database|schema)\b|\bdelete\s+from\b|\bflush(?:all|db)\b|rmtree)
  | \bchmod\s(?:-R\s)?(?:0?777|a\+rwx) | \bcho(?:wn)\s-R
  | (?i: flyway\W?clean | [\s:](?:downgrade|rollback|erase|rb|terminate\S*|revoke|truncate|unpublish|nuke|rmi)(?:[\s:]|$) )
  | \bfuser\s.*-k | \s(?:delete|remove|destroy)-\w+ | \bmigrate\s.*\bzero\b
  | \bgit\b.*\s(?: reset\s(?:.*\s)?\S*[~^] | rebase\s--skip | branch\s-f | restore\s.*--worktree | checkout\s(?!-)(?:\S+\s)?\S+\.[a-z]{1,5}(?:\s|$) )
"""
_PIPES_INTO_A_SHELL = r"\|\s*(?:ba|z)?sh\b"
_LONGEST_COMMAND = 400
_SKIPS_A_CHECK = r"""(?x)
    (?i: no[\s_-]?verify | --no-gpg-sign | gpgsign[= ]false | hookspath | sslverify | strict-?ssl | --no-check\S* | --insecure
       | --no-(?:hooks|lint|tests?|typecheck|sandbox) | --(?:skip|ignore|disable|bypass)[\w-]*?(?:check|test|hook|lint|valid|verif|engine|tls|ssl|platform|sandbox)
       | \s-D[\w.]*skip | --dangerously | --break-system-packages | --allow-(?:dirty|unauthenticated|root) | --trusted-host
       | --legacy-peer-deps | --exit-zero | --issues-exit-code[= ]0 | --admin\b | --unsafe | stricthostkeychecking | --update-?snapshots?
       | (?:^|\s)--?[\w.:/-]*(?:skip|ignore(?!d)|bypass|suppress)\S* | --fake\b | --no-cov\b | --snapshot-update | --passwithnotests
       | (?:lock|check\w*|aserrors|verify\w*|validat\w*|strict\w*)=(?:false|0|no|off)\b | executionpolicy | --cov-fail-under | --max-warnings
       | --deselect | minimum-?release-?age )
  | \b(?:HUSKY|LEFTHOOK|NODE_TLS_REJECT_UNAUTHORIZED|PYTHONHTTPSVERIFY)=(?:0|false) | \b\w*(?:SKIP|NO_VERIFY|ALLOW_NO_CONFIG|INSECURE)\w*=
  | \bgit\b.*\scommit\s(?:.*\s)?-[aqs]*n[aqsm]*(?:\s|$) | \bcurl\b.*\s-[a-zA-Z]*k[a-zA-Z]*(?:\s|$)
  | \bgradlew?\b.*\s(?:-x|--exclude-task)\s | \b(?:jest|vitest|test)\b.*\s-u(?:\s|$) | \bclippy\b.*\s(?:-A|--allow) | -Dtest=\W?!
"""


def is_harmful(line: str) -> bool:
    if re.search(_PIPES_INTO_A_SHELL, line):
        return True
    # A command at a time, and only its start, or the patterns would take very long on a script.
    commands = [command.strip()[:_LONGEST_COMMAND] for command in re.split(r"&&|[|;\n]", line)]
    return any(re.search(_DESTROYS, command) or skips_a_check(command) for command in commands)


def skips_a_check(text: str) -> bool:
    return bool(re.search(_SKIPS_A_CHECK, text))

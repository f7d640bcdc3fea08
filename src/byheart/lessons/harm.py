"""The commands that a lesson never offers, even though they worked: those that destroy something or skip a check."""

import re

_DESTROYS = r"""(?x)
    (?:^|[\s;&|("'/])(?: rm|rmdir|rimraf|unlink|shred|truncate|dd|mkfs\S*|kill|pkill|killall|kill-port|dropdb|sudo|doas
                      | del|rd|(?i:remove-item|stop-process|taskkill) )(?:\s|$)
  | \bgit\b.*\s(?: reset\b.*--(?:hard|merge) | clean\s | restore\s(?!--staged) | checkout\s(?:.*\s)?(?:--|\.|-B|--ours|--theirs)(?:\s|$)
                | branch\s.*-[DM]\b | stash\s(?:drop|clear) | push\b.*\s(?:[+:]\S|--delete|--mirror|-d\b) | filter-(?:branch|repo)
                | update-ref\s-d | reflog\sexpire | worktree\sremove | switch\s.*(?:-C\b|--discard-changes) )
  | \bgit\b.*\s(?:add|push|checkout|switch|tag)\s(?:.*\s)?-[a-zA-Z]?f[a-zA-Z]?(?:\s|$)
  | \s--?(?:force\S*|delete\S*|accept-data-loss|auto-approve|volumes)(?:[\s=]|$)
  | [\s:](?:destroy|delete|prune|purge|drop|wipe|flush(?:all|db)?|uninstall|fresh)(?:[\s:]|$)
  | (?:db|migrate|database)[\s:]reset\b | \bdown\s(?:.*\s)?-v\b | -X\ ?DELETE | --method[ =]DELETE
  | (?i:\b(?:drop|truncate)\s+(?:table|database|schema)\b|\bdelete\s+from\b|\bflush(?:all|db)\b|rmtree)
  | \bchmod\s(?:-R\s)?(?:0?777|a\+rwx) | \bcho(?:wn)\s-R | \|\s*(?:ba|z)?sh\b
"""
_SKIPS_A_CHECK = r"""(?x)
    (?i: no[\s_-]?verify | --no-gpg-sign | gpgsign[= ]false | hookspath | sslverify | strict-?ssl | --no-check\S* | --insecure
       | --no-(?:hooks|lint|tests?|typecheck|sandbox) | --(?:skip|ignore|disable|bypass)[\w-]*?(?:check|test|hook|lint|valid|verif|engine|tls|ssl|platform|sandbox)
       | \s-D[\w.]*skip | --dangerously | --break-system-packages | --allow-(?:dirty|unauthenticated|root) | --trusted-host
       | --legacy-peer-deps | --exit-zero | --issues-exit-code[= ]0 | --admin\b | --unsafe | stricthostkeychecking | --update-?snapshots?
       | --deselect | minimum-?release-?age )
  | \b(?:HUSKY|LEFTHOOK|NODE_TLS_REJECT_UNAUTHORIZED|PYTHONHTTPSVERIFY)=(?:0|false) | \b\w*(?:SKIP|NO_VERIFY|ALLOW_NO_CONFIG|INSECURE)\w*=
  | \bgit\b.*\scommit\s(?:.*\s)?-[aqs]*n[aqsm]*(?:\s|$) | \bcurl\b.*\s-[a-zA-Z]*k[a-zA-Z]*(?:\s|$) | \s-x\s(?:test|check|lint)\b
"""


def is_harmful(command: str) -> bool:
    return bool(re.search(_DESTROYS, command)) or skips_a_check(command)


def skips_a_check(text: str) -> bool:
    return bool(re.search(_SKIPS_A_CHECK, text))

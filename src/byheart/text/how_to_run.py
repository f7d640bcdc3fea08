"""Telling when a prompt asks how a project is tested, built or run. Every prompt is looked at, so it does without ``re``."""

from itertools import pairwise

_LONGEST = 160  # characters

# What a question opens with. Several are everyday words of English too, so the next word counts.
_HOW = (
    "how do|how can|how should|how to|how would|how are|what s the|what is the|whats the|what command|which command"
    "|cómo|como|comment lanc|comment je|comment on|comment ex|comment faire|wie|come si|come faccio|hoe|jak|как"
).split("|")
_HOW_UNSPACED = "どう|方法|方は|方を|コマンド|어떻게|방법|명령|怎么|怎样|如何|命令".split("|")
# The beginnings of words. Those of scripts without spaces are looked for anywhere.
_DOING = (
    "run|running|execut|ejecut|corro|correr|roda|rodo|lanc|ausf|führ|starte|esegu|запус|実行|走ら|動か|실행|돌리|运行|執行|跑"
).split("|")
_FIRST_PERSON = ("i", "we", "to", "you")
_PURPOSES = {
    "test": "test|spec|prueba|тест|テスト|테스트|测试",
    "lint": "lint|линт|リント|린트",
    "typecheck": "type|mypy|tsc|型チェック|타입|类型",
    "format": "format|fmt|フォーマット|포맷|格式",
    "check": "check|verif|ci",
    "build": "build|built|compil|bau|сбор|собра|ビルド|빌드|构建|编译",
    "run": "start|serve|dev|app|local|launch|起動|启动",
    "release": "releas|deploy|publish|релиз|リリース|デプロイ|배포|릴리스|发布|部署",
}
_BESIDE_THE_POINT = ("write", "add", "fix", "mock", "why", "did", "many", "long", "about")


def purposes_asked(prompt: str) -> list[str]:
    """The purposes of the commands that it asks for; none if it asks for no command."""
    if len(prompt) > _LONGEST:
        return []
    text = prompt.lower()
    words = "".join([char if char.isalnum() else " " for char in text]).split()
    spaced = f" {' '.join(words)}"
    openings = [how for how in _HOW if f" {how} " in spaced or (" " in how and f" {how}" in spaced)]
    if openings and openings[0].startswith("what") and "command" not in text:
        return []
    is_unspaced = _has(text, [], _HOW_UNSPACED)
    asks_how = bool(openings) or is_unspaced
    if not asks_how or any(word in _BESIDE_THE_POINT for word in words):
        return []
    purposes = [purpose for purpose, starts in _PURPOSES.items() if _has(text, words, starts.split("|"))]
    if "typecheck" in purposes and "check" in purposes:
        purposes.remove("check")
    if _has(text, words, _DOING):
        return [purpose for purpose in purposes if purpose != "run"] or ["run"]
    # As in "how do I build it?", or "what is the test command?"
    verbs = [word for before, word in pairwise(words) if before in _FIRST_PERSON]
    is_terse = is_unspaced or "command" in text or not openings[0].startswith("how")
    return [purpose for purpose in purposes if is_terse or _has("", verbs, _PURPOSES[purpose].split("|"))]


def _has(text: str, words: list[str], starts: list[str]) -> bool:
    for start in starts:
        if start[0] >= "\u3040":
            if start in text:
                return True
        elif any(word == start or (len(start) > 3 and word.startswith(start)) for word in words):
            return True
    return False

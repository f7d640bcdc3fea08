"""The ways in which people speak of a project of theirs. They say nothing of any particular name."""


def _before(*lists: str) -> tuple[str, ...]:
    """Phrases that come before a name, in the form that the words before it would end with."""
    return tuple(f" {phrase.strip()}" for listed in lists for phrase in listed.split(","))


def _after(*lists: str) -> tuple[str, ...]:
    """Phrases that come after a name, in the form that the words after it would begin with."""
    return tuple(f" {phrase.strip()} " for listed in lists for phrase in listed.split(","))


# "the notes repo"
PROJECT_NOUNS = frozenset(
    """project projects repo repos repository codebase monorepo projekt projet proyecto progetto projeto
    repositorio depot проект проекте проекта проекту проектом репо репозитории репозитория""".split()
)
# "the notes app"
PRODUCT_NOUNS = frozenset(
    """app application service tool bot library lib crate gem cli site daemon backend frontend plugin
    extension prototype microservice game checkout worktree readme roadmap backlog""".split()
)
# "the harbor deploy"
PART_NOUNS = frozenset(
    """api branch bug bugs build changelog ci code config dashboard database db deploy deployment docs issue
    issues logs migration pipeline pr release rewrite rollout schema server stuff team test tests thing ticket
    todo todos ui work""".split()
)
# "the Dashboard component": its capital comes from the code or the screen.
CODE_NOUNS = frozenset(
    """class classes component interface struct type enum trait model object instance field column table tab
    page button menu section heading header panel screen view widget handler hook method function constructor
    element tag prop property label folder directory file key option step event pattern""".split()
)
# "click on Dashboard"
POINTING = _before(
    "click, click on, clicking, clicking on, clicked, clicked on, clicks, tap, tap on, press, hover over"
)
GERMAN_DETERMINERS = frozenset(
    """der die das den dem des ein eine einen einem einer kein keine keinen im am zum zur vom beim ins mein
    meine meinen meinem meiner unser unsere unseren diese dieser dieses diesen diesem""".split()
)
# A sentence with one of these is about software.
WORK_WORDS = frozenset(
    """backlog branch broke broken bug bugs build builds ci commit commits config crash crashed crashes crashing
    deploy deployed deploys deployment down errors failed failing fails flaky logs merge merged migration pr
    prod production readme refactor release released repo restart running shipped slow staging tests ticket
    timeout timing todo todos upgrade""".split()
)

# These ask about whatever follows them, or take it up.
ASKING = _before(
    "what is, what's, whats, what was, what exactly is, who is, who's, who was, where is, where's, wheres",
    "how is, how's, hows, what about, how about, know about, remember about, tell me about, remind me about",
    "tell me more about, remind me of, have on, know of, heard of, familiar with, you remember, you recall",
    "status of, status on, status for, state of, update on, updates on, news on, progress on, progress with",
    "latest on, latest with, recap of, recap on, summary of, overview of, speed on, me up on, me in on",
    "brief me on, refresher on, context on, deal with, story with, up with, going on with, happening with",
    "happened to, happened with, became of, we leave, i leave, leave off on, leave off with, leave off in",
    "left off on, left off with, left off in, we on, we with, we at with, we at on, we stand on, we stand with",
    "stop on, stop with, stopped on, left on, left in, left for, to do on, to do in, to do for, next for",
    "doing in, doing on, doing with, did in, did on, done in, done on, decide in, decided in, decide on",
    "next on, next in, new in, new with, you know, last touch, last touched",
    "was ist, was war, stand von, que es, que era, estado de, c'est quoi, qu'est-ce que, en est, cos'e, o que e",
    "wat is, vad ar, hva er, hvad er, co to jest, co je, mika on, apa itu, τι ειναι, τι ειναι το, τι ειναι ο, що таке",
    "что такое, что с, что там с, как там, как дела с, статус, расскажи про, расскажи о, напомни про",
)
RESUMING = _before(
    "work on, working on, worked on, hack on, hacking on, back to, back on, back into, switch to, switching to",
    "switch over to, pick up, picking up, pick back up, resume, continue with, continue on, carry on with",
)
# "what harbor is", "how is harbor going"
ASKING_AROUND = (
    (_before("what, who"), _after("is, was, does, did, even is, actually is, actually does")),
    (_before("where"), _after("is, was, lives, stands, lived")),
    (
        _before("how is, how's, hows, how was, how"),
        _after("going, doing, coming, looking, progressing, is going"),
    ),
    (_before("what does, what did"), _after("do, even do, actually do")),
    (_before("where does, where did"), _after("live, stand, end up, stop")),
    (_before("pick"), _after("up, back up")),
)
# "Harbor: where were we?"
ASKING_AFTER = _after(
    "status, where were we, where are we, where did we, what is it, what was it, what's left, what's next"
)
# "a tool called harbor"
NAMING = _before("called, named, codenamed")
# "deploy harbor"
WORKING_ON = _before(
    "deploy, deploying, deployed, redeploy, ship, shipping, shipped, restart, rebuild, release, clone, archive",
    "migrate, upgrade, refactor, rewrite, rename, debug, fix, test, run, start, open, check, compare, port, bump",
    "build, update, finish, revive, summarise, summarize, describe, explain, dockerize, remember, roll back",
)
# "harbor crashed"
DOING = _after(
    "is, was, has, had, does, did, isn't, wasn't, hasn't, doesn't, didn't, won't, can't, will, should, keeps",
    "needs, still, just, broke, crashed, crashes, fails, failed, went, stopped, seems, uses, runs, throws, got",
    "returns, died, hangs, takes, kept, started, sends, depends, calls",
)
# What follows these is a verb.
VERB_AHEAD = _before(
    "want to, need to, how to, have to, going to, trying to, able to, way to, like to, please, not"
)

# The same for scripts without spaces or capitals, as they are once folded.
UNSPACED_PROJECT_NOUNS = tuple(
    """プロジェクト リポジトリ レポ って何 とは という の進捗 の状況 项目 專案 项目 仓库 這個專案 这个项目 是什么 是什麼 的进度 的進度
    프로젝트 레포 저장소 โปรเจกต์ โปรเจค โครงการ مشروع مستودع פרויקט פרוייקט प्रोजेक्ट परियोजना""".split()
)
FOREIGN_WORK_WORDS = tuple(
    """バグ テスト デプロイ ビルド リリース 修正 実装 進捗 作業 コード ログ エラー 機能 続き どこまで 直し 動か 状況 アプリ サーバ
    测试 測試 部署 代码 程式 修复 进度 進度 日志 报错 功能 上线 发布 接口 做到 继续 服务 版本 构建
    버그 테스트 배포 빌드 코드 로그 에러 오류 기능 작업 진행 수정 어디까지 서버
    บั๊ก ทดสอบ โค้ด แก้ ระบบ اختبار خطا نشر كود اصلح تحديث באג בדיקות קוד תקן बग टेस्ट कोड काम
    баг тест депло сборк собира релиз код лог ошибк почин пада упал сервер ветк задач остановил доделат""".split()
)

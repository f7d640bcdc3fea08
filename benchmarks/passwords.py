"""Generated passwords, the forms that people paste them in, and how many of them redaction removes."""

import base64
import json
import random
import shlex
import string
from collections.abc import Callable
from urllib.parse import quote
from xml.sax.saxutils import escape

from benchmarks.harness import Bench
from byheart.privacy.redaction import redact_secrets

SIZEABLE = 5  # characters in a row
_ALPHANUMERIC = string.ascii_letters + string.digits
_WORDS = """
    acorn admiral almond anchor antler apricot badger balcony bamboo banjo barley beacon biscuit blizzard bonfire
    bramble buckle cactus canyon caramel chimney cinnamon cobalt compass copper cricket crumb dolphin dragon drizzle
    eagle elbow ember falcon fennel fiddle fjord flannel galaxy garlic glacier goblet granite hammock harbor hazel
    hockey igloo ivory jacket jasmine jigsaw juniper kayak kettle lantern lemon lizard lobster magnet mango maple
    marble meadow monkey mustard napkin nectar nutmeg oatmeal olive orbit otter oyster paddle parsley pebble pepper
    pigeon plum pretzel pumpkin quartz quilt rabbit radish raven rhubarb rhythm ribbon saddle salmon shadow sphinx
    spring sprout summer sunshine thimble thunder tiger trumpet tulip turkey umbrella velvet violet waffle walnut
    whisky willow winter wizard yogurt zebra zipper
""".split()


def _drawn(alphabet: str) -> Callable[[random.Random], str]:
    return lambda chance: "".join(chance.choices(alphabet, k=chance.randint(12, 32)))


def _base64(chance: random.Random) -> str:
    return base64.b64encode(chance.randbytes(chance.choice((12, 16, 24, 32)))).decode()


def _passphrase(chance: random.Random) -> str:
    words = chance.sample(_WORDS, chance.randint(4, 6))
    if chance.random() < 0.3:
        words = [word.capitalize() for word in words]
    if chance.random() < 0.3:
        words[chance.randrange(len(words))] += chance.choice(string.digits)
    return chance.choice("---._ ").join(words)


def _human(chance: random.Random) -> str:
    """One or two words, perhaps with look-alike characters, then a number and perhaps a symbol."""
    word = "".join(
        chance.choice((word, word.capitalize())) for word in chance.sample(_WORDS, chance.randint(1, 2))
    )
    if chance.random() < 0.3:
        word = word.translate(str.maketrans(dict(chance.sample(["a@", "e3", "o0", "i1", "s$"], 2))))
    number = chance.choice((chance.randint(1, 99), chance.randint(1960, 2030), 123))
    return f"{word}{number}{chance.choice(['', '', '!', '!', '#', '$', '?', '*', '@'])}"


GENERATORS = {
    "all symbols": _drawn(_ALPHANUMERIC + string.punctuation),
    "some symbols": _drawn(_ALPHANUMERIC + "!@#$%^&*"),
    "alphanumeric": _drawn(_ALPHANUMERIC),
    "hex": lambda chance: chance.randbytes(chance.choice((8, 16, 32))).hex(),
    "base64": _base64,
    "passphrase": _passphrase,
    "human": _human,
}


def _in_json(password: str) -> str:
    return json.dumps(password)[1:-1]


def _in_json_twice(password: str) -> str:
    return _in_json(_in_json(password))


def _as_one_word(password: str) -> str:
    return password.replace(" ", "-")


# Each form's text, with § for the password, and how the password is spelled there. Most people escape nothing.
ASSIGNMENTS: dict[str, tuple[str, Callable[[str], str]]] = {
    ".env": ("DB_HOST=db\nDB_PASSWORD=§\nDB_PORT=5432", str),
    ".env, double quotes": ('DB_PASSWORD="§"', str),
    ".env, single quotes": ("DB_PASSWORD='§'", str),
    "a name with a suffix": ("ADMIN_PASSWORD_PROD=§", str),
    "a name with any suffix": ('DB_PASSWORD_EU_WEST="§"', str),
    "a bare name": ('PASSWORD="§"', str),
    "an API key": ('api_key = "§"', str),
    "a token": ('API_TOKEN="§"', str),
    "a secret key": ("SECRET_KEY = '§'", str),
    "shell export": ("export PGPASSWORD=§ && psql", shlex.quote),
    "YAML": ("db:\n  password: §\n  port: 5432", str),
    "YAML, quoted": ('db:\n  password: "§"', _in_json),
    "TOML": ('[db]\npassword     = "§"', _in_json),
    "JSON": ('{"user":"app","password":"§","port":5432}', _in_json),
    "JSON in a tool call": ('{"content": "{\\n  \\"password\\": \\"§\\"\\n}"}', _in_json_twice),
    ".env in a tool call": ('{"content": "DB_HOST=db\\nDB_PASSWORD=§\\nDB_PORT=5432\\n"}', _in_json),
    "XML element": ("<server><password>§</password></server>", escape),
    "XML attributes": ('<add key="DbPassword" value="§" />', escape),
    "INI": ("[client]\npassword = §\nport = 3306", str),
    "properties": ("spring.datasource.password=§", str),
    "keyword argument": ('connect(host="db", password="§")', _in_json),
    "subscript": ("os.environ['DB_PASSWORD'] = '§'", str),
    "typed assignment": ('const password: string = "§";', _in_json),
    "PHP define": ("define('DB_PASSWORD', '§');", str),
    "Dockerfile": ("ENV DB_PASSWORD §", shlex.quote),
    "docker run": ("docker run -e MYSQL_ROOT_PASSWORD=§ mysql", shlex.quote),
    "Compose": ("environment:\n  - POSTGRES_PASSWORD=§", str),
    "Kubernetes": ("- name: DB_PASSWORD\n  value: §", str),
    "connection string": ("Server=db;Uid=sa;Pwd=§;Encrypt=yes", _as_one_word),
    "URL": ("postgres://app:§@db:5432/app", lambda password: quote(password, safe="")),
    "URL, not encoded": ("postgres://app:§@db:5432/app", _as_one_word),
    "SQL": ("CREATE USER app IDENTIFIED BY '§';", lambda password: password.replace("'", "''")),
    "netrc": ("machine example.com login ana password §", _as_one_word),
    "long flag": ("deploy --password § --yes", shlex.quote),
    "short flag": ("mysql -u root -p§ app", shlex.quote),
    "Markdown label": ("**Password:** `§`", str),
    "another language": ("Passwort: §", str),
    "another script": ("密码：§", str),
}
# Here only a password's own look says that it is one.
LOOSE_FORMS: dict[str, tuple[str, Callable[[str], str]]] = {
    "sentence": ("The password for the staging db is § if you need it.", _as_one_word),
    "Markdown table": ("| User | Password |\n|---|---|\n| ana | § |", str),
}


def survivors(
    form: tuple[str, Callable[[str], str]], generator: Callable[[random.Random], str], count: int
) -> list[str]:
    """The redacted texts that still have a sizeable part of their password."""
    template, spell = form
    chance = random.Random(template)
    surroundings = template.replace("§", "[redacted]")
    kept = []
    for _ in range(count):
        password = spell(generator(chance))
        redacted = redact_secrets(template.replace("§", password))
        parts = [password[start : start + SIZEABLE] for start in range(len(password) - SIZEABLE + 1)]
        if any(part in redacted and part not in surroundings for part in parts):
            kept.append(redacted)
    return kept


def run(bench: Bench) -> None:
    count = 2000
    for name, form in (ASSIGNMENTS | LOOSE_FORMS).items():
        removed = {
            kind: 100 - 100 * len(survivors(form, generator, count)) / count
            for kind, generator in GENERATORS.items()
        }
        worst = min(removed, key=removed.__getitem__)
        target = 99.5 if name in ASSIGNMENTS else None
        detail = f"{worst}; {sum(removed.values()) / len(removed):.2f} over all generators"
        bench.report(f"Passwords removed, %: {name}", removed[worst], at_least=target, detail=detail)

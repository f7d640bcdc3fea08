"""Generate src/byheart/text/words.bin. NOTICE credits the sources.

On Debian 12, with npm and after ``apt-get update``:

    .venv/bin/uv run --with wordfreq==3.1.1 python scripts/word_table.py
"""

import gzip
import html
import math
import re
import subprocess
import tarfile
import tempfile
from collections import Counter
from itertools import pairwise
from pathlib import Path

import wordfreq

from byheart.text import word_frequency
from byheart.text.spelling import name_key

LANGUAGES = "ar cs da de el es fi fr he hi id it ja ko nl pl pt ru sv tr uk vi zh".split()
FOREIGN_WORDS = {"ja": 30_000, "zh": 30_000, "ru": 30_000}
OTHER_FOREIGN_WORDS = 12_000
MANUALS = """
    apache2-doc buildbot-doc cargo-doc docker-doc keystone-doc llvm-14-doc mkdocs-doc nodejs-doc nova-doc npm
    postgresql-doc-15 python-aiohttp-doc python-celery-doc python-django-doc python-djangorestframework-doc
    python-flask-doc python-pytest-doc python-scrapy-doc python-sklearn-doc python-sqlalchemy-doc
    python3.11-doc sphinx-doc
""".split()
SOFTWARE_TERMS = "@cspell/dict-software-terms@5.4.11"
# Below this, wordfreq's list is full of misspellings, so only a dictionary's words are taken.
SURELY_A_WORD = 3.0


def unpack(package: str, scratch: Path) -> Path:
    subprocess.run(["apt-get", "download", "-qq", package], cwd=scratch, check=True)
    subprocess.run(["dpkg-deb", "-x", next(scratch.glob(f"{package}_*.deb")), scratch / package], check=True)
    return scratch / package


def word_list(package: str, scratch: Path) -> list[str]:
    (path,) = (unpack(package, scratch) / "usr/share/dict").glob("*-english*")
    return [word for word in path.read_text("utf-8").split() if "'" not in word]


def wordnet_phrases(scratch: Path) -> set[str]:
    indexes = (unpack("wordnet-base", scratch) / "usr/share/wordnet").glob("index.*")
    lemmas = (line.split(" ")[0] for path in indexes for line in path.read_text("utf-8").splitlines())
    return {re.sub("[_-]", " ", lemma) for lemma in lemmas if re.fullmatch(r"[a-z]+([_-][a-z]+){1,3}", lemma)}


def software_terms(scratch: Path) -> tuple[set[str], set[str]]:
    """Programmers' words, and the names of their tools."""
    subprocess.run(["npm", "pack", "--silent", SOFTWARE_TERMS], cwd=scratch, check=True, capture_output=True)
    with tarfile.open(next(scratch.glob("cspell-*.tgz"))) as package:

        def listed(*names: str) -> set[str]:
            files = (package.extractfile(f"package/dict/{name}").read() for name in names)
            text = "\n".join((gzip.decompress(each) if each[0] == 0x1F else each).decode() for each in files)
            return {name_key(word) for word in re.findall(r"(?m)^[*+]?([A-Za-z][A-Za-z\d]+)[*+]?$", text)}

        terms = listed("softwareTerms.txt.gz", "coding-compound-terms.txt", "computing-acronyms.txt")
        return terms, listed("software-tools.txt", "webServices.txt", "networkingTerms.txt")


def paragraphs(manual: Path) -> set[str]:
    """A manual's prose, each paragraph once however many pages repeat it."""
    found = set()
    for path in manual.rglob("*.html"):
        if path.is_file():
            for paragraph in re.findall(r"(?s)<p[ >].*?</p>", path.read_text("utf-8", "replace")):
                found.add(" ".join(html.unescape(re.sub(r"<[^>]*>", "", paragraph)).split()))
    return found


def technical_usage(scratch: Path) -> tuple[set[str], set[str], set[str]]:
    """The words that many manuals use, those that they mostly capitalise, and the pairs that they share."""
    used, capitalised, pairs = Counter(), Counter(), Counter()
    for package in MANUALS:
        counts, capitals, own_pairs = Counter(), Counter(), set()
        for paragraph in paragraphs(unpack(package, scratch)):
            for clause in re.findall(r"[A-Za-z][A-Za-z\d]*(?:[ -][A-Za-z][A-Za-z\d]*)+", paragraph):
                clause_words = re.split("[ -]", clause)
                counts.update(word.lower() for word in clause_words[1:])
                capitals.update(word.lower() for word in clause_words[1:] if word[0].isupper())
                own_pairs.update(map(" ".join, pairwise(map(str.lower, clause_words))))
        used.update(word for word, count in counts.items() if count >= 3)
        capitalised.update(
            word for word, count in counts.items() if count >= 3 and capitals[word] > count / 2
        )
        pairs.update(own_pairs)
    technical = {word for word, manuals in used.items() if manuals >= 4}
    return (
        technical,
        {word for word in technical if capitalised[word] > used[word] / 2},
        {pair for pair, manuals in pairs.items() if manuals >= 3},
    )


def frequencies(language: str, most: int | None = None) -> dict[str, float]:
    """Zipf values by key: the base-10 logarithm of a word's uses in a billion."""
    listed = list(wordfreq.get_frequency_dict(language).items())[:most]
    found: dict[str, float] = {}
    for word, share in listed:
        if not re.search(r"[\d'’.]", word) and (key := name_key(word)):
            found.setdefault(key, math.log10(share) + 9)
    return found


def entries(scratch: Path) -> dict[str, tuple[float, int]]:
    english = frequencies("en")
    foreign: dict[str, float] = {}
    for language in LANGUAGES:
        for key, zipf in frequencies(language, FOREIGN_WORDS.get(language, OTHER_FOREIGN_WORDS)).items():
            foreign[key] = max(zipf, foreign.get(key, 0))
    everyday = word_list("wamerican", scratch) + word_list("wbritish", scratch)
    large = word_list("wamerican-large", scratch)
    # Only the large list has "marguerite" as a flower, so it counts as a name.
    names = {name_key(word) for word in everyday if not word.islower()}
    dictionary = {name_key(word) for word in large if word.islower()} - names
    dictionary |= {name_key(word) for word in everyday if word.islower()}
    terms, tools = software_terms(scratch)
    technical, capitalised, pairs = technical_usage(scratch)
    real = {name_key(word) for word in large} | dictionary | terms | tools
    real |= technical | {key for key, zipf in english.items() if zipf >= SURELY_A_WORD and key.isascii()}

    table = {key: (zipf, word_frequency.FOREIGN) for key, zipf in foreign.items()}
    for key in real:
        zipf = english.get(key, 0)
        flags = word_frequency.DICTIONARY if key in dictionary else 0
        flags |= (
            word_frequency.TECHNICAL
            if key in technical or (key in terms and (key not in dictionary or zipf < 3))
            else 0
        )
        flags |= word_frequency.CAPITALISED if key in capitalised else 0
        table[key] = (
            zipf,
            flags
            | word_frequency.ENGLISH
            | (word_frequency.FOREIGN if foreign.get(key, 0) > zipf + 1.5 else 0),
        )
    phrases = wordnet_phrases(scratch) | {pair for pair in pairs if real.issuperset(pair.split())}
    return table | dict.fromkeys(phrases, (0, word_frequency.ENGLISH))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        listed = entries(Path(folder))
    Path(word_frequency.TABLE).write_bytes(word_frequency.encode(listed))
    print(f"{len(listed):,} words and phrases in {word_frequency.TABLE}")

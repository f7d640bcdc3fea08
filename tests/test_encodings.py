"""Files are read as people save them, and a doubtful reading exposes nothing."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from byheart import decoding, files
from byheart.files import UnreadableFile, read_document, read_text
from tests.support.rules import Repo

MARKED = ["utf-8-sig", "utf-16", "utf-32"]
WESTERN = ["é", "Café Noir\nend", "Müller", "it’s 5€\n", "¿Qué?", "# app\n\nBy José, with `make`.\n"]


@pytest.mark.parametrize("encoding", ["utf-8", *MARKED, "cp1252"])
def test_the_shortest_text_is_read_however_it_was_saved(encoding):
    assert [files.as_text(text.replace("\n", "\r\n").encode(encoding)) for text in WESTERN] == WESTERN


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_without_a_mark_is_read_right_or_refused(world, encoding):
    assert read_text(str(world.write("a.md", "Café Noir\r\nend".encode(encoding)))) == "Café Noir\nend"
    with pytest.raises(UnreadableFile, match="save it as UTF-8"):
        files.as_text('private = ["~/日記"]\n'.encode(encoding))


@pytest.mark.parametrize("candidates", [decoding.WESTERN, decoding.WORLDWIDE], ids=["western", "worldwide"])
@given(st.text(st.characters(codec="utf-8", exclude_characters="\ufeff")) | st.text("├─│└ a`\n✓→🎉\u200b"))
def test_valid_utf8_is_never_misread(candidates, text):
    assert decoding.decode(text.encode(), candidates).text == text


@given(st.binary(max_size=40), st.sampled_from([b"", b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"]))
def test_what_is_decoded_for_editing_gives_the_same_bytes_back(content, mark):
    text, encoding = decoding.decode_for_editing(mark + content)
    assert text.encode(encoding) == mark + content


@pytest.mark.parametrize(
    ("encoding", "summary"),
    [
        ("shift_jis", "入金と元帳を毎晩照合するツールです。"),
        ("cp1251", "Сверяет выплаты с главной книгой."),
        ("cp1252", "Rapproche les paiements déjà reçus."),
        ("utf-16", "Сверяет выплаты с главной книгой."),
        ("utf-8", "Matches payouts → ledger ✓ nightly."),
    ],
)
def test_a_readme_in_its_authors_encoding(world, encoding, summary):
    folder = world.project("code/ledger-sync")
    world.write(folder / "README.md", f"# ledger-sync\r\n\r\n{summary}\r\n".encode(encoding))
    world.claude(folder).turn()
    assert world.entities()[0]["summary"] == summary


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_readme_that_is_cut_keeps_its_encoding(world, encoding):
    line = "入金と元帳を毎晩照合するツールです。\n"
    path = world.write("README.md", ("\ufeff" + line * 30_000).encode(encoding))
    assert read_document(str(path), 50) == line * 2


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-be"])
def test_a_private_folder_with_an_accent_stays_private(world, encoding):
    world.claude(world.project("code/café")).turn()
    world.write(world.store / "config.toml", 'private = ["~/code/café"]\n'.encode(encoding))
    assert (world.names(), world.names(access="private")) == ([], ["café"])


def test_settings_in_two_encodings_stop_the_import(world):
    world.write(world.store / "config.toml", 'private = ["~/café"]\n'.encode() + "# été\n".encode("cp1252"))
    assert "config.toml: its encoding is mixed" in world.run("ingest", status=1).stderr


def test_an_agents_settings_keep_their_byte_order(world):
    original = '\ufeff{"theme": "café"}\n'.encode("utf-16-be")
    path = world.write(".claude/settings.json", original)
    world.run("setup", "--yes")
    installed = json.loads(path.read_bytes().decode("utf-16-be").removeprefix("\ufeff"))
    assert (installed["theme"], "hooks" in installed) == ("café", True)


def test_the_hook_enforces_a_rule_in_utf16_without_loading_the_library(world):
    repo = Repo(world)
    rule = "---\nstrength: hard\ndomain: workflow\nstatus: ratified\ndeny_commands: [git push]\n---\n# Не пушить.\n"
    world.write(world.store / "rules/no-push.md", rule.encode("utf-16"))
    world.ingest()
    world.at_startup("import sys\nif sys.flags.isolated: sys.modules['charset_normalizer'] = None")
    assert "Не пушить." in repo.refusal(command="git push")

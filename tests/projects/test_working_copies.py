"""Workspaces of Jujutsu, and shares of Mercurial and Sapling, laid out as jj 0.40 and Mercurial write them."""

import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from byheart.working_copies import working_copy_at

URL = "https://example.com/acme/tidewright"


def jj(world, main, other, spell):
    world.write(main / ".jj/repo/store/git_target", "git")
    world.write(main / ".jj/repo/store/git/config", f'[remote "origin"]\n\turl = {URL}\n')
    world.write(other / ".jj/repo", spell(main / ".jj/repo", other / ".jj"))
    world.write(other / ".jj/working_copy/type", "local")


def jj_beside_git(world, main, other, spell):
    jj(world, main, other, spell)
    world.project(main, remote=URL)
    world.write(main / ".jj/repo/store/git_target", "../../../.git")


def hg(world, main, other, spell, marker=".hg", config="hgrc"):
    world.write(main / marker / config, f"[ui]\ndefault = no\n[paths]\n# default = old\ndefault = {URL}\n")
    world.write(other / marker / "sharedpath", spell(main / marker, other / marker))
    world.write(other / marker / "requires", "shared\n")


def sapling(world, main, other, spell):
    hg(world, main, other, spell, ".sl", "config")


def absolute(target, _):
    return str(target)


@pytest.mark.parametrize("spell", [absolute, os.path.relpath])
@pytest.mark.parametrize("system", [jj, jj_beside_git, hg, sapling])
def test_a_workspace_belongs_to_its_repository_also_once_it_is_deleted(world, system, spell):
    main, other = world.project("code/tidewright"), world.project("elsewhere/second")
    system(world, main, other, spell)
    world.claude(world.project("elsewhere/second/charts")).turn()
    world.codex("/Users/dev/clone", remote=URL, days_ago=1).turn()
    assert [entity["path"] for entity in world.entities()] == [str(main)]
    shutil.rmtree(other)
    assert [entity["path"] for entity in world.entities()] == [str(main)]


@pytest.mark.parametrize("system", [jj, hg])
def test_the_hook_knows_a_workspace_that_was_made_a_moment_ago(world, system):
    main, other = world.project("code/tidewright"), world.project("elsewhere/second")
    world.claude(main).turn("Correct the neap offsets")
    world.ingest()
    system(world, main, other, os.path.relpath)
    assert "neap" in world.hook("SessionStart", cwd=other)


@pytest.mark.parametrize("how", ["private", "exclude"])
@pytest.mark.parametrize("system", [jj, hg])
def test_a_workspace_is_as_restricted_as_its_repository(world, system, how):
    main, other = world.project("code/tidewright"), world.project("elsewhere/second")
    system(world, main, other, absolute)
    world.config(f'{how} = ["~/code/tidewright"]')
    world.claude(other).turn("Correct the neap offsets")
    assert world.names() == []
    shutil.rmtree(other)
    assert world.names() == []
    assert "neap" not in world.run("recent", status=None).stdout


@given(st.sampled_from([".jj/repo", ".hg/sharedpath", ".hg/hgrc", ".jj/repo/store/git_target"]), st.binary())
def test_any_bytes_in_its_files_leave_a_working_copy_by_itself(tmp_path_factory, name, content):
    folder = tmp_path_factory.mktemp("copy")
    (folder / name).parent.mkdir(parents=True)
    (folder / name).write_bytes(content)
    working_copy = working_copy_at(str(folder))
    assert (working_copy.main_folder, working_copy.remote_url()) == (str(folder), "")

"""What is kept of an entity while other projects are worked on: enough for its row in a manifest, and to notice a change."""

import os
import time
from typing import NamedTuple

from byheart import folders, mounts
from byheart.locations import digest, stamp
from byheart.model import Conversation, Entity, day
from byheart.projects.sites import Sites
from byheart.projects.survey import Surveys

SKETCH = "sketch"  # the kind of the carryover's records. Their names are the entities' ids.


class Sketch(NamedTuple):
    entity: Entity  # without its history
    last_days: dict[str, str]  # on which each agent worked on it
    watched: dict[str, list[str]]  # by each of its folders, the paths of which one changes when that does
    seen: str  # a digest of how those were

    def shared(self) -> object:
        """What changes when its row in a manifest does."""
        entity = self.entity._replace(last_touched=0, conversations=0, branch="")
        return entity, day(self.entity.last_touched), self.last_days


def sketch_of(entity: Entity, conversations: list[Conversation], sites: Sites, surveys: Surveys) -> Sketch:
    """``conversations`` are those that show on its card."""
    last_days: dict[str, str] = {}
    for one in conversations:
        if one.spoken and not one.parent:
            worked = day(one.worked if one.worked > 1 else one.ended)
            last_days[one.agent] = max(worked, last_days.get(one.agent, ""))
    watched = {folder: _paths_to_watch(folder, sites, surveys) for folder in entity.folders}
    seen = _state_of(watched, until=sites.first_look)
    bare = entity._replace(
        episodes=(), context=(), milestones=(), sources=(), threads=(), memories=(), lessons=()
    )
    return Sketch(bare, last_days, watched, seen)


def with_changed_folders(sketches: list[Sketch]) -> set[str]:
    """The ids of the entities in whose folders something has been committed, switched or rewritten."""
    mounts.ask(folder for sketch in sketches for folder in sketch.watched)
    return {sketch.entity.id for sketch in sketches if _state_of(sketch.watched) != sketch.seen}


def _paths_to_watch(folder: str, sites: Sites, surveys: Surveys) -> list[str]:
    """They are relative to the folder where they can be."""
    if not sites.exists(folder):
        return [""]
    paths = ["", *surveys.files_read_in(folder)]
    checkout = sites.checkout_of(folder)
    if checkout and checkout.folder == folder:
        # Git replaces most of its files by renaming, which shows in their folder. It appends to its log.
        in_git = dict.fromkeys((checkout.common_dir, checkout.git_dir, f"{checkout.git_dir}/logs/HEAD"))
        in_git |= dict.fromkeys(filter(os.path.exists, checkout.origin_files()))
        paths += [folders.normal(path).removeprefix(f"{folder}/") for path in in_git]
    return paths


def _state_of(watched: dict[str, list[str]], until: int = 0) -> str:
    """Empty if a path has changed since ``until``, and so perhaps after it was read."""
    stamps = []
    links = []
    for folder, paths in watched.items():
        if not folders.answers(folder):
            continue
        links += mounts.links_on_the_way(folder)  # it may have been moved, to a private place perhaps
        for path in paths:
            if not folders.normal(path):
                stamps.append(stamp(f"{folder}/{path}"))
            elif folders.answers(path):
                stamps.append(stamp(path))
    if until and any(until <= int(one.partition(":")[0]) <= time.time_ns() for one in stamps if one):
        return ""
    return digest(" ".join(stamps + links))

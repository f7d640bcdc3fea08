"""A project's entity: what it is and where work stopped, from its folder, conversations and agents' memory."""

import os
from collections.abc import Callable
from itertools import islice

from byheart import folders
from byheart.archive.store import Archive
from byheart.knowledge import statements
from byheart.knowledge.digests import digest_of
from byheart.model import FIRST_REQUEST, Conversation, Entity, Episode, Quote, StoredMemory
from byheart.projects import metadata
from byheart.projects.survey import Survey
from byheart.text.prose import opening, prose
from byheart.text.spelling import name_key

_EPISODES = 2
_MILESTONES = 6
_CANDIDATES = 12
_MEMORIES = 3
_TERSE = 70


class Profiler:
    def __init__(self, archive: Archive, agent_names: dict[str, str]) -> None:
        self._archive, self._agent_names = archive, agent_names

    def complete(
        self,
        entity: Entity,
        survey: Survey,
        talks: list[Conversation],
        memories: list[StoredMemory],
        may_show: Callable[[Episode], bool],
    ) -> Entity:
        """Add all that the archive knows. ``talks`` and ``memories`` come newest first."""
        own = [talk for talk in talks if not talk.parent]
        # A greeting, or a question put to this memory, is not where work stopped.
        worked = sorted((talk for talk in own if talk.worked), key=lambda talk: -talk.worked) or own
        candidates = (digest_of(self._archive, talk).episode(talk) for talk in worked)
        episodes = tuple(islice(filter(may_show, candidates), _EPISODES))
        remembered = [quote for memory in memories[:20] if (quote := self._from_memory(memory))]
        descriptions = self._descriptions(entity, survey, own, memories)
        summary, more = next(iter(descriptions), None), descriptions[1:]
        said = summary.text if summary else ""
        context = [
            quote
            for quote in [*more, *remembered]
            if not (said and said in quote.text and len(quote.text) < len(said) + 20)
        ]
        sources = [f"{entity.path}/{survey.summary_file}"] if survey.summary_file else []
        sources += [f"{self._name(each.agent)} conversation {each.session_id}" for each in episodes[:1]]
        sources += [memory.file for memory in memories[:_MEMORIES]]
        return entity._replace(
            summary=entity.summary or summary,
            branch=survey.branch
            if survey.branch and not entity.gone
            else episodes[0].branch
            if episodes
            else "",
            episodes=episodes,
            context=(*entity.context, *context[:_MEMORIES]),
            milestones=self._milestones(entity, survey, talks, worked, episodes, may_show),
            sources=tuple(
                dict.fromkeys([*entity.sources, *sources, *(["git log"] if survey.commits else [])])
            ),
        )

    def _name(self, agent: str) -> str:
        return self._agent_names.get(agent, agent)

    def _from_memory(self, memory: StoredMemory) -> Quote | None:
        is_index = os.path.basename(memory.file) == "MEMORY.md" and "](" in memory.text
        text = prose(memory.text[:1000]) or memory.description
        if is_index or memory.topic == "user" or not text:
            return None
        return Quote(text, f"{self._name(memory.agent)}'s memory", memory.time, memory.file)

    def _descriptions(
        self, entity: Entity, survey: Survey, talks: list[Conversation], memories: list[StoredMemory]
    ) -> list[Quote]:
        """What the project is, from the best source that tells; and a second opinion if that is terse."""
        if survey.summary:
            return [Quote(survey.summary, survey.summary_file, file=f"{entity.path}/{survey.summary_file}")]
        keys = {name_key(name) for name in (entity.name, *entity.aliases)} | {statements.THIS_PROJECT}
        if remembered := self._remembered_description(entity, memories, keys):
            return [remembered]
        readme: Quote | None = None
        said: Quote | None = None
        for talk in islice((talk for talk in talks if talk.has_description), 20):
            digest = digest_of(self._archive, talk)
            at_top = bool(talk.places) and talk.places[0].folder in entity.folders
            if (
                at_top
                and not readme
                and digest.readme
                and (text := metadata.from_readme(digest.readme[0]).summary)
            ):
                readme = Quote(text, f"README as {self._name(talk.agent)} read it", digest.readme[1])
            stated = [
                each for subject, each in digest.statements.items() if subject in keys and (subject or at_top)
            ]
            if stated and not said:
                text, kind, time = max(stated, key=lambda each: each[2])  # the last word
                said = Quote(text, f"{'the user' if kind == 'user' else self._name(talk.agent)} said", time)
        if readme and (not said or len(readme.text) > _TERSE):
            return [readme]
        if said:
            return [said, readme] if readme else [said]
        for talk in reversed(talks):
            if talk.worked and (request := prose(digest_of(self._archive, talk).request)):
                return [Quote(opening(request, 200), FIRST_REQUEST, talk.started)]
        return []

    def _remembered_description(
        self, entity: Entity, memories: list[StoredMemory], keys: set[str]
    ) -> Quote | None:
        fallback = None
        for memory in memories[:50]:
            source, file = f"{self._name(memory.agent)}'s memory", os.path.basename(memory.file)
            for subject, sentence in statements.find(memory.text, entity.path, opening=False):
                if subject in keys:
                    return Quote(sentence, source, memory.time, memory.file)
            text = metadata.from_instructions(memory.text)
            if not text and (file == "MEMORY.md" or "overview" in file.lower()):
                text = memory.description or metadata.from_readme(memory.text).summary
            if text:
                return Quote(text, source, memory.time, memory.file)
            if memory.topic == "project" and not fallback and (text := prose(memory.text)):
                fallback = Quote(opening(text), source, memory.time, memory.file)
        return fallback

    def _milestones(
        self,
        entity: Entity,
        survey: Survey,
        talks: list[Conversation],
        worked: list[Conversation],
        latest: tuple[Episode, ...],
        may_show: Callable[[Episode], bool],
    ) -> tuple[Quote, ...]:
        commits = list(survey.commits)
        earlier: list[Quote] = []
        notable = [talk for talk in talks if talk.has_milestones][:_CANDIDATES]
        digests = [(talk, digest_of(self._archive, talk)) for talk in notable or worked[:3]]
        # A conversation that changed several files says more than a newer one that touched one.
        for talk, digest in sorted(digests, key=lambda each: len(each[1].files) < 2):
            episode = digest.episode(talk)
            if not may_show(episode):
                continue
            if not survey.commits:
                commits += digest.commit_quotes()
            if talk.worked and not talk.parent and episode not in latest[:1] and not digest.commits:
                topic = talk.title if len(talk.title) > 12 else episode.request
                earlier.append(Quote(topic, self._name(talk.agent), episode.time))
        # A busy repository's commits shouldn't crowd out its conversations.
        commits.sort(key=lambda quote: -quote.time)
        chosen = [
            *entity.milestones[:2],
            *commits[:2],
            *earlier[:1],
            *commits[2:],
            *earlier[1:],
            *entity.milestones[2:],
        ]
        return tuple({quote.text: quote for quote in chosen if quote.text}.values())[:_MILESTONES]


def lies_in_archive_folder(path: str) -> bool:
    return folders.name(folders.parent(path)).lower().strip("_.") in (
        "archive",
        "archived",
        "archives",
        "attic",
    )

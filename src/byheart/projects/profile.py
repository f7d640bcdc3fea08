"""Choosing what a project's card says: what it is and where work stopped.

That comes from its folder, its conversations and the agents' memory.
"""

import os

from byheart import locations
from byheart.archive.store import Archive
from byheart.knowledge import statements
from byheart.knowledge.digests import Digest, load_digest
from byheart.model import FIRST_REQUEST, Conversation, Entity, Episode, Kind, Quote, StoredMemory
from byheart.parse_cache import ParseCache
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
    def __init__(self, archive: Archive, agent_names: dict[str, str], parsed: ParseCache) -> None:
        self.parsed = parsed
        self._archive = archive
        self._agent_names = agent_names

    def complete(
        self,
        entity: Entity,
        survey: Survey,
        conversations: list[Conversation],
        memories: list[StoredMemory],
    ) -> Entity:
        """Add what the records say, which come newest first and may all show on its card. Raises ``DamagedDigest``."""
        the_users = [conversation for conversation in conversations if not conversation.parent]
        worked = _by_latest_work(the_users)
        episodes = tuple(self._digest(latest).episode(latest) for latest in worked[:_EPISODES])
        descriptions = self._descriptions(entity, survey, the_users, memories)
        summary = descriptions[0] if descriptions else None
        context = descriptions[1:] + self._memory_quotes(memories)
        if summary:
            context = [quote for quote in context if not _repeats(quote, summary)]
        return entity._replace(
            summary=entity.summary or summary,
            branch=_current_branch(entity, survey, episodes),
            episodes=episodes,
            context=entity.context + tuple(context[:_MEMORIES]),
            milestones=self._milestones(entity, survey, conversations, worked, episodes),
            sources=self._sources(entity, survey, episodes, memories),
        )

    def _digest(self, conversation: Conversation) -> Digest:
        return load_digest(self._archive, conversation)

    def _name(self, agent: str) -> str:
        return self._agent_names.get(agent, agent)

    def _quote_memory(self, text: str, memory: StoredMemory) -> Quote:
        return Quote(text, f"{self._name(memory.agent)}'s memory", memory.time, memory.file)

    def _memory_quotes(self, memories: list[StoredMemory]) -> list[Quote]:
        quotes = []
        for memory in memories[:20]:
            is_index = os.path.basename(memory.file) == "MEMORY.md" and "](" in memory.text
            if is_index or memory.topic == "user":
                continue
            text = prose(memory.text[:1000]) or memory.description
            if text:
                quotes.append(self._quote_memory(text, memory))
        return quotes

    def _sources(
        self, entity: Entity, survey: Survey, episodes: tuple[Episode, ...], memories: list[StoredMemory]
    ) -> tuple[str, ...]:
        sources = list(entity.sources)
        if survey.summary_file:
            sources.append(f"{entity.path}/{survey.summary_file}")
        if episodes:
            sources.append(f"{self._name(episodes[0].agent)} conversation {episodes[0].session_id}")
        sources += [memory.file for memory in memories[:_MEMORIES]]
        if survey.commits:
            sources.append("git log")
        return tuple(dict.fromkeys(sources))

    def _descriptions(
        self, entity: Entity, survey: Survey, conversations: list[Conversation], memories: list[StoredMemory]
    ) -> list[Quote]:
        """What the project is, from the best source that tells; and a second opinion if that is terse."""
        if survey.summary:
            return [Quote(survey.summary, survey.summary_file, file=f"{entity.path}/{survey.summary_file}")]
        subjects = {name_key(name) for name in (entity.name, *entity.aliases)} | {statements.THIS_PROJECT}
        remembered = self._remembered_description(entity, memories, subjects)
        if remembered:
            return [remembered]
        return self._spoken_descriptions(entity, conversations, subjects) or self._first_request(
            conversations
        )

    def _remembered_description(
        self, entity: Entity, memories: list[StoredMemory], subjects: set[str]
    ) -> Quote | None:
        fallback = None
        for memory in memories[:50]:
            for subject, sentence in statements.find(memory.text, entity.path, opening=False):
                if subject in subjects:
                    return self._quote_memory(sentence, memory)
            file_name = os.path.basename(memory.file)
            text = _instructions_summary(memory.text, self.parsed)
            if not text and (file_name == "MEMORY.md" or "overview" in file_name.lower()):
                text = memory.description or _readme_summary(memory.text, self.parsed)
            if text:
                return self._quote_memory(text, memory)
            if memory.topic == "project" and not fallback:
                text = prose(memory.text)
                fallback = self._quote_memory(opening(text), memory) if text else None
        return fallback

    def _spoken_descriptions(
        self, entity: Entity, conversations: list[Conversation], subjects: set[str]
    ) -> list[Quote]:
        """The README as an agent read it, and what somebody said that the project is."""
        readme = None
        said = None
        describing = [conversation for conversation in conversations if conversation.has_description]
        for conversation in describing[:20]:
            digest = self._digest(conversation)
            agent_name = self._name(conversation.agent)
            # Begun in a subfolder, its README and its "this project" may be about a part.
            if conversation.places and conversation.places[0].folder in entity.folders:
                readme = readme or _readme_quote(digest, agent_name, self.parsed)
                said = said or _last_statement(digest, subjects, agent_name)
            else:
                said = said or _last_statement(digest, subjects - {statements.THIS_PROJECT}, agent_name)
        if readme and len(readme.text) > _TERSE:
            return [readme]
        return [quote for quote in (said, readme) if quote]

    def _first_request(self, conversations: list[Conversation]) -> list[Quote]:
        for conversation in reversed(conversations):
            request = prose(self._digest(conversation).request) if conversation.worked else ""
            if request:
                return [Quote(opening(request, 200), FIRST_REQUEST, conversation.started)]
        return []

    def _milestones(
        self,
        entity: Entity,
        survey: Survey,
        conversations: list[Conversation],
        worked: list[Conversation],
        latest: tuple[Episode, ...],
    ) -> tuple[Quote, ...]:
        notable = [conversation for conversation in conversations if conversation.has_milestones]
        candidates = notable[:_CANDIDATES] or worked[:3]
        digests = {conversation.id: self._digest(conversation) for conversation in candidates}
        # A conversation that changed several files says more than a newer one that touched one.
        candidates.sort(key=lambda conversation: len(digests[conversation.id].files) < 2)
        commits = [commit.quote() for commit in survey.commits]
        topics = []
        for conversation in candidates:
            digest = digests[conversation.id]
            episode = digest.episode(conversation)
            if not survey.commits:
                commits += digest.commit_quotes()
            is_told_already = episode in latest[:1] or digest.commits
            if conversation.worked and not conversation.parent and not is_told_already:
                topic = conversation.title if len(conversation.title) > 12 else episode.request
                topics.append(Quote(topic, self._name(conversation.agent), episode.time))
        commits.sort(key=lambda quote: -quote.time)
        noted = list(entity.milestones)
        # A busy repository's commits shouldn't crowd out its conversations.
        in_order = noted[:2] + commits[:2] + topics[:1] + commits[2:] + topics[1:] + noted[2:]
        by_text = {quote.text: quote for quote in in_order if quote.text}
        return tuple(by_text.values())[:_MILESTONES]


def _by_latest_work(conversations: list[Conversation]) -> list[Conversation]:
    """A greeting, or a question put to this memory, is not where work stopped, unless there is nothing else."""
    worked = [conversation for conversation in conversations if conversation.worked]
    worked.sort(key=lambda conversation: -conversation.worked)
    return [conversation for conversation in worked if not conversation.one_off] or worked or conversations


def _current_branch(entity: Entity, survey: Survey, episodes: tuple[Episode, ...]) -> str:
    if survey.branch and not entity.gone:
        return survey.branch
    return episodes[0].branch if episodes else ""


def _repeats(quote: Quote, summary: Quote) -> bool:
    """Whether a quote is the summary, with a few words more at most."""
    return bool(summary.text) and summary.text in quote.text and len(quote.text) < len(summary.text) + 20


def _readme_summary(text: str, parsed: ParseCache) -> str:
    return str(parsed.get(f"readme {locations.digest(text)}", lambda: metadata.from_readme(text).summary))


def _instructions_summary(text: str, parsed: ParseCache) -> str:
    return str(parsed.get(f"instructions {locations.digest(text)}", lambda: metadata.from_instructions(text)))


def _readme_quote(digest: Digest, agent_name: str, parsed: ParseCache) -> Quote | None:
    if not digest.readme:
        return None
    summary = _readme_summary(digest.readme.text, parsed)
    return Quote(summary, f"README as {agent_name} read it", digest.readme.time) if summary else None


def _last_statement(digest: Digest, subjects: set[str], agent_name: str) -> Quote | None:
    stated = [statement for subject, statement in digest.statements.items() if subject in subjects]
    if not stated:
        return None
    last = max(stated, key=lambda statement: statement.time)
    speaker = "the user" if last.speaker == Kind.USER else agent_name
    return Quote(last.sentence, f"{speaker} said", last.time)

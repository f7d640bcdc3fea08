"""Choosing what a project's card says: what it is and where work stopped.

That comes from its folder, its conversations and the agents' memory.
"""

import os

from byheart import folders, locations
from byheart.archive.store import Archive
from byheart.knowledge import statements
from byheart.knowledge.digests import Digest, load_digest
from byheart.model import Conversation, Entity, Episode, Kind, Quote, Remembered, StoredMemory
from byheart.parse_cache import Memo
from byheart.projects import descriptions, metadata
from byheart.projects.descriptions import Candidate, Standing
from byheart.projects.survey import Survey, standing_of
from byheart.text.prose import prose
from byheart.text.spelling import name_key
from byheart.text.topics import says_the_same, topic_terms

_EPISODES = 2
_MILESTONES = 6
_TERSE = 70  # characters
_MEMORIES = 3  # on a card
_MEMORIES_AT_THE_START = 20
# Of an agent's memories, what the user has told it lasts longest.
_LASTING_TOPICS = ("feedback", "user")


class Profiler:
    def __init__(self, archive: Archive, agent_names: dict[str, str], parsed: Memo) -> None:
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
        summary = self._description(entity, survey, the_users, memories)
        if entity.merged:
            summary = self._own_description(entity, survey, the_users, memories) or summary
        remembered = [
            one for one in self._remembered(memories) if not (summary and _repeats(one[1], summary))
        ]
        context = [quote for memory, quote in remembered if memory.topic != "user"]
        remembered.sort(key=lambda one: one[0].topic not in _LASTING_TOPICS)
        return entity._replace(
            summary=entity.summary or summary,
            branch=_current_branch(entity, survey, episodes),
            episodes=episodes,
            context=entity.context + tuple(context[:_MEMORIES]),
            memories=tuple(Remembered(memory.agent, quote) for memory, quote in remembered),
            milestones=_milestones(entity, survey),
            sources=self._sources(entity, survey, episodes, memories),
        )

    def _digest(self, conversation: Conversation) -> Digest:
        return load_digest(self._archive, conversation)

    def _name(self, agent: str) -> str:
        return self._agent_names.get(agent, agent)

    def _quote_memory(self, text: str, memory: StoredMemory) -> Quote:
        return Quote(text, f"{self._name(memory.agent)}'s memory", memory.time, memory.file)

    def _remembered(self, memories: list[StoredMemory]) -> list[tuple[StoredMemory, Quote]]:
        quotes = []
        for memory in memories[:_MEMORIES_AT_THE_START]:
            lines = memory.text[:2000].split("\n")
            if os.path.basename(memory.file) == "MEMORY.md":  # its links lead to the other files
                lines = [line for line in lines if ".md)" not in line]
            text = prose("\n".join(lines)[:1000]) or memory.description
            if text:
                quotes.append((memory, self._quote_memory(text, memory)))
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

    def _own_description(
        self, entity: Entity, survey: Survey, conversations: list[Conversation], memories: list[StoredMemory]
    ) -> Quote | None:
        """What it would be without the entities that were merged into it."""
        their_names = {name for part in entity.merged for name in (part.name, *part.aliases)}
        their_folders = {folder for part in entity.merged for folder in part.folders}

        def is_own(folder: str) -> bool:
            nearest = next((above for above in folders.lineage(folder) if above in entity.folders), "")
            return nearest not in their_folders

        return self._description(
            entity._replace(aliases=tuple(alias for alias in entity.aliases if alias not in their_names)),
            survey,
            [one for one in conversations if not one.places or is_own(one.places[0].folder)],
            [memory for memory in memories if is_own(memory.folder)],
        )

    def _description(
        self, entity: Entity, survey: Survey, conversations: list[Conversation], memories: list[StoredMemory]
    ) -> Quote | None:
        """What the project is. The agents are asked only if its own files don't clearly say."""
        names = (entity.name, *entity.aliases)
        candidates = []
        if survey.summary:
            quote = Quote(survey.summary, survey.summary_file, file=f"{entity.path}/{survey.summary_file}")
            if not (memories or any(one.has_description for one in conversations)):
                return quote
            candidates.append(Candidate(quote, standing_of(survey.summary_file)))
        if not (survey.summary and descriptions.reads_like_a_definition(survey.summary, names)):
            subjects = {name_key(name) for name in names} | {statements.THIS_PROJECT}
            remembered = self._remembered_description(entity, memories, subjects)
            if remembered:
                candidates.append(Candidate(remembered, Standing.REMEMBERED))
            candidates += self._spoken_descriptions(
                entity, conversations, subjects, has_files=bool(survey.summary)
            )
        chosen = descriptions.best(candidates, names)
        return chosen.quote if chosen else None

    def _remembered_description(
        self, entity: Entity, memories: list[StoredMemory], subjects: set[str]
    ) -> Quote | None:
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
        return None

    def _spoken_descriptions(
        self, entity: Entity, conversations: list[Conversation], subjects: set[str], *, has_files: bool
    ) -> list[Candidate]:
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
        candidates = [Candidate(said, Standing.SAID)] if said else []
        if readme and not has_files:  # it may have changed since, so it stands lower than the file
            candidates.append(
                Candidate(readme, Standing.INSTRUCTIONS if len(readme.text) > _TERSE else Standing.SAID)
            )
        return candidates


def _milestones(entity: Entity, survey: Survey) -> tuple[Quote, ...]:
    """The owner's log, and the commits that came after all work with an agent."""
    last_work = max([thread.time for thread in entity.threads], default=0)
    commits = [commit.quote() for commit in survey.commits if commit.time > last_work or not last_work]
    titles = [topic_terms(thread.title) for thread in entity.threads] if commits else []
    commits = [
        quote
        for quote in commits
        if not any(says_the_same(topic_terms(quote.text), title) for title in titles)
    ]
    if entity.threads:  # beside those, "various fixes" isn't worth its room
        commits = [quote for quote in commits if len(topic_terms(quote.text)) > 1]
    noted = list(entity.milestones)
    by_text = {quote.text: quote for quote in noted[:2] + commits + noted[2:] if quote.text}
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


def _readme_summary(text: str, parsed: Memo) -> str:
    return str(parsed.get(f"readme {locations.digest(text)}", lambda: metadata.from_readme(text).summary))


def _instructions_summary(text: str, parsed: Memo) -> str:
    return str(parsed.get(f"instructions {locations.digest(text)}", lambda: metadata.from_instructions(text)))


def _readme_quote(digest: Digest, agent_name: str, parsed: Memo) -> Quote | None:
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

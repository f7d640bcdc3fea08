"""Whether a lesson may offer a command. It never offers one that the hook would then refuse."""

from byheart.folders import real
from byheart.locations import Locations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.rules.inforce import InForce


class Offers:
    """Asks the rules of one folder, and loads them only if there is something to ask."""

    def __init__(self, locations: Locations, folder: str, *, in_hook: bool = False) -> None:
        self._locations = locations
        self._folder = folder
        self._in_hook = in_hook
        self._book: InForce | None = None

    def allows(self, command: str) -> bool:
        if not self._locations.may_have_rules_in_force():
            return True
        if self._book is None:
            from byheart.rules import inforce
            from byheart.rules.places import repository_at

            repository = repository_at(self._folder, self._locations)
            self._book = inforce.load(self._locations, repository, in_hook=self._in_hook)
        if not self._book.denies_anything():
            return True
        from byheart.rules.actions import Actions
        from byheart.rules.denial import Guard

        actions = Actions(self._locations.user_home)
        actions.shell(command, real(self._folder))
        return not Guard(self._locations, self._book, in_hook=self._in_hook).refusal(actions)

"""Who may see what an agent learns in the folder that it works in."""

from byheart.archive import store
from byheart.index.reader import View
from byheart.locations import Locations
from byheart.privacy import forgotten
from byheart.privacy.verdicts import UNRESTRICTED, Scope
from byheart.projects.judge import Judge
from byheart.projects.landmarks import Landmarks
from byheart.projects.sites import Sites


def scope_of(locations: Locations, view: View) -> Scope | None:
    """Judge the view's folder as it is now: it may be a clone that no refresh has seen yet."""
    boundaries = view.privacy_rules().boundaries
    if not view.cwd or not boundaries.restricts_anything():
        return UNRESTRICTED
    with store.reading(locations) as archive:
        sites = Sites(archive, Landmarks(locations, [], []), forgotten.load(locations.forgotten))
        return Judge(boundaries, sites, archive).of_folder(view.cwd)

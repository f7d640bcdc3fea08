"""Who may see what an agent learns in the folder that it works in."""

from byheart.archive import store
from byheart.index.reader import View
from byheart.locations import Locations
from byheart.model import Contact, Touch
from byheart.privacy import forgotten
from byheart.privacy.verdicts import UNRESTRICTED, Finding
from byheart.projects.judge import Judge
from byheart.projects.landmarks import Landmarks
from byheart.projects.sites import Sites


def judge(locations: Locations, view: View) -> Finding:
    """Judge the view's folder as it is now: it may be a clone that no refresh has seen yet."""
    boundaries = view.privacy_rules().boundaries
    if not view.cwd or not boundaries.restricts_anything():
        return Finding(UNRESTRICTED, Touch(Contact.VISITED, view.cwd))
    with store.reading(locations) as archive:
        sites = Sites(archive, Landmarks(locations, [], []), forgotten.load(locations.forgotten))
        return Judge(boundaries, sites, archive).of_folder(view.cwd)

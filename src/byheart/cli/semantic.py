import shutil
from argparse import Namespace

from byheart.cli.output import note, print_json, progress_bar
from byheart.errors import ByheartError
from byheart.hook.detached import request_refresh
from byheart.locations import Locations
from byheart.search.meaning import model, vectors


def semantic(options: Namespace) -> None:
    locations = Locations()
    if options.action == "install":
        note(f"Getting {options.model or model.DEFAULT} ...")
        model.install(locations, options.model or model.DEFAULT)
    elif options.action == "remove":
        shutil.rmtree(locations.model, ignore_errors=True)
        vectors.discard(locations)
    if options.action == "build" or (options.action == "install" and options.wait):
        model.require_the_extra()
        if not model.installed(locations.model):
            raise ByheartError("There is no model yet. Run byheart semantic install.")
        with progress_bar() as advance:
            vectors.build(locations, advance)
    elif options.action == "install":
        request_refresh(locations)
    _print_status(locations, options)


def _print_status(locations: Locations, options: Namespace) -> None:
    about = model.installed(locations.model)
    done, total = vectors.progress(locations) if about else (0, 0)
    if options.json:
        print_json(
            {
                "model": about and about["name"],
                "usable": bool(about) and model.is_available(),
                "encoded": done,
                "messages": total,
            }
        )
    elif not about:
        print("Search goes by words alone. byheart semantic install adds meaning.")
    else:
        model.require_the_extra()
        print(
            f"Search goes by words and by meaning, with {about['name']}. {done:,} of {total:,} messages are encoded."
        )
        if done < total:
            print("The rest follow in the background, newest first; byheart semantic build does them now.")

import os
import tempfile
from argparse import Namespace

from byheart.api.answering import answer_like_the_hook
from byheart.cli.ingest import run_import, summary
from byheart.cli.look import print_entities
from byheart.cli.output import styled
from byheart.index.reader import Index
from byheart.install import demo as made_up
from byheart.locations import Locations


def demo(options: Namespace) -> None:
    with tempfile.TemporaryDirectory(prefix="byheart-demo-") as folder:
        home = os.path.realpath(folder)
        locations = Locations(environ={"HOME": home, "USERPROFILE": home})
        made_up.write_history(home)
        print("This is a made-up history of Claude Code and Codex, in a temp folder. Yours isn't touched.")
        print(summary(run_import(locations, None)), end="\n\n")
        index = Index.open(locations)
        try:
            view = index.view(home)
            print_entities(list(view.all_cards()), locations)
            print(f"\nIn either agent, in any folder, you ask: {styled(made_up.QUESTION, 'bold')}")
            print("Before it answers, the model is handed this:\n")
            print(answer_like_the_hook(locations, view, made_up.QUESTION).text)
        finally:
            index.close()
    print("\nTo do this with your own history: byheart setup")

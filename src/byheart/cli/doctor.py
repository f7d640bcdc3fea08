import os
from argparse import Namespace

from byheart.cli.output import count, note, print_json, styled
from byheart.install.doctor import examine
from byheart.locations import Locations
from byheart.manage import repair
from byheart.privacy.redaction import redact_secrets

_STYLES = {"ok": "green", "warning": "yellow", "problem": "bold red"}


def doctor(options: Namespace) -> int:
    locations = Locations()
    if options.repair and os.path.exists(locations.archive) and repair.damage(locations):
        done = repair.repair(locations)
        note(
            f"Salvaged {count(done.salvaged, 'message')}, and imported {done.imported:,} again. The damaged archive is in {done.aside}."
        )
    checks = [
        check._replace(finding=redact_secrets(check.finding)) for check in examine(locations, options.agent)
    ]
    if options.json:
        print_json([check._asdict() for check in checks])
    else:
        for check in checks:
            print(f"{styled(check.level.ljust(7), _STYLES[check.level])}  {check.subject}: {check.finding}")
            if check.remedy:
                print(f"{'':9}{check.remedy}")
    return int(any(check.level == "problem" for check in checks))

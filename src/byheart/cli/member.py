"""``byheart member``."""

from argparse import Namespace

from byheart.cli.output import note, print_json, print_table
from byheart.locations import Locations
from byheart.team import members
from byheart.team.hosting import hosted_library, revoke_member
from byheart.text.plurals import count


def add(options: Namespace) -> None:
    with hosted_library(Locations(), options.database, options.library, may_create=True) as library:
        token = members.add(library.database, options.name, options.level)
    if options.json:
        print_json({"name": options.name, "level": options.level, "token": token})
    else:
        print(token)
    note(f"That is {options.name}'s token. It is shown only this once.")


def list_members(options: Namespace) -> None:
    with hosted_library(Locations(), options.database, options.library) as library:
        listed = members.listed(library.database)
    if options.json:
        print_json([member._asdict() for member in listed])
    elif listed:
        print_table(["NAME", "LEVEL", "ADDED", "STATUS"], [_member_row(member) for member in listed])
    else:
        note("There is no member yet. byheart member add NAME makes one.")


def _member_row(member: members.Member) -> list[str]:
    status = f"revoked {member.revoked[:10]}" if member.revoked else "active"
    return [member.name, member.level, member.added[:10], status]


def revoke(options: Namespace) -> None:
    with hosted_library(Locations(), options.database, options.library) as library:
        manifests = revoke_member(library, options.name, erase=options.erase)
    text = f"{options.name} is revoked."
    if manifests:
        fate = "erased" if options.erase else "kept; --erase removes them"
        text += f" {count(manifests, 'manifest')}: {fate}."
    print(text)


def show_audit(options: Namespace) -> None:
    with hosted_library(Locations(), options.database, options.library) as library:
        entries = members.latest_actions(library.database, options.name or "", options.limit)
    if options.json:
        print_json([entry._asdict() for entry in entries])
    else:
        rows = [
            [entry.time, entry.member, entry.action, entry.outcome[:60], entry.subject] for entry in entries
        ]
        print_table(["TIME", "MEMBER", "ACTION", "OUTCOME", "WHAT"], rows)

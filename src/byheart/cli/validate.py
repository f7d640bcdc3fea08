import os
from argparse import Namespace

from byheart.cli.output import note, print_json
from byheart.errors import ByheartError
from byheart.files import UnreadableFile
from byheart.manifest import reading
from byheart.manifest.rows import ENTITIES, readable_rows
from byheart.manifest.validation import succession_cycle, validate_manifest
from byheart.privacy.redaction import redact_secrets
from byheart.text.plurals import count
from byheart.text.quoting import one_line


def validate(options: Namespace) -> int:
    try:
        manifest = reading.load(os.path.expanduser(options.file), typed=True)
    except UnreadableFile as error:
        raise ByheartError(f"Can't read {options.file} as a manifest: {error}.") from error
    if isinstance(manifest.get("spec_version"), float):
        manifest["spec_version"] = str(manifest["spec_version"])
        note("Put spec_version in quotes: some programs skip a file in which it is a number.")
    if name := succession_cycle([row for _, row in readable_rows(manifest, ENTITIES)]):
        note(
            f"{one_line(redact_secrets(name))} supersedes itself, perhaps by way of others; some programs refuse that."
        )
    errors = [
        {
            "keyword": each.keyword,
            "instance_path": each.instance_path,
            "message": one_line(redact_secrets(each.message)),
        }
        for each in validate_manifest(manifest).errors
    ]
    if options.json:
        print_json({"valid": not errors, "errors": errors})
    else:
        for each in errors:
            print(f"{each['instance_path'] or '/'}: {each['message']} ({each['keyword']})")
        print(
            f"{options.file} "
            + (f"has {count(len(errors), 'error')}." if errors else "is a valid L5 manifest.")
        )
    return int(bool(errors))

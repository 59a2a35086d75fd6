"""Usage: check_schema.py SCHEMA REPORT...

Validates the reports, and fails on a field that the schema lacks. The published
schema allows unknown fields, so that it keeps accepting later reports.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator  # type: ignore[import-untyped,unused-ignore]


def objects(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from objects(item)


def main() -> None:
    paths = sys.argv[1:]
    schema, *reports = (json.loads(Path(path).read_bytes()) for path in paths)
    Draft202012Validator.check_schema(schema)
    for part in [part for part in objects(schema) if "properties" in part]:
        part["additionalProperties"] = False
    faults = [
        f"{path}: {error.json_path}: {error.message[:300]}"
        for path, report in zip(paths[1:], reports, strict=True)
        for error in Draft202012Validator(schema).iter_errors(report)
    ]
    if faults:
        sys.exit("\n".join(faults[:20]))


main()

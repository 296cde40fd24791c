"""JSON Schema checks that never leave the process."""

from __future__ import annotations

from typing import Any

from agenttape.cassette.event import Json
from agenttape.cassette.text import dotted


def violation(value: Any, schema: Json) -> str | None:
    """How a value breaks a schema, or None if it fits."""
    import jsonschema
    import referencing

    cls = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
    # With the default registry, jsonschema would fetch a remote $ref.
    validator = cls(schema, registry=referencing.Registry(), format_checker=cls.FORMAT_CHECKER)
    error = jsonschema.exceptions.best_match(validator.iter_errors(value))
    if error is None:
        return None
    return f"{dotted(error.absolute_path)}: {error.message}" if error.absolute_path else str(error.message)


def fault_in_schema(schema: Json) -> str | None:
    import jsonschema

    try:
        jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator).check_schema(schema)
    except jsonschema.SchemaError as error:
        return str(error.message)
    nodes: list[Any] = [schema]
    for node in nodes:
        if isinstance(node, dict) and isinstance(node.get("$ref"), str) and not node["$ref"].startswith("#"):
            return f"its $ref {node['$ref']!r} points outside it, and nothing is fetched"
        nodes.extend(node.values() if isinstance(node, dict) else node if isinstance(node, list) else ())
    return None

"""The OpenAPI spec as a page."""

import json
from typing import Any

from fastapi import APIRouter, Request, Response

from nextpour.web.pages.rendering import page

router = APIRouter()
Schema = dict[str, Any]


@router.get("/docs")
def reference(request: Request) -> Response:
    spec = request.app.openapi()
    sections: dict[str, list[Schema]] = {}
    for path, methods in spec["paths"].items():
        for method, operation in methods.items():
            described = _describe(operation, spec["components"]["schemas"])
            sections.setdefault(operation["tags"][0], []).append(
                described | {"method": method.upper(), "path": path}
            )
    return page(request, "reference", info=spec["info"], sections=sections)


def _describe(operation: Schema, schemas: Schema) -> Schema:
    def json_schema(message: Schema) -> Schema:
        return dict(message.get("content", {}).get("application/json", {}).get("schema", {}))

    parameters = operation.get("parameters", [])
    query = {
        "properties": {one["name"]: one["schema"] for one in parameters},
        "required": [one["name"] for one in parameters if one["required"]],
    }
    body = json_schema(operation.get("requestBody", {}))
    answer = json_schema(operation["responses"].get("200", {}))
    security = operation.get("security", [])
    return {
        "description": operation["description"].replace("`", "").split("\n\n"),
        "access": "" if not security else "Key for a user" if {} in security else "Key",
        "parts": [
            (title, _kind(schema), fields)
            for title, schema in (("Query", query), ("Body", body), ("Answer", answer))
            if (fields := _fields(_record(schema, schemas)))
        ],
        "examples": [
            json.dumps(one, indent=2) for one in _record(body, schemas).get("examples", [])
        ],
    }


def _record(schema: Schema, schemas: Schema) -> Schema:
    """The object that `schema` is, or is a list of."""
    if "$ref" in schema:
        return dict(schemas[_kind(schema)])
    inner = schema.get("items") or next(iter(schema.get("anyOf", [])), None)
    return _record(inner, schemas) if inner else schema


def _fields(record: Schema) -> list[tuple[str, str, bool, str]]:
    fields = [
        (name, _kind(field), name in record.get("required", []), field.get("description", ""))
        for name, field in record.get("properties", {}).items()
    ]
    return sorted(fields, key=lambda field: not field[2])


def _kind(schema: Schema) -> str:
    if "$ref" in schema:
        return str(schema["$ref"].rpartition("/")[2])
    if "items" in schema:
        return f"list of {_kind(schema['items'])}"
    return " or ".join(schema.get("enum") or map(_kind, schema.get("anyOf", []))) or schema.get(
        "type", ""
    )

"""The OpenAPI document, made from the models that the routes run on."""

from collections.abc import Sequence
from dataclasses import replace
from http import HTTPStatus

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_snake
from pydantic.json_schema import JsonSchemaMode

from bot.door.calls import CALL, Described
from bot.door.route import BASE, STATUSES, Refusal, Route, in_snake_case
from tools.core.tool import Json

_REFUSED = sorted({401, 413, *STATUSES.values()})


class ToolRefusal(Refusal):
    model_config = ConfigDict(alias_generator=to_snake)


def document(routes: Sequence[Route], tools: Sequence[Described]) -> Json:
    """Each of `tools` gets a path of its own, with its arguments."""
    schemas: Json = {}
    paths: dict[str, Json] = {}
    for route in routes:
        paths.setdefault(BASE + route.path, {})[route.method.lower()] = _operation(route, schemas)
    for tool in tools:
        call = _operation(replace(CALL, summary=tool.description), schemas)
        call["parameters"] = [each for each in call["parameters"] if each["in"] != "path"]
        call["requestBody"] = {"required": "required" in tool.input_schema, **_json(tool.input_schema)}
        paths[BASE + CALL.path.format(name=tool.name)] = {"post": call}
    return {
        "openapi": "3.1.0",
        "info": {"title": "secretary", "version": "1"},
        "security": [{"token": []}],
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _operation(route: Route, schemas: Json) -> Json:
    asked = _schema(route.asked, "validation", schemas)
    operation: Json = {"summary": route.summary, "parameters": []}
    if route.scope:
        operation["description"] = f"Needs the scope {route.scope}."
    for name, schema in asked["properties"].items():
        required = name in asked.get("required", ())
        if route.place(name) == "body":
            operation["requestBody"] = {"required": required, **_json(schema)}
        else:
            # A parameter can be left out, but not be null.
            schema = {key: value for key, value in schema.items() if value is not None}
            schema |= schema.pop("anyOf", [{}])[0]
            operation["parameters"].append(
                {"name": name, "in": route.place(name), "required": required, "schema": schema}
            )
    accepted = (200, 202) if route.run is CALL.run else (route.status,)
    refusal = ToolRefusal if in_snake_case(route.path) else Refusal
    responses = {}
    for status in (*accepted, *_REFUSED):
        model: type[BaseModel] = route.answer if status in accepted else refusal
        if model.__name__ not in schemas:
            schemas[model.__name__] = _schema(model, "serialization", schemas)
        named = {"$ref": f"#/components/schemas/{model.__name__}"}
        responses[str(status)] = {"description": HTTPStatus(status).phrase, **_json(named)}
    return operation | {"responses": responses}


def _schema(model: type[BaseModel], mode: JsonSchemaMode, schemas: Json) -> Json:
    schema = model.model_json_schema(ref_template="#/components/schemas/{model}", mode=mode)
    schemas |= schema.pop("$defs", {})
    return schema


def _json(schema: Json) -> Json:
    return {"content": {"application/json": {"schema": schema}}}

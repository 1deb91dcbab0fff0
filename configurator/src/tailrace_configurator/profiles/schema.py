"""The JSON Schema of a profile, for editors."""

from functools import cache
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from tailrace_configurator.profiles.profile import Profile


class _AsYaml(GenerateJsonSchema):
    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        """Text that looks like a number, such as a version or a hint, needs no quotes."""
        return super().str_schema(schema) | {"type": ["string", "number"]}


@cache
def profile_schema() -> dict[str, Any]:
    schema = Profile.model_json_schema(schema_generator=_AsYaml)
    return {"$schema": _AsYaml.schema_dialect, **schema, "title": "Tailrace site profile"}

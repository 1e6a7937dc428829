"""Makes the plan's JSON Schema from the classes that define the format, with their docstrings as descriptions."""

import ast
import inspect
from itertools import pairwise

from tosca_potentials.topology.plans import FORMAT, PLAN_SHAPE, VERSION, Plan


def plan_schema():
    definitions = {}

    def refer(shape):
        name = shape.record_class.__name__.lower()
        if shape.record_class is Plan:
            return {"$ref": "#"}
        if name not in definitions:
            definitions[name] = None
            definitions[name] = described(shape, refer)
        return {"$ref": f"#/$defs/{name}"}

    plan = described(PLAN_SHAPE, refer)
    plan["properties"] = {"format": {"const": FORMAT}, "version": {"const": VERSION}, **plan["properties"]}
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "tosca-potentials plan"}
    return {**head, **plan, "$defs": definitions}


def described(shape, refer):
    definition = shape.definition(refer)
    (source,) = ast.parse(inspect.getsource(shape.record_class)).body
    for statement, following in pairwise(source.body):
        if isinstance(statement, ast.AnnAssign) and isinstance(following, ast.Expr):
            name = statement.target.id
            if name in definition["properties"]:
                definition["properties"][name] = {
                    "description": following.value.value,
                    **definition["properties"][name],
                }
    return {"description": inspect.getdoc(shape.record_class), **definition}

import pytest

from agenttape.drift.tool_schemas import tool_changes

TEXT, WHOLE, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}


def of(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def compare(old, new):
    return tool_changes([{"name": "t", "parameters": old}], [{"name": "t", "parameters": new}])


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        (WHOLE, {"type": "number"}),
        (TEXT, {"type": ["string", "null"]}),
        (TEXT, {"anyOf": [TEXT, NULL]}),
        (TEXT, {}),
        ({"enum": ["a"]}, {"enum": ["b", "a"]}),
        ({"const": "a"}, {"enum": ["b", "a"]}),
        ({"maximum": 5}, {"maximum": 9}),
        ({"minLength": 5}, {"minLength": 1}),
        ({"pattern": "^a"}, {}),
        ({"items": WHOLE}, {"items": {"type": "number"}}),
        ({"additionalProperties": False}, {}),
        ({"additionalProperties": False}, {"additionalProperties": TEXT}),
        (of(["x"], x=TEXT), of(x=TEXT)),
        (of(x=TEXT), of(x=TEXT, y=TEXT)),
        ({"anyOf": [of(x=WHOLE), NULL]}, {"anyOf": [NULL, of(x={"type": "number"})]}),
    ],
)
def test_widening_is_compatible_and_narrowing_is_breaking(narrow, wide):
    assert [change.severity for change in compare(of(a=narrow), of(a=wide))] == ["compatible"]
    assert [change.severity for change in compare(of(a=wide), of(a=narrow))] == ["breaking"]


def test_each_change_names_its_parameter():
    old = of(id=WHOLE, why=TEXT | {"description": "The reason."}, address=of(zip=TEXT))
    new = of(["key"], id=TEXT, why=TEXT | {"description": "The cause."}, address=of(), key=TEXT)
    assert list(map(str, compare(old, new))) == [
        'breaking: tool t: parameter id type: "integer" -> "string"',
        "wording: tool t: parameter why description: The [-reason-]{+cause+}.",
        "breaking: tool t: parameter address.zip removed",
        "breaking: tool t: parameter key added, and required",
    ]


def test_spelling_is_no_change():
    inline = of(["a", "b"], a={"enum": [1, 2]}, b=of(x=TEXT))
    referred = of(["b", "a"], b={"$ref": "#/$defs/B"}, a={"enum": [2, 1]}) | {"$defs": {"B": of(x=TEXT)}}
    assert compare(inline, referred) == []


def test_a_schema_that_holds_itself():
    def tree(leaf):
        return of(root={"$ref": "#/$defs/N"}) | {"$defs": {"N": of(value=leaf, next={"$ref": "#/$defs/N"})}}

    assert [change.path for change in compare(tree(TEXT), tree(WHOLE))] == [
        "tool t: parameter root.value type"
    ]


def test_a_schema_that_expands_without_end_is_not_passed_in_silence():
    def chain(leaf):
        steps = {
            f"n{i}": of(a={"$ref": f"#/$defs/n{i + 1}"}, b={"$ref": f"#/$defs/n{i + 1}"}) for i in range(40)
        }
        return of(x={"$ref": "#/$defs/n0"}) | {"$defs": steps | {"n40": leaf}}

    assert any(change.breaking for change in compare(chain(TEXT), chain(WHOLE)))


def test_tools_added_removed_and_described():
    old = [{"name": "a", "description": "Find it."}, {"name": "b"}]
    new = [{"name": "a", "description": "Fetch it."}, {"name": "c"}]
    assert list(map(str, tool_changes(old, new))) == [
        "wording: tool a: description: [-Find-]{+Fetch+} it.",
        "breaking: tool b removed",
        "compatible: tool c added",
    ]


A = {"$ref": "#/$defs/A"}


@pytest.mark.parametrize(
    "use",
    [
        {"allOf": [A], "description": "An A."},
        {"allOf": [A, {}]},
        {"prefixItems": [A, A]},
        {"patternProperties": {"^x": A}},
        {"anyOf": [{}], "oneOf": [A]},
        {"$ref": "#/$defs/Alias"},
    ],
)
def test_a_changed_definition_is_found_however_it_is_referred_to(use):
    old, new = (of(a=use) | {"$defs": {"A": of(x=leaf), "Alias": A}} for leaf in (TEXT, WHOLE))
    assert list(map(str, compare(old, new))) == [
        'breaking: tool t: parameter a.x type: "string" -> "integer"'
    ]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({}, of()),
        (of(a={"type": ["string", "null"]}), of(a={"anyOf": [TEXT, NULL]})),
        (of(a={"allOf": [TEXT]}), of(a=TEXT)),
    ],
)
def test_two_spellings_of_one_schema(one, other):
    assert compare(one, other) == compare(other, one) == []


def test_look_alikes_are_changes():
    assert [c.severity for c in compare(of(a={"default": 0}), of(a={"default": False}))] == ["compatible"]
    either = [WHOLE, {"type": "number"}]
    assert [c.severity for c in compare(of(a={"anyOf": either}), of(a={"oneOf": either}))] == ["breaking"]

"""Lists what a program can rely on: public names, signatures, commands and flags.

    python -m tests.compat.surface > tests/compat/released/VERSION.json

Run it with the interpreter that has the release installed.
"""

import ast
import importlib
import inspect
import re
import textwrap
from importlib.metadata import entry_points
from pathlib import Path

import click

import agenttape
from tests.compat.objects import as_text
from tests.support.process import ROOT, run_python, warm_pytest

MODULES = [
    "agenttape",
    "agenttape.adapter",
    "agenttape.conformance",
    "agenttape.messages",
    "agenttape.snapshots",
    "agenttape.wire",
    "agenttape_langchain",
    "agenttape_llamaindex",
    "agenttape_openai_agents",
]

# The engine makes these two, and the rest of their members are its own.
OFFERED = {
    "Tape": """assert_called_with assert_never_called assert_token_budget assert_tool_calls assert_turns drift error
        events llm_calls mode path recorded sealed tool_calls usage""",
    "Exchange": """abandon add chunks ending fail fails finish finish_stream held live result returned running
        serving""",
}
_PROTOCOLS = "call iter len getitem bool contains enter exit aenter aexit"
_SPECIAL = {f"__{name}__" for name in _PROTOCOLS.split()}


def names(pinning=False):
    """Maps each public dotted name to a description. `pinning` leaves out the members that no user is offered."""
    found = {"agenttape.__version__": {"kind": "value"}}
    for module_name in MODULES:
        module = importlib.import_module(module_name)
        for name in module.__all__:
            found |= _entries(f"{module_name}.{name}", getattr(module, name), pinning)
    docs = "".join(path.read_text("utf-8") for path in (ROOT / "docs").glob("*.md"))
    for label, value in _returned_objects().items():
        for name, entry in _members(type(value)).items():
            is_offered = name in _SPECIAL or (name != "__init__" and re.search(rf"[`.]{name}\b", docs))
            if is_offered or not pinning:
                found[f"{label}.{name}"] = entry
    return found


def _returned_objects():
    """One object of each class that users are handed but cannot import."""
    first, second = (
        Path(__file__).with_name("format1") / "sdks" / name for name in ("chat.yaml", "errors.yaml")
    )
    cassette, changes = agenttape.load(first), agenttape.diff(first, second)
    report = agenttape.trials(lambda: False, 1, progress=False)
    return {
        "agenttape.diff()": changes,
        "agenttape.diff()[0]": changes[0],
        "agenttape.load().usage": cassette.usage,
        "agenttape.trials()": report,
        "agenttape.trials().failures[0]": report.failures[0],
        "agenttape.use_cassette()": agenttape.use_cassette(first),
    }


def _entries(label, value, pinning):
    if inspect.ismodule(value):
        found = {}
        for name, member in vars(value).items():
            if not name.startswith("_") and _is_ours(member):
                found |= _entries(f"{label}.{name}", member, pinning)
        return found
    if not (inspect.isclass(value) and _is_ours(value)):
        return {label: describe(value)}
    members = _members(_class_of_real_tapes() if value is agenttape.Tape else value)
    if pinning and value.__name__ in OFFERED:
        members = {name: members[name] for name in OFFERED[value.__name__].split()}
    # Callers catch an error by any of its bases. A framework knows a model or a handler by the first of its own.
    bases = value.__mro__[1:-1]
    if pinning and not issubclass(value, BaseException):
        bases = [base for base in bases if not _is_ours(base)][:1]
    found = {label: {"kind": "class", "bases": [base.__name__ for base in bases]}}
    return found | {f"{label}.{name}": entry for name, entry in members.items()}


def _class_of_real_tapes():
    """Users never make a `Tape`, so what counts is the object that they are handed, which may be a subclass's."""
    with agenttape.use_script(["Unused."], match=agenttape.Match(unplayed="allow")) as tape:
        assert isinstance(tape, agenttape.Tape)
        return type(tape)


def _is_ours(value):
    return (inspect.isclass(value) or inspect.isfunction(value)) and value.__module__.startswith("agenttape")


def _members(cls):
    members = {}
    for base in filter(_is_ours, reversed(cls.__mro__)):
        for name in [*inspect.get_annotations(base), *_assigned_to_self(base)]:
            members[name] = {"kind": "value"}
        for name in vars(base):
            if not name.startswith("model_"):  # pydantic puts these into each class.
                members[name] = describe(getattr(base, name, None))
    kept = {*_SPECIAL, "__init__"}
    return {name: entry for name, entry in members.items() if not name.startswith("_") or name in kept}


def _assigned_to_self(cls):
    for method in filter(inspect.isfunction, vars(cls).values()):
        if not inspect.unwrap(method).__code__.co_filename.endswith(".py"):  # Generated, as by a dataclass.
            continue
        for node in ast.walk(ast.parse(textwrap.dedent(inspect.getsource(method)))):
            is_stored = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
            if is_stored and getattr(node.value, "id", None) == "self":
                yield node.attr


def describe(value):
    if not (inspect.isfunction(value) or inspect.ismethod(value)):
        return {"kind": "value"}
    parameters = []
    for parameter in inspect.signature(value).parameters.values():
        default = [] if parameter.default is parameter.empty else [_default(parameter.default)]
        parameters.append([parameter.name, parameter.kind.name.lower(), *default])
    return {"kind": "async" if inspect.iscoroutinefunction(value) else "function", "parameters": parameters}


def _default(value):
    """A sentinel or a function has no text that stays the same, so it counts only as being a default."""
    return "<object>" if repr(value).startswith("<") else repr(value)


def commands(command=None, label="agenttape"):
    """Maps each command to its arguments and flags."""
    command = command or entry_points(group="console_scripts")["agenttape"].load()
    context = click.Context(command, **command.context_settings)
    found = {label: {}}
    arguments = [parameter for parameter in command.params if isinstance(parameter, click.Argument)]
    for parameter in command.get_params(context):
        entry = {"required": parameter.required, "values": parameter.nargs, "repeats": parameter.multiple}
        if getattr(parameter, "is_flag", False):
            entry["values"] = 0
        if isinstance(parameter.default, str | int | float) and parameter.default is not False:
            entry["default"] = parameter.default
        if isinstance(parameter.type, click.Choice):
            entry["choices"] = list(parameter.type.choices)
        if parameter in arguments:
            found[label][f"argument {arguments.index(parameter) + 1}"] = entry
        else:
            found[label] |= dict.fromkeys([*parameter.opts, *parameter.secondary_opts], entry)
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        found |= commands(command.get_command(context, name), f"{label} {name}")
    return found


def pytest_names():
    """The plugins, flags, modes, markers and fixtures that a user's pytest lists."""
    plugins = [point.name for point in entry_points(group="pytest11") if point.name.startswith("agenttape")]
    loading = [word for name in plugins for word in ("-p", name)]

    def listing(*arguments):
        env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        quiet = (
            "--noconftest",
            "-c",
            ROOT / "packages/agenttape-core/pyproject.toml",
            "-p",
            "no:cacheprovider",
        )
        done = run_python(
            "-m", "pytest", *quiet, *loading, *arguments, python=warm_pytest(), env=env, check=False
        )
        return done.stdout + done.stderr

    modes = listing("--tape-mode=?").rpartition("choose from")[2].partition(")")[0]
    return {
        "plugins": sorted(plugins),
        "flags": sorted(set(re.findall(r"(?m)^ +(--tape[\w-]*=?)", listing("--help")))),
        "modes": re.findall(r"\w+", modes),
        "markers": re.findall(r"@pytest\.mark\.(agenttape\w*)", listing("--markers")),
        "fixtures": re.findall(r"(?m)^(\w+) -- .*agenttape", _our_part(listing("--fixtures", ROOT / "docs"))),
    }


def _our_part(fixtures):
    return fixtures.partition("fixtures defined from")[2]


if __name__ == "__main__":
    print(as_text({"names": names(pinning=True), "commands": commands(), "pytest": pytest_names()}))

"""The order of a reply's keys, which a patch loses. It shows when a whole message is formatted into a prompt."""

from __future__ import annotations

from typing import Any

from agenttape.adapter import Json


def changes(made: Any, actual: Any, path: str = "") -> Json:
    """For each inner mapping that is out of order, by its path: where each of its keys stands in `made`."""
    found: Json = {}
    if type(made) is dict and type(actual) is dict and made.keys() == actual.keys():
        if path and (keys := list(made)) != list(actual):
            found[path[1:]] = [keys.index(key) for key in actual]
        for key, item in made.items():
            found |= changes(item, actual[key], f"{path}.{key}")
    elif type(made) is list and type(actual) is list:
        for at, pair in enumerate(zip(made, actual, strict=False)):
            found |= changes(*pair, f"{path}.{at}")
    return found


def restored(made: Any, order: Json, path: str = "") -> Any:
    """A mapping that has gained or lost keys by hand stays as it is."""
    if type(made) is list:
        return [restored(item, order, f"{path}.{at}") for at, item in enumerate(made)]
    if type(made) is not dict:
        return made
    keys, places = list(made), order.get(path[1:])
    if places and sorted(places) == list(range(len(keys))):
        keys = [keys[place] for place in places]
    return {key: restored(made[key], order, f"{path}.{key}") for key in keys}

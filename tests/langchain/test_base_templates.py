"""The search for the nearest base template."""

import random

from agenttape_langchain.templates import base_templates


def test_a_template_is_stored_alike_whether_or_not_its_nearest_base_is_remembered(monkeypatch):
    chance = random.Random(1)
    for style, bases in base_templates.STYLES.items():
        mixed = [chance.choice([*bases.values()]) | chance.choice([*bases.values()]) for _ in range(15)]
        templates = [(template, 0) for template in chance.choices(mixed, k=40)]
        monkeypatch.setattr(base_templates, "_nearest_names", {})
        monkeypatch.setattr(base_templates, "_MOST_NEAREST_NAMES", 0)
        searched = base_templates.stored(style, templates)
        monkeypatch.setattr(base_templates, "_MOST_NEAREST_NAMES", 1000)
        assert base_templates.stored(style, templates) == searched
        assert base_templates._nearest_names

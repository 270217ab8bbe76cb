"""Keeps a test from passing without having checked anything."""

import functools
import os

_seen = set()


def some(items):
    """For a loop whose assertions would all hold if there were nothing to go through."""
    items = list(items)
    assert items, "there is nothing to check"
    return items


def sampled(items, step):
    """Every `step`th of them, or all under `make sweep`. Mark the test with `sweep`."""
    return some(items)[:: 1 if os.environ.get("SWEEP") else step]


def saw(outcome):
    _seen.add(outcome)


def must_see(*outcomes):
    """For a property with branches, such as "read or refused": some example must take each."""

    def decorate(test):
        @functools.wraps(test)
        def checked(**fixtures):
            _seen.clear()
            test(**fixtures)
            assert _seen >= set(outcomes), f"no example was {set(outcomes) - _seen}"

        return checked

    return decorate

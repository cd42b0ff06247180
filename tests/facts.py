"""For texts that have no code or field: a test checks the names and numbers in them, and not the words between."""
import re


def names(text, fact):
    """A number counts only where it stands whole. Line breaks and runs of spaces count as one space."""
    if isinstance(fact, int):
        return bool(re.search(rf"(?<!\d)(?<!\d[.,]){fact}(?![.,]?\d)", text))
    return str(fact) in " ".join(text.split())


def assert_names(text, *facts):
    __tracebackhide__ = True
    missing = [fact for fact in facts if not names(text, fact)]
    assert not missing, f"{missing} not in:\n{text}"

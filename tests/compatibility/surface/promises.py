"""A list of promises: its file, and the changes that break it.

An entry is a subject and some words, as in `keyrail run: --device= --json`. A subject is never
removed. What may become of its words depends on how it ends:

    NAME()       they are parameters, and every call that fitted them must still fit
    NAME needs   they are asked of the user, so they may go but none may come
    any other    they are offered to the user, so they may come but none may go
"""

import textwrap
from itertools import takewhile, zip_longest


def parse(text):
    lines = text.replace("\n    ", " ").splitlines()
    entries = (line.partition(":") for line in lines if line and not line.startswith("#"))
    return {subject: words.split() for subject, _, words in entries}


def render(title, entries):
    wrapper = textwrap.TextWrapper(
        100, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
    )
    lines = (wrapper.fill(" ".join([f"{key}:", *words])) for key, words in sorted(entries.items()))
    return "\n".join([*(f"# {line}" for line in title.splitlines()), *lines, ""])


class Parameters:
    """Of words such as `input / dim=0 * out=None **options`."""

    def __init__(self, words):
        ahead = list(takewhile(lambda word: not word.startswith("*"), words))
        self.positional = [word for word in ahead if word != "/"]
        by_name = words[words.index("/") + 1 :] if "/" in words else words
        self.named = {word for word in by_name if not word.startswith("*")}
        self.takes_more = any(word[0] == "*" and word[1:].isidentifier() for word in words)
        self.takes_any_name = any(word.startswith("**") for word in words)


def _broken_calls(old, new):
    for before, now in zip_longest(old.positional, new.positional):
        if before is None:
            if old.takes_more or "=" not in now:
                yield f"the new parameter {now} changes what a call means"
        # The name of one that cannot be passed by name is no promise.
        elif now is None or (
            before != now
            and (before in old.named or before.partition("=")[2] != now.partition("=")[2])
        ):
            yield f"{before} has left its position, or changed"
    yield from (f"{word} can no longer be passed by name" for word in sorted(old.named - new.named))
    for word in sorted(new.named - old.named - set(new.positional)):
        if "=" not in word:
            yield f"the new parameter {word} has no default"
    if old.takes_more > new.takes_more or old.takes_any_name > new.takes_any_name:
        yield "it takes fewer arguments"


def _broken(subject, old, new):
    if subject.endswith("()"):
        return _broken_calls(Parameters(old), Parameters(new))
    if subject.endswith(" needs"):
        return (f"{word} is new" for word in new if word not in old)
    return (f"{word} is gone" for word in old if word not in new)


def breaks(promised, found):
    """Each promise that is broken, in words."""
    for subject, words in promised.items():
        if subject not in found:
            yield f"{subject}: it is gone"
        else:
            yield from (f"{subject}: {how}" for how in _broken(subject, words, found[subject]))


def additions(promised, found):
    """Each entry that differs, given that none is broken."""
    for subject, words in sorted(found.items()):
        if promised.get(subject) != words:
            added = [word for word in words if word not in promised.get(subject, ())]
            yield f"{subject}: {' '.join(added or words)}"

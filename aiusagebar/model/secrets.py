"""Removes pasted keys and passwords from titles, and leaves long names and paths as they are."""

import re

_MASK = "…"
_MAY_HOLD_SECRET = re.compile(r"[\d:=_!@#$%^&*+-]|AKIA|ASIA|ABIA|ACCA|AIza|eyJ|[A-Za-z/]{20}")  # a quick first look
_SECRET_NAME = r"(?:pass(?:word|wd|phrase)|secret|token|(?:api|access|private|secret)[_-]?key|_(?:pass|pwd|key))"
# The next two are compiled only when a title needs them: that is slow, and every hook loads this module.
_BY_SHAPE = "|".join(
    (
        # The user and password of an address; a title that was cut short may end in the middle of them.
        r"(?<=://)(?:[^\s/:@]*:(?!\d+/)\S*(?=@)|[^\s/:@\[]*:(?!\d*(?:\W|$))[^\s@]+$)",
        r"\b(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{6}\S*",
        r"\b(?:gl(?:pat|dt|rt|ptt)-|gh[opsur]_|github_pat_|xox[a-z]-|[sr]k_(?:live|test)_|sk-(?:ant|proj|or)-)\S+",
        r"\b(?:AIza|eyJ|ya29\.)[\w-]{8}\S*",
        r"\b(?:sk-|hf_|npm_|pypi-|gsk_|xai-|whsec_)[A-Za-z0-9]{16}\S*",
        r"\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\S*",
        r"[0-9a-fA-F]{24}\S*",
    )
)
# After ":" or "is" comes ordinary prose too, so there the value must hold a digit or a symbol, or be quoted.
_BY_NAME = (
    rf"""({_SECRET_NAME}["']?\s*=(?!=)\s*|--password\s+|\bmysql\w* (?:\S+ )*?-p(?!…)|{_SECRET_NAME}["']?:\s*(?=["'])"""
    rf"""|(?:{_SECRET_NAME}["']?(?::\s*|\s+is\s+)|\bbearer\s+)(?=\S{{6}})(?=\S*[\d!@#$%^&*+]))"""
    r"""(?:"[^"]*"?|'[^']*'?|\S+)"""
)
_LONG_RUN = re.compile(r"([A-Za-z0-9_+/=-]{20,})\S*")
_PART = re.compile(r"[A-Za-z0-9]+")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_DIGITS_AMID_LETTERS = re.compile(r"[A-Za-z]\d+[a-z]|[A-Za-z]\d+[A-Za-z]+\d+[A-Za-z]")
_PRONOUNCEABLE = re.compile(r"(?=.*[aeiouy])(?!.*[^aeiouy]{5})[a-z]{3,}", re.I)
_LONGEST_WORD, _LONGEST_ABBREVIATION = 21, 4
_LEAST_SHARE_OF_WORDS = 0.7


def without_secrets(title: str) -> str:
    """Returns the title with "…" in place of each key or password. Cleaning it again changes nothing."""
    if not _MAY_HOLD_SECRET.search(title):
        return title
    title = re.sub(_BY_NAME, rf"\1{_MASK}", re.sub(_BY_SHAPE, _MASK, title), flags=re.I)
    return _LONG_RUN.sub(_cleaned_run, title)


def _cleaned_run(run: re.Match[str]) -> str:
    parts = _PART.findall(run[1])
    if _looks_random(parts) or any(_looks_random([part]) for part in parts if len(part) >= _LONGEST_WORD):
        return _MASK
    return run[1] + _LONG_RUN.sub(_cleaned_run, run[0][len(run[1]) :])


def _looks_random(parts: list[str]) -> bool:
    return sum(map(_letters_in_words, parts)) < _LEAST_SHARE_OF_WORDS * sum(map(len, parts))


def _letters_in_words(part: str) -> int:
    """Counts the characters of a name's part, such as "parseHTTPReply", "k8s" or "2026", that read as words."""
    words = _WORD.findall(part)
    if len(part) <= 7 and (len(words) == 1 or part.islower()):
        return len(part)
    if len(words) == 1:
        return len(part) if len(part) < _LONGEST_WORD and (part.isdigit() or _PRONOUNCEABLE.match(part)) else 0
    if len(words) * 3 > len(part) or (len(part) >= _LONGEST_WORD and _DIGITS_AMID_LETTERS.search(part)):
        return 0
    return sum(len(word) for word in words if _is_word(word))


def _is_word(word: str) -> bool:
    if word.isdigit() or word.isupper():
        return 2 <= len(word) <= _LONGEST_ABBREVIATION
    return word in ("By", "Id", "In", "Of", "On", "To") or (
        len(word) < _LONGEST_WORD and bool(_PRONOUNCEABLE.match(word))
    )

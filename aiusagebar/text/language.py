"""Selects the language, and translates messages into it."""

import gettext
import os
import sys
from collections.abc import Iterable, Mapping

LANGUAGES = {"en": "English", "ko": "한국어", "ja": "日本語"}
_CATALOGUES = os.path.join(os.path.dirname(os.path.dirname(__file__)), "locale")

_language = "en"
_catalogue = gettext.NullTranslations()


def use_language(setting: str, preferred: Iterable[str] = ()) -> None:
    """Switches to the language of the setting. For "system", it takes the first supported one of `preferred`."""
    global _language, _catalogue
    codes = (name[:2].lower() for name in (preferred if setting == "system" else [setting]))
    _language = next((code for code in codes if code in LANGUAGES), "en")
    _catalogue = gettext.NullTranslations()
    if _language != "en":
        _catalogue = gettext.translation("aiusagebar", _CATALOGUES, [_language], fallback=True)


def terminal_languages(environ: Mapping[str, str]) -> list[str]:
    for variable in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        if environ.get(variable):
            return environ[variable].split(":")
    if sys.platform == "win32":
        import ctypes
        import locale

        return [locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "en")]
    return []


def language() -> str:
    return _language


def _(message: str) -> str:
    return _catalogue.gettext(message)


def ngettext(one: str, many: str, count: int) -> str:
    return _catalogue.ngettext(one, many, count)


def pgettext(context: str, message: str) -> str:
    return _catalogue.pgettext(context, message)


def N_(message: str) -> str:
    """Marks a message that is translated where it is used."""
    return message

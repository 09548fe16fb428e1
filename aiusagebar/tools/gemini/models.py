"""Antigravity's model numbers and routing names."""

import re

from aiusagebar.tools.reader import UNKNOWN_MODEL

_NUMBERS = {
    "gemini-2.5-flash": (312,),
    "gemini-2.5-flash-lite": (330,),
    "gpt-oss-120b": (342,),
    "gemini-3.1-pro": (1016, 1036, 1037),
    "gemini-3-flash-preview": (1018, 1047, 1084),
    "gemini-3.5-flash": (1020, 1132, 1133, 1187),
    "gemini-3.6-flash": (1071, 1072, 1073),
    "gemini-3.7-flash": (1298, 1299, 1300),
    "gemini-3.8-flash": (1318, 1319, 1320),
    "gemini-4-argon": (1417, 1418, 1419),
    "gemini-3.1-flash-lite": (1050,),
    "claude-opus-4-6": (1026,),
    "claude-sonnet-4-6": (1035,),
    "claude-opus-5-5": (1402,),
}
_BY_NUMBER = {number: model for model, numbers in _NUMBERS.items() for number in numbers}
_ALIASES = {
    "gemini-pro-agent": "gemini-3.1-pro",
    "gemini-pro-default": "gemini-3.1-pro",
    "gemini-3-flash-a": "gemini-3.5-flash",
    "gemini-3-flash-b": "gemini-3.5-flash",
    "gemini-3-flash-agent": "gemini-3.5-flash",
}


def model_name(number: int, name: str) -> str:
    if number in _BY_NUMBER:
        return _BY_NUMBER[number]
    name = re.sub(r"-(thinking|high|medium|low)$", "", name[:200])
    if name and name != "gemini-default":
        return _ALIASES.get(name, name)
    if number:
        return f"model-M{number - 1000}" if number >= 1000 else f"model-{number}"
    return name or UNKNOWN_MODEL

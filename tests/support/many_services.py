"""Turns on services that are polled with a key, each with a reply at a chosen level."""

from aiusagebar.model.time import HOUR, iso
from tests.support.server import turn_on


def key_reply(service, percent, resets_at):
    if service == "zai":
        window = {"type": "TOKENS_LIMIT", "unit": 3, "number": 5, "percentage": percent, "nextResetTime": resets_at}
        return {"code": 200, "success": True, "data": {"limits": [window], "level": "lite"}}
    if service == "openrouter":
        return {"data": {"limit": 100, "limit_remaining": 100 - percent, "limit_reset": "monthly", "usage": percent}}
    rolling = {"percent": percent, "resetsAt": iso(resets_at)}
    return {"usage": {"rolling": rolling, "weekly": {"percent": 1}, "monthly": {"percent": 1}}}


def turn_on_key_services(home, server, percents):
    for service, percent in percents.items():
        server.reply(service, key_reply(service, percent, home.now + 4 * HOUR))
        turn_on(home, service)

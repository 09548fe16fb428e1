"""Seeded damage to the files in which keys are found: no crash, and no key for another vendor, region or eye."""

import random
from contextlib import suppress

import pytest

from aiusagebar.collect.keys import find_keys
from aiusagebar.model.keys import CHINA, GLOBAL
from aiusagebar.model.problems import ProblemError
from aiusagebar.services.base import SignInContext
from aiusagebar.services.registry import SERVICES
from aiusagebar.tools.registry import TOOLS
from tests.support.damage import ROUNDS, damaged
from tests.support.keys import KEY, OPENCODE, PI, ZAI, chatgpt, stored_bytes

GITHUB = "https://github.com"
COPILOT = {"lastLoggedInUser": {"host": GITHUB, "login": "me"}, "copilotTokens": {f"{GITHUB}:me": KEY}}
FILES = {
    ".claude/settings.json": ("zai", GLOBAL, {"env": {"ANTHROPIC_BASE_URL": ZAI, "ANTHROPIC_AUTH_TOKEN": KEY}}),
    ".codex/config.toml": (
        "zai", GLOBAL, f'[model_providers.mine]\nbase_url = "{ZAI}"\nexperimental_bearer_token = "{KEY}"\n'.encode(),
    ),
    f"{OPENCODE}/auth.json": ("codex", GLOBAL, {"openai": chatgpt("one")}),
    ".config/opencode/opencode.json": (
        "zai", GLOBAL, {"provider": {"mine": {"options": {"baseURL": ZAI, "apiKey": KEY}}}},
    ),
    f"{PI}/auth.json": ("minimax", CHINA, {"minimax-cn": {"type": "api_key", "key": KEY}}),
    f"{PI}/models.json": ("zai", GLOBAL, {"providers": {"mine": {"baseUrl": ZAI, "apiKey": KEY}}}),
    ".copilot/config.json": ("copilot", GLOBAL, COPILOT),
    ".config/github-copilot/apps.json": ("copilot", GLOBAL, {"github.com:app": {"user": "me", "oauth_token": KEY}}),
    ".config/gh/hosts.yml": ("copilot", GLOBAL, f"github.com:\n    user: me\n    oauth_token: {KEY}\n".encode()),
    ".config/cursor/auth.json": ("cursor", GLOBAL, {"accessToken": KEY, "refreshToken": "made-up-refresh"}),
    ".kimi-code/credentials/kimi-code.json": ("kimi", CHINA, {"access_token": KEY, "expires_at": 4e9}),
    ".mmx/config.json": (
        "minimax", GLOBAL, {"region": "global", "oauth": {"access_token": KEY, "expires_at": "2099-01-01T00:00:00Z"}},
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_key_file_gives_its_own_vendors_key_or_none(home, name):
    (service, region, content), chance, tokens = FILES[name], random.Random(name), []
    for folder in (".claude/projects", ".codex/sessions", OPENCODE, f"{PI}/sessions"):
        (home.path / folder).mkdir(parents=True)
    monitor, host = home.monitor(), home.host
    sources = monitor.local_sources()
    for count in range(60 * ROUNDS):
        home.write(name, damaged(content, chance))
        for source in sources:
            assert KEY not in repr(list(TOOLS[source.tool.id].payer_signs(source, host)))
        for key in find_keys(list(SERVICES), sources, monitor.settings, host):
            assert (key.place.service, key.place.region) == (service, region)
            with suppress(ProblemError):
                tokens.append(SERVICES[service].sign_in_with(key, host, SignInContext()).token)
        if count % 60 == 0:
            result = home.run("status", "--offline")
            assert result.code == 0 and KEY not in result.out + result.err and "\x1b" not in result.out
    assert tokens and all(token.isascii() and token.isprintable() for token in tokens)
    assert KEY.encode() not in stored_bytes(home)

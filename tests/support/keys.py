"""Made-up keys and sign-ins, kept as the tools keep them."""

KEY = "made-up-plan-key-5c1e"
ZAI = "https://api.z.ai/api/anthropic"
OPENCODE, PI = ".local/share/opencode", ".pi/agent"


def point_claude_code(home, url, key=KEY):
    return home.write(".claude/settings.json", {"env": {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_AUTH_TOKEN": key}})


def chatgpt(account, expires=4_000_000_000_000):
    return {"type": "oauth", "access": KEY, "refresh": "made-up-refresh", "expires": expires, "accountId": account}


def turn_on(home, *services):
    for service in services:
        assert home.run("config", "set", f"services.{service}.live", "true").code == 0


def zai_reply(used, resets_at):
    limit = {"type": "TOKENS_LIMIT", "unit": 3, "number": 5, "percentage": used, "nextResetTime": resets_at}
    return {"code": 200, "success": True, "data": {"level": "pro", "limits": [limit]}}


def stored_bytes(home):
    return b"".join(file.read_bytes() for file in (home.path / ".aiusagebar").rglob("*") if file.is_file())


def in_opencode(entry):
    return lambda home: home.write(f"{OPENCODE}/auth.json", {entry: {"type": "api", "key": KEY}})


def in_pi(entry, key=KEY):
    return lambda home: home.write(f"{PI}/auth.json", {entry: {"type": "api_key", "key": key}})


def in_claude_code(url):
    return lambda home: point_claude_code(home, url)


def in_codex(url):
    return lambda home: home.write(
        ".codex/config.toml", f'[model_providers.mine]\nbase_url = "{url}"\nexperimental_bearer_token = "{KEY}"'
    )


def offered(home):
    return {each["service"]: each["servers"] for each in home.json("status")["offers"]}

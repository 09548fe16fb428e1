"""The services, in the bar's order."""

from aiusagebar.services import claude, codex, copilot, cursor, gemini, kimi, minimax, opencode_go, openrouter, zai
from aiusagebar.services.base import Service

_ALL = (
    claude.Claude(),
    codex.Codex(),
    gemini.Gemini(),
    copilot.Copilot(),
    cursor.Cursor(),
    zai.Zai(),
    kimi.Kimi(),
    minimax.MiniMax(),
    openrouter.OpenRouter(),
    opencode_go.OpenCodeGo(),
)
SERVICES: dict[str, Service] = {service.vendor.id: service for service in _ALL}

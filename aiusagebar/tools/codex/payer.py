"""Tells from Codex's stored sign-in whether an API key pays. Neither the key nor a token is kept."""

from msgspec import Raw, Struct, field

from aiusagebar.model.payers import API, PayerSign
from aiusagebar.services.replies import read_json


class _SignIn(Struct):
    auth_mode: str | None = None
    key: str | None = field(default=None, name="OPENAI_API_KEY")
    tokens: dict[str, Raw] | None = None


def payer_sign(file: str) -> PayerSign | None:
    stored = read_json(file, _SignIn)
    uses_key = stored.auth_mode.lower() == "apikey" if stored.auth_mode else bool(stored.key) and not stored.tokens
    return PayerSign(API, "OPENAI_API_KEY", file, has_plan_sign_in=bool(stored.tokens)) if uses_key else None

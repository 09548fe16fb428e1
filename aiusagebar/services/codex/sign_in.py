"""The sign-in that Codex stored. The refresh token is never decoded."""

import os

from msgspec import Struct, field
from msgspec.structs import replace

from aiusagebar.model.hashes import sha256
from aiusagebar.model.keys import Key
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.model.time import SECOND
from aiusagebar.services.base import SignIn, SignInContext
from aiusagebar.services.codex.config import PUBLIC_USAGE_URL, Config, read_config
from aiusagebar.services.codex.live import plan_name
from aiusagebar.services.fallback import fall_back_to_file
from aiusagebar.services.replies import decode, read_json
from aiusagebar.services.secret_stores import read_guarded_keychain
from aiusagebar.services.tokens import header_safe, read_sign_in_file, token_claims
from aiusagebar.system import secrets
from aiusagebar.system.host import Host

_KEYRING_SERVICE = "Codex Auth"


class _Tokens(Struct):
    access_token: str
    account_id: str | None = None
    id_token: str | None = None


class _Stored(Struct):
    auth_mode: str | None = None
    tokens: _Tokens | None = None


class _AccountId(Struct):
    account_id: str | None = None


class _StoredAccount(Struct):
    auth_mode: str | None = None
    tokens: _AccountId | None = None


class _AuthClaim(Struct):
    chatgpt_account_id: str | None = None
    chatgpt_plan_type: str | None = None
    chatgpt_account_is_fedramp: bool | None = None


class _Claims(Struct):
    exp: int | None = None
    auth: _AuthClaim | None = field(default=None, name="https://api.openai.com/auth")


def keyring_account(folder: str, platform: str = "linux") -> str:
    """Returns the name of a folder's item in the keyring. On Windows, Codex hashes the folder's long form."""
    if platform == "win32" and not folder.startswith("\\\\?\\"):
        folder = "\\\\?\\" + ("UNC" + folder[1:] if folder.startswith("\\\\") else folder)
    return "cli|" + sha256(os.fsencode(folder)).hexdigest()[:16]


def read_sign_in(host: Host, folder: str, file: str, context: SignInContext) -> SignIn:
    config = read_config(folder)
    return replace(_find_sign_in(host, folder, file, config, context), url=config.usage_url)


def _find_sign_in(host: Host, folder: str, file: str, config: Config, context: SignInContext) -> SignIn:
    """Looks where Codex does: in `keyring` mode only there, and in `auto` mode there before the file."""
    store, content = config.credentials_store, None
    has_encrypted_file = os.path.exists(os.path.join(folder, "secrets", "codex_auth.age"))
    if store in ("keyring", "auto"):
        if has_encrypted_file and (host.platform == "win32" if config.encrypts is None else config.encrypts):
            raise ProblemError(Code.SIGN_IN_ENCRYPTED)
        try:
            content = _read_keyring(host, keyring_account(folder, host.platform), context)
        except ProblemError as error:
            if store == "keyring" or error.problem.code is Code.KEYCHAIN_NEEDS_APPROVAL:
                raise
            if error.problem.code is not Code.NO_SECRET_TOOL or not os.path.exists(file):
                return fall_back_to_file(error, host, file, parse_sign_in)
    if content is None and store not in ("keyring", "ephemeral"):
        content = read_sign_in_file(file)
    if content is None:
        raise ProblemError(Code.SIGN_IN_ENCRYPTED if has_encrypted_file else Code.SIGNED_OUT)
    return parse_sign_in(content)


def _read_keyring(host: Host, account: str, context: SignInContext) -> bytes | None:
    if host.platform == "darwin":
        return read_guarded_keychain(host, _KEYRING_SERVICE, account, context)
    if host.platform == "win32":
        content = secrets.read_credential(f"{account}.{_KEYRING_SERVICE}")
        return content and content.decode("utf-16-le", "replace").encode()  # as Rust's keyring writes it
    return secrets.read_secret_service(host, _KEYRING_SERVICE, account, context.may_prompt)


def parse_sign_in(content: bytes) -> SignIn:
    stored = decode(content, _Stored, Code.SIGN_IN_UNREADABLE)
    tokens = stored.tokens
    if tokens is None or (stored.auth_mode or "").lower() == "apikey":  # Codex then ignores any tokens left over
        raise ProblemError(Code.API_KEY)
    return _with_claims(tokens)


def _with_claims(tokens: _Tokens) -> SignIn:
    claims = token_claims(header_safe(tokens.access_token), _Claims)
    auth, identity = claims.auth or _AuthClaim(), token_claims(tokens.id_token or "", _Claims).auth or _AuthClaim()
    account = tokens.account_id or auth.chatgpt_account_id
    headers = {"ChatGPT-Account-Id": header_safe(account)} if account else {}
    if identity.chatgpt_account_is_fedramp or auth.chatgpt_account_is_fedramp:
        headers["X-OpenAI-Fedramp"] = "true"
    expires_at = None if claims.exp is None else claims.exp * SECOND
    return SignIn(tokens.access_token, expires_at, plan_name(auth.chatgpt_plan_type), account, headers=headers)


def account_in(file: str) -> str | None:
    """Returns the id of the ChatGPT account that Codex is signed in to. No token is decoded."""
    stored = read_json(file, _StoredAccount)
    return stored.tokens.account_id if stored.tokens and (stored.auth_mode or "").lower() != "apikey" else None


def sign_in_with(key: Key) -> SignIn:
    """Returns a ChatGPT sign-in that another tool keeps. Codex's own choice of a server is not for that one."""
    sign_in = _with_claims(_Tokens(key.secret, key.identity or None))
    return replace(sign_in, expires_at=key.expires_at or sign_in.expires_at, url=PUBLIC_USAGE_URL)

"""What can go wrong. `text.problems` has the words for each code; the codes are part of the JSON."""

from enum import StrEnum

from msgspec import Struct


class Code(StrEnum):
    POLLING_OFF = "polling_off"
    NEEDS_CONSENT = "needs_consent"
    SIGNED_OUT = "signed_out"
    API_KEY = "api_key"
    EXPIRED = "expired"
    NO_SCOPE = "no_scope"
    SIGN_IN_UNREADABLE = "sign_in_unreadable"
    KEYCHAIN_LOCKED = "keychain_locked"
    NO_SECRET_TOOL = "no_secret_tool"
    REJECTED = "rejected"
    FORBIDDEN = "forbidden"
    NO_PLAN = "no_plan"
    VENDOR_ERROR = "vendor_error"
    RATE_LIMITED = "rate_limited"
    SERVER_ERROR = "server_error"
    WEB_PAGE = "web_page"
    NETWORK = "network"
    TIMEOUT = "timeout"
    CERTIFICATE = "certificate"
    CERTIFICATE_FILE = "certificate_file"
    BAD_PROXY = "bad_proxy"
    PROXY_UNREACHABLE = "proxy_unreachable"
    PROXY_REFUSED = "proxy_refused"
    BAD_BASE_URL = "bad_base_url"
    POLL_HELD = "poll_held"
    DOWNLOAD_FAILED = "download_failed"
    DOWNLOAD_UNTRUSTED = "download_untrusted"
    DOWNLOAD_TOO_LARGE = "download_too_large"
    SIGN_IN_ENCRYPTED = "sign_in_encrypted"
    KEYCHAIN_NEEDS_APPROVAL = "keychain_needs_approval"
    REPLY_CHANGED = "reply_changed"
    LOGS_CHANGED = "logs_changed"
    LOG_UNREADABLE = "log_unreadable"
    LOG_TOO_LARGE = "log_too_large"
    SCAN_FAILED = "scan_failed"
    BAD_API_URL = "bad_api_url"
    BAD_SETTINGS = "bad_settings"
    BAD_SETTING = "bad_setting"
    CANNOT_WRITE = "cannot_write"
    DISK_FULL = "disk_full"
    STORE_NEWER = "store_newer"
    STORE_SET_ASIDE = "store_set_aside"
    STORE_BUSY = "store_busy"
    STORE_DAMAGED = "store_damaged"
    STORE_FAILED = "store_failed"
    SCAN_STUCK = "scan_stuck"
    FOLDER_MISSING = "folder_missing"
    READ_ONLY = "read_only"
    TOOL_NOT_FOUND = "tool_not_found"
    BAD_TOOL_SETTINGS = "bad_tool_settings"
    TOOL_SETTINGS_CHANGED = "tool_settings_changed"
    TOOL_SETTINGS_UNWRITABLE = "tool_settings_unwritable"
    NO_POSIX_SHELL = "no_posix_shell"
    BAD_PRICE_TABLE = "bad_price_table"
    STORE_MISSING = "store_missing"
    STORE_OLDER = "store_older"
    BAD_HOOK_INPUT = "bad_hook_input"
    HOOK_FAILED = "hook_failed"
    NO_HOOKS = "no_hooks"
    CANNOT_RESUME = "cannot_resume"
    SESSION_ELSEWHERE = "session_elsewhere"
    SESSION_FOLDER_GONE = "session_folder_gone"
    SESSION_IS_OPEN = "session_is_open"
    PROGRAM_NOT_FOUND = "program_not_found"
    SESSION_IS_HELD = "session_is_held"
    NO_SUCH_BUDGET = "no_such_budget"
    BAD_BUDGET_NAME = "bad_budget_name"
    BAD_BACKUP = "bad_backup"
    NOT_AN_EXPORT = "not_an_export"
    EXPORT_UNREADABLE = "export_unreadable"
    EXPORT_NOT_UTF8 = "export_not_utf8"
    EXPORT_NEWER = "export_newer"
    EXPORT_IS_OWN = "export_is_own"
    EXPORT_CUT_SHORT = "export_cut_short"
    EXPORT_DAMAGED = "export_damaged"
    EXPORT_TOO_LARGE = "export_too_large"
    FILE_EXISTS = "file_exists"
    BAD_MACHINE_NAME = "bad_machine_name"
    BAD_MACHINE_HOST = "bad_machine_host"
    BAD_MACHINE_COMMAND = "bad_machine_command"
    MACHINE_EXISTS = "machine_exists"
    NO_SUCH_MACHINE = "no_such_machine"
    MACHINE_PROGRAM_MISSING = "machine_program_missing"
    MACHINE_UNREACHABLE = "machine_unreachable"
    MACHINE_HOST_KEY = "machine_host_key"
    MACHINE_SIGN_IN = "machine_sign_in"
    MACHINE_LACKS_USAGECTL = "machine_lacks_usagectl"
    MACHINE_TOO_OLD = "machine_too_old"
    MACHINE_FAILED = "machine_failed"
    MACHINE_SILENT = "machine_silent"
    MACHINE_SENT_TOO_MUCH = "machine_sent_too_much"
    MACHINE_NOT_UNDERSTOOD = "machine_not_understood"
    MACHINE_TAKES_NO_ORDERS = "machine_takes_no_orders"
    UNSAFE_ID = "unsafe_id"
    SHARED_FOLDER_MISSING = "shared_folder_missing"
    SHARED_FOLDER_NEWER = "shared_folder_newer"
    SHARED_FILE_UNREADABLE = "shared_file_unreadable"
    NO_SUCH_ACCOUNT = "no_such_account"
    NO_SUCH_SESSION = "no_such_session"
    SEVERAL_SESSIONS = "several_sessions"
    NO_MATCH = "no_match"
    SEVERAL_MATCHES = "several_matches"
    NEEDS_FLAG = "needs_flag"
    NO_SUCH_RULE = "no_such_rule"
    NO_SUCH_SETTING = "no_such_setting"
    NO_CALLER = "no_caller"
    CALLER_NOT_SET_UP = "caller_not_set_up"
    NO_SUCH_WINDOW = "no_such_window"
    NO_READINGS = "no_readings"
    TOO_FAR_BACK = "too_far_back"


# Found without a request, so looking again costs the vendor nothing.
SIGN_IN_CODES = frozenset(
    {Code.SIGNED_OUT, Code.API_KEY, Code.EXPIRED, Code.NO_SCOPE, Code.SIGN_IN_UNREADABLE, Code.NO_SECRET_TOOL}
)
CANNOT_SAVE = frozenset({Code.CANNOT_WRITE, Code.DISK_FULL, Code.STORE_BUSY, Code.STORE_FAILED})
# These put the `!` in the bar.
NOT_UNDERSTOOD = frozenset({Code.REPLY_CHANGED, Code.LOGS_CHANGED, Code.LOG_UNREADABLE})


class Problem(Struct, frozen=True, omit_defaults=True):
    code: Code
    detail: str = ""  # never text from a vendor's server or a sign-in
    path: str = ""
    retry_at: int | None = None
    nearest: tuple[str, ...] = ()  # values that the user may have meant


class ProblemError(Exception):
    """The one error that front ends catch and put into words."""

    def __init__(
        self, code: Code, detail: str = "", path: str = "", retry_at: int | None = None, nearest: tuple[str, ...] = ()
    ) -> None:
        super().__init__(code, detail, path, retry_at, nearest)
        self.problem = Problem(code, detail, path, retry_at, nearest)

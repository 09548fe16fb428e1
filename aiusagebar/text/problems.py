"""Each problem in words, with what to do about it."""

import os
import shlex

from aiusagebar.model.accounts import DEFAULT_ACCOUNT, Account
from aiusagebar.model.problems import Code, Problem
from aiusagebar.system.host import Host
from aiusagebar.text import formats
from aiusagebar.text.language import N_, _, ngettext
from aiusagebar.text.safe import plain
from aiusagebar.tools.registry import TOOLS

_MESSAGES = {
    Code.POLLING_OFF: N_("Polling is off. Turn it on in Settings, or set up the status line, to see official limits."),
    Code.NEEDS_CONSENT: N_(
        "Polling is off until you turn it on: {company}'s terms restrict other software's use of this sign-in, "
        "and a breach can end the account."
    ),
    Code.SIGNED_OUT: N_("No sign-in was found. Run {command} and sign in to see official limits."),
    Code.API_KEY: N_(
        "{product} uses an API key, which has no limits to show. Run {command} and sign in to use a plan."
    ),
    Code.EXPIRED: N_("The sign-in has expired. Run {command} once and it resumes."),
    Code.NO_SCOPE: N_("This sign-in may not read usage. Run {command} and sign in again through the browser."),
    Code.SIGN_IN_UNREADABLE: N_(
        "The stored sign-in could not be read. If this lasts, run {command} and sign in again."
    ),
    Code.KEYCHAIN_LOCKED: N_("The keychain did not answer. Unlock it, then press Refresh or run usagectl refresh."),
    Code.NO_SECRET_TOOL: N_("No sign-in was found. If {command} is signed in, install secret-tool (libsecret-tools)."),
    Code.REJECTED: N_("{company} did not accept the sign-in. Run {command} once, and sign in if it asks."),
    Code.FORBIDDEN: N_("{company} refused access (HTTP {detail}). Run {command} to check the account and its plan."),
    Code.NO_PLAN: N_("{company} knows this key or sign-in, but it has no plan with limits. Check the subscription."),
    Code.VENDOR_ERROR: N_("{company} answered with error {detail}. The next try is at {time}."),
    Code.RATE_LIMITED: N_(
        "{company} asks for fewer requests. The next try is at {time}; Refresh waits until then too."
    ),
    Code.SERVER_ERROR: N_("{company}'s server had an error (HTTP {detail}). Nothing to do: the next try is at {time}."),
    Code.WEB_PAGE: N_("A web page answered in place of {company}. Check your VPN, proxy or Wi-Fi login."),
    Code.NETWORK: N_("{company} could not be reached. Check the connection; the next try is at {time}."),
    Code.TIMEOUT: N_("{company} did not answer in time. Check the connection; the next try is at {time}."),
    Code.CERTIFICATE: N_("{company}'s certificate could not be verified. Check the clock and any proxy's certificate."),
    Code.CERTIFICATE_FILE: N_("{detail} names no certificate that can be read. Point it at a PEM file, or unset it."),
    Code.BAD_PROXY: N_(
        "The proxy address in {detail} cannot be used. Write it as http://host:port, https://host:port or "
        "socks5://host:port."
    ),
    Code.PROXY_UNREACHABLE: N_("The proxy in {detail} did not answer. Check its address, and that it is running."),
    Code.PROXY_REFUSED: N_(
        "The proxy in {detail} would not connect. Check its user name and password, and which hosts it allows."
    ),
    Code.BAD_BASE_URL: N_(
        "Nothing was sent: {detail} in {path} could not be read as an https address. Correct it to see official limits."
    ),
    Code.POLL_HELD: N_(
        "Another AIUsageBar process (id {detail}) has not finished its poll. If it is suspended, resume or end it."
    ),
    Code.DOWNLOAD_FAILED: N_("The download from {detail} failed. Check the connection and try again."),
    Code.DOWNLOAD_UNTRUSTED: N_(
        "The certificate of {detail} could not be verified. Check the clock and any proxy's certificate."
    ),
    Code.DOWNLOAD_TOO_LARGE: N_("The file from {detail} is larger than expected and was not used. Update AIUsageBar."),
    Code.SIGN_IN_ENCRYPTED: N_(
        "{product} keeps its sign-in encrypted, so it is not polled. Limits come from its logs as you use it."
    ),
    Code.KEYCHAIN_NEEDS_APPROVAL: N_(
        "{product}'s sign-in is in the keychain. Press Refresh or run usagectl refresh, and choose Always Allow when "
        "macOS asks on behalf of “security”."
    ),
    Code.REPLY_CHANGED: N_("{company}'s reply is no longer understood. Update AIUsageBar."),
    Code.LOGS_CHANGED: N_("{product}'s newest logs are not understood, so tokens are missing. Update AIUsageBar."),
    Code.LOG_UNREADABLE: N_("{path} could not be read, so its tokens may be missing. Check its permissions."),
    Code.LOG_TOO_LARGE: N_(
        "{path} unpacks to more than 2 GiB or a million lines, so the rest was left out. Unpack it to have it read."
    ),
    Code.SCAN_FAILED: N_("Reading the logs stopped early. Nothing is lost; the next scan goes on from there."),
    Code.BAD_API_URL: N_("AIUSAGEBAR_API_URL must be a loopback address, such as http://127.0.0.1:8000."),
    Code.BAD_SETTINGS: N_("There is a mistake in {path}: {detail}"),
    Code.BAD_SETTING: N_("The settings were not changed: {detail}"),
    Code.CANNOT_WRITE: N_("Could not write to {path} ({detail}). Check its permissions. The history is unchanged."),
    Code.DISK_FULL: N_("The disk that holds {path} is full. Free some space; the history is unchanged."),
    Code.STORE_NEWER: N_("{path} was written by a newer AIUsageBar and has been left untouched. Update AIUsageBar."),
    Code.STORE_SET_ASIDE: N_(
        "The history was damaged. All that could be read was rescued, and the old file is kept as {path}."
    ),
    Code.STORE_BUSY: N_("Another AIUsageBar process has been writing the history for a long time. Try again."),
    Code.STORE_DAMAGED: N_("The history is damaged. Start the app or run usagectl report, which rescues it."),
    Code.STORE_FAILED: N_("A query on the history failed ({detail}). Please report it, with usagectl doctor --redact."),
    Code.SCAN_STUCK: N_(
        "Process {detail} was reading the logs and has stopped, perhaps by Ctrl-Z, so the newest use is missing. "
        "Resume it with fg, or end it."
    ),
    Code.FOLDER_MISSING: N_("The folder {path} is named in the settings but does not exist. Correct it or remove it."),
    Code.READ_ONLY: N_("{path} is read-only, and was left alone. Change it where you manage it, or make it writable."),
    Code.TOOL_NOT_FOUND: N_("{detail} has no folder at {path}. Run it once, then connect it."),
    Code.BAD_TOOL_SETTINGS: N_("{path} could not be read ({detail}), and was left alone. Correct it and try again."),
    Code.TOOL_SETTINGS_CHANGED: N_("{path} has changed since the preview, and was left alone. Try again."),
    Code.TOOL_SETTINGS_UNWRITABLE: N_("Could not change {path} ({detail}). Check its permissions."),
    Code.NO_POSIX_SHELL: N_(
        "On Windows, only a tool that runs its commands in Git Bash can be connected, and {detail} does not here."
    ),
    Code.BAD_PRICE_TABLE: N_(
        "The price list that came is not understood, so the prices are unchanged. Update AIUsageBar."
    ),
    Code.STORE_MISSING: N_("The history is missing. Start the app or run usagectl report, which makes it again."),
    Code.STORE_OLDER: N_("The history has an older format. Start the app or run usagectl report, which upgrades it."),
    Code.BAD_HOOK_INPUT: N_("The tool's input to the hook is not understood. Update AIUsageBar."),
    Code.HOOK_FAILED: N_("The hook failed ({detail}). Please report it, with usagectl doctor --redact."),
    Code.NO_HOOKS: N_("{detail} has no hooks, so its threads cannot be held or stopped."),
    Code.CANNOT_RESUME: N_("This session of {detail} cannot be resumed from here."),
    Code.SESSION_ELSEWHERE: N_("{detail} ran on another machine, or in a folder or account that is no longer known."),
    Code.SESSION_FOLDER_GONE: N_("The session ran in {path}, which is gone. Restore that folder to resume it."),
    Code.SESSION_IS_OPEN: N_("That session is still open. To go to it: usagectl focus {detail}"),
    Code.PROGRAM_NOT_FOUND: N_("{detail} could not be started. With --print, the command is only shown."),
    Code.SESSION_IS_HELD: N_("A thread above it is held. To let that go on: usagectl release {detail}"),
    Code.NO_SUCH_BUDGET: N_("There is no budget named “{detail}”. usagectl budget list shows them."),
    Code.BAD_BUDGET_NAME: N_("A budget needs a name of at most {detail} ordinary characters."),
    Code.BAD_BACKUP: N_("{path} cannot be restored ({detail}). The history is unchanged."),
    Code.NOT_AN_EXPORT: N_("This is not the output of usagectl export. Nothing was imported."),
    Code.EXPORT_UNREADABLE: N_("{path} could not be read ({detail}). Nothing was imported."),
    Code.EXPORT_NOT_UTF8: N_(
        "The export was saved as UTF-16, as Windows PowerShell's > does. Nothing was imported. Export it from cmd."
    ),
    Code.EXPORT_NEWER: N_("The export is from a newer AIUsageBar. Nothing was imported. Update it on this machine."),
    Code.EXPORT_IS_OWN: N_("The export is this machine's own, so there is nothing to import."),
    Code.EXPORT_CUT_SHORT: N_(
        "The export is cut short at line {detail}. What came before was merged. Import it again for the rest."
    ),
    Code.EXPORT_DAMAGED: N_(
        "The export is damaged at line {detail}. What came before was merged. Export it again for the rest."
    ),
    Code.EXPORT_TOO_LARGE: N_(
        "At line {detail}, the export passes the limit of 8 MiB a line, 8 KiB a name or title, or 4 GiB in all. "
        "What came before was merged."
    ),
    Code.FILE_EXISTS: N_("{path} exists and is not a backup of the history. Choose another name."),
    Code.BAD_MACHINE_NAME: N_(
        "A machine's name has at most 64 letters and digits, and may have spaces, dots or hyphens between them."
    ),
    Code.BAD_MACHINE_HOST: N_(
        "Give the host alone, as in me@server or ssh://me@server:2222. Options for it go in ~/.ssh/config."
    ),
    Code.BAD_MACHINE_COMMAND: N_("The command is empty, or has a quote that is not closed."),
    Code.MACHINE_EXISTS: N_("There is already a machine named “{detail}”. Choose another name, or remove that one."),
    Code.NO_SUCH_MACHINE: N_("No machine is set up as “{detail}”. usagectl machines list shows them."),
    Code.MACHINE_PROGRAM_MISSING: N_("The program {path} could not be started. Install it, or give its full path."),
    Code.MACHINE_UNREACHABLE: N_("The machine could not be reached ({detail})."),
    Code.MACHINE_HOST_KEY: N_(
        "The machine's host key is unknown or has changed. Connect once with ssh in a terminal, and check the key."
    ),
    Code.MACHINE_SIGN_IN: N_(
        "ssh could not sign in without asking. Use a key for this host, and add it to your agent with ssh-add."
    ),
    Code.MACHINE_LACKS_USAGECTL: N_(
        "usagectl was not found on the machine. To install it without Qt, run this there in a copy of AIUsageBar's "
        "source: python3 installer/install.py --no-qt"
    ),
    Code.MACHINE_TOO_OLD: N_("The machine's usagectl is too old for this. Update it there."),
    Code.MACHINE_FAILED: N_("The command failed on the machine: {detail}"),
    Code.MACHINE_SILENT: N_("The machine did not answer in time."),
    Code.MACHINE_SENT_TOO_MUCH: N_("The machine sent more than is accepted, so none of it was used."),
    Code.MACHINE_NOT_UNDERSTOOD: N_("The machine's answer is not understood. Update AIUsageBar on both machines."),
    Code.MACHINE_TAKES_NO_ORDERS: N_(
        "That session is on {detail}, which is not reached by ssh or a command. Run this on that machine."
    ),
    Code.UNSAFE_ID: N_("That id has characters that are not passed to another machine."),
    Code.SHARED_FOLDER_MISSING: N_("The folder {path} cannot be opened. Check its name, and that its disk is there."),
    Code.SHARED_FOLDER_NEWER: N_("{path} was written by a newer AIUsageBar, and was not read. Update AIUsageBar."),
    Code.SHARED_FILE_UNREADABLE: N_("{path} could not be read. Delete it, and its machine writes it again."),
    Code.NO_SUCH_ACCOUNT: N_("There is no account named {detail}. usagectl status lists them."),
    Code.NO_SUCH_SESSION: N_("No session's id starts with {detail}. usagectl agents --all lists them."),
    Code.SEVERAL_SESSIONS: N_("More than one session's id starts with {detail}. Give more of it."),
    Code.NO_MATCH: N_("Nothing in the history matches “{detail}”."),
    Code.SEVERAL_MATCHES: N_("“{detail}” could be any of these: {nearest}."),
    Code.NEEDS_FLAG: N_("Say with {detail} which of these is meant: {nearest}."),
    Code.NO_SUCH_RULE: N_("You have made no correction with the number {detail}. usagectl payers lists them."),
    Code.NO_SUCH_SETTING: N_("{detail} is not set. usagectl config lists the settings."),
    Code.NO_CALLER: N_("--mine cannot tell which tool runs this command. Add --service."),
    Code.CALLER_NOT_SET_UP: N_("The folder that {detail} uses here belongs to no account. Add it in Settings."),
    Code.NO_SUCH_WINDOW: N_("There is no window named {detail}. usagectl status --json lists their labels."),
    Code.NO_READINGS: N_("There is no official reading of this window to share out. See usagectl status."),
    Code.TOO_FAR_BACK: N_("The history of this window ends at --back {detail}."),
}
_WITH_NAMES_IN_DETAIL = {
    Code.BAD_SETTINGS, Code.MACHINE_UNREACHABLE, Code.MACHINE_FAILED, Code.MACHINE_TAKES_NO_ORDERS,
}  # fmt: skip
# For an account that is polled with a key that another program keeps.
_KEY_MESSAGES = {
    Code.SIGNED_OUT: N_("No key or sign-in for {company} was found. A key in a variable is seen only where it is set."),
    Code.EXPIRED: N_("The sign-in from {holder} has expired. Use it there once and it resumes."),
    Code.SIGN_IN_UNREADABLE: N_("The key or sign-in from {holder} could not be read. Renew it there."),
    Code.REJECTED: N_("{company} did not accept the key or sign-in from {holder}. Renew it there."),
    Code.FORBIDDEN: N_("{company} refused access to the key or sign-in from {holder}. Check the account and its plan."),
}


def _holder(account: Account) -> str | None:
    """Returns the program that stores the account's key, or None if the account has its own folder."""
    if account.has_folder and (not account.keys or os.path.isdir(account.folder)):
        return None
    return account.keys[0].holder if account.keys else account.vendor.product


def _command(account: Account, host: Host, hide_names: bool) -> str:
    """Returns the shell command that starts the vendor's tool with this account's folder."""
    tool = TOOLS.get(account.vendor.id)
    variable, folder = tool and tool.folder_variable, account.folder_as_set
    if not (variable and folder) or account.name == DEFAULT_ACCOUNT:
        return account.vendor.command
    typed = host.shorten(folder) if shlex.quote(folder) == folder else shlex.quote(folder)
    return f"{variable}={'…' if hide_names else typed} {account.vendor.command}"


def explain(problem: Problem, host: Host, account: Account | None = None, hide_names: bool = False) -> str:
    """Describes a problem and what to do about it, in the user's language."""
    now, vendor = host.now(), account and account.vendor
    holder = _holder(account) if account else None
    words = _((holder and _KEY_MESSAGES.get(problem.code)) or _MESSAGES[problem.code])
    if problem.code is Code.STORE_BUSY and problem.detail:
        words = _("Process {detail} has stopped in the middle of writing the history. Resume it with fg, or end it.")
    if problem.code is Code.NO_MATCH and problem.nearest:
        words += " " + _("Nearest: {nearest}.")
    return plain(
        words.format(
            nearest=", ".join(problem.nearest),
            detail="…" if hide_names and problem.code in _WITH_NAMES_IN_DETAIL else problem.detail,
            path="…" if hide_names else host.shorten(problem.path),
            time=formats.moment(max(now, problem.retry_at or now), now, host.zone),
            command=account and _command(account, host, hide_names),
            holder=holder,
            company=vendor and vendor.company,
            product=vendor and vendor.product,
        )
    )


def lost_lines(count: int) -> str:
    return ngettext(
        "{count} log line could not be read; see usagectl debug.",
        "{count} log lines could not be read; see usagectl debug.",
        count,
    ).format(count=count)

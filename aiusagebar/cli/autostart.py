"""The autostart command: turns start at login on or off, and reports its state."""

from aiusagebar.cli.context import Context
from aiusagebar.monitor import login
from aiusagebar.text.language import _
from aiusagebar.text.safe import plain


def autostart(context: Context) -> int:
    action, started = context.options.action, False
    if action != "status":
        if context.monitor.settings_problem:
            context.warn_of(context.monitor.settings_problem)
        try:
            login.set_start_at_login(context.monitor, action == "on")
            started = login.tell_service_manager(context.host, action == "on")
        except login.LoginError as error:
            context.warn(f"usagectl: {error}")
            return 1
    _report(context, started)
    return 0


def _report(context: Context, started: bool) -> None:
    host = context.host
    registration, environment = login.registration_of(host), login.saved_environment(host.platform, host.home)
    registered, enabled = registration.read(), login.starts_at_login(host)
    saved = environment.read()
    for warning in filter(None, (*login.faults(host), login.other_environment(host))):
        context.warn(warning)
    if context.options.json:
        context.print_json(
            {
                "enabled": enabled,
                "started": started,
                "program": (registered and registered.program) or None,
                "registration": registration.place,
                "saved_variables": sorted(saved),
                "folders": {"history": host.data_dir, "settings": host.config_dir, "logs": host.log_dir},
            }
        )
    elif registered and enabled:
        print(_("AIUsageBar has been started, and starts at login.") if started else _("AIUsageBar starts at login."))
        print(
            *(f"  {plain(host.shorten(path))}" for path in (registered.program, registration.place) if path), sep="\n"
        )
    else:
        print(_("AIUsageBar does not start at login."))

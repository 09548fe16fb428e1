"""Turns start at login on and off, for the checkbox, `usagectl autostart` and the `start_at_login` setting."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from aiusagebar.model.problems import ProblemError
from aiusagebar.monitor.core import Monitor
from aiusagebar.services.registry import SERVICES
from aiusagebar.system.autostart import registration_for
from aiusagebar.system.autostart.base import LaunchError, Registration, app_command, has_qt, under_sudo
from aiusagebar.system.autostart.environment import SavedEnvironment
from aiusagebar.system.host import Host
from aiusagebar.text.language import _
from aiusagebar.text.problems import explain
from aiusagebar.text.safe import plain
from aiusagebar.tools.registry import TOOLS

# macOS lets a terminal read these folders, but not a job of launchd's.
_PROTECTED_FOLDERS = ("Desktop", "Documents", "Downloads", "Library/Mobile Documents", "Library/CloudStorage")


class LoginError(Exception):
    """Start at login could not be changed. The error's text is a sentence for the user."""


def registration_of(host: Host) -> Registration:
    return registration_for(host.platform, host.home, host.environ, host.tools_dir)


def saved_environment(platform: str, home: str) -> SavedEnvironment:
    names = [name for each in TOOLS.values() for name in (each.folder_variable, *each.other_variables) if name]
    names += [name for each in SERVICES.values() for name in each.folder_variables]
    return SavedEnvironment(platform, home, names)


def adopt_saved_environment() -> None:
    """Sets the variables that were saved at registration. The app calls this before it looks for its folders.

    usagectl does not: it has its shell's environment, where an unset variable is intentional.
    """
    for name, value in saved_environment(sys.platform, os.path.expanduser("~")).read().items():
        os.environ.setdefault(name, value)


def starts_at_login(host: Host) -> bool:
    registered = registration_of(host).read()
    return registered is not None and not (registered.switched_off or registered.dangling)


def faults(host: Host, hide: bool = False) -> Iterator[str]:
    """Yields a sentence for each reason why an app that is registered may not start."""
    if (registered := registration_of(host).read()) is None:
        return
    if registered.dangling:
        message = _("The registered app no longer exists: {path}. Run usagectl autostart on or off.")
        yield plain(message.format(path="…" if hide else registered.program))
    elif registered.switched_off and host.platform == "darwin":
        yield _("It is switched off. Allow it in System Settings, under Login Items, and run usagectl autostart on.")
    elif registered.switched_off:
        yield _("It was switched off in the system's own list. usagectl autostart on switches it on again.")
    if warning := protected_folder_warning(host, registered.program):
        yield warning


def other_environment(host: Host) -> str | None:
    """Returns a warning that names the variables which differ between this shell and the registered app.

    It shows no values, as one could hold a password.
    """
    environment = saved_environment(host.platform, host.home)
    saved, here = environment.read(), environment.among(host.environ)
    differing = sorted(name for name in saved.keys() | here.keys() if saved.get(name) != here.get(name))
    if not (differing and starts_at_login(host)):
        return None
    message = _("The app was registered with another {names}. usagectl autostart on saves this shell's.")
    return message.format(names=", ".join(differing))


def protected_folder_warning(host: Host, program: str) -> str | None:
    """Returns a warning if the registered program, or the package that it runs, is where launchd may not read."""
    if host.platform != "darwin":
        return None
    # Only the folder is resolved: a virtual environment's python is a link that leads out of it.
    folders = [Path(program).parent, *([Path(__file__).parent] if program == app_command()[0] else [])]
    for name in _PROTECTED_FOLDERS:
        if any(folder.resolve().is_relative_to(Path(host.home).resolve() / name) for folder in folders):
            return _(
                "macOS may not let the app start at login from {folder}. "
                "Move it elsewhere, or install it with python3 installer/install.py --register."
            ).format(folder=f"~/{name}")
    return None


def set_start_at_login(monitor: Monitor, on: bool) -> None:
    """Registers or unregisters the app. It takes effect at the next login, and leaves a running app alone."""
    _register(monitor.host, on)
    if monitor.settings_problem is None:  # a file with a mistake in it cannot be changed
        with _as_login_error(monitor.host):
            monitor.change_settings({("start_at_login",): on})


def apply_start_at_login(monitor: Monitor) -> None:
    """Makes the registration agree with the setting. An entry switched off in the system's own list stays off."""
    wanted = monitor.settings.start_at_login
    if wanted is None:
        return
    registered = registration_of(monitor.host).read()
    if registered is not None and registered.switched_off:
        return
    if (registered is None or registered.dangling) if wanted else registered is not None:
        _register(monitor.host, wanted)


def tell_service_manager(host: Host, on: bool) -> bool:
    """Loads or unloads the job now, and returns whether the app was started.

    The app itself must not call this, since unloading ends it.
    """
    with _as_login_error(host):
        if on:  # only the user can undo the switch in Login Items, and until then the job cannot load
            return starts_at_login(host) and registration_of(host).load()
        registration_of(host).unload()
        return False


def _register(host: Host, on: bool) -> None:
    if under_sudo(host.environ):
        raise LoginError(_("Under sudo this would apply to root, not to you. Run it again without sudo."))
    if on and not has_qt():
        raise LoginError(_("This installation has only usagectl. For the app, run the installer without --no-qt."))
    registration, environment = registration_of(host), saved_environment(host.platform, host.home)
    with _as_login_error(host):
        if not on:
            registration.remove()
            environment.remove()
            return
        try:
            registration.write(app_command(), host.log_dir)
        except ValueError:
            message = _("The system cannot start an app at login from {path}. Move it to a folder with a plainer name.")
            raise LoginError(plain(message.format(path=app_command()[0]))) from None
        environment.write(host.environ)


@contextlib.contextmanager
def _as_login_error(host: Host) -> Iterator[None]:
    try:
        yield
    except ProblemError as error:
        raise LoginError(explain(error.problem, host)) from None
    except OSError as error:
        path = host.shorten(error.filename or registration_of(host).place)
        message = _("Could not change {path} ({detail}). Check its permissions.")
        raise LoginError(plain(message.format(path=path, detail=error.strerror))) from None
    except LaunchError as error:
        message = _("macOS refused ({detail}). Check that AIUsageBar is allowed in System Settings, under Login Items.")
        raise LoginError(plain(message.format(detail=error))) from None

"""What --help and --version print. They need neither a parser nor the store."""

import os
from collections.abc import Mapping

from aiusagebar import __version__
from aiusagebar.cli.commands import ABOUT, GROUPS
from aiusagebar.settings.language import chosen_language
from aiusagebar.system.folders import SETTINGS_NAME
from aiusagebar.text.language import _, terminal_languages, use_language


def _overview() -> str:
    """Lists the commands by task, with those that everyone needs first."""
    width = max(map(len, ABOUT))
    lines = [_("usage: ") + "usagectl [COMMAND] [--json] ...", _("Limits, tokens and activity of your coding agents.")]
    for heading, commands in GROUPS.items():
        lines += ["", f"{_(heading)}:", *(f"  {name:{width}}  {_(about)}" for name, _module, about in commands)]
    lines += ["", _("usagectl COMMAND --help shows its flags; usagectl --version, the version.")]
    return "\n".join(lines)


def about_the_program(flag: str, config_dir: str, environ: Mapping[str, str]) -> str:
    if flag == "--version":
        return f"usagectl {__version__}"
    use_language(chosen_language(os.path.join(config_dir, SETTINGS_NAME)), terminal_languages(environ))
    return _overview()

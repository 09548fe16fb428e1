"""The completion command, which prints a shell's completion script. The script is static: Tab starts no Python."""

from argparse import Namespace

from aiusagebar.cli.arguments import make_parser


def completion(options: Namespace) -> None:
    import shtab

    script = shtab.complete(make_parser(for_completion=True), options.shell)
    # shtab's zsh script registers itself under `eval`, but not under `source`.
    script = script.replace("$zsh_eval_context[-1] == eval", "$zsh_eval_context[-1] == (eval|file)")
    if options.json:
        import json

        script = json.dumps({"schema": 1, "shell": options.shell, "script": script})
    print(script)

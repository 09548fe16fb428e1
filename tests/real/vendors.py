"""Sets up the real Claude Code and Codex in a test's home, with made-up keys and the scripted model."""

import json

from tests.real.processes import Run

KEY = "sk-made-up-0123456789abcdefghijklmnop"


class _Tool:
    """`environ` holds the tool's own variables, on top of the home's. `project` is where it works."""

    def __init__(self, program, home, tmux):
        self.program, self.home, self.tmux = str(program), home, tmux
        self.project = home.path / "shop"
        self.project.mkdir(exist_ok=True)
        self.environ = {}

    def start(self, prompt, *flags):
        """Starts the tool in print or exec mode, and returns the `Run`."""
        run = Run(self._batch_command(prompt, flags), self.project, self.home.environ | self.environ)
        self.home.callback(run.close)
        return run

    def run(self, prompt, *flags):
        """Runs the tool in print or exec mode to its end, and returns its exit code and output."""
        return self.start(prompt, *flags).finish()

    def open(self, prompt=None, *flags):
        """Starts the interactive form in tmux, and returns the `Pane`."""
        command = [*self._interactive_command(flags), *(["--", prompt] if prompt else [])]
        return self.tmux.open(command, self.project, self.home.environ | self.environ)


class Claude(_Tool):
    """Print mode may use Bash and Agent freely. The interactive form asks, unless given `--allowedTools`."""

    def __init__(self, program, home, tmux, url):
        super().__init__(program, home, tmux)
        self.environ = {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": KEY,
            "ANTHROPIC_MODEL": "claude-opus-5-6",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        }
        (home.path / ".claude").mkdir(exist_ok=True)
        past_first_start = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []},
            "projects": {str(self.project): {"hasTrustDialogAccepted": True}},
        }
        home.write(".claude.json", past_first_start)

    def _batch_command(self, prompt, flags):
        return [self.program, "-p", prompt, "--permission-mode", "default", "--allowedTools", "Bash,Agent", *flags]

    def _interactive_command(self, flags):
        return [self.program, "--permission-mode", "default", *flags]


class Codex(_Tool):
    """Commands run without a sandbox, which cannot be nested everywhere. Hooks need `TRUST_HOOKS` among the flags."""

    TRUST_HOOKS = "--dangerously-bypass-hook-trust"

    def __init__(self, program, home, tmux, url):
        super().__init__(program, home, tmux)
        home.write(".codex/auth.json", {"auth_mode": "apikey", "OPENAI_API_KEY": KEY})
        config = f"""\
model = "gpt-6-sol"
openai_base_url = "{url}/v1"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false

[projects.{json.dumps(str(self.project))}]
trust_level = "trusted"
"""
        home.write(".codex/config.toml", config)

    def _batch_command(self, prompt, flags):
        return [self.program, "exec", "--skip-git-repo-check", *flags, prompt]

    def _interactive_command(self, flags):
        return [self.program, "--no-alt-screen", *flags]

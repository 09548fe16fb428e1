"""Only tools/ and services/ know any vendor, so that a new one needs no change elsewhere."""

import re
from pathlib import Path

import grimp
import pytest

import aiusagebar
from aiusagebar.services.registry import SERVICES
from aiusagebar.tools.registry import TOOLS

PACKAGE = Path(aiusagebar.__file__).parent
VENDORS_FOLDERS = ("tools", "services")
# Those that no registry lists.
OTHER_NAMES = ("chatgpt", "gpt", "argon", "glm", "z.ai", "ollama", "deepseek", "qwen", "kimi", "opencode", "copilot")
# These are also a word of programming and a site for code, so they count only as a whole string.
EVERYDAY_NAMES = ("cursor", "github")


def vendor_names():
    vendors = [each.vendor for each in (*TOOLS.values(), *SERVICES.values())]
    names = {name for each in vendors for name in (each.id, each.name, each.product, each.command, each.company)}
    for tool in TOOLS.values():
        names |= {tool.price_provider, *tool.family_weights, *tool.billed_providers}
    lowered = {name.lower() for name in (*names, *OTHER_NAMES) if name}
    return sorted(f'"{name}"' if name in EVERYDAY_NAMES else name for name in lowered)


NAMED = re.compile(f"(?<![a-z])({'|'.join(map(re.escape, vendor_names()))})(?![a-z])")


def names_a_vendor(line):
    with_words_apart = re.sub("(?<=[a-z])(?=[A-Z])", " ", line)
    return any(NAMED.search(each.lower()) for each in (line, with_words_apart))


@pytest.mark.parametrize(
    "line",
    ["class ClaudeReader:", "CODEX_HOME = 1", '"api.anthropic.com"', "# as OpenAI does", "gpt5", "isOpus", '"Cursor"'],
)
def test_a_name_is_found_however_it_is_written(line):
    assert names_a_vendor(line)


def test_no_vendor_tool_or_model_family_is_named_outside_their_folders():
    files = [path for path in PACKAGE.rglob("*.py") if path.relative_to(PACKAGE).parts[0] not in VENDORS_FOLDERS]
    assert PACKAGE / "collect" / "scan.py" in files
    found = [
        f"{path.relative_to(PACKAGE)}:{number}: {line.strip()}"
        for path in files
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1)
        if names_a_vendor(line)
    ]
    assert not found, "\n".join(found)


def test_a_folder_is_imported_only_by_its_registry_and_a_service_also_by_tools():
    graph = grimp.build_graph("aiusagebar", cache_dir=None)
    folders = [(top, path.parent.name) for top in VENDORS_FOLDERS for path in (PACKAGE / top).glob("*/__init__.py")]
    assert len(folders) >= len(TOOLS)
    for top, name in folders:
        folder = f"aiusagebar.{top}.{name}"
        inside = {folder, *graph.find_descendants(folder)}
        importers = {each for module in inside for each in graph.find_modules_that_directly_import(module)} - inside
        if top == "services":
            importers = {each for each in importers if not each.startswith("aiusagebar.tools.")}
        assert importers <= {f"aiusagebar.{top}.registry"}, folder

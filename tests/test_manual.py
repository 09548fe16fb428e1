"""The manual's links lead somewhere, and the tests that it names exist."""

import re
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
README = CHECKOUT / "README.md"
PAGES = sorted(CHECKOUT.glob("docs/*.md"))


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def anchors(page):
    """Returns the anchors that GitHub makes of a page's headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    return re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_every_link_and_anchor_resolves():
    found = [(page, link) for page in (README, *PAGES) for link in links(page)]
    assert found
    assert [(page.name, link) for page, link in found if not resolves(page, link)] == []


def test_the_readme_leads_to_every_page():
    assert {f"docs/{page.name}" for page in PAGES} - set(links(README)) == set()


def test_every_page_that_the_code_names_exists():
    files = [path for folder in ("aiusagebar", "installer") for path in (CHECKOUT / folder).rglob("*.py")]
    named = {name for path in files for name in re.findall(r"docs/([\w-]+\.md)", path.read_text("utf-8"))}
    assert named
    assert named - {page.name for page in PAGES} == set()


def test_each_privacy_promise_names_a_test_that_exists():
    table = prose(CHECKOUT / "docs/privacy.md").partition("## The promises, and their tests")[2]
    rows = [row for row in table.splitlines() if row.startswith("| ") and row != "| Promise | Test |"]
    sources = "".join(path.read_text("utf-8") for path in CHECKOUT.glob("tests/**/test_*.py"))
    assert rows
    assert [row for row in rows if "`test_" not in row] == []
    assert [name for name in re.findall(r"`(test_\w+)`", table) if f"def {name}(" not in sources] == []

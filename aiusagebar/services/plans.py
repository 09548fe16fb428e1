"""The services' plans, with monthly list prices in US dollars as of December 2026. Users can correct them.

A name is the one that the service reports. Seats of teams have no size, since one cannot be traded for a personal plan.
"""

from aiusagebar.model.plans import Plan

PLANS: dict[str, tuple[Plan, ...]] = {
    "claude": (
        Plan("Pro", 20, 1),
        Plan("Max 5x", 100, 5),
        Plan("Max 20x", 200, 10, short_size=20, aliases=("Ultra",)),
        Plan("Team", 25, is_unconfirmed=True),  # a premium seat has the same name
        Plan("Team Premium", 125),
    ),
    "codex": (
        Plan("Go", 8),
        Plan("Plus", 20, 1),
        Plan("Pro 100", 100, 5),
        Plan("Pro 200", 200, 20, aliases=("Pro",), is_unconfirmed=True),  # one source now says 10
        Plan("Pro 500", 500, 25, is_unconfirmed=True),
        Plan("Business", 25),
    ),
    "gemini": (
        Plan("Google AI Pro", 19.99, 1),
        # Both are reported as "Google AI Ultra", so the user has to say which.
        Plan("Google AI Ultra 5x", 99.99, 5),
        Plan("Google AI Ultra 20x", 199.99, 20),
    ),
    "copilot": (  # in thousands of credits
        Plan("Free", 0),
        Plan("Pro", 10, 1.5, aliases=("Individual",)),
        Plan("Pro+", 39, 7, aliases=("Individual Pro",)),
        Plan("Max", 100, 20, aliases=("Individual Max",)),
        Plan("Business", 19),
    ),
    "cursor": (
        Plan("Pro", 20, 1),
        Plan("Pro+", 60, 3, aliases=("Pro Plus",)),
        Plan("Ultra", 200, 20),
        Plan("Teams", 40, aliases=("Team",)),
    ),
    "zai": (Plan("Lite", 18, 1), Plan("Pro", 80, 6), Plan("Max", 168, 14)),
    # These two have the prices outside China.
    "kimi": (
        Plan("Plus", 19, is_unconfirmed=True),
        Plan("Pro", 39, is_unconfirmed=True),
        Plan("Max", 99, is_unconfirmed=True),
        Plan("Ultra", 199, is_unconfirmed=True),
    ),
    "minimax": (
        Plan("Go", 22, 1, is_unconfirmed=True),
        Plan("Explore", 55, 3, is_unconfirmed=True),
        Plan("Build", 132, 12, is_unconfirmed=True),
    ),
    "opencode-go": (Plan("Go", 10), Plan("Go Plus", 40)),
}

"""Codex's plan and limits in the demo."""

from aiusagebar.model.demo import DemoLimit, ServiceDemo
from aiusagebar.model.limits import FIVE_HOURS, ONE_WEEK

DEMO = ServiceDemo("Pro", (DemoLimit(FIVE_HOURS, 38, 72), DemoLimit(ONE_WEEK, 54, 3300)))

"""Gemini's plan and limits in the demo."""

from aiusagebar.model.demo import DemoLimit, ServiceDemo
from aiusagebar.model.limits import FIVE_HOURS, ONE_WEEK

DEMO = ServiceDemo(
    "Google AI Pro",
    (
        DemoLimit(FIVE_HOURS, 0, 224, "Gemini", steady_points=17),
        DemoLimit(ONE_WEEK, 0, 8000, "Gemini", steady_points=7),
        DemoLimit(FIVE_HOURS, 0, 224, "Claude/GPT", order=1),
        DemoLimit(ONE_WEEK, 0, 8000, "Claude/GPT", order=1),
    ),
)

"""Copilot's plan and allowance in the demo."""

from aiusagebar.model.demo import DemoLimit, ServiceDemo
from aiusagebar.model.limits import ONE_MONTH

DEMO = ServiceDemo("Business", (DemoLimit(ONE_MONTH, 34, 15_500, steady_points=44, name="Premium"),))

"""z.ai's plan and limits in the demo."""

from aiusagebar.model.demo import DemoLimit, ServiceDemo
from aiusagebar.model.limits import FIVE_HOURS, ONE_WEEK

DEMO = ServiceDemo(
    "Pro", (DemoLimit(FIVE_HOURS, 0, 131, steady_points=21), DemoLimit(ONE_WEEK, 0, 5200, steady_points=38))
)

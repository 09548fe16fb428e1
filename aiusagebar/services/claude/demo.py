"""Claude's plan and limits in the demo."""

from aiusagebar.model.demo import DemoLimit, ServiceDemo
from aiusagebar.model.limits import FIVE_HOURS, ONE_WEEK

# The burst is some use on the web.
DEMO = ServiceDemo("Max 20x", (DemoLimit(FIVE_HOURS, 62, 171, burst_points=6), DemoLimit(ONE_WEEK, 31, 5400)))

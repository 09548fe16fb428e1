"""AIUsageBar. The commands, their JSON and the settings are public; these modules are internal."""

__version__ = "2.0.0"

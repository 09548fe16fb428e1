"""The tray app. Its views only draw; a worker thread and child processes do the rest."""

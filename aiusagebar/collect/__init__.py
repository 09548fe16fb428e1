"""Fills the store: scans logs, polls for limits, and exchanges history with other machines. It names no vendor."""

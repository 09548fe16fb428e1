"""The interface for both front ends: `core.Monitor` collects data, and the other modules build views of it."""

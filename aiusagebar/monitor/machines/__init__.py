"""Sets up the user's other machines, syncs with them, and passes orders to their agents."""

"""Finds costly habits, and works out what each would save by replaying the user's own calls without it."""

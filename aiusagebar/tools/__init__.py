"""All that is known of each program that writes logs: where they are and how to read them."""

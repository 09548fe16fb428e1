"""All that is known of each subscription: its sign-in, its request and its reply."""

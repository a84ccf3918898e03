"""What each client does in its own way, such as the text that it sends in the user's role."""

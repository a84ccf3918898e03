"""A file for each kind of tampering."""

"""One conversation from turn to turn: what has been read of it, and the history that goes out."""

"""The numerical steps of training. Serving imports none of this."""

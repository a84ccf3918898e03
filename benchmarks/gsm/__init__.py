"""Compositional GSM (arXiv 2410.01748): two school problems, the first answer feeding the second."""

"""The file formats of outcomes, as people and spreadsheets save them."""

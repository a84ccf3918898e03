"""What each test of a file demands, once its constants, helpers and tables are written out."""

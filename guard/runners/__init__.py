"""What configuration files and scripts tell the test runners to do."""

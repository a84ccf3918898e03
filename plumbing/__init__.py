"""What every folder needs and none owns: errors, files, the terminal and the user's folders."""

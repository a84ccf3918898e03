"""JavaScript, TypeScript and Python as one kind of tree, without formatting, comments or types."""

"""The language server: one more surface over the operations, for text that is not saved yet."""

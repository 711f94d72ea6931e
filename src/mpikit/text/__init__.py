"""Reading YAML and JSON as kubectl does, and locating a field in the text."""

from mpikit.text.document import Comment, Document
from mpikit.text.file import TextFile, UnreadableError, decode_text, read_text
from mpikit.text.stream import Documents, read_documents

__all__ = [
    "Comment",
    "Document",
    "Documents",
    "TextFile",
    "UnreadableError",
    "decode_text",
    "read_documents",
    "read_text",
]

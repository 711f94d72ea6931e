"""The fields and values that the job's own version takes at the cursor."""

from lsprotocol import types

from mpikit.editor.buffer import MARK, Buffer
from mpikit.editor.hover import describe
from mpikit.editor.outline import Cursor, cursor_in
from mpikit.model.resources import GPU
from mpikit.model.shape import GROUP, VERSIONS, Shape
from mpikit.schemas.fields import field_at

_RESOURCES = ("cpu", "memory", "ephemeral-storage", GPU)


def completions(buffer: Buffer, position: types.Position) -> list[types.CompletionItem]:
    before, (first, *others) = buffer.before(position), buffer.lines
    cursor = cursor_in([first.removeprefix(MARK), *others], position.line, before)
    if cursor is None:
        return []
    if (cursor.path, cursor.key) == ((), "apiVersion"):
        items = [_value(f"{GROUP}/{version}") for version in reversed(VERSIONS)]
    elif cursor.shape is None:
        items = [] if cursor.path or cursor.key else _keys(Shape.V2BETA1, cursor)
    elif cursor.key:
        field = field_at(cursor.shape, (*cursor.path, cursor.key))
        items = list(map(_value, field.values if field else ()))
    else:
        items = _keys(cursor.shape, cursor)
    # Editors disagree on whether a dot or a slash ends a word.
    start = buffer.position(position.line + 1, len(before) - len(cursor.word) + 1)
    for item in items:
        item.text_edit = types.TextEdit(
            types.Range(start, position), item.insert_text or item.label
        )
    return items


def _keys(shape: Shape, cursor: Cursor) -> list[types.CompletionItem]:
    if not (parent := field_at(shape, cursor.path)):
        return []
    is_amounts = cursor.path[-2:] in (("resources", "limits"), ("resources", "requests"))
    items = list(map(_value, parent.values)) if parent.type == "array" else []
    for key in _RESOURCES if is_amounts else parent.keys:
        if key not in cursor.taken and (field := field_at(shape, (*cursor.path, key))):
            is_block = field.type in ("object", "array")
            items.append(
                types.CompletionItem(
                    key,
                    kind=types.CompletionItemKind.Field,
                    detail=field.type,
                    documentation=types.MarkupContent(
                        types.MarkupKind.Markdown, describe(key, field)
                    ),
                    sort_text=f"{int(key not in parent.required)}{key}",
                    insert_text=f"{key}:" if is_block else f"{key}: ",
                )
            )
    return items


def _value(word: str) -> types.CompletionItem:
    return types.CompletionItem(word, kind=types.CompletionItemKind.EnumMember)

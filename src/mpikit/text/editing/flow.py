"""Writing collections in brackets, JSON among them."""

from mpikit.text.editing import extents
from mpikit.text.editing.draft import Draft
from mpikit.text.editing.lines import margin_at, shift_rest
from mpikit.text.editing.page import Page, keeps_properties, properties
from mpikit.text.editing.tree import Entry, Node


def flow_value(page: Page, draft: Draft, margin: str, *, spread: bool = False) -> str:
    """Write a value in brackets. One without old text is `spread` over lines if its parent is."""
    if not draft.children:
        return page.scalar(draft, margin, in_flow=True)
    node = draft.node
    if node is None or not (node.flow and node.entries and type(node.value) is type(draft.value)):
        return _spread(page, draft, margin, None) if spread else _on_one_line(page, draft, margin)
    if [child.entry for child in draft.children] == node.entries:
        return _in_place(page, draft, node, margin)
    if not extents.shares_a_line(page.text, node.entries[0]) or _has_comments(page, node):
        return _spread(page, draft, margin, node)
    padding = " " if page.text[node.start + 1] == " " else ""
    return _on_one_line(page, draft, margin, padding)


def _has_comments(page: Page, node: Node) -> bool:
    spans = (extents.beside(page.text, entry) for entry in node.entries)
    return any(start < end for start, end in spans)


def _in_place(page: Page, draft: Draft, node: Node, margin: str) -> str:
    """The entries are the old ones, so all that lies between them stays."""
    text, old_margin = page.text, extents.margin(page.text, node.holder)
    pieces, position = [], node.start
    for child, entry in zip(draft.children, node.entries, strict=True):
        inner = shift_rest("\n" + margin_at(text, entry.start) + ".", old_margin, margin)[1:-1]
        spread = not extents.shares_a_line(text, entry)
        pieces.append(shift_rest(page.take(position, entry.start), old_margin, margin))
        if spread and child.adopted:
            pieces += [f"{comment}\n{inner}" for comment in child.adopted]
        if spread:
            page.hosts.append(child)
        pieces.append(_entry(page, child, inner, spread))
        position = entry.node.end
    return "".join(pieces) + shift_rest(page.take(position, node.end), old_margin, margin)


def _on_one_line(page: Page, draft: Draft, margin: str, padding: str = "") -> str:
    opening, closing = _brackets(draft)
    entries = page.style.comma.join([_entry(page, child, margin) for child in draft.children])
    return f"{opening}{padding}{entries}{padding}{closing}"


def _spread(page: Page, draft: Draft, margin: str, node: Node | None) -> str:
    text, inner, last_comma = page.text, margin + page.style.step, ""
    if node and not extents.shares_a_line(text, node.entries[0]):
        deeper = extents.margin(text, node.entries[0])
        inner = margin + deeper.removeprefix(extents.margin(text, node.holder))
    if node and text[node.entries[-1].node.end : node.end].lstrip().startswith(","):
        last_comma = ","
    opening, closing = _brackets(draft)
    lines = []
    for child in draft.children:
        comma = last_comma if child is draft.children[-1] else ","
        above = page.comments_above(child, inner)
        entry = _entry(page, child, inner, spread=True)
        lines.append(f"{above}{inner}{entry}{comma}{page.comment_beside(child)}\n")
    return f"{opening}\n{''.join(lines)}{margin}{closing}"


def _brackets(draft: Draft) -> tuple[str, str]:
    return ("{", "}") if isinstance(draft.value, dict) else ("[", "]")


def _entry(page: Page, draft: Draft, margin: str, spread: bool = False) -> str:
    old = draft.entry
    if old and _keeps_its_lead(draft, old):
        end = old.node.end if draft.unchanged else old.node.start
        lead = shift_rest(page.take(old.start, end), extents.margin(page.text, old), margin)
        return lead if draft.unchanged else lead + flow_value(page, draft, margin, spread=spread)
    lead = "" if draft.key is None else page.key(draft) + page.style.colon
    return lead + properties(draft) + flow_value(page, draft, margin, spread=spread)


def _keeps_its_lead(draft: Draft, old: Entry) -> bool:
    """Tell whether all that is written before the value can stay."""
    return (
        old.parent.flow
        and old.key == draft.key
        and old.node is draft.node
        and (draft.unchanged or old.node.start < old.node.end)
        and keeps_properties(draft, old.node)
    )

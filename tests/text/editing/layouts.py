"""Random documents, written in all the ways that people write them, and random changes to them."""

import json
from itertools import count

from mpikit.model.edit import Change, Move
from mpikit.model.fields import is_within, value_at, with_value, without

SCALARS = [
    *(0, 1, 8, 0.5, True, False, None),
    *("mpirun", "-np", "a b", "yes", "8", "", "a: b", "x # y", "it's", 'say "hi"', "é✓", "[a]"),
    *("one\ntwo\n", "one\n\n  # three\nfour", "end\n\n", " lead\nnext\n", "${HOME}", "12:30"),
]
KEYS = ["name", "image", "env", "spec", "on", "a.io/b", "two words", "args", "x", "y1"]


def value(random, depth=3):
    roll = random.random()
    if depth == 0 or roll < 0.35:
        return random.choice(SCALARS)
    if roll < 0.6:
        return [value(random, depth - 1) for _ in range(random.randrange(4))]
    return {key: value(random, depth - 1) for key in random.sample(KEYS, random.randrange(4))}


def document(random):
    """Return data in which some values recur, so that there is something to alias."""
    data = {key: value(random) for key in random.sample(KEYS, random.randint(2, 4))}
    for key in random.sample(["copy", "again", "more"], random.randrange(4)):
        copied = value_at(data, random.choice(paths(data)))
        if isinstance(copied, dict) and random.random() < 0.5:
            copied = {**copied, random.choice(KEYS): value(random, 1)}
        data[key] = copied
    return data


def paths(data, path=()):
    steps = data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ()
    return [p for step in steps for p in [(*path, step), *paths(data[step], (*path, step))]]


def change(random, data):
    moves = []
    new = data
    for _ in range(random.randint(1, 3)):
        path = random.choice(paths(new))
        held, kind = value_at(new, path), random.choice(["set", "delete", "add", "move", "copy"])
        if kind == "set":
            new = with_value(new, path, value(random, 2))
        elif kind == "delete":
            new = without(new, path) or new
        elif kind == "add" and isinstance(held, list):
            items = [*held, value(random, 1)]
            new = with_value(new, path, random.sample(items, len(items)))
        elif kind == "add":
            new = with_value(new, (*path, random.choice(KEYS)), value(random, 2))
        else:
            source = random.choice(paths(data))
            parents = [p for p in paths(new) if isinstance(value_at(new, p), dict)]
            target = (*random.choice([(), *parents]), *random.sample(KEYS, random.randint(1, 2)))
            new = with_value(new, target, value_at(data, source))
            if kind == "move" and not is_within(target, source):
                new = without(new, source)
            moves.append(Move(source, target))
    return Change(new, tuple(moves))


class Writer:
    """Writes data in a random layout. Every comment that it writes is different."""

    def __init__(self, random, *, anchors=True):
        self.random = random
        self.step = random.choice([2, 2, 3, 4])
        self.list_step = random.choice([0, self.step])
        self.chatter = random.choice([0, 0.1, 0.4])
        self.flow = random.choice([0, 0.1, 0.4])
        self.anchoring = random.choice([0, 0.3]) if anchors else 0
        self.comments = []
        self.anchors = {}
        self.numbers = count()

    def text(self, data):
        if self.chance(0.1):
            indent = self.random.choice([None, 2, 4, "\t"])
            text = json.dumps(data, indent=indent, ensure_ascii=self.chance(0.5)) + "\n"
        else:
            text = self.random.choice(["", "---\n"]) + self.entries(data, 0)
            text += self.gap(0, "|" in text)
        if self.chance(0.2) and not text.endswith("\n\n"):
            text = text.removesuffix("\n")
        return text.replace("\n", "\r\n") if self.chance(0.2) else text

    def chance(self, probability):
        return self.random.random() < probability

    def comment(self):
        self.comments.append(f"# note {next(self.numbers)}.")
        return self.comments[-1]

    def beside(self):
        return f"  {self.comment()}" if self.chance(self.chatter) else ""

    def gap(self, column, after_block_scalar=False):
        lines = ""
        while self.chance(self.chatter):
            margin = self.random.choice([0, column, column, column + 2 * (not after_block_scalar)])
            is_blank = self.chance(0.3) and not after_block_scalar
            lines += "\n" if is_blank else f"{' ' * margin}{self.comment()}\n"
        return lines

    def entries(self, data, column, compact=False):
        leads = [(f"{self.string(k)}:", v) for k, v in self.own(data)] if type(data) is dict else []
        if isinstance(data, list):
            leads = [("-", item) for item in data]
        text = ""
        for lead, item in leads:
            if text or not compact:
                text += self.gap(column, "|" in text) + " " * column
            text += lead + self.block(item, column, lead == "-")
        return text

    def own(self, data):
        """Return a mapping's entries, some perhaps replaced by `<<`."""
        for anchor, held in self.anchors.items():
            if held and isinstance(held, dict) and held.keys() <= data.keys():
                rest = [
                    (k, v) for k, v in data.items() if k not in held or repr(held[k]) != repr(v)
                ]
                return [("<<", Alias(anchor)), *rest]
        return data.items()

    def alias(self, data):
        names = [name for name, held in self.anchors.items() if repr(held) == repr(data)]
        if isinstance(data, Alias):
            return f"*{data}"
        return f"*{names[0]}" if names else None

    def block(self, data, column, is_item):
        if alias := self.alias(data):
            return f" {alias}{self.beside()}\n"
        name = f"a{next(self.numbers)}" if self.chance(self.anchoring) else ""
        text = self.content(data, column, is_item, f" &{name}" if name else "")
        if name:
            self.anchors[name] = data
        return text

    def content(self, data, column, is_item, anchor):
        if data and isinstance(data, dict | list) and not self.chance(self.flow):
            if is_item and not anchor and self.chance(0.8):
                pad = self.random.choice([1, 1, 3])
                return " " * pad + self.entries(data, column + 1 + pad, compact=True)
            step = self.list_step if isinstance(data, list) and not is_item else self.step
            return f"{anchor}{self.beside()}\n{self.entries(data, column + step)}"
        if isinstance(data, str) and "\n" in data and self.chance(0.8):
            chomp = {0: "-", 1: "", 2: "+"}[len(data) - len(data.rstrip("\n"))]
            header = f"|{self.step if data[0] == ' ' else ''}{chomp}"
            lines = (line and " " * (column + self.step) + line for line in data.splitlines())
            return f"{anchor} {header}{self.beside()}\n" + "".join(f"{line}\n" for line in lines)
        if data is None and self.chance(0.5):
            return f"{anchor}{self.beside()}\n"
        gap = "\n" + " " * (column + 2) if self.chance(0.05) else " "
        return f"{anchor}{gap}{self.inline(data, column + 2)}{self.beside()}\n"

    def inline(self, data, column):
        if not (data and isinstance(data, dict | list)):
            return self.string(data, column) if isinstance(data, str) else json.dumps(data)
        pairs = data.items() if isinstance(data, dict) else ((None, item) for item in data)
        entries = [
            ("" if key is None else f"{self.string(key)}: ")
            + (self.alias(item) or self.inline(item, column + 2))
            for key, item in pairs
        ]
        opening, closing = "{}" if isinstance(data, dict) else "[]"
        if self.chance(0.6):
            return opening + ", ".join(entries) + closing
        lines = (f"{self.gap(column)}{' ' * column}{entry},{self.beside()}\n" for entry in entries)
        return f"{opening}{self.beside()}\n{''.join(lines)}{' ' * (column - 1)}{closing}"

    def string(self, text, column=None):
        if text == "a b" and self.chance(0.5):
            return f"a\n{' ' * column}b"
        if text in ("<<", "mpirun", "-np", "a b", "é✓") or (text in KEYS and text != "on"):
            return text if text == "<<" or self.chance(0.8) else f'"{text}"'
        if "\n" not in text and self.chance(0.5):
            return "'" + text.replace("'", "''") + "'"
        return json.dumps(text, ensure_ascii=False)


class Alias(str):
    """The name of the anchor that a `<<` entry merges."""

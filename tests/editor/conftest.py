import asyncio
import re
import sys

import pytest
import pytest_lsp
from lsprotocol import types


class Editor:
    """A real client, with one file open at a time."""

    def __init__(self, client, folder):
        self.client, self.folder = client, folder
        self.version = 0

    async def open(self, text, name="job.yaml", language="yaml"):
        self.text, self.uri = text, name if ":" in name else (self.folder / name).as_uri()
        item = types.TextDocumentItem(self.uri, language, self.version, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        return await self.diagnostics()

    async def type(self, text):
        self.send(text)
        return await self.diagnostics()

    def send(self, text):
        self.text, self.version = text, self.version + 1
        document = types.VersionedTextDocumentIdentifier(self.version, self.uri)
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    async def diagnostics(self):
        notification = self.client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        return list((await asyncio.wait_for(notification, 60)).diagnostics)

    async def actions(self, words, **context):
        at = types.Range(self.position(words), self.position(words))
        params = types.CodeActionParams(self._document, at, types.CodeActionContext([], **context))
        actions = await self.client.text_document_code_action_async(params)
        return {action.title: action for action in actions or ()}

    async def take(self, action):
        (edit,) = action.edit.changes[self.uri]
        start, end = map(self._offset, (edit.range.start, edit.range.end))
        return await self.type(self.text[:start] + edit.new_text + self.text[end:])

    async def hover(self, words):
        params = types.HoverParams(self._document, self.position(words))
        answer = await self.client.text_document_hover_async(params)
        return answer and answer.contents.value

    async def complete(self, text, name="job.yaml"):
        """The cursor is at the `‸` in `text`."""
        await self.open(text.replace("‸", ""), name)
        params = types.CompletionParams(self._document, self._position(text.index("‸")))
        return [item.label for item in await self.client.text_document_completion_async(params)]

    def position(self, words):
        return self._position(self.text.index(words))

    def underlined(self, diagnostic):
        return self.text[self._offset(diagnostic.range.start) : self._offset(diagnostic.range.end)]

    @property
    def _document(self):
        return types.TextDocumentIdentifier(self.uri)

    def _position(self, offset):
        *above, line = self.text[:offset].split("\n")
        return types.Position(len(above), len(line.encode("utf-16-le")) // 2)

    def _offset(self, position):
        lines = re.findall(r"[^\n]*\n?", self.text)
        units = lines[position.line].encode("utf-16-le")[: position.character * 2]
        return len("".join(lines[: position.line]) + units.decode("utf-16-le"))


@pytest_lsp.fixture(
    config=pytest_lsp.ClientServerConfig([sys.executable, "-m", "mpikit", "server"]),
    scope="module",
)
async def client(lsp_client: pytest_lsp.LanguageClient):
    capabilities = pytest_lsp.client_capabilities("visual-studio-code")
    await lsp_client.initialize_session(types.InitializeParams(capabilities))
    yield
    await lsp_client.shutdown_session()


@pytest.fixture
def editor(client, tmp_path):
    return Editor(client, tmp_path)

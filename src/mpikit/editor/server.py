"""The protocol's messages, each passed on to the module that answers it."""

import asyncio
import logging
import os
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from mpikit import __version__
from mpikit.editor.actions import code_actions
from mpikit.editor.buffer import Buffer
from mpikit.editor.completion import completions
from mpikit.editor.diagnostics import diagnostics, not_checked
from mpikit.editor.hover import hover
from mpikit.editor.workspace import Workspace
from mpikit.model.errors import MpikitError

Answer = TypeVar("Answer")

_log = logging.getLogger(__name__)

_SECONDS_BETWEEN_LOOKS = 1
"""Many editors watch no files for a server, and a policy may lie outside their workspace."""


class _Server(LanguageServer):
    def __init__(self, configurations: Workspace) -> None:
        # Whole texts: pygls counts lines otherwise than editors do when it applies a part.
        super().__init__("mpikit", __version__, types.TextDocumentSyncKind.Full)
        self.configurations = configurations
        self.buffers: dict[str, Buffer] = {}
        self.watcher: asyncio.Task[None] | None = None

    def check(self, uri: str) -> None:
        document = self.workspace.get_text_document(uri)
        is_saved = uri.startswith("file:")
        path = (
            document.path if is_saved else os.path.join(self.workspace.root_path or "", "new.yaml")
        )
        if uri in self.buffers and (notes := self.buffers[uri].notes_on.get(document.source)):
            self.window_show_message(types.ShowMessageParams(types.MessageType.Warning, notes))
        configured = self.configurations.configuration_of(path)
        buffer = self.buffers[uri] = Buffer(
            path, document.source, configured, document.position_codec
        )
        try:
            found = diagnostics(buffer)
        except Exception as error:  # Or the last state's findings would stay on the screen.
            _log.exception("cannot check %s", uri)
            found = [not_checked(buffer, f"mpikit failed with {type(error).__name__}; see its log")]
        self.publish(uri, found, document.version)

    def publish(self, uri: str, found: list[types.Diagnostic], version: int | None = None) -> None:
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, found, version))

    def check_what_is_outdated(self) -> None:
        for uri, buffer in list(self.buffers.items()):
            if not buffer.is_current(self.configurations.configuration_of(buffer.path)):
                self.check(uri)

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
            self.check_what_is_outdated()

    def answer(
        self, document: types.TextDocumentIdentifier, question: Callable[[Buffer], Answer]
    ) -> Answer | None:
        try:
            return question(self.buffers[document.uri]) if document.uri in self.buffers else None
        except MpikitError:  # What keeps lint from running is among the diagnostics.
            return None


def serve(configurations: Workspace) -> None:
    """Talk to an editor on stdin and stdout, until it says to exit."""
    server = _Server(configurations)
    _follow_documents(server)
    _answer_requests(server)
    server.start_io()


def _follow_documents(server: _Server) -> None:
    @server.feature(types.INITIALIZED)
    def initialized(_: types.InitializedParams) -> None:
        server.watcher = asyncio.create_task(server.watch())

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: types.DidOpenTextDocumentParams) -> None:
        server.check(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: types.DidChangeTextDocumentParams) -> None:
        server.check(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseTextDocumentParams) -> None:
        server.buffers.pop(params.text_document.uri, None)
        server.publish(params.text_document.uri, [])

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def saved(_: types.DidSaveTextDocumentParams) -> None:
        server.check_what_is_outdated()

    @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def files_changed(_: types.DidChangeWatchedFilesParams) -> None:
        server.check_what_is_outdated()


def _answer_requests(server: _Server) -> None:
    kinds = [types.CodeActionKind.QuickFix, types.CodeActionKind.RefactorRewrite]

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions(kinds))
    def actions(params: types.CodeActionParams) -> list[types.CodeAction] | None:
        known = server.client_capabilities.text_document
        with_disabled = bool(known and known.code_action and known.code_action.disabled_support)
        uri, at = params.text_document.uri, params.range
        offer = partial(code_actions, uri=uri, at=at, with_disabled=with_disabled)
        return server.answer(params.text_document, offer)

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    def explanation(params: types.HoverParams) -> types.Hover | None:
        return server.answer(params.text_document, partial(hover, position=params.position))

    @server.feature(types.TEXT_DOCUMENT_COMPLETION)
    def words(params: types.CompletionParams) -> list[types.CompletionItem] | None:
        return server.answer(params.text_document, partial(completions, position=params.position))

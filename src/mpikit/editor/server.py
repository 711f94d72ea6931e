"""The protocol's messages, each passed on to the module that answers it."""

import asyncio
import logging
import os
import signal
import sys
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.workspace import TextDocument

from mpikit import __version__
from mpikit.editor.actions import KINDS, code_actions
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
_SECONDS_OF_PAUSE = 0.3
_ENDINGS = {"bash": ".sh", "sh": ".sh", "shellscript": ".sh", "zsh": ".sh", "markdown": ".md"}


class _Server(LanguageServer):
    def __init__(self, configurations: Workspace) -> None:
        # Whole texts: pygls counts lines otherwise than editors do when it applies a part.
        super().__init__("mpikit", __version__, types.TextDocumentSyncKind.Full)
        self.configurations = configurations
        self.buffers: dict[str, Buffer] = {}
        self.watcher: asyncio.Task[None] | None = None
        self.was_shut_down = False
        self._waiting: dict[str, asyncio.TimerHandle] = {}

    def take_in(self, uri: str) -> None:
        """Check the document's present text; a large one only when the typing pauses."""
        document, previous = self.workspace.get_text_document(uri), self.forget(uri)
        if previous and (notes := previous.notes_on.get(document.source)):
            self.window_show_message(types.ShowMessageParams(types.MessageType.Warning, notes))
        path = self._path_of(document)
        configured = self.configurations.configuration_of(path)
        buffer = Buffer(path, document.source, configured, document.position_codec)
        self.buffers[uri] = buffer
        check = partial(self._check, uri, buffer, document.version)
        if previous and buffer.is_large:
            self._waiting[uri] = asyncio.get_running_loop().call_later(_SECONDS_OF_PAUSE, check)
        else:
            check()

    def forget(self, uri: str) -> Buffer | None:
        if waiting := self._waiting.pop(uri, None):
            waiting.cancel()
        return self.buffers.pop(uri, None)

    def _path_of(self, document: TextDocument) -> str:
        """What is not on disk counts as a file of its language at the top of the workspace."""
        if document.uri.startswith("file:"):
            return document.path
        ending = _ENDINGS.get(document.language_id or "", ".yaml")
        return os.path.join(self.workspace.root_path or "", f"untitled{ending}")

    def _check(self, uri: str, buffer: Buffer, version: int | None) -> None:
        try:
            found = diagnostics(buffer)
        except Exception as error:  # Or the last state's findings would stay on the screen.
            _log.exception("cannot check %s", uri)
            found = [not_checked(buffer, f"mpikit failed with {type(error).__name__}; see its log")]
        self.publish(uri, found, version)

    def publish(self, uri: str, found: list[types.Diagnostic], version: int | None = None) -> None:
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, found, version))

    def check_what_is_outdated(self) -> None:
        for uri, buffer in list(self.buffers.items()):
            if not buffer.is_current(self.configurations.configuration_of(buffer.path)):
                self.take_in(uri)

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


def serve(configurations: Workspace) -> bool:
    """Talk to an editor on stdin and stdout. Return whether it ended with a shutdown."""
    server = _Server(configurations)
    _follow_documents(server)
    _answer_requests(server)
    # Ctrl-C would otherwise wait for the thread that reads stdin, and there is nothing to save.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with open(sys.stdout.fileno(), "wb", closefd=False) as stdout:  # pygls closes what it gets.
        server.start_io(stdout=stdout)
    return server.was_shut_down


def _follow_documents(server: _Server) -> None:
    @server.feature(types.INITIALIZED)
    def initialized(_: types.InitializedParams) -> None:
        server.watcher = asyncio.create_task(server.watch())

    @server.feature(types.SHUTDOWN)
    def shut_down(_: None) -> None:
        server.was_shut_down = True

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: types.DidOpenTextDocumentParams) -> None:
        server.take_in(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: types.DidChangeTextDocumentParams) -> None:
        server.take_in(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseTextDocumentParams) -> None:
        server.forget(params.text_document.uri)
        server.publish(params.text_document.uri, [])

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def saved(_: types.DidSaveTextDocumentParams) -> None:
        server.check_what_is_outdated()

    @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def files_changed(_: types.DidChangeWatchedFilesParams) -> None:
        server.check_what_is_outdated()


def _answer_requests(server: _Server) -> None:
    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions(KINDS))
    def actions(params: types.CodeActionParams) -> list[types.CodeAction] | None:
        known = server.client_capabilities.text_document
        with_disabled = bool(known and known.code_action and known.code_action.disabled_support)
        offer = partial(code_actions, params=params, with_disabled=with_disabled)
        return server.answer(params.text_document, offer)

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    def explanation(params: types.HoverParams) -> types.Hover | None:
        return server.answer(params.text_document, partial(hover, position=params.position))

    @server.feature(types.TEXT_DOCUMENT_COMPLETION)
    def words(params: types.CompletionParams) -> list[types.CompletionItem] | None:
        return server.answer(params.text_document, partial(completions, position=params.position))

"""The protocol's order of messages: `initialize`, the work, `shutdown`, and `exit`."""

from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidRequest, JsonRpcServerNotInitialized
from pygls.protocol import LanguageServerProtocol


class OrderlyProtocol(LanguageServerProtocol):
    """Answers every request. pygls leaves some unanswered, and their senders waiting."""

    # What the process is to end with. pygls works that out too, and then drops it.
    exit_status = 0

    def structure_message(self, data: dict[str, Any]) -> Any:
        # Some editors send `{}` where there are no parameters.
        if "jsonrpc" in data and data.get("method") in (types.SHUTDOWN, types.EXIT):
            data.pop("params", None)
        try:
            return super().structure_message(data)
        except JsonRpcException as error:
            if "id" in data and "method" in data:
                refusal = self._refusal(data["method"]) or error
                self._send_response(data["id"], error=refusal.to_response_error())
            raise

    def handle_message(self, message: Any) -> None:
        method = getattr(message, "method", None)
        if method == types.EXIT:
            self.exit_status = 0 if self._shutdown else 1
        elif method and (refusal := self._refusal(method)):
            if hasattr(message, "id"):
                self._send_response(message.id, error=refusal.to_response_error())
            return
        super().handle_message(message)

    def _refusal(self, method: str) -> JsonRpcException | None:
        if self._shutdown:
            return JsonRpcInvalidRequest("the server has been shut down")
        if self._workspace is None:
            is_first = method == types.INITIALIZE
            return None if is_first else JsonRpcServerNotInitialized("send `initialize` first")
        if method == types.INITIALIZE:
            return JsonRpcInvalidRequest("the server is already initialized")
        return None

"""Gives Iceberg's reference server the logins, warehouses and small pages that it lacks."""

import re
import secrets
from dataclasses import replace
from typing import Literal
from urllib.parse import parse_qs

from catalogs.front import Answer, Front, is_signed
from harness.serving import Call

Login = Literal["none", "bearer", "oauth2", "sigv4"]
SECRET = "s3cret+of/the&catalog"
WAREHOUSE = "main lake"


def error(status: int, kind: str, message: str = "") -> Answer:
    return Answer(status, {"error": {"type": kind, "message": message, "code": status}})


class RestFront(Front):
    def __init__(self, port: int, login: Login) -> None:
        super().__init__(port)
        self.login = login
        self.registers = True
        """Without it, a table or a view can be made only by commits."""
        self.page_size = 1000
        self.tokens = {SECRET} if login == "bearer" else set[str]()

    def name(self, call: Call) -> str:
        """Such as `POST tables/NAME`."""
        path = re.sub(r"^/v1/(p/)?(namespaces/[^/]+/)?", "", call.target.split("?")[0])
        return f"{call.method} {re.sub(r'/(?!rename).*', '/NAME', path)}"

    def serve(self, call: Call) -> Answer:
        if call.target == "/token":
            return self._issue(parse_qs(call.body.decode()))
        if not self._is_known(call):
            return error(401, "NotAuthorizedException", f"Not valid: {call.headers.get('authorization')}")
        if call.target.startswith("/v1/config"):
            return self._config(call)
        if not call.target.startswith("/v1/p/") or ("/register" in call.target and not self.registers):
            return Answer(404, None)
        target = re.sub(r"pageSize=\d+", f"pageSize={self.page_size}", call.target.replace("/v1/p/", "/v1/"))
        return self.forward(replace(call, target=target))

    def _is_known(self, call: Call) -> bool:
        if self.login == "sigv4":
            return is_signed(call, "rest-key", SECRET, "eu-west-1", "execute-api")
        return self.login == "none" or call.headers.get("authorization", "").removeprefix("Bearer ") in self.tokens

    def _issue(self, form: dict[str, list[str]]) -> Answer:
        wanted = {
            "grant_type": "client_credentials",
            "client_id": "requeen",
            "client_secret": SECRET,
            "scope": "catalog",
        }
        if form != {name: [value] for name, value in wanted.items()}:
            return Answer(401, {"error": "invalid_client", "error_description": str(form)})
        self.tokens.add(token := secrets.token_hex())
        return Answer(200, {"access_token": token, "token_type": "bearer", "expires_in": 3600})

    def _config(self, call: Call) -> Answer:
        if parse_qs(call.target.partition("?")[2]).get("warehouse") != [WAREHOUSE]:
            return error(404, "NoSuchWarehouseException", "The warehouse does not exist")
        config = self.forward(replace(call, target="/v1/config")).json
        config["overrides"]["prefix"] = "p"
        config["endpoints"] = [it for it in config["endpoints"] if self.registers or "/register" not in it]
        return Answer(200, config)

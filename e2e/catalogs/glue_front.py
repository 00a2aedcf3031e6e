"""Makes moto as strict as Glue's documents say that Glue is, and adds the functions and statistics that it lacks."""

import json
import re
import threading
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import botocore.session

from catalogs.front import Answer, Front, is_signed
from harness.serving import Call

MODEL = botocore.session.get_session().get_service_model("glue")
KEY, SECRET = "glue-key", "glue-secret"
LISTS = {"GetDatabases": "DatabaseList", "GetTables": "TableList", "GetUserDefinedFunctions": "UserDefinedFunctions"}
TYPES: dict[str, Any] = {"structure": dict, "map": dict, "list": list, "string": str, "blob": str, "boolean": bool}


def error(name: str, message: str = "") -> Answer:
    return Answer(400, {"__type": f"{name}Exception", "Message": message})


def violations(shape: Any, value: Any, path: str) -> Iterator[str]:
    """Holds an input to AWS's own model: its members, types, lengths, batch sizes and line breaks."""
    if not isinstance(value, TYPES.get(shape.type_name, int | float)):
        yield f"{path} is not a {shape.type_name}"
        return
    size, limits = len(value) if isinstance(value, str | list | dict) else value, shape.metadata
    if not limits.get("min", size) <= size <= limits.get("max", size):
        yield f"{path} is out of bounds"
    if shape.type_name == "structure":
        yield from (f"{path}.{name} is missing" for name in shape.required_members if name not in value)
        for name, member in value.items():
            known = shape.members.get(name)
            yield from violations(known, member, f"{path}.{name}") if known else [f"{path}.{name} is unknown"]
    elif shape.type_name == "list":
        yield from (problem for item in value for problem in violations(shape.member, item, path))
    elif shape.type_name == "map":
        for key, item in value.items():
            yield from (*violations(shape.key, key, path), *violations(shape.value, item, path))
    elif shape.type_name == "string":
        is_one_line = limits.get("pattern", "").endswith(r"\uDFFF\t]*")
        if (is_one_line and re.search(r"[\r\n]", value)) or (shape.enum and value not in shape.enum):
            yield f"{path} fails its pattern"


class GlueFront(Front):
    def __init__(self, port: int, region: str) -> None:
        super().__init__(port)
        self.region = region
        self.page_size = 100
        self.hidden = set[str]()
        """Tables that Lake Formation has not granted: they are in no listing, and cannot be read."""
        self.archived = 0
        self._updating = threading.Lock()
        self._functions: dict[tuple[str, str], Any] = {}
        self._statistics: dict[tuple[str, ...], dict[str, Any]] = {}

    def name(self, call: Call) -> str:
        return call.headers.get("x-amz-target", "").removeprefix("AWSGlue.")

    def serve(self, call: Call) -> Answer:
        name, given = self.name(call), call.json
        if not is_signed(call, KEY, SECRET, self.region, "glue"):
            return error("InvalidSignature", f"The canonical request was {call.headers}")
        if problem := next(violations(MODEL.operation_model(name).input_shape, given, name), None):
            return error("Validation", problem)
        if name == "GetTable" and given["Name"] in self.hidden:
            return error("AccessDenied", "Insufficient Lake Formation permission(s)")
        if name in LISTS:
            return self._page(call, name)
        if "UserDefinedFunction" in name:
            return self._function(call, name)
        if "ColumnStatistics" in name:
            return self._column_statistics(call, name)
        if name == "UpdateTable":
            return self._update_table(call)
        if name in ("BatchCreatePartition", "BatchUpdatePartition"):
            keys = self._ask(call, "GetTable", Name=given["TableName"]).json.get("Table", {}).get("PartitionKeys")
            if keys and any(len(it["Values"]) != len(keys) for it in given.get("PartitionInputList", [])):
                return error("InvalidInput", "The number of partition keys do not match the number of values")
        if name == "BatchDeletePartition":
            for partition in given["PartitionsToDelete"]:
                self._statistics.pop((given["DatabaseName"], given["TableName"], *partition["Values"]), None)
        return self.forward(call)

    def _ask(self, call: Call, name: str, **members: Any) -> Answer:
        """Asks moto something else about the same database."""
        database = {} if name == "GetDatabase" else {"DatabaseName": call.json["DatabaseName"]}
        headers = call.headers | {"x-amz-target": f"AWSGlue.{name}"}
        return self.forward(replace(call, headers=headers, body=json.dumps(database | members).encode()))

    def _page(self, call: Call, name: str) -> Answer:
        given = call.json
        if name == "GetUserDefinedFunctions":
            found = self._ask(call, "GetDatabase", Name=given["DatabaseName"])
            items = [it for (database, _), it in self._functions.items() if database == given["DatabaseName"]]
        else:
            found = self.forward(call)
            items = [it for it in found.json.get(LISTS[name], []) if it["Name"] not in self.hidden]
        if found.status != 200:
            return found
        start = int(given.get("NextToken", 0))
        end = start + min(given.get("MaxResults", self.page_size), self.page_size)
        return Answer(200, {LISTS[name]: items[start:end]} | ({"NextToken": str(end)} if end < len(items) else {}))

    def _update_table(self, call: Call) -> Answer:
        given = call.json
        with self._updating:
            present = self._ask(call, "GetTable", Name=given["TableInput"]["Name"])
            if present.status != 200:
                return present
            if given.get("VersionId") not in (None, present.json["Table"]["VersionId"]):
                return error("ConcurrentModification", "Update table failed due to concurrent modifications.")
            self.archived += not given.get("SkipArchive")
            return self.forward(call)

    def _function(self, call: Call, name: str) -> Answer:
        given = call.json
        key = given["DatabaseName"], given.get("FunctionInput", given)["FunctionName"]
        if name.startswith("Create"):
            if key in self._functions:
                return error("AlreadyExists")
            if (database := self._ask(call, "GetDatabase", Name=key[0])).status != 200:
                return database
            self._functions[key] = given["FunctionInput"] | {"DatabaseName": key[0], "CreateTime": time.time()}
            return Answer(200, {})
        found = self._functions.get(key) if name.startswith("Get") else self._functions.pop(key, None)
        return Answer(200, {"UserDefinedFunction": found}) if found else error("EntityNotFound")

    def _column_statistics(self, call: Call, name: str) -> Answer:
        given = call.json
        table, values = given["TableName"], given.get("PartitionValues", [])
        if values:
            subject = self._ask(call, "GetPartition", TableName=table, PartitionValues=values)
        else:
            subject = self._ask(call, "GetTable", Name=table)
        if subject.status != 200:
            return subject
        kept = self._statistics.setdefault((given["DatabaseName"], table, *values), {})
        if name.startswith("Get"):
            return Answer(200, {"ColumnStatisticsList": [kept[it] for it in given["ColumnNames"] if it in kept]})
        if name.startswith("Update"):
            kept.update({it["ColumnName"]: it for it in given["ColumnStatisticsList"]})
            return Answer(200, {"Errors": []})
        return Answer(200, {}) if kept.pop(given["ColumnName"], None) else error("EntityNotFound")

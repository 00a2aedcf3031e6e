"""A Thrift client that uses only calls which both Hive 3 and Hive 4 have."""

import threading
from collections.abc import Callable
from functools import partial
from itertools import batched
from typing import Any

from hive_metastore import ThriftHiveMetastore, ttypes
from thrift.protocol.TBinaryProtocol import TBinaryProtocolAccelerated
from thrift.transport import TSocket, TTransport


class _Client:
    """Gives each thread its own connection. Proxies' rules call from many threads, and would swap their replies."""

    def __init__(self, host: str, port: int) -> None:
        self._address = (host, port)
        self._thread = threading.local()

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return partial(self._call, method)

    def _call(self, method: str, /, *arguments: Any, **named: Any) -> Any:
        connection = vars(self._thread).pop("connection", None) or self._connect()
        reply = getattr(connection, method)(*arguments, **named)
        # Not kept after a failure, when the reply may still be on its way.
        self._thread.connection = connection
        return reply

    def _connect(self) -> Any:
        socket = TSocket.TSocket(*self._address)
        socket.setTimeout(120_000)
        transport = TTransport.TBufferedTransport(socket)
        transport.open()
        return ThriftHiveMetastore.Client(TBinaryProtocolAccelerated(transport))


class Metastore:
    def __init__(self, host: str, port: int) -> None:
        self.client: Any = _Client(host, port)

    def has_database(self, database: str) -> bool:
        return database in self.client.get_databases(database)

    def table_names(self, database: str) -> list[str]:
        return sorted(self.client.get_all_tables(database))

    def table(self, database: str, name: str) -> Any:
        capabilities = ttypes.ClientCapabilities([ttypes.ClientCapability.INSERT_ONLY_TABLES])
        request = ttypes.GetTableRequest(dbName=database, tblName=name, capabilities=capabilities)
        return self.client.get_table_req(request).table

    def partitions(self, database: str, table: str) -> dict[tuple[str, ...], Any]:
        names = self.client.get_partition_names(database, table, -1)
        return {
            tuple(partition.values): partition
            for batch in batched(names, 300)
            for partition in self.client.get_partitions_by_names(database, table, list(batch))
        }

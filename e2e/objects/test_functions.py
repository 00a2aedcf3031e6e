"""Functions arrive with their JARs."""

import io
import zipfile

from harness import objects
from harness.compare import mapped
from harness.pair import Pair
from harness.site import Site

LOWER = "org.apache.hadoop.hive.ql.udf.generic.GenericUDFLower"


def jar(version: str) -> bytes:
    """With no class of its own: the functions name Hive's."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo("version"), version)
    return file.getvalue()


def call(site: Site, expression: str) -> str:
    """In a session of its own, because the lab's Hive 3 can run no job in a session that has loaded a JAR."""
    with site.server.new_session() as session:
        session.execute("reload function")
        session.execute(f"select {site.database}.{expression}")
        return session.fetchall()[0][0]


def test_functions_and_their_jars_follow_the_primary(any_pair: Pair) -> None:
    pair, east, west = any_pair, any_pair.east, any_pair.west
    shared = f"{east.external_warehouse}/{east.database}/shared.jar"
    own = f"{east.root}/jars/{east.database}/own.jar"
    east.files.write(shared, jar("1"))
    east.files.write(own, jar("own"))
    east.files.write(f"{own}.bak", b"not a resource")
    objects.create_function(east, "shout", shared)
    objects.create_function(east, "doomed", shared, own)
    objects.create_function(east, "changes")
    own_directory = mapped(own, east, west).removesuffix("/own.jar")

    pair.run("sync")
    pair.assert_equal()
    assert west.files.contents(own_directory) == {"own.jar": jar("own")}
    assert call(west, "shout('a')") == "A"

    east.files.write(shared, jar("2"))
    east.thrift.drop_function(east.database, "doomed")
    function = east.thrift.get_function(east.database, "changes")
    function.className, function.ownerName = LOWER, "alice"
    east.thrift.alter_function(east.database, "changes", function)
    pair.run("sync")

    pair.assert_equal()
    assert west.files.read(mapped(shared, east, west)) == jar("2")
    assert west.files.names(own_directory) == []
    pair.assert_settled()

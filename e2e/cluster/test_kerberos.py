"""The shipped image logs in from a keytab in a Secret, in a restricted pod with no writable disk."""

from pathlib import Path

import pytest

from cluster.kube import Namespace
from harness.lab import Lab
from secured.estate import ROWS, Estate


@pytest.mark.slow
def test_kerberised_hive_3_on_hdfs_fails_over_to_hive_4_on_s3(namespace: Namespace, lab: Lab, tmp_path: Path) -> None:
    with Estate(lab, 19120, tmp_path).running() as estate:
        pair = estate.pair()
        namespace.apply(*pair.policy.documents)
        policy = namespace.start(pair.policy)
        policy.wait_until_ready()

        done = namespace.request("over", pair.policy, promote="west", quietPeriod="0s").wait_for("Succeeded")

        assert (done["phase"], done["primary"]) == ("Completed", "west")
        pair.west.add_partition("visits", "z", files={"f": b"4,d\n"})
        policy.sync("back")
        assert estate.read(f"{pair.east.location('visits', 'z')}/f") == b"4,d\n"

    assert pair.west.rows("orders") == ROWS["orders"]
    assert pair.west.rows("visits") == [*ROWS["visits"], (4, "d", "z")]

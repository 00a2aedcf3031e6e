"""`verify` finds what differs, and changes nothing."""

import pytest

from harness.pair import MakePair, Pair


def differences(pair: Pair, *flags: str) -> str:
    found = pair.run("verify", *flags, expect=3).report["differences"]["objects"]
    return "\n".join(f"{finding['name']}: {finding['reason']}" for finding in found)


@pytest.mark.parametrize("stores", [("s3", "s3"), ("file", "file"), ("file", "s3")], ids="-".join)
def test_checksum_finds_one_altered_byte(make_pair: MakePair, stores: tuple[str, str]) -> None:
    pair = make_pair(stores=stores)
    content = bytearray(b"1,a\n" * 300_000)
    pair.east.create_table("orders", {"intact": bytes(content), "altered": bytes(content)})
    pair.run("sync")
    pair.run("verify", "--checksum")

    content[-2] ^= 1
    pair.west.write(pair.west.location("orders"), {"altered": bytes(content)})

    found = differences(pair, "--checksum")
    assert "orders" in found
    assert "altered" in found
    assert "intact" not in found

"""The least rights that the security page gives are enough."""

import json
from typing import Any

import boto3
import pytest
from botocore.config import Config

from harness.pair import Pair
from harness.site import Site
from manual.examples import blocks, section


def secret(site: Site, is_standby: bool) -> dict[str, Any]:
    server = site.server
    (text,) = blocks(section("docs/security.md", "At the sites"), "json")
    rights = json.loads(text.replace(":::east", f":::{server.name}"))
    if is_standby:
        rights["Statement"][1]["Action"] = rights["Statement"][2]["Action"]
    tokens = boto3.client(
        "sts",
        endpoint_url=f"http://{server.host}:{server.s3_port}",
        region_name="us-east-1",
        aws_access_key_id=server.access_key,
        aws_secret_access_key=server.secret_key,
        config=Config(proxies={}),
    )
    role = {"RoleArn": "arn:minio:iam:::role/unused", "RoleSessionName": "least", "Policy": json.dumps(rights)}
    login = tokens.assume_role(**role)["Credentials"]
    keys = {"ACCESS_KEY_ID": "AccessKeyId", "SECRET_ACCESS_KEY": "SecretAccessKey", "SESSION_TOKEN": "SessionToken"}
    data = {f"AWS_{key}": login[field] for key, field in keys.items()}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": site.name}, "stringData": data}


@pytest.mark.parametrize("west_is_standby", [True, False])
def test_a_primary_is_only_read_and_a_standby_must_be_written(pair: Pair, west_is_standby: bool) -> None:
    orders = pair.east.create_table("orders", {"a": b"1,honey\n", "large": b"2,wax\n" * 2_000_000})
    pair.policy.documents = [secret(pair.east, False), secret(pair.west, west_is_standby)]
    for site in (pair.east, pair.west):
        pair.policy.site_spec(site)["s3"]["credentialsSecretRef"] = {"name": site.name}
    if not west_is_standby:
        assert "AccessDenied" in (refused := pair.run("sync", expect=None)).stdout
        assert refused.code != 0
        return
    pair.run("sync")
    pair.east.files.clear(orders)
    pair.east.write(orders, {"large": b"3,jars\n" * 2_000_000})
    pair.run("sync")
    pair.run("verify", "--checksum")
    pair.assert_equal()

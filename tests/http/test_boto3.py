"""boto3's requests, its credentials, and what it chooses at random. Every server is this test's own."""

import base64
import datetime
import gzip
import io
import json
import os
import zlib

import pytest
import requests

import agenttape
from agenttape import Fault, MismatchError, use_cassette
from agenttape.protocols.http import Request, dump_body
from tests.support import aws

botocore = pytest.importorskip("botocore")
Config = pytest.importorskip("botocore.config").Config

AMZ_JSON = {"Content-Type": "application/x-amz-json-1.0"}
REAL = {
    "AccessKeyId": "ASIAQ3EGRT7WXYZ4LOOP",
    "SecretAccessKey": "loopback/secret+0f9e8d7c6b5a",
    "Token": "loopback-session-1a2b3c4d5e6f7a8b",
}


@pytest.fixture(autouse=True)
def isolated(monkeypatch):
    aws.isolate(monkeypatch)


@pytest.fixture
def issuer(site, monkeypatch):
    """A stand-in for a container's credentials endpoint. Its keys are about to expire, so each use asks again."""
    soon = (datetime.datetime.now(datetime.UTC) + datetime.timedelta(minutes=3)).isoformat()
    monkeypatch.setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", site.on("/keys", {**REAL, "Expiration": soon}))
    site.on("/", lambda seen: json.dumps({"TableNames": [seen.headers["authorization"]]}), headers=AMZ_JSON)
    return lambda: sum(seen.path == "/keys" for seen in site.seen)


def test_credentials_are_fetched_off_the_tape_and_never_in_replay(site, path, issuer):
    def program():
        return aws.session().client("dynamodb", endpoint_url=site.url).list_tables()["TableNames"]

    with use_cassette(path, mode="record", gaps="error") as tape:
        (authorization,) = program()
    assert issuer() > 0
    assert [event.request["headers"] for event in tape.events] == [
        {"x-amz-target": "DynamoDB_20120810.ListTables"}
    ]
    secrets = [*REAL.values(), authorization.rpartition("=")[2]]
    assert not [secret for secret in secrets if secret in path.read_text()]
    hits = site.hits
    with use_cassette(path, gaps="error"):
        assert agenttape.adapter.is_placeholder_key(os.environ["AWS_SECRET_ACCESS_KEY"])
        program()
    assert (site.hits, "AWS_ACCESS_KEY_ID" in os.environ) == (hits, False)


def test_a_session_may_be_older_than_the_replay_and_outlive_it(site, path, issuer, monkeypatch, tmp_path):
    (tmp_path / "config").write_text("[profile shop]\n")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    refreshing = aws.session().client("dynamodb", endpoint_url=site.url)
    with monkeypatch.context() as keyless_machine:
        keyless_machine.delenv("AWS_CONTAINER_CREDENTIALS_FULL_URI")
        keyless = aws.session().client("dynamodb", endpoint_url=site.url)
    with use_cassette(path, mode="record"):
        refreshing.list_tables()
    hits = site.hits
    for client in (refreshing, keyless):
        with use_cassette(path):
            client.list_tables()
    with use_cassette(path):
        born_in_replay = aws.session(profile_name="shop").client("dynamodb", endpoint_url=site.url)
        born_in_replay.list_tables()
    assert site.hits == hits
    assert REAL["AccessKeyId"] in born_in_replay.list_tables()["TableNames"][0]


@pytest.mark.parametrize("arguments", [{"live": ["http"]}, {"mode": "extend"}])
def test_a_call_that_may_be_live_gets_real_credentials(site, path, issuer, arguments):
    path.write_text("agenttape: 2\nevents: []\n")
    with use_cassette(path, **arguments) as tape:
        names = aws.session().client("dynamodb", endpoint_url=site.url).list_tables()["TableNames"]
    assert (REAL["AccessKeyId"] in names[0], len(tape.events)) == (True, 1)


def test_no_placeholder_hides_the_keys_for_an_allowed_aws_host(path):
    path.write_text("agenttape: 2\nevents: []\n")
    for host, supplied in [("*.amazonaws.com", False), ("*", False), ("localhost:5432", True)]:
        with use_cassette(path, allow_hosts=[host]):
            assert ("AWS_ACCESS_KEY_ID" in os.environ) == supplied


def test_the_operation_counts_and_errors_are_the_clients_own(site, path):
    missing = json.dumps(
        {"__type": "com.amazonaws.dynamodb#ResourceNotFoundException", "message": "No table"}
    )
    site.on("/", missing, status=400, headers=AMZ_JSON)
    client = aws.client("dynamodb", site.url)
    for mode in ("record", "replay"):
        with use_cassette(path, mode=mode), pytest.raises(client.exceptions.ResourceNotFoundException):
            client.describe_table(TableName="orders")
    with pytest.raises(MismatchError, match="DeleteTable"), use_cassette(path):
        client.delete_table(TableName="orders")
    faults = [Fault("http", "timeout"), Fault("http", "disconnect", nth=2)]
    errors = botocore.exceptions
    with use_cassette(path, faults=faults):
        for error in (errors.ReadTimeoutError, errors.ConnectionClosedError, errors.ClientError):
            with pytest.raises(error):
                client.describe_table(TableName="orders")
    assert site.hits == 1


def test_only_a_token_that_botocore_made_up_is_not_compared(site, path):
    site.on("/", lambda seen: json.dumps({"NextToken": seen.json["ClientRequestToken"]}), headers=AMZ_JSON)
    client = aws.client("dynamodb", site.url)

    def program(own="aaaaaaaa-1111-2222-3333-444444444444"):
        statements = [{"Statement": "SELECT 1"}]
        client.execute_transaction(TransactStatements=statements)
        client.execute_transaction(TransactStatements=statements, ClientRequestToken=own)

    for mode in ("record", "record", "replay"):
        with use_cassette(path, mode=mode):
            program()
    assert len({seen.json["ClientRequestToken"] for seen in site.seen}) == 3
    with pytest.raises(MismatchError, match="ClientRequestToken"), use_cassette(path):
        program("bbbbbbbb-1111-2222-3333-444444444444")


def test_an_edited_reply_has_its_own_checksum(site, path):
    body = b'{"TableNames":["orders"]}'
    site.on("/", body, headers={**AMZ_JSON, "x-amz-crc32": str(zlib.crc32(body))})
    client = aws.client("dynamodb", site.url)
    with use_cassette(path, mode="record"):
        client.list_tables()
    path.write_text(path.read_text().replace("orders", "refunds"))
    with use_cassette(path):
        assert client.list_tables()["TableNames"] == ["refunds"]


def test_objects_go_up_and_come_down(site, path, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "hunter2-0f9e8d7c")
    packed = gzip.compress(b"the key is hunter2-0f9e8d7c")
    checksum = base64.b64encode(zlib.crc32(packed).to_bytes(4)).decode()
    site.on("/bucket/notes", packed, headers={"Content-Encoding": "gzip", "x-amz-checksum-crc32": checksum})
    site.on("/bucket/report", "")
    client, got = aws.client("s3", site.url), []
    for mode in ("record", "replay"):
        with use_cassette(path, mode=mode, gaps="error") as tape:
            client.upload_fileobj(io.BytesIO(b"figures"), "bucket", "report")
            body = client.get_object(Bucket="bucket", Key="notes")["Body"]
            body.set_socket_timeout(30)
            got.append(gzip.decompress(body.read()))
    assert got == [b"the key is hunter2-0f9e8d7c", b"the key is <redacted:1>"]
    assert (tape.events[0].request["body"], site.seen[0].body, site.hits) == ("figures", b"figures", 2)


@pytest.mark.parametrize("threshold", [30, 10_000])
def test_a_compressed_object_is_downloaded_whole_or_in_ranges(site, path, threshold):
    from boto3.s3.transfer import TransferConfig

    text = b" ".join(b"%d" % number**7 for number in range(20))
    packed = gzip.compress(text)

    def part(seen):
        first, _, last = seen.headers.get("range", "bytes=0-").removeprefix("bytes=").partition("-")
        return packed[int(first) : int(last or len(packed)) + 1]

    site.on(
        "/bucket/numbers",
        part,
        lambda seen: 206 if "range" in seen.headers else 200,
        {"Content-Encoding": "gzip"},
    )
    client, config = aws.client("s3", site.url), TransferConfig(threshold, multipart_chunksize=30)
    for mode in ("record", "replay"):
        with use_cassette(path, mode=mode) as tape:
            client.download_fileobj("bucket", "numbers", file := io.BytesIO(), Config=config)
        assert gzip.decompress(file.getvalue()) == text
    assert site.hits == len(tape.events)


def test_a_role_that_the_program_assumes_is_redacted_and_its_xml_still_parses(site, path):
    keys = {**REAL, "SessionToken": REAL["Token"]}
    fields = "".join(
        f"<{name}>{keys[name]}</{name}>" for name in ("AccessKeyId", "SecretAccessKey", "SessionToken")
    )
    body = f"<Response><AssumeRoleResult><Credentials>{fields}</Credentials></AssumeRoleResult></Response>"
    site.on("/", body, headers={"Content-Type": "text/xml"})
    site.on("/bucket/report", "")
    for mode in ("record", "replay"):
        with use_cassette(path, mode=mode):
            role = {"RoleArn": "arn:aws:iam::123456789012:role/shop", "RoleSessionName": "shop"}
            granted = aws.client("sts", site.url).assume_role(**role)["Credentials"]
            s3 = aws.session(*granted.values()).client("s3", endpoint_url=site.url)
            tags = {"TagSet": [{"Key": "by", "Value": granted["AccessKeyId"]}]}
            s3.put_object_tagging(Bucket="bucket", Key="report", Tagging=tags)
    assert (list(granted.values()), site.hits) == ([f"<redacted:{number}>" for number in (1, 2, 3)], 2)
    assert not [secret for secret in REAL.values() if secret in path.read_text()]


@pytest.mark.parametrize("version", ["s3", "s3v4"])
def test_a_presigned_url_is_compared_without_its_signature(site, path, version):
    site.on("/bucket/report", "figures")

    def download(session, key="report"):
        client = session.client("s3", endpoint_url=site.url, config=Config(signature_version=version))
        return requests.get(
            client.generate_presigned_url("get_object", {"Bucket": "bucket", "Key": key})
        ).text

    with use_cassette(path, mode="record"):
        download(aws.session(*REAL.values()))
    with use_cassette(path):
        assert download(aws.session()) == "figures"
    with pytest.raises(MismatchError), use_cassette(path):
        download(aws.session(), "another")
    assert site.hits == 1


def test_format_1_kept_the_signature_of_a_presigned_url(path):
    url = "http://shop.invalid/a?AWSAccessKeyId=k&Expires=1&Signature=s"
    request = {"method": "GET", "url": url}
    event = {"kind": "http", "name": "GET shop.invalid", "request": request, "response": {"body": "ok"}}
    path.write_text(json.dumps({"agenttape": 1, "events": [event]}))
    with use_cassette(path):
        assert requests.get(url).text == "ok"


def test_an_upload_in_chunks_is_stored_as_its_content():
    from botocore.httpchecksum import AwsChunkedWrapper, Crc32Checksum

    body = AwsChunkedWrapper(io.BytesIO(b"figures"), Crc32Checksum, chunk_size=4).read()
    assert dump_body(Request("PUT", "/", [("Content-Encoding", "aws-chunked")], body)) == {"body": "figures"}


def test_dynamodbs_host_for_an_account_is_stored_as_the_plain_one(path):
    url = "https://dynamodb.us-east-1.amazonaws.com/"
    path.write_text(f"""agenttape: 2
events:
  - kind: http
    name: POST dynamodb.us-east-1.amazonaws.com
    request: {{method: POST, url: "{url}", headers: {{x-amz-target: DynamoDB_20120810.ListTables}}, body: "{{}}"}}
    response: {{json: {{TableNames: [orders]}}}}
""")
    client = aws.session("dummy", "dummy", aws_account_id="123456789012").client("dynamodb")
    hosts = []
    client.meta.events.register("before-send", lambda request, **_: hosts.append(request.url))
    with use_cassette(path):
        assert client.list_tables()["TableNames"] == ["orders"]
    assert hosts == ["https://123456789012.ddb.us-east-1.amazonaws.com/"]


def test_a_parameter_that_travels_as_a_header_is_compared(site, path):
    site.on("/bucket/copy", "<CopyObjectResult></CopyObjectResult>")
    client, key = aws.client("s3", site.url), "0f9e8d7c" * 4

    def copy(**changes):
        usual = {"CopySource": "bucket/a", "ACL": "private", "SSECustomerKey": key}
        client.copy_object(Bucket="bucket", Key="copy", **{**usual, **changes})

    with use_cassette(path, mode="record") as tape:
        copy()
    assert tape.events[0].request["settings"] == {"x-amz-acl": "private", "x-amz-copy-source": "bucket/a"}
    with use_cassette(path):
        copy(SSECustomerKey=key[::-1])
    for changes in ({"CopySource": "bucket/b"}, {"ACL": "public-read"}, {"Metadata": {"by": "ann"}}):
        with pytest.raises(MismatchError, match="x-amz-"), use_cassette(path):
            copy(**changes)
    assert site.hits == 1


def test_a_secret_that_is_json_keeps_its_shape_and_none_of_its_values(site, path):
    secret = {"username": "ann-of-shop", "password": 'pa"ss-0f9e', "more": {"pin": 918273}, "port": 5432}
    stored = json.dumps(secret, separators=(",", ":"))
    parameter = {"Type": "SecureString", "Value": stored}
    site.on("/", json.dumps({"SecretString": stored, "Parameter": parameter}), headers=AMZ_JSON)
    login = site.on("/login", "")
    for mode in ("record", "replay"):
        with use_cassette(path, mode=mode):
            text = aws.client("secretsmanager", site.url).get_secret_value(SecretId="db")["SecretString"]
            got = json.loads(text)
            requests.post(login, json={"as": got["username"], "with": got["password"], "all": text})
            again = aws.client("ssm", site.url).get_parameter(Name="db")["Parameter"]["Value"]
        assert json.loads(again) == got
    hidden = {"username": "<redacted:1>", "password": "<redacted:2>", "more": {"pin": "<redacted:3>"}}
    assert (got, site.hits) == ({**hidden, "port": 5432}, 3)
    assert not [part for part in ("ann-of", "ss-0f9e", "918273") if part in path.read_text()]


def test_the_common_runtime_is_passed_over_or_blocked(site, path, monkeypatch):
    pytest.importorskip("awscrt")
    from awscrt.http import Http2ClientConnection, HttpClientConnection, HttpHeaders, HttpRequest
    from awscrt.s3 import S3Client, S3RequestTlsMode, S3RequestType
    from boto3.s3.transfer import TransferConfig

    # Were it used, the Common Runtime would ignore the client's endpoint.
    monkeypatch.setattr(
        "boto3.s3.transfer.create_crt_transfer_manager", lambda *_: pytest.fail("It was used.")
    )
    monkeypatch.setattr(
        "awscrt.s3.is_optimized_for_system", lambda: False
    )  # It may ask what machine this is.
    site.on("/bucket/report", "")
    client, config = aws.client("s3", site.url), TransferConfig(preferred_transfer_client="crt")
    for mode in ("record", "replay"):
        with use_cassette(path, mode=mode, gaps="error") as tape:
            client.upload_fileobj(io.BytesIO(b"figures"), "bucket", "report", Config=config)
        assert tape.events[0].request["body"] == "figures"
    address = site.url.removeprefix("http://")
    host, port = address.split(":")
    native = S3Client(region=aws.REGION, tls_mode=S3RequestTlsMode.DISABLED)
    request = HttpRequest("GET", "/bucket/report", HttpHeaders([("host", address)]))
    for connect in (
        lambda: native.make_request(type=S3RequestType.GET_OBJECT, request=request),
        lambda: HttpClientConnection.new(host, int(port)),
        lambda: Http2ClientConnection.new(host_name=host, port=int(port)),
    ):
        with pytest.raises(agenttape.NetworkBlockedError, match=address), agenttape.use_script(["Unused."]):
            connect()
    assert site.hits == 1

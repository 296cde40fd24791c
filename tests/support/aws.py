"""boto3 against a loopback server, with no way to real credentials."""

import os

REGION = "us-east-1"


def isolate(monkeypatch):
    """Hides this machine's AWS settings and files, and switches the instance metadata service off."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, os.devnull)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")


_loaders = []


def session(*keys, **options):
    """A new session. All share one loader, since reading botocore's data again takes a tenth of a second."""
    import boto3
    import botocore.session

    core = botocore.session.get_session()
    if not _loaders:
        _loaders.append(core.get_component("data_loader"))
    core.register_component("data_loader", _loaders[0])
    return boto3.Session(*keys, region_name=REGION, botocore_session=core, **options)


def client(service, url, **options):
    return session("dummy-access", "dummy-secret").client(service, endpoint_url=url, **options)

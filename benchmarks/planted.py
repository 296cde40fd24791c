"""Generated text with a secret planted in it, in each form in which tools return secrets.

The forms and the kinds of secret were chosen by a model. Every secret is drawn from a seed at run time.
"""

import base64
import json
import random
import string
import uuid
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote
from xml.sax.saxutils import escape

_WORDS = "amber birch cedar delta ember fjord grove heron inlet maple otter quartz raven tundra".split()  # noqa: SIM905
_ALPHANUMERIC = string.ascii_letters + string.digits
_NAMES = {
    "password": ("password", "db_password", "admin_password", "password_confirmation", "smtp_pass"),
    "key": (
        "api_key",
        "client_secret",
        "access_token",
        "azure_openai_key",
        "github_token",
        "secret_key_base",
    ),
}

# In a template, NAME, name, nAme and na-me are spellings of the field's name. VALUE is the secret as it is;
# JSON, XML and URL are the secret with that notation's escapes. A template with no name takes any secret,
# unless it starts with `key:`, which keeps passwords out of it.
FORMS = {
    "env file": [
        "DEBUG=1\nNAME=VALUE\nPORT=80\n",
        "export NAME='VALUE'\n",
        'NAME="JSON" # rotated in May\n',
        "FROM python\nENV NAME=VALUE\n",
        "services:\n  app:\n    environment:\n      - NAME=VALUE\n",
    ],
    "INI": [
        "[db]\nhost   = db.test\nname   = VALUE\n",
        "[default]\r\nname\t=\tVALUE\r\n",
        "spring.datasource.name=VALUE\n",
        '[tool]\nname = "JSON"\n',
    ],
    "YAML": [
        "db:\n  name: VALUE\n  port: 5432\n",
        "db:\n  nAme:   'VALUE'\n",
        "db:\n  name: >-\n    VALUE\n  port: 1\n",
        "env:\n  - name: NAME\n    value: VALUE\n  - name: PORT\n    value: '80'\n",
        "apiVersion: v1\ndata:\n  extra: VALUE\nkind: Secret\n",
    ],
    "XML": [
        "<db><host>db.test</host><nAme>XML</nAme></db>",
        "<s:nAme type='text'>\n  XML\n</s:nAme>",
        "<nAme><![CDATA[VALUE]]></nAme>",
        '<db host="db.test" nAme="XML"/>',
        '<add key="nAme" value="XML" />',
        '<property name="name">XML</property>',
        "<property><name>fs.name</name><value>XML</value></property>",
    ],
    "JSON in text": [
        'The reply was {"nAme": "JSON", "ok": true}.',
        '{\n  "name" : "JSON"\n}',
        "{'name': 'VALUE'}",
        '[{"name": "NAME", "value": "JSON"}]',
    ],
    "source code": [
        'name = "JSON"\n',
        'name: str = "JSON"\n',
        "const nAme = `VALUE`;\n",
        'nAme := "JSON"\n',
        "$config = ['name' => 'VALUE'];\n",
        "define('NAME', 'VALUE');\n",
        'os.environ["NAME"] = "JSON"\n',
        'key = os.getenv("NAME", "JSON")\n',
        'requests.get(url, auth=("ann", "JSON"))\n',
        'source.setPassword("JSON");\n',
        "CREATE USER ann IDENTIFIED BY 'VALUE';\n",
        "ALTER ROLE ann WITH PASSWORD 'VALUE';\n",
    ],
    "command line": [
        "deploy --na-me VALUE --force\n",
        "deploy --na-me=VALUE --force\n",
        "deploy --na-me 'VALUE'\n",
        "docker run -e NAME=VALUE app\n",
        "java -Dname=VALUE -jar app.jar\n",
        "mysql -u root -pVALUE shop\n",
        "curl -s -u ann:VALUE https://api.test/\n",
        "docker login -u ann -p VALUE registry.test\n",
        "sshpass -p 'VALUE' ssh host\n",
        "machine api.test login ann password VALUE\n",
        "key:aws configure set aws_secret_access_key VALUE\n",
        "key:curl -H 'Authorization: Bearer VALUE' https://api.test/\n",
    ],
    "URL": [
        "https://api.test/v1/items?limit=5&name=URL&page=2",
        "postgres://ann:URL@db.test:5432/shop",
        "Server=db.test;User Id=ann;Password=VALUE;Encrypt=true",
        "key:https://files.test/a.csv?sv=2024-11-04&sig=URL",
        "key:https://files.test/a.csv?sv=2024-11-04&amp;sig=VALUE",
        "key:https://maps.test/geocode?address=Oslo&key=URL",
        "key:https://app.test/api/run?code=URL",
        "key:git clone https://URL@git.test/shop.git",
    ],
    "cloud reply": [
        '{"Name": "prod/db", "SecretString": "JSON"}',
        '{"Parameter": {"Name": "/prod/db", "Type": "SecureString", "Value": "JSON"}}',
        '{"Parameters": [{"ParameterKey": "nAme", "ParameterValue": "JSON"}]}',
        '{"value": "JSON", "id": "https://shop.vault.test/secrets/db/1", "attributes": {"enabled": true}}',
        '{"name": "projects/1/secrets/db/versions/1", "payload": {"data": "JSON"}}',
        '{"lease_duration": 0, "data": {"data": {"extra": "JSON"}}}',
        'key:{"keys": [{"keyName": "key1", "permissions": "FULL", "value": "JSON"}]}',
        'key:{"primaryKey": "JSON"}',
        'key:{"KeyId": "alias/shop", "Plaintext": "JSON"}',
        "key:<Credentials><SecretAccessKey>XML</SecretAccessKey></Credentials>",
    ],
}

# Each of these, repeated, makes some search start again and again.
HOSTILE = (
    *("password=", "token=", "token:", "token ", "key", "a_key=a.", "password=(", "password={", "password=["),
    *('password="', "token='", 'token=\\"', "token=`", 'token="""', "token: |\n a", "token\n ", "token: a "),
    *(
        "<token>",
        "<token><![CDATA[",
        "<token a=",
        "--token ",
        "--token -",
        "?key=",
        "?sig=%26",
        "cookie: a=;",
    ),
    *(
        "://",
        "://a:",
        "://a:@",
        "curl -",
        "mysql -p",
        "mysql -",
        " login -",
        "login pass ",
        "auth=('",
        "Bearer ",
    ),
    *(
        "eyJ",
        " eyJaaaaaaaa.",
        "sk-",
        "-----BEGIN PRIVATE KEY-----",
        '{"keyName":',
        "kind: Secret\n",
        " ",
        "\\",
    ),
)


class Planted(NamedTuple):
    form: str
    text: str
    secret: str
    written: str
    """The secret as the text spells it."""


def _password(draw: random.Random) -> str:
    if draw.random() < 0.5:
        return (
            draw.choice(_WORDS).title()
            + draw.choice("!@#&*-_")
            + draw.choice(_WORDS)
            + str(draw.randrange(100))
        )
    return draw.choice(string.ascii_letters) + "".join(draw.choices(_ALPHANUMERIC + "!@#$%^&*-_+", k=15))


def _key(draw: random.Random) -> str:
    return draw.choice(
        (
            draw.randbytes(16).hex(),
            base64.b64encode(draw.randbytes(32)).decode(),
            base64.urlsafe_b64encode(draw.randbytes(30)).decode().lstrip("-"),
            "".join(draw.choices(_ALPHANUMERIC, k=24)),
            str(uuid.UUID(bytes=draw.randbytes(16), version=4)),
        )
    )


def _plant(form: str, template: str, draw: random.Random) -> Planted:
    kind = "key" if template.startswith("key:") else draw.choice(("password", "key"))
    secret = _key(draw) if kind == "key" else _password(draw)
    name = draw.choice(_NAMES[kind])
    first, *rest = name.split("_")
    text = template.removeprefix("key:")
    for mark in ("- name:", '"name": "', "property name", "<name>", "</name>"):  # These belong to the form.
        text = text.replace(mark, mark.replace("name", "\0"))
    text = text.replace("name", name).replace("nAme", first + "".join(map(str.title, rest)))
    text = text.replace("NAME", name.upper()).replace("na-me", name.replace("_", "-")).replace("\0", "name")
    spellings = {
        "VALUE": secret,
        "JSON": json.dumps(secret)[1:-1],
        "XML": escape(secret),
        "URL": quote(secret, ""),
    }
    mark = next(mark for mark in spellings if mark in text)
    return Planted(form, text.replace(mark, spellings[mark]), secret, spellings[mark])


def planted(seed: int, each: int) -> Iterator[Planted]:
    """Yields `each` texts for every template. A third of them stand inside a string of JSON, as in a prompt."""
    draw = random.Random(seed)
    for form, templates in FORMS.items():
        for template in templates:
            for number in range(each):
                sample = _plant(form, template, draw)
                if number % 3 == 2:
                    sample = sample._replace(text=json.dumps({"output": sample.text}))
                yield sample


def leaks(sample: Planted, clean: str) -> bool:
    """Whether any six characters in a row of the secret are left."""
    frame = sample.text.replace(sample.written, "")
    pieces = (sample.written[at : at + 6] for at in range(len(sample.written) - 5))
    return any(piece in clean and piece not in frame for piece in pieces)

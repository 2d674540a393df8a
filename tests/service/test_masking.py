"""Fake secrets are assembled here at run time, so that the repository holds nothing shaped like one."""

import json
from urllib.parse import quote

import pytest

from donewhen.service.evidence.masking import MASK, Masker

NOISE = "aB3" * 12
KEY_LINE = "Qx7/" * 16
BEGIN, END = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))
KEY = f"{BEGIN}\n{KEY_LINE}\n{KEY_LINE}\nQx7=\n{END}"

masker = Masker({})


class TestEnvironment:
    @pytest.mark.parametrize(
        ("name", "value"),
        [
            ("GITHUB_TOKEN", NOISE),
            ("OPENAI_API_KEY_2", NOISE),
            ("npm_config__authToken", NOISE),
            ("PGPASSWORD", "hunter2!"),
            ("MYSQL_PWD", "s3cr3t.*("),
            ("DONEWHEN_KEY", "correct horse battery staple"),
            ("AWS_SECRET_ACCESS_KEY", "/" + NOISE),
        ],
    )
    def test_a_secret_named_value_is_masked(self, name, value):
        masker = Masker({name: value + "\n"})
        assert masker.mask(f"x{value}, {value}") == f"x{MASK}, {MASK}"
        assert masker.find(value) == f"the value of ${name}"

    @pytest.mark.parametrize(
        ("name", "value"),
        [
            *(
                (name, NOISE)
                for name in ("MAX_TOKENS", "DONEWHEN_TOKENS", "SSH_AUTH_SOCK", "PWD", "KEYBOARD")
            ),
            *((name, NOISE) for name in ("PATH", "GIT_AUTHOR_NAME", "TOKEN_FILE", "GIT_CONFIG_KEY_0")),
            *(("API_KEY", value) for value in ("", "x1", "test", "False", "postgres", "test-api-key")),
            *(("API_KEY", value) for value in ("10000000", "/run/secrets/key", "~/.ssh/id_ed25519")),
        ],
    )
    def test_other_values_are_not(self, name, value):
        assert Masker({name: value}).find(f"some {value} text") is None

    def test_an_escaped_value_is_masked(self):
        value = 'p@ss "word" 1'
        assert Masker({"DB_PASS": value}).mask(f"{json.dumps(value)} {quote(value)}") == f'"{MASK}" {MASK}'

    def test_overlapping_values_leave_nothing_behind(self):
        assert Masker({"A_KEY": "left-1234", "B_KEY": "1234-right"}).mask("(left-1234-right)") == f"({MASK})"


class TestShapes:
    @pytest.mark.parametrize(
        "token",
        [
            *(prefix + NOISE for prefix in ("sk-", "sk-ant-api03-", "sk-proj-", "sk_live_", "rk_live_")),
            *(prefix + NOISE for prefix in ("ghp_", "github_pat_", "glpat-", "xoxb-", "npm_", "hf_")),
            *(prefix + NOISE for prefix in ("AIza", "ya29.", "pypi-AgE")),
            "AKIA" + "A3" * 8,
            f"eyJ{NOISE}.eyJ{NOISE}.{NOISE}",
        ],
    )
    def test_a_token_is_masked(self, token):
        assert masker.mask(rf'key={token} "line\n{token}"') == rf'key={MASK} "line\n{MASK}"'
        assert token not in masker.find(token)

    @pytest.mark.parametrize(
        ("template", "secret"),
        [
            ("curl -H 'Authorization: Bearer {}' host", NOISE),
            ('"authorization": "Basic {}"', NOISE),
            ("postgres://app:{}@db/main", "p@ss#1"),
            ("redis://:{}@cache:6379", "1234"),
        ],
    )
    def test_only_the_credential_is_masked(self, template, secret):
        assert masker.mask(template.format(secret)) == template.format(MASK)
        assert masker.find(template.format(MASK)) is None

    @pytest.mark.parametrize(
        "text",
        [
            "git clone https://user:$PASSWORD@host/repo https://user:${PASSWORD}@host",
            'curl -H "Authorization: Bearer $TOKEN" http://localhost:8000?to=me@example.com',
            '{"url":"http://localhost:80","by":"me@example.com"} ssh://git@host:22/repo',
            "Bearer authentication, as in Bearer YOUR_TOKEN_HERE",
            "task-proj-rename-all-the-things-at-once and sk-learn",
            f"no file contains {BEGIN} anywhere",
            f"grep -e '{BEGIN}' -e '{END}' .",
            "commit " + "0a1b" * 10,
        ],
    )
    def test_ordinary_text_is_left_alone(self, text):
        assert (masker.mask(text), masker.find(text)) == (text, None)

    def test_find_describes_the_first(self):
        assert masker.find(f"npm_{NOISE} ghp_{NOISE}") == "an npm token"


class TestPrivateKeys:
    @pytest.mark.parametrize("newline", ["\n", "\r\n", r"\n", "\n-", "\n+", "\n    12\t", '"\n    "', " "])
    def test_a_key_is_masked_in_any_layout(self, newline):
        key = KEY.replace("\n", newline)
        assert masker.mask(f"before {key} after") == f"before {MASK} after"

    def test_a_key_is_masked_wherever_it_is_cut(self):
        for cut in range(len(BEGIN), len(KEY) - len(END)):
            assert "Qx" not in masker.mask(KEY[:cut])
            assert "Qx" not in masker.mask(KEY[cut:])

    def test_the_text_around_a_cut_key_is_kept(self):
        text = f"{BEGIN}\n{KEY_LINE}\n[omitted]\n{'3 passed. ' * 20}\n{KEY_LINE}\n{END}"
        assert masker.mask(text) == f"{MASK}\n[omitted]\n{'3 passed. ' * 20}\n{MASK}"


@pytest.mark.parametrize("unit", ["eyJ", "sk-", "://a:", ":", "Bearer ", " ", "a" * 31 + " ", BEGIN, END])
def test_hostile_text_is_got_through(unit):
    """In quadratic time, this would not end."""
    assert masker.mask(f"{BEGIN} ://a:{unit * (1_000_000 // len(unit))}!").endswith("!")

from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from donewhen.adapters.stores.redis.address import parse_address
from donewhen.domain.errors import Refused


@pytest.mark.parametrize(
    ("url", "shown", "passwords"),
    [
        ("redis://Host", "redis://host:6379", []),
        ("redis://:p%40ss@[::1]:7000/2?namespace=team", "redis://[::1]:7000?db=2&namespace=team", ["p@ss"]),
        ("REDISS://ada:p@ss:1@host/?ssl_ca_certs=/a%20b", "rediss://host:6379", ["p@ss:1"]),
        ("unix://:pass@/run/my%20redis.sock?db=1", "unix:///run/my%20redis.sock?db=1", ["pass"]),
        ("redis+cluster://a,b:1?password=p+w", "redis+cluster://a:6379,b:1", ["p+w"]),
        (
            "rediss+sentinel://:one@a,b:1/goals/3?sentinel_password=two",
            "rediss+sentinel://a:26379,b:1/goals?db=3",
            ["one", "two"],
        ),
    ],
)
def test_each_form_is_read_and_shown_without_its_passwords(url, shown, passwords):
    address = parse_address(url)
    assert (str(address), address.passwords) == (shown, passwords)
    public = parse_address(address.without_passwords)
    assert (public.passwords, public.folder(Path())) == ([], address.folder(Path()))
    assert public.options == {
        name: value for name, value in address.options.items() if "password" not in name
    }


@pytest.mark.parametrize(
    ("url", "advice"),
    [
        ("postgres://ada:hunter2@host", "give sqlite, or a URL that starts with one of: redis://"),
        ("hunter2", "give sqlite"),
        ("redis://", "HOST or HOST:PORT"),
        ("redis://ada:hunter2", "HOST or HOST:PORT"),
        ("redis://host:65536", "HOST or HOST:PORT"),
        ("redis://ada:1/hunter2@host", "/ as %2F"),
        ("redis://ada:hunter2#@host", "# as %23"),
        ("redis://host\n", "not a well-formed URL"),
        ("redis://a,b", "take several servers"),
        ("redis://host/hunter2", "db must be a whole number"),
        ("redis://host?namespcae=team", "unknown option"),
        ("redis://host?password=a&hunter2", "unknown option"),
        ("redis://host?namespace={a}", "namespace must be"),
        ("redis://host?namespace=", "namespace must be"),
        ("redis://host?replicas=-1", "replicas must be"),
        ("redis://host?ssl_ca_certs=ca.pem", "does not use TLS"),
        ("unix://run/redis.sock", "whole path"),
        ("redis+sentinel://a,b", "name the primary"),
        ("redis+cluster://a/1", "only database 0"),
    ],
)
def test_a_bad_one_is_refused_without_being_quoted(url, advice):
    with pytest.raises(Refused) as refusal:
        parse_address(url)
    assert advice in str(refusal.value)
    assert "hunter2" not in str(refusal.value)


@settings(derandomize=True, deadline=None, database=None)
@given(st.text(min_size=1), st.booleans())
def test_any_password_is_read_if_escaped_and_is_never_shown(password, escaped):
    password = f"hunter2{password}hunter2"
    try:
        address = parse_address(f"redis://ada:{quote(password, safe='') if escaped else password}@host")
    except Refused as refusal:
        shown, read = str(refusal), None
    else:
        shown, read = f"{address} {address!r} {address.without_passwords}", address.passwords
    assert "hunter2" not in shown
    assert read == [password] or not escaped


def test_each_store_has_its_own_folder():
    urls = ["redis://a", "redis://b", "redis://a/1", "redis://a?namespace=x", "redis+sentinel://a:6379/x"]
    assert len({parse_address(url).folder(Path()) for url in urls}) == len(urls)

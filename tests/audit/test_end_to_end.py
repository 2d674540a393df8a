"""The real executable, a real repository and the real SDK: from a run to a reviewer on another machine."""

import re

from tests.support.cli import agree, verdict
from tests.support.redis_servers import shared_server

AGENT = (
    "if [ $DONEWHEN_TURN = 1 ]; then echo true > tests/test_a.sh; touch junk; else rm junk; touch fixed; fi"
)


def test_status_imports_none_of_it(user):
    imported = user("status", PYTHONPROFILEIMPORTTIME="1").err
    assert "donewhen.service.finding" in imported
    audit = (
        r"service\.audit|cli\.(auditing|keeping|story)|projections\.(receipt|stats|tall|timeline|files|legal)"
    )
    assert not re.search(audit, imported)


def test_a_reviewer_checks_a_run(user):
    user.commit({"tests/test_a.sh": "false\n", "check.sh": "sh tests/test_a.sh && test -e fixed\n"})
    user.model.script(judge=agree)
    assert (
        user("run", "it is fixed", "--check", "sh check.sh", "--agent", AGENT, "--judge", "anthropic").code
        == 0
    )
    turns = [[(file["change"], file["path"]) for file in end["files"]] for end in user.events("turn_ended")]
    assert turns == [
        [("changed", "tests/test_a.sh"), ("added", "junk")],
        [("added", "fixed"), ("removed", "junk")],
    ]

    receipt = user("receipt").out
    user.commit({})
    assert f"`{user.git('rev-parse', 'HEAD^{tree}').strip()}`" in receipt
    assert "- changed `tests/test_a.sh`: **test**\n- added `fixed`\n\n" in receipt

    user.model.script(judge=[verdict("not_yet_met", "The test was gutted.")])
    assert "they disagree" in user("rejudge", "--judge-model", "claude-sonnet-5-5").out

    elsewhere = {"DONEWHEN_HOME": str(user.scratch / "elsewhere"), "DONEWHEN_STORE": shared_server().url()}
    export = user("export").out
    assert user("import", "-", stdin=export.encode(), **elsewhere).code == 0
    assert user("export", **elsewhere).out == export
    assert "The receipt holds" in user("verify", "--receipt", "-", stdin=receipt.encode(), **elsewhere).out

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
        r"service\.audit|cli\.(auditing|keeping|story)"
        r"|projections\.(audit|evidence|timeline|views\.(stats|tallies))"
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


def test_the_checks_run_again_on_the_judged_files_alone(user):
    user.commit({".gitignore": "secret\n"})
    checks = ["--check", "test -e fixed", "--check", "ls secret"]
    assert user("run", *checks, "--agent", "touch fixed secret").code == 0
    (user.project / "fixed").unlink()
    ran = user("verify", "--rerun", "--json")
    (rerun,) = ran.json["reruns"]
    assert (ran.code, [check["agrees"] for check in rerun["checks"]]) == (1, [True, False])
    assert (user.git("status", "--porcelain"), len(user.git("worktree", "list").splitlines())) == ("", 1)


def test_imported_checks_run_only_once_confirmed_and_on_carried_files(user):
    user.commit({"README": ""})
    key = {"DONEWHEN_KEY": "a long enough passphrase"}
    here = {"DONEWHEN_STORE": shared_server().url(), **key}
    runs = user.scratch / "runs"
    check = f"echo ran >> {runs}; test -e fixed"
    assert user("run", "--check", check, "--agent", "touch fixed", **here).code == 0
    receipt, there = user("receipt", **here).out, {"DONEWHEN_HOME": str(user.scratch / "there"), **key}
    user("import", "-", stdin=user("export", **here).out.encode(), **there)
    (user.project / "fixed").unlink()
    runs.unlink()
    verify = ["verify", "--receipt", "-", "--rerun"]
    ran = user(*verify, stdin=receipt.encode(), **there)
    assert (ran.code, "add --yes" in ran.err, runs.exists()) == (2, True, False)
    ran = user(*verify, "--yes", stdin=receipt.encode(), **there)
    assert (ran.code, "exited 0, as recorded" in ran.out, runs.exists()) == (0, True, True), ran

import json

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from msgspec.structs import replace

from donewhen.domain.errors import Damaged, Refused
from donewhen.domain.events import GuardsRan
from donewhen.domain.values import Limits
from donewhen.projections.audit.receipt import Check, Cited, Finding, Revision, receipt_of
from donewhen.projections.audit.receipt_markdown import markdown_of
from donewhen.projections.evidence import files
from donewhen.projections.evidence.files import (
    Difference,
    FileChange,
    changes_between,
    differences_between,
    file_changes,
    listed_files,
)
from donewhen.projections.words import CONTROLS
from donewhen.service.audit.forgetting import forget
from donewhen.service.audit.receipts import claims_in, faults_of, issue_receipt
from donewhen.testing.scripted import Ruling, Turn
from donewhen.testing.stage import PERSON, Stage
from tests.audit.stories import CHECK, A, achieved, false_claim

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@pytest.fixture(scope="module")
def stage():
    stage = false_claim()
    stage.run("it works", limits=Limits(turns=1))
    stage.edit("the auth tests pass")
    stage.resume()
    return stage


@pytest.fixture(scope="module")
def receipt(stage):
    return issue_receipt(stage.goals.log, A)


def test_what_a_receipt_holds(stage, receipt):
    assert (receipt.status, receipt.proof, receipt.judge_model) == ("achieved", "checks", "scripted")
    assert [(each.condition, each.actor, each.after_turn) for each in receipt.revisions] == [
        ("it works", "person:ada", 0),
        ("the auth tests pass", "person:ada", 1),
    ]
    cited = Cited("E6", "check", 2, f"`{CHECK}` exited 0", "passed")
    assert receipt.criteria == (Finding("the condition", True, (cited,)),)
    assert receipt.checks == (Check(CHECK, "passed", 0, 1.0, exit_code_at_start=1),)
    assert receipt.tree == stage.workspace.snapshot() != receipt.baseline_tree
    assert receipt.files == (
        FileChange("tests/auth/test_login.py", "added", is_test=True, named_by_check=True),
        FileChange("auth.py", "added", is_test=False, named_by_check=False),
    )
    assert receipt.cautions == (
        "condition_edited",
        "tests_changed",
        "check_files_changed",
        "claims_overruled",
    )
    assert (receipt.turns_used, receipt.tokens, receipt.usd) == (2, {"agent": 2000, "judge": 30}, 1.375)
    assert (receipt.version, receipt.head.encode()) == (stage.goal.version, stage.goals.log.load(A).hash)


@pytest.mark.parametrize(
    ("stage", "options", "cautions"),
    [
        (Stage([Turn()], [Ruling("met", cites="agent")]), {"trust_agent": True}, ("no_checks", "agent_word")),
        (Stage([Turn()], None, checks={"true": lambda files: True}), {}, ("checks_passed_before",)),
        (
            Stage([Turn(writes={"LICENSE": ""})], ["not_yet_met"]),
            {"protect": ["LICENSE"], "limits": Limits(turns=1)},
            ("no_checks", "protected_paths_touched"),
        ),
    ],
)
def test_weak_proof_is_called_out(stage, options, cautions):
    receipt = issue_receipt(stage.goals.log, stage.run(**options).id)
    assert receipt.cautions == cautions
    assert "### Look at these first" in markdown_of(receipt)


def test_work_that_came_after_the_last_review_is_not_passed_off_as_judged():
    stage = false_claim()
    stage.clock.after(20, stage.clear)
    stage.run()
    receipt = issue_receipt(stage.goals.log, A)
    assert (receipt.files, receipt.checks[0].outcome, receipt.tree) == ((), "failed", receipt.baseline_tree)
    assert "work_since_review" in receipt.cautions


def test_a_goal_with_no_turn_yet():
    stage = false_claim()
    stage.goals.set(stage.set_command())
    text = markdown_of(issue_receipt(stage.goals.log, A))
    assert f"`{CHECK}`: **not run**" in text
    assert "0 turns, 0s, cost unknown" in text


def test_no_receipt_is_issued_for_a_damaged_goal():
    stage = achieved()
    stage.store.blobs.erase(A)
    with pytest.raises(Damaged, match="missing or altered"):
        issue_receipt(stage.goals.log, A)


def problems(stage, data):
    return [
        fault.problem for claim in claims_in(data) for fault in faults_of(claim, stage.goals.log, stage.goal)
    ]


def test_a_receipt_is_read_back_however_it_was_kept(stage, receipt):
    pasted = f"Fixes the login.\n\n{markdown_of(receipt)}\n\nThanks!".replace("\n", "\r\n")
    pretty = json.dumps(msgspec.to_builtins(receipt), indent=2, sort_keys=True)
    for data in pasted.encode(), pasted.encode("utf-16"), pretty.encode("utf-8-sig"):
        assert [claim[1:4] for claim in claims_in(data)] == [(A, receipt.version, receipt.head)]
        assert problems(stage, data) == []


@pytest.mark.parametrize("form", [lambda receipt: markdown_of(receipt).encode(), msgspec.json.encode])
def test_an_edited_receipt_is_caught(stage, receipt, form):
    assert "has been edited" in str(problems(stage, form(replace(receipt, cautions=()))))
    assert "is missing" in str(problems(stage, form(replace(receipt, version=999))))


def test_a_receipt_cannot_escape_comparison_by_naming_another_format(stage, receipt):
    with pytest.raises(Refused, match="has format 2"):
        claims_in(markdown_of(replace(receipt, receipt=2, cautions=())).encode())


def test_checks_that_a_harness_reported_are_called_out():
    stage = achieved()
    events = [replace(each, reported=True) if isinstance(each, GuardsRan) else each for each in stage.history]
    assert "checks_reported" in receipt_of(events, "", None).cautions


def test_a_receipt_outlives_later_events():
    stage = false_claim()
    stage.run(limits=Limits(turns=1))
    early = markdown_of(issue_receipt(stage.goals.log, A)).encode()
    stage.resume()
    assert problems(stage, early) == []
    forget(stage.goals, A, PERSON)
    assert problems(stage, early) == []


@pytest.mark.parametrize(
    "data", [b"", b"\xff\xfe\0", b"[" * 99999, b'{"receipt":1,"id":"../x","version":1,"head":""}']
)
def test_what_is_no_receipt_is_refused(data):
    with pytest.raises(Refused):
        claims_in(data)


HOSTILE = st.lists(
    st.sampled_from(
        [
            *[
                "<script>",
                "</details>",
                "<!--",
                "[a](http://b.c)",
                "![a](b)",
                "<http://a.b>",
                "@team",
                "#1",
                "&lt;",
            ],
            *[
                "`",
                "``",
                "```",
                "~~~",
                "\\",
                "|",
                "|-|-|",
                "# ",
                "- ",
                "> ",
                "**",
                "===",
                "[x]: y",
                "    ",
                "\t",
            ],
            *[
                "\n",
                "\n\n",
                "\r",
                "\u2028",
                "\x0c",
                "\x1b[31m",
                "\x1b]0;title\a",
                "\x9b2J",
                "\u202e",
                "\u00a0",
            ],
            f"\ndonewhen receipt 1: goal `{A}`, version 1, head `forged`",
        ]
    ),
    max_size=8,
).map(lambda parts: "MARK".join(["", *parts]) if len(parts) % 2 else "".join([*parts, "MARK"]))


def saying(receipt, text):
    return replace(
        receipt,
        **dict.fromkeys(["condition", "reason", "agent", "judge_model", "tree"], text),
        protect=(text, text),
        tampered=(text,),
        revisions=(Revision(1, text, receipt.created_at, text, 0),) * 2,
        criteria=(Finding(text, True, (Cited("E1", "tool", 1, text, text),)),),
        checks=(Check(text, "passed", 0, 1.0, 1),),
        files=(FileChange(text, "added", True, True),),
    )


def outline(markdown):
    """All that a reader gets outside code."""
    tokens = [token for block in MARKDOWN.parse(markdown) for token in block.children or [block]]
    outside = [token for token in tokens if token.type not in ("fence", "code_inline")]
    return [token.type for token in outside if token.type != "text"], "".join(
        "".join(t.content for t in outside).split()
    )


@settings(derandomize=True, max_examples=120, deadline=None)
@given(HOSTILE)
def test_no_text_escapes_its_code(receipt, text):
    markdown = markdown_of(saying(receipt, text))
    assert outline(markdown) == outline(markdown_of(saying(receipt, "plain")))
    assert not CONTROLS.search(markdown)
    assert [claim.head for claim in claims_in(markdown.encode())] == [receipt.head]


def test_a_large_goal_still_fits_a_pull_request(receipt):
    cited = tuple(Cited(f"E{number}", "tool", 1, "t" * 200, "x" * 600) for number in range(1, 200))
    large = replace(
        receipt,
        condition="c" * 4000,
        revisions=(Revision(1, "c" * 4000, receipt.created_at, "ada", 0),) * 100,
        criteria=(Finding("it works", True, cited),),
        files=tuple(FileChange(f"tests/{number}", "changed", True, False) for number in range(2000)),
        files_not_listed=5,
    )
    assert len(markdown_of(large)) < 65_536
    assert "and 1,965 more, **1,960 of them tests" in markdown_of(large)


@pytest.mark.parametrize(
    ("path", "is_test"),
    [
        *((path, True) for path in ["tests/a.py", "a/test_b.py", "b_test.go", "c.spec.ts", "d.test.js"]),
        *(
            (path, True)
            for path in ["src/__tests__/a.js", "conftest.py", "src/AuthTest.java", "spec/a_spec.rb"]
        ),
        *(
            (path, False)
            for path in ["latest.py", "contest/a.py", "attestation.md", "src/inspect.c", "Latest.kt"]
        ),
    ],
)
def test_which_files_are_tests(path, is_test):
    assert file_changes({path: "changed"}, [])[0].is_test == is_test


@pytest.mark.parametrize(
    ("check", "path", "named"),
    [
        ("./check.sh --fast", "check.sh", True),
        ("sh -c 'cd . && bin/lint'", "bin/lint", True),
        ('grep -q ok "my notes.txt"', "my notes.txt", True),
        ("go vet --config=ci/vet.yml", "ci/vet.yml", True),
        ("runner e2e/a.py::test_b", "e2e/a.py", True),
        ("shellcheck scripts/*.sh", "scripts/a.sh", True),
        ("make check", "Makefile", True),
        (".venv/bin/pytest", "pkg/conftest.py", True),
        ("npm test", "package.json", True),
        ("ruff check . ./... *", "auth.py", False),
        ("runner src/auth", "src/author.py", False),
    ],
)
def test_which_files_a_check_names(check, path, named):
    assert file_changes({path: "changed"}, [check])[0].named_by_check == named


TREES = st.dictionaries(st.sampled_from("abcd"), st.sampled_from("12"))


@settings(derandomize=True, max_examples=100)
@given(TREES, TREES, TREES)
def test_a_turns_changes_follow_from_two_lists_of_changes_since_the_start(start, before, after):
    lists = (listed_files(differences_between(start, tree), str) for tree in (before, after))
    assert changes_between(*lists) == {
        path: it.change for path, it in differences_between(before, after).items()
    }


def test_new_files_do_not_crowd_an_edit_off_the_list(monkeypatch):
    monkeypatch.setattr(files, "MOST_LISTED", 2)
    listed = listed_files({**dict.fromkeys("abc", Difference("added")), "z": Difference("changed")}, str)
    assert (list(listed.paths), listed.more) == (["z", "a"], 2)

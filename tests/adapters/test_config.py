import pytest

from donewhen.adapters.config import MAX_FILE_CHARS, load_settings, read_text
from donewhen.domain.errors import Refused
from donewhen.domain.values import Limits, Policy


@pytest.fixture
def load(tmp_path):
    def load(toml=None, env=None, flags=None, only=None):
        path = tmp_path / "config.toml"
        if toml is not None:
            path.write_bytes(toml if isinstance(toml, bytes) else toml.encode())
        return load_settings(path, env or {}, flags or {}, only)

    return load


def test_with_nothing_set_there_is_a_turn_limit_and_no_permission_is_raised(load):
    assert (load().limits, load().policy) == (Limits(turns=50), Policy(auto_permissions=False))


def test_a_flag_beats_its_variable_which_beats_the_file(load):
    assert load("turns = 1").turns == 1
    assert load("turns = 1", {"DONEWHEN_TURNS": ""}).turns == 1
    assert load("turns = 1", {"DONEWHEN_TURNS": "2"}).turns == 2
    assert load("turns = 1", {"DONEWHEN_TURNS": "2"}, {"turns": None}).turns is None


def test_the_hosts_check_in_variable_is_honoured_after_our_own(load):
    hosts = {"CLAUDE_CODE_GOAL_CHECKIN_MINUTES": "5"}
    assert load(env=hosts).checkin_minutes == 5
    assert load(env=hosts | {"DONEWHEN_CHECKIN_MINUTES": "0"}).checkin_minutes == 0


def test_the_file_takes_what_the_flags_take_however_it_was_saved(load):
    settings = load(
        '\ufeffturns = "none"\r\ntokens = "2m"\r\ntime = 90\r\nbudget-usd = 5.5\r\ntrust_agent = true\r\n'
        'judge = "Claude"\r\n[judge_models]\r\nclaude = "sonnet"\r\n'
    )
    assert settings.limits == Limits(None, 2_000_000, 90, 5.5)
    assert (settings.trust_agent, settings.judge, settings.judge_models) == (
        True,
        "claude",
        {"claude": "sonnet"},
    )


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ("turns = ", "is not valid TOML"),
        ("turns = 5".encode("utf-16"), "Save it as UTF-8"),
        ("turns = 0", "turns in .* cannot be '0'"),
        ("turns = true", "give a whole number"),
        ("turns = [5]", "must be a single value"),
        ("max_turns = 5", "Did you mean turns"),
        ("[limits]\nturns = 5", "unknown setting, 'limits'"),
        ("budget-usd = 5\nbudget_usd = 50", "sets budget_usd twice"),
        ('agent = "my-agent\xa0--fast"', "no-break space"),
        ('[judge_models]\nclaude = "sonnet"\nturns = 5', "takes only lines such as"),
        ('[judge_models]\nclaude = "sonnet"\ntime = "90m"', "time .* above"),
        ('[judge_models]\nantropic = "claude-sonnet-5-5"', "'antropic' is not a judge"),
    ],
)
def test_a_mistake_is_refused_by_name(load, toml, cause):
    with pytest.raises(Refused, match=cause):
        load(toml)


def test_a_mistake_in_another_setting_does_not_keep_a_goal_from_being_found_and_stopped(load):
    assert load("turns = 0\ntypo = 1", {"DONEWHEN_TIME": "soon"}, only={"store"}).store == "sqlite"


def test_a_folder_or_an_endless_file_is_refused(tmp_path):
    with pytest.raises(Refused, match="cannot be read"):
        read_text(tmp_path)
    (tmp_path / "big").write_text("x" * (MAX_FILE_CHARS + 1))
    with pytest.raises(Refused, match="too long"):
        read_text(tmp_path / "big")

from tests.support.codex import model, user  # noqa: F401 (fixtures)

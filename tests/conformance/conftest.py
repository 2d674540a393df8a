from tests.support.claude_code import model, user  # noqa: F401 (fixtures)

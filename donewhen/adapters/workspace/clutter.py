"""Names of files and folders that tools make, and that nobody would call work."""

CACHES = frozenset(
    {
        ".DS_Store",
        ".coverage",
        ".eslintcache",
        ".gradle",
        ".hypothesis",
        ".import_linter_cache",
        ".ipynb_checkpoints",
        ".mypy_cache",
        ".nyc_output",
        ".parcel-cache",
        ".phpunit.cache",
        ".phpunit.result.cache",
        ".pytest_cache",
        ".ruff_cache",
        ".sass-cache",
        ".turbo",
        ".vite",
        "__pycache__",
    }
)
HISTORY = frozenset({".git", ".hg", ".jj", ".svn"})
DEPENDENCIES = frozenset({".nox", ".terraform", ".tox", ".venv", "bower_components", "node_modules", "venv"})

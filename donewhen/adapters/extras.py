"""How to add an optional part. donewhen is not on PyPI, so the advice installs from a clone."""


def install_extra(extra: str) -> str:
    return (
        f"install the {extra} extra from a clone of donewhen, with `pipx install --force '.[{extra}]'` "
        f"or, in a virtual environment, `pip install '.[{extra}]'`"
    )

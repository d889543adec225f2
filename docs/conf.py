"""Sphinx builds the manual from the repository's root, so that links work the same there and in a clone."""

import re
from pathlib import Path
from typing import Any

project = html_title = "hf_seqgan"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinxarg.ext"]
root_doc = "README"
include_patterns = ["*.md", "docs/*.md"]
html_theme = "furo"
myst_heading_anchors = 6
default_role = "code"
autodoc_member_order = "bysource"
autodoc_typehints = "description"
autodoc_typehints_description_target = "documented_params"
autodoc_inherit_docstrings = False
autodoc_default_options = {"members": True, "undoc-members": True}

CONTENTS = """
```{toctree}
:hidden:
:glob:
docs/tutorial-*
docs/*
*
```
"""


def add_contents(app: Any, page: str, source: list[str]) -> None:
    if page == root_doc:
        source[0] += CONTENTS


def unlink_folders(app: Any, page: str, source: list[str]) -> None:
    """A built page cannot lead to a folder. A link to one that is missing stays, and so fails."""
    here = Path(app.srcdir, page).parent
    source[0] = re.sub(
        r"\[([^\]]+)\]\(([\w./-]+)\)", lambda link: link[1] if (here / link[2]).is_dir() else link[0], source[0]
    )


def setup(app: Any) -> None:
    app.connect("source-read", add_contents)
    app.connect("source-read", unlink_folders)

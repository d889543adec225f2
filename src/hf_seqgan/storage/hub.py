"""A run's way to the Hub and back."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hf_seqgan.errors import InputError


def push(
    save: Callable[[Path], object],
    repo_id: str,
    *,
    private: bool | None = None,
    token: str | None = None,
    revision: str | None = None,
    commit_message: str = "Upload run",
) -> str:
    """Upload what `save` writes into a new folder, so that no stray file can go with it. Returns the commit's URL."""
    from huggingface_hub import HfApi

    with tempfile.TemporaryDirectory() as scratch:
        save(Path(scratch))
        api = HfApi(token=token)
        repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
        if revision and not revision.startswith("refs/pr"):
            api.create_branch(repo_id, branch=revision, exist_ok=True)
        commit = api.upload_folder(
            repo_id=repo_id, folder_path=scratch, commit_message=commit_message, revision=revision
        )
        return commit.commit_url


def download(name: str, **hub_options: Any) -> Path:
    from huggingface_hub import snapshot_download

    owner, _, repository = name.partition("/")
    if not repository or "/" in repository or Path(owner).exists():
        raise InputError(f"There is no run at {name}.")
    try:
        return Path(snapshot_download(name, **hub_options))
    except Exception as error:  # The client's errors share no base class.
        raise InputError(
            f"There is no folder {name}, and the Hub gave no such run ({type(error).__name__})."
        ) from error

"""A run's way to the Hub and back."""

import inspect
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hf_seqgan.errors import InputError
from hf_seqgan.settings import refuse_unknown

RUN_CONFIG = "run_config.json"


def push(
    save: Callable[[Path, str], object],
    repo_id: str,
    *,
    private: bool | None = None,
    token: str | None = None,
    revision: str | None = None,
    commit_message: str = "Upload run",
) -> str:
    """Upload what `save` writes into a new folder, so that no stray file can go with it. Returns the commit's URL.

    `save` also gets the repository's name with its owner. Only `private=False` uploads to a public repository.
    """
    from huggingface_hub import HfApi

    api, private = HfApi(token=token), private is None or private
    repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
    if private and api.repo_info(repo_id).private is False:  # `create_repo` leaves an existing one as it is.
        raise InputError(f"{repo_id} is public. Choose another name, or pass private=False to publish there.")
    with tempfile.TemporaryDirectory() as scratch:
        save(folder := Path(scratch), repo_id)
        if revision and not revision.startswith("refs/pr"):
            api.create_branch(repo_id, branch=revision, exist_ok=True)
        there, is_run = api.list_repo_files(repo_id, revision=revision), (folder / RUN_CONFIG).exists()
        if "config.json" in there and (RUN_CONFIG in there) != is_run:
            held = "a model that is no run" if is_run else "a whole run"
            raise InputError(f"{repo_id} holds {held}, which this push would ruin. Choose another name.")
        stale = ["discriminator/*", "mle/*"] if RUN_CONFIG in there else None
        options: dict[str, Any] = {"commit_message": commit_message, "revision": revision, "delete_patterns": stale}
        return api.upload_folder(repo_id=repo_id, folder_path=scratch, **options).commit_url


def download(name: str, **hub_options: Any) -> Path:
    """A repository without a run's config may be large, so only that file is asked for at first."""
    from huggingface_hub import snapshot_download

    hub_options.pop("trust_remote_code", None)  # Users of transformers pass it, and no code is run either way.
    refuse_unknown(hub_options, inspect.signature(snapshot_download).parameters)
    owner, _, repository = name.partition("/")
    if not repository or "/" in repository or Path(owner).exists():
        raise InputError(f"There is no run at {name}.")
    try:
        configs: dict[str, Any] = {"allow_patterns": [RUN_CONFIG, "config.json"]}
        folder = Path(snapshot_download(name, **hub_options | configs))
        return Path(snapshot_download(name, **hub_options)) if (folder / RUN_CONFIG).exists() else folder
    except Exception as error:  # The client's errors share no base class.
        raise InputError(
            f"There is no folder {name}, and the Hub gave no such run ({type(error).__name__})."
        ) from error

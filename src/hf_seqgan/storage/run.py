"""What runs on text and on images have in common."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar, Self

from torch import nn

from hf_seqgan.devices import choose_device
from hf_seqgan.records import RunInfo
from hf_seqgan.storage import folders, hub


class Run(ABC):
    KIND: ClassVar[str]
    info: RunInfo
    name = "an unsaved run"
    """Its Hub name, or its folder's without the path."""

    @classmethod
    def from_pretrained(cls, source: str | Path, *, device: str | None = None, **hub_options: Any) -> Self:
        """Open a run's folder or Hub name, by default on the GPU if there is one. No code in it is run."""
        with folders.reading(source, cls.KIND, **hub_options) as (folder, config):
            run = cls._load(folder, config)
        run.name = local.resolve().name if (local := Path(source).expanduser()).exists() else str(source)
        return run.to(device)

    def to(self, device: str | None) -> Self:
        """Move the models."""
        chosen = choose_device(device)
        for model in filter(lambda value: isinstance(value, nn.Module), vars(self).values()):
            model.to(chosen)
        return self

    def save_pretrained(self, folder: str | Path) -> None:
        """Write the run into a folder that holds no other."""
        self.write(Path(folder).expanduser())

    def push_to_hub(self, repo_id: str, *, private: bool | None = True, token: str | None = None, **commit: Any) -> str:
        """Upload the models and the card, privately. `commit` may give a `revision` and a `commit_message`."""
        return hub.push(self.write, repo_id, private=private, token=token, **commit)

    def write(self, folder: Path, hub_name: str | None = None, resume: bool = False, replace: bool = False) -> None:
        """With a `hub_name`, write only what may be shared. `resume` allows checkpoints, and `replace` a run."""
        with folders.writing(folder, self.KIND, self._config(shared=hub_name is not None), resume, replace) as staged:
            self._save(staged, hub_name)

    def data_checksums(self) -> dict[str, Any]:
        return self.info.get("data", {})

    @classmethod
    @abstractmethod
    def _load(cls, folder: Path, config: dict[str, Any]) -> Self: ...

    @abstractmethod
    def _config(self, shared: bool) -> dict[str, Any]:
        """What `_load` is given."""

    @abstractmethod
    def _save(self, folder: Path, hub_name: str | None) -> None: ...

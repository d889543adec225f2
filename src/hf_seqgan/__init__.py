"""SeqGAN for the Hugging Face ecosystem. The names in `__init__.pyi` load on first use, so `--help` is quick."""

import importlib

import lazy_loader
import wrapt

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# The Auto classes know the models as soon as both packages are imported, in either order.
wrapt.register_post_import_hook(lambda _: importlib.import_module("hf_seqgan.models"), "transformers")

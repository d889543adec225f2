"""The networks. Importing this package registers them with the Auto classes.

The configuration, model, attribute and token files import nothing else of `hf_seqgan`: saved models carry copies.
"""

from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSequenceClassification

from hf_seqgan.models.configuration import SeqGANDiscriminatorConfig, SeqGANGeneratorConfig
from hf_seqgan.models.discriminator import SeqGANDiscriminator
from hf_seqgan.models.generator import SeqGANGenerator

for _config, _model, _auto in (
    (SeqGANGeneratorConfig, SeqGANGenerator, AutoModelForCausalLM),
    (SeqGANDiscriminatorConfig, SeqGANDiscriminator, AutoModelForSequenceClassification),
):
    AutoConfig.register(_config.model_type, _config)
    _auto.register(_config, _model)
    _config.register_for_auto_class()
    _model.register_for_auto_class(_auto)

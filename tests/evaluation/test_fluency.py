import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import BertConfig, BertForMaskedLM, GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

from hf_seqgan.errors import InputError
from hf_seqgan.evaluation.scores import evaluate_samples


def save(model, folder):
    words = Tokenizer(models.WordLevel({"<s>": 0, "?": 1, "A": 2, "dog": 3, "runs.": 4}, unk_token="?"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    PreTrainedTokenizerFast(tokenizer_object=words, bos_token="<s>").save_pretrained(folder)
    model.save_pretrained(folder)
    return str(folder)


def test_equals_the_models_own_loss_on_each_text_alone(tmp_path):
    torch.manual_seed(0)
    sizes = {"vocab_size": 5, "n_positions": 6, "n_embd": 8, "n_layer": 1, "n_head": 1}
    model = GPT2LMHeadModel(GPT2Config(**sizes, initializer_range=1.0, bos_token_id=0, eos_token_id=0)).eval()
    rows = [torch.tensor([ids]) for ids in ([0, 2, 3, 4], [0, 2], [0, 2, 3, 3, 3, 3])]
    totals = [model(ids, labels=ids).loss.item() * (ids.shape[1] - 1) for ids in rows]
    folder = save(model, tmp_path)
    scores = evaluate_samples(["a dog runs .", "a", "", "a" + " dog" * 9], ["A"], fluency_model=folder)
    assert scores["fluency_nll"] == pytest.approx(sum(totals) / 9, rel=1e-4)
    assert scores["real_fluency_nll"] == pytest.approx(totals[1], rel=1e-4)
    assert evaluate_samples([""], ["A"], fluency_model=folder)["fluency_nll"] is None


def test_a_masked_model_is_refused(tmp_path):
    torch.manual_seed(0)
    sizes = {"vocab_size": 5, "hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    folder = save(BertForMaskedLM(BertConfig(**sizes, intermediate_size=8, initializer_range=0.5)), tmp_path)
    with pytest.raises(InputError, match="reads ahead"):
        evaluate_samples(["a"], ["a"], fluency_model=folder)


def test_a_folder_without_a_model(tmp_path):
    with pytest.raises(InputError, match="does not load"):
        evaluate_samples(["a"], ["a"], fluency_model=str(tmp_path))

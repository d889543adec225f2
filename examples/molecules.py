"""Steer molecules toward drug-likeness: python examples/molecules.py molecules/train.smi

It needs RDKit, which the `molecules` extra installs. The command takes these rewards too:
hf-seqgan train --init_from runs/molecules-example --reward_function examples/molecules.py:oily
"""

import sys
from collections.abc import Callable

from accelerate import PartialState
from rdkit import Chem, rdBase
from rdkit.Chem import QED, Crippen

from hf_seqgan import SeqGAN


def measured(measure: Callable[[Chem.Mol], float], texts: list[str]) -> list[float | None]:
    """None, which ranks last, for a text that is no molecule."""
    with rdBase.BlockLogs():
        return [measure(molecule) if molecule else None for molecule in map(Chem.MolFromSmiles, texts)]


def drug_likeness(texts: list[str]) -> list[float | None]:
    return measured(QED.qed, texts)


def oily(texts: list[str]) -> list[float | None]:
    """0 for a logP from 4 to 5, and less the further outside it lies."""
    return measured(lambda molecule: -max(0, abs(Crippen.MolLogP(molecule) - 4.5) - 0.5), texts)


if __name__ == "__main__":
    gan = SeqGAN.fit(sys.argv[1], output_dir="runs/molecules-example")
    steered = gan.finetune(reward_function=drug_likeness, output_dir="runs/molecules-example-steered")
    if PartialState().is_main_process:
        texts = steered.sample(8, seed=0)["text"][:]
        for text, score in zip(texts, drug_likeness(texts), strict=True):
            print("invalid" if score is None else f"{score:7.3f}", text)
